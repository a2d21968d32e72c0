"""Probabilities of the user's own: what one is, and three examples.

Each example is P = Σ wi² + 2 Σ(i<j) wi wj Dij cos(Δm²ij L / 2E), with wi = |Uei|² unless a state decays.
Matter changes the three known states as it does without the new physics; its effect on that physics is neglected.
"""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf

import numpy as np

from nuforecast.arrays import Array, Real
from nuforecast.physics.constants import HBAR_MEV_S
from nuforecast.physics.oscillation import PHASE_PER_UNIT, Mixing, eigenstates

THREE_FLAVOUR = "three-flavour"
_AVERAGED_RAD = 2000.0  # a resolution of 0.3% leaves 1e-8 of a wiggle at this phase


@dataclass(frozen=True)
class Parameter:
    """A parameter of your probability. `step` is a change over which χ² is still near a parabola: about its error."""

    value: float
    low: float = -inf
    high: float = inf
    step: float | None = None


@dataclass(frozen=True)
class SurvivalModel:
    probability: Callable[..., Array]
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    fastest_ev2: Callable[..., float] | None = None  # of the baseline in km, and the parameters by name


def _interference(
    weights: Sequence[Real], masses2_ev2: Sequence[Real], phase_per_ev2: Array, coherence: Callable[[Real], Real]
) -> Array:
    total: Real = sum(weight**2 for weight in weights)
    for i, j in itertools.combinations(range(len(weights)), 2):
        phase = (masses2_ev2[j] - masses2_ev2[i]) * phase_per_ev2
        total = total + 2 * weights[i] * weights[j] * coherence(phase) * np.cos(phase)
    return np.asarray(total)


def decay(energy_mev: Array, baseline_km: Array, mixing: Mixing, *, m3_over_tau3_ev_per_s: Real) -> Array:
    """The third state decays invisibly: its amplitude falls as exp(−m3 L / 2 τ3 E)."""
    phase_per_ev2 = PHASE_PER_UNIT * baseline_km / energy_mev
    weights, masses2_ev2 = eigenstates(mixing, energy_mev)
    weights[2] = weights[2] * np.exp(-m3_over_tau3_ev_per_s * HBAR_MEV_S * 1e6 * phase_per_ev2)
    return _interference(weights, masses2_ev2, phase_per_ev2, lambda _: 1.0)


def wave_packet(energy_mev: Array, baseline_km: Array, mixing: Mixing, *, inverse_width2_per_pm2: Real) -> Array:
    """Packets of width σx drift apart: Dij = exp(−(L / Lc)²), with Lc = 4√2 E² σx / |Δm²ij|. The parameter is 1/σx²."""
    phase_per_ev2 = PHASE_PER_UNIT * baseline_km / energy_mev
    weights, masses2_ev2 = eigenstates(mixing, energy_mev)
    hbar_c_mev_pm = 1e3 / (2 * PHASE_PER_UNIT)
    per_rad2 = inverse_width2_per_pm2 * (hbar_c_mev_pm / energy_mev) ** 2 / 8
    return _interference(weights, masses2_ev2, phase_per_ev2, lambda phase: np.exp(-per_rad2 * phase**2))


def sterile(energy_mev: Array, baseline_km: Array, mixing: Mixing, *, sin2_theta14: Real, dm2_41_ev2: Real) -> Array:
    """A fourth state. Wiggles that no detector could resolve are averaged, or no energy grid could follow them."""
    phase_per_ev2 = PHASE_PER_UNIT * baseline_km / energy_mev
    weights, masses2_ev2 = eigenstates(mixing, energy_mev)
    return _interference(
        [*((1 - sin2_theta14) * weight for weight in weights), sin2_theta14],
        [*masses2_ev2, dm2_41_ev2],
        phase_per_ev2,
        lambda phase: np.exp(-(np.minimum(np.abs(phase) / _AVERAGED_RAD, 2) ** 16)),
    )


def _sterile_fastest_ev2(baseline_km: float, *, dm2_41_ev2: float, **_: float) -> float:
    """Up to 10 MeV, beyond which a reactor gives next to nothing."""
    return min(dm2_41_ev2 + 4e-3, 1.2 * _AVERAGED_RAD * 10 / (PHASE_PER_UNIT * baseline_km))


EXAMPLES = {
    "decay": SurvivalModel(decay, {"m3_over_tau3_ev_per_s": Parameter(0.0, 0.0, 1e13, 5e9)}),
    "wave-packet": SurvivalModel(wave_packet, {"inverse_width2_per_pm2": Parameter(0.0, 0.0, 1e3, 0.1)}),
    "sterile": SurvivalModel(
        sterile,
        {"sin2_theta14": Parameter(0.0, 0.0, 0.5, 0.003), "dm2_41_ev2": Parameter(0.01, 1e-6, 10.0, 1e-5)},
        _sterile_fastest_ev2,
    ),
}
