"""A config as a statistical problem, and the numbers that studies take from it."""
