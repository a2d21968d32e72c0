"""The schema of the source."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from nuforecast.arrays import Array
from nuforecast.config import limits
from nuforecast.config.schema.fields import (
    END_TOLERANCE_MEV,
    Altitude,
    Baseline,
    Conflict,
    Flag,
    Fraction,
    Free,
    Latitude,
    Longitude,
    NonNegative,
    Number,
    OneOf,
    RelativeError,
    Section,
    SpectrumTable,
    Text,
    key,
)
from nuforecast.config.schema.matrices.covariance import Covariance
from nuforecast.config.schema.shape_errors import BinToBin, ShapeError
from nuforecast.config.schema.timeline import Load, When
from nuforecast.physics.flux import FLUX_MODELS, ISOTOPES, widening_points
from nuforecast.physics.geometry import Place

_ROUNDING = 2.001e-3  # of four shares, each to three digits

COVARIANCES = ("huber-mueller",)

CovarianceName = Annotated[str, OneOf(COVARIANCES)]
FluxName = Annotated[str, OneOf(FLUX_MODELS, extensible=True)]


class FissionFractions(Section):
    """Shares of the fissions, which sum to one."""

    u235: Fraction = key("U235", 0)
    u238: Fraction = key("U238", 0)
    pu239: Fraction = key("Pu239", 0)
    pu241: Fraction = key("Pu241", 0)

    @classmethod
    def superseded(cls, base: Mapping[str, Any], change: Mapping[str, Any]) -> dict[str, Any]:
        """Shares that sum to one by themselves are a whole fuel."""
        total = sum(share for share in change.values() if isinstance(share, int | float))
        return dict.fromkeys(base) if abs(total - 1) <= _ROUNDING else {}

    @model_validator(mode="after")
    def _sum(self) -> Self:
        if abs(sum(self.shares) - 1) > _ROUNDING:
            raise Conflict(
                f"{' + '.join(f'{s:g}' for s in self.shares)} sum to {sum(self.shares):g}; allowed: a sum of 1"
            )
        return self

    @property
    def shares(self) -> tuple[float, ...]:
        return self.u235, self.u238, self.pu239, self.pu241


class Placed(Section):
    latitude_deg: Latitude | None = key("North is positive", None)
    longitude_deg: Longitude | None = key("East is positive", None)
    altitude_m: Altitude = key("Above the WGS 84 ellipsoid", 0)

    @model_validator(mode="after")
    def _both(self) -> Self:
        if len(self.given("latitude_deg", "longitude_deg")) == 1:
            raise Conflict("give both latitude_deg and longitude_deg")
        return self

    @property
    def place(self) -> Place | None:
        if self.latitude_deg is None or self.longitude_deg is None:
            return None
        return self.latitude_deg, self.longitude_deg, self.altitude_m


class Core(Placed):
    """One core, or a distant site taken as one."""

    power_gw: Number = key("Thermal power", ge=0, le=500)
    baseline_km: Baseline | None = key("Used where the core and the detector do not both have coordinates", None)
    offset_km: Number = key("Added to a baseline from coordinates, for a unit's place in its plant", 0, ge=-5, le=5)
    load_factor: Load = key("Mean power over nominal, which an uprated core exceeds", 1)
    fission_fractions: FissionFractions | None = key("In place of those of `reactors`", None)
    remote: Flag | None = key("Stays put when a baseline is moved. Default: if over twice as far as the nearest", None)
    start: When | None = key("When it starts: a date, or years from the exposure's start", None)
    stop: When | None = key("When it stops", None)
    stands_for: tuple[Text, ...] | None = key(
        "The catalogue's plants or units that it is. Default: by its name, or by its place and power", None
    )
    catalogue_dates: Flag = key("Take `start` and `stop` from the catalogue, for the unit that it stands for", False)

    @classmethod
    def superseded(cls, base: Mapping[str, Any], change: Mapping[str, Any]) -> dict[str, Any]:
        """Coordinates would hide a new baseline."""
        moved = change.get("baseline_km") is not None and not {"latitude_deg", "longitude_deg"} & change.keys()
        return {key: None for key in ("latitude_deg", "longitude_deg") if moved and key in base}


class World(Section):
    """The catalogue's units, less those that `cores` stands for. They replace a `world_reactors` background."""

    load_factor: Load = key("Of each, while it is in service", 0.8)
    fuel_by_type: Flag = key(
        "Heavy-water and gas-cooled reactors burn their own fuel, and not that of `reactors`", True
    )
    without: tuple[Text, ...] = key("Plants or units to leave out", ())


