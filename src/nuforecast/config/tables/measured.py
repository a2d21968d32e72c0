"""A measured spectrum: our plain table, or JUNO's released file as published."""

import itertools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from nuforecast.arrays import Array, Indices
from nuforecast.config.loading.inline import Whole
from nuforecast.config.schema.config import Config
from nuforecast.config.suggest import suggestion
from nuforecast.config.tables.reader import TextTable, read_table
from nuforecast.errors import InputError

_PLAIN, _JUNO = ("e_low_mev", "e_high_mev", "counts"), ("ec", "ewid", "nobs")
_JUNO_UNIT_MEV = 0.1  # every column of the release is per this width
_JUNO_ROUNDING = 0.051  # Nobs has one significant decimal
_JUNO_SHAPES = {
    "li9_he8": "npred_9li8he",
    "geoneutrinos": "npred_geonu",
    "world_reactors": "npred_worldrea",
    "bipo214": "npred_bipo",
}
_JUNO_OTHERS = "npred_otherbkg"
_TOUCHING_MEV = 1e-6


@dataclass(frozen=True)
class Measured:
    """One detector's counts."""

    edges_mev: Array
    counts: Array
    axis: str
    rows: list[str]  # where each bin was written
    densities: dict[str, Array] = field(default_factory=dict)  # the file's own shapes, by background name

    def changes(self, detector: str, with_shapes: bool) -> dict[str, Any]:
        """What makes a config describe this spectrum."""
        changes: dict[str, Any] = {f"detectors.{detector}.bins": Whole(axis=self.axis, edges_mev=self.edges_mev)}
        steps = np.column_stack([self.edges_mev[:-1], self.edges_mev[1:] - _TOUCHING_MEV / 10]).ravel()
        for name, density in self.densities.items() if with_shapes else ():
            changes[f"detectors.{detector}.backgrounds.{name}.shape"] = Whole(
                energy_mev=steps, density=np.repeat(density, 2)
            )
        return changes


def _first(rows: Indices) -> int | None:
    return int(rows[0]) if len(rows) else None


def _ordered(table: TextTable, rows: Indices, low: Array, high: Array) -> tuple[Indices, Array]:
    """The rows by energy, and their edges, which must touch."""
    rows = rows[np.argsort(low[rows], kind="stable")]
    if (row := _first(rows[high[rows] <= low[rows]])) is not None:
        raise InputError(f"{table.where(row)}: the bin from {low[row]:g} to {high[row]:g} MeV has no width")
    for before, row in itertools.pairwise(rows.tolist()):
        if abs(low[row] - high[before]) > _TOUCHING_MEV:
            fault = "a gap after" if low[row] > high[before] else "an overlap with"
            raise InputError(
                f"{table.where(row)}: the bin starts at {low[row]:g} MeV, which leaves {fault} "
                f"line {table.lines[before]}, ending at {high[before]:g} MeV"
            )
    return rows, np.append(low[rows], high[rows[-1]]).round(9)


def _require_counts(table: TextTable, counts: Array, tolerance: Array | float) -> None:
    if (row := _first(np.flatnonzero(counts < 0))) is not None:
        raise InputError(f"{table.where(row)}: the count {counts[row]:g} is negative")
    if (row := _first(np.flatnonzero(np.abs(counts - counts.round()) > tolerance))) is not None:
        raise InputError(
            f"{table.where(row)}: {counts[row]:g} is not a whole number of events. If the column is a density, "
            "multiply it by the bin widths; to fit expected counts, pass --asimov"
        )


def _juno(table: TextTable, backgrounds: list[str]) -> Measured:
    centre, width = table.numbers("ec"), table.numbers("ewid")
    rows, edges = _ordered(table, np.arange(len(centre)), centre - width / 2, centre + width / 2)
    counts = table.numbers("nobs") * width / _JUNO_UNIT_MEV
    _require_counts(table, counts, _JUNO_ROUNDING * width / _JUNO_UNIT_MEV)
    columns = {name: _JUNO_SHAPES.get(name, _JUNO_OTHERS) for name in backgrounds}
    densities = {name: table.numbers(column)[rows] for name, column in columns.items() if column in table.columns}
    return Measured(edges, counts[rows].round(), "visible", [table.where(row) for row in rows], densities)


def _single_word(table: TextTable, column: str, rows: Indices, default: str) -> str:
    words = {table.columns[column][row].lower() for row in rows} if column in table.columns else {default}
    if len(words) > 1:
        raise InputError(f"{table.path}: the column {column} holds {' and '.join(sorted(words))}; keep the rows of one")
    return words.pop()


def read_measured(path: Path, config: Config, asimov: bool = False, text: str | None = None) -> dict[str, Measured]:
    """By detector. With `asimov`, counts need not be whole."""
    table = read_table(path, _PLAIN, _JUNO, text=text)
    names = list(config.detectors)
    if len(names) > 1 and "detector" not in table.columns:
        raise InputError(
            f"{path}: the config has the detectors {', '.join(names)}, so the table needs a column detector"
        )
    if not set(_PLAIN) <= set(table.columns):
        return {names[0]: _juno(table, list(config.detectors[names[0]].backgrounds))}

    # The apostrophe is how a name such as =1 is kept as text in a spreadsheet.
    known = {prefix + spelt: name for prefix in ("'", "") for name in names for spelt in (name.lower(), name)}
    owners = []
    for row, cell in enumerate(table.columns.get("detector", names * len(table.lines))):
        if (owner := known.get(cell, known.get(cell.lower()))) is None:
            raise InputError(f"{table.where(row)}: the config has no detector '{cell}'. {suggestion(cell, names)}")
        owners.append(owner)
    low, high, counts = (table.numbers(column) for column in _PLAIN)
    _require_counts(table, counts, np.inf if asimov else 1e-6)
    spectra = {}
    for name in names:
        rows: Indices = np.flatnonzero(np.array(owners) == name)
        if not len(rows):
            raise InputError(f"{path} has no rows for the detector {name}")
        _single_word(table, "truth", rows, "")
        axis = _single_word(table, "axis", rows, config.detectors[name].bins.axis)
        rows, edges = _ordered(table, rows, low, high)
        spectra[name] = Measured(edges, counts[rows], axis, [table.where(row) for row in rows])
    return spectra
