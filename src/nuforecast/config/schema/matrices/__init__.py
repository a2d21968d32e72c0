"""The schema of inputs that are matrices."""
