"""Turn the files and published names that a config mentions into data, so that it stands alone."""

import difflib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from nuforecast.config import yaml_io
from nuforecast.config.files import published_file, read_text
from nuforecast.config.schema.detectors import CURVES
from nuforecast.config.schema.reactors import Core
from nuforecast.config.suggest import suggestion
from nuforecast.config.tables.reader import TextTable, read_table
from nuforecast.config.yaml_io import KeyPath
from nuforecast.errors import InputError
from nuforecast.physics.backgrounds import SHAPES
from nuforecast.physics.flux import FLUX_MODELS, ISOTOPES

_SUMS = ("total", "totals", "sum", "合计", "总计")

Origins = dict[KeyPath, str]


class Whole(dict[str, Any]):
    """A mapping from a file: it replaces what it overrides, instead of merging with it."""


def _columns(path: Path, *layouts: tuple[str, ...]) -> tuple[Whole, Origins]:
    """Numeric columns, sorted by the first."""
    table = read_table(path, *layouts)
    layout = next(layout for layout in layouts if set(layout) <= set(table.columns))
    axis = table.numbers(layout[0])
    order = np.argsort(axis, kind="stable")
    if (repeated := np.diff(axis[order]) == 0).any():
        i = repeated.argmax()
        raise InputError(
            f"{table.where(order[i + 1])}: {layout[0]} {axis[order[i]]:g} repeats line {table.lines[order[i]]}"
        )
    origins: Origins = {(name, str(i)): table.where(row) for name in layout for i, row in enumerate(order)}
    return Whole({name: table.numbers(name)[order].tolist() for name in layout}), origins | {(): str(path)}


def _remote_flags(table: TextTable) -> list[Any]:
    words = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": None}
    return [words.get(cell.lower(), cell) for cell in table.columns["remote"]]


def _cores(path: Path) -> tuple[Whole, Origins]:
    table = read_table(path, ("name", "power_gw"))
    known = [name for name in (*Core.model_fields, *ISOTOPES) if name != "fission_fractions"]
    absent = [name for name in known if name not in table.columns]
    for title in table.columns.keys() - {"name", *known}:
        # Notes are welcome, but a misspelt column must not be dropped in silence.
        stem = title.split("_")[0]
        near = [name for name in absent if len(stem) > 2 and name.startswith(stem)]
        if near := near or difflib.get_close_matches(title, absent, n=1, cutoff=0.7):
            raise InputError(f"{path}: unknown column '{title}'. Did you mean '{near[0]}'?")
    columns = {
        name: _remote_flags(table)
        if name == "remote"
        else [None if np.isnan(v) else float(v) for v in table.numbers(name, np.nan)]
        for name in known
        if name in table.columns
    }
    cores = Whole()
    origins: Origins = {}
    for row, name in enumerate(table.columns["name"]):
        if not name or name in cores:
            raise InputError(
                f"{table.where(row)}: "
                + (f"the core '{name}' repeats {origins[name,]}" if name else "the core has no name")
            )
        if name.lower().strip(":") in _SUMS:
            raise InputError(f"{table.where(row)}: '{name}' looks like a sum of the other rows, not a core; remove it")
        core = {title: column[row] for title, column in columns.items() if column[row] is not None}
        fuel = {isotope: core.pop(isotope) for isotope in ISOTOPES if isotope in core}
        cores[name] = core | ({"fission_fractions": fuel} if fuel else {})
        origins[name,] = table.where(row)
    return cores, origins


Reader = Callable[[Path], tuple[Whole, Origins]]
_FILE_KEYS: dict[KeyPath, tuple[Iterable[str], Reader]] = {
    ("reactors", "cores"): ((), _cores),
    ("reactors", "flux"): (FLUX_MODELS, lambda p: _columns(p, ("energy_mev", *ISOTOPES), ("energy_mev", "flux"))),
    ("detectors", "*", "backgrounds", "*", "shape"): (SHAPES, lambda p: _columns(p, ("energy_mev", "density"))),
    ("detectors", "*", "nonlinearity", "curve"): (CURVES, lambda p: _columns(p, ("energy_mev", "ratio"))),
    ("external", "*", "table"): ((), lambda p: _columns(p, ("value", "delta_chi2_normal", "delta_chi2_inverted"))),
}


@cache
def published_measurements() -> dict[str, Any]:
    return yaml_io.parse(read_text(published_file()), "published.yaml")[0]


def _published(value: Any) -> Any:
    options = {"published": value} if isinstance(value, str) else value
    if "published" not in options:
        return value
    name, known = str(options["published"]).lower(), published_measurements()
    if name not in known:
        raise InputError(f"no published measurement is called '{name}'. {suggestion(name, known)}")
    return Whole(known[name] | {k: v for k, v in options.items() if k != "published"})


def _from_file(value: Any, names: Iterable[str], reader: Reader, folder: Path) -> tuple[Any, Origins]:
    options = {"file": value} if isinstance(value, str) else value
    file = options.get("file")
    if isinstance(value, str) and value.lower() in names:
        return value.lower(), {}
    if not isinstance(file, str):
        return value, {}
    path = folder / Path(file).expanduser()
    if names and not path.exists():
        raise InputError(f"'{file}' is neither a built-in name nor a file ({path}). {suggestion(file, names)}")
    data, origins = reader(path)
    data.update({k: v for k, v in options.items() if k != "file"})
    return data, origins


def inlined(value: Any, path: KeyPath, folder: Path) -> tuple[Any, Origins]:
    """What the key at `path` stands for, and the origins of its parts relative to it."""
    path = path[1:] if path[:1] == ("truth",) else path
    if isinstance(value, str | dict):
        if len(path) == 2 and path[0] == "external":
            return _published(value), {}
        for pattern, (names, reader) in _FILE_KEYS.items():
            if len(pattern) == len(path) and all(p in ("*", k) for p, k in zip(pattern, path, strict=True)):
                return _from_file(value, names, reader, folder)
    return value, {}
