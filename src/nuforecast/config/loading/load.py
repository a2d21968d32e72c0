"""From a preset's name, a file or a mapping, plus changes, to a validated config."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import ValidationError

from nuforecast.config import limits, yaml_io
from nuforecast.config.files import preset_files, read_text
from nuforecast.config.loading.inline import Whole
from nuforecast.config.loading.layers import Layer
from nuforecast.config.loading.validate import validated
from nuforecast.config.schema.config import Config
from nuforecast.config.schema.describe import child_type, words_of
from nuforecast.config.schema.detectors import Detector
from nuforecast.config.suggest import suggestion
from nuforecast.config.yaml_io import KeyPath
from nuforecast.errors import InputError

ConfigLike: TypeAlias = Config | str | os.PathLike[str] | Mapping[str, Any]
Changes: TypeAlias = Mapping[str, Any] | Iterable[str]

_TRUTH_SECTIONS = ("oscillation", "reactors", "cross_section", "detectors", "exposure")
_SIZE_KEYS = {"protons", "mass_kton", "proton_mass_fraction"}


def load_config(source: ConfigLike, changes: Changes = ()) -> Config:
    """Resolve a preset's name, a YAML file, a mapping or another config.

    `changes` maps dotted keys to values, or lists `key=value` strings as `--set` takes them.
    """
    layers = [_change(key, value, origin) for key, value, origin in _settings(changes)]
    if isinstance(source, Config):
        if not layers:
            return source
        layer = Layer(source.to_dict(only_given=True))
    elif isinstance(source, Mapping):
        layer = _extended(source, {}, Path(), ())
    else:
        layer = _read(os.fspath(source), Path(), ())
    layer = _stacked(layer, *layers)
    config = validated(layer)
    if not config.truth:
        return config
    # A file under `truth` replaces what it overrides; nulls say so in a form that survives being saved.
    config = config.model_copy(update={"truth": _with_removals(config.truth, config.to_dict())})
    true_config(config, {path[1:]: origin for path, origin in layer.origins.items() if path[:1] == ("truth",)})
    return config


def stored_config(data: Mapping[str, Any]) -> Config:
    """The config that a stored result or run was made with."""
    return load_config(data)


def true_config(config: Config, origins: dict[KeyPath, str] | None = None) -> Config:
    """The experiment that makes the data: the config with its `truth` changes applied."""
    if not config.truth:
        return config
    layer = Layer(config.truth, origins or {})
    if section := next((key for key in config.truth if key not in _TRUTH_SECTIONS), None):
        raise InputError(
            f"truth.{section} ({layer.origin((section,))}): unknown key. {suggestion(section, _TRUTH_SECTIONS)}"
        )
    truth = validated(_stacked(Layer(config.to_dict(only_given=True) | {"truth": {}}), layer), prefix=("truth",))
    if [(n, d.bins) for n, d in truth.detectors.items()] != [(n, d.bins) for n, d in config.detectors.items()]:
        raise InputError(f"truth.detectors ({layer.origin(('detectors',))}): must keep the fit's detectors and bins")
    return truth


def _with_removals(changes: Any, base: Any) -> Any:
    if not isinstance(changes, dict):
        return changes
    base = base if isinstance(base, dict) else {}
    entries = {
        key: _with_removals(
            Whole(value) if isinstance(changes, Whole) and isinstance(value, dict) else value, base.get(key)
        )
        for key, value in changes.items()
    }
    return (dict.fromkeys(base) if isinstance(changes, Whole) else {}) | entries


def _settings(changes: Changes) -> Iterable[tuple[str, Any, str]]:
    if isinstance(changes, Mapping):
        yield from ((key, value, "as changed") for key, value in changes.items())
        return
    for setting in [changes] if isinstance(changes, str) else changes:
        key, _, text = setting.partition("=")
        if not key.strip() or not text.strip():
            raise InputError(f"--set {setting}: write it as key.path=value; the value null removes a key")
        yield key.strip(), yaml_io.parse(text, f"--set {key}")[0], "--set"


def _change(key: str, value: Any, origin: str) -> Layer:
    path = tuple(key.split("."))
    if len(path) > limits.YAML_DEPTH:
        raise InputError(f"{key}: too many levels of nesting; allowed: at most {limits.YAML_DEPTH}")
    for part in reversed(path):
        value = {part: value}
    return Layer.read(value, {path[:n]: origin for n in range(1, len(path) + 1)}, Path())


def resolved_value(key: str, value: Any) -> Any:
    """What `value` stands for at a dotted key: the numbers of a file that it names, or else itself."""
    data = _change(key, value, "--vary").data
    for _ in key.split("."):
        (data,) = data.values()
    return data


def _locate(name: str, folder: Path, chain: tuple[Path, ...]) -> Path:
    path = folder / Path(name).expanduser()
    if name.lower() in preset_files():
        return preset_files()[name.lower()]
    if not path.exists():
        where = f"extends ({chain[-1]}): " if chain else ""
        beside = sorted(file.name for file in path.parent.glob("*.y*ml"))
        raise InputError(
            f"{where}'{name}' is neither a preset nor a file. {suggestion(name, [*preset_files(), *beside])}"
        )
    return path


def _read(name: str, folder: Path, chain: tuple[Path, ...]) -> Layer:
    path = _locate(name, folder, chain)
    names = " → ".join(link.name for link in (*chain, path))
    if any(path.samefile(link) for link in chain):
        raise InputError(f"extends runs in a cycle: {names}")
    if len(chain) > limits.EXTENDS_DEPTH:
        raise InputError(f"extends is nested too deeply; allowed: at most {limits.EXTENDS_DEPTH} levels: {names}")
    source = f"preset {path.stem}" if path in preset_files().values() else str(path)
    data, lines = yaml_io.parse(read_text(path), source)
    if not isinstance(data, dict):
        raise InputError(f"{source} holds no config: it must be a mapping of keys such as reactors and detectors")
    origins = {(): source} | {key: f"{source}, line {line}" for key, line in lines.items()}
    return _extended({"name": path.stem, "description": None} | data, origins, path.parent, (*chain, path))


def _extended(data: Mapping[str, Any], origins: dict[KeyPath, str], folder: Path, chain: tuple[Path, ...]) -> Layer:
    layer = Layer.read({key: value for key, value in data.items() if key != "extends"}, origins, folder)
    parent = data.get("extends")
    if parent is None:
        return Layer().under(layer)
    if not isinstance(parent, str):
        raise InputError(f"extends ({layer.origin(('extends',))}): got {parent!r}; allowed: one preset or file")
    return _stacked(_read(parent, folder, chain), layer)


def _stacked(base: Layer, *layers: Layer) -> Layer:
    """A background's rate holds for the target in force where it is given, however that changes later."""
    changed = [item for layer in layers for item in _entries(layer.data, "detectors")]
    for name in {name for name, change in changed if _SIZE_KEYS & change.keys()}:
        with contextlib.suppress(KeyError, TypeError, ValidationError):  # validation reports a broken base
            before = Detector.model_validate(base.data["detectors"][name])
            pins = {
                title: {"at_protons": b.at_protons or before.target_protons} for title, b in before.backgrounds.items()
            }
            base = base.under(Layer({"detectors": {name: {"backgrounds": pins}}}))
    for name, change in changed:
        for title, background in _entries(change, "backgrounds"):
            if "rate_per_day" in background:
                base = base.under(Layer({"detectors": {name: {"backgrounds": {title: {"at_protons": None}}}}}))
    for layer in layers:
        _check_names(base.data, layer.data, Config, (), layer)
        base = base.under(layer)
    return base


def _entries(section: dict[str, Any], key: str) -> list[tuple[str, dict[str, Any]]]:
    """The named mappings under `key`, in data that is not yet validated."""
    entries = section.get(key)
    return [item for item in entries.items() if isinstance(item[1], dict)] if isinstance(entries, dict) else []


def _check_names(base: Any, changes: dict[str, Any], kind: Any, path: KeyPath, layer: Layer) -> None:
    """A null on a misspelt key would remove nothing, and a name in other letter case would add a second entry."""
    base = base if isinstance(base, dict) else {}
    for key, value in changes.items():
        here = (*path, key)
        twin = next((name for name in base if name != key and name.lower() == key.lower()), None)
        if twin and key not in base and not isinstance(changes, Whole):
            raise InputError(f"{'.'.join(here)} ({layer.origin(here)}): unknown key. Did you mean '{twin}'?")
        if value is None and key not in base and key not in words_of(kind):
            options = suggestion(key, words_of(kind) or base)
            raise InputError(f"{'.'.join(here)} ({layer.origin(here)}): there is no such entry to remove. {options}")
        if isinstance(value, dict) and here != ("truth",) and (child := child_type(kind, key)):
            _check_names(base.get(key), value, child, here, layer)
