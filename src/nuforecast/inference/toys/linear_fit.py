"""One ordering's global fit to the Asimov data plus Gaussian noise, with no evaluation of the model for each draw.

At node k, χ² = |m_k + V y − ε|² is minimised over the moves y of the other parameters, where m_k is the misfit, V
the Jacobian and ε the noise. "The law of Δχ²" in docs/numerics.md derives it. Counts and constraints form one vector,
called the outcome.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from nuforecast.arrays import Array, Indices, Mask
from nuforecast.inference.likelihood.chi2 import Data, regularised
from nuforecast.inference.likelihood.statistics import POISSON
from nuforecast.inference.minimise.descent import Minima, descend, minima_of
from nuforecast.inference.minimise.search import distinct
from nuforecast.inference.minimise.surface import at_nodes, constant_phase_directions, local_minima
from nuforecast.inference.protocol import Accuracy
from nuforecast.inference.toys.curvature import second_order_gain
from nuforecast.inference.toys.noise import Noise
from nuforecast.ordering import Ordering

_NEVER_SIGMA = 4.5  # a node that needs a larger fluctuation to win is left out
_RIVAL_SIGMA, _RIVAL_TOLERANCE = 3.0, 2e-3  # a basin that needs a smaller one gets an exact fit, to this χ²
_BASIN_NODES = 6  # a basin reaches about so many nodes to each side
_STENCIL = np.arange(-2, 3)
_TO_POWERS = np.linalg.inv(np.vander(_STENCIL, increasing=True))


@dataclass(frozen=True)
class _Move:
    """A move that no single projection can fit, because it is bounded or differs from node to node."""

    of_outcome: Array  # (nodes or 1, outcome)
    of_parameters: Array  # (parameters,)
    low: float
    high: float


@dataclass(frozen=True)
class Fitted:
    """For each draw."""

    chi2: Array
    position: Array  # among the model's nodes, with a fraction
    column: Indices  # the nearest of the nodes that are kept
    moves: list[Array]


def _least(by_node: Array) -> tuple[Array, Indices]:
    """Of (nodes, draws): each draw's least value, and its node. Along this axis, argmin would take far longer."""
    least, numbers = by_node.min(axis=0), np.arange(len(by_node), dtype=np.min_scalar_type(len(by_node)))
    return least, ((by_node == least).view(np.uint8) * numbers[:, None]).max(axis=0).astype(int)


