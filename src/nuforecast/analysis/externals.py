"""Outside measurements as constraints: on the truth in a forecast, and as measured in a fit to data."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from nuforecast.arrays import Array
from nuforecast.config.schema.external import External
from nuforecast.errors import InputError
from nuforecast.inference.likelihood.chi2 import Likelihood
from nuforecast.inference.likelihood.constraints import Constraint
from nuforecast.inference.likelihood.statistics import STATISTICS
from nuforecast.model.experiment import Experiment
from nuforecast.model.survival.oscillator import DELTA, SEARCHED, observed
from nuforecast.ordering import Ordering
from nuforecast.physics.oscillation import OBSERVABLES, Mixing


def _constraint(external: External, ordering: Ordering, centre: float) -> Constraint:
    """A measurement under one ordering. `centre` is used unless it is published."""
    period = 360.0 if external.measures == DELTA else None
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


def _likelihood(model: Experiment, make: Callable[[str, External, Ordering], Constraint]) -> Likelihood:
    externals = {
        ordering: [
            replace(make(name, external, ordering), is_past_data=external.is_past_data)
            for name, external in model.oscillator.externals.items()
        ]
        for ordering in Ordering
    }
    return Likelihood(model, STATISTICS[model.config.fit.statistic], externals)


def forecast_likelihood(model: Experiment, truth: Ordering, true_mixing: Mixing) -> Likelihood:
    def centred(_: str, external: External, ordering: Ordering) -> Constraint:
        value = float(observed(external.measures, true_mixing, truth))
        curve = _constraint(external, ordering, value)
        if external.is_published and not external.is_past_data:
            # Both orderings' curves move together, because the gap between them is what carries information. Which of
            # them the real data happened to prefer carries none.
            return curve.moved(value - _constraint(external, truth, value).best).levelled()
        return curve

    return _likelihood(model, centred)


def measured_likelihood(model: Experiment) -> Likelihood:
    def as_measured(name: str, external: External, ordering: Ordering) -> Constraint:
        if external.value is not None:
            return _constraint(
                external, ordering, external.value if external.measures == DELTA else abs(external.value)
            )
        if not external.is_published and OBSERVABLES[external.measures].parameter == SEARCHED:
            raise InputError(
                f"external.{name} needs the value that was measured, since the config's {external.measures} differs "
                f"between the orderings. Give it as external.{name}.value, or remove the entry with null"
            )
        return _constraint(
            external, ordering, float(observed(external.measures, model.config.oscillation.mixing(ordering), ordering))
        )

    return _likelihood(model, as_measured)


def external_residuals(
    model: Experiment, likelihood: Likelihood, ordering: Ordering, values: Array
) -> Iterator[tuple[str, Constraint, float]]:
    """Each external's name, curve and residual, at one set of parameters."""
    residuals = likelihood.residuals(values[None], ordering)[0, len(likelihood.priors) :]
    return zip(model.oscillator.externals, likelihood.externals[ordering], residuals, strict=True)
