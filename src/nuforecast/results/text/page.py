"""A result in words, and its forms for a terminal and a notebook."""

import html
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd
from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text


class Page(NamedTuple):
    """To be read once: its parts may be generators, so that reading the notes formats no table."""

    title: str
    tables: Iterable[pd.DataFrame]
    notes: Iterable[str] = ()

    def for_terminal(self) -> Iterator[RenderableType]:
        yield Text(self.title, style="bold")
        for frame in self.tables:
            table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
            for i, column in enumerate(frame.columns):
                table.add_column(Text(column), justify="right" if i else "left", overflow="fold")
            for row in frame.itertuples(index=False):
                table.add_row(*map(Text, row))
            yield table
        yield from map(Text, self.notes)

    def as_text(self) -> str:
        console = Console(width=120, color_system=None, force_jupyter=False)
        with console.capture() as capture:
            for part in self.for_terminal():
                console.print(part)
        return "\n".join(line.rstrip() for line in capture.get().splitlines())

    def as_html(self) -> str:
        tables = "".join(frame.to_html(index=False, border=0) for frame in self.tables)
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        return (
            '<div class="tex2jax_ignore '
            f'mathjax_ignore"><strong>{html.escape(self.title)}</strong>{tables}{notes}</div>'
        )
