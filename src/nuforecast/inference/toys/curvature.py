"""Where χ² is not the parabola that a linear fit takes it for. See "The law of Δχ²" in docs/numerics.md."""

import numpy as np

from nuforecast.arrays import Array
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.minimise.descent import Minima
from nuforecast.inference.protocol import Accuracy
from nuforecast.ordering import Ordering

_LOOSE_STEPS = 0.2  # a parameter that scales the wiggles, and is known better than this, moves too little to matter
_PROBE_SIGMA = 0.3
_WEAK_CHI2 = 4.0  # below it, Δχ² is smaller than its width


def loose_wiggles(likelihood: Likelihood, truth: Ordering, values: Array) -> list[int]:
    """The parameters that need their own direction at each node."""
    if likelihood.model.searched is None or not (scales := likelihood.each("scales_wiggles")).any():
        return []
    information = likelihood.information(values[None], truth, Accuracy.FAST)[0]
    errors = np.sqrt(likelihood.inverse(information).diagonal())
    return np.flatnonzero(scales & (errors > _LOOSE_STEPS * likelihood.step)).tolist()


def second_order_gain(likelihood: Likelihood, ordering: Ordering, basins: Minima, data: Data) -> float:
    """How much more than 1 each parameter that bends the wiggles' phase takes from χ², on average.

    Along a direction of unit Fisher information the gain is 1 / κ, where κ is half the true curvature of χ². A fit
    that leaves a wiggling residual has κ < 1.
    """
    best, bends = basins.values[0], np.flatnonzero(likelihood.each("shifts_phase"))
    if not len(bends) or basins.chi2[0] < 1e-3:
        return 0.0
    information = likelihood.information(best[None], ordering, Accuracy.FAST)[0]
    covariance = likelihood.inverse(information + np.diag(likelihood.bounded_shifts / likelihood.step**2 * 1e6))
    directions = np.linalg.solve(np.linalg.cholesky(covariance[np.ix_(bends, bends)]), covariance[bends])
    points = best + _PROBE_SIGMA * np.vstack([0 * best, directions, -directions])
    chi2 = likelihood.chi2(points.clip(likelihood.low, likelihood.high), data, ordering, Accuracy.FAST)
    curvature = (chi2[1:] - chi2[0]).reshape(2, -1).mean(axis=0) / _PROBE_SIGMA**2
    # In a weak design the noise decides the residual, and does so alike for both orderings.
    return float((1 / curvature.clip(0.5, 1) - 1).sum() * chi2[0] / (chi2[0] + _WEAK_CHI2))
