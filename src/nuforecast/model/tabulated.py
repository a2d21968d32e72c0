"""Users' tables at the energies that a model needs."""

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.schema.detectors import BackgroundTable
from nuforecast.config.schema.fields import EnergyTable
from nuforecast.errors import InputError


def require_coverage(table: EnergyTable, key: str, low_mev: float, high_mev: float, remedy: str = "") -> None:
    first, last = table.energy_mev[0], table.energy_mev[-1]
    if (first > low_mev + 1e-3 or last < high_mev - 1e-3) and not getattr(table, "zero_outside", False):
        zero = (
            ", or write {file: ..., zero_outside: true} if it is zero there" if hasattr(table, "zero_outside") else ""
        )
        raise InputError(
            f"{key}: the table covers {first:g} to {last:g} MeV, but the bins need {low_mev:.4g} to "
            f"{high_mev:.4g} MeV. "
            f"Extend it, narrow the bins{zero}{remedy}"
        )


def integral_below(energy_mev: Array, density: Array, edges_mev: Array) -> Array:
    """Of the linear interpolation, which is zero outside."""
    edges = np.clip(edges_mev, energy_mev[0], energy_mev[-1])
    points = np.union1d(energy_mev, edges)
    heights = np.interp(points, energy_mev, density)
    return np.interp(
        edges, points, np.concatenate([[0], np.cumsum(np.diff(points) * (heights[1:] + heights[:-1]) / 2)])
    )


def background_below(table: BackgroundTable, key: str, points_mev: Array) -> Array:
    """The events below each of `points_mev`, in any normalisation."""
    # A table that has fallen to zero at an end needs to reach no further there.
    low = table.energy_mev[0] if table.density[0] == 0 else points_mev[0]
    high = table.energy_mev[-1] if table.density[-1] == 0 else points_mev[-1]
    require_coverage(table, key, low, high, ". It must also cover range_mev, over which the rate is quoted")
    return integral_below(np.array(table.energy_mev), np.array(table.density), points_mev)
