"""Results on Asimov data. A result's `normal` and `inverted` are for that true ordering."""

from dataclasses import field

from nuforecast.results.base import Result
from nuforecast.results.record import Named, Record, optional
from nuforecast.results.records.convert import AllMeasures
from nuforecast.results.records.shared import FitStatus, PerOrdering, PerQuantity


class TruthSensitivity(AllMeasures):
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
    """Table: `measures`."""

    kind = "sensitivity"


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
    """χ² against |Δm²32|, minimised over all else."""

    min_chi2: float
    dm2_32_ev2: float
    """At the minimum, with its sign."""
    abs_dm2_32_ev2: tuple[float, ...]
    chi2: tuple[float | None, ...]


class TruthProfiles(Record):
    """By fitted ordering."""

    normal: Profile
    inverted: Profile


class ProfileResult(Result):
    """Table: `profiles`."""

    kind = "profile"

    normal: TruthProfiles
    inverted: TruthProfiles


class TruthPrecision(PerQuantity[float | None]):
    """Under each parameter's name is its one-σ error: None if it is fixed, or not measured."""

    values: PerQuantity[float] = field()  # type: ignore[assignment]
    """At the Asimov fit."""
    relative: PerQuantity[float | None]
    """Error over value."""
    bias: PerQuantity[float]
    """Fitted minus true value."""
    correlation: PerQuantity[PerQuantity[float | None]]


class Precision(Record):
    normal: TruthPrecision
    inverted: TruthPrecision


class PrecisionResult(Result, Precision):
    """Tables: `errors` and `correlations`."""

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
