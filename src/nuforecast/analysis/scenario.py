"""A config as a statistical problem: the true experiment, the fitted model and the constraints."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nuforecast.analysis.externals import external_residuals, forecast_likelihood
from nuforecast.arrays import Array
from nuforecast.config.loading.load import true_config
from nuforecast.config.schema.config import WIDEST_WINDOW_EV2, Config
from nuforecast.errors import FitError, InputError
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.likelihood.statistics import MIN_EXPECTED
from nuforecast.inference.minimise.descent import Minima
from nuforecast.inference.minimise.minuit import MinuitFit, migrad
from nuforecast.inference.minimise.search import find_minima
from nuforecast.inference.minimise.single import is_single, single_fit
from nuforecast.inference.minimise.surface import Surface
from nuforecast.inference.toys.law import Law, delta_chi2_law
from nuforecast.model.experiment import Experiment
from nuforecast.model.survival.oscillator import Ranges
from nuforecast.ordering import Ordering

_REACHES = (1.29, 2.0, np.inf)  # a forecast searches from the true |Δm²32| over this factor, up and down
_PERFECT_FIT, _NO_GAIN = 1e-7, 1e-3  # in χ²


def require_expectation(model: Experiment, counts: Array, expected: Array) -> None:
    """Counts where the model has none cannot be fitted."""
    for data_set, bins in zip(model.data_sets, model.bins, strict=True):
        if (unexplained := (counts[bins] > 0.01) & (expected[bins] <= MIN_EXPECTED)).any():
            i = unexplained.argmax()
            low, high = data_set.detector.bins.edges()[i : i + 2]
            raise InputError(
                f"detector {data_set.name}, bin {low:g} to {high:g} MeV: {counts[bins][i]:.3g} counts where the fitted "
                "model expects none. Add the missing background, or leave the bin out"
            )


def require_within_tables(model: Experiment, likelihood: Likelihood, ordering: Ordering, values: Array) -> None:
    for name, curve, residual in (
        external_residuals(model, likelihood, ordering, values) if likelihood.has_tables(ordering) else ()
    ):
        if not curve.covers(residual):
            raise InputError(
                f"external.{name}.table does not reach the {ordering} fit, which lies {abs(residual):.3g} from its "
                f"minimum; extend it"
            )


def confirmed(
    model: Experiment,
    likelihood: Likelihood,
    ordering: Ordering,
    data: Data,
    minima: Minima,
    errors: Sequence[int] | None = None,
) -> MinuitFit:
    """iminuit's fit from the best of `minima`; an error if it cannot be trusted."""
    fit = migrad(likelihood, ordering, data, minima.values[0], errors)
    if not (fit.valid and np.isfinite(fit.chi2)):
        raise FitError(f"iminuit found no valid minimum for the {ordering} ordering")
    require_within_tables(model, likelihood, ordering, fit.values)
    return fit


