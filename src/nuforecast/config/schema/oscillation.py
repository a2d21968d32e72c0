"""The schema of the oscillation parameters."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from nuforecast.config.plugins import SURVIVALS
from nuforecast.config.schema.fields import Conflict, Number, OneOf, Section, Text, key
from nuforecast.ordering import Ordering
from nuforecast.physics.oscillation import Mixing
from nuforecast.physics.survival_models import EXAMPLES, THREE_FLAVOUR

ModelName = Annotated[str, OneOf([THREE_FLAVOUR, *EXAMPLES], extensible=True)]
Splitting = Annotated[Number, Field(ge=-1e-2, le=1e-2)]
Delta = Annotated[Number, Field(ge=-360, le=360)]


class Atmospheric(Section):
    """The large splitting, with its sign. Give exactly one of the three."""

    dm2_32_ev2: Splitting | None = key("m3² − m2²", None)
    dm2_31_ev2: Splitting | None = key("m3² − m1²", None)
    dm2_ee_ev2: Splitting | None = key("Δm²31 − sin²θ12 Δm²21", None)

    spellings = (("dm2_32_ev2",), ("dm2_31_ev2",), ("dm2_ee_ev2",))

    @model_validator(mode="after")
    def _one(self) -> Self:
        self.require_one(*type(self).model_fields)
        return self

    def entry(self) -> tuple[str, float]:
        return next((name, value) for name, value in self if value is not None)


class Oscillation(Section):
    """The true values, which are also where a fit holds its fixed parameters."""

    sin2_theta12: Number = key("sin²θ12; fits also keep it below a half", 0.307, gt=0, lt=0.5)
    sin2_theta13: Number = key("sin²θ13, not sin²2θ13", 0.0218, ge=0, le=0.06)
    sin2_theta23: Number = key("sin²θ23; enters only through Δm²μμ", 0.5, ge=0.05, le=0.95)
    delta_cp_deg: Delta = key("The true δ; enters only through Δm²μμ", 90)
    dm2_21_ev2: Number = key("m2² − m1²", 7.53e-5, ge=1e-6, le=5e-4)
    normal: Atmospheric = key("If the ordering is normal", Atmospheric(dm2_32_ev2=2.453e-3))
    inverted: Atmospheric = key("If it is inverted", Atmospheric(dm2_32_ev2=-2.546e-3))
    matter_density_g_cm3: Number = key("Along the baselines; 0 is vacuum", 2.45, ge=0, le=15)
    matter_density_error_g_cm3: Number = key("Its error", 0, ge=0, le=5)
    model: ModelName = key("The survival probability: one of these, or one that you have registered", THREE_FLAVOUR)
    parameters: dict[Text, Number] = key("That model's own, by name", {})

    @classmethod
    def superseded(cls, base: Mapping[str, Any], change: Mapping[str, Any]) -> dict[str, Any]:
        """Another model has other parameters."""
        before, own = base.get("parameters"), change.get("parameters")
        if str(change.get("model", base.get("model"))).lower() == str(base.get("model")).lower() or not before:
            return {}
        return {"parameters": dict.fromkeys(before) if own and isinstance(before, dict) else None}

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, data: Any) -> Any:
        """A resolved config holds every value that it was computed with."""
        if not isinstance(data, dict) or (name := str(data.get("model")).lower()) not in SURVIVALS:
            return data
        defaults = {key: parameter.value for key, parameter in SURVIVALS[name].parameters.items()}
        given = data.get("parameters", {})
        return data | {"model": name, "parameters": defaults | given if isinstance(given, dict) else given}

    @model_validator(mode="after")
    def _signs(self) -> Self:
        for ordering in Ordering:
            name, value = getattr(self, ordering).entry()
            if value * ordering.sign <= 0:
                sign = "positive" if ordering.sign > 0 else "negative"
                raise Conflict(
                    f"{value:g} has the wrong sign; allowed: {sign} for the {ordering} ordering", ordering, name
                )
        return self

    def mixing(self, ordering: Ordering) -> Mixing:
        name, value = getattr(self, ordering).entry()
        share = {"dm2_32_ev2": 0, "dm2_31_ev2": 1, "dm2_ee_ev2": 1 - self.sin2_theta12}[name]
        return Mixing(
            value - share * self.dm2_21_ev2,
            self.dm2_21_ev2,
            self.sin2_theta12,
            self.sin2_theta13,
            self.sin2_theta23,
            self.delta_cp_deg,
            self.matter_density_g_cm3,
        )
