"""The χ² of counts n against an expectation μ, bin by bin.

Where a bin is empty, Neyman's form is undefined, so it and the combined form take Poisson's 2μ (arXiv:1903.07185).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaln, softmax

from nuforecast.arrays import Array

# Expectations are raised to this, so that a negative one earns nothing and zero on zero adds nothing.
MIN_EXPECTED = 1e-12
_SMALL_COUNTS, _COUNT_POINTS = 0.3, 48

Factors = list[tuple[Callable[[Array], Array], Callable[[Array], Array]]]


@dataclass(frozen=True)
class Statistic:
    chi2: Callable[..., Array]  # of n and μ; and of the least precision that is wanted, by default double
    slope: Callable[[Array, Array], Array]  # in μ
    curvature: Callable[[Array, Array], Array]
    # Up to a function of n alone, χ² = Σ f(n) g(μ) + `linear` μ: all toys at all nodes are one matrix product.
    factors: Factors
    linear: float

    def __reduce__(self) -> tuple[Any, ...]:
        """By name, since its functions do not pickle."""
        return _named, (next(name for name, statistic in STATISTICS.items() if statistic is self),)


def _inverse(n: Array) -> Array:
    return (n > MIN_EXPECTED) / np.maximum(n, MIN_EXPECTED)


def _filled(n: Array) -> Array:
    return (n > MIN_EXPECTED).astype(float)


def _poisson_chi2(n: Array, mu: Array, dtype: Any = float) -> Array:
    """2μ (r ln r − r + 1) with r = n / μ. Rounding r only changes n by as much, so it is good in single precision."""
    ratio = (n / mu).astype(dtype, copy=False) + 1e-30
    return mu * (2 * (ratio * np.log(ratio) - (ratio - 1)))


POISSON = Statistic(
    chi2=_poisson_chi2,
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
        chi2=lambda n, mu, _=float: np.where(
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


def _named(name: str) -> Statistic:
    return STATISTICS[name]


def best_factor(statistic: Statistic, counts: Array, expected: Array, centre: Array, error: Array) -> Array:
    """The factor f ≥ 0 on `expected` that minimises χ² + ((f − centre) / error)²; closed form for Poisson."""
    variance = error**2
    half = (centre - expected * variance) / 2
    root = np.sqrt(half**2 + counts * variance)
    factor = half + root
    if (cancels := half <= 0).any():
        factor = np.where(cancels, counts * variance / np.maximum(root - half, 1e-300), factor)
    for _ in range(0 if statistic is POISSON else 6):
        mu = np.maximum(expected * factor, MIN_EXPECTED)
        slope = variance * expected * statistic.slope(counts, mu) + 2 * (factor - centre)
        step = slope / (variance * expected**2 * statistic.curvature(counts, mu) + 2)
        factor = np.maximum(factor - step, factor / 10)
        if np.abs(step).max(initial=0) < 1e-5:  # Newton's next step would be its square
            break
    return factor


def as_gaussian(statistic: Statistic, counts: Array, reference: Array) -> tuple[Array, Array, Array]:
    """How a statistic sees Poisson draws about `counts`, where the fit expects `reference`: as Gaussian counts with a
    mean, a variance that it assumes, and a variance that they have. See "The law of Δχ²" in docs/numerics.md.
    """
    if statistic is POISSON:
        return counts, reference, counts
    mean, mu = (np.maximum(each, _SMALL_COUNTS)[:, None] for each in (counts, reference))
    stride = np.ceil((14 * np.sqrt(mean) + 10) / _COUNT_POINTS)
    n = np.floor(mean - 7 * np.sqrt(mean)).clip(0) + stride * np.arange(_COUNT_POINTS)  # (bins, points)
    chance = softmax(n * np.log(mean) - gammaln(n + 1), axis=1)
    assumed = 2 / np.vecdot(chance, statistic.curvature(n, mu))
    seen = mu - statistic.slope(n, mu) * assumed[:, None] / 2  # the Gaussian count that has this slope
    seen_mean = np.vecdot(chance, seen)
    actual = np.vecdot(chance, (seen - seen_mean[:, None]) ** 2)
    # In nearly empty bins no Gaussian describes these statistics, and their departure from Poisson's is faded out.
    fading, mean, mu = np.minimum(counts / _SMALL_COUNTS, 1), mean[:, 0], mu[:, 0]
    return counts + fading * (seen_mean - mean), reference + fading * (assumed - mu), counts + fading * (actual - mean)