class LinearFit:
    """`functionals` @ ε is all that it needs of a draw."""

    def __init__(self, noise: Noise, ordering: Ordering, basins: Minima, fitted: Data, loose: list[int]) -> None:
        """`basins` are this ordering's exact minima on the data `fitted`. It is expanded about the best."""
        best = basins.values[0]
        self._noise, self._ordering, self._best = noise, ordering, best
        likelihood = self._likelihood = noise.likelihood
        points, misfit = at_nodes(likelihood, ordering, best, noise.mean)
        misfit[:, noise.bins :] -= noise.asimov.shifts
        free_axes, self._free_changes, moves = self._split_parameters(loose)

        # Fitting the free directions is a projection, the same at every node.
        weighed = noise.weigh(self._free_changes)
        self._free_fit = np.linalg.solve(regularised(weighed @ self._free_changes.T), weighed)  # (free, outcome)
        self._to_parameters = free_axes.T @ self._free_fit  # (parameters, outcome)
        self._moves, self._points, self._misfit = moves, points, misfit
        self._nodes, self._residuals = np.arange(len(points)), self._projected(misfit)
        self._changes = [self._projected(move.of_outcome) for move in moves]
        self._prepare()

        curves, steps = self._curves(np.zeros((1, len(self.functionals))))
        left = self._residuals + sum(y.T * change for y, change in zip(steps, self._changes, strict=True))
        basins = self._with_rivals(basins, curves[0], left, fitted)
        gain = second_order_gain(likelihood, ordering, basins, fitted)
        self._offsets = self._to_exact(curves, basins, fitted.counts[0]) - gain
        self.asimov_curve = curves[0] + self._offsets
        self._keep(self._contenders(self.asimov_curve, left, _NEVER_SIGMA), left)

    def _split_parameters(self, loose: list[int]) -> tuple[Array, Array, list[_Move]]:
        """The free directions, (free, parameters), with their effect, (free, outcome); and the other moves."""
        likelihood, best, ordering = self._likelihood, self._best, self._ordering
        model = likelihood.model
        others = [i for i in range(len(best)) if i != model.searched]
        if not others:
            return np.zeros((0, len(best))), np.zeros((0, self._noise.bins + likelihood.constraints)), []
        of_counts = model.predict(best[None], ordering, Accuracy.FAST, derivatives=True).jacobian()[0]
        jacobian = np.hstack([of_counts, likelihood.residual_jacobian(best[None], ordering)[0]])
        from_counts = likelihood.counts_information(of_counts[None], self._noise.reference)
        directions = constant_phase_directions(likelihood, from_counts)[0]

        bounded = likelihood.bounded_shifts
        moves = [self._wiggle_move(i, jacobian[i]) for i in loose]
        moves += [self._bounded_move(np.flatnonzero(bounded))] if bounded.any() else []
        free = directions[[not bounded[i] and i not in loose for i in others]]
        return free, free @ jacobian, moves

    def _wiggle_move(self, index: int, at_best: Array) -> _Move:
        likelihood, best, model = self._likelihood, self._best, self._likelihood.model
        low, high = likelihood.low[index] - best[index], likelihood.high[index] - best[index]
        step = np.zeros_like(best)
        step[index] = np.clip(likelihood.step[index] * (1 if high > -low else -1), low, high)
        of_outcome = np.tile(at_best * step[index], (len(model.nodes), 1))
        of_outcome[:, : self._noise.bins] = model.sweep(best + step, self._ordering) - model.sweep(best, self._ordering)
        return _Move(of_outcome, step, *sorted([low / step[index], high / step[index]]))

    def _bounded_move(self, indices: Indices) -> _Move:
        """Parameters that only shift an external, such as cos δ, act as one, between the extremes of their ranges."""
        likelihood = self._likelihood
        corners = np.tile(self._best, (2 ** len(indices) + 1, 1))
        corners[1:, indices] = list(
            itertools.product(*zip(likelihood.low[indices], likelihood.high[indices], strict=True))
        )
        residuals = likelihood.residuals(corners, self._ordering)
        shifts = residuals - residuals[0]
        sizes = (shifts / self._noise.widths).sum(axis=1)
        span = max(float(np.ptp(sizes)), 1e-12)
        of_outcome = np.concatenate([np.zeros(self._noise.bins), shifts[sizes.argmax()] - shifts[sizes.argmin()]])
        return _Move(of_outcome[None], np.zeros_like(self._best), sizes.min() / span, sizes.max() / span)

    def _projected(self, vectors: Array) -> Array:
        """What is left of them after the free directions are fitted."""
        return vectors - (vectors @ self._free_fit.T) @ self._free_changes if len(self._free_fit) else vectors

    def _prepare(self) -> None:
        """The quadratic form at the nodes, and the functionals of the noise that it needs."""
        noise, likelihood = self._noise, self._likelihood
        weighed = [noise.weigh(vectors) for vectors in (self._residuals, *self._changes)]
        self._constant = np.vecdot(weighed[0], self._residuals)
        self._forces = [np.vecdot(weighed[0], change) for change in self._changes]
        self._stiffness = [[np.vecdot(one, other) + 1e-12 for other in self._changes] for one in weighed[1:]]

        # An external that is not the parabola assumed so far is corrected for, at its residual after the fit.
        self._uneven = [
            (noise.bins + i, external)
            for i, external in enumerate(likelihood.externals[self._ordering], len(likelihood.priors))
            if not (external.is_parabola and external.width == noise.widths[i])
        ]
        after_fit = [
            np.eye(1, self._misfit.shape[1], i) - self._free_changes[:, i] @ self._free_fit for i, _ in self._uneven
        ]
        self.functionals = np.vstack([-2 * weighed[0], *weighed[1:], *after_fit])
        self._ends = np.cumsum([len(rows) for rows in weighed + after_fit])[:-1]

    def _curves(self, drawn: Array) -> tuple[Array, list[Array]]:
        """χ² (draws, nodes), up to a term that both orderings share; and the size of each move."""
        dtype = drawn.dtype
        on_residuals, *rest = np.hsplit(drawn, self._ends)
        on_changes, on_externals = rest[: len(self._moves)], rest[len(self._moves) :]
        curves = self._constant.astype(dtype) + on_residuals
        forces = [force.astype(dtype) - noise for force, noise in zip(self._forces, on_changes, strict=True)]
        steps = [np.zeros_like(curves) for _ in self._moves]
        for j in list(range(len(steps))) * min(len(steps), 3):  # each in turn, with the others held
            stiffness, move = [row.astype(dtype) for row in self._stiffness[j]], self._moves[j]
            force = forces[j] + sum(stiffness[k] * steps[k] for k in range(len(steps)) if k != j)
            step = np.clip(-force / stiffness[j], float(move.low), float(move.high))
            curves += (step - steps[j]) * (2 * force + stiffness[j] * (step + steps[j]))
            steps[j] = step
        for (i, external), noise in zip(self._uneven, on_externals, strict=True):
            residual = (
                self._residuals[:, i] - noise + sum(y * c[:, i] for y, c in zip(steps, self._changes, strict=True))
            )
            curves += external.penalty(residual)[0] - (residual / self._noise.widths[i - self._noise.bins]) ** 2
        return curves, steps

    def _contenders(self, curve: Array, left: Array, sigmas: float) -> Indices:
        """The nodes that could win. A node's χ² minus the best one's has a width of twice their residuals' distance."""
        apart = left - left[curve.argmin()]
        distance = np.sqrt(np.vecdot(apart, self._noise.weigh(apart)).clip(0))
        return np.flatnonzero(curve - curve.min() <= 2 * sigmas * distance)

    def _with_rivals(self, basins: Minima, curve: Array, left: Array, fitted: Data) -> Minima:
        """`basins`, and the others that noise can favour. The search drops those far above the best."""
        if not self._likelihood.each("shifts_phase").any():  # then the linear fit is good in every basin
            return basins
        unknown = np.flatnonzero(~self._regions(basins).any(axis=0))
        dips = np.intersect1d(
            local_minima(curve[None])[1], np.intersect1d(unknown, self._contenders(curve, left, _RIVAL_SIGMA))
        )
        if not len(dips):
            return basins
        starts = self._points[dips] - self._misfit[dips] @ self._to_parameters.T
        found = minima_of(descend(self._likelihood, self._ordering, fitted, starts, _RIVAL_TOLERANCE))
        return distinct(self._likelihood, Minima.of(basins, found[found.chi2 > basins.chi2[0]]))

    def _keep(self, contenders: Indices, left: Array) -> None:
        """Only the contenders and their stencils. `mean_functional` is that of a typical winner, and `along_nodes`
        its change from one node to the next.
        """
        count = len(self.asimov_curve)
        between = np.diff(left, axis=0)
        coarseness = np.vecdot(between, self._noise.weigh(between)).mean() if count > 1 else 0  # (spacing / σ)²
        chances = softmax(-self.asimov_curve / max(2, coarseness))
        self.mean_functional = self._noise.weigh(chances @ left)
        slope = (chances[1:] + chances[:-1]) / 2 @ between
        self.along_nodes = self._noise.weigh(slope) if count > 1 else self.mean_functional
        if count > 1:
            centres = contenders.clip(-_STENCIL[0], count - 1 - _STENCIL[-1])
            nodes = self._nodes = np.unique(centres[:, None] + _STENCIL)
            self._residuals = self._residuals[nodes]
            self._changes = [change[nodes] if len(change) > 1 else change for change in self._changes]
            self._prepare()
        self._offsets = np.where(np.isin(self._nodes, contenders), self._offsets[self._nodes], np.inf)

    def _regions(self, basins: Minima) -> Mask:
        """(basins, nodes): the nodes that belong to each."""
        if (searched := self._likelihood.model.searched) is None:
            return np.ones((1, 1), dtype=bool)
        nodes = self._points[:, searched]
        distance = np.abs(nodes - basins.values[:, searched, None])
        return (distance <= _BASIN_NODES * (nodes[1] - nodes[0])) & (distance == distance.min(axis=0))

    def _to_exact(self, curves: Array, basins: Minima, fitted: Array) -> Array:
        """For each node, the exact minus the linear χ² of its basin, without noise."""
        noise, regions = self._noise, self._regions(basins)
        linear, _, column = self._lowest(curves.repeat(len(basins), axis=0), np.where(regions, 0, np.inf))
        exact = basins.chi2
        if (statistic := self._likelihood.statistic) is not POISSON:  # its mean over toys is not its value at the mean
            expected = self._residuals[column]
            plain = expected + self._projected(np.concatenate([noise.mean - fitted, 0 * noise.widths]))
            variance = 2 / statistic.curvature(fitted, noise.reference).clip(1e-100)
            exact = exact + np.vecdot(expected, noise.weigh(expected)) - np.vecdot(plain, noise.weigh(plain, variance))
        # A shallow basin's nodes can hold no dip of their own, but only the slope down to a neighbour.
        has_dip = np.isin(column, local_minima(curves)[1])
        return (exact - linear)[(regions & has_dip[:, None]).argmax(axis=0)]  # elsewhere, the best basin's

    def _lowest(self, curves: Array, offsets: Array) -> tuple[Array, Array, Indices]:
        """Each curve's least value, its position and its column: the best node, refined by a quartic through five."""
        dtype, draws, by_node = curves.dtype, len(curves), np.ascontiguousarray(curves.T)
        at_node, column = _least(by_node + offsets.T.astype(dtype).reshape(len(by_node), -1))
        if len(self._nodes) == 1:
            return at_node, np.zeros(len(curves)), column
        # For each column: how far it lies from its stencil's centre, and the range of the step from that centre.
        nodes, last = self._nodes, len(self._points) - 1
        off_centre = nodes - nodes.clip(-_STENCIL[0], last - _STENCIL[-1])
        steps = np.array([off_centre, off_centre - (nodes > 0), off_centre + (nodes < last)], dtype)
        x, low, high = steps.take(column, axis=1)
        centre = column - off_centre[column]
        each = np.arange(draws)
        rises = by_node.take(each + draws * centre + draws * _STENCIL[:, None])
        rises -= by_node.take(each + draws * column)
        c0, c1, c2, c3, c4 = _TO_POWERS.astype(dtype) @ rises
        s1, s2, s3, k1, k2 = 2 * c2, 3 * c3, 4 * c4, 6 * c3, 12 * c4  # of the slope, and of the curvature
        for _ in range(3):  # Newton's method
            slope, curvature = c1 + x * (s1 + x * (s2 + x * s3)), s1 + x * (k1 + x * k2)
            x = np.minimum(np.maximum(x - slope / np.maximum(curvature, 1e-9), low), high)
        dip = np.minimum(c0 + x * (c1 + x * (c2 + x * (c3 + x * c4))), 0)
        return at_node + dip, nodes[centre] + x, column

    def fit(self, drawn: Array) -> Fitted:
        """From draws of the functionals, (draws, functionals)."""
        curves, steps = self._curves(drawn)
        chi2, position, column = self._lowest(curves, self._offsets)
        return Fitted(chi2, position, column, [step[np.arange(len(column)), column] for step in steps])

    def parameter_functionals(self, indices: Indices) -> Array:
        """How the noise moves these parameters at a fixed node."""
        return self._to_parameters[indices]

    def values(self, fitted: Fitted, indices: Indices, drawn: Array) -> Array:
        """These parameters' fitted values, (draws, indices), given draws of their `parameter_functionals`."""
        to_parameters = self._to_parameters[indices].T
        at_nodes = self._points[:, indices] - self._misfit @ to_parameters
        values = drawn + np.column_stack([np.interp(fitted.position, np.arange(len(at_nodes)), x) for x in at_nodes.T])
        for move, size in zip(self._moves, fitted.moves, strict=True):
            per_move = move.of_parameters[indices] - move.of_outcome @ to_parameters
            values += size[:, None] * per_move[self._nodes[fitted.column] % len(per_move)]
        return np.clip(values, self._likelihood.low[indices], self._likelihood.high[indices])
