"""Global minimisation under one ordering: refine every basin that could win."""

from dataclasses import dataclass

import numpy as np

from nuforecast.arrays import Array, Indices, Mask
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.minimise.newton import Descent, minimise
from nuforecast.inference.minimise.surface import Surface
from nuforecast.ordering import Ordering

WIDE_MARGIN, FINE_TOLERANCE = 15.0, 2e-4
_EXACT_TOLERANCE = 1e-6
_NEVER_WINS = 60.0  # beyond the margin, in the linear estimate
_ROUNDS = (12, 12, 30, 60, 120)  # iterations between fresh Hessians
_MATRIX_CELLS = 4_000_000


@dataclass(frozen=True)
class Minima:
    """Local minima, sorted by row of data and then by χ²."""

    rows: Indices
    values: Array
    chi2: Array
    converged: Mask

    @classmethod
    def of(cls, *parts: tuple[Indices, "Descent | Minima"]) -> "Minima":
        rows = np.concatenate([rows for rows, _ in parts])
        values, chi2, converged = (
            np.concatenate([getattr(p, name) for _, p in parts]) for name in ("values", "chi2", "converged")
        )
        return cls(rows, values, chi2, converged)[np.lexsort((chi2, rows))]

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
    tolerance: float,
    *,
    information: Array | None = None,
    exact: bool = False,
    held: tuple[int, ...] = (),
) -> Descent:
    """One local fit for each row of `starts` and of `data`. The parameters `held` keep their starting values."""
    low, high = np.tile(likelihood.low, (len(starts), 1)), np.tile(likelihood.high, (len(starts), 1))
    low[:, held] = high[:, held] = starts[:, held]

    def attempt(chosen: Indices, at: Array, information: Array | None, exact: bool, iterations: int) -> Descent:
        at = np.clip(at, low[chosen], high[chosen])
        return minimise(
            lambda values, rows: likelihood.evaluate(values, data[chosen[rows]], ordering, exact),
            at,
            2 * (likelihood.information(at, ordering, exact) if information is None else information),
            low[chosen],
            high[chosen],
            likelihood.step,
            tolerance,
            iterations,
        )

    result = attempt(np.arange(len(starts)), starts, information, exact, _ROUNDS[0])
    # The few that are slow start again from where they are, with fresh curvature, and at last on the exact model.
    for iterations in _ROUNDS[1:]:
        if len(stalled := np.flatnonzero(~result.converged)):
            again = attempt(stalled, result.values[stalled], None, exact or iterations == _ROUNDS[-1], iterations)
            result.values[stalled], result.chi2[stalled], result.converged[stalled] = (
                again.values,
                again.chi2,
                again.converged,
            )
    return result


def batches(likelihood: Likelihood, count: int) -> list[Indices]:
    """Split fits so that their Hessians stay small."""
    size = max(1, _MATRIX_CELLS // max(1, len(likelihood.step)) ** 2)
    return [np.arange(start, min(start + size, count)) for start in range(0, count, size)]


def search(surface: Surface, data: Data, margin: float, tolerance: float) -> Minima:
    """Refine the candidates within `margin` of each row's best estimate, and then of its best refined value.

    The second round matters where the linear estimate was too hopeful, as at a parameter's bound.
    """
    found = surface.candidates(data, margin + _NEVER_WINS)
    parts: list[tuple[Indices, Descent]] = []
    best = np.full(len(data), np.inf)
    np.minimum.at(best, found.rows, found.chi2)
    waiting = np.ones(len(found.rows), dtype=bool)
    for _ in range(2):
        chosen = np.flatnonzero(waiting & (found.chi2 <= best[found.rows] + margin))
        waiting[chosen], best[:] = False, np.inf
        for batch in batches(surface.likelihood, len(chosen)):
            rows, matrices = found.rows[chosen[batch]], surface.information[found.matrix[chosen[batch]]]
            starts = found.starts[chosen[batch]]
            descent = descend(surface.likelihood, surface.ordering, data[rows], starts, tolerance, information=matrices)
            np.minimum.at(best, rows, descent.chi2)
            parts.append((rows, descent))
    return Minima.of(*parts)


def find_minima(surface: Surface, data: Data, margin: float = WIDE_MARGIN) -> Minima:
    """The distinct minima for one data set, best first. The best is converged on the exact model."""
    likelihood, ordering = surface.likelihood, surface.ordering
    minima = search(surface, data, margin, FINE_TOLERANCE)
    if abs(minima.chi2[0] - surface.profile(data)[0].min()) > 2:
        # The data are too far from the anchor for a linear estimate: search again from the fit.
        counts = likelihood.model.predict(minima.values[:1], ordering).counts[0]
        again = search(Surface(likelihood, ordering, minima.values[0], counts), data, margin, FINE_TOLERANCE)
        minima = Minima.of((minima.rows, minima), (again.rows, again))
    if likelihood.model.searches:
        apart = (
            np.abs(minima.values[:, :1] - minima.values[:, 0]) > likelihood.model.nodes[1] - likelihood.model.nodes[0]
        )
        minima = minima[(apart | np.triu(np.ones_like(apart))).all(axis=1)]
    else:
        minima = minima[:1]
    close = min(3, int((minima.chi2 <= minima.chi2[0] + 0.05).sum()))
    rows = minima.rows[:close]
    polished = descend(likelihood, ordering, data[rows], minima.values[:close], _EXACT_TOLERANCE, exact=True)
    return Minima.of((rows, polished), (minima.rows[close:], minima[close:]))


def profile_at(
    likelihood: Likelihood,
    ordering: Ordering,
    data: Data,
    starts: Array,
    held: tuple[int, ...],
    information: Array,
) -> Array:
    """χ² for one data set with the parameters `held` as in each row of `starts`; NaN where the fit fails."""
    parts = [
        descend(
            likelihood,
            ordering,
            data[0 * batch],
            starts[batch],
            FINE_TOLERANCE,
            held=held,
            information=np.tile(information, (len(batch), 1, 1)),
        )
        for batch in batches(likelihood, len(starts))
    ]
    return np.concatenate([np.where(part.converged, part.chi2, np.nan) for part in parts])
