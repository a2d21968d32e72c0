"""The fit when the searched parameter is the only one: one matrix product, then interpolation between the nodes."""

from dataclasses import replace

import numpy as np

from nuforecast.arrays import Array
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.likelihood.statistics import MIN_EXPECTED
from nuforecast.inference.minimise.descent import Minima
from nuforecast.inference.minimise.surface import local_minima
from nuforecast.inference.protocol import INTERPOLATION_ORDER, padded
from nuforecast.ordering import Ordering

_REACH = INTERPOLATION_ORDER // 2  # nodes on each side
_STENCIL = np.arange(-_REACH, _REACH + 1)
_TO_POWERS = np.linalg.inv(np.vander(_STENCIL, increasing=True))
_POWERS = np.arange(len(_STENCIL))
_TRIALS = np.linspace(-1, 1, 33)
_AT_TRIALS = np.vander(_TRIALS, len(_STENCIL), increasing=True) @ _TO_POWERS


def is_single(likelihood: Likelihood) -> bool:
    return likelihood.model.searched is not None and len(likelihood.step) == 1 and not likelihood.bin_errors


def _lowest(curves: Array, values: Array) -> Minima:
    """Of each curve, which is padded; `values` are those of the nodes."""
    inner = curves[:, _REACH:-_REACH]
    rows, nodes = local_minima(inner)
    # Between nodes a curve dips by less than its rise to the higher neighbour, which rules out most minima.
    left, middle, right = (curves[rows, nodes + _REACH + side] for side in (-1, 0, 1))
    keep = 2 * middle - np.maximum(np.maximum(left, right), middle) <= inner.min(axis=1)[rows]
    rows, nodes = rows[keep], nodes[keep]
    stencils = curves[rows[:, None], nodes[:, None] + _POWERS]

    low, high = np.where(nodes == 0, 0.0, -1.0), np.where(nodes == len(values) - 1, 0.0, 1.0)
    offset = np.clip(_TRIALS[(stencils @ _AT_TRIALS.T).argmin(axis=1)], low, high)
    coefficients = stencils @ _TO_POWERS.T
    powers = np.vander(offset, len(_POWERS), increasing=True)
    slope = np.einsum("rp,rp,p->r", coefficients[:, 1:], powers[:, :-1], _POWERS[1:])
    curvature = np.einsum("rp,rp,p->r", coefficients[:, 2:], powers[:, :-2], _POWERS[2:] * _POWERS[1:-1])
    reach = _TRIALS[1] - _TRIALS[0]
    offset = np.clip(offset - np.clip(slope / np.maximum(curvature, 1e-12), -reach, reach), low, high)
    chi2 = np.einsum("rp,rp->r", coefficients, np.vander(offset, len(_POWERS), increasing=True))
    found = Minima(rows, (values[nodes] + offset * (values[1] - values[0]))[:, None], chi2, np.isfinite(chi2))
    return Minima.of(found).best()


def _expected(likelihood: Likelihood, ordering: Ordering) -> Array:
    """(nodes and the stencil's reach on each side, bins)."""
    return likelihood.model.sweep(likelihood.model.nodes[:1], ordering, _REACH).clip(MIN_EXPECTED)


def _fitted(likelihood: Likelihood, ordering: Ordering, of_counts: Array, data: Data) -> Minima:
    """From the counts' χ², (rows, as for `_expected`)."""
    nodes, curves = likelihood.model.nodes, of_counts
    residuals = likelihood.residuals(padded(nodes, _REACH)[:, None], ordering)
    for i, external in enumerate(likelihood.externals[ordering]):
        curves = curves + external.penalty(residuals[:, i] - data.shifts[:, i, None])[0]
    return _lowest(curves, nodes)


def single_fit(likelihood: Likelihood, ordering: Ordering, data: Data) -> Minima:
    """The global minimum of one outcome, for which tables would not pay."""
    terms = likelihood.statistic.chi2(data.counts, _expected(likelihood, ordering), likelihood.model.fast_dtype)
    return _fitted(likelihood, ordering, terms.sum(axis=1)[None], data)


class SingleFitter:
    def __init__(self, likelihood: Likelihood, reference: Array) -> None:
        """χ² is computed relative to that of the counts `reference`, which keeps its sums small."""
        self._likelihood, self._reference = likelihood, np.maximum(reference, MIN_EXPECTED)
        statistic, expected = likelihood.statistic, np.vstack([_expected(likelihood, each) for each in Ordering])
        self._constant = statistic.linear * (expected - self._reference).sum(axis=1)
        self._tables = []
        for f, g in statistic.factors:  # with both factors small, single precision is enough for their product
            table, centre = (g(expected) - g(self._reference)).T, f(self._reference)
            self._constant += centre @ table
            self._tables.append((f, centre, table.astype(likelihood.model.fast_dtype)))

    def fit(self, data: Data) -> dict[Ordering, Minima]:
        """The global minimum of each row."""
        counts, likelihood = data.counts.astype(float, copy=False), self._likelihood
        curves = self._constant
        for f, centre, table in self._tables:
            curves = curves + (f(counts) - centre).astype(table.dtype) @ table
        base = likelihood.statistic.chi2(counts, self._reference, likelihood.model.fast_dtype).sum(axis=1)
        fits = {o: _fitted(likelihood, o, own, data) for o, own in zip(Ordering, np.hsplit(curves, 2), strict=True)}
        return {ordering: replace(fit, chi2=fit.chi2 + base) for ordering, fit in fits.items()}
