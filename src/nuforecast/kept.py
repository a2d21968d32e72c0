"""Keep a stage's latest results by its inputs, since a scan's next point leaves most stages as they were."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

GRIDS = 12  # energy grids whose stages are kept: about as many as a row of a map meets

Function = TypeVar("Function", bound=Callable[..., Any])


class _Contents(NamedTuple):
    data: bytes
    dtype: np.dtype[Any]
    shape: tuple[int, ...]


def _as_key(given: Any) -> Any:
    return _Contents(given.tobytes(), given.dtype, given.shape) if isinstance(given, np.ndarray) else given


def _as_given(key: Any) -> Any:
    return np.frombuffer(key.data, key.dtype).reshape(key.shape) if isinstance(key, _Contents) else key


def kept(count: int) -> Callable[[Function], Function]:
    """`lru_cache` for a function of arrays too, whose arguments go by position. Its results are shared."""

    def decorate(function: Function) -> Function:
        @lru_cache(count)
        def by_keys(*keys: Any) -> Any:
            result = function(*map(_as_given, keys))
            if isinstance(result, np.ndarray):
                result.flags.writeable = False
            return result

        return cast(Function, wraps(function)(lambda *given: by_keys(*map(_as_key, given))))

    return decorate
