"""Results on Asimov data. A result's `normal` and `inverted` are for that true ordering."""

from dataclasses import field

from nuforecast.inference.toys.law import Law
from nuforecast.ordering import Ordering
from nuforecast.results.base import Result
from nuforecast.results.record import Named, Record, optional
from nuforecast.results.records.convert import AllMeasures
from nuforecast.results.records.shared import FitStatus, PerOrdering, PerQuantity


class TruthSensitivity(AllMeasures):
    """Here `width`, `p_success` and `p_reach` are what toys would give. The rest are functions of the Asimov Δχ²."""

    median_delta_chi2: float | None = optional()
    """That of the median experiment."""
    formulas: AllMeasures | None = optional()
    """The paper's, as `convert` gives them. A result of format 1 has none, since all its numbers are those."""
    events: float
    """Signal and background, in all detectors."""
    fits: PerOrdering[FitStatus]
    """By fitted ordering."""
    sigma_frequentist: float | None
    """The one-sided σ at which the median experiment rejects the other ordering."""


class Sensitivity(Record):
    normal: TruthSensitivity
    inverted: TruthSensitivity
    prior: float
    """Of the normal ordering."""


class SensitivityResult(Result, Sensitivity):
    """Tables: `measures`, and `law` with Δχ² in favour of the truth at each `deviation` in σ from its median."""

    kind = "sensitivity"

    def law(self, truth: str) -> Law:
        """Of Δχ² in favour of that truth. A result of format 1 knows only the paper's Gaussian."""
        truth = Ordering.parse(truth)
        if "law" not in self.tables:
            return Law.gaussian(truth.sign * self[truth].delta_chi2)
        return Law(self.tables["law"].query(f"truth == '{truth}'")["in_favour"].to_numpy())


class DetectorSpectrum(Record):
    """Events in each bin."""

    signal: tuple[float, ...]
    background: tuple[float, ...]
    unoscillated: tuple[float, ...]
    """The signal without oscillation."""
    counts: tuple[int, ...] | None = optional()
    """Drawn, with `fluctuate`."""
    edges_mev: tuple[float, ...]
    axis: str
    """The energy that the edges are in: "visible" or "neutrino"."""
    backgrounds: Named[tuple[float, ...]]
    mean_baseline_km: float
    signal_per_day: float
    """Per live day."""


class SpectrumResult(Result):
    """By truth and detector. Tables: `spectra`, and with `fluctuate`, `measured-normal` and `measured-inverted`."""

    kind = "spectrum"

    normal: Named[DetectorSpectrum]
    inverted: Named[DetectorSpectrum]


class Profile(Record):
    """χ² against one parameter, minimised over all else."""

    min_chi2: float
    dm2_32_ev2: float
    """At the minimum, with its sign."""
    abs_dm2_32_ev2: tuple[float, ...] | None = optional()
    """The points, if the parameter is Δm²32."""
    points: tuple[float, ...] | None = optional()
    chi2: tuple[float | None, ...]
    best: float | None = optional()
    """The parameter at the minimum."""


class TruthProfiles(Record):
    """`normal` and `inverted` are by fitted ordering."""

    normal: Profile
    inverted: Profile
    intervals: Named[tuple[tuple[float | None, float | None], ...]] | None = optional()
    """With the ordering known: for "68", "90", "95" and "99" per cent, each range that χ² allows by Wilks' theorem.

    An end that χ² does not set is the parameter's bound, or None if it has none on that side.
    """


class ProfileResult(Result):
    """Table: `profiles`."""

    kind = "profile"

    normal: TruthProfiles
    inverted: TruthProfiles
    parameter: str = optional("dm2_32")
    bounds: tuple[float | None, float | None] = optional((None, None))
    """The parameter's. An interval that ends at one of them is a limit on its other side."""


class ModelPrecision(Record):
    value: float
    """At the Asimov fit."""
    error: float | None
    """None at a bound, or if it is not measured."""
    at_bound: bool
    near_bound: bool
    """Whether a bound is within one error. `profile` then gives the limit."""


class TruthPrecision(PerQuantity[float | None]):
    """Under each parameter's name is its one-σ error: None if it is fixed, or not measured."""

    values: PerQuantity[float] = field()  # type: ignore[assignment]
    """At the Asimov fit."""
    relative: PerQuantity[float | None]
    """Error over value."""
    bias: PerQuantity[float]
    """Fitted minus true value."""
    correlation: PerQuantity[PerQuantity[float | None]]
    spread: PerQuantity[float | None] | None = optional()
    """Half the range that holds the central 68% of global fits. It exceeds the error where other minima compete."""
    p_right_minimum: float | None = optional()
    """The chance that a global fit ends in the true minimum of |Δm²32|."""
    model_parameters: Named[ModelPrecision] | None = optional()
    """The free parameters of `oscillation.model`."""


class Precision(Record):
    normal: TruthPrecision
    inverted: TruthPrecision


class PrecisionResult(Result, Precision):
    """Tables: `errors`, `correlations`, and where there are any, `model_parameters`."""

    kind = "precision"


class BudgetRow(Record):
    """Under each parameter's name is its error, and its cost is the error that this step adds in quadrature."""

    truth: str
    kind: str
    """One of "start", "effect" and "systematic"."""
    name: str
    mode: str
    """Either "alone", or "cumulative": with the steps before it."""
    delta_chi2: float
    delta_chi2_cost: float
    """A negative cost is a gain."""
    dm2_31_ev2: float | None
    dm2_31_ev2_cost: float | None
    dm2_21_ev2: float | None
    dm2_21_ev2_cost: float | None
    sin2_theta12: float | None
    sin2_theta12_cost: float | None
    sin2_theta13: float | None
    sin2_theta13_cost: float | None


class BudgetResult(Result):
    """Table: `budget`."""

    kind = "budget"

    rows: tuple[BudgetRow, ...]
