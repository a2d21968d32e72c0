"""The oscillation parameters as people quote them, with their errors."""

from typing import Any

import numpy as np

from nuforecast.analysis.scenario import Scenario
from nuforecast.arrays import Array
from nuforecast.model.experiment import Experiment
from nuforecast.model.survival.oscillator import COS_DELTA, SEARCHED
from nuforecast.ordering import Ordering

# Each reported quantity: its symbol, and the parameter that must be free for it to be measured.
QUANTITIES = {
    "dm2_31_ev2": ("Δm²31", SEARCHED),
    "dm2_21_ev2": ("Δm²21", "dm2_21"),
    "sin2_theta12": ("sin²θ12", "sin2_theta12"),
    "sin2_theta13": ("sin²θ13", "sin2_theta13"),
    "dm2_32_ev2": ("Δm²32", SEARCHED),
}
EV2_EXPONENTS = {"dm2_31_ev2": -3, "dm2_32_ev2": -3, "dm2_21_ev2": -5}  # the units that people quote
HEADLINE = tuple(QUANTITIES)[:4]


def quantities(
    model: Experiment, values: Array, covariance: Array, ordering: Ordering
) -> tuple[dict[str, float], dict[str, Any], Array]:
    """Values, errors and correlations of `QUANTITIES`. An error is NaN if fixed, or wider than the allowed range."""
    steps = np.array([parameter.step for parameter in model.parameters])
    mixing, _ = model.oscillator.mixing(values + np.vstack([0 * steps, np.diag(steps)]), ordering)
    table = np.hstack([np.broadcast_to(getattr(mixing, key), (len(values) + 1, 1)) for key in QUANTITIES])
    slopes = (table[1:] - table[0]) / steps[:, None]  # exact: all are linear in the parameters
    projected = slopes.T @ covariance @ slopes
    ranges = {parameter.name: parameter.high - parameter.low for parameter in model.parameters}
    errors = np.sqrt(projected.diagonal().clip(0))
    errors = np.where(
        (errors > 0) & (errors < [ranges.get(name, 0) for _, name in QUANTITIES.values()]), errors, np.nan
    )
    return (
        dict(zip(QUANTITIES, table[0], strict=True)),
        dict(zip(QUANTITIES, errors, strict=True)),
        projected / np.outer(errors, errors),
    )


def expected_errors(scenario: Scenario, values: Array | None = None) -> tuple[dict[str, float], dict[str, Any], Array]:
    """`quantities` from the Fisher matrix at the true ordering's Asimov fit."""
    likelihood, model = scenario.likelihood, scenario.likelihood.model
    values = scenario.right.values[0] if values is None else values
    # These two are limited by their ranges alone, which a matrix can know only as a uniform distribution's variance.
    ranges = [12 / (p.high - p.low) ** 2 if p.name in (COS_DELTA, "sin2_theta23") else 0 for p in model.parameters]
    covariance = likelihood.covariance(values, scenario.truth, np.diag(ranges))
    return quantities(model, values, covariance, scenario.truth)
