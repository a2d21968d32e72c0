"""A config's calendar as tables."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nuforecast.config.dates import as_date, date_after
from nuforecast.config.running.events import Event, events
from nuforecast.config.running.spans import spans
from nuforecast.config.schema.config import Config
from nuforecast.model.source.layout import near_power_gw


def with_dates(config: Config, table: pd.DataFrame, starts: str | None = None, **columns: str) -> pd.DataFrame:
    """If the exposure has a start, a column of dates beside each of these columns of years: `date="years"`.

    `starts` names a column that holds each row's own start.
    """
    if not (starts or config.exposure.start):
        return table
    days = np.array(list(map(as_date, table[starts])) if starts else config.exposure.start, "datetime64[D]")
    for name, years in columns.items():
        dates = pd.Series(date_after(days, table[years].astype(float)), table.index, object)
        table.insert(table.columns.get_loc(years) + 1, name, dates.where(table[years].notna() & ~np.isnat(days), None))
    return table


def events_table(config: Config) -> dict[str, pd.DataFrame]:
    """As the entry `events` of a result's tables; none if nothing ever changes."""
    table = pd.DataFrame(events(config), columns=Event._fields).astype({"until_years": float})
    return {"events": with_dates(config, table, date="years", until="until_years")} if len(table) else {}


def _periods(config: Config) -> Iterator[pd.DataFrame]:
    for span in spans(config):
        for stretch in span.stretches:
            edges, power_gw = near_power_gw(span, stretch)
            live = (stretch.live_days / np.diff(stretch.edges_years))[
                np.searchsorted(stretch.edges_years, edges[1:]) - 1
            ]
            yield pd.DataFrame(
                {
                    "data_set": span.name,
                    "detector": span.detector,
                    "years": edges[:-1],
                    "until_years": edges[1:],
                    "live_days": live * np.diff(edges),
                    "near_power_gw": power_gw,
                }
            )


def calendar_tables(config: Config) -> dict[str, pd.DataFrame]:
    """`periods`, in each of which nothing changes for a data set, and `events`; none for an unchanging experiment."""
    happenings = events_table(config)
    if not (happenings or config.timeline):
        return {}
    periods = pd.concat(_periods(config), ignore_index=True)
    return {"periods": with_dates(config, periods, date="years", until="until_years")} | happenings
