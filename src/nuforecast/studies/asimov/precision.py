"""Expected errors on the oscillation parameters."""

from typing import Any

import numpy as np
import pandas as pd

from nuforecast.analysis.quantities import HEADLINE, QUANTITIES, expected_errors
from nuforecast.analysis.scenario import confirmed, forecasts, one_thread
from nuforecast.config.loading.load import ConfigLike, load_config
from nuforecast.ordering import Ordering
from nuforecast.results.base import Result, by_truth, number, text_table


def precision(config: ConfigLike) -> Result:
    """One-σ errors and correlations with the ordering known, and the bias if the truth differs from the model."""
    config = load_config(config)
    summary: dict[str, Any] = {}
    rows, correlations = [], []
    with one_thread():
        for truth, scenario in forecasts(config).items():
            fit = confirmed(scenario.likelihood, truth, scenario.asimov, scenario.right)
            values, errors, correlation = expected_errors(scenario, fit.values)
            true = scenario.true_model.config.oscillation.mixing(truth)
            relative = {key: errors[key] / abs(values[key]) if values[key] else np.nan for key in QUANTITIES}
            bias = {key: values[key] - getattr(true, key) for key in QUANTITIES}
            matrix = pd.DataFrame(correlation, list(QUANTITIES), list(QUANTITIES))
            summary[truth] = errors | {
                "values": values,
                "relative": relative,
                "bias": bias,
                "correlation": matrix.to_dict(),
            }
            rows += [(str(truth), key, values[key], errors[key], relative[key], bias[key]) for key in QUANTITIES]
            correlations.append(matrix.rename_axis("parameter").reset_index().assign(truth=str(truth)))

    def error_text(own: dict[str, Any], key: str) -> str:
        if QUANTITIES[key][1] not in config.fit.free:
            return "fixed"
        if np.isnan(own[key]):
            return "not measured"
        pull = own["bias"][key] / own[key]
        return f"± {own[key]:.3g} ({number(100 * own['relative'][key], '.3g')}%)" + (
            f", bias {pull:+.2f} errors" if abs(pull) > 0.01 else ""
        )

    labels = {key: symbol + (" in eV²" if key.endswith("ev2") else "") for key, (symbol, _) in QUANTITIES.items()}
    shown = [
        text_table(
            by_truth(summary), {labels[key]: lambda own, k=key: error_text(own, k) for key in QUANTITIES}, "Error"
        )
    ]
    normal = summary[Ordering.NORMAL]
    if len(measured := [key for key in HEADLINE if np.isfinite(normal[key])]) > 1:
        columns = {QUANTITIES[key][0]: normal["correlation"][key] for key in measured}
        shown.append(
            text_table(
                columns,
                {QUANTITIES[key][0]: lambda c, k=key: f"{c[k]:.2f}" for key in measured},
                "Correlation, true normal",
            )
        )
    tables = {
        "errors": pd.DataFrame(rows, columns=["truth", "parameter", "value", "error", "relative_error", "bias"]),
        "correlations": pd.concat(correlations, ignore_index=True)[["truth", "parameter", *QUANTITIES]],
    }
    notes = ("Errors are one standard deviation, from the curvature of χ² at the Asimov fit, with the ordering known.",)
    return Result("precision", f"Precision of {config.name}", summary, tables, tuple(shown), notes, config)
