"""One Parquet file of a stored run: its columns, a description of the run, and a checksum of both.

A large piece of the description lies once beside the parts, in a file named after its checksum.
"""

import hashlib
import json
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nuforecast.errors import InputError
from nuforecast.results.files import replacing, require_format

_KEY, _CHECKSUM = b"nuforecast", b"nuforecast_sha256"
_APART = "stored_in"
_PIECES = ("config", "settings")

Columns = dict[str, Any]


def damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged; move it away, and repeat the run's command to make it again")


def _piece_name(content: bytes) -> str:
    return f"_{hashlib.sha256(content).hexdigest()[:32]}.json"  # Parquet readers skip names that start with _


@dataclass(frozen=True)
class Description:
    """The parts of one folder that were made in the same way share this."""

    folder: Path
    text: str

    @property
    def brief(self) -> dict[str, Any]:
        """Without the pieces that are stored apart."""
        return json.loads(self.text)

    def pieces(self) -> dict[str, Path]:
        brief = self.brief
        return {key: self.folder / Path(brief[key][_APART]).name for key in _PIECES if _APART in brief[key]}

    def run(self) -> dict[str, Any]:
        """The config, settings and versions."""
        run = self.brief
        for key, path in self.pieces().items():
            if not path.exists():
                raise InputError(f"{path} is missing, which holds the run's {key}; copy a run's folder whole")
            if _piece_name(content := path.read_bytes()) != path.name:
                raise damaged(path)
            run[key] = json.loads(content)
        return run


def describe(folder: Path, run: Mapping[str, Any], inline_bytes: int) -> tuple[Description, dict[Path, bytes]]:
    """What every part is to hold, and the files for the pieces that are longer than `inline_bytes`."""
    brief, files = dict(run), {}
    for key in _PIECES:
        if len(content := json.dumps(run[key]).encode()) > inline_bytes:
            brief[key] = {_APART: (name := _piece_name(content))}
            files[folder / name] = content
    return Description(folder, json.dumps(brief)), files


def _columns(table: pa.Table) -> Columns:
    return {name: table[name].to_numpy() for name in table.column_names}


def _checksum(description: bytes, columns: Columns) -> bytes:
    digest = hashlib.sha256(description)
    for name, column in columns.items():
        digest.update(f"{name}:{column.dtype}".encode())
        digest.update("\0".join(column).encode() if column.dtype.kind == "O" else column.tobytes())
    return digest.hexdigest().encode()


def find(folder: Path) -> list[Path]:
    """Like Parquet readers, this skips hidden files, such as those that macOS leaves beside a copy."""
    return sorted(path for path in folder.glob("*.parquet") if not path.name.startswith((".", "_")))


def read(part: Path) -> tuple[Description, Columns]:
    """The only way in, so that nothing is used unchecked."""
    try:
        with pq.ParquetFile(part) as file:
            table = file.read(use_threads=False)
        table.validate(full=True)
        metadata, columns = table.schema.metadata or {}, _columns(table)
        text = metadata.get(_KEY, b"null")
        run = json.loads(text)
        intact = _CHECKSUM not in metadata or metadata[_CHECKSUM] == _checksum(text, columns)
    except (pa.ArrowException, OSError, ValueError, TypeError):
        raise damaged(part) from None
    if not intact:
        raise damaged(part)
    require_format(run, part)
    if not table.num_rows or (_CHECKSUM not in metadata and run["format_version"] > 1):  # format 1 has no checksums
        raise damaged(part)
    return Description(part.parent, text.decode()), columns


def write(name: str, description: Description, columns: Mapping[str, Any]) -> None:
    table, text = pa.table(dict(columns)), description.text.encode()
    table = table.replace_schema_metadata({_KEY: text, _CHECKSUM: _checksum(text, _columns(table))})
    words = [title for title, column in columns.items() if np.asarray(column).dtype.kind in "OU"]
    with replacing(description.folder / f"{name}.parquet") as temporary:
        pq.write_table(table, temporary, use_dictionary=words, write_page_checksum=True)


def copy(files: Iterable[Path], folder: Path) -> None:
    for file in files:
        if not (folder / file.name).exists():
            with replacing(folder / file.name) as temporary:
                shutil.copyfile(file, temporary)


def delete(parts: Mapping[Path, Description]) -> None:
    """Those parts, and then the pieces that describe them."""
    for file in (*parts, *(piece for own in set(parts.values()) for piece in own.pieces().values())):
        file.unlink(missing_ok=True)
