"""The response: one operator from neutrino energy to a detector's bins, with the systematics that move it."""

from collections.abc import Iterator

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.files import reactor_table
from nuforecast.config.schema.detectors import Detector, NonlinearityTable
from nuforecast.inference.protocol import Accuracy
from nuforecast.model.nuisances import Registry, Systematic
from nuforecast.model.tangents import Tangent
from nuforecast.physics.cross_section import Interaction
from nuforecast.physics.nonlinearity import polynomial_modes, pull_modes
from nuforecast.physics.response import MIN_WIDTH_MEV, Kernel, Ladder, Smearing, exact, resolution_variance_mev2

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


class Response:
    """Recoil, non-linearity and resolution, for events at the neutrino energies of `interaction`."""

    def __init__(
        self, detector: Detector, interaction: Interaction, edges_mev: Array, least_width_mev: Array | float = 0.0
    ) -> None:
        self._detector, self._deposit_mev = detector, interaction.deposit_mev
        mean, variance, self._recoil = visible_moments(detector, interaction)
        self.nominal = Kernel(edges_mev, mean, np.maximum(variance, least_width_mev**2))


class FittedResponse(Response):
    """The response as a function of the fit's parameters."""

    def __init__(
        self, detector: Detector, name: str, interaction: Interaction, events: Array, registry: Registry
    ) -> None:
        """`events` at each energy tell where the response has to be accurate."""
        super().__init__(detector, interaction, detector.bins.visible_edges())
        mean = self.nominal.mean_mev
        self._shifts = registry.modes(_energy_systematics(detector, name, self._deposit_mev, mean), len(mean))
        self._abc = _squared_terms(detector)
        self._abc_modes = registry.modes(_resolution_systematics(detector, name), 3)
        self._moved_by = np.concatenate([self._shifts.index, self._abc_modes.index])
        # An error in the counts matters as the root of the events, and grows as about the seventh power of a shift.
        above = np.cumsum(events[::-1])[::-1]
        self._ladder = Ladder(self.nominal, (above / max(above[0], 1e-300)).clip(1e-30) ** (1 / 14))
        self._strictness = max(1.0, float(np.sqrt(above[0] / _SERIES_EVENTS)))

    def _moments(self, values: Array) -> tuple[Array, Array, Array]:
        """The mean and the variance, and the derivative of that variance in the mean, each (rows, energies)."""
        dtype = values.dtype
        mean = self.nominal.mean_mev.astype(dtype, copy=False) + self._shifts.at(values)
        a2, b2, c2 = (self._abc.astype(dtype, copy=False) + self._abc_modes.at(values)).T[:, :, None]
        variance = resolution_variance_mev2(mean, a2, b2, c2) + self._recoil.astype(dtype, copy=False)
        return mean, np.maximum(variance, _MIN_VARIANCE_MEV2), a2 + 2 * b2 * mean

    def at(self, values: Array, accuracy: Accuracy, spectrum: Array | None = None) -> tuple[Smearing, list[Tangent]]:
        """The response for each row; and given a `spectrum`, how its counts depend on the parameters through it."""
        if not len(self._moved_by):
            return self.nominal, []
        mean, variance, variance_per_mean = self._moments(values)
        smearing: Smearing
        if not values.take(self._moved_by, axis=1).any():
            smearing = self.nominal
        elif accuracy is Accuracy.EXACT:
            smearing = exact(self.nominal.edges_mev, mean, variance)
        else:
            tolerance, most_terms = _SERIES[accuracy]
            smearing = self._ladder.at(mean, variance, tolerance / self._strictness, most_terms)
        if spectrum is None:
            return smearing, []

        width = smearing.width_mev.astype(values.dtype)
        per_mean, per_variance = spectrum / width, spectrum * (variance > _MIN_VARIANCE_MEV2) / (2 * width**2)
        variance_per_pull = self._abc_modes.basis.astype(values.dtype) @ np.stack(
            [mean, mean**2, np.ones_like(mean)], axis=1
        )
        return smearing, [
            Tangent(self._shifts.index, per_mean, self._shifts.basis, derivative=1),
            Tangent(self._shifts.index, per_variance * variance_per_mean, self._shifts.basis, derivative=2),
            Tangent(self._abc_modes.index, per_variance, variance_per_pull, derivative=2),
        ]
