"""What every study returns."""

import html
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from nuforecast.config.schema.config import Config
from nuforecast.ordering import Ordering


def plain(value: Any) -> Any:
    """JSON's types only. What is not finite becomes None."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Record):
        return plain(value._data)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


class Record(Mapping[str, Any]):
    """A read-only mapping whose keys are also attributes."""

    _data: dict[str, Any]

    def __init__(self, data: dict[str, Any]) -> None:
        object.__setattr__(self, "_data", data)

    def __getitem__(self, key: str) -> Any:
        return _frozen(self._data[key])

    def __getattribute__(self, key: str) -> Any:
        # Keys come first, so that a fit's `values` is not the method of that name.
        if not key.startswith("_") and key in self._data:
            return self[key]
        return object.__getattribute__(self, key)

    def __getattr__(self, key: str) -> Any:
        raise AttributeError(
            f"no '{key}'" if key.startswith("_") else f"no '{key}'; there are: {', '.join(self._data)}"
        )

    def __setattr__(self, key: str, value: Any) -> None:
        raise AttributeError("a result is frozen")

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def __len__(self) -> int:
        return len(self._data)

    def __repr__(self) -> str:
        return repr(self._data)


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return Record(value)
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """The numbers that `--json` prints are attributes and items: `result.normal.delta_chi2`.

    `tables` holds tidy DataFrames, the main one first. `shown` holds the tables of text that printing shows.
    """

    kind: str
    title: str
    summary: Mapping[str, Any]
    tables: Mapping[str, pd.DataFrame]
    shown: tuple[pd.DataFrame, ...] = ()
    notes: tuple[str, ...] = ()
    config: Config | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "summary", Record(plain(self.summary)))
        object.__setattr__(self, "tables", dict(self.tables))

    def __getitem__(self, key: str) -> Any:
        return self.summary[key]

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key == "summary":
            raise AttributeError(key)
        return getattr(self.summary, key)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return plain(self.summary) | {"notes": list(self.notes)}

    def to_frame(self, table: str | None = None) -> pd.DataFrame:
        """A copy of the main table, or of the one named."""
        return self.tables[table or next(iter(self.tables))].copy()

    def __rich_console__(self, *_: Any) -> Iterator[RenderableType]:
        yield Text(self.title, style="bold")
        for frame in self.shown:
            table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
            for i, column in enumerate(frame.columns):
                table.add_column(Text(column), justify="right" if i else "left", overflow="fold")
            for row in frame.itertuples(index=False):
                table.add_row(*map(Text, row))
            yield table
        yield from map(Text, self.notes)

    def __repr__(self) -> str:
        console = Console(width=120, color_system=None, force_jupyter=False)
        with console.capture() as capture:
            console.print(self)
        return "\n".join(line.rstrip() for line in capture.get().splitlines())

    def _repr_html_(self) -> str:
        tables = "".join(frame.to_html(index=False, border=0) for frame in self.shown)
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        return (
            '<div class="tex2jax_ignore '
            f'mathjax_ignore"><strong>{html.escape(self.title)}</strong>{tables}{notes}</div>'
        )

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}


def text_table(columns: Mapping[str, Any], rows: Mapping[str, Callable[[Any], str]], corner: str = "") -> pd.DataFrame:
    """A table to show: each of `rows` formats one line from each of `columns`."""
    return pd.DataFrame(
        [[label, *(show(column) for column in columns.values())] for label, show in rows.items()],
        columns=[corner, *columns],
    )


def by_truth(summary: Mapping[Any, Any]) -> dict[str, Any]:
    return {f"true {truth}": summary[truth] for truth in Ordering}


def frame_of(summary: Mapping[Any, Any], label: str = "truth") -> pd.DataFrame:
    """A row for each ordering, with nested keys joined by dots."""
    return pd.json_normalize([{label: name} | plain(summary[name]) for name in Ordering])


def stacked(tables: Mapping[str, pd.DataFrame], label: str = "config") -> pd.DataFrame:
    """One table, whose first column says which of `tables` each row came from."""
    return pd.concat(tables, names=[label]).reset_index(level=0).reset_index(drop=True)


def percent(probability: float) -> str:
    """With enough digits to tell it from 100%."""
    rest = 1 - probability
    if rest < 1e-7:
        return ">99.99999%"
    return f"{100 * probability:.{max(1, int(np.ceil(-np.log10(rest))) - 1)}f}%"


def number(value: float | None, form: str = ".4g") -> str:
    return "–" if value is None or not math.isfinite(value) else format(value, form)
