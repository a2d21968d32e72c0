"""Parameters that the data leave loose. They can move so far that χ² has minima which no linear estimate finds."""

import numpy as np

from nuforecast.arrays import Array, Mask
from nuforecast.inference.likelihood.chi2 import Likelihood
from nuforecast.inference.minimise.descent import Minima
from nuforecast.inference.protocol import Accuracy
from nuforecast.ordering import Ordering

_LINEAR_STEPS = 1.5  # a curved parameter known no better than this leaves the range in which χ² is a parabola
_STARTS = 32
_SCATTER_SIGMA = 1.0
_RIVAL_CHI2, _MOST_RIVALS = 4.0, 4


def loose(likelihood: Likelihood, information: Array) -> Mask:
    errors = np.sqrt(likelihood.inverse(information).diagonal())
    return likelihood.each("curved") & (errors > _LINEAR_STEPS * likelihood.step)


def scattered_starts(
    likelihood: Likelihood, ordering: Ordering, minima: Minima, information: Array, rng: np.random.Generator
) -> Array:
    """Points about the best minima, spread like the errors; none if no parameter is loose, or nothing can be gained."""
    if not loose(likelihood, information[len(information) // 2]).any() or abs(minima.chi2[0]) < 1e-3:
        return minima.values[:0]
    rivals = minima.values[minima.chi2 < minima.chi2[0] + _RIVAL_CHI2][:_MOST_RIVALS]
    # A range counts as a measurement of half its size, so that the points stay inside it.
    within_range = np.diag(1 / np.minimum((likelihood.high - likelihood.low) / 2, 30 * likelihood.step) ** 2)
    starts = []
    for values, matrix in zip(rivals, likelihood.information(rivals, ordering, Accuracy.FAST), strict=True):
        spread = np.linalg.cholesky(
            likelihood.inverse(matrix + within_range) / np.outer(likelihood.step, likelihood.step)
        )
        moves = rng.standard_normal((_STARTS // len(rivals) // 2, len(values))) @ spread.T * likelihood.step
        starts += [values + _SCATTER_SIGMA * moves, values - _SCATTER_SIGMA * moves]
    return np.vstack(starts)
