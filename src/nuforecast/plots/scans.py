"""Scans, solutions and maps."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.contour import ContourSet
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import MaxNLocator

from nuforecast.arrays import Array
from nuforecast.inference import significance
from nuforecast.plots.style import BAYESIAN, COLOURS, DELTA_CHI2, GREY, MARKERS, halo, legend, line, literal, log_ticks
from nuforecast.results.record import both
from nuforecast.results.records.design import ScanAxis, SolveResult

_NEGLIGIBLE = 1e-3  # Δχ² is computed no better
_LAYOUT_SHRINKS = 0.8  # labels are placed before the layout, which can leave the axes this much of their size
_LOG_LEVELS = np.array([0.001, 0.01, 0.1, 1, 3, 10, 30])
_KEY_LABELS = {
    "mean_baseline_km": "Mean baseline (km)",
    "baseline_spread": "Spread of the cores' baselines, relative",
    "resolution.a": "Resolution term $a$",
    "resolution.scale": "Factor on the resolution",
    "exposure.years": "Exposure (calendar years)",
    "mass_kton": "Target mass (kton)",
    "relative_error": "External measurement's relative error",
    "delta_cp_deg": r"$\delta$ (degrees)",
    "latitude_deg": "Latitude (°N)",
    "longitude_deg": "Longitude (°E)",
}


def key_label(key: str) -> str:
    return next((label for end, label in _KEY_LABELS.items() if key.endswith(end)), literal(key))


def is_numeric(axis: ScanAxis) -> bool:
    return all(type(value) in (int, float) for value in axis.values)


def _nominal_within(axis: ScanAxis) -> float | None:
    """The config's own value, if it lies among the numbers scanned."""
    if not (isinstance(axis.nominal, float) and is_numeric(axis)):
        return None
    return axis.nominal if min(map(float, axis.values)) <= axis.nominal <= max(map(float, axis.values)) else None


def favouring_truth(rows: pd.DataFrame) -> pd.Series:
    return rows["delta_chi2"] * np.where(rows["truth"] == "normal", 1, -1)


def _sigma_levels(ends: Array, count: int) -> Array:
    """Round numbers between two σ."""
    low, high = ends
    levels = MaxNLocator(count, steps=[1, 2, 5, 10]).tick_values(low, high)
    return np.array([level for level in levels if low < level < high])


def draw_curves(ax: Axes, curves: Mapping[str, tuple[pd.DataFrame, ScanAxis]], title: str | None = None) -> None:
    """Δχ² along one key for each label, with the paper's σ on the right."""
    marked = False
    for i, (label, (rows, axis)) in enumerate(curves.items()):
        numeric = is_numeric(axis)
        rows = rows.sort_values(axis.name) if numeric else rows
        x, y = rows[axis.name] if numeric else rows[axis.name].map(literal), favouring_truth(rows)
        style = line(i) if numeric else line(i) | {"linestyle": "none"}
        ax.plot(x, y, label=label, marker="" if numeric and len(rows) > 6 else MARKERS[i % len(MARKERS)], **style)
        if (failed := rows["failed"].to_numpy()).any():
            ax.plot(x[failed], np.zeros(failed.sum()), "x", color=GREY, clip_on=False, label=None if i else "failed")
        if (nominal := _nominal_within(axis)) is not None:
            ax.plot(nominal, np.interp(nominal, x, y), "*", markersize=7, color=style["color"], clip_on=False)
            marked = True
        ax.set_xlabel(key_label(axis.key))
        ax.margins(x=0 if numeric else 0.25)
        if axis.log:
            ax.set_xscale("log")
            log_ticks(ax.xaxis)
    if marked:
        ax.plot([], [], "*", markersize=7, color=GREY, label="nominal")
    peaks = [favouring_truth(rows).max() for rows, _ in curves.values()]
    if log := max(peaks) > 30 * max(min(peaks), _NEGLIGIBLE):  # a weak design would lie on the axis
        ax.set(yscale="log", ylim=(max(min(peaks) / 30, _NEGLIGIBLE), 2 * max(peaks)))
    else:
        ax.set_ylim(min(1.08 * ax.dataLim.ymin, 0), max(1.08 * ax.dataLim.ymax, 10 * _NEGLIGIBLE))
    ax.set_ylabel(f"{DELTA_CHI2} for the true ordering")
    low, high = ends = significance.sigma_median(ax.get_ylim())
    levels = _LOG_LEVELS[(low < _LOG_LEVELS) & (high > _LOG_LEVELS)] if log else _sigma_levels(ends, 6)
    heights = significance.delta_chi2_for(levels)
    apart = log | (np.diff(heights, append=np.inf) > 0.06 * np.ptp(ax.get_ylim()))
    ax.tick_params(which="both", right=False)
    right = ax.secondary_yaxis("right")
    right.set_yticks(heights[apart], [f"{level:g}" for level in levels[apart]])
    right.set_yticks([], minor=True)
    right.set_ylabel(BAYESIAN)
    legend(ax, title)


