"""Covariance matrices as modes: rows L with C = LᵀL, each of which is the change at a pull of 1."""

import numpy as np

from nuforecast.arrays import Array

# The modes that are left out change no Δχ² by more than this share.
LEAST_CHI2 = 1e-3
_ROUNDING = 1e-6  # of the largest eigenvalue: what single precision leaves of a zero
_FLOOR = 1e-3  # of each variance, added to make a singular matrix invertible
_MOST_SWEEPS = 12


def correlation_modes(covariance: Array) -> tuple[Array, float]:
    """L, (modes, energies); and the least eigenvalue of the correlations, which if negative L leaves out."""
    sigma = np.sqrt(covariance.diagonal())
    scale = np.where(sigma > 0, sigma, sigma.max())
    values, vectors = np.linalg.eigh(covariance / np.outer(scale, scale))
    kept = values > _ROUNDING * values[-1] ** 0.5
    return (vectors[:, kept] * np.sqrt(values[kept])).T * sigma, float(values[0])


def diagonal_and_modes(modes: Array) -> tuple[Array, Array]:
    """Variances D, (bins,), and as few modes M as it takes, with D + MᵀM = LᵀL for L the `modes`.

    This is factor analysis. D starts as each bin's variance given all the others, and then becomes what the clear
    modes leave of the diagonal. If no D explains the rest, it shrinks until the rest is positive.
    """
    covariance = modes.T @ modes
    variance = covariance.diagonal()
    if not variance.any():
        return variance, modes[:0]
    floor = _FLOOR * np.maximum(variance, _ROUNDING * variance.max())
    padded = covariance + np.diag(floor)
    diagonal = np.maximum(1 / np.linalg.inv(padded).diagonal(), floor)
    for _ in range(_MOST_SWEEPS):
        scale = np.sqrt(diagonal)
        values, vectors = np.linalg.eigh(padded / np.outer(scale, scale))
        if values[0] > 1 - LEAST_CHI2 / 10:
            break
        clear = values > 1 + 3 * (1 - values[0])
        diagonal = np.maximum(padded.diagonal() - vectors[:, clear] ** 2 @ (values[clear] - 1) * scale**2, floor)
    private = (min(values[0], 1) * scale**2 - floor).clip(0)
    private[private < floor] = 0
    values, vectors = np.linalg.eigh((covariance - np.diag(private)) / np.outer(scale, scale))
    kept = values > LEAST_CHI2 / 2
    return private, (vectors[:, kept] * np.sqrt(values[kept])).T * scale


def mixtures_that_matter(effects: Array) -> Array:
    """Orthonormal mixtures (kept, modes) of modes whose `effects` (modes, bins) are in units of the counts' errors.

    They are the eigenvectors of E Eᵀ, whose eigenvalue λ is the χ² that a pull of 1 would cause. The rest add less
    than `LEAST_CHI2` times the counts' own covariance.
    """
    if len(effects) <= effects.shape[1]:
        chi2, vectors = np.linalg.eigh(effects @ effects.T)
        vectors = vectors[:, chi2 > LEAST_CHI2]
    else:  # the same, from the smaller matrix
        chi2, in_bins = np.linalg.eigh(effects.T @ effects)
        vectors = effects @ in_bins[:, chi2 > LEAST_CHI2] / np.sqrt(chi2[chi2 > LEAST_CHI2])
    mixtures = vectors.T[::-1]
    # An eigenvector's sign differs between processors, and a seed's toys must not.
    in_bins = mixtures @ effects
    return mixtures * np.sign(in_bins[np.arange(len(in_bins)), np.abs(in_bins).argmax(axis=1)])[:, None]
