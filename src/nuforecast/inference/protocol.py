"""All that inference asks of a model. It knows nothing of reactors, configs or which parameter is which."""

from dataclasses import dataclass
from enum import Enum, auto
from math import inf
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from nuforecast.arrays import Array
from nuforecast.ordering import Ordering

if TYPE_CHECKING:
    from nuforecast.inference.likelihood.bin_to_bin import BinErrors

INTERPOLATION_ORDER = 10  # of χ² between a model's nodes
_BATCH_CELLS = 4_000_000  # in one array; a step holds about ten


class Accuracy(Enum):
    EXACT = auto()  # no shortcut: iminuit's model
    DOUBLE = auto()  # shortcuts good to about 1e-6 in χ², smooth enough for numerical derivatives
    FAST = auto()  # single precision, good to about 1e-3


@dataclass(frozen=True)
class FitParameter:
    """A nuisance is a pull: nominal at 0, and if `constrained`, with a unit Gaussian about its centre."""

    name: str
    group: str
    step: float = 1.0  # a change over which χ² is still near a parabola
    low: float = -inf
    high: float = inf
    constrained: bool = False
    of_interest: bool = False  # physics, not a nuisance
    measured: bool = False  # by an external
    curved: bool = False  # moved by many steps, it bends χ² enough to make other minima
    shifts_phase: bool = False  # it can mimic the searched parameter
    scales_wiggles: bool = False  # its effect depends on the searched parameter
    only_constraints: bool = False  # the counts do not depend on it
    angle: bool = False  # in degrees, and seen mostly through its cosine


class Prediction(Protocol):
    counts: Array  # (rows, bins)

    def jacobian(self) -> Array:
        """∂counts/∂parameters, (rows, parameters, bins)."""

    def gradient(self, per_count: Array) -> Array:
        """Of any function of the counts, (rows, parameters), from its derivatives in them, (rows, bins)."""


class Model(Protocol):
    """Values are arrays (rows, parameters)."""

    parameters: tuple[FitParameter, ...]
    searched: int | None  # the parameter in which χ² has many minima
    fast_dtype: Any
    batch_rows: int  # how many rows to predict at once
    jacobian_rows: int  # the same, with their Jacobians
    ripple: Array  # in each bin, the counts below which the prediction is numerical noise, and no information

    @property
    def nodes(self) -> Array:
        """Even steps across the searched parameter's range, close enough to resolve every minimum."""

    @property
    def bin_errors(self) -> "BinErrors | None": ...

    def predict(
        self, values: Array, ordering: Ordering, accuracy: Accuracy = Accuracy.EXACT, derivatives: bool = False
    ) -> Prediction: ...

    def sweep(self, values: Array, ordering: Ordering, padding: int = 0) -> Array:
        """Counts (nodes, bins) with all else at `values` (parameters,), and at `padding` more nodes on each side."""

    def observe(self, values: Array, ordering: Ordering) -> Array:
        """What the externals would see, (rows, externals)."""

    def observe_jacobian(self, values: Array, ordering: Ordering) -> Array:
        """(rows, parameters, externals)."""


def predicted(model: Model, values: Array, ordering: Ordering, accuracy: Accuracy = Accuracy.EXACT) -> Array:
    """The counts of any number of rows."""
    parts = batches(len(values), model.batch_rows)
    return np.vstack([model.predict(values[rows], ordering, accuracy).counts for rows in parts])


def dtype_of(model: Model, accuracy: Accuracy) -> Any:
    return model.fast_dtype if accuracy is Accuracy.FAST else np.float64


def padded(nodes: Array, padding: int) -> Array:
    """With so many more on each side."""
    return nodes[0] + (nodes[1] - nodes[0]) * np.arange(-padding, len(nodes) + padding)


def rows_within(cells_per_row: int) -> int:
    """How many rows an array of a batch may have. It depends on the model alone, so results do not on the machine."""
    return max(1, _BATCH_CELLS // max(1, cells_per_row))


def batches(rows: int, most: int) -> list[slice]:
    """Nearly equal slices of at most `most` rows."""
    count = -(-rows // most)
    return [slice(i * rows // count, (i + 1) * rows // count) for i in range(count)]
