"""The neutrino energies at which spectra are integrated."""

from collections.abc import Callable

import numpy as np

from nuforecast.arrays import Array

# A sum over a Gaussian of width σ aliases by exp(−(σ Δk)² / 2), where Δk is the margin between the sampling and
# the signal frequency. This is σ Δk, for an error of 3e-7.
_MARGIN = 5.5
_THRESHOLD_POINTS_PER_SQRT_MEV = 14.0
_PILOT = np.linspace(0, 1, 257)


def energy_grid(
    threshold_mev: float,
    max_mev: float,
    width_mev: Callable[[Array], Array],
    phase_mev: Callable[[Array], Array],
    max_step_mev: Callable[[Array], Array],
    refinement: float = 1.0,
) -> tuple[Array, Array]:
    """Energies and weights, as dense as the resolution `width_mev` and the fastest phase, `phase_mev` / E, need.

    It is the midpoint rule in a smooth function of √(E − threshold). That root absorbs the cross section's, so the
    rule converges far faster than its step.
    """
    root = _PILOT * np.sqrt(max_mev - threshold_mev)
    energy = threshold_mev + root**2
    needed = (phase_mev(energy) / energy**2 + _MARGIN / width_mev(energy)) / (2 * np.pi)
    per_mev = (needed**6 + max_step_mev(energy) ** -6) ** (1 / 6)  # the larger, without a kink
    # The floor keeps the density smooth where the phase starts to turn: on the scale of one radian.
    floor = _THRESHOLD_POINTS_PER_SQRT_MEV + 4 * np.sqrt(per_mev[0])
    density = refinement * np.hypot(2 * root * per_mev, floor * np.exp(-root))

    # With the density linear between pilot points, the root at a given point number has a closed form.
    number = np.concatenate([[0], np.cumsum(density[1:] + density[:-1])]) * root[1] / 2
    count = int(np.ceil(number[-1]))
    step = number[-1] / count
    wanted = (np.arange(count) + 0.5) * step
    below = np.searchsorted(number, wanted) - 1
    local = np.sqrt(np.interp(wanted, number, density**2))
    roots = root[below] + 2 * (wanted - number[below]) / (local + density[below])
    return threshold_mev + roots**2, 2 * roots * step / local
