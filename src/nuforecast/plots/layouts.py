"""Which figures each kind of result has, and which panels make them up."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from nuforecast.ordering import Ordering
from nuforecast.plots import distributions, inputs, parameters, scans, spectra
from nuforecast.plots.style import GREY, legend, literal
from nuforecast.results.base import Result
from nuforecast.results.record import both
from nuforecast.results.records.asimov import (
    BudgetResult,
    PrecisionResult,
    ProfileResult,
    SensitivityResult,
    SpectrumResult,
)
from nuforecast.results.records.convert import ConvertResult
from nuforecast.results.records.design import ScanAxis, ScanResult, SiteResult, SolveResult
from nuforecast.results.records.documents import PaperResult
from nuforecast.results.records.fits import FitResult, ReplayResult
from nuforecast.results.records.inputs import InputsResult
from nuforecast.results.records.toys import ToysResult
from nuforecast.studies.inputs import matrix_at
from nuforecast.studies.paper import formula_tables

Panel = Callable[[Axes], None]
_MOST_CURVES, _MOST_SLICES = 8, 24


@dataclass(frozen=True)
class Layout:
    """Panels side by side; or, if `stacked`, a main panel with a small one below that shares its x axis."""

    panels: Sequence[Panel]
    stacked: bool = False
    height_in: float = 2.8

    @property
    def wide(self) -> bool:
        return len(self.panels) > 1 and not self.stacked


Layouts = Iterator[tuple[str, Layout]]


def _where(table: pd.DataFrame, **values: Any) -> pd.DataFrame:
    return table[(table[list(values)] == list(values.values())).all(axis=1)]


def _numbered(name: str, index: int) -> str:
    """File names never hold the user's text."""
    return f"{name}-{index + 1}" if index else name


def _spectrum(result: SpectrumResult) -> Layouts:
    for i, (_, rows) in enumerate(result.tables["spectra"].groupby("detector", sort=False)):
        normal = _where(rows, truth="normal")
        panels = [partial(spectra.draw_spectra, spectra=rows), partial(spectra.draw_difference, normal=normal)]
        yield _numbered("spectrum", i), Layout(panels, stacked=True, height_in=3.9)
        if normal["background"].any():
            yield (_numbered("backgrounds", i), Layout([partial(spectra.draw_backgrounds, bins=normal)], height_in=3.3))


def _sensitivity(result: SensitivityResult) -> Layouts:
    laws, asimov = (
        {truth: result.law(truth) for truth in Ordering},
        {t: part.delta_chi2 for t, part in both(result).items()},
    )
    yield "sensitivity", Layout([partial(distributions.draw_laws, laws=laws, asimov=asimov)])


