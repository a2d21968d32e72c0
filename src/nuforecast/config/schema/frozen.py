"""Mappings that cannot change, so that a config can be shared, hashed and trusted."""

from typing import Any, NoReturn


class FrozenDict(dict[str, Any]):
    """Two are equal only in the same order, which decides what wins in a timeline, and each toy's random numbers."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a config is frozen; nf.load_config(config, changes) makes a changed copy")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.items()))

    def __eq__(self, other: object) -> bool:
        return dict.__eq__(self, other) is True and (not isinstance(other, FrozenDict) or list(self) == list(other))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return FrozenDict, (dict(self),)


def frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return FrozenDict({key: frozen(item) for key, item in value.items()})
    return tuple(map(frozen, value)) if isinstance(value, list) else value


def thawed(value: Any) -> Any:
    """A copy in plain dicts and lists."""
    if isinstance(value, dict):
        return {key: thawed(item) for key, item in value.items()}
    return list(map(thawed, value)) if isinstance(value, list | tuple) else value
