"""Linear algebra on one thread."""

from functools import cache
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401 (it brings a second BLAS, which must be loaded to be limited)
from threadpoolctl import ThreadpoolController

_LARGEST_KEPT_BYTES = 32_000_000  # just under glibc's limit


@cache
def _controller() -> ThreadpoolController:
    # Freeing one large block makes glibc keep smaller ones. Else it may hand each batch's arrays back to the system,
    # and fetching them again takes a quarter of a toy's time.
    np.empty(_LARGEST_KEPT_BYTES, np.uint8)
    return ThreadpoolController()


def one_thread() -> Any:
    """BLAS threads do not help these small matrices, and would make the last digits depend on the machine's cores."""
    return _controller().limit(limits=1, user_api="blas")
