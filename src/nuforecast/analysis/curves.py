"""Profiles: χ² along one parameter, minimised over all the others."""

from dataclasses import dataclass

import numpy as np

from nuforecast.arrays import Array
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.minimise.descent import Minima, descend
from nuforecast.inference.protocol import Accuracy
from nuforecast.ordering import Ordering

LEVELS = {"68": 1.0, "90": 2.7055, "95": 3.8415, "99": 6.6349}  # the rise of χ² at each confidence level, for Wilks
_RIVAL_CHI2, _MOST_RIVALS = 12.0, 6  # other minima this close to the best can win somewhere along a curve
_TOP_CHI2 = 14.0  # a curve is followed until it has risen so far
_POINTS, _WHOLE_RANGE_POINTS, _REFINEMENTS = 41, 61, 2
_DOUBLINGS, _ONWARD_STEPS = 16, 12  # outwards from the best fit, and from there to a bound that is further still
_EVEN_STEPS = 6  # after more doublings than this, evenly spaced points are too far apart near the best fit


def held_chi2(
    likelihood: Likelihood, ordering: Ordering, data: Data, starts: Array, held: tuple[int, ...], information: Array
) -> Array:
    """χ² with the parameters `held` as in each row of `starts`; NaN where the fit fails."""
    found = descend(likelihood, ordering, data, starts, held=held, information=information)
    return np.where(found.converged, found.chi2, np.nan)


@dataclass(frozen=True)
class Curve:
    points: Array
    chi2: Array

    def joined(self, other: "Curve") -> "Curve":
        points, first = np.unique(np.concatenate([self.points, other.points]), return_index=True)
        return Curve(points, np.concatenate([self.chi2, other.chi2])[first])

    def crossings(self, least: float, rise: float) -> Array:
        """Where it passes `least` + `rise`. The root of the rise is nearly linear, so that is what is interpolated."""
        known = np.isfinite(self.chi2)
        points, height = self.points[known], np.sqrt((self.chi2[known] - least).clip(0)) - np.sqrt(rise)
        before = np.flatnonzero((height[:-1] > 0) != (height[1:] > 0))
        return points[before] - height[before] * np.diff(points)[before] / np.diff(height)[before]

    def intervals(self, least: float, rise: float, bounds: tuple[float, float]) -> Array:
        """(ranges, 2). One that the curve does not close ends at the parameter's bound, which may be infinite."""
        first, last = self.chi2[np.isfinite(self.chi2)][[0, -1]] <= least + rise
        ends = [*bounds[:1][: int(first)], *self.crossings(least, rise), *bounds[1:][: int(last)]]
        return np.reshape(ends, (-1, 2))


class Profiler:
    """Along the parameter `index`, for one outcome and one ordering whose `minima` are known."""

    def __init__(self, likelihood: Likelihood, ordering: Ordering, data: Data, minima: Minima, index: int) -> None:
        self._likelihood, self._ordering, self._data, self._index = likelihood, ordering, data, index
        self._is_searched = index == likelihood.model.searched
        self._minima, self.least, self.best = minima, float(minima.chi2[0]), float(minima.values[0, index])
        self._information = likelihood.information(minima.values[:1], ordering, Accuracy.DOUBLE)[0]
        self._low, self._high = likelihood.low[index], likelihood.high[index]

    def at(self, points: Array) -> Curve:
        """Each point is fitted from each minimum that could win there; along the searched one, from the nearest."""
        index, rivals = self._index, self._minima.values[self._minima.chi2 < self.least + _RIVAL_CHI2][:_MOST_RIVALS]
        points = np.unique(np.clip(points, self._low, self._high))
        if self._is_searched:
            starts = rivals[np.abs(points[:, None] - rivals[:, index]).argmin(axis=1)][None]
        else:
            starts = np.repeat(rivals[:, None], len(points), axis=1)
        starts[..., index] = points
        flat = starts.reshape(-1, starts.shape[-1])
        chi2 = held_chi2(self._likelihood, self._ordering, self._data, flat, (index,), self._information)
        return Curve(points, np.fmin.reduce(chi2.reshape(len(starts), -1)))

    def _walk(self, side: int) -> list[float]:
        """Steps that grow geometrically from a fraction of the error, until χ² has risen enough or the range ends."""
        step = self._likelihood.step[self._index]
        error = np.sqrt(self._likelihood.inverse(self._information)[self._index, self._index])
        bound = self._high if side > 0 else self._low
        distances = min(error, step) * 2.0 ** np.arange(-1, _DOUBLINGS)
        points = self.best + side * distances
        if distances[-1] < (room := abs(bound - self.best)) < np.inf:
            count = min(int(np.ceil(np.log2(room / distances[-1]))), _ONWARD_STEPS)
            onward = np.geomspace(distances[-1], room, count + 1)[1:-1]
            points = np.concatenate([points, self.best + side * onward, [bound]])
        walked = []
        for point in points:
            end = self.at(np.array([point]))
            walked.append(float(end.points[0]))
            if end.chi2[0] >= self.least + _TOP_CHI2 or walked[-1] == bound:
                break
        return walked

    def span(self) -> Array:
        """Points that show the curve's shape."""
        if self._is_searched:  # the nodes find the minima, but are too far apart to draw the deepest as curves
            nodes = self._likelihood.model.nodes
            return np.union1d(
                nodes, self._minima.values[:2, self._index, None] + (nodes[1] - nodes[0]) * np.linspace(-2.5, 2.5, 21)
            )
        down, up = self._walk(-1), self._walk(1)
        low, high = down[-1], up[-1]
        points = np.append(np.linspace(low, high, _POINTS), self.best)
        if max(len(down), len(up)) > _EVEN_STEPS:
            points = np.concatenate([points, down, up])
        if low > 0 and high > 30 * low:
            return np.append(points, np.geomspace(low, high, _WHOLE_RANGE_POINTS))
        return points

    def resolved(self, curve: Curve, rises: Array) -> Curve:
        """With more points, at its minima and where it has risen by each of `rises`."""
        curve = curve.joined(self.at(self._minima.values[self._minima.chi2 < self.least + rises.max(), self._index]))
        for _ in range(_REFINEMENTS):
            if len(crossings := np.concatenate([curve.crossings(self.least, rise) for rise in rises])):
                curve = curve.joined(self.at(crossings))
        return curve
