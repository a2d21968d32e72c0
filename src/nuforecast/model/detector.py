"""One detector's prediction: flux × cross section × oscillation × response × exposure, plus backgrounds."""

from math import isqrt
from typing import Any

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.schema.config import Config
from nuforecast.model import source
from nuforecast.model.backgrounds import expected_backgrounds
from nuforecast.model.integration import neutrino_grid
from nuforecast.model.oscillator import Oscillator, Terms
from nuforecast.model.parameters import Registry, Systematic
from nuforecast.model.readout import Readout
from nuforecast.model.tangents import DetectorPrediction, Tangent
from nuforecast.physics.cross_section import CROSS_SECTIONS
from nuforecast.physics.exposure import exposure_s_per_cm2
from nuforecast.physics.oscillation import PHASE_PER_UNIT


class DetectorModel:
    """Einsum letters: r rows, i the three oscillation terms, c cores, e energies."""

    def __init__(self, config: Config, name: str, oscillator: Oscillator, registry: Registry) -> None:
        self.name, self.config = name, config.detectors[name]
        detector = self.config
        self.layout = source.layout(config, name)
        self.energy_mev, weight_mev = neutrino_grid(config, name, self.layout.baseline_km.max())
        interaction = CROSS_SECTIONS[config.cross_section].interaction(self.energy_mev)
        emitted, systematics = source.emission(config.reactors, self.layout, self.energy_mev)
        exposure = exposure_s_per_cm2(detector.target_protons, config.exposure.live_days, self.layout.baseline_km)
        # Events from each core at each energy, without oscillation.
        self.events = emitted * (detector.efficiency * exposure)[:, None] * (interaction.total_cm2 * weight_mev)

        systematics += [
            Systematic("efficiency", "efficiency", detector.efficiency_error, np.ones_like(weight_mev), name),
            *source.shape_systematics(detector.shape_errors, "efficiency", self.energy_mev, name),
        ]
        self._log_modes = registry.modes(systematics, len(weight_mev))
        self._core_modes = registry.modes(source.core_systematics(config.reactors, self.layout), len(exposure))
        self.readout = Readout(detector, name, interaction, self.events.sum(axis=0), registry)

        self.backgrounds = expected_backgrounds(config, name)
        bins = len(self.readout.kernel.edges_mev) - 1
        self._background = sum(self.backgrounds.values(), np.zeros(bins))
        self._background_modes = registry.modes(
            (
                Systematic(
                    f"background.{title}", "backgrounds", detector.backgrounds[title].rate_error, counts, name, low=-1
                )
                for title, counts in self.backgrounds.items()
            ),
            bins,
        )
        self._to_grid = oscillator.interpolation(self.energy_mev)
        self._oscillation_index = np.arange(len(oscillator.names))
        self._phase_per_ev2 = PHASE_PER_UNIT * self.layout.baseline_km[:, None] / self.energy_mev

    def _ingredients(self, values: Array, terms: Terms) -> tuple[Array, Array, Array, Array]:
        """Amplitudes (rie), phases (rice), each core's events (rce) and the factor on their sum (re)."""
        dtype = values.dtype
        on_grid = (
            (terms.values.reshape(-1, len(self._to_grid)) @ self._to_grid).astype(dtype).reshape(len(values), 6, -1)
        )
        phases = on_grid[:, 3:, None] * self._phase_per_ev2.astype(dtype)
        events = (1 + self._core_modes.at(values))[:, :, None] * self.events.astype(dtype)
        return on_grid[:, :3], phases, events, np.exp(np.minimum(self._log_modes.at(values), 30))

    def predict(self, values: Array, terms: Terms, exact: bool) -> DetectorPrediction:
        """In the precision of `values`; with derivatives if the `terms` have them."""
        dtype = values.dtype
        amplitudes, phases, events, factor = self._ingredients(values, terms)
        cosines = np.cos(phases)
        unoscillated = events.sum(axis=1)
        per_amplitude = np.einsum("rce,rice->rie", events, cosines) - unoscillated[:, None]
        spectrum = factor * (unoscillated + np.einsum("rie,rie->re", amplitudes, per_amplitude))
        smearing, tangents = self.readout.at(values, spectrum, exact, slopes=terms.slopes is not None)

        if terms.slopes is not None:
            events *= self._phase_per_ev2.astype(dtype)
            per_splitting = -amplitudes * np.einsum("rce,rice->rie", events, np.sin(phases, out=phases))
            per_term = np.concatenate([per_amplitude, per_splitting], axis=1)[:, :, None] * self._to_grid.astype(dtype)
            rows, count, *_ = terms.slopes.shape
            per_term = per_term.reshape(rows, -1, len(self.energy_mev))
            oscillation = terms.slopes.reshape(rows, count, per_term.shape[1]).astype(dtype) @ per_term
            tangents += [
                Tangent(self._oscillation_index, factor, oscillation),
                Tangent(self._log_modes.index, spectrum, self._log_modes.basis),
            ]
            if self._core_modes:
                survival = np.einsum("rie,rice->rce", amplitudes, cosines)
                survival += 1 - amplitudes.sum(axis=1, keepdims=True)
                survival *= (self._core_modes.basis.diagonal()[:, None] * self.events).astype(dtype)
                tangents.append(Tangent(self._core_modes.index, factor, survival))

        signal = smearing.push(spectrum[:, None])[:, 0]
        background = self._background + self._background_modes.at(values.astype(float))
        return DetectorPrediction(
            signal, background, smearing, [t for t in tangents if len(t.index)], self._background_modes
        )

    def sweep(self, values: Array, terms: Terms, first_ev2: float, step_ev2: float, count: int, dtype: Any) -> Array:
        """Counts (count, bins) for one row, with both large splittings moved by `first_ev2` plus each step.

        A step only turns each core's phase, so writing the number of steps as coarse + fine needs 2√count sines
        instead of count.
        """
        (amplitudes,), (phases,), (events,), (factor,) = self._ingredients(values, terms)
        events = events * factor
        steady = (events * (1 - amplitudes.sum(axis=0) + amplitudes[0] * np.cos(phases[0]))).sum(axis=0)
        rate, side = self._phase_per_ev2, isqrt(count - 1) + 1
        fine = np.arange(side, dtype=dtype)[:, None, None] * (step_ev2 * rate).astype(dtype)
        start = (phases[1:] + first_ev2 * rate).astype(dtype)
        weights = (amplitudes[1:, None] * events).astype(dtype)
        real, imaginary = (weights * np.cos(start)).sum(axis=0), (weights * np.sin(start)).sum(axis=0)
        coarse = fine * side + np.arctan2(imaginary, real)
        size = np.sqrt(real**2 + imaginary**2)
        left = np.concatenate([size * np.cos(coarse), -size * np.sin(coarse)], axis=1)
        right = np.concatenate([np.cos(fine), np.sin(fine)], axis=1)
        wiggles = np.einsum("ace,bce->abe", left, right).reshape(1, side**2, -1)[:, :count]

        smearing, _ = self.readout.at(values, steady, exact=True, slopes=False)
        background = self._background + self._background_modes.at(values)
        return smearing.push(wiggles)[0] + (smearing.push(steady[None, None])[0] + background)

    def backgrounds_at(self, values: Array) -> dict[str, Array]:
        """Each background, scaled by its pull in one row of parameters."""
        modes = iter(self._background_modes.basis * values[self._background_modes.index, None])
        fitted = [name for name, b in self.config.backgrounds.items() if b.rate_error and self._background_modes]
        return {name: counts + next(modes) if name in fitted else counts for name, counts in self.backgrounds.items()}

    def unoscillated(self) -> Array:
        return self.readout.kernel.push(self.events.sum(axis=0))

    def dm2_frequency(self, dm2_ev2: float) -> float:
        """How fast the bins change with Δm²32, in radians per eV².

        Each core and energy counts by the eleventh root of what the resolution leaves of its wiggle, because that is
        how it enters the error of a tenth-order interpolation.
        """
        smeared = self._phase_per_ev2 * dm2_ev2 * self.readout.kernel.width_mev / self.energy_mev
        flux = self.layout.power_gw / self.layout.baseline_km**2
        baseline = self.layout.baseline_km
        share_beyond = (baseline >= 0.9 * baseline[:, None]) @ flux / flux.sum()  # a site's cores wiggle together
        return float((self._phase_per_ev2 * np.exp(-(smeared**2) / 22) * share_beyond[:, None] ** (1 / 11)).max())
