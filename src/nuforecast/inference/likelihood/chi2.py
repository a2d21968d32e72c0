"""The one χ², for Asimov, toy and measured data alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg.lapack import dtrtri

from nuforecast.arrays import Array, Real
from nuforecast.inference.likelihood.constraints import Constraint
from nuforecast.inference.likelihood.statistics import MIN_EXPECTED, Statistic
from nuforecast.inference.protocol import Accuracy, Model, batches, dtype_of
from nuforecast.ordering import Ordering


@dataclass(frozen=True)
class Data:
    """An experiment's outcome in each row: counts, and how far each constraint's centre is from its nominal place."""

    counts: Array  # (rows, bins)
    shifts: Array  # (rows, constraints): the constrained pulls, then the externals in their own units
    bin_shifts: Array  # (rows, bin-to-bin pulls), in σ; no columns without bin-to-bin errors

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, rows: Any) -> "Data":
        """A single outcome serves any number of rows, by broadcasting."""
        if len(self) == 1:
            return self
        return Data(self.counts[rows], self.shifts[rows], self.bin_shifts[rows])


def regularised(matrix: Array) -> Array:
    """For matrices in units of the parameters' steps: a direction that χ² ignores is no longer singular."""
    raised = matrix.astype(float)
    diagonal = np.einsum("...ii->...i", raised)
    diagonal += 1e-7 + 1e-11 * np.abs(diagonal)
    return raised


def whitening(matrices: Array) -> Array:
    """For each Fisher matrix F, (rows, n, n), the triangular A with A F Aᵀ = 1. Its rows are moves of one σ."""
    factors = np.linalg.cholesky(regularised(matrices))
    return np.array([dtrtri(factor, lower=True)[0] for factor in factors]) if factors.size else factors


