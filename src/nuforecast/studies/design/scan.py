"""Sensitivity over a grid of designs."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pandas as pd

from nuforecast.analysis.measures import asimov_measures
from nuforecast.config.loading.load import ConfigLike, load_config, resolved_value
from nuforecast.config.schema.config import Config
from nuforecast.errors import InputError
from nuforecast.ordering import Ordering
from nuforecast.results.files import PathLike
from nuforecast.results.frames import Cell
from nuforecast.results.record import optional
from nuforecast.results.records.design import ScanAxis, ScanResult
from nuforecast.runs.workers import Workers, WorkersLike
from nuforecast.studies.arguments import checked, require_toys
from nuforecast.studies.calendar import events_table, with_dates
from nuforecast.studies.design.axes import Axis, Vary, parse_axes
from nuforecast.studies.design.cuts import Cuts
from nuforecast.studies.design.dense import scanned
from nuforecast.studies.design.grid import opened_ledger
from nuforecast.studies.design.keys import START, YEARS, current_value, is_time, moved_detector
from nuforecast.studies.design.listed import PointsLike, read_designs
from nuforecast.studies.design.points import Points


def _cell(value: object) -> Cell:
    return value if isinstance(value, str | int | float) else "null" if value is None else str(value)


def _in_time(config: Config, axes: Sequence[Axis], table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """If the exposure is varied: the table with the dates of its end, and the events unless a key moves them."""
    names = {axis.key: axis.name for axis in axes}
    if not (years := names.pop(YEARS, None)):
        return table, {}
    dated = with_dates(config, table, names.get(START), date=years)
    return dated, {} if START in names or any(map(is_time, names)) else events_table(config)


@checked
def scan(
    config: ConfigLike,
    vary: Vary = (),
    *,
    points: Annotated[PointsLike | None, "the path of a table, or a DataFrame"] = None,
    detector: str | None = None,
    precision: bool = False,
    toys: int = 0,
    seed: int = 1,
    out: PathLike | None = None,
    overwrite: bool = False,
    workers: WorkersLike = None,
) -> ScanResult:
    """The Asimov Δχ² and its measures at every combination of the values in `vary`, for both truths.

    `vary` maps config keys to lists, or to ranges such as "40:70:31" and "1:100:9:log". Or `points` lists the designs:
    a table with a column for each key. `baseline_km`, `resolution_scale` and a detector's own keys, such as
    `mass_kton`, act on `detector`, by default the largest; `years` and `date` end the exposure. `precision` adds
    parameter errors, and `toys` that many toys at each point. With `out`, points are stored in `out/scan`, and a
    repeated call resumes.
    """
    config = load_config(config)
    require_toys(toys or 2, seed, least=2)
    if points is None:
        labels, notes, axes = list[str](), list[str](), parse_axes(vary, config, detector)
        grid = {a.key: [resolved_value(a.key, v) if isinstance(v, str | dict) else v for v in a.values] for a in axes}
    elif vary:
        raise InputError("give either --vary, for a grid, or --points, for a table of designs")
    else:
        labels, axes, grid, notes = read_designs(points, config, detector)
    job = Points(config, grid, precision, toys, seed, Cuts.of(config, grid), listed=points is not None)
    with opened_ledger(job, out, overwrite, Workers.of(workers)) as ledger:
        computed = scanned(job, ledger)

    positions = job.positions(computed["point"].to_numpy())
    keys = {"design": pd.Series(labels).take(positions[0]).array} if labels else {}
    keys |= {
        axis.name: pd.Series(list(map(_cell, axis.values))).take(at).array
        for axis, at in zip(axes, positions, strict=True)
    }
    found = asimov_measures(computed["delta_chi2"].to_numpy(), np.where(computed["truth"] == "normal", 1, -1))
    extras = {name: computed[name] for name in job.columns[1:]} | {"on_window_edge": computed["on_window_edge"] == 1}
    failed = computed["failure"] != ""
    table = pd.DataFrame(
        keys | {"truth": computed["truth"]} | found | extras | {"failed": failed, "failure": computed["failure"]}
    )
    table, events = _in_time(config, axes, table)
    if failed.all():
        raise InputError(f"every point of the scan failed: {computed['failure'][0]}")

    described = tuple(
        ScanAxis(
            name=axis.name,
            key=axis.key,
            values=tuple(map(_cell, axis.values)),
            log=axis.log,
            nominal=current_value(config, axis.key),
        )
        for axis in axes
    )
    return ScanResult(
        axes=described,
        designs=tuple(labels) or optional(()),
        detector=moved_detector(list(grid)) or optional(),
        n_failed=failed.sum() // len(Ordering),
        audit_passed=not (table["toys_audit_passed"] == 0).any() if toys else optional(True),
        tables={"scan": table} | events,
        remarks=(f"These columns are no keys, and change nothing: {', '.join(notes)}.",) if notes else (),
        config=config,
    )
