"""What a sample of Δχ² values shows, with Monte Carlo errors.

Values are oriented here: positive favours the true ordering. Every estimate is a pair of a value and its error.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from nuforecast.arrays import Array, Mask

_CHUNK = 1_000_000
_NO_EVENT_LIMIT = 3.0  # Poisson's 95% upper limit on seeing none


@dataclass(frozen=True)
class Estimate:
    """`bound` is "<" or ">" when no toy reached far enough, and `value` is then a 95% limit."""

    value: float
    error: float
    bound: str = ""


def moments(values: Array) -> dict[str, Estimate]:
    """Mean, width, skew and excess kurtosis. The errors of the last two are a Gaussian's."""
    n, mean = len(values), float(values.mean())
    sums = np.zeros(3)
    for start in range(0, n, _CHUNK):
        centred = values[start : start + _CHUNK] - mean
        square = centred * centred
        sums += square.sum(), square @ centred, square @ square
    m2, m3, m4 = sums / n
    skew, kurtosis = (m3 / m2**1.5, m4 / m2**2 - 3) if m2 > 1e-24 else (0.0, 0.0)
    std = float(np.sqrt(m2 * n / max(n - 1, 1)))
    return {
        "mean": Estimate(mean, std / n**0.5),
        "std": Estimate(std, std * np.sqrt(max(kurtosis + 2, 0) / (4 * n))),
        "skew": Estimate(skew, np.sqrt(6 / n)),
        "excess_kurtosis": Estimate(kurtosis, np.sqrt(24 / n)),
    }


def share(count: int, n: int) -> Estimate:
    p = count / n
    return Estimate(p, float(np.sqrt(max(p * (1 - p), 1 / n) / n)))


def p_value(count: int, n: int) -> Estimate:
    """Like `share`, but never zero."""
    return share(count, n) if count else Estimate(min(1.0, _NO_EVENT_LIMIT / n), 0.0, "<")


def weighted_share(hit: Mask, weights: Array) -> tuple[Estimate, float]:
    """A probability from importance sampling, and the effective number of toys behind it."""
    terms = weights * hit
    if not terms.any():
        return Estimate(min(1.0, _NO_EVENT_LIMIT * float(weights.max()) / len(hit)), 0.0, "<"), 0.0
    largest = terms.max()
    scaled = terms / largest  # squares of tiny weights would underflow
    return Estimate(float(terms.mean()), float(largest * scaled.std() / np.sqrt(len(hit)))), float(
        scaled.sum() ** 2 / (scaled @ scaled)
    )


def _density(z: float) -> float:
    return float(np.exp(-0.5 * z**2) / np.sqrt(2 * np.pi))


def _as_sigma(count: int, n: int, other_error: float = 0.0) -> Estimate:
    if count in (0, n):
        limit = -float(ndtri(min(0.5, _NO_EVENT_LIMIT / n)))
        return Estimate(limit, 0.0, ">") if count == 0 else Estimate(-limit, 0.0, "<")
    p = share(count, n)
    sigma = -float(ndtri(p.value))
    return Estimate(sigma, float(np.hypot(p.error / _density(sigma), other_error)))


def frequentist_sigma(own: Array, other: Array, deviation: float) -> Estimate:
    """The σ at which the toy `deviation` σ above the median rejects the other ordering. Both samples are sorted."""
    quantile = float(ndtr(deviation))
    outcome = own[min(int(quantile * len(own)), len(own) - 1)]
    quantile_error = np.sqrt(quantile * (1 - quantile) / len(own)) / _density(deviation)
    return _as_sigma(int(np.searchsorted(other, -outcome, side="right")), len(other), quantile_error)


def crossing_sigma(own: Array, other: Array) -> Estimate:
    """The σ of the cut at which each ordering is rejected wrongly as often as the other. Both samples are sorted."""
    low, high = 0, len(own) - 1
    while low < high:
        middle = (low + high) // 2
        if middle / len(own) < np.searchsorted(other, -own[middle], side="right") / len(other):
            low = middle + 1
        else:
            high = middle
    crossing = _as_sigma(low, len(own))
    return Estimate(crossing.value, crossing.error / np.sqrt(2), crossing.bound)
