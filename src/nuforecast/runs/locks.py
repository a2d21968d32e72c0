"""One writer at a time. The system frees a lock when its process dies, so none is ever left behind."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from nuforecast.errors import InputError
from nuforecast.results.files import make_folder

PRIVATE = ".nuforecast"  # in an output folder: locks, manifests and unfinished output


def _holds_only_locks(folder: Path) -> bool:
    return all(path.name == PRIVATE for path in folder.iterdir()) and all(
        path.suffix == ".lock" for path in (folder / PRIVATE).iterdir()
    )


@contextmanager
def locked(folder: Path, name: str) -> Iterator[None]:
    """Makes `folder`, and removes it again if nothing came of it."""
    path = folder / PRIVATE / f"{name}.lock"
    made = [parent for parent in path.parents if not parent.exists()]
    make_folder(folder)
    make_folder(path.parent)
    lock = filelock.FileLock(path, timeout=0)
    try:
        with suppress(NotImplementedError):  # some clusters' file systems have no locks
            lock.acquire()
    except filelock.Timeout:
        raise InputError(f"another run is writing to {folder}; wait for it, or choose another --out") from None
    try:
        yield
    finally:
        with suppress(OSError):
            if _holds_only_locks(folder):
                path.unlink()
                for parent in made:
                    parent.rmdir()
        lock.release()
