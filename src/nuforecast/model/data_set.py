"""One detector over one span of time: flux × cross section × survival × response × exposure, plus backgrounds."""

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.loading.load import true_config
from nuforecast.config.running.spans import Span
from nuforecast.config.schema.detectors import Detector
from nuforecast.inference.protocol import INTERPOLATION_ORDER, Accuracy
from nuforecast.model import covariance
from nuforecast.model.backgrounds import expected_backgrounds, rate_systematic
from nuforecast.model.nuisances import Modes, Registry, Systematic
from nuforecast.model.once import Once
from nuforecast.model.response.fitted import FittedResponse
from nuforecast.model.source import emission
from nuforecast.model.source.distant import PILOT_MEV, Averaging, averaging
from nuforecast.model.source.free_spectrum import Spline
from nuforecast.model.source.layout import layout_of
from nuforecast.model.survival.grid import resolved_grid
from nuforecast.model.survival.oscillator import Oscillator, Ranges
from nuforecast.model.survival.ways import Survivals
from nuforecast.model.tangents import DataSetPrediction, Tangent
from nuforecast.ordering import Ordering
from nuforecast.physics.cross_section import CROSS_SECTIONS
from nuforecast.physics.exposure import exposure_s_per_cm2
from nuforecast.physics.operators.composed import Weighted
from nuforecast.physics.oscillation import PHASE_PER_UNIT

_LARGEST_LOG_FACTOR = 30  # keeps a minimiser's wild step finite
_LEAST_COUNTS = 1e-6  # in a bin, when a mode's effect is judged
_KEPT_CELLS = 200_000  # of a sweep
_SAME_SITE = 0.9  # cores at least this share as far away wiggle together


def _efficiency_systematics(detector: Detector, name: str, flat: Array) -> Iterator[Systematic]:
    """With a correlation ρ, the energy scale's pull gives ρ of the efficiency's error, and its own √(1 − ρ²)."""
    error, scale_error, correlation = detector.efficiency_error, detector.energy_scale_error, detector.scale_correlation
    if not (correlation and scale_error and isinstance(error, float)):
        yield Systematic("efficiency", "efficiency", error, flat, name)
        return
    yield Systematic("efficiency", "efficiency", error * np.sqrt(1 - correlation**2), flat, name)
    with_scale = correlation * error / scale_error * flat
    yield Systematic("energy_scale", "energy_scale", scale_error, with_scale, name, shifts_energy=True)


