"""The cores' spectra, and their systematics."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nuforecast.arrays import Array, Mask
from nuforecast.config.files import reactor_table
from nuforecast.config.plugins import flux_model, is_built_in
from nuforecast.config.schema.reactors import FluxTable, Reactors
from nuforecast.config.schema.shape_errors import ShapeError
from nuforecast.kept import GRIDS, kept
from nuforecast.model.nuisances import Systematic
from nuforecast.model.source.layout import Layout

_CORRECTIONS = ("non_equilibrium", "spent_fuel")
DISTANT = "distant"  # the averaged cores, as one
_RANK_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Events:
    """Without oscillation: `weights` (cores, k) @ `spectra` (k, energies), where k runs over each burn's isotopes."""

    weights: Array
    spectra: Array
    baseline_km: Array
    energy_mev: Array

    def __getitem__(self, cores: Mask) -> "Events":
        return replace(self, weights=self.weights[cores], baseline_km=self.baseline_km[cores])

    def with_one_row_for(self, cores: Mask) -> Array:
        """(rows, energies): each other core's, and then the sum of these, if there are any."""
        together = [self.weights[cores].sum(axis=0)] if cores.any() else []
        return np.vstack([self.weights[~cores], *together]) @ self.spectra

    @cached_property
    def by_fuel(self) -> tuple[Array, Array]:
        """`weights` and `spectra` for the fewest mixtures of isotopes that make up every core's fuel."""
        left, sizes, right = np.linalg.svd(self.weights, full_matrices=False)
        kept = sizes >= _RANK_TOLERANCE * sizes[0]
        return left[:, kept], sizes[kept, None] * right[kept] @ self.spectra


def _named_spectra(flux: str, energy_mev: Array) -> Array:
    return flux_model(flux).spectra(energy_mev, reactor_table("huber_mueller"))


_kept_spectra = kept(GRIDS)(_named_spectra)


def isotope_spectra(reactors: Reactors, energy_mev: Array) -> Array:
    """Antineutrinos per MeV per fission, (isotopes, energies), before corrections."""
    if isinstance(reactors.flux, FluxTable):
        return reactors.flux.at(energy_mev)
    return (_kept_spectra if is_built_in(reactors.flux) else _named_spectra)(reactors.flux, energy_mev)


def _per_fission(reactors: Reactors, energy_mev: Array) -> tuple[Array, dict[str, Array]]:
    """Antineutrinos per MeV, (isotopes, energies): in all, and those of each correction."""
    spectra = isotope_spectra(reactors, energy_mev) * reactors.duty_cycle
    excesses = {
        name: correction.scale * reactor_table(name).linear(energy_mev) * spectra
        for name in _CORRECTIONS
        if (correction := getattr(reactors, name))
    }
    return spectra + sum(excesses.values()), excesses


def fission_rates(cores: Layout) -> Array:
    """Per second, (cores, isotopes of each burn)."""
    return np.hstack([burn.fissions_per_s for burn in cores.burns])


def emission(cores: Layout, energy_mev: Array) -> tuple[Array, list[Systematic]]:
    """Antineutrinos per MeV for each of `fission_rates`, (isotopes of each burn, energies); and the systematics on the
    logarithm of all that arrives. Each burn's act on its share of that.
    """
    spectra = [_per_fission(burn.reactors, energy_mev) for burn in cores.burns]
    arriving = [cores.baseline_km**-2 @ burn.fissions_per_s for burn in cores.burns]
    total = np.maximum(sum(rates @ whole for rates, (whole, _) in zip(arriving, spectra, strict=True)), 1e-30)
    systematics = []
    for burn, rates, (whole, excesses) in zip(cores.burns, arriving, spectra, strict=True):
        reactors, share = burn.reactors, rates @ whole / total if len(spectra) > 1 else np.ones_like(total)
        shapes = shape_systematics(reactors.shape_errors, "source_shape", energy_mev)
        systematics += [
            Systematic("reactor_rate", "reactor_rate", reactors.correlated_error, share),
            *(Systematic(name, name, getattr(reactors, name).error, rates @ x / total) for name, x in excesses.items()),
            *(replace(each, shape=share * each.shape) for each in shapes),
        ]
    return np.vstack([whole for whole, _ in spectra]), systematics


def shape_systematics(
    errors: dict[str, ShapeError], group: str, energy_mev: Array, detector: str | None = None
) -> Iterator[Systematic]:
    for name, table in errors.items():
        size = max(map(abs, table.error))
        shape = table.curves("error").linear(energy_mev)[0] / (size or 1)
        yield Systematic(f"shape.{name}", group, size, shape, detector)


def core_systematics(cores: Layout, is_distant: Mask) -> Iterator[Systematic]:
    """On the rows of the near cores, and then on that of the distant ones, whose independent errors average out."""
    fissions = np.array([burn.fissions_per_s.sum(axis=1) for burn in cores.burns]) + 1e-30
    errors = np.array([burn.reactors.uncorrelated_error for burn in cores.burns]) @ (fissions / fissions.sum(axis=0))
    rows = [(name, error) for name, error, far in zip(cores.names, errors, is_distant, strict=True) if not far]
    if is_distant.any():
        flux = cores.flux[is_distant]
        rows.append((DISTANT, np.linalg.norm(errors[is_distant] * flux) / flux.sum()))
    for (name, error), only in zip(rows, np.eye(len(rows)), strict=True):
        yield Systematic(f"core.{name}", "core_rates", error, only)
