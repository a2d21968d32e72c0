"""Many sparse symmetric systems of one pattern, solved together by Gaussian elimination.

Unknowns that do not touch each other are eliminated at once, so a system of thousands takes a few array operations.
There is no pivoting: the matrices must be definite, or quasi-definite.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array, tril

from nuforecast.arrays import Array, Indices
from nuforecast.kept import kept


def _adding(targets: Indices) -> tuple[Indices, Any]:
    """The different targets, and the sparse matrix that adds up the terms of each."""
    distinct, place = np.unique(targets, return_inverse=True)
    terms = len(targets)
    return distinct, csr_array((np.ones(terms), (place, np.arange(terms))), shape=(len(distinct), terms))


def _rounds(rows: Indices, columns: Indices, size: int) -> Iterator[tuple[Indices, Indices]]:
    """Each round's edges, as (pivots, their neighbours). A pivot has fewer neighbours than any of those has."""
    graph = csr_array((np.ones(len(rows)), (rows, columns)), shape=(size, size))
    graph, tie_break = graph + graph.T, np.random.default_rng(0).random(size)
    while graph.nnz:
        rank, (node, neighbour) = np.diff(graph.indptr) + tie_break, graph.nonzero()
        stays = np.bincount(node, rank[neighbour] < rank[node], size) > 0
        leaves, remains = ~stays[node], stays[node] & stays[neighbour]
        yield node[leaves], neighbour[leaves]
        spokes, rest = (
            csr_array((np.ones(own.sum()), (node[own], neighbour[own])), shape=graph.shape) for own in (leaves, remains)
        )
        filled = tril(rest + spokes.T @ spokes, -1, format="csr")  # a pivot's neighbours now touch each other
        graph = (filled + filled.T).tocsr()


class _Round:
    """Entries are named by keys, and found by their place among all `keys`."""

    def __init__(self, pivots: Indices, neighbours: Indices, keys: Indices, size: int) -> None:
        self.pivots, self.neighbours = pivots, neighbours
        self.to_pivots, self.to_neighbours = _adding(pivots), _adding(neighbours)
        self.edges = np.searchsorted(keys, _key(pivots, neighbours, size))
        of_pivot = self.to_pivots[1]
        self.pairs = tril(of_pivot.T @ of_pivot).nonzero()  # of edges with one pivot
        first, second = (neighbours[side] for side in self.pairs)
        self.to_entries = _adding(np.searchsorted(keys, _key(first, second, size)))


def _key(rows: Indices, columns: Indices, size: int) -> Indices:
    """Alike for an entry and its transpose, and the row's own number on the diagonal."""
    return np.abs(rows - columns).astype(np.int64) * size + np.minimum(rows, columns)


class Elimination:
    """For matrices of this `size`, with these entries on one side of the diagonal."""

    def __init__(self, rows: Indices, columns: Indices, size: int) -> None:
        rounds = list(_rounds(rows, columns, size))
        keys = np.unique(np.concatenate([np.arange(size), *(_key(*edges, size) for edges in rounds)]))
        self._rounds = [_Round(*edges, keys, size) for edges in rounds]
        self._given, self._entries = np.searchsorted(keys, _key(rows, columns, size)), len(keys)

    def solve(self, diagonal: Array, others: Array, right: Array) -> Array:
        """x in M x = `right`, (size, systems, sides). `diagonal` is (size,), and `others` (entries, systems or 1)."""
        entries, x, factors = np.zeros((self._entries, others.shape[1])), right.copy(), []
        entries[: len(diagonal)], entries[self._given] = diagonal[:, None], others

        def subtract(adding: tuple[Indices, Any], terms: Array) -> None:
            x[adding[0]] -= (adding[1] @ terms.reshape(len(terms), -1)).reshape(-1, *x.shape[1:])

        for own in self._rounds:  # M = L D Lᵀ, and x becomes L⁻¹ `right`
            edges = entries[own.edges]
            factors.append(factor := edges / entries[own.pivots])
            entries[own.to_entries[0]] -= own.to_entries[1] @ (factor[own.pairs[0]] * edges[own.pairs[1]])
            subtract(own.to_neighbours, factor[..., None] * x[own.pivots])
        x /= entries[: len(diagonal), :, None]
        for own, factor in zip(reversed(self._rounds), reversed(factors), strict=True):
            subtract(own.to_pivots, factor[..., None] * x[own.neighbours])
        return x


@kept(2)
def elimination(rows: Indices, columns: Indices, size: int) -> Elimination:
    """The latest plans are kept, since a scan's points have one pattern."""
    return Elimination(rows, columns, size)
