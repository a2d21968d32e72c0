"""Studies of measured data."""
