"""The fit that audits the fast ones. It finds its own basins, and ends only on derivatives that it has checked."""

import numpy as np

from nuforecast.arrays import Array
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.minimise.descent import Minima, descend, minima_of
from nuforecast.inference.minimise.minuit import MinuitFit, migrad
from nuforecast.inference.protocol import Accuracy
from nuforecast.ordering import Ordering

_POINTS_PER_NODE = 1.3
_MARGIN, _FEWEST, _MOST = 20.0, 3, 12  # in χ², before the other parameters move; and basins to descend


def _basins(likelihood: Likelihood, ordering: Ordering, data: Data, values: Array, searched: int) -> Array:
    """Starts at the dips of χ² itself along the searched parameter, with all else at `values`."""
    count = int(_POINTS_PER_NODE * len(likelihood.model.nodes))
    points = np.tile(values, (count, 1))
    points[:, searched] = np.linspace(likelihood.low[searched], likelihood.high[searched], count)
    chi2 = likelihood.chi2(points, data, ordering, Accuracy.FAST)
    padded = np.pad(chi2, 1, constant_values=np.inf)
    dips = np.flatnonzero((chi2 < padded[:-2]) & (chi2 <= padded[2:]))
    dips = dips[np.argsort(chi2[dips])]
    return points[dips[: np.clip((chi2[dips] < chi2.min() + _MARGIN).sum(), _FEWEST, _MOST)]]


def reference_fit(likelihood: Likelihood, ordering: Ordering, data: Data, starts: Array) -> MinuitFit:
    """For one outcome: a plain scan for basins about the best fit from `starts`, and then iminuit from the best."""
    minima = minima_of(descend(likelihood, ordering, data, starts))
    if (searched := likelihood.model.searched) is not None:
        # A fit that has switched the wiggles off sees no basins, and each end of a range can have its own.
        best, bounded = minima.values[0], likelihood.bounded_shifts
        about = [best, np.where(likelihood.each("scales_wiggles"), starts[0], best)]
        about += [np.where(bounded, end, about[1]) for end in (likelihood.low, likelihood.high) if bounded.any()]
        basins = np.vstack(
            [_basins(likelihood, ordering, data, values, searched) for values in np.unique(about, axis=0)]
        )
        minima = Minima.of(minima, minima_of(descend(likelihood, ordering, data, basins)))
    exact = descend(likelihood, ordering, data, minima.values[:1], 1e-5, accuracy=Accuracy.DOUBLE)
    return migrad(likelihood, ordering, data, exact.values[0])
