"""What results are made of: frozen dataclasses that are also read-only mappings of their JSON keys."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, ClassVar, Protocol, Self, TypeVar, cast, dataclass_transform, get_args

import numpy as np
from pydantic import ConfigDict, GetCoreSchemaHandler, TypeAdapter

from nuforecast.ordering import Ordering

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

NO_KEY = {"is_key": False}  # a field's metadata: it is an attribute, but no item and no key of the JSON


def plain(value: Any) -> Any:
    """JSON's types only. What is not finite becomes None."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, str):
        return str(value)
    if hasattr(type(value), "tolist"):  # NumPy's arrays and scalars, and a table's rows
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(value[key]) for key in value}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def _frozen(value: object) -> object:
    """Like `plain`, but read-only, and records stay records."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return tuple(map(_frozen, value))
    if isinstance(value, Mapping):
        return value if isinstance(value, _ReadOnly) else Named(value)
    return plain(value) if isinstance(value, str | float | np.generic) else value


class _ReadOnly(Mapping[str, T]):
    _items: dict[str, T]

    def __getitem__(self, key: str) -> T:
        return self._items[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def _item_as_attribute(self, key: str) -> T:
        if key.startswith("_"):  # pickle asks before there are items
            raise AttributeError(key)
        if key not in self._items:
            raise AttributeError(f"no '{key}'; there are: {', '.join(self._items)}")
        return self._items[key]


class Named(_ReadOnly[T]):
    """A read-only mapping whose keys, such as the detectors' names, depend on the config. They are attributes too."""

    def __init__(self, items: Mapping[str, T]) -> None:
        object.__setattr__(self, "_items", {str(key): _frozen(items[key]) for key in items})

    def __getattribute__(self, key: str) -> Any:
        # Keys come first, so that a detector called `values` is not the method of that name.
        if not key.startswith("_") and key in self._items:
            return self._items[key]
        return object.__getattribute__(self, key)

    def __getattr__(self, key: str) -> T:
        return self._item_as_attribute(key)

    def __setattr__(self, key: str, value: object) -> None:
        raise AttributeError("a result is frozen")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._items]

    def __repr__(self) -> str:
        return repr(self._items)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: GetCoreSchemaHandler) -> Any:
        return handler.generate_schema(dict[str, get_args(source)[0]])  # type: ignore[misc]


@dataclass(frozen=True)
class _Absent:
    default: object


def optional(default: T = None) -> T:  # type: ignore[assignment]
    """For a field that only some results have. In the others it reads as `default`, and is no item or JSON key."""
    return cast(T, _Absent(default))


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False, field_specifiers=(field,))
class Record(_ReadOnly[Any]):
    """Each subclass is a frozen dataclass, whose fields are also its items and its keys in JSON.

    NumPy's numbers become Python's, arrays become tuples, and a number that is not finite becomes None.
    """

    __pydantic_config__: ClassVar = ConfigDict(extra="forbid", arbitrary_types_allowed=True)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclass(cls, frozen=True, kw_only=True, eq=False, repr=False)

    def __post_init__(self) -> None:
        state, items = vars(self), {}
        for own in fields(self):  # type: ignore[arg-type]
            if isinstance(value := state[own.name], _Absent):
                state[own.name] = value.default
            elif own.metadata.get("is_key", True):
                state[own.name] = items[own.metadata.get("alias", own.name)] = _frozen(value)
        state["_items"] = items

    @classmethod
    def of(cls, data: Mapping[str, object], **others: object) -> Self:
        """From nested mappings of the JSON keys, checked against the fields' types. `others` are taken as they are."""
        return _adapter(cls).validate_python(plain(data) | others)

    def to_dict(self) -> dict[str, Any]:
        return plain(self._items)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{key}={value!r}' for key, value in self._items.items())})"


_adapter = cache(TypeAdapter)


class HasOrderings(Protocol[T_co]):
    @property
    def normal(self) -> T_co: ...

    @property
    def inverted(self) -> T_co: ...


def both(record: HasOrderings[T]) -> dict[Ordering, T]:
    """Its parts by ordering. Unlike `record[ordering]`, they keep their type."""
    return {Ordering.NORMAL: record.normal, Ordering.INVERTED: record.inverted}


def sides(parts: Mapping[Ordering, object]) -> dict[str, Any]:
    """The reverse of `both`: the keywords `normal` and `inverted` of a record."""
    return {str(ordering): parts[ordering] for ordering in Ordering}
