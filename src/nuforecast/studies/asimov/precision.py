"""Expected errors on the oscillation parameters."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from nuforecast.analysis.quantities import QUANTITIES, local_covariance, model_parameters, quantities, spreads
from nuforecast.analysis.scenario import Scenario, forecasts
from nuforecast.analysis.threads import one_thread
from nuforecast.arrays import Array
from nuforecast.config.loading.load import ConfigLike, load_config
from nuforecast.results.record import sides
from nuforecast.results.records.asimov import PrecisionResult, TruthPrecision
from nuforecast.studies.arguments import checked

_AT_BOUND = 0.01  # in errors: χ² is too flat at an Asimov fit to place it more exactly


def _model_errors(scenario: Scenario, values: Array, covariance: Array) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, i in model_parameters(scenario.model).items():
        parameter, error = scenario.model.parameters[i], np.sqrt(covariance[i, i])
        room = min(values[i] - parameter.low, parameter.high - values[i])
        at_bound = room < _AT_BOUND * min(error, parameter.step)
        measured = not at_bound and error < parameter.high - parameter.low
        yield (
            name,
            {
                "value": values[i],
                "error": error if measured else None,
                "at_bound": at_bound,
                "near_bound": room < error,
            },
        )


@checked
def precision(config: ConfigLike) -> PrecisionResult:
    """With the ordering known: local errors and correlations, the spread of global fits, and any bias from `truth`."""
    config = load_config(config)
    found, rows, correlations, model_rows = {}, [], [], []
    with one_thread():
        for truth, scenario in forecasts(config).items():
            best = scenario.fit(truth).values
            covariance = local_covariance(scenario, best)
            local = quantities(scenario.model, best, covariance, truth)
            own = dict(_model_errors(scenario, best, covariance))
            values, errors, (spread, p_right) = local.values, local.errors, spreads(scenario)
            true = scenario.true_model.config.oscillation.mixing(truth)
            relative = {key: errors[key] / abs(values[key]) if values[key] else np.nan for key in QUANTITIES}
            bias = {key: values[key] - getattr(true, key) for key in QUANTITIES}
            matrix = pd.DataFrame(local.correlation, list(QUANTITIES), list(QUANTITIES))
            found[truth] = TruthPrecision.of(
                errors
                | {"values": values, "relative": relative, "bias": bias, "correlation": matrix.to_dict()}
                | {"spread": spread, "p_right_minimum": p_right}
                | ({"model_parameters": own} if own else {})
            )
            model_rows += [{"truth": str(truth), "parameter": name, **row} for name, row in own.items()]
            rows += [
                (str(truth), key, values[key], errors[key], relative[key], bias[key], spread[key]) for key in QUANTITIES
            ]
            correlations.append(matrix.rename_axis("parameter").reset_index().assign(truth=str(truth)))
    tables = {
        "errors": pd.DataFrame(
            rows, columns=["truth", "parameter", "value", "error", "relative_error", "bias", "spread"]
        ),
        "correlations": pd.concat(correlations, ignore_index=True)[["truth", "parameter", *QUANTITIES]],
    }
    if model_rows:
        tables["model_parameters"] = pd.DataFrame(model_rows).astype({"error": float})
    return PrecisionResult(**sides(found), tables=tables, config=config)
