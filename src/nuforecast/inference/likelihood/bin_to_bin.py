"""Bin-to-bin errors, profiled bin by bin so that they add no parameters to a fit.

A bin's expectation is multiplied by (1 + own error × its own pull) (1 + shared error × its group's pull).
"""

import numpy as np

from nuforecast.arrays import Array
from nuforecast.inference.likelihood.statistics import MIN_EXPECTED, Statistic, best_factor
from nuforecast.model.bin_errors import BinErrors

_SHARED_STEPS = 6


def _own(errors: BinErrors, statistic: Statistic, counts: Array, expected: Array, shifts: Array) -> tuple[Array, Array]:
    centre = 1 + errors.own * shifts[:, : len(errors.own)]
    factor = best_factor(statistic, counts, expected, centre, errors.own)
    return factor, (factor - centre) * ((errors.own > 0) / np.maximum(errors.own, 1e-12))


def profiled(
    errors: BinErrors, statistic: Statistic, counts: Array, expected: Array, shifts: Array
) -> tuple[Array, Array]:
    """The best factor on each bin, and each pull's distance from its centre in `shifts`."""
    if not errors.groups:
        return _own(errors, statistic, counts, expected, shifts)
    centres = shifts[:, len(errors.own) :]
    lowest = -(1 - 1e-9) / np.maximum(errors.by_group(errors.shared).max(axis=-2), 1e-12)  # keeps the factors positive
    pulls = np.maximum(centres, lowest / 2)
    for _ in range(_SHARED_STEPS):  # Newton's method, with the bins' own pulls profiled inside it
        scaled = expected * (1 + errors.shared * errors.spread(pulls))
        factor, _ = _own(errors, statistic, counts, scaled, shifts)
        mu, lever = np.maximum(scaled * factor, MIN_EXPECTED), expected * errors.shared * factor
        curvature = statistic.curvature(counts, mu)
        curvature = curvature / (1 + curvature * (errors.own * scaled) ** 2 / 2)
        slope = errors.totals(statistic.slope(counts, mu) * lever) + 2 * (pulls - centres)
        pulls = np.maximum(pulls - slope / (errors.totals(curvature * lever**2) + 2), lowest + (pulls - lowest) / 20)
    shared = 1 + errors.shared * errors.spread(pulls)
    factor, own_pulls = _own(errors, statistic, counts, expected * shared, shifts)
    return factor * shared, np.hstack([own_pulls, pulls - centres])


def weighed(errors: BinErrors, changes: Array, expected: Array) -> Array:
    """The inverse of the covariance of the counts, applied along the last axis of `changes`."""
    weights = 1 / (expected * (1 + errors.own**2 * expected))
    if not errors.groups:
        return weights * changes
    lever = errors.shared * expected
    absorbed = errors.totals(weights * lever * changes) / (1 + errors.totals(weights * lever**2))
    return weights * (changes - lever * errors.spread(absorbed))
