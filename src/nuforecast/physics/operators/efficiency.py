"""An efficiency that depends on the visible energy, as a factor on pieces of bins."""

import numpy as np

from nuforecast.arrays import Array, Indices
from nuforecast.physics.operators.averages import linear_means

_SPECTRUM_SCALE_MEV = 0.1  # over which a spectrum can change by its own height
_TOLERANCE = 2e-4


def efficiency_pieces(edges_mev: Array, nodes_mev: Array, efficiency: Array) -> tuple[Indices, Array, Array]:
    """How many equal pieces each bin needs, the pieces' edges, and the mean efficiency in each.

    The mean over a piece misses its events' efficiency by δε δN / 12 N, where δε and δN are the changes across it.
    """
    travelled = np.concatenate([[0], np.abs(np.diff(efficiency)).cumsum()])
    change = np.diff(np.interp(edges_mev, nodes_mev, travelled))
    error = change * np.diff(edges_mev) / _SPECTRUM_SCALE_MEV / 12
    pieces = np.ceil(np.sqrt(error / _TOLERANCE)).clip(1).astype(int)
    fine_mev = np.interp(np.arange(pieces.sum() + 1), np.concatenate([[0], pieces.cumsum()]), edges_mev)
    return pieces, fine_mev, linear_means(nodes_mev, efficiency[None], fine_mev[:-1], fine_mev[1:])[0].clip(0)