class FluxTable(SpectrumTable):
    """Antineutrinos per MeV per fission: `flux` for the whole fuel, or the four isotopes."""

    flux: tuple[NonNegative, ...] | None = key("For the whole fuel", None)
    u235: tuple[NonNegative, ...] | None = key("U235", None)
    u238: tuple[NonNegative, ...] | None = key("U238", None)
    pu239: tuple[NonNegative, ...] | None = key("Pu239", None)
    pu241: tuple[NonNegative, ...] | None = key("Pu241", None)

    @model_validator(mode="after")
    def _columns(self) -> Self:
        if self.given("flux", *ISOTOPES) not in (["flux"], list(ISOTOPES)):
            raise Conflict(f"give either flux, or all of {', '.join(ISOTOPES)}")
        return self

    def at(self, energy_mev: Array) -> Array:
        """(isotopes, energies)."""
        beyond_mev = np.inf if self.extend else 0 if self.zero_outside else END_TOLERANCE_MEV
        return self.curves(*(["flux"] * len(ISOTOPES) if self.flux else ISOTOPES)).exponential(energy_mev, beyond_mev)


class Correction(Section):
    """An excess over the flux model, from the tables in `reactor_data/`."""

    scale: Number = key("Times the tabulated excess", 1, ge=0, le=10)
    error: Fraction = key("Relative error of the excess", 0)


class FreeSpectrum(Section):
    """A factor on the source spectrum, a cubic spline whose points the fit moves."""

    step_mev: Number = key(
        "The points' spacing at 1.8 MeV; it grows like a resolution, as √E visible", 0.04, ge=0.01, le=1
    )
    max_mev: Number = key("The last free point; the factor is constant above", 8, ge=4, le=10)
    energy_mev: tuple[Annotated[Number, Field(ge=1.7, le=12)], ...] | None = key(
        "Or the points themselves, increasing", None, min_length=3, max_length=500
    )
    error: RelativeError | Free = key("A prior on the factor at each", "free")

    @model_validator(mode="after")
    def _increasing(self) -> Self:
        if self.energy_mev and np.diff(self.energy_mev).min() < 0.0099:
            raise Conflict("must increase, by at least 0.01 MeV", "energy_mev")
        return self

    def points_mev(self) -> Array:
        return np.array(self.energy_mev) if self.energy_mev else widening_points(self.step_mev, self.max_mev)

    def spacing_mev(self, energy_mev: Array) -> Array:
        """Of the points near these energies. Listed ones may be uneven, so their least spacing stands for all."""
        points = self.points_mev()
        if self.energy_mev:
            return np.full_like(energy_mev, np.diff(points).min())
        return np.interp(energy_mev, (points[1:] + points[:-1]) / 2, np.diff(points))


class Reactors(Section):
    """The source, which all detectors share."""

    flux: FluxName | FluxTable = key("A flux model, one that you have registered, or a table's file", "daya-bay")
    fission_fractions: FissionFractions = key(
        "For cores without their own", FissionFractions(u235=0.58, u238=0.07, pu239=0.30, pu241=0.05)
    )
    cores: dict[Text, Core] = key(
        "By name, or a table's file. `plants` beside it adds the catalogue's, by name", {}, max_length=limits.CORES
    )
    world: World | None = key("All other reactors", None)
    duty_cycle: Number = key("Share of the time at power; backgrounds do not scale with it", 1, gt=0, le=1)
    non_equilibrium: Correction | None = key("Long-lived fission products", None)
    spent_fuel: Correction | None = key("Fuel stored at the plants", None)
    correlated_error: RelativeError | Free = key("On the rate of all cores together", 0)
    uncorrelated_error: Annotated[Number, Field(ge=0, le=0.2)] = key("On the rate of each core", 0)
    shape_errors: dict[Text, ShapeError] = key("Your own spectrum systematics, or their files, by name", {})
    covariance: CovarianceName | Covariance | None = key(
        "Of the spectrum, by neutrino energy: a built-in one, or a table's file", None
    )
    bin_to_bin: BinToBin | None = key("The error of the spectrum's fine structure, one for all detectors", None)
    free_spectrum: FreeSpectrum | None = key("Let the data fix the spectrum", None)

    @model_validator(mode="after")
    def _some_core(self) -> Self:
        if not (self.cores or self.world):
            raise Conflict("is missing or empty; give cores, plants or world", "cores")
        return self
