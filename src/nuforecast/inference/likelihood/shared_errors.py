"""Bin-to-bin errors that data sets share: a matrix S (bins, pulls) from pulls to relative changes of the bins."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from nuforecast.arrays import Array, Mask
from nuforecast.inference.likelihood.statistics import Statistic, best_factor
from nuforecast.inference.protocol import batches, rows_within

_CELLS_PER_ENTRY = 4  # of S, about, in an elimination's largest array


class SharedErrors(Protocol):
    pulls: int

    def spread(self, pulls: Array) -> Array:
        """S @ pulls: (rows, pulls) to (rows, bins)."""

    def gather(self, per_bin: Array) -> Array:
        """The transpose: (rows, bins) to (rows, pulls)."""

    def solve(self, stiffness: Array, right: Array) -> Array:
        """x in (1 + Sᵀ diag(`stiffness`) S) x = `right`, (rows, sides, pulls). `stiffness` is (rows or 1, bins)."""

    def reaches(self) -> tuple[Array, Array]:
        """For each pull, the largest Σ|S| of a bin that it raises, and of one that it lowers."""

    def guess(self, statistic: Statistic, counts: Array, expected: Array, centres: Array) -> Array:
        """Near the best pulls, (rows, pulls), if no other error acts."""


class Aligned:
    """For data sets that share only with those of the same bins. Each cell of energy then has its own few pulls."""

    def __init__(self, errors: Array, runs: Sequence[tuple[slice, slice]]) -> None:
        """`errors` is (a cell's pulls, bins). Each of `runs` is the bins of a data set, and their cells."""
        self._errors, self._runs = errors, runs
        self._shape = len(errors), max(cells.stop for _, cells in runs)
        self._products = (errors[:, None] * errors).reshape(-1, errors.shape[1])
        self.pulls = self._shape[0] * self._shape[1]

    def _in_cells(self, per_bin: Array, weights: Array | Mask, combine: np.ufunc = np.add) -> Array:
        """(rows, bins) times (k, bins), combined over each cell's bins: (rows, k, cells)."""
        total = np.zeros((len(per_bin), len(weights), self._shape[1]), np.result_type(per_bin, np.float32))
        weights = weights.astype(total.dtype, copy=False)
        for bins, cells in self._runs:
            combine(total[..., cells], per_bin[:, None, bins] * weights[:, bins], out=total[..., cells])
        return total

    def spread(self, pulls: Array) -> Array:
        by_cell, errors = pulls.reshape(len(pulls), *self._shape), self._errors.astype(pulls.dtype, copy=False)
        changes = np.zeros((len(pulls), errors.shape[1]), pulls.dtype)
        for bins, cells in self._runs:
            np.einsum("rkc,kc->rc", by_cell[..., cells], errors[:, bins], out=changes[:, bins])
        return changes

    def gather(self, per_bin: Array) -> Array:
        return self._in_cells(per_bin, self._errors).reshape(len(per_bin), self.pulls)

    def solve(self, stiffness: Array, right: Array) -> Array:
        """Gauss and Jordan's elimination in all cells at once. The matrices are definite, and need no pivoting."""
        size, cells = self._shape
        matrix = self._in_cells(stiffness, self._products).reshape(-1, 1, size, size, cells) + np.eye(size)[..., None]
        x, matrix = right.reshape(*right.shape[:2], size, cells).copy(), matrix.astype(right.dtype, copy=False)
        for i in range(size):
            x[:, :, i] /= matrix[:, :, i, i]
            row = matrix[:, :, i] = matrix[:, :, i] / matrix[:, :, i, i, None]
            for j in (j for j in range(size) if j != i):
                x[:, :, j] -= matrix[:, :, j, i] * x[:, :, i]
                matrix[:, :, j] -= matrix[:, :, j, i, None] * row
        return x.reshape(right.shape)

    def reaches(self) -> tuple[Array, Array]:
        reach = np.abs(self._errors).sum(axis=0)[None]
        raising, lowering = (self._in_cells(reach, side * self._errors > 0, np.maximum).ravel() for side in (1, -1))
        return raising, lowering

    @cached_property
    def _largest(self) -> Array:
        return self.reaches()[0].clip(1e-300)

    def guess(self, statistic: Statistic, counts: Array, expected: Array, centres: Array) -> Array:
        """With one pull in a cell, its bins are nearly one bin, whose best factor has a closed form."""
        if len(self._errors) > 1:
            return centres
        error = self._largest
        counts, expected = (self.gather(each) / error for each in (counts, expected))
        factor = best_factor(statistic, counts, expected, 1 + error * centres, error)
        return np.where(error > 1e-300, (factor - 1) / error, centres)


class Overlapping:
    """Any S, as a sparse matrix."""

    def __init__(self, matrix: Any) -> None:
        from nuforecast.inference.likelihood.elimination import elimination  # few models pay for scipy.sparse

        self._matrix, self._transposed, self._entries, self.pulls = matrix, matrix.T, matrix.tocoo(), matrix.shape[1]
        self._system = elimination(self._entries.row + self.pulls, self._entries.col, sum(matrix.shape))

    def spread(self, pulls: Array) -> Array:
        return (self._matrix @ pulls.T).T

    def gather(self, per_bin: Array) -> Array:
        return (self._transposed @ per_bin.T).T

    def solve(self, stiffness: Array, right: Array) -> Array:
        solved, most = np.empty_like(right), rows_within(_CELLS_PER_ENTRY * self._matrix.nnz)
        for sides in batches(right.shape[1], most):
            for rows in batches(len(right), max(1, most // (sides.stop - sides.start))):
                own = stiffness[rows] if len(stiffness) > 1 else stiffness
                solved[rows, sides] = self._eliminated(own, right[rows, sides])
        return solved

    def _eliminated(self, stiffness: Array, right: Array) -> Array:
        """With R = √stiffness S, the system is [[1, Rᵀ], [R, −1]], whose unknowns are the pulls and then the bins.

        RᵀR is never formed, since one wide bin would couple all of its pulls.
        """
        bins, pulls = self._matrix.shape
        scaled = np.sqrt(stiffness.T, order="C")[self._entries.row] * self._entries.data[:, None]
        padded = np.zeros((pulls + bins, *right.shape[:2]))
        padded[:pulls] = right.transpose(2, 0, 1)
        return self._system.solve(np.repeat([1.0, -1.0], [pulls, bins]), scaled, padded)[:pulls].transpose(1, 2, 0)

    def reaches(self) -> tuple[Array, Array]:
        reach, sides = abs(self._matrix).sum(axis=1)[:, None], (self._matrix > 0, self._matrix < 0)
        raising, lowering = (side.multiply(reach).max(axis=0).toarray().ravel() for side in sides)
        return raising, lowering

    def guess(self, statistic: Statistic, counts: Array, expected: Array, centres: Array) -> Array:
        return centres
