"""What a data set asks of a survival probability. Einsum letters: r rows, c cores, e energies."""

from dataclasses import dataclass
from typing import Any, Protocol

from nuforecast.arrays import Array
from nuforecast.model.once import Once
from nuforecast.model.tangents import Factored
from nuforecast.ordering import Ordering


@dataclass(frozen=True)
class Oscillated:
    spectrum: Array  # (rows, energies): Σ over cores of events × P
    per_parameter: Array | Factored | None = None  # (rows, oscillation parameters, energies): its derivatives
    probability: Array | None = None  # (rows, cores, energies); with the derivatives, if the cores' rates are fitted


class Survival(Protocol):
    """The probability at one data set's energies and baselines."""

    def apply(self, values: Array, ordering: Ordering, events: Array, derivatives: bool, once: Once) -> Oscillated:
        """In the precision of `events`, (rows or 1, cores, energies)."""

    def sweep(
        self, values: Array, ordering: Ordering, events: Array, nodes_ev2: Array, dtype: Any
    ) -> tuple[Array, Array]:
        """The spectrum at even steps of |Δm²32|, for `values` (parameters,) and `events` (cores, energies).

        It comes as a steady part (energies,) plus the rest (nodes, energies), which is small, and in `dtype`.
        """
