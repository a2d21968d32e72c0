"""Users' tables at the energies that a model needs."""

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.schema.detectors import BackgroundTable
from nuforecast.config.schema.fields import END_TOLERANCE_MEV, EnergyTable
from nuforecast.config.schema.matrices.migration import Migration
from nuforecast.errors import InputError

_WAYS_OUT = {"extend": "extend: true to continue it", "zero_outside": "zero_outside: true if it is zero there"}


def require_coverage(
    table: EnergyTable | Migration, key: str, low_mev: float, high_mev: float, remedy: str = ""
) -> None:
    first, *_, last = table.true_edges_mev if isinstance(table, Migration) else table.energy_mev
    ways = {name: text for name, text in _WAYS_OUT.items() if hasattr(table, name)}
    if max(first - low_mev, high_mev - last) > END_TOLERANCE_MEV and not any(getattr(table, name) for name in ways):
        options = f", or write {{file: ...}} with {', or '.join(ways.values())}" if ways else ""
        raise InputError(
            f"{key}: the table covers {first:g} to {last:g} MeV, but the bins need {low_mev:.4g} to "
            f"{high_mev:.4g} MeV. Give a longer table, narrow the bins{options}{remedy}"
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
    energy = np.array(table.energy_mev)
    if table.counts:
        heights = np.array(table.counts) / np.diff(energy)
        below = np.interp(points_mev, energy, np.cumsum([0, *table.counts]))
    else:
        heights = np.array(table.density)
        below = integral_below(energy, heights, points_mev)
    # A table that has fallen to zero at an end needs to reach no further there.
    low = energy[0] if heights[0] == 0 else points_mev[0]
    high = energy[-1] if heights[-1] == 0 else points_mev[-1]
    require_coverage(table, key, low, high, ". It must also cover range_mev, over which the rate is quoted")
    if table.zero_outside:
        return below
    before = np.minimum(points_mev, energy[0]) - min(points_mev[0], energy[0])
    return below + heights[0] * before + heights[-1] * np.maximum(points_mev - energy[-1], 0)
