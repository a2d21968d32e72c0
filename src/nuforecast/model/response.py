"""The response: one operator from neutrino energy to a detector's bins, with the systematics that move it."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.files import reactor_table
from nuforecast.config.schema.detectors import Detector, NonlinearityTable
from nuforecast.config.schema.matrices.migration import Migration
from nuforecast.config.schema.matrices.packed import KEPT_MATRICES
from nuforecast.inference.protocol import Accuracy
from nuforecast.model.nuisances import Modes, Registry, Systematic
from nuforecast.model.tangents import Tangent
from nuforecast.physics.cross_section import Interaction
from nuforecast.physics.nonlinearity import polynomial_modes, pull_modes
from nuforecast.physics.operators.composed import Merged, Migrated, Mixed, Transfer, Weighted
from nuforecast.physics.operators.efficiency import efficiency_pieces
from nuforecast.physics.response import (
    MIN_WIDTH_MEV,
    REACH_SIGMA,
    Kernel,
    Ladder,
    Operator,
    Smearing,
    exact,
    resolution_variance_mev2,
)

if TYPE_CHECKING:
    from nuforecast.physics.operators.migration import Landing

_KEPT_TRANSFERS = 8
_FARTHEST_SCALE = 1.1  # of the energy, in a fit
_MIN_VARIANCE_MEV2 = MIN_WIDTH_MEV**2
# For each accuracy: the largest neglected term of the series, up to so many events; and the most terms.
_SERIES = {Accuracy.FAST: (2e-3, 15), Accuracy.DOUBLE: (1e-6, 30)}
_FREE_DISTORTION = 0.2  # a free coefficient stays within this: beyond, the energy could run backwards
_SERIES_EVENTS = 3e5


def visible_energy(detector: Detector, deposit_mev: Array) -> Array:
    nonlinearity = detector.nonlinearity
    visible = deposit_mev
    if isinstance(nonlinearity.curve, NonlinearityTable):
        visible = visible * nonlinearity.curve.curves("ratio").linear(deposit_mev)[0]
    elif nonlinearity.curve == "daya-bay":
        visible = visible * reactor_table("nonlinearity").linear(deposit_mev)[0]
    if nonlinearity.distortion:
        visible = visible * np.clip(
            1 + np.polynomial.polynomial.polyval(deposit_mev, nonlinearity.distortion), 0.5, 1.5
        )
    return visible


def _squared_terms(detector: Detector) -> Array:
    resolution = detector.resolution
    return (resolution.scale * np.array([resolution.a, resolution.b, resolution.c])) ** 2


def _resolution_systematics(detector: Detector, name: str) -> Iterator[Systematic]:
    """Pulls act on the terms' squares: on a term itself, χ² would be stationary wherever it is zero."""
    resolution = detector.resolution
    for term, only in zip("abc", np.eye(3), strict=True):
        value, error = getattr(resolution, term), getattr(resolution, f"{term}_error")
        rise = resolution.scale**2 * ((value + error) ** 2 - value**2)
        yield Systematic(f"resolution.{term}", "resolution", rise, only, name)


def visible_moments(detector: Detector, interaction: Interaction) -> tuple[Array, Array, Array]:
    """The mean and the variance of the visible energy, and the recoil's part of that variance.

    The recoil's spread is so narrow beside an oscillation that its variance describes it to 1e-4.
    """
    deposit = interaction.deposit_mev
    mean, recoil = visible_energy(detector, deposit), interaction.deposit_variance_mev2
    if recoil.any():
        recoil = recoil * ((visible_energy(detector, deposit + 0.05) - mean) / 0.05) ** 2
    variance = resolution_variance_mev2(mean, *_squared_terms(detector)) + recoil
    return mean, np.maximum(variance, _MIN_VARIANCE_MEV2), recoil


def _energy_systematics(detector: Detector, name: str, deposit_mev: Array, visible_mev: Array) -> Iterator[Systematic]:
    nonlinearity = detector.nonlinearity
    yield Systematic("energy_scale", "energy_scale", detector.energy_scale_error, visible_mev, name, shifts_energy=True)
    if nonlinearity.pulls:
        for i, mode in enumerate(pull_modes(reactor_table("nonlinearity"), deposit_mev, nonlinearity.pinned_mev)):
            size = float(np.abs(mode).max())
            error, shape = size * nonlinearity.pulls, mode / size * deposit_mev
            yield Systematic(f"nonlinearity.pull{i}", "nonlinearity", error, shape, name, shifts_energy=True)
    if polynomial := nonlinearity.polynomial:
        for i, mode in enumerate(polynomial_modes(deposit_mev, polynomial.degree), 1):
            limit = _FREE_DISTORTION if polynomial.error == "free" else np.inf
            yield Systematic(
                f"nonlinearity.order{i}",
                "nonlinearity",
                polynomial.error,
                mode * visible_mev,
                name,
                low=-limit,
                high=limit,
                shifts_energy=True,
            )