class Likelihood:
    """χ² = the statistic of the counts, with bin-to-bin errors profiled + Σ pull² + the externals' penalties."""

    def __init__(self, model: Model, statistic: Statistic, externals: Mapping[Ordering, Sequence[Constraint]]) -> None:
        self.model, self.statistic, self.externals = model, statistic, externals
        self.priors = np.flatnonzero(self.each("constrained"))
        self.low, self.high, self.step = self.each("low"), self.each("high"), self.each("step")
        # Those, such as cos δ, that only shift an external, and that nothing but their range holds.
        self.bounded_shifts = self.each("only_constraints") & ~self.each("measured") & np.isfinite(self.high)
        self.bin_errors, self._least_variance = model.bin_errors, np.maximum(model.ripple, MIN_EXPECTED)
        self.bin_pulls = self.bin_errors.pulls if self.bin_errors else 0
        self.has_independent_bins = not (self.bin_errors and self.bin_errors.shared)
        self.constraints = len(self.priors) + len(externals[Ordering.NORMAL])

    def each(self, field: str) -> Any:
        """One field of every parameter."""
        values = [getattr(parameter, field) for parameter in self.model.parameters]
        return np.array(values, dtype=float if field in ("low", "high", "step") else bool)

    def nominal_data(self, counts: Array) -> Data:
        """These counts, with every constraint at its nominal centre."""
        return Data(counts[None].astype(float), np.zeros((1, self.constraints)), np.zeros((1, self.bin_pulls)))

    def widths(self, ordering: Ordering) -> Array:
        return np.array([1.0] * len(self.priors) + [external.width for external in self.externals[ordering]])

    def fluctuating(self) -> Array:
        """For each constraint, 1 if its centre differs from one experiment to the next, and 0 if it is past data."""
        return np.array([1.0] * len(self.priors) + [not each.is_past_data for each in self.externals[Ordering.NORMAL]])

    def has_tables(self, ordering: Ordering) -> bool:
        return any(external.spline is not None for external in self.externals[ordering])

    def residuals(self, values: Array, ordering: Ordering) -> Array:
        """Each constrained quantity minus its nominal centre, (rows, constraints)."""
        if not (externals := self.externals[ordering]):
            return values[:, self.priors]
        seen = self.model.observe(values, ordering) - [external.best for external in externals]
        return np.concatenate([values[:, self.priors], seen], axis=1)

    def residual_jacobian(self, values: Array, ordering: Ordering) -> Array:
        """(rows, parameters, constraints)."""
        jacobian = np.zeros((*values.shape, self.constraints))
        jacobian[:, self.priors, np.arange(len(self.priors))] = 1
        if self.externals[ordering]:
            jacobian[:, :, len(self.priors) :] = self.model.observe_jacobian(values, ordering)
        return jacobian

    def bin_factors(self, expected: Array, data: Data) -> tuple[Array, Array]:
        """The best factor on each bin from its bin-to-bin errors, and their pulls."""
        if not self.bin_errors:
            return np.ones(1), np.zeros((max(len(expected), len(data)), 0))
        return self.bin_errors.profiled(self.statistic, data.counts, expected, data.bin_shifts)

    def counts_chi2(self, expected: Array, data: Data, accuracy: Accuracy = Accuracy.EXACT) -> tuple[Array, Array]:
        """The χ² of the counts, (rows,), and its derivatives in the expectations, (rows, bins)."""
        mu = np.maximum(expected, MIN_EXPECTED)
        factor, pulls = self.bin_factors(mu, data)
        mu = np.maximum(mu * factor, MIN_EXPECTED) if self.bin_errors else mu
        dtype = dtype_of(self.model, accuracy)
        chi2 = self.statistic.chi2(data.counts, mu, dtype).sum(axis=1) + np.vecdot(pulls, pulls)
        return chi2, self.statistic.slope(data.counts, mu) * (factor * (expected > MIN_EXPECTED))

    def penalties(self, values: Array, data: Data, ordering: Ordering) -> tuple[Array, Array]:
        """The constraints' χ², (rows,), and its derivatives in their residuals, (rows, constraints)."""
        residuals = self.residuals(values, ordering) - data.shifts
        pulls = residuals[:, : len(self.priors)]
        chi2, per_residual = np.vecdot(pulls, pulls), 2 * residuals
        for i, external in enumerate(self.externals[ordering], len(self.priors)):
            penalty, per_residual[:, i] = external.penalty(residuals[:, i])
            chi2 += penalty
        return chi2, per_residual

    def chi2(self, values: Array, data: Data, ordering: Ordering, accuracy: Accuracy = Accuracy.EXACT) -> Array:
        """For each row of parameters, on the same row of data. No derivative is involved."""
        chi2, _ = self.penalties(values, data, ordering)
        for rows in batches(len(values), self.model.batch_rows):
            expected = self.model.predict(values[rows], ordering, accuracy).counts
            chi2[rows] += self.counts_chi2(expected, data[rows], accuracy)[0]
        return chi2

    def evaluate(
        self,
        values: Array,
        data: Data,
        ordering: Ordering,
        accuracy: Accuracy = Accuracy.EXACT,
        adjusted: Callable[[slice, Array], Array] | None = None,
    ) -> tuple[Array, Array]:
        """χ² and its gradient. `adjusted` may first change a batch's derivatives in the counts and the residuals."""
        chi2, per_residual = self.penalties(values, data, ordering)
        gradient = np.zeros(values.shape)
        for rows in batches(len(values), self.model.batch_rows):
            prediction = self.model.predict(values[rows], ordering, accuracy, derivatives=True)
            of_counts, per_count = self.counts_chi2(prediction.counts, data[rows], accuracy)
            if adjusted:
                both = adjusted(rows, np.hstack([per_count, per_residual[rows]]))
                per_count, per_residual[rows] = np.hsplit(both, [per_count.shape[1]])
            chi2[rows] += of_counts
            gradient[rows] = prediction.gradient(per_count)
        gradient[:, self.priors] += per_residual[:, : len(self.priors)]
        if self.externals[ordering]:
            gradient += np.vecdot(
                self.model.observe_jacobian(values, ordering), per_residual[:, None, len(self.priors) :]
            )
        return chi2, gradient

    def variance(self, expected: Array) -> Array:
        """Of counting, but never below the prediction's own noise."""
        return np.maximum(expected, self._least_variance)

    def weigh(self, changes: Array, expected: Array, variance: Array | None = None) -> Array:
        """The inverse covariance of counts about `expected`, along the last axis of `changes`.

        `variance` is that of counting alone; by default, Poisson's. The result has the precision of `changes`.
        """
        variance = self.variance(expected if variance is None else variance)
        if self.bin_errors:
            return self.bin_errors.weigh(changes, expected, variance)
        return changes * (1 / variance).astype(changes.dtype, copy=False)

    def counts_information(self, jacobian: Array, expected: Array) -> Array:
        """J W Jᵀ, (rows, parameters, parameters), for J (rows, parameters, bins) and W that of `weigh`."""
        if not self.has_independent_bins:
            return jacobian @ self.weigh(jacobian, expected).mT
        in_sigma = jacobian * np.sqrt(self.weigh(np.ones_like(expected), expected))
        return in_sigma @ in_sigma.mT  # half the work, being symmetric

    def information(self, values: Array, ordering: Ordering, accuracy: Accuracy = Accuracy.EXACT) -> Array:
        """The Fisher matrix (rows, parameters, parameters): half the Hessian of χ², as expected at `values`."""
        information = np.empty((*values.shape, values.shape[1]))
        for rows in batches(len(values), self.model.jacobian_rows):
            prediction = self.model.predict(values[rows], ordering, accuracy, derivatives=True)
            jacobian, pulls = (
                prediction.jacobian(),
                self.residual_jacobian(values[rows], ordering) / self.widths(ordering),
            )
            information[rows] = pulls @ pulls.mT + self.counts_information(jacobian, prediction.counts[:, None])
        return information

    def inverse(self, information: Array) -> Array:
        """The covariance that a Fisher matrix stands for; huge where nothing constrains the parameters."""
        units = np.outer(self.step, self.step)
        return np.linalg.inv(regularised(information * units)) * units

    def covariance(self, values: Array, ordering: Ordering, extra_information: Real = 0.0) -> Array:
        """At one set of parameters."""
        return self.inverse(self.information(values[None], ordering)[0] + extra_information)
