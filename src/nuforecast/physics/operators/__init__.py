"""Linear maps that stand around the Gaussian response, and the modes of covariance matrices."""
