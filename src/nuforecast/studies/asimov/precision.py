"""Expected errors on the oscillation parameters."""

import numpy as np
import pandas as pd

from nuforecast.analysis.quantities import QUANTITIES, expected_errors
from nuforecast.analysis.scenario import confirmed, forecasts, one_thread
from nuforecast.config.loading.load import ConfigLike, load_config
from nuforecast.results.record import sides
from nuforecast.results.records.asimov import PrecisionResult, TruthPrecision
from nuforecast.studies.arguments import checked


@checked
def precision(config: ConfigLike) -> PrecisionResult:
    """One-σ errors and correlations with the ordering known, and the bias if the truth differs from the model."""
    config = load_config(config)
    found, rows, correlations = {}, [], []
    with one_thread():
        for truth, scenario in forecasts(config).items():
            fit = confirmed(scenario.likelihood, truth, scenario.asimov, scenario.right)
            values, errors, correlation = expected_errors(scenario, fit.values)
            true = scenario.true_model.config.oscillation.mixing(truth)
            relative = {key: errors[key] / abs(values[key]) if values[key] else np.nan for key in QUANTITIES}
            bias = {key: values[key] - getattr(true, key) for key in QUANTITIES}
            matrix = pd.DataFrame(correlation, list(QUANTITIES), list(QUANTITIES))
            found[truth] = TruthPrecision.of(
                errors | {"values": values, "relative": relative, "bias": bias, "correlation": matrix.to_dict()}
            )
            rows += [(str(truth), key, values[key], errors[key], relative[key], bias[key]) for key in QUANTITIES]
            correlations.append(matrix.rename_axis("parameter").reset_index().assign(truth=str(truth)))
    tables = {
        "errors": pd.DataFrame(rows, columns=["truth", "parameter", "value", "error", "relative_error", "bias"]),
        "correlations": pd.concat(correlations, ignore_index=True)[["truth", "parameter", *QUANTITIES]],
    }
    return PrecisionResult(**sides(found), tables=tables, config=config)
