"""Expected errors on the oscillation parameters."""

import numpy as np
import pandas as pd

from nuforecast.analysis.quantities import QUANTITIES, local_errors, spreads
from nuforecast.analysis.scenario import forecasts
from nuforecast.analysis.threads import one_thread
from nuforecast.config.loading.load import ConfigLike, load_config
from nuforecast.results.record import sides
from nuforecast.results.records.asimov import PrecisionResult, TruthPrecision
from nuforecast.studies.arguments import checked


@checked
def precision(config: ConfigLike) -> PrecisionResult:
    """With the ordering known: local errors and correlations, the spread of global fits, and any bias from `truth`."""
    config = load_config(config)
    found, rows, correlations = {}, [], []
    with one_thread():
        for truth, scenario in forecasts(config).items():
            local = local_errors(scenario, scenario.fit(truth).values)
            values, errors, (spread, p_right) = local.values, local.errors, spreads(scenario)
            true = scenario.true_model.config.oscillation.mixing(truth)
            relative = {key: errors[key] / abs(values[key]) if values[key] else np.nan for key in QUANTITIES}
            bias = {key: values[key] - getattr(true, key) for key in QUANTITIES}
            matrix = pd.DataFrame(local.correlation, list(QUANTITIES), list(QUANTITIES))
            found[truth] = TruthPrecision.of(
                errors
                | {"values": values, "relative": relative, "bias": bias, "correlation": matrix.to_dict()}
                | {"spread": spread, "p_right_minimum": p_right}
            )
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
    return PrecisionResult(**sides(found), tables=tables, config=config)
