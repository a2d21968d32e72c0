"""The fitter for toys: both orderings, for a batch of outcomes."""

from functools import cached_property

from nuforecast.arrays import Array
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.minimise.descent import FINE_TOLERANCE, Minima
from nuforecast.inference.minimise.loose import loose
from nuforecast.inference.minimise.search import search
from nuforecast.inference.minimise.single import SingleFitter, is_single
from nuforecast.inference.minimise.surface import Surface
from nuforecast.ordering import Ordering

_USUAL_EFFORT = (3.0, 0.01)  # the search's margin and tolerance
_CAREFUL_EFFORT = (30.0, FINE_TOLERANCE)


class BatchFitter:
    def __init__(self, likelihood: Likelihood, anchor: Array, expected: Array) -> None:
        """`expected` is the toys' mean, and `anchor` holds parameters that describe it."""
        self._likelihood, self._anchor, self._expected = likelihood, anchor, expected
        self._single = SingleFitter(likelihood, expected) if is_single(likelihood) else None

    @cached_property
    def _surfaces(self) -> dict[Ordering, Surface]:
        return {o: Surface(self._likelihood, o, self._anchor, self._expected, each_node=True) for o in Ordering}

    @cached_property
    def _effort(self) -> tuple[float, float]:
        information = self._likelihood.information(self._anchor[None], Ordering.NORMAL)[0]
        return _CAREFUL_EFFORT if loose(self._likelihood, information).any() else _USUAL_EFFORT

    def fit(self, data: Data) -> dict[Ordering, Minima]:
        """The global minimum of each row."""
        if self._single:
            return self._single.fit(data)
        return {ordering: search(surface, data, *self._effort).best() for ordering, surface in self._surfaces.items()}