def _label_places(ax: Axes, lines: ContourSet, star: tuple[float | None, float | None]) -> list[Array]:
    """On each contour, the place with most room, if a whole label fits there: the frame would cut "2.5σ" to "5σ"."""
    height = FontProperties(size="small").get_size_in_points() * ax.figure.dpi / 72 / _LAYOUT_SHRINKS
    taken = [] if star[0] is None or star[1] is None else [ax.transData.transform((star[0], star[1]))]
    places = []
    for level, pieces in zip(lines.levels, lines.allsegs, strict=True):
        width = 0.6 * height * (len(f"{level:g}") + 1)
        for corners in (ax.transData.transform(piece) for piece in pieces if len(piece) > 1):
            steps = np.diff(corners, axis=0)
            points = corners[:-1] + np.linspace(0.05, 0.95, 10)[:, None, None] * steps
            along = np.abs(steps) / np.linalg.norm(steps, axis=1, keepdims=True).clip(1e-9)
            reach = (width * along + height * along[:, ::-1]) / 2
            room = (np.minimum(points - ax.bbox.min, ax.bbox.max - points) - reach).min(axis=-1)
            for other in taken:
                room = np.minimum(room, np.linalg.norm(points - other, axis=-1) - width)
            if room.max() > 0:
                taken.append(points.reshape(-1, 2)[room.argmax()])
                places.append(ax.transData.inverted().transform(taken[-1]))
    return places


def draw_plane(ax: Axes, rows: pd.DataFrame, x: ScanAxis, y: ScanAxis, contours: bool = True) -> QuadMesh:
    """The σ of one truth over two keys, with labelled contours. Failed points are hatched."""
    grid = rows.pivot(index=y.name, columns=x.name, values="sigma_median")
    sigma = np.ma.masked_invalid(grid.to_numpy(dtype=float))
    ax.set(xscale="log" if x.log else "linear", yscale="log" if y.log else "linear")
    if np.ma.is_masked(sigma):
        ax.patch.set(hatch="xxxx", edgecolor=GREY)
        ax.fill_between([], [], hatch="xxxx", facecolor="none", edgecolor=GREY, label="failed")
    mesh = ax.pcolormesh(
        grid.columns,
        grid.index,
        sigma,
        cmap="cividis",
        shading="gouraud" if contours and not np.ma.is_masked(sigma) else "nearest",
        rasterized=True,
    )
    ax.figure.colorbar(mesh, cax=ax.inset_axes((1.03, 0, 0.045, 1)), label=BAYESIAN)
    ax.set(xlim=grid.columns[[0, -1]], ylim=grid.index[[0, -1]], xlabel=key_label(x.key), ylabel=key_label(y.key))
    # A contour next to an extreme would be a speck with no room for its label.
    levels = _sigma_levels(sigma.min() + np.array([0.05, 0.93]) * np.ptp(sigma.compressed()), 8)
    if contours and len(levels):
        lines = ax.contour(grid.columns, grid.index, sigma, levels, colors="black", linewidths=0.5)
        lines.set_path_effects(halo(0.9))
        places = _label_places(ax, lines, (_nominal_within(x), _nominal_within(y)))
        for label in ax.clabel(lines, fmt=lambda level: rf"{level:g}$\sigma$", fontsize="small", manual=places):
            label.set_path_effects(halo())
    for axis, own in ((ax.xaxis, x), (ax.yaxis, y)):
        if own.log:
            log_ticks(axis)
    if (x_nominal := _nominal_within(x)) is not None and (y_nominal := _nominal_within(y)) is not None:
        ax.plot(
            x_nominal,
            y_nominal,
            "*",
            markersize=9,
            color="white",
            markeredgecolor="black",
            markeredgewidth=0.6,
            label="nominal design",
            clip_on=False,
        )
    return mesh


