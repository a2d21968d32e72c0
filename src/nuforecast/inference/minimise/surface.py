"""The first step of the global search: χ² at every node, with all other parameters fitted as if they were linear.

"The search" in docs/numerics.md derives it. Counts and constraints form one vector, called the outcome.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nuforecast.arrays import Array, Indices, Mask
from nuforecast.inference.likelihood.chi2 import Data, Likelihood, whitening
from nuforecast.inference.minimise.chart import Chart, charts_at, suits_charts
from nuforecast.inference.protocol import Accuracy, batches, rows_within
from nuforecast.ordering import Ordering

_MAX_CELLS = 50_000_000  # of 4 bytes, in the Jacobians and matrices of all nodes; past it, they share one
_KEPT_CHART_CELLS = 8_000_000
_REACH_SIGMA = 4.0  # a bound that is further away is never met
_PATTERN_SIGMA = 0.02  # how far the patterns that are left out may move a start
_LEAST_INFORMATION = 1e-3  # on the searched parameter, per step²: keeps the phase defined where nothing wiggles


@dataclass(frozen=True)
class Candidates:
    """The local minima along the nodes, for all rows of data."""

    rows: Indices
    chi2: Array
    starts: Array
    matrix: Indices  # into Surface.information
    nodes: Indices

    def lowest(self, rows: int) -> Array:
        least = np.full(rows, np.inf)
        np.minimum.at(least, self.rows, self.chi2)
        return least


def local_minima(curves: Array) -> tuple[Indices, Indices]:
    """Rows and columns. The ends count, and every row has at least one."""
    is_minimum = np.ones(curves.shape, dtype=bool)
    falling = curves[:, 1:] < curves[:, :-1]
    is_minimum[:, 1:] = falling
    is_minimum[:, :-1] &= ~falling
    return np.divmod(np.flatnonzero(is_minimum), curves.shape[1])


def at_nodes(
    likelihood: Likelihood, ordering: Ordering, anchor: Array, reference: Array, dtype: Any = float
) -> tuple[Array, Array]:
    """`anchor` moved to each node, (nodes, parameters); and there the counts minus `reference`, then the residuals."""
    model = likelihood.model
    if model.searched is None:
        points = anchor[None].copy()
        counts = model.predict(points, ordering).counts
    else:
        points = np.tile(anchor, (len(model.nodes), 1))
        points[:, model.searched] = model.nodes
        counts = model.sweep(anchor, ordering)
    misfit = np.empty((len(points), len(reference) + likelihood.constraints), dtype)
    np.subtract(counts, reference, out=misfit[:, : len(reference)])
    misfit[:, len(reference) :] = likelihood.residuals(points, ordering)
    return points, misfit


def constant_phase_directions(likelihood: Likelihood, from_counts: Array, compensated: Mask | bool = True) -> Array:
    """One step of each parameter but the searched one, (rows, directions, parameters), keeping the wiggles in place.

    An energy scale p mimics the searched parameter s. With F the counts' Fisher matrix, (rows, parameters,
    parameters), ds = −(F_sp / F_ss) dp undoes that, so that a node stands for their joint phase and p stays linear.
    """
    directions = np.tile(np.diag(likelihood.step), (len(from_counts), 1, 1))
    if (searched := likelihood.model.searched) is None:
        return directions
    stiffness = from_counts[:, searched, searched, None] + _LEAST_INFORMATION / likelihood.step[searched] ** 2
    compensation = -from_counts[:, searched] / stiffness
    directions[:, :, searched] = compensation * compensated * likelihood.step
    return np.delete(directions, searched, axis=1)


def with_mirrored_angles(likelihood: Likelihood, starts: Array) -> list[Array]:
    """An angle that enters by its cosine has twin minima and saddles between: start from both, and off the saddles."""
    if not (angles := likelihood.each("angle")).any():
        return [starts]
    folded = np.clip(np.abs((starts + 180) % 360 - 180), 15, 165)
    return [np.where(angles, sign * folded, starts) for sign in (1, -1)]


def _few_patterns(responses: Array, errors: Array) -> tuple[Array, Array]:
    """`responses` (nodes, axes, outcome) change smoothly from node to node, so they are sums of a few patterns.

    Gives the patterns, (axes × patterns, outcome), and their amounts at each node, (patterns, nodes): the leading
    principal components, with the outcome in units of its `errors`.
    """
    nodes, _, size = responses.shape
    if nodes == 1:
        return responses[0], np.ones((1, 1), responses.dtype)
    in_sigma = (along_axis / errors.astype(responses.dtype) for along_axis in responses.swapaxes(0, 1))
    variances, amounts = np.linalg.eigh(sum((each @ each.T for each in in_sigma), np.zeros((nodes, nodes))))
    left_out = np.cumsum(variances * amounts**2, axis=1).max(axis=0)  # at the worst node, if those up to here are
    amounts = amounts.T[left_out > _PATTERN_SIGMA**2].astype(responses.dtype)
    return (amounts @ responses.swapaxes(0, 1)).reshape(-1, size), amounts


class Surface:
    """Expanded about the parameters `anchor` and the counts `reference`, which should be near those of the data.

    Near any good fit the prediction is close to the data, so for one outcome a single Jacobian serves all nodes.
    Toys can favour any node, and ask for `each_node` to have its own.
    """

    def __init__(
        self, likelihood: Likelihood, ordering: Ordering, anchor: Array, reference: Array, each_node: bool = False
    ) -> None:
        self.likelihood, self.ordering, self._reference = likelihood, ordering, reference
        self.points, self._misfit = at_nodes(likelihood, ordering, anchor, reference, likelihood.model.fast_dtype)
        of_counts, self._residuals = np.hsplit(self._misfit, [len(reference)])
        self._weights = likelihood.widths(ordering) ** -2
        parts = [likelihood.weigh(of_counts, reference), self._residuals * self._weights]
        weighted = np.hstack(parts, dtype=self._misfit.dtype)
        self._constant = np.vecdot(self._misfit, weighted).astype(float)

        self._chart_cells = len(anchor) * (self._misfit.shape[1] + 4 * len(anchor))
        self._has_charts = each_node and suits_charts(likelihood, len(reference))
        each_node = each_node and len(self.points) * self._chart_cells <= _MAX_CELLS
        at = self._at = self.points if each_node else self.points[[self._constant.argmin()]]
        linear = [self._linearise(at[rows]) for rows in batches(len(at), likelihood.model.jacobian_rows)]
        self.information, self.axes, responses = (np.concatenate(part) for part in zip(*linear, strict=True))
        self._offsets = (weighted.reshape(len(at), -1, weighted.shape[1]) @ responses.mT).reshape(len(weighted), -1)
        errors = np.concatenate([np.sqrt(likelihood.variance(reference)), likelihood.widths(ordering)])
        self._patterns, self._amounts = _few_patterns(responses, errors)
        # Where the wiggles are out of phase, a linear fit turns them over, however well their height is known.
        fitted = np.vstack([anchor, self.values(self._offsets, np.arange(len(self.points)))])
        room = np.minimum(fitted - likelihood.low, likelihood.high - fitted).min(axis=0)
        can_vanish = room < _REACH_SIGMA * np.linalg.norm(self.axes, axis=1).max(axis=0, initial=0)
        self._charts: dict[int, Chart] = {}
        self.bounded = np.flatnonzero(
            likelihood.bounded_shifts | (can_vanish & likelihood.each("scales_wiggles"))
        ).tolist()

    def _linearise(self, points: Array) -> tuple[Array, Array, Array]:
        """At each point: the Fisher matrix; axes (axes, parameters) at constant phase, along which it is the identity;
        and how the outcome changes along each, (axes, outcome).
        """
        likelihood, model = self.likelihood, self.likelihood.model
        of_counts = model.predict(points, self.ordering, Accuracy.FAST, derivatives=True).jacobian()
        of_residuals = likelihood.residual_jacobian(points, self.ordering)
        from_counts = likelihood.counts_information(of_counts, self._reference)
        information = from_counts + (of_residuals * self._weights) @ of_residuals.mT

        directions = constant_phase_directions(likelihood, from_counts, likelihood.each("shifts_phase"))
        axes = whitening(directions @ information @ directions.mT) @ directions
        jacobian = np.concatenate([of_counts, of_residuals], axis=2, dtype=model.fast_dtype)
        return information, axes, axes.astype(model.fast_dtype) @ jacobian

    def charts(self, nodes: Indices) -> list[Chart]:
        """One for each of these matrices; none unless `each_node` was asked for."""
        if not self._has_charts:
            return []
        charts = {node: self._charts.get(node) or self._chart(node) for node in np.unique(nodes).tolist()}
        self._charts = dict(list((self._charts | charts).items())[-1 - _KEPT_CHART_CELLS // (1 + self._chart_cells) :])
        return [charts[node] for node in nodes.tolist()]

    def _chart(self, node: int) -> Chart:
        """Alone, so that it never depends on which others were asked for with it."""
        return charts_at(self.likelihood, self.ordering, self._at[[node]], Accuracy.FAST, self._reference)[0]

    def unbounded(self, data: Data) -> tuple[Array, Array]:
        """χ² (rows, nodes), and the fit's move against each axis, (rows, nodes, axes), with no regard for bounds."""
        likelihood = self.likelihood
        chi2, per_count = likelihood.counts_chi2(self._reference[None], data, Accuracy.FAST)
        pulled = data.shifts * self._weights
        per_outcome = np.hstack([per_count, -2 * pulled], dtype=self._misfit.dtype)
        curves = (chi2 + np.vecdot(pulled, data.shifts))[:, None] + self._constant + per_outcome @ self._misfit.T
        for i, external in enumerate(likelihood.externals[self.ordering], len(likelihood.priors)):
            if not external.is_parabola:
                residual = self._residuals[:, i] - data.shifts[:, i, None]
                curves += external.penalty(residual)[0] - residual**2 * self._weights[i]
        on_patterns = per_outcome / 2 @ self._patterns.T
        axes = self.axes.shape[1]
        forces = on_patterns.reshape(len(data) * axes, len(self._amounts)) @ self._amounts
        # The nodes stay innermost in memory, since NumPy is slow along a few axes.
        forces = (forces.reshape(len(data), axes, len(self.axes)) + np.ascontiguousarray(self._offsets.T)).mT
        curves -= np.einsum("rka,rka->rk", forces, forces)
        return curves, forces

    def in_range(self, curves: Array, forces: Array) -> tuple[Array, Array]:
        """Back into range by the shortest way: χ² rises by (excess / σ)², with σ² = |axes|² of that parameter."""
        likelihood = self.likelihood
        for i in self.bounded:
            axes = np.asfortranarray(np.broadcast_to(self.axes[..., i], forces.shape[1:]), forces.dtype)
            value, variance = self.points[:, i] - np.einsum("rka,ka->rk", forces, axes), np.vecdot(axes, axes)
            excess = value - value.clip(likelihood.low[i], likelihood.high[i])
            push = (excess / variance).astype(forces.dtype)
            curves, forces = curves + excess * push, forces + (push[:, None] * axes.T).mT
        return curves, forces

    def values(self, forces: Array, nodes: Indices) -> Array:
        """Where the linear fit leads from `nodes` (n,) under `forces` (n, axes)."""
        values = self.points[nodes]
        if len(self.axes) == 1:
            return values - forces @ self.axes[0]
        for rows in batches(len(nodes), rows_within(self.axes[0].size)):
            values[rows] -= (forces[rows, None] @ self.axes[nodes[rows]])[:, 0]
        return values

    def candidates(self, data: Data, spread: float) -> Candidates:
        return self.dips(*self.in_range(*self.unbounded(data)), spread)

    def dips(self, curves: Array, forces: Array, spread: float) -> Candidates:
        """Local minima within `spread` of each row's best, placed between the nodes by a parabola."""
        rows, nodes = local_minima(curves)
        inner = (nodes > 0) & (nodes < curves.shape[1] - 1)
        left, middle, right = curves[rows, nodes - inner], curves[rows, nodes], curves[rows, nodes + inner]
        offset = (left - right) / np.maximum(2 * (left + right - 2 * middle), 1e-12)
        chi2 = middle - offset * (left - right) / 4
        keep = chi2 <= curves.min(axis=1)[rows] + spread
        rows, nodes, offset = rows[keep], nodes[keep], offset[keep, None]
        beside = nodes + np.sign(offset[:, 0]).astype(int)
        here, there = (self.values(forces[rows, at], at) for at in (nodes, beside))
        starts = with_mirrored_angles(self.likelihood, here + np.abs(offset) * (there - here))
        rows, chi2, nodes = (np.tile(each, len(starts)) for each in (rows, chi2[keep], nodes))
        return Candidates(rows, chi2, np.vstack(starts), nodes % len(self.axes), nodes)
