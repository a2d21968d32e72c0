"""Interpolation across a grid from some of each axis's values. See "Dense scans" in docs/numerics.md."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nuforecast.arrays import Array, Indices


def _lagrange(knots: Array, at: Array, degree: int) -> tuple[Indices, Array]:
    """The degree + 1 knots around each of `at`, and their weights in the polynomial through them; (at, degree + 1)."""
    first = np.clip(np.searchsorted(knots, at) - (degree + 1) // 2, 0, len(knots) - degree - 1)
    stencil = first[:, None] + np.arange(degree + 1)
    x, is_own = knots[stencil], np.eye(degree + 1, dtype=bool)
    factors = (at[:, None] - x)[:, None] / np.where(is_own, 1, x[..., None] - x[:, None])  # (x − xⱼ) / (xᵢ − xⱼ)
    return stencil, factors.prod(axis=2, where=~is_own)


@dataclass(frozen=True)
class Axis:
    coordinates: Array  # of all its values, rising
    knots: Indices  # the positions among them that are computed

    @classmethod
    def whole(cls, size: int) -> "Axis":
        return cls(np.arange(float(size)), np.arange(size))

    @classmethod
    def thinned(cls, coordinates: Array, knots: int) -> "Axis":
        return cls(coordinates, np.arange(knots) * (len(coordinates) - 1) // (knots - 1))

    @property
    def is_whole(self) -> bool:
        return len(self.knots) == len(self.coordinates)

    def at_each_knot(self) -> list["Axis"]:
        return [replace(self, knots=knot) for knot in self.knots[:, None]]

    def stencil(self, positions: Indices, degree: int) -> tuple[Indices, Array]:
        if self.is_whole or len(self.knots) == 1:
            return np.searchsorted(self.knots, positions)[:, None], np.ones((len(positions), 1))
        return _lagrange(self.coordinates[self.knots], self.coordinates[positions], degree)

    def _unforeseen(self, values: Array, tolerance: Array, degree: int) -> Iterator[int]:
        """The inner knots whose values (knots, ...) the other knots do not foretell."""
        x = self.coordinates[self.knots]
        for i in range(1, len(x) - 1):
            others = np.delete(np.arange(len(x)), i)
            (stencil,), (weights,) = _lagrange(x[others], x[[i]], degree)
            error = np.abs(np.tensordot(weights, values[others[stencil]], 1) - values[i])
            if not ((error <= tolerance[i]) | np.isnan(values[i])).all():
                yield i

    def refined(self, values: Array, tolerance: Array, degree: int) -> "Axis":
        """With the gaps halved on both sides of each knot that is unforeseen."""
        if self.is_whole:
            return self
        middles = (self.knots[:-1] + self.knots[1:]) // 2
        new = [middles[i - 1 : i + 1] for i in self._unforeseen(values, tolerance, degree)]
        return replace(self, knots=np.unique(np.concatenate([self.knots, *new])))


Measure = Callable[[Indices], tuple[Array, Array]]  # values at these points (points, ...), and the tolerance of each


def _points(axes: Sequence[Axis]) -> Indices:
    """The numbers in the whole grid of every combination of the knots, (knots of each axis)."""
    return np.ravel_multi_index(np.ix_(*(axis.knots for axis in axes)), [len(axis.coordinates) for axis in axes])


def _knots(axes: Sequence[Axis]) -> int:
    return sum(len(axis.knots) for axis in axes)


def _refined(
    starts: Sequence[tuple[Axis, ...]], along: Sequence[bool], degree: int, measure: Measure
) -> list["Lattice"]:
    """In each, knots are added `along` some axes until their neighbours foretell them. All are measured together."""
    done: list[Lattice] = []
    while starts:
        grids = [_points(axes) for axes in starts]
        wanted = np.unique(np.concatenate([grid.ravel() for grid in grids]))
        measured, unfinished = measure(wanted), []
        for axes, grid in zip(starts, grids, strict=True):
            values, tolerance = (each[np.searchsorted(wanted, grid)] for each in measured)
            finer = tuple(
                axis.refined(np.moveaxis(values, i, 0), np.moveaxis(tolerance, i, 0), degree) if along[i] else axis
                for i, axis in enumerate(axes)
            )
            if _knots(finer) > _knots(axes):
                unfinished.append(finer)
            else:
                done.append(Lattice(axes, degree, grid.ravel(), values))
        starts = unfinished
    return done


@dataclass(frozen=True)
class Lattice:
    """Values at every combination of the axes' knots. NaN marks one that failed, and all that would rest on it."""

    axes: tuple[Axis, ...]
    degree: int
    points: Indices  # the numbers in the whole grid of those that were measured
    values: Array  # (knots of each axis, ...)

    @classmethod
    def fitted(cls, axes: tuple[Axis, ...], steady: Sequence[bool], degree: int, measure: Measure) -> "Lattice":
        """The other axes get their knots first. Each combination of those is a sheet, with its own along the `steady`
        ones; where another sheet has more, it is interpolated.
        """
        inner = [is_steady and not axis.is_whole for axis, is_steady in zip(axes, steady, strict=True)]
        (outer,) = _refined([axes], [not each for each in inner], degree, measure)
        if not any(inner):
            return outer
        starts = itertools.product(
            *([a] if own else a.at_each_knot() for a, own in zip(outer.axes, inner, strict=True))
        )
        sheets = _refined(list(starts), inner, degree, measure)
        axes = tuple(
            replace(axis, knots=np.unique(np.concatenate([sheet.axes[i].knots for sheet in sheets])))
            for i, axis in enumerate(axes)
        )
        grid = _points(axes)
        values = np.empty((grid.size, *outer.values.shape[len(axes) :]))
        for sheet in sheets:
            points = _points([axes[i] if own else sheet.axes[i] for i, own in enumerate(inner)]).ravel()
            values[np.searchsorted(grid.ravel(), points)] = sheet.at(points)
        measured = np.sort(np.concatenate([sheet.points for sheet in sheets]))
        return cls(axes, degree, measured, values.reshape(grid.shape + values.shape[1:]))

    def at(self, points: Indices) -> Array:
        """(points, ...)."""
        positions = np.unravel_index(points, [len(axis.coordinates) for axis in self.axes])
        stencils = [axis.stencil(own, self.degree) for axis, own in zip(self.axes, positions, strict=True)]
        total = np.zeros((len(points), *self.values.shape[len(self.axes) :]))
        for corner in itertools.product(*(zip(knots.T, weights.T, strict=True) for knots, weights in stencils)):
            knots, weights = zip(*corner, strict=True)
            weight = np.prod(weights, axis=0)
            used = weight != 0
            total[used] += np.einsum("p,p...->p...", weight[used], self.values[knots][used])
        return total
