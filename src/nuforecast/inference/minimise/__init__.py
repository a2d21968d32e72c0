"""The global search, the batched descent and iminuit."""
