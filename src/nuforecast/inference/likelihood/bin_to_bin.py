"""Bin-to-bin errors, profiled inside the χ² so that they add no parameters to a fit. See docs/numerics.md.

A bin's expectation is multiplied by (1 + `private` × its own pull) (1 + `shared` @ the shared pulls).
"""

from functools import cached_property

import numpy as np

from nuforecast.arrays import Array
from nuforecast.inference.likelihood.shared_errors import SharedErrors
from nuforecast.inference.likelihood.statistics import MIN_EXPECTED, Statistic, best_factor

_NEWTON_STEPS = 8
_NEGLIGIBLE = 1e-5  # the relative error of a factor, which after a step is about that step's square


class BinErrors:
    """Relative errors: `private` is (bins,). Pulls run over the bins, and then over any shared ones."""

    def __init__(self, private: Array, shared: SharedErrors | None = None) -> None:
        self.private, self.shared = private, shared
        self.pulls = len(private) + (0 if shared is None else shared.pulls)
        self._has_private = shared is None or bool(private.any())
        self._inverse = (private > 0) / np.maximum(private, 1e-12)

    def factors(self, pulls: Array) -> Array:
        """On each bin, (rows, bins), from (rows, pulls)."""
        private, shared = np.hsplit(pulls, [len(self.private)])
        factors = (1 + self.private * private).clip(0)
        return factors if self.shared is None else factors * (1 + self.shared.spread(shared)).clip(0)

    def profiled(self, statistic: Statistic, counts: Array, expected: Array, centres: Array) -> tuple[Array, Array]:
        """The best factor on each bin, and each pull's distance from its centre."""
        if self.shared is None:
            return self._private_profiled(statistic, counts, expected, centres)
        shared_centres, (lowest, highest) = centres[:, len(self.private) :], self._bounds
        pulls = shared_centres if self._has_private else self.shared.guess(statistic, counts, expected, shared_centres)
        pulls = np.clip(pulls, lowest / 2, highest / 2)
        shared = 1 + self.shared.spread(pulls)
        for _ in range(_NEWTON_STEPS):  # with the private pulls profiled inside each step
            scaled = expected * shared
            lever = expected * self._private_profiled(statistic, counts, scaled, centres)[0]
            mu = np.maximum(lever * shared, MIN_EXPECTED)
            curvature = statistic.curvature(counts, mu)
            if self._has_private:
                curvature /= 1 + curvature * (self.private * scaled) ** 2 / 2
            half_gradient = self.shared.gather(statistic.slope(counts, mu) * lever) / 2 + pulls - shared_centres
            step = self.shared.solve(curvature * lever**2 / 2, half_gradient[:, None])[:, 0]
            pulls = np.clip(pulls - step, lowest + (pulls - lowest) / 20, highest + (pulls - highest) / 20)
            before, shared = shared, 1 + self.shared.spread(pulls)
            if np.abs(shared / before - 1).max() ** 2 < _NEGLIGIBLE:
                break
        factor, distances = self._private_profiled(statistic, counts, expected * shared, centres)
        return factor * shared, np.hstack([np.broadcast_to(distances, shared.shape), pulls - shared_centres])

    def weigh(self, changes: Array, expected: Array, variance: Array) -> Array:
        """The inverse covariance of counts about `expected`, along the last axis of `changes`, by Woodbury's identity.

        `variance` is that of counting alone.
        """
        weights = 1 / (variance + (self.private * expected) ** 2)
        weighed = weights.astype(changes.dtype, copy=False) * changes
        if self.shared is None:
            return weighed
        lever = (weights * expected).astype(changes.dtype, copy=False)
        pulled = self.shared.gather((lever * changes).reshape(-1, len(self.private)))
        stiffness = (weights * expected**2).reshape(-1, len(self.private))  # one for all changes, or one for each row
        sides = len(pulled) // len(stiffness) if len(stiffness) > 1 else 1
        solved = self.shared.solve(stiffness, pulled.reshape(-1, sides, pulled.shape[1]))
        weighed -= lever * self.shared.spread(solved.reshape(pulled.shape)).reshape(weighed.shape)
        return weighed

    def _private_profiled(
        self, statistic: Statistic, counts: Array, expected: Array, centres: Array
    ) -> tuple[Array, Array]:
        if not self._has_private:
            return np.ones(1), np.zeros(len(self.private))
        centre = 1 + self.private * centres[:, : len(self.private)]
        factor = best_factor(statistic, counts, expected, centre, self.private)
        return factor, (factor - centre) * self._inverse

    @cached_property
    def _bounds(self) -> tuple[Array, Array]:
        """On the shared pulls; they keep every factor positive."""
        assert self.shared
        raising, lowering = self.shared.reaches()
        return -(1 - 1e-9) / np.maximum(raising, 1e-12), (1 - 1e-9) / np.maximum(lowering, 1e-12)