def _by_ordering(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {f"Fitted as {ordering}": own for ordering, own in rows.groupby("ordering", sort=False)}


def _profile(result: ProfileResult) -> Layouts:
    groups = result.tables["profiles"].groupby("truth", sort=False)
    other = partial(parameters.draw_parameter_profiles, parameter=result.parameter)
    draw = partial(parameters.draw_profiles, levels=True) if result.parameter == "dm2_32" else other
    yield "profile", Layout([partial(draw, curves=_by_ordering(rows), title=f"True {truth}") for truth, rows in groups])


def _toys(result: ToysResult) -> Layouts:
    samples = {
        f"True {t}": [(_where(result.tables["histogram"], truth=t), own.asimov_delta_chi2)]
        for t, own in both(result).items()
    }
    yield (
        "toys",
        Layout(
            [partial(distributions.draw_toys, samples=samples, log=log, with_legend=not log) for log in (False, True)]
        ),
    )


def _precision(result: PrecisionResult) -> Layouts:
    errors = {f"True {truth}": _where(result.tables["errors"], truth=truth) for truth in Ordering}
    yield "precision", Layout([partial(parameters.draw_errors, errors=errors)], height_in=2.4)


def _budget(result: BudgetResult) -> Layouts:
    rows = _where(result.tables["budget"], truth="normal")
    if steps := (rows["kind"] != "start").sum() // 2:
        panels: list[Panel] = [partial(parameters.draw_budget, rows=rows)]
        if (rows["kind"] == "systematic").any() and rows.filter(like="_ev2_cost").notna().any(axis=None):
            panels.append(partial(parameters.draw_error_budget, rows=rows))
        yield "budget", Layout(panels, height_in=1.3 + 0.19 * steps)


def _plane(rows: pd.DataFrame, x: ScanAxis, y: ScanAxis, title: str) -> Layout:
    def panel(ax: Axes) -> None:
        scans.draw_plane(ax, rows, x, y)
        legend(ax, title)

    return Layout([panel], height_in=3.1)


def _scan_slice(rows: pd.DataFrame, axes: list[ScanAxis], name: str, suffix: str) -> Layouts:
    if len(axes) == 1:
        curves = {f"True {truth}": (_where(rows, truth=truth), axes[0]) for truth in Ordering}
        yield name, Layout([partial(scans.draw_curves, curves=curves, title=suffix.strip() or None)])
        return
    for truth in Ordering:
        own, title = _where(rows, truth=truth), f"True {truth} ordering{suffix}"
        if all(scans.is_numeric(axis) and len(axis.values) > 2 for axis in axes):
            layout = _plane(own, axes[0], axes[1], title)
        else:
            along, across = sorted(axes, key=lambda axis: (not scans.is_numeric(axis), -len(axis.values)))
            groups = list(own.groupby(across.name, sort=False))[:_MOST_CURVES]
            curves = {literal(value): (curve, along) for value, curve in groups}
            layout = Layout(
                [partial(scans.draw_curves, curves=curves, title=f"{title}\n{scans.key_label(across.key)}:")],
                height_in=3.2,
            )
        yield name if truth == "normal" else f"{name}-inverted", layout


def _scan(result: ScanResult) -> Layouts:
    """Beyond two keys, a figure for each combination of the others."""
    table, every = result.tables["scan"], list(result.axes)
    varied = [axis for axis in every if len(axis.values) > 1] or every[:1]
    axes, others = varied[:2], [axis.name for axis in varied[2:]]
    slices = list(table.groupby(others, sort=False))[:_MOST_SLICES] if others else [((), table)]
    for i, (values, rows) in enumerate(slices):
        if not rows["failed"].all():
            suffix = "".join(
                f"\n{literal(name)} = {literal(value)}" for name, value in zip(others, values, strict=True)
            )
            yield from _scan_slice(rows, axes, _numbered("scan", i), suffix)


def _solve(result: SolveResult) -> Layouts:
    yield ("solve", Layout([partial(scans.draw_solution, result=result)]))


def _site(result: SiteResult) -> Layouts:
    tables = result.tables
    north, east = tables["map"]["latitude_deg"], tables["map"]["longitude_deg"]
    aspect = np.ptp(north) / (np.ptp(east) * np.cos(np.radians(north.mean())))
    yield (
        "site",
        Layout(
            [partial(scans.draw_map, rows=tables["map"], places=tables["places"], best=tables["best"])],
            height_in=1.0 + 2.2 * np.clip(aspect, 0.85, 1.6),
        ),
    )


def _preferred(result: FitResult | ReplayResult) -> Ordering:
    return Ordering.NORMAL if result.delta_chi2 >= 0 else Ordering.INVERTED


def _fitted_spectra(result: FitResult | ReplayResult) -> Layouts:
    rows = _where(result.tables["spectrum"], ordering=_preferred(result))
    for i, (_, bins) in enumerate(rows.groupby("detector", sort=False)):
        panels = [partial(spectra.draw_fit, bins=bins), partial(spectra.draw_residuals, bins=bins)]
        yield _numbered(f"{result.kind}-spectrum", i), Layout(panels, stacked=True, height_in=4.2)


def _fit(result: FitResult) -> Layouts:
    tables, best = result.tables, _preferred(result)
    yield from _fitted_spectra(result)
    if "profiles" in tables:
        curves = _by_ordering(tables["profiles"].assign(chi2=tables["profiles"]["chi2"] - both(result)[best].chi2))
        yield ("fit-profiles", Layout([partial(parameters.draw_profiles, curves=curves, title="Above the best fit")]))
    for i, (_, rows) in enumerate(
        tables["contours"].groupby(["x_name", "y_name"], sort=False) if "contours" in tables else ()
    ):
        yield (
            _numbered("fit-contours", i),
            Layout([partial(parameters.draw_contours, maps=_by_ordering(rows))], height_in=3.2),
        )
    if len(pulls := _where(tables["pulls"], ordering=best, constrained=True)):
        yield (
            "fit-pulls",
            Layout([partial(parameters.draw_pulls, pulls=pulls)], height_in=1.0 + 0.14 * min(len(pulls), 24)),
        )


def _convert(result: ConvertResult) -> Layouts:
    def panel(ax: Axes) -> None:
        distributions.draw_conversion(ax, formula_tables(max(50, 1.2 * abs(result.delta_chi2)))["fig1"])
        ax.axvline(abs(result.delta_chi2), color=GREY, linewidth=0.6)

    yield "convert", Layout([panel])


def _paper(result: PaperResult) -> Layouts:
    tables = result.tables
    yield "fig1", Layout([partial(distributions.draw_conversion, curves=tables["fig1"])], height_in=2.6)
    yield "fig2", Layout([partial(distributions.draw_reach, curves=tables["fig2"])])
    yield "fig3", Layout([partial(distributions.draw_geometry, points=tables["fig3"])], height_in=2.1)
    for figure in ("fig4", "fig5"):
        samples = {
            case.label: [(_where(tables[figure], case=name, truth=t), own.delta_chi2) for t, own in both(case).items()]
            for name, case in result.cases.items()
            if case.figure == figure
        }
        yield figure, Layout([partial(distributions.draw_toys, samples=samples)], height_in=2.6)


def _inputs(result: InputsResult) -> Layouts:
    for i, (key, points) in enumerate(result.tables["curves"].groupby("input", sort=False)):
        panels: list[Panel] = [partial(inputs.draw_curves, key=str(key), points=points)]
        if result.config and (table := matrix_at(result.config, str(key))):
            panels.append(partial(inputs.draw_matrix, table=table, label=points["x_label"].iloc[0]))
        yield _numbered("inputs", i), Layout(panels)


LAYOUTS: dict[str, Callable[[Any], Layouts]] = {
    "budget": _budget,
    "convert": _convert,
    "fit": _fit,
    "inputs": _inputs,
    "paper": _paper,
    "precision": _precision,
    "profile": _profile,
    "replay": _fitted_spectra,
    "scan": _scan,
    "sensitivity": _sensitivity,
    "site": _site,
    "solve": _solve,
    "spectrum": _spectrum,
    "toys": _toys,
}


def layouts(result: Result) -> dict[str, Layout]:
    """By name, the main figure first."""
    return dict(LAYOUTS[result.kind](result)) if result.kind in LAYOUTS else {}
