"""The χ²: counts, bin-to-bin errors and constraints."""
