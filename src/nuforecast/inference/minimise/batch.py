"""The profiler for toys: both orderings, for a batch of data sets."""

from functools import cached_property

import numpy as np

from nuforecast.arrays import Array
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.minimise.minuit import MinuitFit
from nuforecast.inference.minimise.search import FINE_TOLERANCE, Minima, find_minima, search
from nuforecast.inference.minimise.single import SingleProfile, is_single
from nuforecast.inference.minimise.surface import Surface
from nuforecast.model.oscillator import COS_DELTA, SEARCHED
from nuforecast.model.parameters import OSCILLATION
from nuforecast.ordering import Ordering

_MARGIN, _TOLERANCE = 3.0, 0.01
_REFERENCE_MARGIN = 30.0
_LINEAR_STEPS = 1.5  # a parameter known no better than this leaves the range in which χ² is a parabola


class BatchProfiler:
    def __init__(self, likelihood: Likelihood, anchor: Array, expected: Array) -> None:
        """`expected` is the toys' mean, and `anchor` holds parameters that describe it."""
        self._likelihood, self._anchor, self._expected = likelihood, anchor, expected
        self._single = SingleProfile(likelihood, expected) if is_single(likelihood) else None

    @cached_property
    def _surfaces(self) -> dict[Ordering, Surface]:
        return {o: Surface(self._likelihood, o, self._anchor, self._expected, each_node=True) for o in Ordering}

    @cached_property
    def _effort(self) -> tuple[float, float]:
        """The search's margin and tolerance: more care for a design that leaves some parameter loose."""
        likelihood = self._likelihood
        errors = np.sqrt(likelihood.covariance(self._anchor, Ordering.NORMAL).diagonal()) / likelihood.step
        curved = [
            p.shifts_energy or (p.group == OSCILLATION and p.name not in (SEARCHED, COS_DELTA))
            for p in likelihood.model.parameters
        ]
        return (_REFERENCE_MARGIN, FINE_TOLERANCE) if (errors[curved] > _LINEAR_STEPS).any() else (_MARGIN, _TOLERANCE)

    def fit(self, data: Data) -> dict[Ordering, Minima]:
        """The global minimum of each row."""
        if self._single:
            return self._single.fit(data)
        return {ordering: search(surface, data, *self._effort).best() for ordering, surface in self._surfaces.items()}

    def reference_fit(self, data: Data) -> dict[Ordering, MinuitFit]:
        """One data set with iminuit on the exact model, after a search with a wider margin."""
        return {
            ordering: MinuitFit(
                self._likelihood, ordering, data, find_minima(surface, data, _REFERENCE_MARGIN).values[0]
            )
            for ordering, surface in self._surfaces.items()
        }