class DataSet:
    def __init__(self, span: Span, oscillator: Oscillator, ranges: Ranges, registry: Registry) -> None:
        config, name, self.registry = span.whole, span.detector, registry.renewing(span.renewed)
        self.name, self.span, self.detector, registry = span.name, span, span.inputs, self.registry
        self.layout = layout = layout_of(span)
        cross_section = CROSS_SECTIONS[config.cross_section]
        self.averaged = Averaging(np.zeros(len(layout.names), dtype=bool))
        if not oscillator.plug_in:  # nothing says how another probability averages
            self.averaged = averaging(layout, self.detector, cross_section.interaction(PILOT_MEV), ranges.dm2_32_ev2[0])
        self.near = layout[~self.averaged.is_distant]
        self.energy_mev, self.weight_mev = resolved_grid(span, oscillator, ranges, layout.baseline_km, self.averaged)
        interaction = cross_section.interaction(self.energy_mev)
        per_fission, systematics = emission.emission(layout, self.energy_mev)
        exposure = exposure_s_per_cm2(self.detector.target_protons, span.live_days, layout.baseline_km)
        weights = emission.fission_rates(layout) * (self.detector.efficiency * exposure)[:, None]
        spectra = per_fission * (interaction.total_cm2 * self.weight_mev)
        events = emission.Events(weights, spectra, layout.baseline_km, self.energy_mev)
        self.events = events.with_one_row_for(self.averaged.is_distant)

        # The order of registration decides which random numbers each nuisance gets in a toy.
        self._log_modes = registry.modes(systematics, len(self.energy_mev))
        free = config.reactors.free_spectrum if config.profiles(covariance.SOURCE_GROUP) else None
        self.spline = Spline(free, self.energy_mev, registry) if free and free.error else None
        self.deposit_mev = interaction.deposit_mev
        systematics = [
            *_efficiency_systematics(self.detector, name, np.ones_like(self.energy_mev)),
            *emission.shape_systematics(self.detector.shape_errors, "efficiency", self.energy_mev, name),
        ]
        self._log_modes += registry.modes(systematics, len(self.energy_mev))
        self._core_modes = registry.modes(emission.core_systematics(layout, self.averaged.is_distant), len(self.events))
        self.response = FittedResponse(self.detector, name, interaction, self.events.sum(axis=0), registry)
        self.edges_mev = self.response.edges_mev  # in visible energy
        has_matrix = self.detector.migration or (config.truth and true_config(config).detectors[name].migration)
        self.ripple = self.response.ripple_size * bool(has_matrix)  # in each bin, from a matrix that is fitted or true

        self.backgrounds, bins = expected_backgrounds(span), len(self.edges_mev) - 1
        self._background = sum(self.backgrounds.values(), np.zeros(bins))
        self._each_background_modes = {
            title: registry.modes([rate_systematic(span, title, counts)], bins)
            for title, counts in self.backgrounds.items()
        }
        self._background_modes = Modes.joined(self._each_background_modes.values(), bins)
        errors = np.linalg.norm(self._core_modes.basis, axis=0)
        self.survivals = Survivals(oscillator, ranges, events, self.averaged, self.events, errors)
        self._oscillation_index = np.arange(len(oscillator.names))
        self._signal_modes = Modes.none(bins)
        self.private_errors: Array | None = None  # of the signal, from its covariance
        # With every pull at zero, what a model adds later changes nothing. So copies share these.
        self._asimov, self._nominal_sweep = Once(), dict[object, Array]()

    def copied(self, span: Span, registry: Registry) -> "DataSet":
        """For another model, in which `span` has the same inputs and `registry` gives it the same parameters."""
        own = copy(self)
        own.span, own.registry, own.spline = span, registry.renewing(span.renewed), copy(self.spline)
        return own

    def _nominal_counts(self, oscillator: Oscillator) -> tuple[Array, Array, Array]:
        """The mean of both orderings: the events at each energy, the signal in each bin, and its error of counting."""
        spectra = [
            self.survivals.exact.apply(
                np.array([oscillator.nominal(ordering)]), ordering, self.events[None], False, Once()
            ).spectrum
            for ordering in Ordering
        ]
        spectrum = np.mean(spectra, axis=0)[0]
        signal = self.response.nominal.push(spectrum).clip(0)
        return spectrum, signal, np.sqrt(np.maximum(signal + self._background, _LEAST_COUNTS))

    def source_effects(self, modes: Array, oscillator: Oscillator) -> Array:
        """Of relative changes of the source (modes, energies) on the bins, in units of their errors of counting."""
        spectrum, _, error = self._nominal_counts(oscillator)
        return self.response.nominal.push(modes * spectrum) / error

    def spline_information(self, oscillator: Oscillator) -> Array:
        """Two Fisher matrices of the free spectrum, from the signal alone: in the bins, and before the response."""
        assert self.spline
        (spectrum, signal, _), basis = self._nominal_counts(oscillator), self.spline.basis()
        in_bins = self.response.nominal.push(basis * spectrum) / np.sqrt(signal + self.ripple + 1e-300)
        return np.array([in_bins @ in_bins.T, basis * spectrum @ basis.T])

    def add_source_modes(self, modes: Array) -> None:
        systematics = covariance.mode_systematics("", covariance.SOURCE_GROUP, modes)
        self._log_modes += self.registry.modes(systematics, len(self.energy_mev))

    def bin_effects(self, errors: covariance.BinCovariance, oscillator: Oscillator) -> Array:
        """Of the modes of the signal's covariance on the bins, in units of their independent errors."""
        _, signal, error = self._nominal_counts(oscillator)
        return errors.modes * signal / np.hypot(error, errors.private * signal)

    def add_bin_covariance(self, private: Array, modes: Array, owner: str) -> None:
        """Its diagonal part joins the bin-to-bin errors, which cost no parameters."""
        self.private_errors = private if private.any() else None
        systematics = covariance.mode_systematics(f"{owner}.", covariance.BINS_GROUP, modes)
        self._signal_modes = self.registry.modes(systematics, len(private))

    def _signal(self, values: Array, smeared: Array) -> tuple[Array, Array | None]:
        """From the response's counts (rows, bins); and its derivatives in them, unless it is the same."""
        signal, slope = self.response.positive(smeared)
        if not self._signal_modes:
            return signal, slope
        factor = np.exp(np.minimum(self._signal_modes.at(values), _LARGEST_LOG_FACTOR)).astype(signal.dtype)
        return signal * factor, factor if slope is None else slope * factor

    def _source(self, values: Array) -> tuple[Array, Array, list[Tangent]]:
        """The events (rows or 1, cores, energies), and the factor on their sum (rows, energies), with its tangents."""
        events = self.events.astype(values.dtype, copy=False)[None]
        if self._core_modes:
            events = (1 + self._core_modes.at(values))[:, :, None] * events
        logarithm = self._log_modes.at(values)
        if not (spline := self.spline):
            factor = np.exp(np.minimum(logarithm, _LARGEST_LOG_FACTOR))
            return events, factor, [Tangent(self._log_modes.index, factor, self._log_modes.basis)]
        pieces = spline.pieces(values)
        change, slope = pieces.combined(values.take(spline.index, axis=1))
        factor = np.exp(np.minimum(logarithm + change, _LARGEST_LOG_FACTOR))
        tangents = [
            Tangent(self._log_modes.index, factor, self._log_modes.basis),
            Tangent(spline.index, factor, pieces),
            Tangent(spline.moves.index, factor * slope, spline.moves.basis),
        ]
        return events, factor, tangents

    def _per_core_pull(self, probability: Array) -> Array:
        """The change of the oscillated events, (rows, pulls, energies). Nearly always each core has its own pull."""
        basis = self._core_modes.basis
        each = probability * (basis.sum(axis=0)[:, None] * self.events).astype(probability.dtype)
        return each if len(basis) == len(self.events) else (basis != 0).astype(each.dtype) @ each

    def predict(
        self, values: Array, ordering: Ordering, accuracy: Accuracy, dtype: Any, derivatives: bool, once: Once
    ) -> DataSetPrediction:
        cast = values.astype(dtype, copy=False)
        events, factor, of_factor = self._source(cast)
        survival = self.survivals.exact
        if accuracy is Accuracy.FAST:
            survival = self.survivals.fastest if dtype == np.float32 else self.survivals.pooled
        oscillated = survival.apply(values, ordering, events, derivatives, once)
        spectrum = factor * oscillated.spectrum
        smearing, tangents = self.response.at(cast, accuracy, once, spectrum if derivatives else None)
        signal, slope = self._signal(cast, smearing.push(spectrum[:, None])[:, 0])
        if oscillated.per_parameter is not None:
            tangents += [
                Tangent(self._oscillation_index, factor, oscillated.per_parameter),
                *(each.times(oscillated.spectrum) for each in of_factor if len(each.index)),
            ]
        if oscillated.probability is not None and self._core_modes:
            tangents.append(Tangent(self._core_modes.index, factor, self._per_core_pull(oscillated.probability)))
        return DataSetPrediction(
            signal,
            self._background + self._background_modes.at(values),
            smearing if slope is None else Weighted(smearing, slope),
            [tangent for tangent in tangents if len(tangent.index)],
            self._background_modes,
            self._signal_modes,
        )

    def asimov(self, values: Array, ordering: Ordering, once: Once) -> DataSetPrediction:
        """`values` are the nominal ones."""
        return self._asimov(ordering, lambda: self.predict(values[None], ordering, Accuracy.EXACT, float, False, once))

    def sweep(self, values: Array, ordering: Ordering, nodes_ev2: Array, dtype: Any) -> Array:
        """Counts (nodes, bins) at even steps of |Δm²32|, with all else at `values` (parameters,)."""
        mixing, pulls = np.split(values, [len(self._oscillation_index)])
        key = ordering, dtype, mixing.tobytes(), nodes_ev2.tobytes()
        if not pulls.any() and (known := self._nominal_sweep.get(key)) is not None:
            return known
        (events,), (factor,), _ = self._source(values[None])
        steady, wiggles = self.survivals.pooled.sweep(values, ordering, events * factor, nodes_ev2, dtype)
        smearing, _ = self.response.at(values[None], Accuracy.EXACT, Once())
        smeared = smearing.push(wiggles[None])[0].astype(float)
        smeared += smearing.push(steady[None, None])[0]
        counts, _ = self._signal(values[None], smeared)
        if self.backgrounds:
            counts += self._background + self._background_modes.at(values[None])
        if not pulls.any() and counts.size <= _KEPT_CELLS:
            self._nominal_sweep.clear()
            self._nominal_sweep[key] = counts
        return counts

    def backgrounds_at(self, values: Array) -> dict[str, Array]:
        """Each background, scaled by its pull in one row of parameters."""
        modes = self._each_background_modes
        return {name: counts + modes[name].at(values[None])[0] for name, counts in self.backgrounds.items()}

    def unoscillated(self) -> Array:
        return self.response.positive(self.response.nominal.push(self.events.sum(axis=0)))[0]

    def dm2_frequency(self, dm2_ev2: float) -> float:
        """How fast the bins change with Δm²32, in radians per eV². See "The nodes" in docs/numerics.md.

        A wave of height h and frequency ω adds h (ω step)ⁿ⁺¹ to the error of an interpolation of order n, so it counts
        as one of full height at ω h^(1/(n+1)). Its height is what the resolution leaves, times its share of the flux.
        """
        baseline_km, flux = self.near.baseline_km, self.near.flux
        frequency = PHASE_PER_UNIT * baseline_km[:, None] / self.energy_mev  # (cores, energies)
        blur_rad = frequency * dm2_ev2 * self.response.width_mev / self.energy_mev
        share_beyond = (baseline_km >= _SAME_SITE * baseline_km[:, None]) @ flux
        log_height = np.log(share_beyond)[:, None] - blur_rad**2 / 2
        return float((frequency * np.exp(log_height / (INTERPOLATION_ORDER + 1))).max())
