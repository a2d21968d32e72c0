"""Local fits in the coordinates that a fixed Jacobian gives to predictions. See "Charts" in docs/numerics.md.

Where two systematics nearly cancel, χ² has a narrow, curved valley in the parameters, but is still nearly a parabola
in the prediction. Counts and constraints form one vector, called the outcome.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nuforecast.arrays import Array, Indices, Mask
from nuforecast.inference.likelihood.chi2 import Data, Likelihood, whitening
from nuforecast.inference.minimise.newton import FIRST_RADIUS, Descent, allowed_fall
from nuforecast.inference.protocol import Accuracy
from nuforecast.ordering import Ordering

_MOST_CELLS = 2_000_000  # parameters × bins, in one chart
_ITERATIONS, _WARIEST = 12, 4  # after the latter, a forecast is trusted no less
_OFFSET_WEIGHT = 0.25  # what the way back to the target gains is known better than what lies beyond it
_ASTRAY = 30  # a fit whose forecast grows so many times in one step is given up
_HOPELESS = 0.2  # a fit loses its race if its forecast is below this share of its distance from the leader
_AT_BOUND = 1e-9  # in steps


@dataclass(frozen=True, eq=False)
class Chart:
    """Axes of one σ each."""

    axes: Array  # (axes, parameters)
    changes: Array  # (axes, outcome): of the outcome, along each axis
    weighed: Array  # the same, times the outcome's inverse covariance


def charts_at(
    likelihood: Likelihood, ordering: Ordering, points: Array, accuracy: Accuracy, reference: Array | None = None
) -> list[Chart]:
    """Their weights are those of the counts `reference`; by default, of each point's own prediction."""
    prediction, step = likelihood.model.predict(points, ordering, accuracy, derivatives=True), likelihood.step
    of_counts, of_residuals = prediction.jacobian(), likelihood.residual_jacobian(points, ordering)
    expected = prediction.counts[:, None] if reference is None else reference
    weights, dtype = likelihood.widths(ordering) ** -2, likelihood.model.fast_dtype
    information = likelihood.counts_information(of_counts, expected) + (of_residuals * weights) @ of_residuals.mT
    axes = whitening(information * np.outer(step, step)) * step
    changes = axes.astype(dtype) @ np.concatenate([of_counts, of_residuals], axis=2, dtype=dtype)
    of_counts, of_residuals = np.split(changes, [of_counts.shape[2]], axis=2)
    weighed = np.concatenate([likelihood.weigh(of_counts, expected), of_residuals * weights], axis=2, dtype=dtype)
    return list(map(Chart, axes, changes, weighed))


def suits_charts(likelihood: Likelihood, bins: int) -> bool:
    return len(likelihood.step) * bins <= _MOST_CELLS


@dataclass(frozen=True)
class _Frames:
    """Each row's chart. Rows with the same chart stand together, and are multiplied together."""

    charts: Sequence[Chart]
    which: Indices
    barred: Array  # (rows, directions, axes): those that would move a held parameter; orthonormal, or zero

    @classmethod
    def of(cls, charts: Sequence[Chart], which: Indices, held: Mask) -> "_Frames":
        columns = np.flatnonzero(held.any(axis=0))
        barred = np.array([chart.axes.T[columns] for chart in charts])[which] * held[:, columns, None]
        for i in range(len(columns)):  # Gram and Schmidt
            own = cls(charts, which, barred[:, :i]).allowed(barred[:, i])
            barred[:, i] = own / np.linalg.norm(own, axis=1, keepdims=True).clip(1e-300)
        return cls(charts, which, barred)

    def __getitem__(self, rows: Mask | slice) -> "_Frames":
        return _Frames(self.charts, self.which[rows], self.barred[rows])

    def allowed(self, moves: Array) -> Array:
        """Their parts that leave the held parameters alone."""
        return moves - np.einsum("rd,rda->ra", np.vecdot(self.barred, moves[:, None]), self.barred)

    def times(self, vectors: Array, matrix: str, transposed: bool = False) -> Array:
        ends = [0, *(np.flatnonzero(self.which[1:] != self.which[:-1]) + 1).tolist(), len(vectors)]
        matrices = [getattr(self.charts[i], matrix) for i in self.which[ends[:-1]].tolist()]
        vectors, groups = vectors.astype(matrices[0].dtype, copy=False), zip(matrices, pairwise(ends), strict=True)
        return np.concatenate([vectors[a:b] @ (each.T if transposed else each) for each, (a, b) in groups])


def _secant_step(slope: Array, history: list[tuple[Array, Array]]) -> Array:
    """L-BFGS from the identity, for each row. `history` holds each earlier step, and the change of slope over it."""
    step, weights = -slope, []
    for moved, change in reversed(history):
        weights.append(np.vecdot(moved, step) / np.vecdot(moved, change).clip(1e-300))
        step = step - weights[-1][:, None] * change
    for (moved, change), weight in zip(history, reversed(weights), strict=True):
        step = step + (weight - np.vecdot(change, step) / np.vecdot(moved, change).clip(1e-300))[:, None] * moved
    return step


