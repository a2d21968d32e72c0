"""The list of presets in words."""

from nuforecast.results.records.presets import PresetsResult
from nuforecast.results.text.page import Page


def presets(result: PresetsResult) -> Page:
    note = f"Published measurements for `external`: {', '.join(result.external)}."
    return Page("Presets", [result.to_frame()], [note])
