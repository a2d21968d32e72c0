"""From neutrino energy to a detector's bins."""
