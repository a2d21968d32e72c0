"""The fitter for toys: both orderings, for a batch of outcomes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nuforecast.arrays import Array
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.minimise.descent import FINE_TOLERANCE, MANY_PARAMETERS, Minima, descend, minima_of
from nuforecast.inference.minimise.loose import has_loose_phase, loose
from nuforecast.inference.minimise.search import candidates, find_minima, refined
from nuforecast.inference.minimise.single import SingleFitter, is_single
from nuforecast.inference.minimise.surface import Surface
from nuforecast.inference.protocol import batches, rows_within
from nuforecast.ordering import Ordering

_ASTRAY_CHI2 = 50.0
_USUAL_BASINS = 4
_HIDDEN_CHI2 = 12.0  # a basin that the linear estimate cannot see is tried if it is this close on the Asimov data


@dataclass(frozen=True)
class _Effort:
    margin: float
    tolerance: float
    hidden_basins: bool = False


def outcomes_per_batch(likelihood: Likelihood, data: Data) -> int:
    """Each has a linear fit at every node, and a copy of its data for each basin that is descended."""
    nodes = 1 if likelihood.model.searched is None else len(likelihood.model.nodes)
    copies = _USUAL_BASINS * (data.counts.shape[1] + likelihood.bin_pulls)
    return rows_within(max(nodes * len(likelihood.step) // 2, copies))  # the linear fits are in single precision


class BatchFitter:
    def __init__(self, likelihood: Likelihood, anchor: Array, asimov: Data, scattered: bool = False) -> None:
        """`asimov` is the toys' mean, and `anchor` describes it. `scattered` toys have truths far from that."""
        self._scattered = scattered
        self._likelihood, self._anchor, self._asimov = likelihood, anchor, asimov
        # A free spectrum has slow valleys, where a fit falls much further than it or the linear estimate foresees.
        self._has_many = len(anchor) > MANY_PARAMETERS
        self._single = SingleFitter(likelihood, asimov.counts[0]) if is_single(likelihood) else None

    @cached_property
    def _surfaces(self) -> dict[Ordering, Surface]:
        return {o: Surface(self._likelihood, o, self._anchor, self._asimov.counts[0], each_node=True) for o in Ordering}

    @cached_property
    def _effort(self) -> _Effort:
        """The looser a design, the less its linear estimate is to be trusted."""
        information = self._likelihood.information(self._anchor[None], Ordering.NORMAL)[0]
        if has_loose_phase(self._likelihood, information):
            return _Effort(30, FINE_TOLERANCE, hidden_basins=True)
        if self._scattered:
            return _Effort(30, 2e-3)
        if loose(self._likelihood, information).any():
            return _Effort(6, 2e-3)
        return _Effort(6 if self._has_many else 3, 0.01)

    @cached_property
    def _basins(self) -> dict[Ordering, Array]:
        found = {ordering: find_minima(surface, self._asimov) for ordering, surface in self._surfaces.items()}
        return {o: minima.values[minima.chi2 < minima.chi2[0] + _HIDDEN_CHI2] for o, minima in found.items()}

    def _fit(self, ordering: Ordering, data: Data) -> Minima:
        effort, surface = self._effort, self._surfaces[ordering]
        estimates = candidates(surface, data, effort.margin)
        found = [
            refined(surface, data, estimates, effort.margin, effort.tolerance, only_best=not self._has_many).best()
        ]
        is_astray = np.abs(found[0].chi2 - estimates.lowest(len(data))) > _ASTRAY_CHI2 + effort.margin
        # A count in a nearly empty bin can throw the linear estimate so far that no descent returns.
        rows = np.flatnonzero(effort.hidden_basins | is_astray | ~found[0].converged)
        for values in self._basins[ordering] if len(rows) else ():
            information = self._likelihood.information(values[None], ordering)[0]
            starts = np.tile(values, (len(rows), 1))
            descent = descend(self._likelihood, ordering, data[rows], starts, effort.tolerance, information=information)
            found.append(minima_of(descent, rows))
        return Minima.of(*found).best()

    def fit(self, data: Data) -> dict[Ordering, Minima]:
        """The global minimum of each row."""
        parts: dict[Ordering, list[Minima]] = {ordering: [] for ordering in Ordering}
        for rows in batches(len(data), outcomes_per_batch(self._likelihood, data)):
            own = data[rows]
            fits = self._single.fit(own) if self._single else {o: self._fit(o, own) for o in Ordering}
            for ordering, best in fits.items():
                parts[ordering].append(replace(best, rows=best.rows + rows.start))
        return {ordering: Minima.of(*own) for ordering, own in parts.items()}
