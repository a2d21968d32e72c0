"""Checks of the public functions' arguments: their types, by `checked`, and the ranges that several share."""

import functools
import inspect
import os
import reprlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from numbers import Real
from types import NoneType, UnionType
from typing import Annotated, Any, ForwardRef, Literal, ParamSpec, TypeVar, Union, get_args, get_origin

import numpy as np

from nuforecast.config import limits
from nuforecast.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")

_WORDS = {
    NoneType: "None",
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "text",
    os.PathLike: "a path",
    Mapping: "a mapping with text keys",
}


class _MismatchError(Exception):
    """A value is not of the annotated type."""


def _without_numpy(value: Any) -> Any:
    if hasattr(type(value), "tolist") and hasattr(value, "dtype"):  # pandas' columns too
        return value.tolist()
    if isinstance(value, dict):
        return {_without_numpy(key): _without_numpy(item) for key, item in value.items()}
    return type(value)(map(_without_numpy, value)) if type(value) in (list, tuple) else value


def _is_foreign(hint: Any) -> bool:
    """Whether it stands for a class of a library that may be absent, such as Dask's client."""
    return hint is Any or isinstance(hint, str | ForwardRef)


def _one_of(value: Any, options: tuple[Any, ...]) -> Any:
    for option in options:
        if not (_is_foreign(option) and type(value).__module__ == "builtins"):
            with suppress(_MismatchError):
                return _as_type(value, option)
    raise _MismatchError


def _items_as(value: Any, kind: type, parts: tuple[Any, ...]) -> Any:
    if isinstance(value, str) and (kind, parts) == (Iterable, (str,)):
        return value  # one setting, which is not to be split into letters
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise _MismatchError
    items = list(map(_without_numpy, value))
    hints = parts if kind is tuple and ... not in parts else parts[:1] * len(items)
    if len(hints) != len(items):
        raise _MismatchError
    return (tuple if kind is tuple else list)(map(_as_type, items, hints))


def _as_type(value: Any, hint: Any) -> Any:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind is Annotated:
        return _as_type(value, parts[0])
    if kind in (Union, UnionType):
        return _one_of(value, parts)
    if _is_foreign(hint):
        return value
    if kind is Literal:
        fits = isinstance(value, str | int) and value in parts
    elif kind is bool:
        fits = isinstance(value, int) and value in (0, 1)
    elif kind in (int, float):
        fits = isinstance(value, int if kind is int else Real) and not isinstance(value, bool)
    elif parts and issubclass(kind, Mapping):
        fits = isinstance(value, Mapping) and all(isinstance(key, parts[0]) for key in value)
    elif parts and issubclass(kind, Iterable):
        return _items_as(value, kind, parts)
    else:
        fits = isinstance(value, kind)
    if not fits:
        raise _MismatchError
    return kind(value) if kind in (bool, float) else value


def _one(kind: type) -> str:
    return f"{'an' if kind.__name__[0] in 'AEIOaeio' else 'a'} {kind.__name__}"


def _in_words(hint: Any) -> str:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind is Annotated:
        return parts[1]
    if kind in (Union, UnionType):
        return ", or ".join(_in_words(part) for part in parts if not _is_foreign(part))
    if kind is Literal:
        return ", or ".join(map(repr, parts))
    if kind is tuple and ... not in parts:
        return f"({', '.join(map(_in_words, parts))})"
    return _WORDS.get(kind) or (f"a list, each item {_in_words(parts[0])}" if parts else _one(kind))


def _checked_value(name: str, value: object, hint: Any) -> Any:
    value = _without_numpy(value)
    try:
        return _as_type(value, hint)
    except (_MismatchError, OverflowError):
        got = reprlib.repr(value) if type(value).__module__ == "builtins" else _one(type(value))
        raise InputError(f"{name}: got {got}; allowed: {_in_words(hint)}") from None


def checked(function: Callable[P, T]) -> Callable[P, T]:
    """Hand `function` its arguments as the types that its annotations name, or raise an `InputError` that names one.

    NumPy's scalars and arrays become Python's numbers and lists. `Annotated[type, "words"]` says what is allowed.
    """
    signature = inspect.signature(function)

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        bound = signature.bind(*args, **kwargs)
        for name, value in bound.arguments.items():
            bound.arguments[name] = _checked_value(name, value, signature.parameters[name].annotation)
        return function(*bound.args, **bound.kwargs)

    return call


def require_whole(name: str, value: Any, low: int, high: int) -> None:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not low <= value <= high:
        raise InputError(f"{name}: got {value!r}; allowed: a whole number from {low:,} to {high:,}")


def require_toys(n: int, seed: int, least: int = 1) -> None:
    require_whole("the number of toys", n, least, limits.TOYS)
    require_whole("seed", seed, 0, 2**63 - 1)


def require_prior(prior: float) -> None:
    if not 0 < prior < 1:
        raise InputError(f"prior: got {prior:g}; allowed: a fraction > 0 and < 1")


def require_finite(name: str, value: float | None) -> None:
    if value is not None and not np.isfinite(value):
        raise InputError(f"{name}: got {value}; allowed: a finite number")
