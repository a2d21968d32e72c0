"""Configs as flat lists of inputs, to compare them."""

from typing import Any

from nuforecast.config.schema.config import Config

_LABELS = ("name", "description", "references")  # they change no number


def flattened(data: Any, prefix: str = "") -> dict[str, Any]:
    """Nested mappings as one, with dotted keys. Under `truth` an empty one switches something on, so it stays."""
    if not isinstance(data, dict) or (not data and prefix.startswith("truth.") and prefix != "truth."):
        return {prefix.rstrip("."): data}
    return {key: value for name, item in data.items() for key, value in flattened(item, f"{prefix}{name}.").items()}


def inputs(config: Config) -> dict[str, Any]:
    """Everything in a config that affects a result, by dotted key."""
    return flattened({key: value for key, value in config.to_dict().items() if key not in _LABELS})
