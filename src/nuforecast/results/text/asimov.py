"""Results on Asimov data in words."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from nuforecast.analysis.quantities import HEADLINE, QUANTITIES
from nuforecast.analysis.status import status_notes
from nuforecast.ordering import Ordering
from nuforecast.results.record import both
from nuforecast.results.records.asimov import (
    BudgetResult,
    BudgetRow,
    DetectorSpectrum,
    PrecisionResult,
    ProfileResult,
    SensitivityResult,
    SpectrumResult,
    TruthPrecision,
    TruthSensitivity,
)
from nuforecast.results.text.cells import EQUATIONS, Lines, by_truth, config_of, number, text_table
from nuforecast.results.text.convert import MEASURE_LINES
from nuforecast.results.text.page import Page

_POOR_FIT_CHI2 = 4.0


def _sensitivity_notes(result: SensitivityResult) -> Iterator[str]:
    for truth, own in both(result).items():
        fits = both(own.fits)
        if own.prefers_false_ordering:
            yield (
                f"With a true {truth} ordering the Asimov data prefer the false ordering, by {abs(own.delta_chi2):.3g} "
                "in χ²: the fitted model or an external measurement disagrees with the truth. Negative σ mean that, "
                "and are no sensitivity."
            )
        if fits[truth].chi2 > _POOR_FIT_CHI2:
            yield (
                f"With a true {truth} ordering, even that ordering fits with χ² = {fits[truth].chi2:.3g}: the truth is "
                "at odds with the fitted model or with an external measurement."
            )
        for ordering, fit in fits.items():
            yield from status_notes(fit.to_dict(), f"With a true {truth} ordering, the {ordering} fit")
    yield from result.remarks
    yield EQUATIONS


def sensitivity(result: SensitivityResult) -> Page:
    lines: Lines[TruthSensitivity] = {**MEASURE_LINES, "Events": lambda own: f"{own.events:,.0f}"}
    title = f"Sensitivity of {config_of(result).name} to the mass ordering"
    return Page(title, [text_table(by_truth(result), lines)], _sensitivity_notes(result))


def spectrum(result: SpectrumResult) -> Page:
    columns = {f"{name}, {truth}": own[name] for truth, own in by_truth(result).items() for name in own}
    lines: Lines[DetectorSpectrum] = {
        "Mean baseline in km": lambda s: f"{s.mean_baseline_km:.4g}",
        "Bins": lambda s: str(len(s.signal)),
        "Signal events": lambda s: f"{sum(s.signal):,.0f}",
        "    per live day": lambda s: f"{s.signal_per_day:,.2f}",
        "    without oscillation": lambda s: f"{sum(s.unoscillated):,.0f}",
        "Background events": lambda s: f"{sum(s.background):,.0f}",
    }
    if any(s.counts for s in columns.values()):
        lines["Counts drawn"] = lambda s: f"{sum(s.counts or ()):,}"
    return Page(f"Spectra of {config_of(result).name}", [text_table(columns, lines)])


def profile(result: ProfileResult) -> Page:
    lines = {
        f"{label}, fitted as {ordering}": lambda own, o=ordering, k=key, f=form: format(own[o][k], f)
        for ordering in Ordering
        for label, key, form in (("Least χ²", "min_chi2", ".3f"), ("Δm²32 in eV²", "dm2_32_ev2", ".4e"))
    }
    return Page(f"χ² profiles of {config_of(result).name}", [text_table(by_truth(result), lines)])


def _error_text(own: TruthPrecision, key: str, free: bool) -> str:
    if not free:
        return "fixed"
    if (error := own[key]) is None:
        return "not measured"
    relative, pull = own.relative[key], own.bias[key] / error
    bias = f", bias {pull:+.2f} errors" if abs(pull) > 0.01 else ""
    return f"± {error:.3g} ({number(relative and 100 * relative, '.3g')}%){bias}"


def _precision_tables(result: PrecisionResult) -> Iterator[pd.DataFrame]:
    free = config_of(result).fit.free
    errors = {
        symbol + (" in eV²" if key.endswith("ev2") else ""): partial(_error_text, key=key, free=parameter in free)
        for key, (symbol, parameter) in QUANTITIES.items()
    }
    yield text_table(by_truth(result), errors, "Error")
    measured = {QUANTITIES[key][0]: key for key in HEADLINE if result.normal[key] is not None}
    if len(measured) > 1:
        columns = {symbol: result.normal.correlation[key] for symbol, key in measured.items()}
        lines = {symbol: lambda column, k=key: number(column[k], ".2f") for symbol, key in measured.items()}
        yield text_table(columns, lines, "Correlation, true normal")


def precision(result: PrecisionResult) -> Page:
    note = "Errors are one standard deviation, from the curvature of χ² at the Asimov fit, with the ordering known."
    return Page(f"Precision of {config_of(result).name}", _precision_tables(result), [note])


def _relative_error_text(row: BudgetRow, key: str, true_value: float) -> str:
    error = row[key if row.kind == "start" else f"{key}_cost"]
    return number(error and 100 * error / true_value, "z.2f")


def _budget_tables(result: BudgetResult) -> Iterator[pd.DataFrame]:
    alone, cumulative = (
        [row for row in result.rows if (row.truth, row.mode) == ("normal", mode)] for mode in ("alone", "cumulative")
    )
    shown = {
        "": [("" if row.kind == "start" else "+ ") + row.name.replace("_", " ") for row in alone],
        "Δχ² cost alone": [number(None if row.kind == "start" else row.delta_chi2_cost, "z.2f") for row in alone],
        "Δχ² so far": [f"{row.delta_chi2:.2f}" for row in cumulative],
    }
    true = config_of(result).oscillation.mixing(Ordering.NORMAL)
    for key in HEADLINE:
        if any(row[key] is not None for row in alone) and getattr(true, key):
            shown[QUANTITIES[key][0]] = [_relative_error_text(row, key, getattr(true, key)) for row in alone]
    yield pd.DataFrame(shown)


def budget(result: BudgetResult) -> Page:
    notes = (
        "Shown for a true normal ordering; the table holds both. Effects are added to an ideal experiment, and "
        "systematics to statistics only.",
        "The last columns are relative errors in %: for a starting point its own, and for the rest what each adds "
        "alone, in quadrature. A negative cost is a gain.",
    )
    return Page(f"Budget of {config_of(result).name}", _budget_tables(result), notes)
