"""Three flavours, the fast case: P = 1 − Σᵢ Aᵢ (1 − cos φᵢ), with exact derivatives.

Einsum letters: r rows, i the pairs 21, 31 and 32, c cores, e energies.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from nuforecast.arrays import Array
from nuforecast.inference.protocol import batches, rows_within
from nuforecast.kept import GRIDS, kept
from nuforecast.model.once import Once
from nuforecast.model.survival.oscillator import SEARCHED, Oscillator
from nuforecast.model.survival.protocol import Oscillated
from nuforecast.model.survival.wave_table import WaveTable
from nuforecast.ordering import Ordering
from nuforecast.physics.flux import MAX_ENERGY_MEV
from nuforecast.physics.oscillation import PHASE_PER_UNIT, POTENTIAL_PER_UNIT, terms

SOLAR_PAIR, FAST_PAIRS = slice(0, 1), slice(1, 3)
# Cores that share one row of events: a table for some of the pairs. The others' cosines average to zero.
Crowd = Sequence[tuple[slice, WaveTable]]


def _knot_count(oscillator: Oscillator) -> int:
    """Matter bends the amplitudes and splittings so gently with energy that a few Chebyshev knots give them to 1e-8."""
    oscillation = oscillator.oscillation
    density = oscillation.matter_density_g_cm3 + 3 * oscillation.matter_density_error_g_cm3
    if density == 0:
        return 1
    ratio = min(POTENTIAL_PER_UNIT * density * MAX_ENERGY_MEV / oscillation.dm2_21_ev2 / 4, 0.6)
    return max(2, int(np.ceil(np.log(1e-8) / np.log(ratio))))


@kept(GRIDS)
def _interpolation(count: int, energy_mev: Array) -> tuple[Array, Array]:
    """So many knots in MeV, and the matrix (knots, energies) from values at them to the polynomial through those."""
    knots, at_energies = chebpts1(count), chebvander(2 * energy_mev / MAX_ENERGY_MEV - 1, count - 1)
    return (knots + 1) * MAX_ENERGY_MEV / 2, np.linalg.solve(chebvander(knots, count - 1).T, at_energies.T)


def _cos_sin(phases: Array, sines: bool = False) -> tuple[Array, Array]:
    """The sines only if asked for. In double precision one tangent costs less than either: with t = tan(φ/2),
    cos φ = 2 / (1 + t²) − 1 and sin φ = 2t / (1 + t²).
    """
    if phases.dtype == np.float32:
        return np.cos(phases), np.sin(phases) if sines else np.zeros(0)
    tangent = np.tan(phases * 0.5)
    raised = 2 / (1 + tangent * tangent)
    return raised - 1, tangent * raised if sines else np.zeros(0)


def _over_cores(weights: Array, waves: Array) -> Array:
    """(rce) and (rice) to (rie). With no cores, einsum would take longer than with several."""
    return np.einsum("rce,rice->rie", weights, waves) if waves.size else waves.sum(axis=2)


@dataclass(frozen=True)
class _ChainRule:
    """∂spectrum/∂parameters, through each amplitude and splitting at each knot."""

    at_knots: Array  # (rows, parameters, terms × knots): the terms' derivatives
    to_energies: Array  # (knots, energies)
    per_term: Array  # (rows, terms, energies): the spectrum's derivatives in the terms

    def dense(self) -> Array:
        rows, _, energies = self.per_term.shape
        return self.at_knots @ (self.per_term[:, :, None] * self.to_energies).reshape(rows, -1, energies)

    def dot(self, weights: Array) -> Array:
        per_knot = (self.per_term * weights[:, None]).reshape(-1, weights.shape[1]) @ self.to_energies.T
        return np.vecdot(self.at_knots, per_knot.reshape(len(weights), 1, -1))


class ThreeFlavour:
    def __init__(
        self,
        oscillator: Oscillator,
        energy_mev: Array,
        baseline_km: Array,
        for_each_core: bool,
        crowds: Sequence[Crowd],
    ) -> None:
        """The `crowds` are rows of events after those at `baseline_km`."""
        self._oscillator, self._for_each_core = oscillator, for_each_core
        self._tables = [(row, *each) for row, crowd in enumerate(crowds, len(baseline_km)) for each in crowd]
        self._phase_per_ev2 = PHASE_PER_UNIT * baseline_km[:, None] / energy_mev
        self._geometry = baseline_km.tobytes(), energy_mev.tobytes()
        self._knots_mev, self._to_energies = _interpolation(_knot_count(oscillator), energy_mev)

    def _terms(self, values: Any, ordering: Ordering) -> Array:
        """Three amplitudes and then three splittings at the knots, (..., 6, knots)."""
        amplitudes, splittings = terms(self._oscillator.mixing(values, ordering), self._knots_mev)
        found = np.empty((*values.shape[:-1], 6, len(self._knots_mev)), values.dtype)
        for i, term in enumerate(amplitudes + splittings):
            found[..., i, :] = term
        return found

    def _waves(self, at_knots: Array, dtype: Any) -> tuple[Array, Array, Array]:
        """Amplitudes and splittings (rie), and phases (rice). In vacuum one energy stands for all in the first two."""
        both = at_knots.astype(dtype)
        if len(self._knots_mev) > 1:
            both = (both.reshape(len(both) * 6, -1) @ self._to_energies.astype(dtype)).reshape(len(both), 6, -1)
        return both[:, :3], both[:, 3:], both[:, 3:, None] * self._phase_per_ev2.astype(dtype, copy=False)

    def _at_knots(self, values: Array, ordering: Ordering, derivatives: bool) -> tuple[Array, Array]:
        """The terms, and if asked for their derivatives (rows, parameters, terms × knots)."""
        if not derivatives:
            return self._terms(values, ordering), np.zeros(0)
        at_knots, per_parameter = self._oscillator.with_derivatives(lambda at: self._terms(at, ordering), values)
        return at_knots, per_parameter.reshape(*per_parameter.shape[:2], at_knots[0].size)

    def _cosines(self, at_knots: Array, dtype: Any, derivatives: bool) -> tuple[Array, Array, Array, Array]:
        """Amplitudes and splittings (rie), and the cosines of the phases (rice); and if asked for, their sines."""
        amplitudes, splittings, phases = self._waves(at_knots, dtype)
        return amplitudes, splittings, *_cos_sin(phases, derivatives)

    def apply(self, values: Array, ordering: Ordering, events: Array, derivatives: bool, once: Once) -> Oscillated:
        dtype = events.dtype
        at_knots, per_parameter = once("terms", lambda: self._at_knots(values, ordering, derivatives))
        amplitudes, splittings, cosines, sines = once(
            self._geometry, lambda: self._cosines(at_knots, dtype, derivatives)
        )
        looked_up = [(row, pairs, *table.at(splittings[:, pairs])) for row, pairs, table in self._tables]
        unoscillated, near = events.sum(axis=1), events[:, : cosines.shape[2]]
        per_term = np.empty((len(values), 6, events.shape[2]), dtype)
        per_amplitude, per_splitting = per_term[:, :3], per_term[:, 3:]
        np.subtract(_over_cores(near, cosines), unoscillated[:, None], out=per_amplitude)
        for row, pairs, cosine, _ in looked_up:
            per_amplitude[:, pairs] += events[:, row, None] * cosine
        spectrum = unoscillated + np.einsum("rie,rie->re", amplitudes, per_amplitude)
        if not derivatives:
            return Oscillated(spectrum)

        slopes = _over_cores(near * -self._phase_per_ev2.astype(dtype), sines)
        for row, pairs, _, slope in looked_up:
            slopes[:, pairs] += events[:, row, None] * slope
        np.multiply(amplitudes, slopes, out=per_splitting)
        chain = _ChainRule(per_parameter.astype(dtype), self._to_energies.astype(dtype), per_term)
        if not self._for_each_core:
            return Oscillated(spectrum, chain)
        probability = np.zeros(events.shape, dtype)
        np.einsum("rie,rice->rce", amplitudes, cosines, out=probability[:, : cosines.shape[2]])
        for row, pairs, cosine, _ in looked_up:
            probability[:, row] += (amplitudes[:, pairs] * cosine).sum(axis=1)
        probability += 1 - amplitudes.sum(axis=1, keepdims=True)
        return Oscillated(spectrum, chain, probability)

    def sweep(
        self, values: Array, ordering: Ordering, events: Array, nodes_ev2: Array, dtype: Any
    ) -> tuple[Array, Array]:
        """A change of Δm²32 turns each core's two fast waves together, so they add up to one, R cos(ψ + n δ) at node n.

        With n = a √N + b, cos(ψ + a √N δ + b δ) splits into cosines and sines of a and of b: 2√N of each instead of N.
        Crowds must have a solar wave alone. See "The sweep" in docs/numerics.md.
        """
        at_knots = self._terms(values[None], ordering)
        (amplitudes,), (splittings,), (phases,) = self._waves(at_knots, float)
        solar = np.vstack([_cos_sin(phases[0])[0], *(table.at(splittings[0])[0] for *_, table in self._tables)])
        steady = (events * (1 - amplitudes.sum(axis=0) + amplitudes[0] * solar)).sum(axis=0)
        events = events[: phases.shape[1]]
        turn_per_ev2 = ordering.sign * self._phase_per_ev2
        to_first_node_ev2 = nodes_ev2[0] - values[self._oscillator.names.index(SEARCHED)]
        at_first_node = (phases[1:] + to_first_node_ev2 * turn_per_ev2).astype(dtype)
        heights = (amplitudes[1:, None] * events).astype(dtype)
        real, imaginary = (heights * np.cos(at_first_node)).sum(axis=0), (heights * np.sin(at_first_node)).sum(axis=0)
        height, phase = np.sqrt(real**2 + imaginary**2), np.arctan2(imaginary, real)  # R and ψ, (cores, energies)

        side = isqrt(len(nodes_ev2) - 1) + 1
        turn = ((nodes_ev2[1] - nodes_ev2[0]) * turn_per_ev2).astype(dtype)  # δ
        wiggles = None
        for cores in batches(len(turn), rows_within(2 * side * len(steady))):
            fine = np.arange(side, dtype=dtype)[:, None, None] * turn[cores]
            coarse = fine[: -(-len(nodes_ev2) // side)] * side + phase[cores]
            of_coarse = np.concatenate([height[cores] * np.cos(coarse), -height[cores] * np.sin(coarse)], axis=1)
            of_fine = np.concatenate([np.cos(fine), np.sin(fine)], axis=1)
            part = np.einsum("ace,bce->abe", of_coarse, of_fine)  # summed over the cores, and the two products
            wiggles = part if wiggles is None else wiggles + part
        assert wiggles is not None
        return steady, wiggles.reshape(-1, len(steady))[: len(nodes_ev2)]
