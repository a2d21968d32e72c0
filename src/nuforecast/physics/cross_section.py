"""Inverse β decay: the cross section, and the energy that the positron deposits."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nuforecast.arrays import Array
from nuforecast.kept import GRIDS, kept
from nuforecast.physics.constants import ELECTRON_MASS_MEV as M_E
from nuforecast.physics.constants import FERMI_PER_MEV2, FINE_STRUCTURE, HBAR_C_MEV_CM, HBAR_MEV_S
from nuforecast.physics.constants import NEUTRON_MASS_MEV as M_N
from nuforecast.physics.constants import PROTON_MASS_MEV as M_P

_DELTA_MEV = M_N - M_P
_NUCLEON_MEV = (M_N + M_P) / 2
_THRESHOLD_MEV = ((M_N + M_E) ** 2 - M_P**2) / (2 * M_P)
_MAGNETIC = 3.706
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)  # both integrands are nearly linear


@dataclass(frozen=True)
class Interaction:
    """At each neutrino energy. The deposit is the positron's kinetic energy plus its annihilation."""

    total_cm2: Array
    deposit_mev: Array
    deposit_variance_mev2: Array


def _moments(positron_mev: Array, partial_cm2: Array) -> Interaction:
    """From positron energies and their cross sections, both (energies, nodes)."""
    total = partial_cm2.sum(axis=1)
    share = (partial_cm2 + 1e-70) / (total + 1e-70 * len(_NODES))[:, None]
    mean = (share * positron_mev).sum(axis=1)
    return Interaction(total, mean + M_E, (share * (positron_mev - mean[:, None]) ** 2).sum(axis=1))


def _momentum(positron_mev: Array) -> Array:
    return np.sqrt(np.maximum(positron_mev**2 - M_E**2, 0))


def zeroth_order(energy_mev: Array) -> Interaction:
    """Infinitely heavy nucleons: no recoil."""
    positron = np.maximum(energy_mev - _DELTA_MEV, M_E)
    return Interaction(0.0952e-42 * positron * _momentum(positron), positron + M_E, np.zeros_like(positron))


@kept(GRIDS)
def vogel_beacom(energy_mev: Array) -> Interaction:
    """Order 1/M, normalised to the neutron lifetime: Phys. Rev. D 60, 053003, Eqs. 11 to 15."""
    g, lifetime_s, phase_space = 1.2701, 878.4, 1.71465
    even, odd = 1 + 3 * g**2, 1 - g**2
    sigma0 = 2 * np.pi**2 * HBAR_MEV_S * HBAR_C_MEV_CM**2 / (M_E**5 * phase_space * lifetime_s * even)

    neutrino, cos = np.maximum(energy_mev, _THRESHOLD_MEV)[:, None], _NODES
    e0 = neutrino - _DELTA_MEV
    p0 = _momentum(e0)
    v0 = p0 / e0
    e1 = e0 * (1 - neutrino / _NUCLEON_MEV * (1 - v0 * cos)) - (_DELTA_MEV**2 - M_E**2) / (2 * _NUCLEON_MEV)
    p1 = _momentum(e1)
    gamma = (
        2 * (1 + _MAGNETIC) * g * ((2 * e0 + _DELTA_MEV) * (1 - v0 * cos) - M_E**2 / e0)
        + (1 + g**2) * (_DELTA_MEV * (1 + v0 * cos) + M_E**2 / e0)
        + (even + odd * v0 * cos) * (neutrino * (1 - cos / v0) - _DELTA_MEV)
    )
    per_cos = sigma0 / 2 * ((even * e1 + odd * p1 * cos) * p1 - gamma / _NUCLEON_MEV * e0 * p0)
    return _moments(e1, np.maximum(per_cos, 0) * _WEIGHTS * (neutrino > _THRESHOLD_MEV))


@kept(GRIDS)
def strumia_vissani(energy_mev: Array) -> Interaction:
    """Exact kinematics, the amplitude at next-to-leading order, and radiative corrections: astro-ph/0302055."""
    neutrino = np.maximum(energy_mev, _THRESHOLD_MEV)[:, None]
    s = M_P**2 + 2 * M_P * neutrino
    neutrino_cm = (s - M_P**2) / (2 * np.sqrt(s))
    positron_cm = (s - M_N**2 + M_E**2) / (2 * np.sqrt(s))
    half_range = neutrino_cm * _momentum(positron_cm) / M_P
    centre = neutrino - (M_N**2 - M_P**2 - M_E**2) / (2 * M_P) - neutrino_cm * positron_cm / M_P
    positron = centre + half_range * _NODES

    t = M_N**2 - M_P**2 - 2 * M_P * (neutrino - positron)
    s_minus_u = 2 * M_P * (neutrino + positron) - M_E**2
    tau = t / (4 * _NUCLEON_MEV**2)
    dipole = 1 / ((1 - tau) * (1 - t / 0.71e6) ** 2)
    f1, f2, g1 = (1 - (1 + _MAGNETIC) * tau) * dipole, _MAGNETIC * dipole, -1.270 / (1 - t / 1e6) ** 2
    a = _NUCLEON_MEV**2 * ((f1**2 - g1**2) * (t - M_E**2) - _DELTA_MEV**2 * (f1**2 + g1**2))
    a -= 2 * M_E**2 * _NUCLEON_MEV * _DELTA_MEV * g1 * (f1 + f2)
    amplitude2 = a - s_minus_u * t * g1 * (f1 + f2) + s_minus_u**2 * (f1**2 + g1**2) / 4

    radiative = 1 + FINE_STRUCTURE / np.pi * (6 + 1.5 * np.log(M_P / (2 * positron)) + 1.2 * (M_E / positron) ** 1.5)
    coupling = (FERMI_PER_MEV2 * 0.9746 * HBAR_C_MEV_CM) ** 2
    per_mev = coupling * M_P * amplitude2 * radiative / (np.pi * (s - M_P**2) ** 2)
    return _moments(positron, per_mev * half_range * _WEIGHTS * (neutrino > _THRESHOLD_MEV))


@dataclass(frozen=True)
class CrossSection:
    interaction: Callable[[Array], Interaction]
    threshold_mev: float
    reference: str


_VOGEL_BEACOM = "P. Vogel and J. F. Beacom, Phys. Rev. D 60, 053003 (1999)"
CROSS_SECTIONS = {
    "vogel-beacom": CrossSection(vogel_beacom, _THRESHOLD_MEV, _VOGEL_BEACOM),
    "strumia-vissani": CrossSection(
        strumia_vissani, _THRESHOLD_MEV, "A. Strumia and F. Vissani, Phys. Lett. B 564, 42 (2003)"
    ),
    "zeroth-order": CrossSection(zeroth_order, _DELTA_MEV + M_E, _VOGEL_BEACOM),
}
