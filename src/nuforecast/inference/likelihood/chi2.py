"""The one χ², for Asimov, toy and measured data alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nuforecast.arrays import Array, Real
from nuforecast.inference.likelihood import bin_to_bin
from nuforecast.inference.likelihood.constraints import Constraint
from nuforecast.inference.likelihood.statistics import MIN_EXPECTED, Statistic
from nuforecast.inference.minimise.newton import regularised
from nuforecast.model.experiment import Experiment
from nuforecast.ordering import Ordering


@dataclass(frozen=True)
class Data:
    """Data sets, one in each row: counts, and how far the centre of every constraint lies from its nominal place."""

    counts: Array  # (rows, bins)
    shifts: Array  # (rows, constraints): the constrained pulls, then the externals in their own units
    bin_shifts: Array  # (rows, bin-to-bin pulls), in σ; no columns without bin-to-bin errors

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, rows: Any) -> "Data":
        return Data(self.counts[rows], self.shifts[rows], self.bin_shifts[rows])


class Likelihood:
    """χ² = statistic + bin-to-bin errors, profiled in closed form + constraints."""

    def __init__(
        self, model: Experiment, statistic: Statistic, externals: Mapping[Ordering, Sequence[Constraint]]
    ) -> None:
        self.model, self.statistic, self.externals = model, statistic, externals
        self.priors = np.flatnonzero([parameter.constrained for parameter in model.parameters])
        self.low, self.high, self.step = (
            np.array([getattr(parameter, name) for parameter in model.parameters]) for name in ("low", "high", "step")
        )
        self.bin_errors = model.bin_errors
        self.bin_pulls = self.bin_errors.pulls if self.bin_errors else 0
        self.constraints = len(self.priors) + len(externals[Ordering.NORMAL])

    def nominal_data(self, counts: Array) -> Data:
        """These counts, with every constraint at its nominal centre."""
        return Data(counts[None].astype(float), np.zeros((1, self.constraints)), np.zeros((1, self.bin_pulls)))

    def widths(self, ordering: Ordering) -> Array:
        return np.array([1.0] * len(self.priors) + [external.width for external in self.externals[ordering]])

    def residuals(self, values: Array, ordering: Ordering) -> tuple[Array, Array]:
        """Each constrained quantity minus its nominal centre, and the externals' slopes in the first parameters."""
        if not self.externals[ordering]:
            return values[:, self.priors], np.zeros((len(values), 0, 0))
        seen, slopes = self.model.oscillator.observe(values, ordering)
        return np.hstack([values[:, self.priors], seen - [c.best for c in self.externals[ordering]]]), slopes

    def external_residuals(self, values: Array, ordering: Ordering) -> Iterator[tuple[str, Constraint, float]]:
        """Each external's name, curve and residual, at one set of parameters."""
        residuals = self.residuals(values[None], ordering)[0][0, len(self.priors) :]
        return zip(self.model.oscillator.externals, self.externals[ordering], residuals, strict=True)

    def has_tables(self, ordering: Ordering) -> bool:
        return any(external.spline is not None for external in self.externals[ordering])

    def residual_jacobian(self, values: Array, ordering: Ordering) -> Array:
        """(rows, parameters, constraints)."""
        jacobian = np.zeros((*values.shape, self.constraints))
        jacobian[:, self.priors, np.arange(len(self.priors))] = 1
        _, slopes = self.residuals(values, ordering)
        jacobian[:, : slopes.shape[1], len(self.priors) :] = slopes
        return jacobian

    def bin_factors(self, expected: Array, data: Data) -> tuple[Array, Array]:
        """The best factor on each bin from its bin-to-bin errors, and their pulls."""
        if not self.bin_errors:
            return np.ones(1), np.zeros((max(len(expected), len(data)), 0))
        return bin_to_bin.profiled(self.bin_errors, self.statistic, data.counts, expected, data.bin_shifts)

    def counts_chi2(self, expected: Array, data: Data) -> tuple[Array, Array]:
        """The χ² of the counts, (rows,), and its slopes in the expectations, (rows, bins)."""
        live = expected > MIN_EXPECTED
        mu = np.maximum(expected, MIN_EXPECTED)
        factor, pulls = self.bin_factors(mu, data)
        mu = np.maximum(mu * factor, MIN_EXPECTED) if self.bin_errors else mu
        chi2 = self.statistic.chi2(data.counts, mu).sum(axis=1) + np.einsum("rb,rb->r", pulls, pulls)
        return chi2, self.statistic.slope(data.counts, mu) * (factor * live)

    def evaluate(self, values: Array, data: Data, ordering: Ordering, exact: bool = True) -> tuple[Array, Array]:
        """χ² and its gradient, for each row of parameters on the same row of data."""
        chi2, gradient = np.empty(len(values)), np.empty(values.shape)
        for rows in self.model.batches(len(values)):
            prediction = self.model.predict(values[rows], ordering, exact=exact, slopes=True)
            chi2[rows], slopes = self.counts_chi2(prediction.counts, data[rows])
            gradient[rows] = prediction.gradient(slopes)
        residuals, seen_slopes = self.residuals(values, ordering)
        residuals = residuals - data.shifts
        pulls = residuals[:, : len(self.priors)]
        chi2 += np.einsum("rp,rp->r", pulls, pulls)
        gradient[:, self.priors] += 2 * pulls
        for i, external in enumerate(self.externals[ordering]):
            penalty, slope = external.penalty(residuals[:, len(self.priors) + i])
            chi2 += penalty
            gradient[:, : seen_slopes.shape[1]] += slope[:, None] * seen_slopes[:, :, i]
        return chi2, gradient

    def weigh(self, changes: Array, expected: Array) -> Array:
        """The inverse covariance of counts about `expected`, applied along the last axis of `changes`."""
        expected = np.maximum(expected, MIN_EXPECTED)
        return bin_to_bin.weighed(self.bin_errors, changes, expected) if self.bin_errors else changes / expected

    def covariance(self, values: Array, ordering: Ordering, extra_information: Real = 0.0) -> Array:
        """The inverse Fisher matrix at one set of parameters; huge where nothing constrains them."""
        units = np.outer(self.step, self.step)
        information = self.information(values[None], ordering)[0] + extra_information
        return np.linalg.inv(regularised(information * units)) * units

    def information(self, values: Array, ordering: Ordering, exact: bool = True) -> Array:
        """The Fisher matrix (rows, parameters, parameters): half the Hessian of χ², as expected at `values`."""
        pulls = self.residual_jacobian(values, ordering) / self.widths(ordering)
        information = pulls @ pulls.mT
        for rows in self.model.batches(len(values)):
            prediction = self.model.predict(values[rows], ordering, exact=exact, slopes=True)
            jacobian = prediction.jacobian()
            information[rows] += jacobian @ self.weigh(jacobian, prediction.counts[:, None]).mT
        return information
