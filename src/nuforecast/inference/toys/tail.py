"""Importance sampling: where to draw toys so that a rare Δχ² becomes a common one. See docs/numerics.md."""

from collections.abc import Iterable

import numpy as np
from scipy.special import log_ndtr, softmax

from nuforecast.arrays import Array
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.likelihood.statistics import MIN_EXPECTED
from nuforecast.inference.minimise.descent import Minima
from nuforecast.inference.toys.sampling import Tilts
from nuforecast.ordering import Ordering

_PLAIN_SHARE = 0.1  # keeps every weight below 10, whatever the tilts miss
_EVEN_SHARE = 0.2  # of the rest, spread evenly over the basins
_MOST_BASINS = 8
_GRAIN = 1 / 128  # of a step. A fit's last digits differ between processors, and a seed's toys must not


def _signature(likelihood: Likelihood, ordering: Ordering, asimov: Data, values: Array) -> tuple[Array, Array, Array]:
    """The χ² at `values`; and the log counts and the pulls of data that would fit them perfectly."""
    grain = _GRAIN * likelihood.step
    values = np.clip((values / grain).round() * grain, likelihood.low, likelihood.high)
    counts = likelihood.model.predict(values, ordering).counts.clip(MIN_EXPECTED)
    pulls = likelihood.residuals(values, ordering) / likelihood.widths(ordering) * likelihood.fluctuating()
    factors, bin_pulls = likelihood.bin_factors(counts, asimov)
    log_counts = np.log((counts * factors).clip(MIN_EXPECTED))
    return likelihood.chi2(values, asimov, ordering), log_counts, np.hstack([pulls, bin_pulls])


def tilts_towards(
    likelihood: Likelihood, truth: Ordering, asimov: Data, right: Minima, wrong: Minima, thresholds: Iterable[float]
) -> Tilts:
    """For each threshold on Δχ², one component towards each basin of the wrong ordering.

    A basin lies a gap T above the right fit and a distance d from it. Moving the data a share λ of the way there
    gives a mean Δχ² of T − 2λd².
    """
    right_chi2, right_counts, right_pulls = _signature(likelihood, truth, asimov, right.values[:1])
    wrong_chi2, wrong_counts, wrong_pulls = _signature(likelihood, truth.other, asimov, wrong.values[:_MOST_BASINS])
    towards_counts, towards_pulls = wrong_counts - right_counts, right_pulls - wrong_pulls
    gaps = wrong_chi2 - right_chi2
    distance2 = np.maximum(towards_counts**2 @ asimov.counts[0] + (towards_pulls**2).sum(axis=1), 1e-3)

    shares, ways = [], []
    for threshold in thresholds:
        excess = gaps - truth.sign * threshold
        # A low Δχ² needs any one basin to win; a high one needs the best basin to lose.
        likely = softmax(log_ndtr(-excess / (2 * np.sqrt(distance2)))) if excess[0] > 0 else np.eye(len(gaps))[0]
        shares.append((1 - _EVEN_SHARE) * likely + _EVEN_SHARE / len(gaps))
        ways.append(excess / (2 * distance2))
    way = np.concatenate(ways)[:, None]
    return Tilts(
        np.concatenate([[_PLAIN_SHARE], (1 - _PLAIN_SHARE) * np.concatenate(shares) / len(shares)]),
        np.vstack([0 * right_counts, np.clip(way * np.tile(towards_counts, (len(ways), 1)), -5, 5)]),
        np.vstack([0 * right_pulls, way * np.tile(towards_pulls, (len(ways), 1))]),
    )
