"""Tables with a row for each entry of a matrix, as a config's data."""

import numpy as np

from nuforecast.arrays import Array, Indices, Mask
from nuforecast.config import limits
from nuforecast.config.loading.curves import Data
from nuforecast.config.schema.fields import Conflict
from nuforecast.config.schema.matrices.packed import packed
from nuforecast.config.tables import kinds
from nuforecast.config.tables.columns import Column
from nuforecast.config.tables.reader import Table
from nuforecast.errors import InputError

_SAME_MEV = 1e-6


def _axis(table: Table, *columns: Column) -> tuple[Array, list[Indices]]:
    """The different energies in these columns, and each row's place among them."""
    energies = np.unique(np.concatenate([np.unique(table.numbers[column.name]) for column in columns]))
    energies = energies[np.diff(energies, prepend=-np.inf) > _SAME_MEV]
    if len(energies) > limits.MATRIX_SIDE + 1:
        raise InputError(
            f"{table.reading.file}: {columns[0].name} has {len(energies):,} different values; allowed: a matrix of at "
            f"most {limits.MATRIX_SIDE:,} on a side"
        )
    return energies.round(9), [np.searchsorted(energies, table.numbers[c.name], "right") - 1 for c in columns]


def _bins(table: Table, *columns: Column) -> tuple[Array, list[Indices]]:
    """From pairs of columns of low and high edges: all the edges, and each row's bin for each pair."""
    edges, places = _axis(table, *columns)
    for low, high in zip(places[::2], places[1::2], strict=True):
        for row in np.flatnonzero(high != low + 1)[:1]:
            fault = (
                "has no width" if high[row] <= low[row] else f"overlaps one that has an edge at {edges[low[row] + 1]:g}"
            )
            raise InputError(
                f"{table.where(row)}: the bin from {edges[low[row]]:g} to {edges[high[row]]:g} MeV {fault}"
            )
    return edges, places[::2]


def _filled(table: Table, name: str, places: list[Indices], shape: tuple[int, int]) -> tuple[Array, Mask]:
    """The matrix, with zeros where the table has no row, and which entries it has."""
    flat, rows = places[0] * shape[1] + places[1], np.arange(len(table.lines))
    row_of = np.full(shape[0] * shape[1], -1)
    row_of[flat] = rows
    for row in np.flatnonzero(row_of[flat] != rows)[:1]:
        raise InputError(f"{table.where(row_of[flat[row]])}: its energies repeat those of {table.line(row)}")
    given = row_of.reshape(shape) >= 0
    return np.where(given, table.numbers[name][row_of].reshape(shape), 0), given


def _data(table: Table, name: str, matrix: Array, **axes: Array) -> Data:
    try:
        data = {key: axis.tolist() for key, axis in axes.items()} | {name: packed(matrix)}
    except Conflict:
        raise InputError(f"{table.where(np.abs(table.numbers[name]).argmax())}: the {name} is too large") from None
    return data, {(): table.reading.file} | {(key,): table.reading.file for key in data}


def migration(table: Table) -> Data:
    true_edges, (true_bins,) = _bins(table, kinds.TRUE_LOW, kinds.TRUE_HIGH)
    edges, (bins,) = _bins(table, kinds.LOW, kinds.HIGH)
    for row in np.flatnonzero(table.numbers["probability"] < 0)[:1]:
        raise InputError(f"{table.where(row)}: the probability is negative")
    matrix, given = _filled(table, "probability", [true_bins, bins], (len(true_edges) - 1, len(edges) - 1))
    for i in np.flatnonzero(~given.any(axis=1))[:1]:
        raise InputError(
            f"{table.reading.file} has no row for true energies from {true_edges[i]:g} to {true_edges[i + 1]:g} MeV. "
            "If those events are lost, give a row with the probability 0"
        )
    return _data(table, "probability", matrix, true_edges_mev=true_edges, edges_mev=edges)


def covariance(table: Table) -> Data:
    """An entry that is given on one side of the diagonal holds for the other too."""
    if in_bins := kinds.LOW.name in table.numbers:
        axis, places = _bins(table, kinds.LOW, kinds.HIGH, kinds.OTHER_LOW, kinds.OTHER_HIGH)
    else:
        axis, places = _axis(table, kinds.ENERGY, kinds.OTHER_ENERGY)
    size = len(axis) - in_bins
    matrix, given = _filled(table, "covariance", places, (size, size))
    for i in np.flatnonzero(~given.diagonal())[:1]:
        raise InputError(f"{table.reading.file} has no row for the variance at {axis[i]:g} MeV")
    axes = {"edges_mev" if in_bins else "energy_mev": axis}
    return _data(table, "covariance", np.where(given, matrix, matrix.T), **axes)
