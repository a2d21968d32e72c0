"""One detector over one span of time: flux × cross section × survival × response × exposure, plus backgrounds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.loading.load import true_config
from nuforecast.config.schema.config import Config
from nuforecast.config.schema.detectors import Detector
from nuforecast.inference.protocol import INTERPOLATION_ORDER, Accuracy
from nuforecast.model import covariance, source
from nuforecast.model.backgrounds import expected_backgrounds
from nuforecast.model.nuisances import Modes, Registry, Systematic
from nuforecast.model.response.fitted import FittedResponse
from nuforecast.model.survival.choice import resolved_grid, survival_at
from nuforecast.model.survival.oscillator import Oscillator, Ranges
from nuforecast.model.tangents import DataSetPrediction, Tangent
from nuforecast.ordering import Ordering
from nuforecast.physics.cross_section import CROSS_SECTIONS
from nuforecast.physics.exposure import exposure_s_per_cm2
from nuforecast.physics.operators.composed import Weighted
from nuforecast.physics.operators.covariance import mixtures_that_matter
from nuforecast.physics.oscillation import PHASE_PER_UNIT

_LARGEST_LOG_FACTOR = 30  # keeps a minimiser's wild step finite
_LEAST_COUNTS = 1e-6  # in a bin, when a mode's effect is judged
_SAME_SITE = 0.9  # cores at least this share as far away wiggle together


@dataclass(frozen=True)
class Span:
    """What a data set is of. `config` holds the inputs in force then; nuisances take the name of the `detector`."""

    name: str
    detector: str
    config: Config
    live_days: float


def spans(config: Config) -> list[Span]:
    """One for each detector, over the whole exposure."""
    return [Span(name, name, config, config.exposure.live_days) for name in config.detectors]


class DataSet:
    def __init__(self, span: Span, oscillator: Oscillator, ranges: Ranges, registry: Registry) -> None:
        config, name = span.config, span.detector
        self.name, self.span = span.name, span
        self.detector: Detector = config.detectors[name]
        self.layout = layout = source.layout(config, name)
        self.energy_mev, weight_mev = resolved_grid(config, name, oscillator, ranges, layout.baseline_km)
        self.weight_mev = weight_mev
        interaction = CROSS_SECTIONS[config.cross_section].interaction(self.energy_mev)
        emitted, systematics = source.emission(config.reactors, layout, self.energy_mev)
        exposure = exposure_s_per_cm2(self.detector.target_protons, span.live_days, layout.baseline_km)
        # From each core at each energy, without oscillation.
        self.events = emitted * (self.detector.efficiency * exposure)[:, None] * (interaction.total_cm2 * weight_mev)

        # The order of registration decides which random numbers each nuisance gets in a toy.
        systematics += [
            Systematic("efficiency", "efficiency", self.detector.efficiency_error, np.ones_like(weight_mev), name),
            *source.shape_systematics(self.detector.shape_errors, "efficiency", self.energy_mev, name),
        ]
        self._log_modes = registry.modes(systematics, len(weight_mev))
        self._core_modes = registry.modes(source.core_systematics(config.reactors, layout), len(exposure))
        self.response = FittedResponse(self.detector, name, interaction, self.events.sum(axis=0), registry)
        self.edges_mev = self.response.edges_mev  # in visible energy
        either = (config, true_config(config)) if config.truth else (config,)
        has_matrix = any(name in each.detectors and each.detectors[name].migration for each in either)
        self.ripple = self.response.ripple_size * has_matrix  # in each bin, from a matrix that is fitted or true

        self.backgrounds = expected_backgrounds(config, name, span.live_days)
        self._background = sum(self.backgrounds.values(), np.zeros(len(self.edges_mev) - 1))
        rates = (
            Systematic(
                f"background.{title}", "backgrounds", background.rate_error, self.backgrounds[title], name, low=-1
            )
            for title, background in self.detector.backgrounds.items()
        )
        self._background_modes = registry.modes(rates, len(self._background))
        self._survival = survival_at(oscillator, self.energy_mev, layout.baseline_km, bool(self._core_modes))
        self._oscillation_index = np.arange(len(oscillator.names))
        self._signal_modes = Modes.none(len(self._background))
        self.private_errors: Array | None = None  # of the signal, from its covariance

    def _nominal_counts(self, oscillator: Oscillator) -> tuple[Array, Array, Array]:
        """The mean of both orderings: the events at each energy, the signal in each bin, and its error of counting."""
        spectra = [
            self._survival.apply(np.array([oscillator.nominal(ordering)]), ordering, self.events[None], False).spectrum
            for ordering in Ordering
        ]
        spectrum = np.mean(spectra, axis=0)[0]
        signal = self.response.nominal.push(spectrum).clip(0)
        return spectrum, signal, np.sqrt(np.maximum(signal + self._background, _LEAST_COUNTS))

    def source_effects(self, modes: Array, oscillator: Oscillator) -> Array:
        """Of relative changes of the source (modes, energies) on the bins, in units of their errors of counting."""
        spectrum, _, error = self._nominal_counts(oscillator)
        return self.response.nominal.push(modes * spectrum) / error

    def add_source_modes(self, modes: Array, registry: Registry) -> None:
        systematics = covariance.mode_systematics("", covariance.SOURCE_GROUP, modes)
        self._log_modes += registry.modes(systematics, len(self.energy_mev))

    def add_bin_covariance(self, oscillator: Oscillator, registry: Registry) -> None:
        """Its diagonal part joins the bin-to-bin errors, which cost no parameters."""
        if not (self.detector.covariance and self.span.config.profiles(covariance.BINS_GROUP)):
            return
        errors = covariance.bin_covariance(self.detector.covariance, self.detector.bins)
        self.private_errors = errors.private if errors.private.any() else None
        _, signal, error = self._nominal_counts(oscillator)
        modes = mixtures_that_matter(errors.modes * signal / np.hypot(error, errors.private * signal)) @ errors.modes
        systematics = covariance.mode_systematics(f"{self.span.detector}.", covariance.BINS_GROUP, modes)
        self._signal_modes = registry.modes(systematics, len(signal))

    def _signal(self, values: Array, smeared: Array) -> tuple[Array, Array | None]:
        """From the response's counts (rows, bins); and its derivatives in them, unless it is the same."""
        signal, slope = self.response.positive(smeared)
        if not self._signal_modes:
            return signal, slope
        factor = np.exp(np.minimum(self._signal_modes.at(values), _LARGEST_LOG_FACTOR)).astype(signal.dtype)
        return signal * factor, factor if slope is None else slope * factor

    def _source(self, values: Array) -> tuple[Array, Array]:
        """Each core's events (rows, cores, energies), and the factor on their sum (rows, energies)."""
        events = (1 + self._core_modes.at(values))[:, :, None] * self.events.astype(values.dtype, copy=False)
        return events, np.exp(np.minimum(self._log_modes.at(values), _LARGEST_LOG_FACTOR))

    def predict(
        self, values: Array, ordering: Ordering, accuracy: Accuracy, dtype: Any, derivatives: bool
    ) -> DataSetPrediction:
        cast = values.astype(dtype, copy=False)
        events, factor = self._source(cast)
        oscillated = self._survival.apply(values, ordering, events, derivatives)
        spectrum = factor * oscillated.spectrum
        smearing, tangents = self.response.at(cast, accuracy, spectrum if derivatives else None)
        signal, slope = self._signal(cast, smearing.push(spectrum[:, None])[:, 0])
        if oscillated.per_parameter is not None:
            tangents += [
                Tangent(self._oscillation_index, factor, oscillated.per_parameter),
                Tangent(self._log_modes.index, spectrum, self._log_modes.basis),
            ]
        if oscillated.probability is not None and self._core_modes:
            per_pull = (self._core_modes.basis.diagonal()[:, None] * self.events).astype(dtype)
            tangents.append(Tangent(self._core_modes.index, factor, oscillated.probability * per_pull))
        return DataSetPrediction(
            signal,
            self._background + self._background_modes.at(values),
            smearing if slope is None else Weighted(smearing, slope),
            [tangent for tangent in tangents if len(tangent.index)],
            self._background_modes,
            self._signal_modes,
        )

    def sweep(self, values: Array, ordering: Ordering, nodes_ev2: Array, dtype: Any) -> Array:
        """Counts (nodes, bins) at even steps of |Δm²32|, with all else at `values` (parameters,)."""
        (events,), (factor,) = self._source(values[None])
        steady, wiggles = self._survival.sweep(values, ordering, events * factor, nodes_ev2, dtype)
        smearing, _ = self.response.at(values[None], Accuracy.EXACT)
        signal, _ = self._signal(values[None], smearing.push(wiggles[None])[0] + smearing.push(steady[None, None])[0])
        return signal + (self._background + self._background_modes.at(values[None]))

    def backgrounds_at(self, values: Array) -> dict[str, Array]:
        """Each background, scaled by its pull in one row of parameters."""
        modes = iter(self._background_modes.basis * values[self._background_modes.index, None])
        fitted = [name for name, b in self.detector.backgrounds.items() if b.rate_error and self._background_modes]
        return {name: counts + next(modes) if name in fitted else counts for name, counts in self.backgrounds.items()}

    def unoscillated(self) -> Array:
        return self.response.positive(self.response.nominal.push(self.events.sum(axis=0)))[0]

    def dm2_frequency(self, dm2_ev2: float) -> float:
        """How fast the bins change with Δm²32, in radians per eV². See "The nodes" in docs/numerics.md.

        A wave of height h and frequency ω adds h (ω step)ⁿ⁺¹ to the error of an interpolation of order n, so it counts
        as one of full height at ω h^(1/(n+1)). Its height is what the resolution leaves, times its share of the flux.
        """
        baseline_km, flux = self.layout.baseline_km, self.layout.power_gw / self.layout.baseline_km**2
        frequency = PHASE_PER_UNIT * baseline_km[:, None] / self.energy_mev  # (cores, energies)
        blur_rad = frequency * dm2_ev2 * self.response.width_mev / self.energy_mev
        share_beyond = (baseline_km >= _SAME_SITE * baseline_km[:, None]) @ flux / flux.sum()
        log_height = np.log(share_beyond)[:, None] - blur_rad**2 / 2
        return float((frequency * np.exp(log_height / (INTERPOLATION_ORDER + 1))).max())
