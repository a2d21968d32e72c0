"""The χ² of counts n against an expectation μ, bin by bin.

Where a bin is empty, Neyman's form is undefined, so it and the combined form take Poisson's 2μ (arXiv:1903.07185).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nuforecast.arrays import Array

# Expectations are raised to this, so that a negative one earns nothing and zero on zero adds nothing.
MIN_EXPECTED = 1e-12
_SMALL_COUNTS = (0.3, 60.0)

Factors = list[tuple[Callable[[Array], Array], Callable[[Array], Array]]]


@dataclass(frozen=True)
class Statistic:
    chi2: Callable[[Array, Array], Array]
    slope: Callable[[Array, Array], Array]  # in μ
    curvature: Callable[[Array, Array], Array]
    # Up to a function of n alone, χ² = Σ f(n) g(μ) + `linear` μ: all toys at all nodes are one matrix product.
    factors: Factors
    linear: float


def _inverse(n: Array) -> Array:
    return (n > MIN_EXPECTED) / np.maximum(n, MIN_EXPECTED)


def _filled(n: Array) -> Array:
    return (n > MIN_EXPECTED).astype(float)


POISSON = Statistic(
    chi2=lambda n, mu: 2 * (mu - n + n * np.log(np.maximum(n, 1e-200) / mu)),
    slope=lambda n, mu: 2 - 2 * n / mu,
    curvature=lambda n, mu: 2 * n / mu**2,
    factors=[(lambda n: n, lambda mu: -2 * np.log(mu))],
    linear=2,
)


def _mixture(pearson: float, empty: float) -> Statistic:
    """A share of Pearson's χ² and the rest of Neyman's; `empty` × μ in an empty bin."""
    neyman = 1 - pearson
    filled = pearson - 2 * neyman  # the coefficient of μ where n > 0
    return Statistic(
        chi2=lambda n, mu: np.where(
            n > MIN_EXPECTED, (n - mu) ** 2 * (pearson / mu + neyman * _inverse(n)), empty * mu
        ),
        slope=lambda n, mu: np.where(
            n > MIN_EXPECTED, filled - pearson * (n / mu) ** 2 + 2 * neyman * mu * _inverse(n), empty
        ),
        curvature=lambda n, mu: 2 * pearson * n**2 / mu**3 + 2 * neyman * _inverse(n),
        factors=[
            *([(np.square, lambda mu: pearson / mu)] if pearson else []),
            *([(_inverse, lambda mu: neyman * mu**2), (_filled, lambda mu: (filled - empty) * mu)] if neyman else []),
        ],
        linear=empty,
    )


STATISTICS = {"poisson": POISSON, "pearson": _mixture(1, 1), "neyman": _mixture(0, 2), "cnp": _mixture(2 / 3, 2)}


def best_factor(statistic: Statistic, counts: Array, expected: Array, centre: Array, error: Array) -> Array:
    """The factor f ≥ 0 on `expected` that minimises χ² + ((f − centre) / error)²; closed form for Poisson."""
    variance = error**2
    half = (centre - expected * variance) / 2
    root = np.sqrt(half**2 + counts * variance)
    factor = np.where(half > 0, half + root, counts * variance / np.maximum(root - half, 1e-300))
    for _ in range(0 if statistic is POISSON else 6):
        mu = np.maximum(expected * factor, MIN_EXPECTED)
        slope = variance * expected * statistic.slope(counts, mu) + 2 * (factor - centre)
        step = slope / (variance * expected**2 * statistic.curvature(counts, mu) + 2)
        factor = np.maximum(factor - step, factor / 10)
        if np.abs(step).max(initial=0) < 1e-5:  # Newton's next step would be its square
            break
    return factor


def small_count_terms(statistic: Statistic, expected: Array) -> tuple[Array, Array, Array]:
    """How a statistic other than Poisson's acts on counts about `expected`: as if they were Gaussian, with a bias in
    counts, a variance that it assumes, and a variance that they have. See "The law of Δχ²" in docs/numerics.md.
    """
    if statistic is POISSON:
        return np.zeros_like(expected), expected, expected
    mu = np.geomspace(*_SMALL_COUNTS, 24)[:, None]
    n = np.arange(3.0 * _SMALL_COUNTS[1])
    chance = np.exp(n * np.log(mu) - mu - np.cumsum(np.log(np.maximum(n, 1))))
    assumed = 2 / (chance * statistic.curvature(n, mu)).sum(axis=1, keepdims=True)
    apparent = -statistic.slope(n, mu) * assumed / 2  # the excess that a Gaussian count would need for this slope
    bias = (chance * apparent).sum(axis=1, keepdims=True)
    actual = (chance * (apparent - bias) ** 2).sum(axis=1, keepdims=True)
    # Each of the three differs from Poisson's by a number of counts that settles as the counts grow.
    fading = np.minimum(expected / _SMALL_COUNTS[0], 1)
    bias, assumed, actual = (fading * np.interp(expected, mu[:, 0], x[:, 0]) for x in (bias, assumed - mu, actual - mu))
    return bias, expected + assumed, expected + actual
