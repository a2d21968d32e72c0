"""Toy experiments: running, storing and summarising them."""
