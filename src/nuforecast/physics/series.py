"""Responses near a kept one, without computing them anew. See "The response series" in docs/numerics.md."""

from collections.abc import Sequence

import numpy as np

from nuforecast.arrays import Array, Indices
from nuforecast.physics.response import Grouped, Kernel, Smearing, exact

_RUNG_SIGMA = 1.5  # the shift between the kernels of a ladder, in widths
_MOST_RUNGS = 8  # on each side

Reach = tuple[float, int]  # the largest term that a series may neglect, and the most that it may have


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
        terms = self._terms[: len(self._terms) - derivative]
        if weights.shape[1] > 1:  # a whole Jacobian
            return self._kernel.push_summed(weights, terms, derivative)
        return self._kernel.push_terms(weights[:, 0] * terms, derivative)[:, None]

    def pull(self, per_count: Array, count: int) -> Array:
        pulled = self._kernel.pull(per_count, len(self._terms))
        return np.stack([np.einsum("nrp,nrp->rp", pulled[d:], self._terms[: len(pulled) - d]) for d in range(count)])


class Ladder:
    """Kernels at evenly spaced energy scales, so that every row is near one and its series is short."""

    def __init__(self, nominal: Kernel, importance: Array) -> None:
        """Each point's `importance` is at most 1, and discounts its departure from a kernel."""
        self._nominal, self._importance = nominal, importance
        shift_per_scale = importance * nominal.mean_mev / nominal.width_mev
        self._step = _RUNG_SIGMA / shift_per_scale.max()
        # The least-squares scale of a row's means, in steps, is their change times this.
        self._to_rung = importance * shift_per_scale / nominal.width_mev / (shift_per_scale @ shift_per_scale)
        self._to_rung /= self._step
        self._kernels = {0: nominal}

    def _kernel(self, rung: int) -> Kernel:
        if rung not in self._kernels:
            nominal, scale = self._nominal, 1 + rung * self._step
            self._kernels[rung] = Kernel(nominal.edges_mev, scale * nominal.mean_mev, scale * nominal.width_mev**2)
        return self._kernels[rung]

    def _near(self, kernel: Kernel, mean: Array, variance: Array, reaches: Sequence[Reach]) -> Smearing:
        if not reaches:
            return exact(kernel.edges_mev, mean, variance)
        width = kernel.width_mev.astype(mean.dtype)
        shift, stretch = (mean - kernel.mean_mev.astype(mean.dtype)) / width, variance / width**2 - 1
        size, spread = ((np.abs(part) * self._importance).max(axis=1) for part in (shift, stretch))
        if order := _order(float(size.max()), float(spread.max()), *reaches[0]):
            return Series(kernel, shift, stretch, order)
        # A few far rows should cost only themselves.
        orders = np.array(
            [_order(*each, *reaches[0]) or 0 for each in zip(size.tolist(), spread.tolist(), strict=True)]
        )
        far, close = np.flatnonzero(orders == 0), np.flatnonzero(orders)
        groups = [(far, self._near(kernel, mean[far], variance[far], reaches[1:]))] if len(far) else []
        groups += [(close, Series(kernel, shift[close], stretch[close], orders.max()))] if len(close) else []
        return Grouped(groups) if len(groups) > 1 else groups[0][1]

    def at(self, mean_mev: Array, variance_mev2: Array, reaches: Sequence[Reach]) -> Smearing:
        """The response at these moments, (rows, points): for each row a series within the first of `reaches` that
        allows one, or else exact.
        """

        def near(kernel: Kernel, rows: Indices | slice) -> Smearing:
            return self._near(kernel, mean_mev[rows], variance_mev2[rows], reaches)

        farthest = min(_MOST_RUNGS, int(0.5 / self._step))
        rungs = np.rint((mean_mev - self._nominal.mean_mev) @ self._to_rung).clip(-farthest, farthest).astype(int)
        if (rungs == rungs[0]).all():
            return near(self._kernel(rungs[0]), slice(None))
        groups = {rung: np.flatnonzero(rungs == rung) for rung in np.unique(rungs)}
        return Grouped([(rows, near(self._kernel(rung), rows)) for rung, rows in groups.items()])


def _order(size: float, spread: float, tolerance: float, most_terms: int) -> int | None:
    """Of the shortest series that is accurate for this shift and stretch. Term n is at most its coefficient × √(n!)."""
    previous, term = size, (size**2 + spread) / 2**0.5
    for order in range(2, most_terms):
        previous, term = term, (size * term + spread * previous * order**0.5) / (order + 1) ** 0.5
        if max(term, spread * previous) < tolerance:
            return order
    return None
