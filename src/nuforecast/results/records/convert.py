"""What an Asimov Δχ² means."""

from nuforecast.results.base import Result
from nuforecast.results.record import Named, Record


class Measures(Record):
    """Equations are those of arXiv:1305.5150. One-sided σ are negative where the false ordering is preferred."""

    delta_chi2: float
    """χ²(inverted) − χ²(normal)."""
    p_success: float
    """The chance that the true ordering fits better (Eq. 9)."""
    p_median: float
    """The Asimov experiment's posterior probability of the true ordering (Eq. 11)."""
    sigma_median: float
    """That probability as a one-sided σ (Eq. 13)."""
    sigma_median_two_sided: float
    sqrt_delta_chi2: float
    """The usual frequentist σ."""
    prefers_false_ordering: bool


class AllMeasures(Measures):
    width: float
    """The standard deviation of Δχ² between experiments (Eq. 8)."""
    p_wilks: float
    """The p-value if Wilks' theorem held (Eq. 4)."""
    p_reach: Named[float]
    """The chance of at least "1", "2", … "5" Bayesian σ (Eq. 16)."""


class ConvertResult(Result, AllMeasures):
    """Table: `measures`."""

    kind = "convert"

    prior: float
    """Of the normal ordering."""
