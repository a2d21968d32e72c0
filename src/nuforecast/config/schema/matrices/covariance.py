"""The schema of a covariance matrix."""

from functools import lru_cache
from typing import Self

import numpy as np
from pydantic import model_validator
from threadpoolctl import threadpool_limits

from nuforecast.arrays import Array
from nuforecast.config.schema.fields import Conflict, Section, key
from nuforecast.config.schema.matrices.packed import KEPT_MATRICES, Axis, Matrix, require_increasing, unpacked
from nuforecast.physics.operators.covariance import correlation_modes

_ROUNDING = 2e-3  # of a correlation that is printed to three digits; an eigenvalue's grows as the root of the size
_VARIANCES = (1e-12, 1.0)  # for the largest


class Covariance(Section):
    """The covariance of relative changes of a spectrum, constant beyond its ends. Give `energy_mev` or `edges_mev`."""

    energy_mev: Axis | None = key("Energies, between which the changes are linear", None)
    edges_mev: Axis | None = key("Or bins, within which they are constant", None)
    covariance: Matrix = key("A row for each energy or bin, kept as packed text")

    spellings = (("energy_mev",), ("edges_mev",))

    @model_validator(mode="after")
    def _valid(self) -> Self:
        self.modes()
        return self

    @property
    def axis_mev(self) -> Array:
        return np.array(self.energy_mev or self.edges_mev)

    def matrix(self) -> Array:
        size = len(self.axis_mev) - bool(self.edges_mev)
        return unpacked(self.covariance, (size, size), "covariance")

    def modes(self) -> Array:
        """L, (modes, energies or bins), with LᵀL the matrix."""
        return _checked_modes(self)


@lru_cache(maxsize=KEPT_MATRICES)
def _checked_modes(table: Covariance) -> Array:
    given = table.require_one("energy_mev", "edges_mev")
    require_increasing(getattr(table, given), given)
    matrix, energy = table.matrix(), table.axis_mev
    variance = matrix.diagonal()
    if variance.min() < 0:
        raise Conflict(f"the variance at {energy[variance.argmin()]:g} MeV is negative", "covariance")
    if not _VARIANCES[0] < variance.max() < _VARIANCES[1]:
        raise Conflict(
            f"the largest variance is {variance.max():.3g}; allowed: above {_VARIANCES[0]:g} and below 1. It must be "
            "relative, so that an error of 2% is 0.0004: divide an absolute one by the spectrum at both energies, and "
            "multiply correlations by both errors",
            "covariance",
        )
    most = np.sqrt(np.outer(variance, variance))
    for excess, fault in (
        (np.abs(matrix - matrix.T) - _ROUNDING * most, "is not symmetric: {0:g} at {2}, but {1:g} the other way"),
        (np.abs(matrix) - (1 + 5 * _ROUNDING) * most, "is not positive: {0:g} at {2} is a correlation beyond ±1"),
    ):
        i, j = np.unravel_index(excess.argmax(), excess.shape)
        if excess[i, j] > 1e-7 * variance.max():
            place = f"{energy[i]:g} and {energy[j]:g} MeV"
            raise Conflict(fault.format(matrix[i, j], matrix[j, i], place), "covariance")
    with threadpool_limits(1):  # on shared cores, BLAS's threads make this thirty times slower
        modes, least = correlation_modes((matrix + matrix.T) / 2)
    if least < -_ROUNDING * len(matrix) ** 0.5:
        raise Conflict(
            f"is not positive: its correlations have the eigenvalue {least:.3g}, which rounding cannot explain. Are "
            "entries missing?",
            "covariance",
        )
    return modes
