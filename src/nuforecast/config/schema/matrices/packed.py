"""A matrix as one piece of text, which a config passes on by reference and so never checks or copies again."""

import base64
import binascii
import itertools
import zlib
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from nuforecast.arrays import Array
from nuforecast.config import limits
from nuforecast.config.schema.fields import Conflict, Energy

KEPT_MATRICES = 3 * limits.DETECTORS  # by each cache: two for a detector, and room for the truth's
_PREFIX = "float32+zlib:"
_ROWS = "allowed: a list of equally long rows of finite numbers, or a table's file"


def packed(matrix: Any) -> str:
    """From rows of numbers, to seven digits; or itself, if it is packed."""
    if isinstance(matrix, str):
        return matrix
    try:
        numbers = np.asarray(matrix, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise Conflict(f"is no matrix; {_ROWS}") from None
    if numbers.ndim != 2 or not (np.abs(numbers) < 1e30).all():
        raise Conflict(f"is no matrix; {_ROWS}")
    # Without its far tails a matrix packs well, and multiplies quickly.
    single = np.where(np.abs(numbers) > 1e-14 * np.abs(numbers).max(initial=0), numbers, 0).astype("<f4")
    return f"{_PREFIX}{len(single)}:{base64.b64encode(zlib.compress(single.tobytes(), 1)).decode()}"


@lru_cache(maxsize=KEPT_MATRICES)
def _unpacked(text: str) -> Array:
    try:
        rows, _, content = text.removeprefix(_PREFIX).partition(":")
        data = zlib.decompressobj().decompress(base64.b64decode(content), 4 * limits.MATRIX_SIDE**2)
        return np.frombuffer(data, "<f4").reshape(int(rows), -1)
    except (ValueError, OverflowError, binascii.Error, zlib.error):
        return np.zeros((0, 0))


def unpacked(text: str, shape: tuple[int, int], key: str) -> Array:
    matrix = _unpacked(text)
    if not matrix.size or not np.isfinite(matrix).all():
        raise Conflict(f"is not a matrix as nuforecast packs one; {_ROWS}", key)
    if matrix.shape != shape:
        raise Conflict("is {} × {}, but its energies need {} × {}".format(*matrix.shape, *shape), key)
    return matrix.astype(float)


def require_increasing(energies: tuple[float, ...], key: str) -> None:
    for before, after in itertools.pairwise(energies):
        if after - before < 1e-6:
            raise Conflict(f"must increase, but {after:g} follows {before:g}", key)


Matrix = Annotated[str, Field(strict=True, repr=False), BeforeValidator(packed)]
Axis = Annotated[tuple[Energy, ...], Field(min_length=2, max_length=limits.MATRIX_SIDE + 1)]