def gaussians(detector: Detector) -> list[tuple[float, float, float]]:
    """The peak, and any tail: its share of the events, and its factors on the mean and on the resolution."""
    tail = detector.resolution.tail
    if not (tail and tail.fraction):
        return [(1.0, 1.0, 1.0)]
    return [(1 - tail.fraction, 1.0, 1.0), (tail.fraction, 1 + tail.shift, tail.scale)]


@lru_cache(maxsize=KEPT_MATRICES)
def _landing(matrix: Migration, is_whole: bool) -> "Landing":
    from nuforecast.physics.operators.migration import landing  # only a matrix pays for SciPy's splines

    return landing(np.array(matrix.true_edges_mev), np.array(matrix.edges_mev), matrix.matrix(), is_whole)


@lru_cache(maxsize=_KEPT_TRANSFERS)
def _thinned(matrix: Migration, squared_terms: tuple[float, ...]) -> "Landing":
    from nuforecast.physics.operators.migration import thinned

    dense = _landing(matrix, is_whole=not any(squared_terms))
    return thinned(dense, np.sqrt(resolution_variance_mev2(dense.centre_mev.clip(0), *squared_terms)))


@lru_cache(maxsize=_KEPT_TRANSFERS)
def _transfer(matrix: Migration, squared_terms: tuple[float, ...], deposit: bytes, variance: bytes) -> Array:
    """(energies, points). Most scans change none of this, and so compute it once."""
    from nuforecast.physics.operators.migration import true_bin_shares

    landed = _thinned(matrix, squared_terms)
    return true_bin_shares(np.frombuffer(deposit), np.frombuffer(variance), landed.true_edges_mev) @ landed.weights


def _migrated(
    detector: Detector, matrix: Migration, interaction: Interaction, edges_mev: Array
) -> tuple[Transfer, Interaction]:
    """The map to the Gaussians on which events land, and those Gaussians, as far as they can reach the bins."""
    terms = tuple(_squared_terms(detector))
    landed = _thinned(matrix, terms)
    points = Interaction(np.ones_like(landed.centre_mev), landed.centre_mev, landed.width_mev**2)
    distance = distance_in_widths(detector, points, edges_mev[0] / _FARTHEST_SCALE, edges_mev[-1] * _FARTHEST_SCALE)
    kept = distance <= max(REACH_SIGMA, np.sort(distance)[1])
    whole = _transfer(matrix, terms, interaction.deposit_mev.tobytes(), interaction.deposit_variance_mev2.tobytes())
    return Transfer(whole[:, kept]), Interaction(*(column[kept] for column in astuple(points)))


def distance_in_widths(detector: Detector, interaction: Interaction, low_mev: float, high_mev: float) -> Array:
    """From each energy's peak or tail, whichever is nearer, to this range of visible energies; negative within it."""
    mean, variance, _ = visible_moments(detector, interaction)
    distances = [
        np.maximum(low_mev - gain * mean, gain * mean - high_mev) / (breadth * np.sqrt(variance))
        for _, gain, breadth in gaussians(detector)
    ]
    return np.min(distances, axis=0)


class Response:
    """Recoil, migration, non-linearity, resolution and the efficiency curve, in that order, for events at the neutrino
    energies of `interaction`. Those must be a midpoint rule's.
    """

    def __init__(
        self, detector: Detector, interaction: Interaction, edges_mev: Array, least_width_mev: Array | float = 0.0
    ) -> None:
        self.edges_mev, self._transfer, self._selection = edges_mev, None, None
        points = interaction
        if detector.migration:
            self._transfer, points = _migrated(detector, detector.migration, interaction, edges_mev)
            least_width_mev = 0.0
        if curve := detector.efficiency_curve:
            pieces, edges_mev, means = efficiency_pieces(
                edges_mev, *map(np.array, (curve.energy_mev, curve.efficiency))
            )
            self._selection = means, pieces
        self._deposit_mev = points.deposit_mev
        self._mean_mev, _, self._spread_mev2 = visible_moments(detector, points)
        self._shares, self._gains, self._breadths = zip(*gaussians(detector), strict=True)
        least_mev2 = np.maximum(_MIN_VARIANCE_MEV2, least_width_mev**2)
        self._kernels = []
        for gain, breadth in zip(self._gains, self._breadths, strict=True):
            mean, terms = gain * self._mean_mev, breadth**2 * _squared_terms(detector)
            variance = resolution_variance_mev2(mean, *terms) + gain**2 * self._spread_mev2
            self._kernels.append(Kernel(edges_mev, mean, np.maximum(variance, least_mev2)))
        self.nominal = self._composed(self._kernels)
        # At each neutrino energy, the least that it is smeared by.
        self.width_mev = np.interp(interaction.deposit_mev, points.deposit_mev, self._kernels[0].width_mev)

    def _composed(self, smearings: Sequence[Smearing]) -> Operator:
        """The whole response, around one smearing for the peak and one for any tail."""
        operator: Operator = Mixed(smearings, self._shares) if len(smearings) > 1 else smearings[0]
        if self._transfer:
            operator = Migrated(self._transfer, operator)
        if self._selection:
            means, pieces = self._selection
            operator = Weighted(operator, means)
            operator = Merged(operator, pieces) if len(means) > len(pieces) else operator
        return operator

    def _landed(self, spectrum: Array) -> Array:
        return self._transfer.forward(spectrum) if self._transfer else spectrum


