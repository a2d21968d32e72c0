"""The oscillation parameters of a fit, and what follows from them with exact derivatives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.schema.config import Config
from nuforecast.model.parameters import OSCILLATION, Parameter, Registry
from nuforecast.ordering import Ordering
from nuforecast.physics.flux import MAX_ENERGY_MEV
from nuforecast.physics.oscillation import OBSERVABLES, POTENTIAL_PER_UNIT, Mixing, terms

SEARCHED = "dm2_32"  # its magnitude; when it is free, it is the first parameter
COS_DELTA = "cos_delta_cp"
_DENSITY = "matter_density"
_FIELDS = {"dm2_32": "dm2_32_ev2", "dm2_21": "dm2_21_ev2"}
_COMPLEX_STEP = 1e-30


def observed(measures: str, mixing: Mixing, ordering: Ordering, cos_delta: Any = None) -> Any:
    """An observable as constraints see it: the large splittings by their magnitude."""
    observable = OBSERVABLES[measures]
    return observable.value(mixing, cos_delta) * (ordering.sign if observable.parameter == SEARCHED else 1)


@dataclass(frozen=True)
class Terms:
    """Three amplitudes and then three splittings, at the oscillator's few energies."""

    values: Array  # (rows, 6, energies)
    slopes: Array | None  # (rows, parameters, 6, energies)


