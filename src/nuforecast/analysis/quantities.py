"""The oscillation parameters as people quote them, with their errors and their spread."""

from dataclasses import dataclass

import numpy as np

from nuforecast.analysis.scenario import Scenario
from nuforecast.arrays import Array
from nuforecast.inference.toys.law import Law, parameter_scatter
from nuforecast.model.experiment import Experiment
from nuforecast.model.survival.oscillator import SEARCHED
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
FITTED = {key: name for key, (_, name) in QUANTITIES.items() if key.startswith(name)}  # parameters of the fit too


@dataclass(frozen=True)
class Quantities:
    values: dict[str, float]
    errors: dict[str, float]  # NaN if fixed, or wider than the allowed range
    correlation: Array


def _table(model: Experiment, values: Array, ordering: Ordering) -> Array:
    """(rows, quantities)."""
    mixing = model.oscillator.mixing(values, ordering)
    return np.hstack([np.broadcast_to(getattr(mixing, key), (len(values), 1)) for key in QUANTITIES])


def quantities(model: Experiment, values: Array, covariance: Array, ordering: Ordering) -> Quantities:
    steps = np.array([parameter.step for parameter in model.parameters])
    table = _table(model, values + np.vstack([0 * steps, np.diag(steps)]), ordering)
    jacobian = (table[1:] - table[0]) / steps[:, None]  # exact: all are linear in the parameters
    projected = jacobian.T @ covariance @ jacobian
    widths = {parameter.name: parameter.high - parameter.low for parameter in model.parameters}
    errors = np.sqrt(projected.diagonal().clip(0))
    errors = np.where(
        (errors > 0) & (errors < [widths.get(name, 0) for _, name in QUANTITIES.values()]), errors, np.nan
    )
    values_by_key, errors_by_key = (dict(zip(QUANTITIES, row, strict=True)) for row in (table[0], errors))
    return Quantities(values_by_key, errors_by_key, projected / np.outer(errors, errors))


def local_covariance(scenario: Scenario, values: Array) -> Array:
    # Some are limited by their ranges alone, which a matrix can know only as a uniform distribution's variance.
    from_ranges = [12 / (p.high - p.low) ** 2 if p.only_constraints else 0 for p in scenario.model.parameters]
    return scenario.likelihood.covariance(values, scenario.truth, np.diag(from_ranges))


def local_errors(scenario: Scenario, values: Array | None = None) -> Quantities:
    """From the Fisher matrix at the true ordering's Asimov fit."""
    values = scenario.right.values[0] if values is None else values
    return quantities(scenario.model, values, local_covariance(scenario, values), scenario.truth)


def model_parameters(model: Experiment) -> dict[str, int]:
    """The free parameters of `oscillation.model`, with their places in the fit."""
    return {name: i for i, name in enumerate(model.names) if name in model.config.oscillation.parameters}


def spreads(scenario: Scenario) -> tuple[dict[str, float], float]:
    """The 68% half-width of each quantity's global fits, NaN if it is fixed; and the chance of the right minimum."""
    model, truth = scenario.model, scenario.truth
    indices = np.flatnonzero([name in FITTED.values() for name in model.oscillator.names])
    if not len(indices):
        return dict.fromkeys(QUANTITIES, np.nan), 1.0
    best = scenario.right.values[0]
    scatter = parameter_scatter(scenario.likelihood, truth, scenario.asimov, scenario.right, indices)
    values = np.tile(best[: len(model.oscillator.names)], (len(scatter.values), 1))
    values[:, indices] = scatter.values
    found: dict[str, float] = {}
    for (key, (_, name)), column in zip(QUANTITIES.items(), _table(model, values, truth).T, strict=True):
        unit = model.parameters[model.names.index(name)].step if name in model.names else np.nan
        found[key] = (
            unit * float(np.ptp(Law.of(column / unit).quantile([-1, 1]))) / 2 if name in model.names else np.nan
        )
    return found, scatter.p_right_minimum
