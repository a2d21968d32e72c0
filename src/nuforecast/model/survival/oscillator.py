"""Which oscillation parameters a fit has, and the mixing that their values stand for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.plugins import survival_model
from nuforecast.config.schema.config import Config
from nuforecast.inference.protocol import FitParameter
from nuforecast.model.nuisances import Registry
from nuforecast.ordering import Ordering
from nuforecast.physics.oscillation import OBSERVABLES, Mixing
from nuforecast.physics.survival_models import THREE_FLAVOUR

OSCILLATION = "oscillation"
SEARCHED = "dm2_32"  # as a parameter, its magnitude
SOLAR = "dm2_21"
DELTA, COS_DELTA, THETA23 = "delta_cp_deg", "cos_delta_cp", "sin2_theta23"
_DENSITY = "matter_density"
_FIELDS = {SEARCHED: "dm2_32_ev2", SOLAR: "dm2_21_ev2"}
_COMPLEX_STEP = 1e-30


@dataclass(frozen=True)
class Ranges:
    """Where a fit looks for the two splittings."""

    dm2_32_ev2: tuple[float, float]
    dm2_21_ev2: tuple[float, float]
    rounded_up: bool = False  # whether energy grids resolve a little more, so that similar designs have the same one

    @classmethod
    def of(cls, config: Config, *other_solar_ev2: float) -> "Ranges":
        """Δm²21 is known far better than a factor of two. Further out, a weak design would fit its noise."""
        solar = (config.oscillation.dm2_21_ev2, *other_solar_ev2)
        return cls(config.fit.dm2_window_ev2, (min(solar) / 2, 2 * max(solar)))


def observed(measures: str, mixing: Mixing, ordering: Ordering, cos_delta: Any = None) -> Any:
    """An observable as constraints see it: the large splittings by their magnitude."""
    observable = OBSERVABLES[measures]
    return observable.value(mixing, cos_delta) * (ordering.sign if observable.parameter == SEARCHED else 1)


def _physics(name: str, step: float, low: float = -np.inf, high: float = np.inf, **roles: bool) -> FitParameter:
    return FitParameter(name, OSCILLATION, step, low, high, of_interest=True, **roles)


class Oscillator:
    """Owns the first parameters of the fit."""

    def __init__(self, config: Config, ranges: Ranges, registry: Registry) -> None:
        self.oscillation, self._fit = config.oscillation, config.fit
        self.plug_in = None if self.oscillation.model == THREE_FLAVOUR else survival_model(self.oscillation.model)
        self._nominal = {ordering: self.oscillation.mixing(ordering) for ordering in Ordering}
        measured = {OBSERVABLES[external.measures].parameter for external in config.external.values()}
        self.parameters = [replace(p, measured=p.name in measured) for p in self._free_parameters(config, ranges)]
        self.names = [registry.parameters[registry.add(parameter)].name for parameter in self.parameters]
        # A measurement of something that is held fixed would add only a constant.
        self.externals = {
            name: external
            for name, external in config.external.items()
            if OBSERVABLES[external.measures].parameter in self.names
        }
        # A future experiment also measures the ordering itself, in a number that no parameter moves.
        self.of_ordering = {f"{name}.ordering": own for name, own in self.externals.items() if own.expected}
        self.externals |= self.of_ordering

    def _free_parameters(self, config: Config, ranges: Ranges) -> Iterator[FitParameter]:
        measures = {external.measures for external in config.external.values()}
        through_mumu = "dm2_mumu" in measures and SEARCHED in self._fit.free
        candidates = [
            _physics(SEARCHED, 1e-5, *ranges.dm2_32_ev2),
            _physics(SOLAR, 0.02 * self.oscillation.dm2_21_ev2, *ranges.dm2_21_ev2, curved=True),
            # Above a half, θ12 would mimic the other ordering exactly. Solar neutrinos rule that side out.
            _physics("sin2_theta12", 0.01, 1e-6, 0.5, curved=True),
            _physics("sin2_theta13", 0.005, 0, 0.5, curved=True, scales_wiggles=True),
            *([_physics(THETA23, 0.05, 0.05, 0.95, curved=True, only_constraints=True)] if through_mumu else []),
            *(
                _physics(name, given.step or 1, given.low, given.high, curved=True, scales_wiggles=True)
                for name, given in (self.plug_in.parameters.items() if self.plug_in else ())
            ),
        ]
        yield from (parameter for parameter in candidates if parameter.name in self._fit.free)
        if through_mumu and self._fit.delta_cp_deg == "free":
            # Only cos δ matters, and χ² is a parabola in it; a constraint on δ needs δ itself.
            if DELTA in measures:
                yield _physics(DELTA, 20, curved=True, angle=True, only_constraints=True)
            else:
                yield _physics(COS_DELTA, 1, -1, 1, only_constraints=True)
        if self.oscillation.matter_density_error_g_cm3 and config.profiles(_DENSITY):
            yield FitParameter(_DENSITY, _DENSITY, constrained=True)

    def nominal(self, ordering: Ordering) -> list[float]:
        mixing = self._nominal[ordering]
        special = {SEARCHED: abs(mixing.dm2_32_ev2), COS_DELTA: np.cos(np.radians(mixing.delta_cp_deg)), _DENSITY: 0.0}
        special |= self.oscillation.parameters
        return [special[name] if name in special else getattr(mixing, _FIELDS.get(name, name)) for name in self.names]

    def _columns(self, values: Any) -> dict[str, Any]:
        """By name. Parameters run along the last axis, which is kept."""
        return {name: values[..., i : i + 1] for i, name in enumerate(self.names)}

    def mixing(self, values: Any, ordering: Ordering) -> Mixing:
        fields = vars(self._nominal[ordering]).copy()
        if self._fit.delta_cp_deg != "free":
            fields[DELTA] = self._fit.delta_cp_deg
        for name, value in self._columns(values).items():
            if name == _DENSITY:
                fields["matter_density_g_cm3"] += value * self.oscillation.matter_density_error_g_cm3
            elif name != COS_DELTA and name not in self.oscillation.parameters:
                fields[_FIELDS.get(name, name)] = value * ordering.sign if name == SEARCHED else value
        return Mixing(**fields)

    def plug_in_values(self, values: Array) -> dict[str, Any]:
        """The survival model's own parameters, free or fixed."""
        free = self._columns(values)
        return {name: free.get(name, fixed) for name, fixed in self.oscillation.parameters.items()}

    def observe(self, values: Any, ordering: Ordering) -> Array:
        """What the external measurements would see, along the last axis."""
        mixing, cos_delta = self.mixing(values, ordering), self._columns(values).get(COS_DELTA)
        seen = np.empty((*values.shape[:-1], len(self.externals)), values.dtype)
        for i, (name, external) in enumerate(self.externals.items()):
            is_constant = name in self.of_ordering
            seen[..., i : i + 1] = 0 if is_constant else observed(external.measures, mixing, ordering, cos_delta)
        return seen

    def with_derivatives(self, function: Callable[[Any], Any], values: Array) -> tuple[Array, Array]:
        """An analytic function, (rows, ...), and its derivatives, (rows, parameters, ...).

        They come from the complex step, f′(x) = Im f(x + ih) / h, which has no cancellation.
        """
        count = len(self.names)
        result = function(values[:, None, :count] + 1j * _COMPLEX_STEP * np.eye(max(count, 1), count))
        return result[:, 0].real, result[:, :count].imag / _COMPLEX_STEP
