"""Numbers as text, and tables of them."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias, TypeVar

import pandas as pd

from nuforecast.config.schema.config import Config
from nuforecast.results.base import Result
from nuforecast.results.record import HasOrderings, both
from nuforecast.results.records.shared import FitStatus

T = TypeVar("T")
Lines: TypeAlias = dict[str, Callable[[T], str]]  # for each line's label, what makes its cell from a column's record

EQUATIONS = "Equations are those of arXiv:1305.5150."


def text_table(columns: Mapping[str, T], lines: Mapping[str, Callable[[T], str]], corner: str = "") -> pd.DataFrame:
    return pd.DataFrame(
        [[label, *(show(column) for column in columns.values())] for label, show in lines.items()],
        columns=[corner, *columns],
    )


def by_ordering(record: HasOrderings[T], prefix: str = "") -> dict[str, T]:
    return {f"{prefix}{ordering}": part for ordering, part in both(record).items()}


def by_truth(record: HasOrderings[T]) -> dict[str, T]:
    return by_ordering(record, "true ")


def config_of(result: Result) -> Config:
    assert result.config, "every study of a config keeps it"
    return result.config


def percent(probability: float) -> str:
    """With enough digits to tell it from 100%."""
    rest = 1 - probability
    if rest < 1e-7:
        return ">99.99999%"
    return f"{100 * probability:.{max(1, math.ceil(-math.log10(rest)) - 1)}f}%"


def number(value: float | None, form: str = ".4g") -> str:
    return "–" if value is None or not math.isfinite(value) else format(value, form)


def status_notes(fit: FitStatus, which: str) -> Iterator[str]:
    if fit.on_window_edge:
        yield f"{which} lies on the edge of fit.dm2_window_ev2, so the result depends on that window."
    if others := [name for name in fit.at_bound if name not in ("dm2_32", "cos_delta_cp")]:
        yield f"{which} has {', '.join(others)} at a bound."