def draw_map(ax: Axes, rows: pd.DataFrame, places: pd.DataFrame, best: pd.DataFrame) -> None:
    x, y = (ScanAxis(name=k, key=k, values=(), log=False, nominal=None) for k in ("longitude_deg", "latitude_deg"))
    # Contours would bury its narrow ridges.
    mesh = draw_plane(ax, rows[rows["truth"] == "normal"], x, y, contours=False)
    mesh.set_clim(vmax=best["sigma_median_normal"].max())
    ax.locator_params(nbins=4)
    ax.set_aspect(1 / np.cos(np.radians(rows["latitude_deg"].mean())))
    marks: dict[str, Any] = {"markeredgecolor": "black", "markeredgewidth": 0.6, "linestyle": "none"}
    for kind, marker in (("detector", "s"), ("core", "^")):
        if len(own := places[places["kind"] == kind]):
            ax.plot(
                own["longitude_deg"],
                own["latitude_deg"],
                marker=marker,
                markersize=5,
                color="white",
                label=kind,
                **marks,
            )
    labelled: list[Array] = []
    for place in places.itertuples():
        at = ax.transLimits.transform((place.longitude_deg, place.latitude_deg))
        # Neighbours, such as the cores of one plant, would print over each other.
        if all((np.abs(at - other) > (0.22, 0.07)).any() for other in labelled):
            labelled.append(at)
            text = {"textcoords": "offset points", "ha": "center", "fontsize": "small", "path_effects": halo()}
            ax.annotate(literal(place.name), (place.longitude_deg, place.latitude_deg), (0, -11), **text)  # type: ignore[arg-type]
    ax.plot(
        best["longitude_deg"],
        best["latitude_deg"],
        marker="*",
        markersize=9,
        color=COLOURS[1],
        label="best sites",
        **marks,
    )
    for rank, site in enumerate(best.itertuples(), 1):
        ax.annotate(
            str(rank), (site.longitude_deg, site.latitude_deg), (5, 4), textcoords="offset points", path_effects=halo()
        )
    legend(ax, "True normal ordering")


def draw_solution(ax: Axes, result: SolveResult) -> None:
    for i, (truth, rows) in enumerate(result.tables["curve"].groupby("truth", sort=False)):
        ax.plot(rows[result.name], rows[result.goal], label=f"True {truth}", **line(i))
        if (found := both(result)[truth]).value is not None and found.achieved is not None:
            ax.plot(found.value, found.achieved, "o", color=COLOURS[i])
    if result.target is not None:
        ax.axhline(result.target, color=GREY, linewidth=0.6)
    label = result.label
    ax.set(
        xlabel=key_label(result.key),
        ylabel=label[0].upper() + label[1:],
        xscale="log" if result.log else "linear",
    )
    ax.margins(x=0)
    if result.log:
        log_ticks(ax.xaxis)
    legend(ax)


def draw_bands(ax: Axes, curves: Mapping[str, pd.DataFrame], prefix: str, ylabel: str) -> None:
    """Significance against `years`, from the columns `<prefix>_median`, `<prefix>_low_68` and so on.

    A star marks the row whose `design` is true.
    """
    for i, (label, table) in enumerate(curves.items()):
        ax.plot(table["years"], table[f"{prefix}_median"], label=literal(label), **line(i))
        design = table[table["design"]]
        ax.plot(design["years"], design[f"{prefix}_median"], "*", markersize=7, color=line(i)["color"])
        for level, alpha in (("68", 0.28), ("95", 0.12)) if len(curves) == 1 else (("68", 0.12),):
            low, high = table[f"{prefix}_low_{level}"], table[f"{prefix}_high_{level}"]
            ax.fill_between(
                table["years"],
                low,
                high,
                color=line(i)["color"],
                alpha=alpha,
                linewidth=0,
                label=f"{level}%" if len(curves) == 1 else None,
            )
    lowest = min(table[f"{prefix}_median"].min() for table in curves.values())
    ax.set(
        xlabel=key_label("exposure.years"), ylabel=ylabel, xlim=(0, ax.dataLim.xmax), ylim=(min(0, 1.1 * lowest), None)
    )
    ax.grid(axis="y", linewidth=0.3, color="#bbbbbb")
    legend(ax)
