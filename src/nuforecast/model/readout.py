"""From neutrino energy to a detector's bins: recoil, non-linearity and resolution, with their systematics."""

from collections.abc import Iterator

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.files import reactor_table
from nuforecast.config.schema.detectors import Detector, NonlinearityTable
from nuforecast.model.parameters import Registry, Systematic
from nuforecast.model.tangents import Tangent
from nuforecast.physics import response
from nuforecast.physics.cross_section import Interaction
from nuforecast.physics.nonlinearity import polynomial_modes, pull_modes

_MIN_VARIANCE_MEV2 = response.MIN_WIDTH_MEV**2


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


def nominal_response(detector: Detector, interaction: Interaction) -> tuple[Array, Array, Array]:
    """The mean and the variance of the visible energy, and the recoil's part of that variance.

    The recoil's spread is so narrow beside an oscillation that its variance describes it to 1e-4.
    """
    deposit = interaction.deposit_mev
    mean, recoil = visible_energy(detector, deposit), interaction.deposit_variance_mev2
    if recoil.any():
        recoil = recoil * ((visible_energy(detector, deposit + 0.05) - mean) / 0.05) ** 2
    variance = response.resolution_variance_mev2(mean, *_squared_terms(detector)) + recoil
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
            shape = mode * visible_mev
            yield Systematic(
                f"nonlinearity.order{i}", "nonlinearity", polynomial.error, shape, name, shifts_energy=True
            )


class Readout:
    def __init__(
        self, detector: Detector, name: str, interaction: Interaction, events: Array, registry: Registry
    ) -> None:
        """`events` at each energy tell where the response has to be accurate."""
        mean, variance, self._recoil = nominal_response(detector, interaction)
        self.kernel = response.Kernel(detector.bins.visible_edges(), mean, variance)
        self._shifts = registry.modes(_energy_systematics(detector, name, interaction.deposit_mev, mean), len(mean))
        self._abc = _squared_terms(detector)
        self._abc_modes = registry.modes(_resolution_systematics(detector, name), 3)
        # An error in the counts matters as the root of the events, and grows as about the seventh power of a shift.
        above = np.cumsum(events[::-1])[::-1]
        self._importance = (above / max(above[0], 1e-300)) ** (1 / 14)
        self._accuracy = max(1.0, float(np.sqrt(above[0] / 3e5)))

    def at(self, values: Array, spectrum: Array, exact: bool, slopes: bool) -> tuple[response.Smearing, list[Tangent]]:
        """The response at these parameters, and if asked, how `spectrum` in the bins depends on them through it."""
        if not (self._shifts or self._abc_modes):
            return self.kernel, []
        dtype = values.dtype
        mean = self.kernel.mean_mev.astype(dtype) + self._shifts.at(values)
        a2, b2, c2 = (self._abc.astype(dtype) + self._abc_modes.at(values)).T[:, :, None]
        variance = response.resolution_variance_mev2(mean, a2, b2, c2) + self._recoil.astype(dtype)
        above_floor = variance > _MIN_VARIANCE_MEV2
        variance = np.maximum(variance, _MIN_VARIANCE_MEV2)

        smearing: response.Smearing
        if not (values[:, self._shifts.index].any() or values[:, self._abc_modes.index].any()):
            smearing = self.kernel
        elif exact:
            smearing = response.Rowwise(self.kernel.edges_mev, mean, variance)
        else:
            smearing = response.shifted(self.kernel, mean, variance, self._importance, self._accuracy)
        if not slopes:
            return smearing, []

        width = smearing.width_mev.astype(dtype)
        per_mean, per_variance = spectrum / width, spectrum * above_floor / (2 * width**2)
        per_abc = np.stack([mean, mean**2, np.ones_like(mean)], axis=1)
        return smearing, [
            Tangent(self._shifts.index, per_mean, self._shifts.basis, derivative=1),
            Tangent(self._shifts.index, per_variance * (a2 + 2 * b2 * mean), self._shifts.basis, derivative=2),
            Tangent(self._abc_modes.index, per_variance, self._abc_modes.basis.astype(dtype) @ per_abc, derivative=2),
        ]
