"""The schema of errors on a spectrum's shape, which the source and the detectors share."""

import itertools
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from nuforecast.arrays import Array
from nuforecast.config.schema.fields import Conflict, Energy, EnergyTable, Fraction, Number, Section, key


class ShapeError(EnergyTable):
    """One fully correlated distortion of a spectrum, as a function of neutrino energy."""

    error: tuple[Annotated[Number, Field(ge=-0.5, le=0.5)], ...] = key(
        "Relative change at one σ, with its sign; constant beyond the ends"
    )


class BinToBin(Section):
    """An independent error in every bin, which scales as √(`width_mev` / the bin's width).

    A table's file can give `energy_mev` and `error`.
    """

    error: Fraction | tuple[Fraction, ...] = key("One relative error, or one for each of `energy_mev`")
    width_mev: Number = key("The bin width at which `error` is quoted", gt=0, le=10)
    energy_mev: tuple[Energy, ...] | None = key("Visible energies; the error is constant beyond the ends", None)

    @model_validator(mode="after")
    def _table(self) -> Self:
        errors, energies = self.error if isinstance(self.error, tuple) else (), self.energy_mev or ()
        if len(errors) != len(energies) or self.error == ():
            raise Conflict(f"lists {len(errors)} errors for {len(energies)} values of energy_mev", "error")
        if any(high <= low for low, high in itertools.pairwise(energies)):
            raise Conflict("must increase", "energy_mev")
        return self

    def in_bins(self, visible_edges_mev: Array) -> Array:
        low, high = visible_edges_mev[:-1], visible_edges_mev[1:]
        error = np.interp((low + high) / 2, self.energy_mev, self.error) if self.energy_mev else np.array(self.error)
        return error * np.sqrt(self.width_mev / (high - low))
