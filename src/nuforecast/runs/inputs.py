"""Which files a command has read. Python reports every `open`, so no reader or plug-in can be forgotten."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_read: ContextVar[set[str] | None] = ContextVar("read", default=None)


def _notice(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and (read := _read.get()) is not None:
        file, mode, _ = arguments
        if mode == "r" and not isinstance(file, int):
            read.add(os.fsdecode(file))


sys.addaudithook(_notice)


@contextmanager
def noting_reads(read: set[str] | None) -> Iterator[None]:
    """Add to `read` each file opened for reading meanwhile. With None, those files count as nobody's input."""
    token = _read.set(read)
    try:
        yield
    finally:
        _read.reset(token)
