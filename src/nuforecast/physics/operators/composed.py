"""Operators made of others. Derivative 0 acts on the neutrino energies, and higher ones on the Gaussians' points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nuforecast.arrays import Array, Indices
from nuforecast.physics.response import Operator


@dataclass(frozen=True)
class Mixed:
    """Σ share × part. The points of the parts, equally many, stand end to end."""

    parts: Sequence[Operator]
    shares: Sequence[float]

    def push(self, weights: Array, derivative: int = 0) -> Array:
        pieces = np.split(weights, len(self.parts), axis=-1) if derivative else [weights] * len(self.parts)
        counts = zip(self.shares, self.parts, pieces, strict=True)
        return np.sum([share * part.push(piece, derivative) for share, part, piece in counts], axis=0)

    def pull(self, per_count: Array, count: int) -> list[Array]:
        pulled = [part.pull(share * per_count, count) for share, part in zip(self.shares, self.parts, strict=True)]
        values, *derivatives = zip(*pulled, strict=True)
        return [np.sum(values, axis=0), *(np.concatenate(parts, axis=-1) for parts in derivatives)]


class Transfer:
    """A fixed matrix (energies, points), kept in each precision that is asked for."""

    def __init__(self, matrix: Array) -> None:
        # Products with numbers near single precision's least are a hundred times slower.
        self._matrices: dict[Any, Array] = {matrix.dtype: np.where(np.abs(matrix) > 1e-12, matrix, 0)}
        self._dtype = matrix.dtype

    def _like(self, array: Array) -> Array:
        if array.dtype not in self._matrices:
            self._matrices[array.dtype] = self._matrices[self._dtype].astype(array.dtype)
        return self._matrices[array.dtype]

    def forward(self, weights: Array) -> Array:
        return (weights.reshape(-1, weights.shape[-1]) @ self._like(weights)).reshape(*weights.shape[:-1], -1)

    def bound(self, weights: Array) -> Array:
        """On the size of `forward`, for any weights up to these: nothing cancels."""
        return weights @ np.abs(self._like(weights))

    def backward(self, per_point: Array) -> Array:
        return per_point @ self._like(per_point).T


@dataclass(frozen=True)
class Migrated:
    """`transfer`, and then `inner`."""

    transfer: Transfer
    inner: Operator

    def push(self, weights: Array, derivative: int = 0) -> Array:
        return self.inner.push(weights if derivative else self.transfer.forward(weights), derivative)

    def pull(self, per_count: Array, count: int) -> list[Array]:
        value, *derivatives = self.inner.pull(per_count, count)
        return [self.transfer.backward(value), *derivatives]


@dataclass(frozen=True)
class Weighted:
    """`inner`, and then a factor on each bin: (bins,), or (rows, bins)."""

    inner: Operator
    factor: Array

    def push(self, weights: Array, derivative: int = 0) -> Array:
        counts = self.inner.push(weights, derivative)
        return counts * (self.factor[:, None] if self.factor.ndim > 1 else self.factor).astype(counts.dtype)

    def pull(self, per_count: Array, count: int) -> Array | list[Array]:
        return self.inner.pull(per_count * self.factor.astype(per_count.dtype), count)


@dataclass(frozen=True)
class Merged:
    """`inner`, and then the sums of runs of its bins, each so many `pieces` long."""

    inner: Operator
    pieces: Indices

    def push(self, weights: Array, derivative: int = 0) -> Array:
        return np.add.reduceat(self.inner.push(weights, derivative), self.pieces.cumsum() - self.pieces, axis=-1)

    def pull(self, per_count: Array, count: int) -> Array | list[Array]:
        return self.inner.pull(np.repeat(per_count, self.pieces, axis=-1), count)
