"""Energy resolution: how Gaussians of given means and variances fill the bins. See docs/numerics.md."""

from collections.abc import Iterable, Sequence
from threading import Lock
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import ndtr

from nuforecast.arrays import Array, Indices, Real
from nuforecast.kept import GRIDS, kept

# A perfect detector would need an infinite grid. This width lowers Δχ² by under 0.1%.
MIN_WIDTH_MEV = 5e-4
REACH_SIGMA = 8.0
_BLOCK_BINS = 64
_DENSE_CELLS = 2_000_000
_KEPT_BYTES = 250_000_000  # of all kernels' matrices


def resolution_variance_mev2(visible_mev: Array, a2: Real, b2: Real, c2: Real) -> Array:
    """σ², from σ/E = √(a²/E + b² + c²/E²)."""
    return (a2 + b2 * visible_mev) * visible_mev + c2


class Operator(Protocol):
    """A linear map from points to bins for each row of a batch, with its derivatives.

    Derivative n is (σ ∂/∂mean)ⁿ. By the heat equation, σ² ∂/∂variance is half of derivative 2.
    """

    def push(self, weights: Array, derivative: int = 0) -> Array:
        """(rows, k, points) to (rows, k, bins)."""

    def pull(self, per_count: Array, count: int) -> Array | list[Array]:
        """The transposes of the first `count` derivatives: (rows, bins) to `count` of (rows, points)."""


class Smearing(Operator, Protocol):
    """One Gaussian at each point."""

    width_mev: Array

    def pull(self, per_count: Array, count: int) -> Array: ...


def _bin_derivatives(z: Array, count: int, dtype: Any, zeroth: Array | None = None) -> Array:
    """Derivatives 0 to `count` − 1, (count, ..., bins), from each edge's distance z in widths, (..., edges).

    They are differences of Φ(z), and then of −Heₙ₋₁(z) φ(z). `zeroth` spares computing the first again.
    """
    within = np.abs(z) < REACH_SIGMA
    derivatives = np.empty((count, *z.shape[:-1], z.shape[-1] - 1), dtype)
    if zeroth is None:
        below = (z > 0).astype(z.dtype)
        below[within] = ndtr(z[within])
        zeroth = np.diff(below)
    derivatives[0], z = zeroth, z.astype(dtype, copy=False)
    for n in range(1, count):
        if n == 1:
            before, below = 0 * z, np.exp(-0.5 * np.minimum(z**2, REACH_SIGMA**2)) * within / -((2 * np.pi) ** 0.5)
        else:
            before, below = below, z * below - (n - 2) * before
        np.subtract(below[..., 1:], below[..., :-1], out=derivatives[n])
    return derivatives


class _Room:
    """The memory that living kernels' matrices take. To make room, those that have had it longest give theirs up."""

    def __init__(self) -> None:
        self._bytes, self._lock = WeakKeyDictionary["Kernel", dict[Any, int]](), Lock()

    def take(self, kernel: "Kernel", dtype: Any, size: int) -> bool:
        if size > _KEPT_BYTES / 2:
            return False
        with self._lock:
            self._bytes[kernel] = self._bytes.pop(kernel, {}) | {dtype: size}
            excess = sum(sum(own.values()) for own in self._bytes.values()) - _KEPT_BYTES
            while excess > 0:
                oldest = next(iter(self._bytes))
                excess -= sum(self._bytes.pop(oldest).values())
                oldest.forget()
        return True


_room = _Room()


