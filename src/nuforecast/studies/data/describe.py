"""One ordering's fit to data, as the fields of its record."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import chdtrc

from nuforecast.analysis.curves import Profiler
from nuforecast.analysis.externals import external_residuals
from nuforecast.analysis.measured import Measurement
from nuforecast.analysis.quantities import FITTED, model_parameters, quantities
from nuforecast.analysis.status import fit_status
from nuforecast.arrays import Array
from nuforecast.inference.minimise.descent import Minima
from nuforecast.inference.minimise.minuit import MinuitFit
from nuforecast.model.experiment import Experiment
from nuforecast.model.survival.oscillator import SEARCHED
from nuforecast.ordering import Ordering


def _errors_by_profile(measurement: Measurement, best: MinuitFit, minima: Minima, index: int) -> tuple[float, float]:
    """Where χ² has risen by one, for a parameter that Minos has not done, such as one at its bound."""
    profiler = Profiler(best.likelihood, best.ordering, measurement.data, minima[:1], index)
    crossings = profiler.resolved(profiler.at(profiler.span()), np.ones(1)).crossings(profiler.least, 1) - profiler.best
    return crossings[crossings < 0].max(initial=-np.inf), crossings[crossings > 0].min(initial=np.inf)


def _minos(measurement: Measurement, best: MinuitFit, minima: Minima) -> dict[str, dict[str, Any]]:
    """The errors; and where a bound comes before χ² has risen by one, that bound in place of the error."""
    model = measurement.model
    found: dict[str, dict[str, Any]] = {"minos": {}, "minos_bounds": {}}
    for key, name in (FITTED | {name: name for name in model_parameters(model)}).items():
        if name in model.names:
            index = model.names.index(name)
            errors = np.array(best.minos.get(index) or _errors_by_profile(measurement, best, minima, index))
            bounds = np.where(np.isinf(errors), [best.likelihood.low[index], best.likelihood.high[index]], np.nan)
            sign = best.ordering.sign if name == SEARCHED else 1
            found["minos"][key] = sign * errors[::sign]
            found["minos_bounds"] |= {key: sign * bounds[::sign]} if np.isinf(errors).any() else {}
    return found


def _pulls(model: Experiment, best: MinuitFit, covariance: Array) -> Iterator[tuple[str, dict[str, Any]]]:
    for parameter, value, variance in zip(model.parameters, best.values, covariance.diagonal(), strict=True):
        if not parameter.of_interest:
            yield parameter.name, {"pull": value, "error": np.sqrt(variance), "constrained": parameter.constrained}
    for name, curve, residual in external_residuals(model, best.likelihood, best.ordering, best.values):
        pull = residual / (curve.plus if residual > 0 else curve.minus)
        yield f"external.{name}", {"pull": pull, "error": None, "constrained": True}


def _minimum(model: Experiment, ordering: Ordering, values: Array, chi2: float) -> dict[str, float]:
    mixing = model.oscillator.mixing(values, ordering)
    return {
        "dm2_32_ev2": float(np.squeeze(mixing.dm2_32_ev2)),
        "dm2_21_ev2": float(np.squeeze(mixing.dm2_21_ev2)),
        "chi2": chi2,
    }


def described(measurement: Measurement, wider: Measurement, best: MinuitFit, minima: Minima) -> dict[str, Any]:
    model, ordering, covariance = measurement.model, best.ordering, best.covariance
    assert covariance is not None
    quoted = quantities(model, best.values, covariance, ordering)
    freedom = measurement.data.counts.shape[1] + best.likelihood.constraints - len(best.values)
    outside = measurement.better_outside(wider, ordering, best.chi2)
    own_parameters = {
        name: {"value": best.values[i], "error": np.sqrt(covariance[i, i]) or None}
        for name, i in model_parameters(model).items()
    }
    return (
        fit_status(model, best)
        | _minos(measurement, best, minima)
        | {
            "values": quoted.values,
            "errors": quoted.errors,
            "pulls": dict(_pulls(model, best, covariance)),
            "ndf": freedom,
            "p_goodness_of_fit": chdtrc(freedom, max(best.chi2, 0)) if freedom > 0 else None,
            "minima": [_minimum(model, ordering, *each) for each in zip(minima.values, minima.chi2, strict=True)],
        }
        | ({"model_parameters": own_parameters} if own_parameters else {})
        | ({"better_outside": _minimum(model, ordering, outside.values[0], outside.chi2[0])} if outside else {})
    )
