"""The response with the systematics that move it, and its derivatives in them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.files import reactor_table
from nuforecast.config.schema.detectors import Detector
from nuforecast.inference.protocol import Accuracy
from nuforecast.model.nuisances import Modes, Registry, Systematic
from nuforecast.model.once import Once
from nuforecast.model.response.nominal import Response
from nuforecast.model.response.visible import MIN_VARIANCE_MEV2, response_only, squared_terms
from nuforecast.model.tangents import Tangent
from nuforecast.physics.cross_section import Interaction
from nuforecast.physics.nonlinearity import polynomial_modes, pull_modes
from nuforecast.physics.response import Kernel, Operator, Smearing, exact, resolution_variance_mev2
from nuforecast.physics.series import Ladder

# The largest neglected term of the series, up to so many events; and the most terms.
_SHORT, _LONG = (2e-3, 15), (1e-6, 30)
_SERIES = {Accuracy.FAST: (_SHORT, _LONG), Accuracy.DOUBLE: (_LONG,)}
_FREE_DISTORTION = 0.2  # a free coefficient stays within this: beyond, the energy could run backwards
_SERIES_EVENTS = 3e5
_SMOOTH_SCALE = 1e-4  # a change of the energy scale that is too small to measure
_RIPPLE_PER_MEV = 1e-7  # of all events: about what a matrix's Gaussians leave where they should cancel


def _resolution_systematics(detector: Detector, name: str) -> Iterator[Systematic]:
    """Pulls act on the terms' squares: on a term itself, χ² would be stationary wherever it is zero."""
    resolution = detector.resolution
    for term, value, only in zip("abc", detector.resolution_terms, np.eye(3), strict=True):
        error = getattr(resolution, f"{term}_error")
        rise = resolution.scale**2 * ((value + error) ** 2 - value**2)
        yield Systematic(f"resolution.{term}", "resolution", rise, only, name)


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
        return mean, np.maximum(variance, MIN_VARIANCE_MEV2), a2 + 2 * b2 * mean

    def tangents(self, moments: tuple[Array, Array, Array], width_mev: Array) -> list[Tangent]:
        """For one event at each point."""
        mean, variance, variance_per_mean = moments
        width = width_mev.astype(mean.dtype)
        per_mean, per_variance = 1 / width, (variance > MIN_VARIANCE_MEV2) / (2 * width**2)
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
        inputs = response_only(detector), detector.energy_scale_error, self._moved_by.tobytes()
        self._settings = frozenset([(inputs, interaction.deposit_mev.tobytes())])  # hashed once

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
                breadth**2 * squared_terms(detector),
                abc_modes.times(breadth**2),
                gain**2 * self._spread_mev2,
                stretches.times(gain**2),
            )
            for kernel, gain, breadth in zip(self._kernels, self._gains, self._breadths, strict=True)
        ]
        self.ripple_size = _RIPPLE_PER_MEV * events.sum() * self._selected_widths_mev()  # in each bin, with a matrix
        self._ripple = None
        if self._transfer:
            bound = self._selected(self._mixed(self._kernels)).push(self._transfer.bound(events)).clip(0)
            self._ripple = np.minimum(bound, self.ripple_size)
            if shifts:  # beside a sharp edge the ripple grows with any shift, which would be a kink in χ²
                per_scale = np.concatenate([self._landed(events) * k.mean_mev / k.width_mev for k in self._kernels])
                ringing = _SMOOTH_SCALE * np.abs(self.nominal.push(per_scale, derivative=1))
                self._ripple = np.maximum(self._ripple, ringing - np.abs(self.nominal.push(events)))

    def shifts_mev(self, deposit_mev: Array) -> Modes:
        """The changes of these deposits that would look like those of the energy scale."""
        shifts = self._gaussians[0].shifts
        basis = [
            np.interp(deposit_mev, self._deposit_mev, each * self._deposit_mev / self._mean_mev)
            for each in shifts.basis
        ]
        return Modes(shifts.index, np.reshape(basis, (len(basis), len(deposit_mev))))

    def positive(self, counts: Array) -> tuple[Array, Array | None]:
        """The counts to expect, from the operator's; and their derivatives in those, unless they are the same.

        A matrix's Gaussians have weights of both signs, and ripple about zero in empty bins. Clipping would leave bins
        that expect nothing and yet move with the parameters, which is infinite information. So the ripple's size is
        added in quadrature.
        """
        if self._ripple is None:
            return counts, None
        raised = np.hypot(counts, self._ripple.astype(counts.dtype))
        return raised, counts / np.where(raised > 0, raised, 1)

    def _smearing(self, gaussian: _Gaussian, mean: Array, variance: Array, accuracy: Accuracy) -> Smearing:
        if accuracy is Accuracy.EXACT:
            return exact(gaussian.nominal.edges_mev, mean, variance)
        reaches = [(tolerance / self._strictness, most_terms) for tolerance, most_terms in _SERIES[accuracy]]
        return gaussian.ladder.at(mean, variance, reaches)

    def _moved(self, values: Array, accuracy: Accuracy, derivatives: bool) -> tuple[Operator, list[Tangent]]:
        moved = values.take(self._moved_by, axis=1).any()
        smearings, tangents = [], []
        for gaussian in self._gaussians:
            moments = gaussian.moments(values)
            smearings.append(self._smearing(gaussian, *moments[:2], accuracy) if moved else gaussian.nominal)
            if derivatives:
                tangents.append(gaussian.tangents(moments, smearings[-1].width_mev))
        joined = (Tangent.joined(alike) for alike in zip(*tangents, strict=True))
        return self._composed(smearings), [tangent for tangent in joined if len(tangent.index)]

    def at(
        self, values: Array, accuracy: Accuracy, once: Once, spectrum: Array | None = None
    ) -> tuple[Operator, list[Tangent]]:
        """The response for each row; and given a `spectrum`, how its counts depend on the parameters through it."""
        if not len(self._moved_by):
            return self.nominal, []
        operator, tangents = once(self._settings, lambda: self._moved(values, accuracy, spectrum is not None))
        if spectrum is None:
            return operator, []
        landed = np.tile(self._landed(spectrum), len(self._gaussians))
        return operator, [each.times(landed) for each in tangents]
