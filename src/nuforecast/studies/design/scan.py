"""Sensitivity over a grid of designs."""

from typing import Any

import numpy as np
import pandas as pd

from nuforecast.analysis.measures import measures
from nuforecast.config.loading.load import ConfigLike, load_config, resolved_value
from nuforecast.errors import InputError
from nuforecast.ordering import Ordering
from nuforecast.results.base import Result, number
from nuforecast.results.files import PathLike
from nuforecast.runs.workers import Workers, WorkersLike
from nuforecast.studies.arguments import require_toys
from nuforecast.studies.design.axes import Vary, current_value, parse_axes, short_key_notes
from nuforecast.studies.design.grid import compute
from nuforecast.studies.design.points import Points

_MOST_SHOWN = 30


def _cell(value: Any) -> Any:
    return value if isinstance(value, str | int | float) else "null" if value is None else str(value)


def _shown(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    normal, inverted = (table[table["truth"] == truth].reset_index(drop=True) for truth in Ordering)
    rows = np.arange(len(normal))
    if len(rows) > _MOST_SHOWN:
        rows = np.argsort(-normal["delta_chi2"].to_numpy(), kind="stable")[:10]
    normal, inverted = normal.iloc[rows], inverted.iloc[rows]
    shown = {name: normal[name].map(lambda v: f"{v:.5g}" if isinstance(v, float) else str(v)) for name in names}
    for label, own in (("normal", normal), ("inverted", inverted)):
        shown[f"Δχ², true {label}"] = own["delta_chi2"].map(lambda v: "failed" if np.isnan(v) else f"{v:.3f}")
        shown[f"Bayesian σ, {label}"] = own["sigma_median"].map(lambda v: number(v, ".2f"))
    for column in normal.filter(regex="^(error_|toys_(mean|std|p_success))").columns.difference(names, sort=False):
        shown[f"{column}, normal"] = normal[column].map(lambda v: number(v, ".3g"))
    return pd.DataFrame(shown)


def scan(
    config: ConfigLike,
    vary: Vary,
    *,
    precision: bool = False,
    toys: int = 0,
    seed: int = 1,
    out: PathLike | None = None,
    overwrite: bool = False,
    workers: WorkersLike = None,
) -> Result:
    """The Asimov Δχ² and its measures at every combination of the values in `vary`, for both truths.

    `vary` maps config keys to lists, or to ranges such as "40:70:31" and "1:100:9:log". `baseline_km`,
    `resolution_scale` and `years` are short for the largest detector's keys. `precision` adds parameter errors, and
    `toys` that many toys at each point. With `out`, points are stored in `out/scan`, and a repeated call resumes.
    """
    config = load_config(config)
    require_toys(toys or 2, seed, least=2)
    axes = parse_axes(vary, config)
    grid = {a.key: [resolved_value(a.key, v) if isinstance(v, str | dict) else v for v in a.values] for a in axes}
    job = Points(config, grid, precision, toys, seed)
    computed = compute(job, out, overwrite, Workers.of(workers))

    positions = np.unravel_index(computed["point"], job.shape)
    keys = {
        axis.name: pd.Series(list(map(_cell, axis.values))).take(at).array
        for axis, at in zip(axes, positions, strict=True)
    }
    found = measures(computed["delta_chi2"].to_numpy(), np.where(computed["truth"] == "normal", 1, -1))
    extras = {name: computed[name] for name in job.columns[1:]}
    failed = computed["failure"] != ""
    table = pd.DataFrame(
        keys | {"truth": computed["truth"]} | found | extras | {"failed": failed, "failure": computed["failure"]}
    )
    if failed.all():
        raise InputError(f"every point of the scan failed: {computed['failure'][0]}")

    points = len(table) // len(Ordering)
    notes = ["The σ is the median Bayesian one, one-sided (Eq. 13 of arXiv:1305.5150)."]
    notes += short_key_notes(keys, config)
    if points > _MOST_SHOWN:
        notes.append(f"These are the best 10 of {points:,} points; --out and --json give them all.")
    if failed.any():
        notes.append(
            f"{failed.sum() // len(Ordering):,} of the points failed. The first: {computed['failure'][failed].iloc[0]}"
        )
    if table["prefers_false_ordering"].any():
        notes.append("Where σ is negative, the Asimov data prefer the false ordering.")
    described = [
        {
            "name": axis.name,
            "key": axis.key,
            "values": list(map(_cell, axis.values)),
            "log": axis.log,
            "nominal": current_value(config, axis.key),
        }
        for axis in axes
    ]
    summary: dict[str, Any] = {
        "axes": described,
        "n_failed": failed.sum() // len(Ordering),
        "rows": table.to_dict("records"),
    }
    if toys:
        summary["audit_passed"] = not (table["toys_audit_passed"] == 0).any()
    return Result(
        "scan", f"Scan of {config.name}", summary, {"scan": table}, (_shown(table, list(keys)),), tuple(notes), config
    )
