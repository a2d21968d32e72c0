"""Linear algebra on one thread."""

from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401 (it brings a second BLAS, which must be loaded to be limited)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def one_thread() -> Any:
    """BLAS threads do not help these small matrices, and would make the last digits depend on the machine's cores."""
    return _controller().limit(limits=1, user_api="blas")
