"""The schema of a migration matrix."""

from functools import lru_cache
from typing import Self

from pydantic import model_validator

from nuforecast.arrays import Array
from nuforecast.config.schema.fields import Conflict, Flag, Section, key
from nuforecast.config.schema.matrices.packed import KEPT_MATRICES, Axis, Matrix, require_increasing, unpacked

_MOST_TOTAL = 1.01  # one, after rounding


class Migration(Section):
    """Where deposited energy is reconstructed, before the non-linearity and the resolution."""

    true_edges_mev: Axis = key("The bins of the energy that the positron deposits, annihilation included")
    edges_mev: Axis = key("The bins to which events go")
    probability: Matrix = key("A row for each true bin, kept as packed text. What a row lacks of 1 is lost")
    zero_outside: Flag = key("Lose the events that the true bins do not reach", False)

    @model_validator(mode="after")
    def _probabilities(self) -> Self:
        _check(self)
        return self

    def matrix(self) -> Array:
        """(true bins, bins)."""
        return unpacked(self.probability, (len(self.true_edges_mev) - 1, len(self.edges_mev) - 1), "probability")


@lru_cache(maxsize=KEPT_MATRICES)
def _check(migration: Migration) -> None:
    require_increasing(migration.true_edges_mev, "true_edges_mev")
    require_increasing(migration.edges_mev, "edges_mev")
    matrix = migration.matrix()
    totals = matrix.sum(axis=1)

    def true_bin(row: int) -> str:
        return "the true bin from {:g} to {:g} MeV".format(*migration.true_edges_mev[row : row + 2])

    if matrix.min() < 0:
        raise Conflict(f"{true_bin(matrix.min(axis=1).argmin())} has a negative probability", "probability")
    if not 0 < totals.max() <= _MOST_TOTAL:
        raise Conflict(
            f"those of {true_bin(totals.argmax())} sum to {totals.max():.4g}; allowed: above 0, and at most 1. Divide "
            "counts by the true bin's total, multiply a density by the bin's width, and check which axis is the true",
            "probability",
        )
