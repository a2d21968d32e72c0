"""Energy resolution: how Gaussians of given means and variances fill the bins. See docs/numerics.md."""

from typing import Any, Protocol

import numpy as np
from scipy.special import ndtr

from nuforecast.arrays import Array, Real

# A perfect detector would need an infinite grid. This width lowers Δχ² by under 0.1%.
MIN_WIDTH_MEV = 5e-4
REACH_SIGMA = 8.0
_BLOCK_BINS = 64


def resolution_variance_mev2(visible_mev: Array, a2: Real, b2: Real, c2: Real) -> Array:
    """σ², from σ/E = √(a²/E + b² + c²/E²)."""
    return (a2 + b2 * visible_mev) * visible_mev + c2


class Smearing(Protocol):
    """A linear map from points to bins for each row of a batch, with its derivatives.

    Derivative n is (σ ∂/∂mean)ⁿ. By the heat equation, σ² ∂/∂variance is half of derivative 2.
    """

    width_mev: Array

    def push(self, weights: Array, derivative: int = 0) -> Array:
        """(rows, k, points) to (rows, k, bins)."""

    def pull(self, per_count: Array, count: int) -> Array:
        """The transposes of the first `count` derivatives: (rows, bins) to (count, rows, points)."""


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
        self._stacks: dict[Any, list[Array]] = {}

    def _block_matrices(self, points: slice, bins: slice, count: int) -> Array:
        """Derivatives 0 to `count` − 1, (count, points, bins): differences of Φ(z), and then of −Heₙ₋₁(z) φ(z)."""
        z = (self.edges_mev[bins.start : bins.stop + 1] - self.mean_mev[points, None]) / self.width_mev[points, None]
        within = np.abs(z) < REACH_SIGMA
        below = np.empty((count, *z.shape))
        below[0] = z > 0
        below[0][within] = ndtr(z[within])
        if count > 1:
            below[1] = -np.exp(-0.5 * np.minimum(z**2, REACH_SIGMA**2)) * within / np.sqrt(2 * np.pi)
        for n in range(2, count):
            below[n] = z * below[n - 1] - (n - 2) * below[n - 2]
        return below[..., 1:] - below[..., :-1]

    def _stack(self, count: int, dtype: Any) -> list[Array]:
        """For each block, at least `count` derivatives."""
        stack = self._stacks.get(dtype)
        if stack is None or (stack and len(stack[0]) < count):
            stack = [self._block_matrices(*block, count).astype(dtype, copy=False) for block in self._blocks]
            self._stacks[dtype] = stack
        return stack

    def push_terms(self, weights: Array, first: int) -> Array:
        """Σₙ weights[n] through derivative `first` + n: (terms, rows, points) to (rows, bins)."""
        last = first + len(weights)
        counts = np.zeros((*weights.shape[:2], self.bins), weights.dtype)
        for (points, bins), matrices in zip(self._blocks, self._stack(last, weights.dtype), strict=True):
            np.matmul(weights[..., points], matrices[first:last], out=counts[..., bins])
        return counts.sum(axis=0) if len(counts) > 1 else counts[0]

    def push(self, weights: Array, derivative: int = 0) -> Array:
        counts = self.push_terms(weights.reshape(1, -1, weights.shape[-1]), derivative)
        return counts.reshape(*weights.shape[:-1], self.bins)

    def pull(self, per_count: Array, count: int) -> Array:
        pulled = np.zeros((count, *per_count.shape[:-1], len(self.mean_mev)), per_count.dtype)
        for (points, bins), matrices in zip(self._blocks, self._stack(count, per_count.dtype), strict=True):
            pulled[..., points] += per_count[..., bins] @ matrices[:count].mT
        return pulled


class Rowwise:
    """The exact response for each row: one kernel each."""

    def __init__(self, edges_mev: Array, mean_mev: Array, variance_mev2: Array) -> None:
        self._kernels = [Kernel(edges_mev, *row) for row in zip(mean_mev, variance_mev2, strict=True)]
        self.width_mev = np.sqrt(variance_mev2)

    def push(self, weights: Array, derivative: int = 0) -> Array:
        return np.stack([k.push(row, derivative) for k, row in zip(self._kernels, weights, strict=True)])

    def pull(self, per_count: Array, count: int) -> Array:
        return np.stack([k.pull(row, count) for k, row in zip(self._kernels, per_count, strict=True)], axis=1)


class Series:
    """The responses of many rows from one kernel's matrices, by a Hermite series in their departures from it."""

    def __init__(self, kernel: Kernel, shift: Array, stretch: Array, order: int) -> None:
        """`shift` is δmean / σ and `stretch` is δvariance / σ², both (rows, points)."""
        self._kernel = kernel
        self.width_mev = kernel.width_mev.astype(shift.dtype)
        # Taylor coefficients of exp(shift t + stretch t² / 2), (order + 1, rows, points).
        self._terms = terms = np.empty((order + 1, *shift.shape), shift.dtype)
        terms[0], terms[1] = 1, shift
        for n in range(2, order + 1):
            np.multiply(shift * terms[n - 1] + stretch * terms[n - 2], 1 / n, out=terms[n])

    def push(self, weights: Array, derivative: int = 0) -> Array:
        terms = self._terms[: len(self._terms) - derivative, :, None]
        if weights.shape[1] > 1:  # a whole Jacobian, which at every order at once would not fit the cache
            return sum(
                (self._kernel.push(weights * term, n) for n, term in enumerate(terms, derivative)),
                np.zeros(1, weights.dtype),
            )
        return self._kernel.push_terms((weights * terms)[:, :, 0], derivative)[:, None]

    def pull(self, per_count: Array, count: int) -> Array:
        pulled = self._kernel.pull(per_count, len(self._terms))
        return np.stack([np.einsum("nrp,nrp->rp", pulled[d:], self._terms[: len(pulled) - d]) for d in range(count)])


def shifted(
    kernel: Kernel, mean_mev: Array, variance_mev2: Array, importance: Array, tolerance: float, most_terms: int
) -> Smearing:
    """The cheapest response at these means and variances whose first neglected term is below `tolerance`.

    Each point's `importance` is at most 1, and discounts its departure from the kernel.
    """
    width = kernel.width_mev.astype(mean_mev.dtype)
    shift = (mean_mev - kernel.mean_mev.astype(mean_mev.dtype)) / width
    stretch = variance_mev2 / width**2 - 1
    size, spread = (float((np.abs(part) * importance).max()) for part in (shift, stretch))
    # Term n is at most its coefficient times √(n!).
    previous, term = size, (size**2 + spread) / 2**0.5
    for order in range(2, most_terms):
        previous, term = term, (size * term + spread * previous * order**0.5) / (order + 1) ** 0.5
        if max(term, spread * previous) < tolerance:
            return Series(kernel, shift, stretch, order)
    return Rowwise(kernel.edges_mev, mean_mev.astype(float), variance_mev2.astype(float))