def _damped(moved: Array, change: Array) -> tuple[Array, Array]:
    """Powell's, which keeps the curvature along the step positive."""
    expected, found = np.vecdot(moved, moved), np.vecdot(moved, change)
    share = (0.8 * expected / np.maximum(expected - found, 0.8 * expected).clip(1e-300))[:, None]
    return moved, share * change + (1 - share) * moved


def _follow(
    likelihood: Likelihood,
    ordering: Ordering,
    data: Data,
    result: Descent,
    rows: Indices,
    frames: _Frames,
    held: Mask,
    at_bound: Mask,
    tolerance: float,
    accuracy: Accuracy,
    race: Indices,
) -> None:
    """Moves these rows of `result` to their minima, or else to the best point met. The masks are for all its rows."""
    point = result.values[rows]
    target, history = np.zeros(point.shape), list[tuple[Array, Array]]()
    last_here, last_slope, last_forecast = target, target, np.full(len(rows), np.inf)
    for iteration in range(1, _ITERATIONS + 1):
        offset = np.empty(point.shape)

        def on_target(batch: slice, per_outcome: Array) -> Array:
            """The slopes of χ² where the prediction would be, had the last step been exact."""
            own = frames[batch]  # noqa: B023
            offset[batch] = own.allowed(own.times(per_outcome, "changes", transposed=True) / 2) - target[batch]  # noqa: B023
            return per_outcome - own.times(2 * offset[batch], "weighed")  # noqa: B023

        chi2, gradient = likelihood.evaluate(point, data[rows], ordering, accuracy, on_target)
        better = chi2 < result.chi2[rows]
        result.values[rows[better]], result.chi2[rows[better]] = point[better], chi2[better]
        slope = frames.allowed(frames.times(gradient / 2, "axes", transposed=True))
        here, slope_here = target + offset, slope + offset
        history += [_damped(here - last_here, slope_here - last_slope)] if iteration > 1 else []
        move = _secant_step(slope_here, history)
        step, beyond = frames.times(move, "axes") * ~held[rows], move + offset
        fall = np.vecdot(beyond, beyond)
        forecast, point = fall + _OFFSET_WEIGHT * np.vecdot(offset, offset), point + step

        inside = ((point >= likelihood.low) & (point <= likelihood.high)).all(axis=1)
        is_near = inside & (
            np.abs(step / likelihood.step)[:, likelihood.each("curved")].max(axis=1, initial=0) <= FIRST_RADIUS
        )
        leading = np.full(race.max() + 1, np.inf)
        np.fmin.at(leading, race, result.chi2)
        behind = result.chi2[rows] - leading[race[rows]]
        done = is_near & (forecast < allowed_fall(tolerance, min(iteration, _WARIEST)) + _HOPELESS * behind)
        # A parameter at a bound may stay there only while χ² pushes it outwards.
        inward = np.where(point - likelihood.low < likelihood.high - point, gradient < 0, gradient > 0)
        result.converged[rows[done]] = ~(at_bound[rows] & inward)[done].any(axis=1)
        result.values[rows[done]] = point[done]
        result.chi2[rows[done]] = (chi2 + np.vecdot(move, slope_here))[done]

        going = is_near & ~done & (forecast < _ASTRAY * last_forecast)
        if not going.any():
            return
        rows, frames, history = rows[going], frames[going], [(s[going], y[going]) for s, y in history]
        point, target, last_here = point[going], (here + move)[going], here[going]
        last_slope, last_forecast = slope_here[going], forecast[going]


def follow_charts(
    likelihood: Likelihood,
    ordering: Ordering,
    data: Data,
    starts: Array,
    charts: Sequence[Chart],
    tolerance: float,
    accuracy: Accuracy,
    held: tuple[int, ...] = (),
    race: Indices | None = None,
) -> Descent:
    """One fit for each row of `starts`, of `data` and of `charts`. Those that fail end at the best point met.

    Of the fits that have one number in `race` only the best is wanted, so the others end once they cannot catch up.
    """
    race = np.arange(len(starts)) if race is None else race
    is_held = np.isin(np.arange(starts.shape[1]), held)
    at_bound = (np.minimum(starts - likelihood.low, likelihood.high - starts) < _AT_BOUND * likelihood.step) & ~is_held
    numbers: dict[Chart, int] = {}
    which = np.array([numbers.setdefault(chart, len(numbers)) for chart in charts])
    rows = np.argsort(which, kind="stable")
    frames = _Frames.of(list(numbers), which[rows], (at_bound | is_held)[rows])
    result = Descent(starts.copy(), np.full(len(starts), np.inf), np.zeros(len(starts), dtype=bool))
    _follow(likelihood, ordering, data, result, rows, frames, at_bound | is_held, at_bound, tolerance, accuracy, race)
    return result
