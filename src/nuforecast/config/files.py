"""Reading the user's files and the package's own."""

import gzip
import lzma
import zlib
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import IO

import numpy as np

from nuforecast.config import limits
from nuforecast.errors import InputError
from nuforecast.physics.flux import Tabulated

_OPENERS: dict[str, Callable[..., IO[str]]] = {".gz": gzip.open, ".xz": lzma.open}


def read_text(path: Path, most_bytes: int = limits.FILE_BYTES) -> str:
    """Unpacked, if its name says that it is packed; never further than the limit."""
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(most_bytes + 1)
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not UTF-8 text. If it is text or a spreadsheet, save it as UTF-8 ('CSV UTF-8'); other files "
            "are known by the endings .root, .gz and .xz"
        ) from None
    except (OSError, ValueError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if len(text) > most_bytes:
        raise InputError(f"{path} is too large; allowed: at most {most_bytes:,} bytes, unpacked")
    return text


@cache
def preset_files() -> dict[str, Path]:
    folder = Path(str(files("nuforecast.configs")))
    return {
        path.stem: path
        for part in ("*.yaml", "examples/*.yaml")
        for path in sorted(folder.glob(part), key=lambda p: p.stem)
    }


def published_file() -> Path:
    return Path(str(files("nuforecast.configs"))) / "external" / "published.yaml"


@cache
def reactor_table(name: str) -> Tabulated:
    """A table of `reactor_data/`, with its columns in the file's order."""
    text = files("nuforecast.reactor_data").joinpath(f"{name}.csv").read_text(encoding="utf-8")
    energy, *columns = np.loadtxt(text.splitlines(), delimiter=",", skiprows=2, unpack=True)
    return Tabulated(energy, np.array(columns))
