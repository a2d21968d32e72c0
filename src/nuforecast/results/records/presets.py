"""What ships with the package."""

from nuforecast.results.base import Result
from nuforecast.results.record import Named


class PresetsResult(Result):
    """Table: `presets`."""

    kind = "presets"

    presets: Named[str]
    """The description of each preset and example."""
    external: Named[str]
    """The reference of each published measurement that `external` knows by name."""
