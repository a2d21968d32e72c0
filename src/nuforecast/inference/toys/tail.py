"""Importance sampling: where to draw toys so that a rare Δχ² becomes a common one."""

from collections.abc import Iterable

import numpy as np
from scipy.special import log_ndtr, softmax

from nuforecast.arrays import Array
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.likelihood.statistics import MIN_EXPECTED
from nuforecast.inference.minimise.search import Minima
from nuforecast.inference.toys.sampling import Tilts
from nuforecast.ordering import Ordering

_PLAIN_SHARE = 0.1  # keeps every weight below 10, whatever the tilts miss
_MOST_BASINS = 8


def _signature(likelihood: Likelihood, ordering: Ordering, asimov: Data, values: Array) -> tuple[Array, Array]:
    """The log counts and the pulls of data that would fit `values` perfectly."""
    counts = likelihood.model.predict(values, ordering).counts.clip(MIN_EXPECTED)
    pulls = likelihood.residuals(values, ordering)[0] / likelihood.widths(ordering)
    factors, bin_pulls = likelihood.bin_factors(counts, asimov[[0] * len(values)])
    return np.log((counts * factors).clip(MIN_EXPECTED)), np.hstack([pulls, bin_pulls])


def tilts_towards(
    likelihood: Likelihood, truth: Ordering, asimov: Data, right: Minima, wrong: Minima, thresholds: Iterable[float]
) -> Tilts:
    """For each threshold on Δχ², one component towards each basin of the wrong ordering.

    Moving the data a share λ of the way from the right fit to a wrong one, T higher, gives a mean of T (1 − 2λ).
    """
    wrong = wrong[:_MOST_BASINS]
    right_counts, right_pulls = _signature(likelihood, truth, asimov, right.values[:1])
    wrong_counts, wrong_pulls = _signature(likelihood, truth.other, asimov, wrong.values)
    towards_counts, towards_pulls = wrong_counts - right_counts, right_pulls - wrong_pulls
    gaps = wrong.chi2 - right.chi2[0]
    distance2 = np.maximum(towards_counts**2 @ asimov.counts[0] + (towards_pulls**2).sum(axis=1), 1e-3)

    shares, ways = [], []
    for threshold in thresholds:
        excess = gaps - truth.sign * threshold
        # A low Δχ² needs any one basin to win; a high one needs the best basin to lose.
        likely = softmax(log_ndtr(-excess / (2 * np.sqrt(distance2)))) if excess[0] > 0 else np.eye(len(gaps))[0]
        shares.append(0.8 * likely + 0.2 / len(gaps))
        ways.append(excess / (2 * distance2))
    way = np.concatenate(ways)[:, None]
    return Tilts(
        np.concatenate([[_PLAIN_SHARE], (1 - _PLAIN_SHARE) * np.concatenate(shares) / len(shares)]),
        np.vstack([0 * right_counts, np.clip(way * np.tile(towards_counts, (len(ways), 1)), -5, 5)]),
        np.vstack([0 * right_pulls, way * np.tile(towards_pulls, (len(ways), 1))]),
    )