@dataclass(frozen=True)
class Scenario:
    """One truth: what it predicts, and the χ² that would be fitted to it."""

    truth: Ordering
    true_model: Experiment
    true_values: Array
    model: Experiment
    likelihood: Likelihood
    recentred: bool = False  # whether the constraints move onto `true_values`, as they must after a fit
    rough: bool = False  # whether its minima stay in single precision

    @cached_property
    def expected(self) -> Array:
        true, is_nominal = self.true_model, np.array_equal(self.true_values, self.true_model.nominal(self.truth))
        prediction = true.asimov(self.truth) if is_nominal else true.predict(self.true_values[None], self.truth)
        counts = prediction.counts[0].clip(0)
        if self.model is not self.true_model:
            require_expectation(self.model, counts, self.model.asimov(self.truth).counts[0])
        return counts

    @cached_property
    def asimov(self) -> Data:
        data = self.likelihood.nominal_data(self.expected)
        if not self.recentred:
            return data
        residuals = self.likelihood.residuals(self.true_values[None], self.truth)
        return replace(data, shifts=residuals * self.likelihood.fluctuating())

    @cached_property
    def start(self) -> Array:
        """The true parameters, as far as the fitted model has them."""
        true = dict(zip(self.true_model.names, self.true_values, strict=True))
        values = [true.get(*item) for item in zip(self.model.names, self.model.nominal(self.truth), strict=True)]
        return np.clip(values, self.likelihood.low, self.likelihood.high)

    def _search(self, ordering: Ordering) -> Minima:
        return find_minima(
            Surface(self.likelihood, ordering, self.start, self.expected), self.asimov, polish=not self.rough
        )

    @cached_property
    def _perfect(self) -> Minima | None:
        """The truth itself, if nothing can fit the Asimov data better."""
        at_start = self.start[None], self.asimov, self.truth
        gave_the_counts = self.model is self.true_model and np.array_equal(self.start, self.true_values)
        chi2 = self.likelihood.penalties(*at_start)[0] if gave_the_counts else self.likelihood.chi2(*at_start)
        if chi2[0] < _PERFECT_FIT and not self.likelihood.has_tables(self.truth):
            return Minima(np.zeros(1, dtype=int), self.start[None], np.zeros(1), np.ones(1, dtype=bool))
        return None

    @cached_property
    def right(self) -> Minima:
        """The true ordering's minima on the Asimov data. A perfect fit is the only one."""
        return self._perfect or self._search(self.truth)

    @cached_property
    def wrong(self) -> Minima:
        return self._search(self.truth.other)

    def minima(self, ordering: Ordering) -> Minima:
        return self.right if ordering == self.truth else self.wrong

    def fit(self, ordering: Ordering) -> MinuitFit:
        return confirmed(self.model, self.likelihood, ordering, self.asimov, self.minima(ordering))

    @cached_property
    def _basins(self) -> dict[Ordering, Minima]:
        """Each ordering's minima on the Asimov data by the quickest way, which scans use. iminuit only steps in."""
        externals = self.likelihood.externals.values()
        # A kink in a constraint would cost the interpolation its last digit.
        if is_single(self.likelihood) and all(external.is_parabola for each in externals for external in each):
            return {
                o: self._perfect if o == self.truth and self._perfect else single_fit(self.likelihood, o, self.asimov)
                for o in Ordering
            }
        basins = {ordering: self.minima(ordering) for ordering in Ordering}
        for ordering, minima in basins.items():
            if not minima.converged[0]:
                fit = self.fit(ordering)
                basins[ordering] = replace(minima[:1], values=fit.values[None], chi2=np.array([fit.chi2]))
            require_within_tables(self.model, self.likelihood, ordering, basins[ordering].values[0])
        return basins

    @property
    def best(self) -> dict[Ordering, Minima]:
        return {ordering: minima[:1] for ordering, minima in self._basins.items()}

    def delta_chi2(self) -> float:
        return float(self.best[Ordering.INVERTED].chi2[0] - self.best[Ordering.NORMAL].chi2[0])

    @cached_property
    def law(self) -> Law:
        """Of Δχ² in favour of the truth."""
        return delta_chi2_law(self.likelihood, self.truth, self.asimov, self._basins)

    @property
    def on_window_edge(self) -> bool:
        """Whether a fit stops at an end of the window of |Δm²32|, and might do better beyond."""
        if (searched := self.model.searched) is None:
            return False
        low, high = self.model.nodes[[1, -2]]
        return any(fit.chi2[0] > _NO_GAIN and not low < fit.values[0, searched] < high for fit in self.best.values())


def scenarios_within(
    config: Config, true: Config, reach: float = _REACHES[0], rough: bool = False
) -> dict[Ordering, Scenario]:
    """A scenario for each truth, with a window that reaches so far from the truth. Nothing is fitted yet."""
    sizes = [abs(true.oscillation.mixing(truth).dm2_32_ev2) for truth in Ordering]
    ranges = Ranges.of(config, true.oscillation.dm2_21_ev2)
    (low, high), (lowest, highest) = ranges.dm2_32_ev2, WIDEST_WINDOW_EV2
    window = max(min(low, min(sizes) / reach), lowest), min(max(high, max(sizes) * reach), highest)
    model = Experiment(config, replace(ranges, dm2_32_ev2=window, rounded_up=rough))
    true_model = model if true is config else Experiment(true, model.ranges)
    return {
        truth: Scenario(
            truth,
            true_model,
            true_model.nominal(truth),
            model,
            forecast_likelihood(model, truth, true.oscillation.mixing(truth)),
            rough=rough,
        )
        for truth in Ordering
    }


def forecasts(
    config: Config, true: Config | None = None, *, truths: Sequence[Ordering] = tuple(Ordering), rough: bool = False
) -> dict[Ordering, Scenario]:
    """A scenario for each of `truths`. The data come from `true`, by default the config with its `truth` applied.

    A window that hid the wrong ordering's best fit would feign sensitivity, so it grows until no fit touches it.
    `rough` ones are for maps: see "Maps" in docs/numerics.md.
    """
    true = true or true_config(config)
    for reach in _REACHES:
        both = scenarios_within(config, true, reach, rough)
        scenarios = {truth: each for truth, each in both.items() if truth in truths}
        if not any(scenario.on_window_edge for scenario in scenarios.values()):
            break
    return scenarios
