"""Studies of one design's expected data."""
