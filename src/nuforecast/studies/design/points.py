"""What a scan measures at one point."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nuforecast.analysis.engine import Engine
from nuforecast.analysis.quantities import HEADLINE, expected_errors
from nuforecast.analysis.scenario import Scenario, forecasts, one_thread
from nuforecast.config.loading.load import load_config
from nuforecast.config.schema.config import Config
from nuforecast.errors import FitError, InputError
from nuforecast.ordering import Ordering

_TOY_COLUMNS = (
    "toys_mean",
    "toys_std",
    "toys_p_success",
    "toys_n_failed",
    "toys_audit_max_abs_diff",
    "toys_audit_passed",
)


@dataclass(frozen=True)
class Points:
    config: Config
    grid: dict[str, list[Any]]  # by key, with any files read in: a worker, or a later run, may not see the same ones
    precision: bool
    toys: int
    seed: int

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.grid.values()))

    @property
    def columns(self) -> tuple[str, ...]:
        return (
            "delta_chi2",
            *(f"error_{key}" for key in HEADLINE if self.precision),
            *(_TOY_COLUMNS if self.toys else ()),
        )

    def _measure(self, scenario: Scenario) -> list[float]:
        numbers = [scenario.delta_chi2()]
        if self.precision:
            errors = expected_errors(scenario)[1]
            numbers += [errors[key] for key in HEADLINE]
        if self.toys:
            columns, audit = Engine(scenario, self.seed).run_audited(self.toys)
            values = columns["delta_chi2"]
            success = (scenario.truth.sign * values > 0).mean()
            numbers += (
                values.mean(),
                values.std(ddof=1),
                success,
                columns["failed"].sum(),
                audit["max_abs_diff"],
                audit["passed"],
            )
        return numbers

    def _point(self, point: int) -> tuple[list[list[float]], str]:
        changes = {
            key: values[i]
            for (key, values), i in zip(self.grid.items(), np.unravel_index(point, self.shape), strict=True)
        }
        try:
            return [self._measure(scenario) for scenario in forecasts(load_config(self.config, changes)).values()], ""
        except (InputError, FitError, np.linalg.LinAlgError) as error:
            return [[np.nan] * len(self.columns)] * len(Ordering), str(error)

    def __call__(self, points: Any) -> dict[str, Any]:
        """Columns with a row for each point and truth."""
        with one_thread():
            numbers, failures = zip(*map(self._point, points), strict=True)
        return {
            "point": np.repeat(points, len(Ordering)),
            "truth": np.tile(list(map(str, Ordering)), len(points)),
            **dict(zip(self.columns, np.concatenate(numbers).T, strict=True)),
            "failure": np.repeat(failures, len(Ordering)),
        }
