"""Studies that vary the design."""
