"""Where long work runs, and where it is kept."""
