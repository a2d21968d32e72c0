"""A long run on disk: a folder of Parquet parts, each complete, each naming the run that it belongs to.

Parts are only ever added, so a run that is killed loses at most the parts that it was computing.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nuforecast.config.loading.load import stored_config
from nuforecast.config.schema.compare import flattened, inputs
from nuforecast.config.schema.config import Config
from nuforecast.errors import InputError
from nuforecast.results.base import plain
from nuforecast.results.files import PathLike, make_folder, replacing, stamp
from nuforecast.runs import parts
from nuforecast.runs.folders import Output
from nuforecast.runs.locks import locked


def difference(first: Mapping[str, Any], second: Mapping[str, Any]) -> str | None:
    """How two runs differ, if they do. Configs are resolved again, so that keys added by later releases agree."""
    one, two = (flattened(run["settings"]) | inputs(stored_config(run["config"])) for run in (first, second))
    for key in one | two:
        if one.get(key) != two.get(key):
            return f"{key} is {one.get(key)!s:.60} in one and {two.get(key)!s:.60} in the other"
    # The order of detectors and constraints decides which random numbers each gets.
    return None if list(one) == list(two) else "they list the same entries in another order"


class Store:
    """The folder `name` in `out`; `opened` makes it. Nothing in it changes before `start`.

    `overwrite` deletes only a run that cannot be continued, so it is safe to pass for the sake of an edited figure.
    """

    def __init__(self, out: PathLike, name: str, overwrite: bool) -> None:
        self.folder, self._out, self._overwrite = Path(out) / name, out, overwrite
        self._pieces: dict[Path, bytes] = {}
        self._doomed: dict[Path, parts.Description] = {}

    def resume(
        self, config: Config, settings: Mapping[str, Any], inline_bytes: int = 0, **facts: Any
    ) -> dict[Path, parts.Description]:
        """The stored parts of this run. `facts` are recorded too, but do not tell one run from another."""
        run = stamp() | {"config": config.to_dict(), "settings": plain(settings)} | plain(facts)
        self._description, self._pieces = parts.describe(self.folder, run, inline_bytes)
        stored, ours = self.stored(), self._description.brief
        for description in dict.fromkeys(stored.values()):
            same = all(description.brief[key] == ours[key] for key in ("config", "settings"))
            if not same and (differs := difference(description.run(), run)):
                self.give_up(f"another run: {differs}")
                return {}
        if any(own.pieces() for own in set(stored.values())):
            self._write_pieces()  # which mends one that is lost or damaged
        return stored

    def stored(self) -> dict[Path, parts.Description]:
        """Refuses files that are damaged or not ours, so those are never deleted."""
        return {part: parts.read(part)[0] for part in parts.find(self.folder)}

    def give_up(self, held: str) -> None:
        """What is stored cannot be continued: refuse, or with `overwrite` have `start` delete it."""
        if not self._overwrite:
            raise InputError(f"{self.folder} holds {held}. Choose another --out, or pass --overwrite to delete it")
        self._doomed = self.stored()

    def check_output(self) -> None:
        """After any `give_up`, so that nobody is told to overwrite a figure without hearing that a run would go."""
        if isinstance(self._out, Output):
            self._out.check()

    def start(self) -> Path:
        """To be called only with something to store: by then the inputs are known to be good."""
        parts.delete(self._doomed)
        self._doomed = {}
        return make_folder(self.folder)

    def add(self, name: str, columns: Mapping[str, Any]) -> None:
        self.start()
        self._write_pieces()
        parts.write(name, self._description, columns)

    def _write_pieces(self) -> None:
        while self._pieces:
            path, content = self._pieces.popitem()
            with replacing(path) as temporary:
                temporary.write_bytes(content)


@contextmanager
def opened(out: PathLike | None, name: str, overwrite: bool) -> Iterator[Store | None]:
    """The store, locked; or None without an `out`."""
    if out is None:
        yield None
        return
    with locked(Path(out), f"{name}-parts"):
        yield Store(out, name, overwrite)
