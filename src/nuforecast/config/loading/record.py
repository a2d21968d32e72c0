"""Which files each config was loaded from. It is kept beside the config, so that no path reaches a stored result."""

import weakref

from nuforecast.config.schema.config import Config
from nuforecast.config.tables.reader import Reading
from nuforecast.config.yaml_io import KeyPath

# By identity, since equal configs can come from different files.
_READINGS: dict[int, dict[KeyPath, Reading]] = {}


def remember(config: Config, readings: dict[KeyPath, Reading]) -> Config:
    if readings:
        _READINGS[id(config)] = readings
        weakref.finalize(config, _READINGS.pop, id(config), None)
    return config


def files_read(config: Config) -> dict[KeyPath, Reading]:
    """How each table of a config that `load_config` gave was read, by its key. A stored config has none."""
    return dict(_READINGS.get(id(config), {}))
