"""A table's rows as bins, however it gives them."""

import numpy as np

from nuforecast.arrays import Array, Indices
from nuforecast.config.tables.kinds import ENERGY, HIGH, LOW, WIDTH
from nuforecast.config.tables.reader import Table
from nuforecast.errors import InputError

_TOUCHING_MEV = 1e-6
_ROUNDED_CENTRE = 0.05  # of a bin's width


def has_widths(table: Table) -> bool:
    return LOW.name in table.numbers or WIDTH.name in table.numbers


def binned(table: Table, rows: Indices | None = None) -> tuple[Indices, Array]:
    """These rows, or all, by energy; and their edges."""
    numbers, rows = table.numbers, np.arange(len(table.lines)) if rows is None else rows
    if LOW.name in numbers:
        return touching(table, rows, numbers[LOW.name], numbers[HIGH.name])
    centre = numbers[ENERGY.name]
    if WIDTH.name in numbers:
        return touching(table, rows, centre - numbers[WIDTH.name] / 2, centre + numbers[WIDTH.name] / 2)
    return _equal(table, rows[np.argsort(centre[rows], kind="stable")], centre)


def touching(table: Table, rows: Indices, low: Array, high: Array) -> tuple[Indices, Array]:
    """The rows by energy, and their edges, which must touch."""
    rows = rows[np.argsort(low[rows], kind="stable")]
    for row in rows[high[rows] - low[rows] <= _TOUCHING_MEV][:1]:
        raise InputError(f"{table.where(row)}: the bin from {low[row]:g} to {high[row]:g} MeV has no width")
    for i in np.flatnonzero(np.abs(low[rows[1:]] - high[rows[:-1]]) > _TOUCHING_MEV)[:1]:
        before, row = rows[i : i + 2]
        fault = "a gap after" if low[row] > high[before] else "an overlap with"
        raise InputError(
            f"{table.where(row)}: the bin starts at {low[row]:g} MeV, which leaves {fault} {table.line(before)}, "
            f"ending at {high[before]:g} MeV"
        )
    return rows, np.append(low[rows], high[rows[-1]]).round(9)


def _equal(table: Table, rows: Indices, centre: Array) -> tuple[Indices, Array]:
    """Centres alone fix the edges only if the bins are equal."""
    centres = centre[rows]
    even, width = np.linspace(centres[0], centres[-1], len(rows), retstep=True)
    if not width > _TOUCHING_MEV or np.abs(centres - even).max() > _ROUNDED_CENTRE * width:
        steps = np.diff(centres)
        odd = np.abs(steps - np.median(steps)).argmax() + 1 if len(steps) else 0
        raise InputError(
            f"{table.where(rows[odd])}: the centres are not evenly spaced at {centres[odd]:g} MeV, so they do not "
            f"give the bins. Give {LOW.name} and {HIGH.name}, or {WIDTH.name}"
        )
    return rows, np.append(even - width / 2, even[-1] + width / 2).round(9)
