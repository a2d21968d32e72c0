"""Three-flavour survival of electron antineutrinos, in vacuum and in matter of constant density.

Every function is analytic and broadcasts, so complex arguments give exact derivatives.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nuforecast.arrays import Array, Real
from nuforecast.physics.constants import AVOGADRO, CM_PER_KM, FERMI_PER_MEV2, HBAR_C_MEV_CM

# Δm² L / 2E in radians, for Δm² in eV², L in km and E in MeV.
PHASE_PER_UNIT = 1e-12 * CM_PER_KM / (2 * HBAR_C_MEV_CM)
ELECTRON_FRACTION = 0.5
# 2√2 G_F N_e E in eV², for a density in g/cm³ and E in MeV.
POTENTIAL_PER_UNIT = 8**0.5 * FERMI_PER_MEV2 * ELECTRON_FRACTION * AVOGADRO * HBAR_C_MEV_CM**3 * 1e12


@dataclass(frozen=True)
class Mixing:
    """Oscillation parameters: numbers, or arrays that broadcast together. Δm²32 carries the ordering's sign."""

    dm2_32_ev2: Any
    dm2_21_ev2: Any
    sin2_theta12: Any
    sin2_theta13: Any
    sin2_theta23: Any = 0.5
    delta_cp_deg: Any = 90.0
    matter_density_g_cm3: Any = 0.0

    @property
    def dm2_31_ev2(self) -> Any:
        return self.dm2_32_ev2 + self.dm2_21_ev2

    @property
    def dm2_ee_ev2(self) -> Any:
        return self.dm2_31_ev2 - self.sin2_theta12 * self.dm2_21_ev2

    def dm2_mumu_ev2(self, cos_delta: Any = None) -> Any:
        """What muon-neutrino disappearance measures. `cos_delta` overrides `delta_cp_deg`."""
        if cos_delta is None:
            cos_delta = np.cos(self.delta_cp_deg * np.pi / 180)
        s12, s23 = self.sin2_theta12, self.sin2_theta23
        s13 = self.sin2_theta13 + 1e-12  # keeps the slope finite at θ13 = 0
        return self.dm2_32_ev2 + self.dm2_21_ev2 * (
            s12 + 2 * cos_delta * np.sqrt(s12 * (1 - s12) * s13 * s23 / (1 - s23))
        )


def eigenstates(mixing: Mixing, energy_mev: Array) -> tuple[list[Real], list[Real]]:
    """Each state's share of the electron flavour, |Uei|², and its m² above the first state's, in eV².

    Matter enters through the two rotations of Denton, Minakata and Parke (arXiv:1604.08167), which are exact in
    vacuum and good to 1e-6 in the crust.
    """
    potential = -POTENTIAL_PER_UNIT * mixing.matter_density_g_cm3 * energy_mev
    ee, solar = mixing.dm2_ee_ev2, mixing.dm2_21_ev2
    cos13, cos12 = 1 - 2 * mixing.sin2_theta13, 1 - 2 * mixing.sin2_theta12

    ee_matter = ee * np.sqrt(1 - 2 * cos13 * potential / ee + (potential / ee) ** 2)
    s13 = (1 - (ee * cos13 - potential) / ee_matter) / 2
    potential12 = (potential + ee - ee_matter) / 2
    overlap = (ee_matter + ee - potential * cos13) / (2 * ee_matter)
    dm21 = solar * np.sqrt((cos12 - potential12 / solar) ** 2 + overlap * (1 - cos12**2))
    s12 = (1 - (solar * cos12 - potential12) / dm21) / 2
    dm31 = mixing.dm2_31_ev2 + potential - 1.5 * potential12 + (dm21 - solar) / 2

    return [(1 - s13) * (1 - s12), (1 - s13) * s12, s13], [0.0, dm21, dm31]


def terms(mixing: Mixing, energy_mev: Array) -> tuple[tuple[Real, ...], tuple[Real, ...]]:
    """Amplitudes A and splittings Δm² (eV²) of P = 1 − Σ A (1 − cos(Δm² L / 2E)), for the pairs 21, 31, 32."""
    (first, second, third), (_, dm21, dm31) = eigenstates(mixing, energy_mev)
    return (2 * first * second, 2 * first * third, 2 * second * third), (dm21, dm31, dm31 - dm21)


def three_flavour(energy_mev: Array, baseline_km: Real, mixing: Mixing) -> Array:
    """P(ν̄e → ν̄e), in matter if the mixing has a density. A start for a probability of your own."""
    phase_per_ev2 = PHASE_PER_UNIT * baseline_km / energy_mev
    lost = (a * (1 - np.cos(dm2 * phase_per_ev2)) for a, dm2 in zip(*terms(mixing, energy_mev), strict=True))
    return np.asarray(1 - sum(lost))


@dataclass(frozen=True)
class Observable:
    """Something that an outside experiment measures, of the mixing and cos δ."""

    value: Callable[[Mixing, Any], Any]
    parameter: str  # the one that it mainly fixes
    largest: float  # bounds its error, to catch wrong units


OBSERVABLES = {
    "dm2_mumu": Observable(lambda m, cos: m.dm2_mumu_ev2(cos), "dm2_32", 1e-2),
    "dm2_ee": Observable(lambda m, _: m.dm2_ee_ev2, "dm2_32", 1e-2),
    "dm2_32": Observable(lambda m, _: m.dm2_32_ev2, "dm2_32", 1e-2),
    "dm2_31": Observable(lambda m, _: m.dm2_31_ev2, "dm2_32", 1e-2),
    # NuFIT's convention: Δm²31 if the ordering is normal, and Δm²32 if it is inverted.
    "dm2_3l": Observable(lambda m, _: m.dm2_32_ev2 + (np.real(m.dm2_32_ev2) > 0) * m.dm2_21_ev2, "dm2_32", 1e-2),
    "dm2_21": Observable(lambda m, _: m.dm2_21_ev2, "dm2_21", 5e-4),
    "sin2_theta12": Observable(lambda m, _: m.sin2_theta12, "sin2_theta12", 1),
    "sin2_theta13": Observable(lambda m, _: m.sin2_theta13, "sin2_theta13", 0.2),
    "sin2_theta23": Observable(lambda m, _: m.sin2_theta23, "sin2_theta23", 1),
    "delta_cp_deg": Observable(lambda m, _: m.delta_cp_deg, "delta_cp_deg", 360),
}
