"""The reactors as one detector sees them: baselines, spectra and their systematics."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.files import reactor_table
from nuforecast.config.plugins import flux_model
from nuforecast.config.schema.config import Config
from nuforecast.config.schema.reactors import FluxTable, Reactors
from nuforecast.config.schema.shape_errors import ShapeError
from nuforecast.errors import InputError
from nuforecast.model.nuisances import Systematic
from nuforecast.physics.flux import fissions_per_second, spline_basis
from nuforecast.physics.geometry import chord_km, is_remote, rearranged

_CORRECTIONS = ("non_equilibrium", "spent_fuel")
_MIN_BASELINE_KM = 0.001


@dataclass(frozen=True)
class Layout:
    """The cores that one detector sees."""

    names: list[str]
    power_gw: Array  # at their mean load
    baseline_km: Array
    remote: Array
    fissions_per_s: Array  # (cores, isotopes)

    @property
    def mean_baseline_km(self) -> float:
        """Weighted by power, over the cores that are not remote."""
        return float(np.average(self.baseline_km, weights=self.power_gw * (1 - self.remote)))


def layout(config: Config, name: str) -> Layout:
    detector, reactors = config.detectors[name], config.reactors
    cores = {core: reactors.cores[core] for core in config.cores_seen(name)}
    if detector.baselines_km is not None:
        baseline = np.array([detector.baselines_km[core] for core in cores])
    else:
        here = detector.place
        baseline = np.array([chord_km(here, c.place) if here and c.place else c.baseline_km for c in cores.values()])
    power = np.array([core.power_gw * core.load_factor for core in cores.values()])
    remote = np.array(
        [far if c.remote is None else c.remote for c, far in zip(cores.values(), is_remote(baseline), strict=True)]
    )
    if remote.all():
        raise InputError(f"detectors.{name}: every core that it sees is marked as remote")
    if detector.mean_baseline_km is not None or detector.baseline_spread != 1:
        near = ~remote
        baseline[near] = rearranged(baseline[near], power[near], detector.mean_baseline_km, detector.baseline_spread)
    if baseline.min() < _MIN_BASELINE_KM:
        core = list(cores)[baseline.argmin()]
        raise InputError(
            f"detectors.{name}: its baseline to {core} comes to {baseline.min():.3g} km; allowed: at least 1 m"
        )
    fractions = np.array([(core.fission_fractions or reactors.fission_fractions).shares for core in cores.values()])
    return Layout(list(cores), power, baseline, remote.astype(float), fissions_per_second(power, fractions))


def isotope_spectra(reactors: Reactors, energy_mev: Array) -> Array:
    """Antineutrinos per MeV per fission, (isotopes, energies), before corrections."""
    if isinstance(reactors.flux, FluxTable):
        return reactors.flux.at(energy_mev)
    return flux_model(reactors.flux).spectra(energy_mev, reactor_table("huber_mueller"))


def emission(reactors: Reactors, cores: Layout, energy_mev: Array) -> tuple[Array, list[Systematic]]:
    """Antineutrinos per MeV per second, (cores, energies), and the systematics on their sum's logarithm."""
    spectra = isotope_spectra(reactors, energy_mev) * reactors.duty_cycle
    excesses = {
        name: cores.fissions_per_s @ (correction.scale * reactor_table(name).linear(energy_mev) * spectra)
        for name in _CORRECTIONS
        if (correction := getattr(reactors, name))
    }
    total = cores.fissions_per_s @ spectra + sum(excesses.values())
    nearness = cores.baseline_km**-2
    arriving = np.maximum(nearness @ total, 1e-30)
    return total, [
        Systematic("reactor_rate", "reactor_rate", reactors.correlated_error, np.ones_like(energy_mev)),
        *(
            Systematic(name, name, getattr(reactors, name).error, nearness @ x / arriving)
            for name, x in excesses.items()
        ),
        *shape_systematics(reactors.shape_errors, "source_shape", energy_mev),
        *_free_spectrum(reactors, energy_mev),
    ]


def shape_systematics(
    errors: dict[str, ShapeError], group: str, energy_mev: Array, detector: str | None = None
) -> Iterator[Systematic]:
    for name, table in errors.items():
        size = max(map(abs, table.error))
        shape = table.curves("error").linear(energy_mev)[0] / (size or 1)
        yield Systematic(f"shape.{name}", group, size, shape, detector)


def _free_spectrum(reactors: Reactors, energy_mev: Array) -> Iterator[Systematic]:
    if free := reactors.free_spectrum:
        for centre_mev, shape in zip(*spline_basis(energy_mev, free.step_mev, free.max_mev), strict=True):
            yield Systematic(f"spectrum.{centre_mev:.3f}_mev", "source_shape", free.error, shape)


def core_systematics(reactors: Reactors, cores: Layout) -> Iterator[Systematic]:
    for name, only in zip(cores.names, np.eye(len(cores.names)), strict=True):
        yield Systematic(f"core.{name}", "core_rates", reactors.uncorrelated_error, only)
