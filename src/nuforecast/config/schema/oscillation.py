"""The schema of the oscillation parameters, and of outside measurements of them."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from nuforecast.config.schema.fields import Conflict, Number, OneOf, Positive, Section, Table, Text, key
from nuforecast.ordering import Ordering
from nuforecast.physics.oscillation import OBSERVABLES, Mixing

Measures = Annotated[str, OneOf(OBSERVABLES)]
Centre = Annotated[str, OneOf(["published", "truth"])]
Splitting = Annotated[Number, Field(ge=-1e-2, le=1e-2)]
Delta = Annotated[Number, Field(ge=-360, le=360)]


class Atmospheric(Section):
    """The large splitting, with its sign. Give exactly one of the three."""

    dm2_32_ev2: Splitting | None = key("m3² − m2²", None)
    dm2_31_ev2: Splitting | None = key("m3² − m1²", None)
    dm2_ee_ev2: Splitting | None = key("Δm²31 − sin²θ12 Δm²21", None)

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


class Quoted(Section):
    """A published value, as `value` +`plus` −`minus`, or ± `error`."""

    value: Number = key("The best fit, with its sign")
    error: Positive | None = key("A symmetric error", None)
    plus: Positive | None = key("The error towards larger signed values", None)
    minus: Positive | None = key("The error towards smaller signed values", None)

    @model_validator(mode="after")
    def _errors(self) -> Self:
        if self.given("error", "plus", "minus") not in (["error"], ["plus", "minus"]):
            raise Conflict("give either error, or both plus and minus")
        return self

    @property
    def errors(self) -> tuple[float, float]:
        """Minus and plus."""
        return self.minus or self.error or 0.0, self.plus or self.error or 0.0


class Chi2Table(Table):
    """An experiment's own Δχ² curves. Any offset between the two counts towards the ordering."""

    value: tuple[Positive, ...] = key("The magnitude of what is measured, increasing")
    delta_chi2_normal: tuple[Number, ...] = key("Δχ² if the ordering is normal")
    delta_chi2_inverted: tuple[Number, ...] = key("Δχ² if it is inverted")


class External(Section):
    """An outside measurement or prior. Give `error`, `relative_error`, `normal` with `inverted`, or `table`."""

    measures: Measures = key("The quantity; for a splitting, its magnitude in eV²")
    error: Positive | None = key("A Gaussian error, in the quantity's unit", None)
    relative_error: Annotated[Number, Field(gt=0, le=0.5)] | None = key("The same, as a fraction", None)
    value: Number | None = key("With either of those: what `fit` takes as measured", None)
    normal: Quoted | None = key("The published result for the normal ordering", None)
    inverted: Quoted | None = key("The published result for the inverted ordering", None)
    table: Chi2Table | None = key("A Δχ² table, or its file", None)
    centre: Centre = key("`truth` moves a published result or table onto the truth in forecasts", "published")
    reference: Text | None = key("What to cite", None)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        kind = self.require_one("error", "relative_error", "normal", "table")
        if (self.normal is None) != (self.inverted is None):
            raise Conflict("a published result needs both normal and inverted")
        if self.value is not None and kind in ("normal", "table"):
            raise Conflict("goes only with error or relative_error", "value")
        sizes: dict[tuple[str, ...], float] = {(name,): getattr(self, name) for name in self.given("error", "value")}
        if self.table:
            sizes["table", "value"] = self.table.value[-1]
        for ordering in self.given(*Ordering):
            sizes |= {(ordering, name): size for name, size in getattr(self, ordering) if size}
        if self.normal and self.normal.value < 0 and self.measures != "delta_cp_deg":
            raise Conflict(f"{self.normal.value:g} has the wrong sign; allowed: positive", "normal", "value")
        largest = OBSERVABLES[self.measures].largest
        for path, size in sizes.items():
            if abs(size) > largest:
                raise Conflict(
                    f"{size:g} is too large for {self.measures}; allowed: up to {largest:g}. Check the unit", *path
                )
        return self

    @property
    def is_published(self) -> bool:
        return bool(self.normal or self.table)