class Kernel:
    """The exact response for one set of means and variances.

    Its matrices are mostly zeros, so each block of bins keeps only the points within reach of it.
    """

    def __init__(self, edges_mev: Array, mean_mev: Array, variance_mev2: Array) -> None:
        self.edges_mev, self.mean_mev, self.width_mev = edges_mev, mean_mev, np.sqrt(variance_mev2)
        self.bins = len(edges_mev) - 1
        lowest, highest = mean_mev - REACH_SIGMA * self.width_mev, mean_mev + REACH_SIGMA * self.width_mev
        self._blocks: list[tuple[slice, slice]] = []  # points, bins
        for start in range(0, self.bins, _BLOCK_BINS):
            stop = min(start + _BLOCK_BINS, self.bins)
            if len(reaching := np.flatnonzero((highest > edges_mev[start]) & (lowest < edges_mev[stop]))):
                self._blocks.append((slice(reaching[0], reaching[-1] + 1), slice(start, stop)))
        self._cells = sum(int(p.stop - p.start) * (b.stop - b.start) for p, b in self._blocks)
        self._stacks: dict[Any, list[Array]] = {}

    def _block_matrices(self, points: slice, bins: slice, count: int, dtype: Any, zeroth: Array | None) -> Array:
        edges = self.edges_mev[bins.start : bins.stop + 1]
        z = (edges - self.mean_mev[points, None]) / self.width_mev[points, None]
        return _bin_derivatives(z, count, dtype, zeroth)

    def _stack(self, count: int, dtype: Any) -> Iterable[Array]:
        """For each block, at least `count` derivatives. Those that there is no room to keep are made one by one."""
        stack = self._stacks.get(dtype)
        if stack is not None and (not stack or len(stack[0]) >= count):
            return stack
        known = stack or self._stacks.get(np.dtype(float))  # the zeroth derivative costs as much as a dozen others
        matrices = (
            self._block_matrices(*block, count, dtype, known[i][0] if known else None)
            for i, block in enumerate(self._blocks)
        )
        if not _room.take(self, dtype, count * self._cells * dtype.itemsize):
            return matrices
        stack = self._stacks[dtype] = list(matrices)
        return stack

    def forget(self) -> None:
        self._stacks.clear()

    def push_terms(self, weights: Array, first: int) -> Array:
        """Σₙ weights[n] through derivative `first` + n: (terms, rows, points) to (rows, bins)."""
        last = first + len(weights)
        counts = np.zeros((*weights.shape[:2], self.bins), weights.dtype)
        for (points, bins), matrices in zip(self._blocks, self._stack(last, weights.dtype), strict=True):
            np.matmul(weights[..., points], matrices[first:last], out=counts[..., bins])
        return counts.sum(axis=0) if len(counts) > 1 else counts[0]

    def push_summed(self, weights: Array, terms: Array, first: int) -> Array:
        """`push_terms` for `weights` (rows, k, points) times `terms`, by summing each row's matrix first."""
        counts = np.zeros((*weights.shape[:2], self.bins), weights.dtype)
        for (points, bins), matrices in zip(self._blocks, self._stack(first + len(terms), weights.dtype), strict=True):
            summed = terms[..., points].T.astype(weights.dtype) @ matrices[first : first + len(terms)].swapaxes(0, 1)
            np.matmul(weights[..., points], summed.swapaxes(0, 1), out=counts[..., bins])
        return counts

    def push(self, weights: Array, derivative: int = 0) -> Array:
        counts = self.push_terms(weights.reshape(1, -1, weights.shape[-1]), derivative)
        return counts.reshape(*weights.shape[:-1], self.bins)

    def pull(self, per_count: Array, count: int) -> Array:
        pulled = np.zeros((count, *per_count.shape[:-1], len(self.mean_mev)), per_count.dtype)
        for (points, bins), matrices in zip(self._blocks, self._stack(count, per_count.dtype), strict=True):
            pulled[..., points] += per_count[..., bins] @ matrices[:count].mT
        return pulled


@kept(GRIDS)
def shared_kernel(edges_mev: Array, mean_mev: Array, variance_mev2: Array) -> Kernel:
    """The latest few are kept with their matrices, since most changes of a design leave some response as it was."""
    return Kernel(edges_mev, mean_mev, variance_mev2)


class Grouped:
    """A response for each group of rows."""

    def __init__(self, groups: Sequence[tuple[Indices, Smearing]]) -> None:
        self._groups = groups
        self._back = np.argsort(np.concatenate([rows for rows, _ in groups]))
        widths = [np.broadcast_to(part.width_mev, (len(rows), part.width_mev.shape[-1])) for rows, part in groups]
        self.width_mev = np.concatenate(widths)[self._back]

    def push(self, weights: Array, derivative: int = 0) -> Array:
        return np.concatenate([part.push(weights[rows], derivative) for rows, part in self._groups])[self._back]

    def pull(self, per_count: Array, count: int) -> Array:
        return np.concatenate([part.pull(per_count[rows], count) for rows, part in self._groups], axis=1)[:, self._back]


class Dense:
    """The exact responses of many rows at once, for when bins are so few that no block is worth skipping."""

    def __init__(self, edges_mev: Array, mean_mev: Array, variance_mev2: Array) -> None:
        self.width_mev = np.sqrt(variance_mev2)
        z = (edges_mev.astype(mean_mev.dtype) - mean_mev[..., None]) / self.width_mev[..., None]
        self._z, self._matrices = z, _bin_derivatives(z, 1, z.dtype)

    def _first(self, count: int) -> Array:
        if len(self._matrices) < count:
            self._matrices = _bin_derivatives(self._z, max(count, 3), self._z.dtype, self._matrices[0])
        return self._matrices[:count]

    def push(self, weights: Array, derivative: int = 0) -> Array:
        return weights @ self._first(derivative + 1)[derivative].astype(weights.dtype, copy=False)

    def pull(self, per_count: Array, count: int) -> Array:
        return (self._first(count).astype(per_count.dtype, copy=False) @ per_count[..., None])[..., 0]


def exact(edges_mev: Array, mean_mev: Array, variance_mev2: Array) -> Smearing:
    """With no series: one kernel for each row."""
    if len(edges_mev) <= _BLOCK_BINS + 1 and mean_mev.size * len(edges_mev) <= _DENSE_CELLS:
        return Dense(edges_mev, mean_mev, variance_mev2)
    moments = zip(mean_mev.astype(float), variance_mev2.astype(float), strict=True)
    return Grouped([(np.array([row]), Kernel(edges_mev, *pair)) for row, pair in enumerate(moments)])
