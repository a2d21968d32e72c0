"""The oscillation parameters of a fit, and the survival probability that they give."""
