"""iminuit on the exact model: the reference, which has the last word on every fit but those of toys and scans."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from iminuit import Minuit

from nuforecast.arrays import Array, Indices
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.minimise.newton import regularised
from nuforecast.model.parameters import OSCILLATION
from nuforecast.ordering import Ordering

_AT_BOUND = 1e-6  # in steps
_HESSIAN_STEP = 0.02  # in σ


class MinuitFit:
    """Migrad from the best minimum of a global search.

    Oscillation parameters and bounded ones stay coordinates, so that limits and Minos apply to them. The rest are
    decorrelated with the Fisher matrix, which spares Migrad most of its calls.
    """

    def __init__(
        self, likelihood: Likelihood, ordering: Ordering, data: Data, start: Array, errors: bool = False
    ) -> None:
        self.likelihood, self.ordering, self._data, self._origin = likelihood, ordering, data, start
        self._evaluate = lru_cache(maxsize=1)(self._chi2_and_gradient)
        room = np.minimum(start - likelihood.low, likelihood.high - start) / likelihood.step
        # Minuit cannot start on a limit. The search has shown that χ² pushes these against theirs.
        self.at_bound = room < _AT_BOUND
        named = (
            np.isfinite(room) | [p.group == OSCILLATION for p in likelihood.model.parameters] if len(room) else room > 0
        )
        self._named = np.flatnonzero(named & ~self.at_bound)
        self._axes = self._whitening(np.flatnonzero(~named))

        if not self._axes.size:
            self.values, self.chi2, self.valid = start, self._evaluate(b"")[0], True
            return
        self.minuit = Minuit(
            lambda z: self._evaluate(z.tobytes())[0],
            np.zeros(self._axes.shape[1]),
            grad=lambda z: self._evaluate(z.tobytes())[1],
            g2=None if errors else lambda z: np.full(len(z), 2.0),  # what the whitening makes it
            hessian=self._hessian if errors else None,
        )
        self.minuit.errors, self.minuit.strategy, self.minuit.tol = 1, 0, 0.05
        for axis, i in enumerate(self._named):
            self.minuit.limits[axis] = (np.array([likelihood.low[i], likelihood.high[i]]) - start[i]) / self._axes[
                i, axis
            ]
        self.minuit.migrad()
        if errors:
            self.minuit.hesse()
        self.values = self._values(np.array(self.minuit.values))
        self.chi2, self.valid = float(self.minuit.fval), bool(self.minuit.valid)

    def _whitening(self, rest: Indices) -> Array:
        """Columns: the change of the parameters along each of Minuit's coordinates, about one σ."""
        step, named = self.likelihood.step, self._named
        information = self.likelihood.information(self._origin[None], self.ordering)[0] * np.outer(step, step)
        information = regularised(information)
        inner = information[np.ix_(rest, rest)]
        axes = np.zeros((len(step), len(named) + len(rest)))
        axes[named, np.arange(len(named))] = 1
        axes[rest, : len(named)] = -np.linalg.solve(inner, information[np.ix_(rest, named)])
        axes[rest, len(named) :] = np.linalg.inv(np.linalg.cholesky(inner)).T
        return step[:, None] * axes / np.sqrt(np.einsum("pa,pa->a", axes, information @ axes))

    def _values(self, coordinates: Array) -> Array:
        return np.clip(self._origin + self._axes @ coordinates, self.likelihood.low, self.likelihood.high)

    def _chi2_and_gradient(self, coordinates: bytes) -> tuple[float, Array]:
        values = self._values(np.frombuffer(coordinates))
        chi2, gradient = self.likelihood.evaluate(values[None], self._data, self.ordering)
        return float(chi2[0]), gradient[0] @ self._axes

    def _hessian(self, coordinates: Array) -> Array:
        """Differences of the exact gradient: 2n evaluations, where Hesse alone would take n²/2."""
        steps = _HESSIAN_STEP * np.eye(len(coordinates))
        values = self._origin + np.vstack([coordinates + steps, coordinates - steps]) @ self._axes.T
        _, gradients = self.likelihood.evaluate(values, self._data[np.zeros(len(values), dtype=int)], self.ordering)
        above, below = np.split(gradients @ self._axes, 2)
        hessian = (above - below) / (2 * _HESSIAN_STEP)
        return (hessian + hessian.T) / 2

    def covariance(self) -> Array:
        """From Hesse; zero for parameters at a bound."""
        if not self._axes.size or self.minuit.covariance is None:
            return np.zeros((len(self.values),) * 2)
        return self._axes @ np.array(self.minuit.covariance) @ self._axes.T

    def minos(self, parameters: Sequence[int]) -> dict[int, tuple[float, float]]:
        """The lower and upper errors of those oscillation parameters for which Minos finds both."""
        intervals = {}
        for axis, i in enumerate(self._named):
            if i in parameters and self.valid:
                found = self.minuit.minos(self.minuit.parameters[axis]).merrors[self.minuit.parameters[axis]]
                if found.is_valid:
                    intervals[int(i)] = found.lower * self._axes[i, axis], found.upper * self._axes[i, axis]
        return intervals


def delta_chi2_of(fits: Mapping[Ordering, MinuitFit]) -> float:
    return fits[Ordering.INVERTED].chi2 - fits[Ordering.NORMAL].chi2
