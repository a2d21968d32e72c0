"""A long run on disk: a folder of Parquet parts, each complete, each naming the run that it belongs to.

Parts are only ever added, so a run that is killed loses at most the parts that it was computing.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nuforecast.config.loading.load import stored_config
from nuforecast.config.schema.compare import flattened, inputs
from nuforecast.config.schema.config import Config
from nuforecast.errors import InputError
from nuforecast.results.base import plain
from nuforecast.results.files import make_folder, replacing, require_format, stamp

_KEY = b"nuforecast"


def difference(first: Mapping[str, Any], second: Mapping[str, Any]) -> str | None:
    """How two runs differ, if they do. Configs are resolved again, so that keys added by later releases agree."""
    one, two = (flattened(run["settings"]) | inputs(stored_config(run["config"])) for run in (first, second))
    for key in one | two:
        if one.get(key) != two.get(key):
            return f"{key} is {one.get(key)!s:.60} in one and {two.get(key)!s:.60} in the other"
    # The order of detectors and constraints decides which random numbers each gets.
    return None if list(one) == list(two) else "they list the same entries in another order"


def parts(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.parquet"))


def run_of(part: Path) -> dict[str, Any]:
    """The config, settings and versions that a part was made with."""
    try:
        run = json.loads((pq.read_schema(part).metadata or {}).get(_KEY, "null"))
    except (pa.ArrowException, OSError):
        raise InputError(f"{part} is damaged; move it away, and the run will compute it again") from None
    require_format(run, part)
    return run


def distinct_runs(files: Sequence[Path]) -> dict[Path, dict[str, Any]]:
    """One part for each different description among `files`."""
    one_each = {json.dumps(run_of(part)): part for part in files}
    return {part: json.loads(run) for run, part in one_each.items()}


def read_part(part: Path, columns: Sequence[str] | None = None) -> dict[str, Any]:
    table = pq.ParquetFile(part).read(columns, use_threads=False)
    return {name: table[name].to_numpy() for name in table.column_names}


class Store:
    def __init__(self, folder: Path, config: Config, settings: Mapping[str, Any], overwrite: bool) -> None:
        """Refuses a folder that holds another run, unless told to `overwrite` it."""
        self._run = stamp() | {"config": config.to_dict(), "settings": plain(settings)}
        self.folder = make_folder(folder)
        stored = distinct_runs(parts(folder))  # refuses files that are not ours, before any is deleted
        if overwrite:
            for part in parts(folder):
                part.unlink()
            return
        for run in stored.values():
            if differs := difference(run, self._run):
                raise InputError(
                    f"{folder} holds another run: {differs}. Choose another --out, or pass --overwrite to delete it"
                )

    def read(self, columns: Sequence[str] | None = None) -> Iterator[dict[str, Any]]:
        return (read_part(part, columns) for part in parts(self.folder))

    def add(self, name: str, columns: Mapping[str, Any]) -> None:
        table = pa.table(dict(columns)).replace_schema_metadata({_KEY: json.dumps(self._run)})
        text = [title for title, column in columns.items() if np.asarray(column).dtype.kind in "OU"]
        with replacing(self.folder / f"{name}.parquet") as temporary:
            pq.write_table(table, temporary, use_dictionary=text)
