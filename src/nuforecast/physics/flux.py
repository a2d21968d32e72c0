"""Reactor antineutrino spectra, per MeV and per fission, with one row for each isotope."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nuforecast.arrays import Array
from nuforecast.physics.constants import JOULES_PER_MEV, PROMPT_OFFSET_MEV

ISOTOPES = ("u235", "u238", "pu239", "pu241")
ENERGY_PER_FISSION_MEV = np.array([202.36, 205.99, 211.12, 214.26])  # arXiv:2204.13249
MAX_ENERGY_MEV = 12.7  # every built-in spectrum is below 1e-6 of its peak here

_VOGEL_ENGEL = np.array(
    [[0.870, -0.160, -0.0910], [0.976, -0.162, -0.0790], [0.896, -0.239, -0.0981], [0.793, -0.080, -0.1085]]
)


@dataclass(frozen=True)
class Tabulated:
    """Curves sampled at shared energies; `values` has one row for each curve."""

    energy_mev: Array
    values: Array

    def linear(self, energy_mev: Array) -> Array:
        """Linear interpolation, holding the end values."""
        return np.array([np.interp(energy_mev, self.energy_mev, row) for row in self.values])

    def exponential(self, energy_mev: Array) -> Array:
        """Interpolation for steeply falling spectra, which are zero outside the table."""
        logarithm = Tabulated(self.energy_mev, np.log(np.maximum(self.values, 1e-30)))
        inside = (energy_mev >= self.energy_mev[0]) & (energy_mev <= self.energy_mev[-1])
        return np.exp(logarithm.linear(energy_mev)) * inside


def vogel_engel(energy_mev: Array) -> Array:
    """exp(a0 + a1 E + a2 E²), from Phys. Rev. D 39, 3378."""
    return np.exp(_VOGEL_ENGEL @ energy_mev ** np.arange(3)[:, None])


def daya_bay_ratio(energy_mev: Array) -> Array:
    """Daya Bay's measured spectrum over Huber-Mueller.

    A smooth form fitted to arXiv:2501.00746 over 1.8 to 7.8 MeV, and held constant above.
    """
    energy = np.minimum(energy_mev, 7.8)
    return 0.918 + 0.020 * (energy - 4) + 0.094 * np.exp(-0.5 * ((energy - 5.825) / 0.465) ** 2)


@dataclass(frozen=True)
class FluxModel:
    spectra: Callable[[Array, Tabulated], Array]  # of the energies and the Huber-Mueller table
    references: tuple[str, ...]


DAYA_BAY_RELEASE = (  # the collaboration asks for both
    "Daya Bay Collaboration, data release, doi:10.5281/zenodo.17587229",
    "Daya Bay Collaboration, Phys. Rev. Lett. 130, 161802 (2023)",
)
_HUBER_MUELLER = (
    "P. Huber, Phys. Rev. C 84, 024617 (2011)",
    "Th. A. Mueller et al., Phys. Rev. C 83, 054615 (2011)",
    *DAYA_BAY_RELEASE,
)
FLUX_MODELS = {
    "daya-bay": FluxModel(
        lambda energy, table: table.exponential(energy) * daya_bay_ratio(energy),
        (*_HUBER_MUELLER, "Daya Bay Collaboration, arXiv:2501.00746"),
    ),
    "huber-mueller": FluxModel(lambda energy, table: table.exponential(energy), _HUBER_MUELLER),
    "vogel-engel": FluxModel(
        lambda energy, _: vogel_engel(energy), ("P. Vogel and J. Engel, Phys. Rev. D 39, 3378 (1989)",)
    ),
}


def fissions_per_second(power_gw: Array, fractions: Array) -> Array:
    """For each core and isotope, from powers (cores,) and fission fractions (cores, isotopes)."""
    joules_per_fission = fractions @ ENERGY_PER_FISSION_MEV * JOULES_PER_MEV
    return fractions * (power_gw * 1e9 / joules_per_fission)[:, None]


def spline_basis(energy_mev: Array, step_mev: float, max_mev: float) -> tuple[Array, Array]:
    """Centres and shapes of cubic B-splines that sum to one, from 1.8 MeV; constant above `max_mev`.

    They are `step_mev` apart at first and widen like a resolution: closer ones would only fit a detector's noise.
    """
    first, last = np.sqrt(np.array([1.8, max_mev]) - PROMPT_OFFSET_MEV)
    intervals = round(2 * first * (last - first) / step_mev)
    step = (last - first) / intervals
    position = np.clip((np.sqrt(energy_mev - PROMPT_OFFSET_MEV) - first) / step, 0, intervals)
    distance = np.abs(position - np.arange(-1, intervals + 2)[:, None])
    shapes = (np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6
    # The two that are centred outside the range join their neighbours.
    shapes[[1, -2]] += shapes[[0, -1]]
    return np.linspace(first, last, intervals + 1) ** 2 + PROMPT_OFFSET_MEV, shapes[1:-1]
