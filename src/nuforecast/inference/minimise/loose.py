"""Parameters that the data leave loose. They can move so far that χ² has minima which no linear estimate finds."""

import numpy as np

from nuforecast.arrays import Array, Mask
from nuforecast.inference.likelihood.chi2 import Likelihood

_LINEAR_STEPS = 1.5  # a curved parameter known no better than this leaves the range in which χ² is a parabola
_ASIDE_SIGMA = np.array([-2.5, -1.2, 1.2, 2.5])
_NODES_PER_START = 5  # about half of the fastest wiggle


def loose(likelihood: Likelihood, information: Array) -> Mask:
    errors = np.sqrt(likelihood.inverse(information).diagonal())
    return likelihood.each("curved") & (errors > _LINEAR_STEPS * likelihood.step)


def has_loose_phase(likelihood: Likelihood, information: Array) -> bool:
    """Then a linear estimate can slide the wiggles anywhere, and takes many basins for one."""
    return bool((loose(likelihood, information) & likelihood.each("shifts_phase")).any())


def starts_across(likelihood: Likelihood, values: Array) -> Array:
    """`values`, with the searched parameter at least once in every basin."""
    nodes = likelihood.model.nodes[_NODES_PER_START // 2 :: _NODES_PER_START]
    return np.where(np.arange(len(values)) == likelihood.model.searched, nodes[:, None], values)


def starts_beside(likelihood: Likelihood, information: Array, values: Array) -> Array:
    """`values`, moved along the valley of each loose parameter, to either side of it."""
    # A range counts as an error of a quarter of its size, which keeps the moves inside it.
    covariance = likelihood.inverse(information + np.diag((4 / (likelihood.high - likelihood.low)) ** 2))
    valleys = (covariance / np.sqrt(covariance.diagonal())[:, None])[loose(likelihood, information)]
    return (values + _ASIDE_SIGMA[:, None, None] * valleys).reshape(len(_ASIDE_SIGMA) * len(valleys), len(values))
