"""A detector's migration matrix on a grid of neutrino energies. Each stage is kept for the scans that share it."""

from dataclasses import astuple
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.schema.detectors import Detector
from nuforecast.config.schema.matrices.migration import Migration
from nuforecast.config.schema.matrices.packed import KEPT_MATRICES
from nuforecast.kept import kept
from nuforecast.model.response.visible import distance_in_widths, squared_terms
from nuforecast.physics.cross_section import Interaction
from nuforecast.physics.operators.composed import Transfer
from nuforecast.physics.response import (
    REACH_SIGMA,
    resolution_variance_mev2,
)

if TYPE_CHECKING:
    from nuforecast.physics.operators.migration import Landing

_KEPT_TRANSFERS = 8
_FARTHEST_SCALE = 1.1  # of the energy, in a fit


@lru_cache(maxsize=KEPT_MATRICES)
def _landing(matrix: Migration, is_whole: bool) -> "Landing":
    from nuforecast.physics.operators.migration import landing  # only a matrix pays for SciPy's splines

    return landing(np.array(matrix.true_edges_mev), np.array(matrix.edges_mev), matrix.matrix(), is_whole)


@lru_cache(maxsize=_KEPT_TRANSFERS)
def _thinned(matrix: Migration, terms: tuple[float, ...]) -> "Landing":
    from nuforecast.physics.operators.migration import thinned

    dense = _landing(matrix, is_whole=not any(terms))
    return thinned(dense, np.sqrt(resolution_variance_mev2(dense.centre_mev.clip(0), *terms)))


@kept(_KEPT_TRANSFERS)
def _transfer(matrix: Migration, terms: tuple[float, ...], deposit_mev: Array, variance_mev2: Array) -> Array:
    """(energies, points). Most scans change none of this, and so compute it once."""
    from nuforecast.physics.operators.migration import true_bin_shares

    landed = _thinned(matrix, terms)
    return true_bin_shares(deposit_mev, variance_mev2, landed.true_edges_mev) @ landed.weights


def migrated(
    detector: Detector, matrix: Migration, interaction: Interaction, edges_mev: Array
) -> tuple[Transfer, Interaction]:
    """The map to the Gaussians on which events land, and those Gaussians, as far as they can reach the bins."""
    terms = tuple(squared_terms(detector))
    landed = _thinned(matrix, terms)
    points = Interaction(np.ones_like(landed.centre_mev), landed.centre_mev, landed.width_mev**2)
    distance = distance_in_widths(detector, points, edges_mev[0] / _FARTHEST_SCALE, edges_mev[-1] * _FARTHEST_SCALE)
    near = distance <= max(REACH_SIGMA, np.sort(distance)[1])
    whole = _transfer(matrix, terms, interaction.deposit_mev, interaction.deposit_variance_mev2)
    return Transfer(whole[:, near]), Interaction(*(column[near] for column in astuple(points)))