class Oscillator:
    """Owns the first parameters of the fit."""

    def __init__(self, config: Config, registry: Registry) -> None:
        self._config = config
        self._nominal = {ordering: config.oscillation.mixing(ordering) for ordering in Ordering}
        self.names = [registry.parameters[registry.add(p)].name for p in self._parameters()]
        # A measurement of something that is held fixed would add only a constant.
        self.externals = {
            name: external
            for name, external in config.external.items()
            if OBSERVABLES[external.measures].parameter in self.names
        }
        self.measured = {OBSERVABLES[external.measures].parameter for external in self.externals.values()}
        self._nodes = np.polynomial.chebyshev.chebpts1(self._node_count())
        self._energy_mev = (self._nodes + 1) * MAX_ENERGY_MEV / 2

    def _parameters(self) -> list[Parameter]:
        fit, oscillation = self._config.fit, self._config.oscillation
        solar = oscillation.dm2_21_ev2
        measured = {external.measures for external in self._config.external.values()}
        candidates = [
            Parameter(SEARCHED, OSCILLATION, 1e-5, *fit.dm2_window_ev2),
            # Δm²21 is known far better than this. Further out, a weak design would fit its noise with false wiggles.
            Parameter("dm2_21", OSCILLATION, 0.02 * solar, solar / 2, 2 * solar),
            # Above a half, θ12 would mimic the other ordering exactly. Solar neutrinos rule that side out.
            Parameter("sin2_theta12", OSCILLATION, 0.01, 1e-6, 0.5),
            Parameter("sin2_theta13", OSCILLATION, 0.005, 0, 0.5),
        ]
        through_mumu = "dm2_mumu" in measured and SEARCHED in fit.free
        if through_mumu:
            candidates.append(Parameter("sin2_theta23", OSCILLATION, 0.05, 0.05, 0.95))
        chosen = [parameter for parameter in candidates if parameter.name in fit.free]
        if through_mumu and fit.delta_cp_deg == "free":
            # Only cos δ matters, and χ² is a parabola in it; a constraint on δ needs δ itself.
            angle = "delta_cp_deg" in measured
            chosen.append(
                Parameter("delta_cp_deg", OSCILLATION, 20) if angle else Parameter(COS_DELTA, OSCILLATION, 1, -1, 1)
            )
        if oscillation.matter_density_error_g_cm3 and self._config.profiles(_DENSITY):
            chosen.append(Parameter(_DENSITY, _DENSITY, constrained=True))
        return chosen

    def _node_count(self) -> int:
        """Matter bends the terms so gently with energy that a few Chebyshev nodes give them to 1e-8."""
        oscillation = self._config.oscillation
        density = oscillation.matter_density_g_cm3 + 3 * oscillation.matter_density_error_g_cm3
        if density == 0:
            return 1
        ratio = min(POTENTIAL_PER_UNIT * density * MAX_ENERGY_MEV / oscillation.dm2_21_ev2 / 4, 0.6)
        return max(2, int(np.ceil(np.log(1e-8) / np.log(ratio))))

    def interpolation(self, energy_mev: Array) -> Array:
        """(nodes, energies): carries `terms` to any energies."""
        vander, degree = np.polynomial.chebyshev.chebvander, len(self._nodes) - 1
        return np.linalg.solve(vander(self._nodes, degree).T, vander(2 * energy_mev / MAX_ENERGY_MEV - 1, degree).T)

    def nominal(self, ordering: Ordering) -> list[float]:
        mixing = self._nominal[ordering]
        special = {SEARCHED: abs(mixing.dm2_32_ev2), COS_DELTA: np.cos(np.radians(mixing.delta_cp_deg)), _DENSITY: 0.0}
        return [special[name] if name in special else getattr(mixing, _FIELDS.get(name, name)) for name in self.names]

    def mirrored(self, starts: Array) -> list[Array]:
        """Where to start in place of `starts`. Only cos δ meets the data, so δ has twin minima and saddles between."""
        if "delta_cp_deg" not in self.names:
            return [starts]
        column = np.arange(starts.shape[1]) == self.names.index("delta_cp_deg")
        folded = np.clip(np.abs((starts + 180) % 360 - 180), 15, 165)
        return [np.where(column, sign * folded, starts) for sign in (1, -1)]

    def mixing(self, values: Any, ordering: Ordering) -> tuple[Mixing, Any]:
        """The mixing and cos δ (None to take it from δ). Parameters run along the last axis, which is kept."""
        free = {name: values[..., i : i + 1] for i, name in enumerate(self.names)}
        fields = vars(self._nominal[ordering]).copy()
        if self._config.fit.delta_cp_deg != "free":
            fields["delta_cp_deg"] = self._config.fit.delta_cp_deg
        fields["matter_density_g_cm3"] += free.pop(_DENSITY, 0) * self._config.oscillation.matter_density_error_g_cm3
        cos_delta = free.pop(COS_DELTA, None)
        for name, value in free.items():
            fields[_FIELDS.get(name, name)] = value * ordering.sign if name == SEARCHED else value
        return Mixing(**fields), cos_delta

    def _with_slopes(self, function: Callable[[Any], Any], values: Array) -> tuple[Array, Array]:
        """By the complex step: exact derivatives with no cancellation."""
        count = len(self.names)
        result = function(values[:, None, :count] + 1j * _COMPLEX_STEP * np.eye(max(count, 1), count))
        return result[:, 0].real, result[:, :count].imag / _COMPLEX_STEP

    def terms(self, values: Array, ordering: Ordering, slopes: bool) -> Terms:
        def function(at: Any) -> Any:
            energy = np.broadcast_to(self._energy_mev, (*at.shape[:-1], len(self._nodes)))
            return np.concatenate(terms(self.mixing(at, ordering)[0], energy), axis=-2)

        return Terms(*self._with_slopes(function, values)) if slopes else Terms(function(values), None)

    def observe(self, values: Array, ordering: Ordering) -> tuple[Array, Array]:
        """What the external measurements would see, (rows, externals), and its slopes (rows, parameters, externals)."""

        def function(at: Any) -> Any:
            mixing, cos_delta = self.mixing(at, ordering)
            result = np.zeros((*at.shape[:-1], len(self.externals)), dtype=complex)
            for i, external in enumerate(self.externals.values()):
                result[..., i : i + 1] = observed(external.measures, mixing, ordering, cos_delta)
            return result

        return self._with_slopes(function, values)
