"""Dates, and years from the start of an exposure. A year is 365.25 days."""

import datetime
import re
from typing import Any

import numpy as np

from nuforecast.physics.constants import DAYS_PER_YEAR

_DATE = re.compile(r"(\d{4})([-/])(\d{1,2})(?:\2(\d{1,2}))?(?:[ T]00:00(?::00)?Z?)?")


def as_date(value: Any) -> str | None:
    """As YYYY-MM-DD, from a date or from text that starts with the year. A month stands for its first day."""
    if not (found := _DATE.fullmatch(str(value).strip())):
        return None
    try:
        return datetime.date(int(found[1]), int(found[3]), int(found[4] or 1)).isoformat()
    except ValueError:
        return None


def years_after(start: str, dates: Any) -> Any:
    """For one date, or an array of them."""
    return (np.asarray(dates, "datetime64[D]") - np.datetime64(start)).astype(float) / DAYS_PER_YEAR


def date_after(start: Any, years: Any) -> Any:
    """The nearest day, as text; or a list of them."""
    days = np.rint(np.asarray(years, float) * DAYS_PER_YEAR).astype("timedelta64[D]")
    return (np.asarray(start, "datetime64[D]") + days).astype(str).tolist()
