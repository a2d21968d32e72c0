"""A config as a statistical problem: the true experiment, the fitted model and the constraints."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from nuforecast.arrays import Array
from nuforecast.config.loading.load import true_config
from nuforecast.config.schema.config import Config
from nuforecast.config.schema.external import External
from nuforecast.errors import FitError, InputError
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.likelihood.constraints import Constraint
from nuforecast.inference.likelihood.statistics import MIN_EXPECTED, STATISTICS
from nuforecast.inference.minimise.minuit import MinuitFit, delta_chi2_of
from nuforecast.inference.minimise.search import Minima, find_minima
from nuforecast.inference.minimise.single import SingleProfile, is_single
from nuforecast.inference.minimise.surface import Surface
from nuforecast.model.experiment import Experiment
from nuforecast.model.oscillator import observed
from nuforecast.ordering import Ordering

_controller = cache(ThreadpoolController)


def one_thread() -> Any:
    """BLAS threads do not help these small matrices, and would make the last digits depend on the machine's cores."""
    return _controller().limit(limits=1, user_api="blas")


def constraint(external: External, ordering: Ordering, centre: float) -> Constraint:
    """A measurement under one ordering. `centre` is used if it has no value of its own."""
    period = 360.0 if external.measures == "delta_cp_deg" else None
    if table := external.table:
        return Constraint.from_table(*table.curve(ordering))
    if quoted := getattr(external, ordering):
        minus, plus = quoted.errors
        if quoted.value < 0 and not period:
            return Constraint(-quoted.value, plus, minus)
        return Constraint(quoted.value, minus, plus, period)
    error = external.error or (external.relative_error or 0) * abs(centre)
    if error == 0:
        raise InputError(f"external: a relative_error on {external.measures} = 0 is no error; give an absolute error")
    return Constraint(centre, error, error, period)


def likelihood_with(model: Experiment, make: Callable[[External, Ordering], Constraint]) -> Likelihood:
    externals = {o: [make(external, o) for external in model.oscillator.externals.values()] for o in Ordering}
    return Likelihood(model, STATISTICS[model.config.fit.statistic], externals)


def require_expectation(model: Experiment, counts: Array, expected: Array) -> None:
    """Counts where the model has none cannot be fitted."""
    for detector, own in zip(model.detectors, model.bins, strict=True):
        if (unexplained := (counts[own] > 0.01) & (expected[own] <= MIN_EXPECTED)).any():
            i = unexplained.argmax()
            low, high = detector.config.bins.edges()[i : i + 2]
            raise InputError(
                f"detector {detector.name}, bin {low:g} to {high:g} MeV: {counts[own][i]:.3g} counts where the fitted "
                "model expects none. Add the missing background, or leave the bin out"
            )


def confirmed(
    likelihood: Likelihood, ordering: Ordering, data: Data, minima: Minima, errors: bool = False
) -> MinuitFit:
    """iminuit's fit from the best of `minima`; an error if it cannot be trusted."""
    fit = MinuitFit(likelihood, ordering, data, minima.values[0], errors)
    if not (fit.valid and np.isfinite(fit.chi2)):
        raise FitError(f"iminuit found no valid minimum for the {ordering} ordering")
    require_within_tables(likelihood, ordering, fit.values)
    return fit


def require_within_tables(likelihood: Likelihood, ordering: Ordering, values: Array) -> None:
    if not likelihood.has_tables(ordering):
        return
    for name, curve, residual in likelihood.external_residuals(values, ordering):
        if not curve.covers(residual):
            raise InputError(
                f"external.{name}.table does not reach the {ordering} fit at {curve.best + residual:.4g}; extend it"
            )


@dataclass(frozen=True)
class Scenario:
    """One truth: what it predicts, and the χ² that would be fitted to it."""

    truth: Ordering
    true_model: Experiment
    true_values: Array
    likelihood: Likelihood
    recentred: bool = False  # whether the constraints move onto `true_values`, as they must after a fit

    @cached_property
    def expected(self) -> Array:
        counts = self.true_model.predict(self.true_values[None], self.truth).counts[0].clip(0)
        if (model := self.likelihood.model) is not self.true_model:
            require_expectation(model, counts, model.asimov(self.truth).counts[0])
        return counts

    @cached_property
    def asimov(self) -> Data:
        data = self.likelihood.nominal_data(self.expected)
        return (
            replace(data, shifts=self.likelihood.residuals(self.true_values[None], self.truth)[0])
            if self.recentred
            else data
        )

    @cached_property
    def start(self) -> Array:
        """The true parameters, if the fitted model has them."""
        model = self.likelihood.model
        return self.true_values if model is self.true_model else model.nominal(self.truth)

    def surface(self, ordering: Ordering) -> Surface:
        return Surface(self.likelihood, ordering, self.start, self.expected)

    @cached_property
    def right(self) -> Minima:
        """The true ordering's minima on the Asimov data. If the truth itself fits perfectly, it is the only one."""
        start = self.start[None]
        chi2, _ = self.likelihood.evaluate(start, self.asimov, self.truth)
        if chi2[0] < 1e-7 and not self.likelihood.has_tables(self.truth):
            return Minima(np.zeros(1, dtype=int), start, np.zeros(1), np.ones(1, dtype=bool))
        return find_minima(self.surface(self.truth), self.asimov)

    @cached_property
    def wrong(self) -> Minima:
        return find_minima(self.surface(self.truth.other), self.asimov)

    def minima(self, ordering: Ordering) -> Minima:
        return self.right if ordering == self.truth else self.wrong

    def fits(self) -> dict[Ordering, MinuitFit]:
        return {o: confirmed(self.likelihood, o, self.asimov, self.minima(o)) for o in Ordering}

    def delta_chi2(self) -> float:
        """The Asimov Δχ² from the batched profiler alone, which scans use."""
        # A kink in a constraint would cost the interpolation its last digit.
        if is_single(self.likelihood) and all(c.is_parabola for own in self.likelihood.externals.values() for c in own):
            best = SingleProfile(self.likelihood, self.expected).fit(self.asimov)
        else:
            best = {ordering: self.minima(ordering) for ordering in Ordering}
        if not all(minima.converged[0] for minima in best.values()):
            return delta_chi2_of(self.fits())  # iminuit finishes the job, or says that it cannot
        for ordering, minima in best.items():
            require_within_tables(self.likelihood, ordering, minima.values[0])
        return float(best[Ordering.INVERTED].chi2[0] - best[Ordering.NORMAL].chi2[0])


def forecasts(config: Config, true: Config | None = None) -> dict[Ordering, Scenario]:
    """A scenario for each truth. The data come from `true`, by default the config with its `truth` applied."""
    model = Experiment(config)
    true_model = Experiment(true or true_config(config)) if true or config.truth else model

    def scenario(truth: Ordering) -> Scenario:
        def centred(external: External, ordering: Ordering) -> Constraint:
            value = float(observed(external.measures, true_model.config.oscillation.mixing(truth), truth))
            curve = constraint(external, ordering, value)
            if external.is_published and external.centre == "truth":
                # Both orderings' curves move together, because the gap between them is what carries information.
                return curve.moved(value - constraint(external, truth, value).best)
            return curve

        return Scenario(truth, true_model, true_model.nominal(truth), likelihood_with(model, centred))

    return {truth: scenario(truth) for truth in Ordering}
