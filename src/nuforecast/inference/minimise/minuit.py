"""iminuit on the exact model: the reference, which has the last word in `sensitivity`, `precision` and `fit`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from iminuit import Minuit

from nuforecast.arrays import Array, Indices, Mask
from nuforecast.inference.likelihood.chi2 import Data, Likelihood, regularised
from nuforecast.inference.protocol import Accuracy
from nuforecast.ordering import Ordering

_AT_BOUND = 1e-6  # in steps
_HESSIAN_STEP = 0.02  # in σ
_PROBES, _PROBE_STEP = 2, 1e-3
_GRADIENT_TOLERANCE = 0.03  # per σ: an error of this size could hide 2e-4 in χ²


@dataclass(frozen=True)
class MinuitFit:
    likelihood: Likelihood
    ordering: Ordering
    values: Array
    chi2: float
    valid: bool
    at_bound: Mask
    gradient_ok: bool = True  # if not, the fit used numerical derivatives
    covariance: Array | None = None  # from the Hessian; zero for parameters at a bound
    minos: Mapping[int, tuple[float, float]] = field(default_factory=dict)  # infinite where a bound comes first


class _Whitened:
    """χ² in coordinates of about one σ each, from `origin`. It must not refer to the Minuit that refers to it: Python
    cannot collect a cycle that runs through C++.

    Parameters of interest and bounded ones stay coordinates, so that limits and Minos apply to them. The rest are
    decorrelated with the Fisher matrix, which spares Migrad most of its calls.
    """

    def __init__(self, likelihood: Likelihood, ordering: Ordering, data: Data, origin: Array) -> None:
        self._likelihood, self._ordering, self._data, self._origin = likelihood, ordering, data, origin
        room = np.minimum(origin - likelihood.low, likelihood.high - origin) / likelihood.step
        # Minuit cannot start on a limit. The search has shown that χ² pushes these against theirs.
        self.at_bound = room < _AT_BOUND
        named = np.isfinite(room) | likelihood.each("of_interest")
        self.named = np.flatnonzero(named & ~self.at_bound)
        self.axes = self._whitening(np.flatnonzero(~named))
        self._latest: tuple[bytes, float, Array] | None = None

    def _whitening(self, rest: Indices) -> Array:
        """(parameters, coordinates)."""
        step, named = self._likelihood.step, self.named
        information = self._likelihood.information(self._origin[None], self._ordering)[0] * np.outer(step, step)
        information = regularised(information)
        inner = information[np.ix_(rest, rest)]
        axes = np.zeros((len(step), len(named) + len(rest)))
        axes[named, np.arange(len(named))] = 1
        axes[rest, : len(named)] = -np.linalg.solve(inner, information[np.ix_(rest, named)])
        axes[rest, len(named) :] = np.linalg.inv(np.linalg.cholesky(inner)).T
        return step[:, None] * axes / np.sqrt(np.einsum("pa,pa->a", axes, information @ axes))

    def values(self, coordinates: Array) -> Array:
        return np.clip(self._origin + coordinates @ self.axes.T, self._likelihood.low, self._likelihood.high)

    def limits(self) -> list[Array]:
        ends = np.array([self._likelihood.low, self._likelihood.high]) - self._origin
        return [ends[:, i] / self.axes[i, axis] for axis, i in enumerate(self.named)]

    def chi2_alone(self, coordinates: Array) -> float:
        return float(self._likelihood.chi2(self.values(coordinates)[None], self._data, self._ordering)[0])

    def _both(self, coordinates: Array) -> tuple[bytes, float, Array]:
        """Minuit asks for χ² and then for the gradient at the same point."""
        if self._latest is None or self._latest[0] != coordinates.tobytes():
            chi2, gradient = self._likelihood.evaluate(self.values(coordinates)[None], self._data, self._ordering)
            self._latest = coordinates.tobytes(), float(chi2[0]), gradient[0] @ self.axes
        return self._latest

    def chi2(self, coordinates: Array) -> float:
        return self._both(coordinates)[1]

    def gradient(self, coordinates: Array) -> Array:
        return self._both(coordinates)[2]

    def hessian(self, coordinates: Array) -> Array:
        """Differences of the gradient: 2n evaluations, where Hesse alone would take n²/2."""
        # A loose parameter's σ can be wider than its range.
        sizes = np.minimum(_HESSIAN_STEP, 1 / np.abs(self.axes / self._likelihood.step[:, None]).max(axis=0))
        ends = np.vstack([coordinates + np.diag(sizes), coordinates - np.diag(sizes)])
        for axis, (low, high) in enumerate(self.limits()):
            ends[:, axis] = ends[:, axis].clip(low, high)
        _, gradients = self._likelihood.evaluate(self.values(ends), self._data, self._ordering, Accuracy.DOUBLE)
        rise, run = (np.subtract(*np.split(each, 2)) for each in (gradients @ self.axes, ends))
        hessian = rise / run.diagonal()[:, None]
        return (hessian + hessian.T) / 2

    def gradient_is_right(self) -> bool:
        """Against differences of χ² itself. Along a random ±1 in every coordinate, any wrong component shows."""
        origin = np.zeros(self.axes.shape[1])
        for direction in np.random.default_rng(0).choice([-1.0, 1.0], (_PROBES, len(origin))):
            change = np.abs(self.axes @ direction) + 1e-300
            room = np.minimum(self._origin - self._likelihood.low, self._likelihood.high - self._origin)
            size = (
                np.minimum(_PROBE_STEP * self._likelihood.step, room)[~self.at_bound] / change[~self.at_bound]
            ).min()
            numerical = (self.chi2_alone(size * direction) - self.chi2_alone(-size * direction)) / (2 * size)
            if abs(numerical - self.gradient(origin) @ direction) > _GRADIENT_TOLERANCE + 1e-8 / size:
                return False
        return True


def _minuit(problem: _Whitened, gradient_ok: bool) -> Minuit:
    start = np.zeros(problem.axes.shape[1])
    if gradient_ok:  # the curvature that the whitening gives is all that Migrad needs to start
        minuit = Minuit(problem.chi2, start, grad=problem.gradient, g2=lambda at: np.full(len(at), 2.0))
    else:
        minuit = Minuit(problem.chi2_alone, start)
    minuit.errors, minuit.strategy, minuit.tol = 1, 0, 0.05
    for axis, limits in enumerate(problem.limits()):
        minuit.limits[axis] = limits
    return minuit


def _minos(minuit: Minuit, problem: _Whitened, parameters: Sequence[int]) -> dict[int, tuple[float, float]]:
    intervals = {}
    for axis, i in enumerate(problem.named.tolist()):
        if i in parameters and minuit.valid:
            found = minuit.minos(minuit.parameters[axis]).merrors[minuit.parameters[axis]]
            if found.is_valid:
                low, high = (
                    -np.inf if found.at_lower_limit else found.lower,
                    np.inf if found.at_upper_limit else found.upper,
                )
                intervals[i] = low * problem.axes[i, axis], high * problem.axes[i, axis]
    return intervals


def migrad(
    likelihood: Likelihood, ordering: Ordering, data: Data, start: Array, errors: Sequence[int] | None = None
) -> MinuitFit:
    """Migrad from the best minimum of a global search. `errors` adds the covariance, and Minos for those parameters."""
    problem = _Whitened(likelihood, ordering, data, start)
    if not problem.axes.size:
        covariance = None if errors is None else np.zeros((len(start),) * 2)
        return MinuitFit(
            likelihood, ordering, start, problem.chi2_alone(np.zeros(0)), True, problem.at_bound, True, covariance
        )
    gradient_ok = problem.gradient_is_right()
    minuit = _minuit(problem, gradient_ok).migrad()
    best, chi2, valid = np.array(minuit.values), float(minuit.fval), bool(minuit.valid)
    covariance, minos = None, {}
    if errors is not None:
        covariance = problem.axes @ _covariance(problem.hessian(best)) @ problem.axes.T
        minos = _minos(minuit, problem, errors)
    return MinuitFit(
        likelihood, ordering, problem.values(best), chi2, valid, problem.at_bound, gradient_ok, covariance, minos
    )


def _covariance(hessian: Array) -> Array:
    """2 H⁻¹. A direction in which χ² does not curve up is not measured."""
    curvatures, directions = np.linalg.eigh(hessian)
    return directions * (2 / np.maximum(curvatures, 1e-9)) @ directions.T


def delta_chi2_of(fits: Mapping[Ordering, MinuitFit]) -> float:
    return fits[Ordering.INVERTED].chi2 - fits[Ordering.NORMAL].chi2
