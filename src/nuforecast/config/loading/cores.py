"""A table of cores, as a config's data."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from nuforecast.config.tables.columns import column_key
from nuforecast.config.tables.kinds import SHUTDOWN
from nuforecast.config.tables.reader import Table
from nuforecast.config.yaml_io import Origins
from nuforecast.errors import InputError
from nuforecast.physics.flux import ISOTOPES

_SUMMARY = re.compile(
    r"(^|_)((grand|sub)?totals?|sum|summe|gesamt|totale|всего|итого)(_|$)|^(all|all_cores|mean|average)$|[合总總小]计|[合総小]計"
)
_NOT_RUNNING = re.compile(r"shut_?down|decommission|retire|(^|_)(status|closed|closure|operating|operational)(_|$)")
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": None}


def _require_thermal(table: Table) -> None:
    title = next(used.title for used in table.reading.used if used.name == "power_gw")
    if re.search(r"(^|_)([kmg]w_?el?|electric(al)?)(_|$)", column_key(title)):
        raise InputError(
            f"{table.reading.file}: '{title}' is electrical power, about a third of the thermal power that gives the "
            "antineutrinos; name the column of thermal power"
        )


def _require_running(table: Table) -> None:
    """Every row is taken as running, so a column that may say otherwise is ignored only when the user says so."""
    told = table.reading.told.get("columns", {})
    if isinstance(told, Mapping) and SHUTDOWN.name not in (column_key(str(name)) for name in told):
        for title in (title for title in table.reading.ignored if _NOT_RUNNING.search(column_key(title))):
            raise InputError(
                f"{table.reading.file}: '{title}' may mark cores that do not run, but every row is taken as running. "
                f"Remove those rows or give them a load_factor of 0, and then add {SHUTDOWN.name}: null to columns"
            )


def _is_sum(table: Table, row: int) -> bool:
    """By its name; or because a spreadsheet has summed even the baselines. Powers alone often add up by chance."""
    summed = [table.numbers.get(name, np.array([])) for name in ("power_gw", "baseline_km")]
    return bool(_SUMMARY.search(column_key(table.texts["name"][row]))) or (
        row == len(table.lines) - 1 > 1 and all(len(v) and np.isclose(v[row], v[:row].sum()) for v in summed)
    )


def cores(table: Table) -> tuple[dict[str, Any], Origins]:
    _require_thermal(table)
    _require_running(table)
    columns: dict[str, list[Any]] = {
        name: [None if np.isnan(value) else value for value in values.tolist()]
        for name, values in table.numbers.items()
    }
    if "remote" in table.texts:
        columns["remote"] = [_FLAGS.get(cell.lower(), cell) for cell in table.texts["remote"]]
    found: dict[str, Any] = {}
    origins: Origins = {}
    for row, name in enumerate(table.texts["name"]):
        if not name or name in found:
            fault = f"the core '{name}' repeats {origins[name,]}" if name else "the core has no name"
            raise InputError(f"{table.where(row)}: {fault}")
        if _is_sum(table, row):
            raise InputError(f"{table.where(row)}: '{name}' looks like a sum of the other rows, not a core; remove it")
        core = {title: column[row] for title, column in columns.items() if column[row] is not None}
        fuel = {isotope: core.pop(isotope) for isotope in ISOTOPES if isotope in core}
        found[name] = core | ({"fission_fractions": fuel} if fuel else {})
        origins[name,] = table.where(row)
    return found, origins