@dataclass(frozen=True)
class _Gaussian:
    """The peak or the tail, as the parameters move it."""

    ladder: Ladder
    nominal: Kernel
    shifts: Modes  # of the means
    abc: Array  # the resolution's squared terms
    abc_modes: Modes
    spread_mev2: Array  # the variance that the events have before the resolution
    stretches: Modes  # of that variance

    def moments(self, values: Array) -> tuple[Array, Array, Array]:
        """The mean and the variance, and the derivative of that variance in the mean, each (rows, points)."""
        dtype = values.dtype
        mean = self.nominal.mean_mev.astype(dtype, copy=False) + self.shifts.at(values)
        a2, b2, c2 = (self.abc.astype(dtype, copy=False) + self.abc_modes.at(values)).T[:, :, None]
        variance = resolution_variance_mev2(mean, a2, b2, c2) + self.spread_mev2.astype(dtype, copy=False)
        if self.stretches:
            variance += self.stretches.at(values)
        return mean, np.maximum(variance, _MIN_VARIANCE_MEV2), a2 + 2 * b2 * mean

    def tangents(self, moments: tuple[Array, Array, Array], width_mev: Array, spectrum: Array) -> list[Tangent]:
        mean, variance, variance_per_mean = moments
        width = width_mev.astype(mean.dtype)
        per_mean, per_variance = spectrum / width, spectrum * (variance > _MIN_VARIANCE_MEV2) / (2 * width**2)
        variance_per_pull = self.abc_modes.basis.astype(mean.dtype) @ np.stack(
            [mean, mean**2, np.ones_like(mean)], axis=1
        )
        return [
            Tangent(self.shifts.index, per_mean, self.shifts.basis, derivative=1),
            Tangent(self.shifts.index, per_variance * variance_per_mean, self.shifts.basis, derivative=2),
            Tangent(self.abc_modes.index, per_variance, variance_per_pull, derivative=2),
            Tangent(self.stretches.index, per_variance, self.stretches.basis, derivative=2),
        ]


class FittedResponse(Response):
    """The response as a function of the fit's parameters."""

    def __init__(
        self, detector: Detector, name: str, interaction: Interaction, events: Array, registry: Registry
    ) -> None:
        """`events` at each energy tell where the response has to be accurate."""
        super().__init__(detector, interaction, detector.bins.visible_edges())
        mean = self._mean_mev
        shifts = registry.modes(_energy_systematics(detector, name, self._deposit_mev, mean), len(mean))
        abc_modes = registry.modes(_resolution_systematics(detector, name), 3)
        self._moved_by = np.concatenate([shifts.index, abc_modes.index])
        # A matrix's own width is part of the spectrum, and stretches with it: δs² = 2 s² ∂shift/∂mean.
        stretches = Modes.none(len(mean))
        if self._transfer:
            slopes = np.gradient(shifts.basis, axis=1) / np.gradient(mean).clip(1e-9) if shifts else shifts.basis
            stretches = Modes(shifts.index, 2 * self._spread_mev2 * slopes)
        # An error in the counts matters as the root of the events, and grows as about the seventh power of a shift.
        above = np.cumsum(np.abs(self._landed(events))[::-1])[::-1]
        importance = (above / max(above[0], 1e-300)).clip(1e-30) ** (1 / 14)
        self._strictness = max(1.0, float(np.sqrt(above[0] / _SERIES_EVENTS)))
        self._gaussians = [
            _Gaussian(
                Ladder(kernel, importance),
                kernel,
                shifts.times(gain),
                breadth**2 * _squared_terms(detector),
                abc_modes.times(breadth**2),
                gain**2 * self._spread_mev2,
                stretches.times(gain**2),
            )
            for kernel, gain, breadth in zip(self._kernels, self._gains, self._breadths, strict=True)
        ]

    def _smearing(self, gaussian: _Gaussian, mean: Array, variance: Array, accuracy: Accuracy) -> Smearing:
        if accuracy is Accuracy.EXACT:
            return exact(gaussian.nominal.edges_mev, mean, variance)
        tolerance, most_terms = _SERIES[accuracy]
        return gaussian.ladder.at(mean, variance, tolerance / self._strictness, most_terms)

    def at(self, values: Array, accuracy: Accuracy, spectrum: Array | None = None) -> tuple[Operator, list[Tangent]]:
        """The response for each row; and given a `spectrum`, how its counts depend on the parameters through it."""
        if not len(self._moved_by):
            return self.nominal, []
        moved = values.take(self._moved_by, axis=1).any()
        landed = None if spectrum is None else self._landed(spectrum)
        smearings, tangents = [], []
        for gaussian in self._gaussians:
            moments = gaussian.moments(values)
            smearings.append(self._smearing(gaussian, *moments[:2], accuracy) if moved else gaussian.nominal)
            if landed is not None:
                tangents.append(gaussian.tangents(moments, smearings[-1].width_mev, landed))
        return self._composed(smearings), [Tangent.joined(alike) for alike in zip(*tangents, strict=True)]
