"""An output folder, in which a command replaces only its own unedited output, and replaces that whole.

Each kind of output has its own lock and its own manifest of checksums, so different commands can share a folder.
"""

import hashlib
import itertools
import json
import logging
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from nuforecast.errors import InputError
from nuforecast.results.files import PathLike, make_folder, replacing, stamp
from nuforecast.runs import names
from nuforecast.runs.inputs import noting_reads
from nuforecast.runs.locks import PRIVATE, locked

_MOST_NAMED = 8

Manifest = dict[str, list[str]]  # a file's checksums: two while it is being replaced


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _move(source: Path, target: Path) -> None:
    make_folder(target.parent)
    shutil.move(source, target)


@dataclass(frozen=True)
class Output:
    """One kind of output in one folder; `claim` makes it. It is a path, so it can be passed on as `out`.

    `keeps` says which files are left as they are, when only the rest is drawn again.
    """

    folder: Path
    kind: str
    overwrite: bool
    keeps: Callable[[str], bool] | None = None
    inputs: set[str] = field(default_factory=set)

    def __fspath__(self) -> str:
        return str(self.folder)

    def check(self) -> None:
        """Refuse now what is sure to be refused once the work is done."""
        with noting_reads(None):
            self._in_the_way(names.usual(self.kind))

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder, whose files then take the place of the earlier output. If they cannot, they are kept."""
        staged = self.folder / PRIVATE / f"{self.kind}.new"
        shutil.rmtree(staged, ignore_errors=True)  # left by a killed command
        try:
            with noting_reads(None):
                yield make_folder(staged)
                self._publish(staged)
        except BaseException as error:
            if (staged / names.anchor(self.kind)).exists():
                kept = f"The new results are in {staged.rename(self._unused('unsaved'))}"
                if isinstance(error, InputError | OSError):
                    raise InputError(f"{error}. {kept}") from None
                error.add_note(kept)
            raise
        finally:
            shutil.rmtree(staged, ignore_errors=True)

    @property
    def _manifest_file(self) -> Path:
        return self.folder / PRIVATE / f"{self.kind}.json"

    def _manifest(self) -> Manifest:
        files = (names.stamped(self._manifest_file) or {}).get("files", {})
        return {name: sums for name, sums in files.items() if not Path(name).anchor and ".." not in Path(name).parts}

    def _record(self, manifest: Manifest) -> None:
        with replacing(self._manifest_file) as temporary:
            temporary.write_text(json.dumps(stamp() | {"files": manifest}, indent=1), encoding="utf-8")

    def _unused(self, word: str) -> Path:
        return next(p for n in itertools.count(1) if not (p := self.folder / f"{word}-{self.kind}-{n}").exists())

    def _listed(self, files: Collection[str]) -> str:
        shown = ", ".join(str(self.folder / name) for name in sorted(files)[:_MOST_NAMED])
        return shown + (f" and {len(files) - _MOST_NAMED} more" if len(files) > _MOST_NAMED else "")

    def _in_the_way(self, new: Iterable[str]) -> tuple[set[str], set[str]]:
        """The files that must go for `new` to be written, and those of them that are only probably ours."""
        manifest = self._manifest()
        unlisted = set() if names.anchor(self.kind) in manifest else names.recognised(self.folder, self.kind)
        unlisted -= manifest.keys()
        wanted = {name for name in (*new, *manifest, *unlisted) if not (self.keeps and self.keeps(name))}
        old = {name: path for name in wanted if (path := self.folder / name).exists() or path.is_symlink()}

        parents = {parent.as_posix() for name in wanted for parent in Path(name).parents}
        blocked = {n for n, path in old.items() if path.is_dir()} | {n for n in parents if (self.folder / n).is_file()}
        if blocked:
            raise InputError(f"{self._listed(blocked)}: in the way of the output; move it, or choose another --out")
        inputs = {Path(file).resolve() for file in self.inputs}
        if read := [name for name, path in old.items() if path.resolve() in inputs]:
            raise InputError(f"the output would replace this command's input {self._listed(read)}; use another --out")
        ours = {name for name, path in old.items() if path.exists() and _checksum(path) in manifest.get(name, ())}
        if (theirs := old.keys() - ours - unlisted) and not self.overwrite:
            raise InputError(
                f"the output would replace {self._listed(theirs)}, edited or not written by this command. "
                "Choose another --out, or pass --overwrite"
            )
        return set(old), old.keys() & unlisted

    def _publish(self, staged: Path) -> None:
        """The anchor goes first and comes last, so a kill leaves no mixture that `draw` would take for a result."""
        new = {path.relative_to(staged).as_posix(): [_checksum(path)] for path in staged.rglob("*") if path.is_file()}
        old, unsure = self._in_the_way(new)
        before, anchor, aside = self._manifest(), names.anchor(self.kind), self._unused("earlier")
        self._record({name: before.get(name, []) + new.get(name, []) for name in before | new})
        for name in sorted(old, key=lambda name: name != anchor):
            if name in unsure:
                _move(self.folder / name, aside / name)
            else:
                (self.folder / name).unlink()
        for name in sorted(new, key=lambda name: name == anchor):
            _move(staged / name, self.folder / name)
        self._record({name: sums for name, sums in before.items() if self.keeps and self.keeps(name)} | new)
        for emptied in sorted({parent for name in old for parent in Path(name).parents[:-1]}, reverse=True):
            with suppress(OSError):
                (self.folder / emptied).rmdir()
        if unsure:
            logging.getLogger(__name__).warning("The earlier output had no checksums, so it was moved to %s", aside)


@contextmanager
def claim(
    folder: PathLike, kind: str, overwrite: bool = False, keeps: Callable[[str], bool] | None = None
) -> Iterator[Output]:
    """Lock `folder` for this kind of output. The files that are read meanwhile are inputs, and are never replaced.

    A caller that holds the claim already passes it as `folder`.
    """
    if isinstance(folder, Output):
        yield folder
        return
    output = Output(Path(folder), kind, overwrite, keeps)
    with locked(output.folder, kind), noting_reads(output.inputs):
        yield output
