"""χ² along one parameter, with all else profiled."""

import numpy as np
import pandas as pd

from nuforecast.arrays import Array
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.minimise.search import Minima, profile_at
from nuforecast.ordering import Ordering


def dm2_profile(likelihood: Likelihood, ordering: Ordering, data: Data, start: Array, minima: Minima) -> pd.DataFrame:
    """χ² at each |Δm²32| of the window, minimised over all else."""
    nodes = likelihood.model.nodes
    # The nodes find the minima, but are too far apart to draw the deepest as curves.
    around = minima.values[:2, :1] + (nodes[1] - nodes[0]) * np.linspace(-2.5, 2.5, 21)
    points = np.union1d(nodes, around.clip(nodes[0], nodes[-1]))
    starts = np.tile(start, (len(points), 1))
    starts[:, 0] = points
    information = likelihood.information(minima.values[:1], ordering)[0]
    chi2 = profile_at(likelihood, ordering, data, starts, (0,), information)
    return pd.DataFrame({"ordering": str(ordering), "abs_dm2_32_ev2": points, "chi2": chi2})
