"""The first step of a global search: χ² at every node of |Δm²32|, with all else profiled as if it were linear."""

from dataclasses import dataclass

import numpy as np

from nuforecast.arrays import Array, Indices
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.minimise.newton import regularised
from nuforecast.ordering import Ordering

_MAX_CELLS = 40_000_000  # nodes × parameters × bins; past it, the nodes share one Jacobian


@dataclass(frozen=True)
class Candidates:
    """The local minima along the nodes, for all rows of data."""

    rows: Indices
    chi2: Array
    starts: Array
    matrix: Indices  # into Surface.information


def local_minima(curves: Array) -> tuple[Indices, Indices]:
    """Rows and columns. The ends count, and every row has at least one."""
    is_minimum = np.ones(curves.shape, dtype=bool)
    falling = curves[:, 1:] < curves[:, :-1]
    is_minimum[:, 1:] = falling
    is_minimum[:, :-1] &= ~falling
    return np.divmod(np.flatnonzero(is_minimum), curves.shape[1])


class Surface:
    """Expanded about the parameters `anchor` and the counts `reference`, which should be near those of the data.

    Near any good fit the prediction is close to the data, so for one data set a single Jacobian serves all nodes.
    Toys can favour any node, and ask for `each_node` to have its own.
    """

    def __init__(
        self, likelihood: Likelihood, ordering: Ordering, anchor: Array, reference: Array, each_node: bool = False
    ) -> None:
        self.likelihood, self.ordering, self._reference = likelihood, ordering, reference
        model = likelihood.model
        self.points = np.tile(anchor, (len(model.nodes) if model.searches else 1, 1))
        if model.searches:
            self.points[:, 0] = model.nodes
            misfit = model.sweep(anchor, ordering) - reference
        else:
            misfit = model.predict(self.points, ordering).counts - reference
        self._residuals, _ = likelihood.residuals(self.points, ordering)
        self._weights = likelihood.widths(ordering) ** -2
        # Counts and constraints form one vector, on which χ² is approximately a quadratic form.
        self._misfit = np.hstack([misfit, self._residuals])
        weighted = np.hstack([likelihood.weigh(misfit, reference), self._residuals * self._weights])
        self._constant = np.einsum("kb,kb->k", self._misfit, weighted)

        each_node = each_node and self._misfit.size * len(anchor) <= _MAX_CELLS
        at = self.points if each_node else self.points[[self._constant.argmin()]]
        parts = [self._linearise(at[rows]) for rows in model.batches(len(at))]
        self.information, self._solutions, projections = (np.concatenate(part) for part in zip(*parts, strict=True))
        self._offsets = (projections @ weighted[..., None].astype(projections.dtype))[..., 0]
        self._projections = projections.reshape(-1, projections.shape[-1])
        self._shape = projections.shape[:2]

    def _linearise(self, points: Array) -> tuple[Array, Array, Array]:
        """The information, the whitened directions that stay at each node, and the Jacobian along them."""
        likelihood, model = self.likelihood, self.likelihood.model
        counts = model.predict(points, self.ordering, exact=False, slopes=True).jacobian()
        pulls = likelihood.residual_jacobian(points, self.ordering)
        from_counts = counts @ likelihood.weigh(counts, self._reference).mT
        information = from_counts + (pulls * self._weights) @ pulls.mT

        directions = np.tile(np.diag(likelihood.step), (len(points), 1, 1))
        if model.searches:
            # The energy scale mimics Δm². What is held at a node is their joint phase, so the rest stays linear.
            mimics = np.array([parameter.shifts_energy for parameter in model.parameters])
            own = from_counts[:, 0, :1] + 1e-3 / likelihood.step[0] ** 2
            directions[:, :, 0] = -from_counts[:, 0] * mimics * likelihood.step / own
            directions = directions[:, 1:]
        reduced = regularised(directions @ information @ directions.mT)
        whitened = np.linalg.solve(np.linalg.cholesky(reduced), directions)
        return (information, whitened, (whitened @ np.concatenate([counts, pulls], axis=2)).astype(model.fast_dtype))

    def profile(self, data: Data) -> tuple[Array, Array]:
        """χ² (rows, nodes), and the whitened steps (rows, nodes, directions) that `parameters` turns into values."""
        likelihood = self.likelihood
        chi2, slopes = likelihood.counts_chi2(self._reference[None], data)
        pulled = data.shifts * self._weights
        slopes = np.hstack([slopes, -2 * pulled])
        curves = (chi2 + np.einsum("rc,rc->r", pulled, data.shifts))[:, None] + self._constant + slopes @ self._misfit.T
        for i, external in enumerate(likelihood.externals[self.ordering], len(likelihood.priors)):
            if not external.is_parabola:
                residual = self._residuals[:, i] - data.shifts[:, i, None]
                curves += external.penalty(residual)[0] - residual**2 * self._weights[i]
        steps = ((slopes / 2).astype(self._projections.dtype) @ self._projections.T).reshape(len(data), *self._shape)
        steps = steps + self._offsets
        return curves - np.einsum("rkd,rkd->rk", steps, steps), steps

    def parameters(self, steps: Array, nodes: Indices) -> Array:
        """The values that `steps` (n, directions) from `nodes` (n,) lead to."""
        return self.points[nodes] - (steps[:, None] @ self._solutions[self.matrix_of(nodes)])[:, 0]

    def matrix_of(self, nodes: Indices) -> Indices:
        return nodes % len(self.information)

    def candidates(self, data: Data, spread: float) -> Candidates:
        """Local minima within `spread` of each row's best, placed between the nodes by a parabola."""
        curves, steps = self.profile(data)
        rows, nodes = local_minima(curves)
        inner = (nodes > 0) & (nodes < curves.shape[1] - 1)
        left, middle, right = curves[rows, nodes - inner], curves[rows, nodes], curves[rows, nodes + inner]
        offset = (left - right) / np.maximum(2 * (left + right - 2 * middle), 1e-12)
        chi2 = middle - offset * (left - right) / 4
        keep = chi2 <= curves.min(axis=1)[rows] + spread
        rows, nodes, offset = rows[keep], nodes[keep], offset[keep, None]
        beside = nodes + np.sign(offset[:, 0]).astype(int)
        here, there = (self.parameters(steps[rows, at], at) for at in (nodes, beside))
        starts = self.likelihood.model.oscillator.mirrored(here + np.abs(offset) * (there - here))
        rows, chi2, nodes = (np.tile(each, len(starts)) for each in (rows, chi2[keep], nodes))
        return Candidates(rows, chi2, np.vstack(starts), self.matrix_of(nodes))
