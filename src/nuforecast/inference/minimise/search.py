"""Global minimisation under one ordering: refine every basin that could win. See "The search" in docs/numerics.md."""

import numpy as np

from nuforecast.arrays import Array
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.minimise.descent import FINE_TOLERANCE, Minima, descend, fits_per_batch, minima_of
from nuforecast.inference.minimise.loose import has_loose_phase, starts_across, starts_beside
from nuforecast.inference.minimise.surface import Candidates, Surface
from nuforecast.inference.protocol import Accuracy, batches
from nuforecast.ordering import Ordering

WIDE_MARGIN = 15.0
_NEVER_WINS = 60.0  # beyond the margin, in the linear estimate
_POOR_ESTIMATE, _RIVAL = 2.0, 1.0  # in χ²
_ROUGH_TOLERANCE = 2e-3
_TIE, _MOST_POLISHED, _EXACT_TOLERANCE = 0.05, 3, 1e-6


def candidates(surface: Surface, data: Data, margin: float) -> Candidates:
    return surface.candidates(data, margin + _NEVER_WINS)


def refined(
    surface: Surface, data: Data, found: Candidates, margin: float, tolerance: float, only_best: bool = False
) -> Minima:
    """Descend from the candidates within `margin` of each row's best estimate, and then of its best refined value.

    The second round matters where the linear estimate was too hopeful, as at a parameter's bound. With
    `only_best`, the minima that lose are rough.
    """
    parts = []
    best = found.lowest(len(data))
    waiting = np.ones(len(found.rows), dtype=bool)
    for _ in range(2):
        chosen = np.flatnonzero(waiting & (found.chi2 <= best[found.rows] + margin))
        waiting[chosen], best[:] = False, np.inf
        for batch in (chosen[part] for part in batches(len(chosen), fits_per_batch(surface.likelihood))):
            rows, starts, matrices = found.rows[batch], found.starts[batch], surface.information[found.matrix[batch]]
            charts = surface.charts(found.matrix[batch])
            descent = descend(
                surface.likelihood,
                surface.ordering,
                data[rows],
                starts,
                tolerance,
                information=matrices,
                charts=charts,
                race=rows if only_best else None,
            )
            np.minimum.at(best, rows, descent.chi2)
            parts.append(minima_of(descent, rows))
    return Minima.of(*parts)


def search(surface: Surface, data: Data, margin: float, tolerance: float) -> Minima:
    return refined(surface, data, candidates(surface, data, margin), margin, tolerance)


def distinct(likelihood: Likelihood, minima: Minima) -> Minima:
    """Of one outcome's minima, those with no better one within a node's spacing in the searched parameter."""
    model = likelihood.model
    if model.searched is None:
        return minima[:1]
    position = minima.values[:, model.searched]
    near = np.abs(position[:, None] - position) <= model.nodes[1] - model.nodes[0]
    has_better_neighbour = np.tril(near, -1).any(axis=1)  # they are sorted, best first
    return minima[~has_better_neighbour]


def _polished(likelihood: Likelihood, ordering: Ordering, data: Data, minima: Minima, information: Array) -> Minima:
    """With those that might be the best converged in double precision."""
    close = min(_MOST_POLISHED, int((minima.chi2 <= minima.chi2[0] + _TIE).sum()))
    starts = minima.values[:close]
    exact = descend(
        likelihood, ordering, data, starts, _EXACT_TOLERANCE, information=information, accuracy=Accuracy.DOUBLE
    )
    return Minima.of(minima_of(exact), minima[close:])


def find_minima(surface: Surface, data: Data, margin: float = WIDE_MARGIN, polish: bool = True) -> Minima:
    """The distinct minima for one outcome, best first. Without `polish` the best is only as accurate as the rest."""
    likelihood, ordering = surface.likelihood, surface.ordering

    def with_fits_from(starts: Array) -> Minima:
        return Minima.of(minima, minima_of(descend(likelihood, ordering, data, starts, _ROUGH_TOLERANCE)))

    found = candidates(surface, data, margin)
    minima = refined(surface, data, found, margin, FINE_TOLERANCE)
    if abs(minima.chi2[0] - found.chi2.min()) > _POOR_ESTIMATE:  # the data are too far from the anchor
        minima = Minima.of(
            minima, search(surface_at(likelihood, ordering, minima.values[0]), data, margin, FINE_TOLERANCE)
        )
    information = surface.information[found.matrix[found.chi2.argmin()]]
    if likelihood.model.searched is not None and has_loose_phase(likelihood, information):
        minima = with_fits_from(starts_across(likelihood, surface.points[0]))
    if minima.chi2[0] > _ROUGH_TOLERANCE and len(starts := starts_beside(likelihood, information, minima.values[0])):
        minima = distinct(likelihood, with_fits_from(starts))
        if len(minima) > 1 and minima.chi2[1] < minima.chi2[0] + _RIVAL:  # a deeper dip can lie between the two
            minima = with_fits_from(np.linspace(minima.values[0], minima.values[1], 5)[1:-1])
    minima = distinct(likelihood, minima)
    return _polished(likelihood, ordering, data, minima, information) if polish else minima


def surface_at(likelihood: Likelihood, ordering: Ordering, values: Array, each_node: bool = False) -> Surface:
    """About a fit, and its own prediction."""
    return Surface(likelihood, ordering, values, likelihood.model.predict(values[None], ordering).counts[0], each_node)
