"""Results that gather several studies."""

from nuforecast.results.base import Result
from nuforecast.results.record import Named, Record
from nuforecast.results.records.asimov import Precision, Sensitivity
from nuforecast.results.records.shared import Audit
from nuforecast.results.records.toys import Toys


class PaperNumbers(Record):
    """Ours, for one true ordering: by the paper's formulas, and from toys."""

    delta_chi2: float
    sigma_median: float
    width: float
    p_success: float
    toys_n: int
    toys_n_failed: int
    toys_mean: float
    toys_std: float
    toys_p_success: float
    audit: Audit


class PaperCase(Record):
    """One curve of Fig. 4 or 5, with the numbers that the paper prints for it."""

    label: str
    figure: str
    paper_delta_chi2: float
    paper_sigma_median: float
    paper_p_success: float | None
    normal: PaperNumbers
    inverted: PaperNumbers


class PaperResult(Result):
    """Tables: `numbers`, and `fig1` to `fig5`."""

    kind = "paper"

    cases: Named[PaperCase]
    seed: int
    audit_passed: bool


class Design(Record):
    """The main numbers of one config in a report."""

    name: str
    sensitivity: Sensitivity
    precision: Precision
    toys: Toys


class ReportResult(Result):
    """Table: `sensitivity`."""

    kind = "report"

    configs: tuple[Design, ...]
    figures: tuple[str, ...]
    """Their file names, without the endings."""
    audit_passed: bool
