"""What a user should know about a fit besides its numbers."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from nuforecast.arrays import Array
from nuforecast.inference.minimise.minuit import MinuitFit
from nuforecast.model.experiment import Experiment
from nuforecast.model.survival.oscillator import COS_DELTA, SEARCHED
from nuforecast.ordering import Ordering


def fitted_dm2(model: Experiment, values: Array, ordering: Ordering) -> Array:
    """Δm²32 with its sign for each row, whether or not it is free."""
    return np.zeros(len(values)) + np.ravel(model.oscillator.mixing(values, ordering).dm2_32_ev2)


def fit_status(model: Experiment, fit: MinuitFit) -> dict[str, Any]:
    at_bound = [name for name, hit in zip(model.names, fit.at_bound, strict=True) if hit]
    return {
        "chi2": fit.chi2,
        "dm2_32_ev2": fitted_dm2(model, fit.values[None], fit.ordering)[0],
        "valid": fit.valid,
        "at_bound": at_bound,
        "on_window_edge": SEARCHED in at_bound,
    }


def status_notes(status: dict[str, Any], which: str) -> Iterator[str]:
    if status["on_window_edge"]:
        yield f"{which} lies on the edge of fit.dm2_window_ev2, so the result depends on that window."
    if others := [name for name in status["at_bound"] if name not in (SEARCHED, COS_DELTA)]:
        yield f"{which} has {', '.join(others)} at a bound."


def external_notes(model: Experiment) -> Iterator[str]:
    for name, external in model.config.external.items():
        if name not in model.oscillator.externals:
            yield f"external.{name} is not used, because the fit holds {external.measures} fixed."
        elif external.is_published and external.centre == "published":
            yield (
                f"external.{name} keeps its published values, so the result depends on how far the assumed "
                "truth is from them."
            )
