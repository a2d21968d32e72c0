"""Records that are part of several results."""

from dataclasses import field
from typing import Generic, TypeVar

from nuforecast.results.record import Record, optional

T = TypeVar("T")


class PerOrdering(Record, Generic[T]):
    normal: T
    inverted: T


class PerQuantity(Record, Generic[T]):
    """Something for each oscillation parameter, as people quote them."""

    dm2_31_ev2: T
    dm2_21_ev2: T
    sin2_theta12: T
    sin2_theta13: T
    dm2_32_ev2: T


class FitStatus(Record):
    """Where one ordering's fit ended."""

    chi2: float
    dm2_32_ev2: float
    """With its sign."""
    valid: bool
    """iminuit's verdict on the minimum."""
    at_bound: tuple[str, ...]
    """The parameters that ended at a bound."""
    on_window_edge: bool
    """Whether |Δm²32| is one of them."""


class Audit(Record):
    """The Δχ² of some toys, minus iminuit's for the same toys."""

    n: int
    max_abs_diff: float | None
    mean_diff: float | None
    share_within_0_05: float | None = field(metadata={"alias": "share_within_0.05"})
    passed: bool
    tolerance: float | None = optional()
    """The largest difference that passes."""
    gradient_ok: bool | None = optional()
    """Whether the gradient of χ² agrees with finite differences."""
