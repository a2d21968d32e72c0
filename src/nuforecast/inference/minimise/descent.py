"""Local fits of the likelihood, many at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nuforecast.arrays import Array, Indices, Mask
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.minimise.chart import Chart, charts_at, follow_charts, suits_charts
from nuforecast.inference.minimise.newton import Descent, minimise
from nuforecast.inference.protocol import Accuracy, batches, rows_within
from nuforecast.ordering import Ordering

FINE_TOLERANCE = 2e-4
_ROUNDS = (12, 12, 30, 60, 120)  # iterations between fresh Hessians
MANY_PARAMETERS, _FRESH_CHARTS = 50, 2


@dataclass(frozen=True)
class Minima:
    """Local minima, sorted by row of data and then by χ²."""

    rows: Indices
    values: Array
    chi2: Array
    converged: Mask

    @classmethod
    def of(cls, *parts: "Minima") -> "Minima":
        joined = cls(*(np.concatenate(column) for column in zip(*(vars(part).values() for part in parts), strict=True)))
        return joined[np.lexsort((joined.chi2, joined.rows))]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Indices | Mask | slice) -> "Minima":
        return Minima(self.rows[chosen], self.values[chosen], self.chi2[chosen], self.converged[chosen])

    def best(self) -> "Minima":
        """The lowest of each row."""
        return self[np.diff(self.rows, prepend=-1) > 0]


def descend(
    likelihood: Likelihood,
    ordering: Ordering,
    data: Data,
    starts: Array,
    tolerance: float = FINE_TOLERANCE,
    *,
    information: Array | None = None,
    charts: Sequence[Chart] = (),
    accuracy: Accuracy = Accuracy.FAST,
    held: tuple[int, ...] = (),
    race: Indices | None = None,
) -> Descent:
    """One local fit for each row of `starts` and of `data`. The parameters `held` keep their starting values.

    `information`, one matrix or one for each row, spares computing it at the starts. With `charts`, one for each row,
    the fits follow those first, and `race` is as for `follow_charts`.
    """
    low, high = np.tile(likelihood.low, (len(starts), 1)), np.tile(likelihood.high, (len(starts), 1))
    low[:, held] = high[:, held] = starts[:, held]
    result = Descent(np.clip(starts, low, high), np.empty(len(starts)), np.zeros(len(starts), dtype=bool))

    def attempt(chosen: Indices, matrices: Array | None, accuracy: Accuracy, iterations: int) -> None:
        at = result.values[chosen]
        found = minimise(
            lambda values, rows: likelihood.evaluate(values, data[chosen[rows]], ordering, accuracy),
            at,
            2 * (likelihood.information(at, ordering, accuracy) if matrices is None else matrices[chosen]),
            low[chosen],
            high[chosen],
            likelihood.step,
            tolerance,
            iterations,
        )
        result.values[chosen], result.chi2[chosen], result.converged[chosen] = found.values, found.chi2, found.converged

    def follow(chosen: Indices, own: Sequence[Chart]) -> None:
        starts, rivals = result.values[chosen], None if race is None else race[chosen]
        found = follow_charts(likelihood, ordering, data[chosen], starts, own, tolerance, accuracy, held, rivals)
        result.values[chosen], result.chi2[chosen], result.converged[chosen] = found.values, found.chi2, found.converged

    if charts:
        follow(np.arange(len(starts)), charts)
    # With many parameters a Jacobian for each fit costs less than the steps that it saves.
    is_large = len(likelihood.step) > MANY_PARAMETERS and suits_charts(likelihood, data.counts.shape[1])
    for _ in range((_FRESH_CHARTS - bool(charts)) * is_large):
        waiting, information = np.flatnonzero(~result.converged), None
        for rows in batches(len(waiting), likelihood.model.jacobian_rows):
            follow(waiting[rows], charts_at(likelihood, ordering, result.values[waiting[rows]], accuracy))
    matrices = None if information is None else np.broadcast_to(information, (*starts.shape, starts.shape[1]))
    # The few that are slow start again from where they are, with fresh curvature, and at last in double precision.
    finest = Accuracy.DOUBLE if accuracy is Accuracy.FAST else accuracy
    for iterations in _ROUNDS:
        waiting = np.flatnonzero(~result.converged)
        for rows in batches(len(waiting), fits_per_batch(likelihood)):
            attempt(waiting[rows], matrices, finest if iterations == _ROUNDS[-1] else accuracy, iterations)
        matrices = None
    return result


def fits_per_batch(likelihood: Likelihood) -> int:
    return rows_within(len(likelihood.step) ** 2)


def minima_of(descent: Descent, rows: Indices | None = None) -> Minima:
    """`rows` says which row of data each fit belongs to; by default, all to the first."""
    rows = np.zeros(len(descent.chi2), dtype=int) if rows is None else rows
    return Minima.of(Minima(rows, descent.values, descent.chi2, descent.converged))
