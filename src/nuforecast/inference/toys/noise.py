"""The Gaussian noise on an outcome. See "The law of Δχ²" in docs/numerics.md."""

import numpy as np

from nuforecast.arrays import Array
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.likelihood.statistics import as_gaussian
from nuforecast.ordering import Ordering


class Noise:
    """How the outcome fluctuates about the Asimov data, and how χ² weighs it near the counts `reference`."""

    def __init__(self, likelihood: Likelihood, truth: Ordering, asimov: Data, reference: Array) -> None:
        self.likelihood, self.truth, self.asimov, self.reference = likelihood, truth, asimov, reference
        self.bins, self.widths = len(reference), likelihood.widths(truth)
        self.mean, self._assumed_variance, variance = as_gaussian(likelihood.statistic, asimov.counts[0], reference)
        self._variance = variance.clip(0)

    def weigh(self, changes: Array, variance: Array | None = None) -> Array:
        variance = self._assumed_variance if variance is None else variance
        if self.likelihood.has_independent_bins:
            return changes * self._weighed(np.ones(changes.shape[-1]), variance)
        return self._weighed(changes, variance)

    def _weighed(self, changes: Array, variance: Array) -> Array:
        of_counts = self.likelihood.weigh(changes[..., : self.bins], self.reference, variance)
        return np.concatenate([of_counts, changes[..., self.bins :] / self.widths**2], axis=-1)

    def loadings(self, functionals: Array) -> Array:
        """`functionals` @ ε, written as `loadings` @ z for a standard normal z that ends with the constraints."""
        of_counts, of_constraints = np.hsplit(functionals, [self.bins])
        errors, variance, shared = self.likelihood.bin_errors, self._variance, []
        if errors:
            variance = variance + (errors.private * self.reference) ** 2
            shared = [] if errors.shared is None else [errors.shared.gather(of_counts * self.reference)]
        return np.hstack(
            [of_counts * np.sqrt(variance), *shared, of_constraints * self.widths * self.likelihood.fluctuating()]
        )
