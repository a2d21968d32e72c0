"""Bin-to-bin errors, profiled inside the χ² so that they add no parameters to a fit. See docs/numerics.md.

A bin's expectation is multiplied by (1 + `private` × its own pull) (1 + `shared` @ the shared pulls).
"""

from functools import cached_property
from typing import Any

import numpy as np

from nuforecast.arrays import Array
from nuforecast.inference.likelihood.statistics import MIN_EXPECTED, Statistic, best_factor

_NEWTON_STEPS = 6


class BinErrors:
    """Relative errors: `private` is (bins,), and `shared` a sparse (bins, shared pulls), if there are any.

    Pulls run over the bins, and then over the shared ones. Those that act on one bin should be neighbours.
    """

    def __init__(self, private: Array, shared: Any = None) -> None:
        self.private, self.shared = private, shared
        self.pulls = len(private) + (0 if shared is None else shared.shape[1])
        self._inverse = (private > 0) / np.maximum(private, 1e-12)

    def factors(self, pulls: Array) -> Array:
        """On each bin, (rows, bins), from (rows, pulls)."""
        private, shared = np.hsplit(pulls, [len(self.private)])
        factors = (1 + self.private * private).clip(0)
        return factors if self.shared is None else factors * (1 + shared @ self.shared.T).clip(0)

    def profiled(self, statistic: Statistic, counts: Array, expected: Array, centres: Array) -> tuple[Array, Array]:
        """The best factor on each bin, and each pull's distance from its centre."""
        if self.shared is None:
            return self._private_profiled(statistic, counts, expected, centres)
        shared_centres, lowest = centres[:, len(self.private) :], self._lowest
        pulls = np.maximum(shared_centres, lowest / 2)
        for _ in range(_NEWTON_STEPS):  # with the private pulls profiled inside each step
            scaled = expected * (1 + pulls @ self.shared.T)
            factor, _ = self._private_profiled(statistic, counts, scaled, centres)
            mu, lever = np.maximum(scaled * factor, MIN_EXPECTED), expected * factor
            curvature = statistic.curvature(counts, mu)
            curvature = curvature / (1 + curvature * (self.private * scaled) ** 2 / 2)
            half_gradient = (statistic.slope(counts, mu) * lever / 2) @ self.shared + pulls - shared_centres
            step = self._solve(curvature * lever**2 / 2, half_gradient)
            pulls = np.maximum(pulls - step, lowest + (pulls - lowest) / 20)
        shared = 1 + pulls @ self.shared.T
        factor, distances = self._private_profiled(statistic, counts, expected * shared, centres)
        return factor * shared, np.hstack([distances, pulls - shared_centres])

    def weigh(self, changes: Array, expected: Array, variance: Array) -> Array:
        """The inverse covariance of counts about `expected`, along the last axis of `changes`, by Woodbury's identity.

        `variance` is that of counting alone.
        """
        weights = 1 / (variance + (self.private * expected) ** 2)
        if self.shared is None:
            return weights * changes
        pulled = (weights * expected * changes).reshape(-1, len(self.private))
        stiffness = np.broadcast_to(weights * expected**2, changes.shape).reshape(pulled.shape)
        absorbed = self._solve(stiffness, pulled @ self.shared) @ self.shared.T
        return weights * (changes - expected * absorbed.reshape(changes.shape))

    def _private_profiled(
        self, statistic: Statistic, counts: Array, expected: Array, centres: Array
    ) -> tuple[Array, Array]:
        centre = 1 + self.private * centres[:, : len(self.private)]
        factor = best_factor(statistic, counts, expected, centre, self.private)
        return factor, (factor - centre) * self._inverse

    @cached_property
    def _lowest(self) -> Array:
        """Bounds on the shared pulls that keep every factor positive."""
        totals = (self.shared != 0).multiply(self.shared.sum(axis=1)[:, None])
        return -(1 - 1e-9) / np.maximum(totals.max(axis=0).toarray().ravel(), 1e-12)

    @cached_property
    def _bands(self) -> list[Any]:
        """Entry k is (bins, shared pulls − k): a weight on each bin, times it, is the k-th diagonal of SᵀWS."""
        shared = self.shared.tocsc()
        pairs = (shared.T @ shared).tocoo()
        width = int((pairs.row - pairs.col).max(initial=0))
        return [shared[:, k:].multiply(shared[:, : shared.shape[1] - k]).tocsr() for k in range(width + 1)]

    def _solve(self, stiffness: Array, right: Array) -> Array:
        """x in (1 + Sᵀ diag(stiffness) S) x = `right` for each row. End to end, the rows form one banded system."""
        diagonal = 1 + stiffness @ self._bands[0]
        if len(self._bands) == 1:
            return right / diagonal
        from scipy.linalg import solveh_banded  # only detectors with different bins pay for the import

        bands = np.zeros((len(self._bands), *right.shape))
        bands[0] = diagonal
        for k, band in enumerate(self._bands[1:], 1):
            bands[k, :, :-k] = stiffness @ band
        return solveh_banded(bands.reshape(len(bands), -1), right.ravel(), lower=True).reshape(right.shape)
