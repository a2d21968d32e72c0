"""One wave of many cores, added up beforehand. See "Wave tables" in docs/numerics.md."""

import numpy as np

from nuforecast.arrays import Array
from nuforecast.model.source.distant import TAPER
from nuforecast.model.source.emission import Events
from nuforecast.physics.oscillation import PHASE_PER_UNIT

_STEP_RAD, _LEAST_RAD = 0.6, 10  # a piece spans this much of the fastest phase, taken to be at least that
_TOLERANCE_CHI2 = 1e-6  # between the table's events and the exact ones
_CORES_AT_ONCE = 32


def _accurate_step(events: Array, phase_rad: Array, height: float) -> float:
    """A cubic piece that spans h radians misses a cosine by up to h⁴/384. Both arrays are (cores, energies)."""
    misses = height * (np.abs(events) * np.square(phase_rad**2)).sum(axis=0) / 384  # for a step of 1 in the logarithm
    return float((_TOLERANCE_CHI2 / ((misses**2 / np.abs(events).sum(axis=0).clip(1e-300)).sum() + 1e-300)) ** (1 / 8))


class WaveTable:
    """The mean of cos(Δm² L / 2E) over some cores' events, at each energy, for any Δm² of that energy.

    A core's events are Σₖ w[core, k] s[k, E], over a few fuels k. So the sum over cores is Σₖ s[k, E] Gₖ(Δm² / E),
    and each Gₖ is tabulated once, as cubic pieces in log(Δm² / E).
    """

    def __init__(self, events: Events, dm2_ev2: tuple[float, float], height: float, top_rad: float = np.inf) -> None:
        """`dm2_ev2` is the range to cover, and `height` the wave's greatest. It fades out at the phase `top_rad`."""
        (weights, spectra), baseline_km, energy_mev = events.by_fuel, events.baseline_km, events.energy_mev
        if len(spectra) == 1:  # so that its share is one
            weights, spectra = weights / weights.sum(), spectra * weights.sum()
        self._shares = spectra / np.maximum(weights.sum(axis=0) @ spectra, 1e-300)  # (k, energies)
        lowest, highest = np.array(dm2_ev2) / energy_mev[[-1, 0]]
        phase_rad = np.minimum(PHASE_PER_UNIT * dm2_ev2[1] * baseline_km[:, None] / energy_mev, top_rad)
        step = min(_STEP_RAD / max(phase_rad.max(), _LEAST_RAD), _accurate_step(weights @ spectra, phase_rad, height))
        self._per_step, self._lowest_ev2 = float(1 / step), float(dm2_ev2[0])
        self._offsets = np.log(energy_mev[-1] / energy_mev) / step  # each energy's position, at the lowest Δm²

        rad_per_km = PHASE_PER_UNIT * lowest * np.exp(np.arange(0, np.log(highest / lowest) + 3 * step, step))
        values, slopes = np.zeros((2, len(rad_per_km), len(spectra)))
        order = np.argsort(baseline_km)
        for cores in np.array_split(order, -(-len(order) // _CORES_AT_ONCE)):
            reach = np.searchsorted(rad_per_km * baseline_km[cores[0]], top_rad)  # as far as the nearest is kept
            phase = np.outer(rad_per_km[:reach], baseline_km[cores]).astype(np.float32)
            fading = ((1 - phase / max(top_rad, 1e-9)) * (TAPER / (TAPER - 1))).clip(0, 1)
            window = fading**2 * (3 - 2 * fading)
            values[:reach] += (window * np.cos(phase)) @ weights[cores]
            slopes[:reach] -= (window * phase * np.sin(phase)) @ weights[cores] * step
        rise, first, last = np.diff(values, axis=0), slopes[:-1], slopes[1:]
        cubics = np.stack([values[:-1], first, 3 * rise - 2 * first - last, first + last - 2 * rise])
        self._cubics = {np.dtype(kind): cubics.T.astype(kind, order="C") for kind in (float, np.float32)}

    def at(self, dm2_ev2: Array) -> tuple[Array, Array]:
        """The mean cosine, and its derivative in Δm², both (..., energies). Δm² may be negative, and broadcast."""
        dtype = dm2_ev2.dtype
        position = np.log(np.abs(dm2_ev2) / self._lowest_ev2) * self._per_step + self._offsets.astype(dtype)
        start = np.floor(position.clip(0, self._cubics[dtype].shape[1] - 1, out=position))
        t, piece = position - start, start.astype(int)
        parts = []
        for cubics in self._cubics[dtype]:  # (pieces, 4), for each fuel
            c0, c1, c2, c3 = np.moveaxis(cubics.take(piece, axis=0, mode="clip"), -1, 0)
            top = t * c3  # Horner's rule, whose partial sums give the derivative too
            linear = c2 + top
            quadratic = c1 + t * linear
            parts.append((c0 + t * quadratic, quadratic + t * (linear + top)))
        if len(parts) > 1:
            parts = [np.einsum("kp...e,ke->p...e", parts, self._shares.astype(dtype))]
        return parts[0][0], parts[0][1] * (self._per_step / dm2_ev2)
