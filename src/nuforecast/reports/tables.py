"""A report's tables and headline numbers."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from nuforecast.analysis.quantities import HEADLINE, QUANTITIES
from nuforecast.config.schema.compare import inputs
from nuforecast.ordering import Ordering
from nuforecast.reports.dossier import Dossier, file_suffix, letter
from nuforecast.results.frames import stacked
from nuforecast.results.records.documents import Design, ReportResult
from nuforecast.results.text.cells import EQUATIONS, number, percent, text_table
from nuforecast.results.text.documents import headline_table

_LONGEST_VALUE = 28


@dataclass(frozen=True)
class Sheet:
    name: str
    caption: str
    shown: pd.DataFrame
    numbers: pd.DataFrame


def _design(dossier: Dossier) -> Design:
    return Design.of({"name": dossier.label, **{name: dossier[name] for name in ("sensitivity", "precision", "toys")}})


def _value_text(value: object) -> str:
    text = "–" if value is None else f"{value:.5g}" if isinstance(value, float) else str(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"


def _differences(dossiers: list[Dossier]) -> Sheet:
    every = {dossier.label: inputs(dossier.config) for dossier in dossiers}
    keys = dict.fromkeys(key for own in every.values() for key in own)
    differing = [key for key in keys if len({repr(own.get(key)) for own in every.values()}) > 1]
    shown = text_table(every, {key: lambda own, k=key: _value_text(own.get(k)) for key in differing}, "Input")
    rows = [(key, label, own.get(key)) for key in differing for label, own in every.items()]
    caption = (
        "The inputs that differ; a dash means that a config does not have that one."
        if differing
        else "No input differs."
    )
    return Sheet("differences", caption, shown, pd.DataFrame(rows, columns=["input", "config", "value"]))


def sheets(dossiers: list[Dossier]) -> Iterator[Sheet]:
    def numbers(study: str) -> pd.DataFrame:
        return stacked({dossier.label: dossier[study].to_frame() for dossier in dossiers})

    yield Sheet(
        "sensitivity",
        f"Sensitivity to the mass ordering. {EQUATIONS}",
        headline_table(map(_design, dossiers)),
        numbers("sensitivity"),
    )
    rows = {QUANTITIES[key][0]: lambda own, k=key: number(own[k] and 100 * own[k], ".2f") for key in HEADLINE}
    relative = text_table(
        {dossier.label: dossier["precision"].normal.relative for dossier in dossiers}, rows, "Relative error in %"
    )
    yield Sheet(
        "precision",
        "Errors of one standard deviation, for a true normal ordering; a dash if not measured.",
        relative,
        numbers("precision"),
    )
    for i, dossier in enumerate(dossiers):
        suffix = file_suffix(i, dossiers)
        for study in ("toys", "budget"):
            result = dossier[study]
            yield Sheet(
                study + suffix,
                " ".join([f"{result.title}.", *map(str.strip, result.notes)]),
                result.shown[0],
                result.to_frame(),
            )
    if len(dossiers) > 1:
        yield _differences(dossiers)


def macros(dossiers: list[Dossier]) -> dict[str, str]:
    """Names for LaTeX, which allows only letters in them, and their text."""
    found: dict[str, str] = {}
    for i, dossier in enumerate(dossiers):
        own = {"Name": dossier.label, "Years": f"{dossier.config.exposure.years:g}"}
        for truth in Ordering:
            asimov, end = dossier["sensitivity"][truth], truth.title()
            own |= {
                f"DeltaChiSq{end}": f"{asimov.delta_chi2:z.1f}".replace("-", "−"),
                f"SqrtDeltaChiSq{end}": f"{asimov.sqrt_delta_chi2:z.1f}".replace("-", "−"),
                f"SigmaBayesian{end}": f"{asimov.sigma_median:z.1f}".replace("-", "−"),
                f"Success{end}": percent(asimov.p_success),
                f"ToySuccess{end}": percent(dossier["toys"][truth].p_success) if dossier["toys"].audit_passed else "–",
                f"Events{end}": f"{asimov.events:,.0f}",
            }
        for name, key in zip(("Atmospheric", "Solar", "ThetaOneTwo", "ThetaOneThree"), HEADLINE, strict=True):
            relative = dossier["precision"].normal.relative[key]
            own[f"Precision{name}"] = (
                f"{100 * relative:#.2g}%".replace(".%", "%") if relative and relative < 0.99 else "–"
            )
        found |= {f"nf{name}{letter(i, dossiers).upper()}": text for name, text in own.items()}
    return found


def outcome(title: str, designs: list[Dossier], figures: list[str], page: Path) -> ReportResult:
    """What `report` returns. Its title follows from the designs."""
    return ReportResult(
        configs=tuple(map(_design, designs)),
        figures=tuple(figures),
        audit_passed=all(design["toys"].audit_passed for design in designs),
        tables={"sensitivity": next(sheets(designs)).numbers},
        remarks=(f"Open {page}",),
    )
