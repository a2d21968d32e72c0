"""χ² profiles, contours, errors, pulls and budgets."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.container import BarContainer
from scipy.special import ndtr

from nuforecast.analysis.curves import LEVELS
from nuforecast.analysis.quantities import EV2_EXPONENTS, FITTED
from nuforecast.plots.style import COLOURS, DELTA_CHI2, GREY, SYMBOLS, bar, legend, line, literal, log_ticks

_UNITS = {key: (10.0**power, f" ($10^{{{power}}}$ eV$^2$)") for key, power in EV2_EXPONENTS.items()}
_WIDER = 1.1  # a spread is marked from so many local errors on
_LOG_REACH = 30  # a curve that reaches so many times its best value would hide its minimum on a linear axis
_CONTOUR_LEVELS = -2 * np.log(2 * ndtr(-np.arange(1, 4)))  # 1, 2 and 3σ for two parameters


def _draw_levels(ax: Axes, least: float) -> None:
    for level in ("68", "95"):
        ax.axhline(least + LEVELS[level], color=GREY, linewidth=0.4)
        place = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points", "fontsize": "x-small"}
        ax.annotate(f"{level}%", (1, least + LEVELS[level]), (2, 0), va="center", color=GREY, **place)  # type: ignore[arg-type]


def draw_profiles(ax: Axes, curves: Mapping[str, pd.DataFrame], title: str | None = None, levels: bool = False) -> None:
    """χ² against |Δm²32| for each label, over the range in which any curve is near its minimum.

    `levels` adds lines at 68% and 95% above the lowest minimum.
    """
    ceiling = max(2.5 * max(table["chi2"].min() for table in curves.values()), 10)
    ceiling = min(ceiling, 1.1 * max(table["chi2"].max() for table in curves.values()) + 1e-3)
    if levels:
        least = min(table["chi2"].min() for table in curves.values())
        ceiling = max(ceiling, least + 1.1 * LEVELS["95"])
        _draw_levels(ax, least)
    for i, (label, table) in enumerate(curves.items()):
        ax.plot(1e3 * table["abs_dm2_32_ev2"], table["chi2"], label=label, **line(i))
    every = pd.concat(curves.values())
    x = 1e3 * every["abs_dm2_32_ev2"]
    low = x[every["chi2"] <= ceiling]
    margin = 0.25 * np.ptp(low) + 0.02
    ax.set(
        xlim=(max(low.min() - margin, x.min()), min(low.max() + margin, x.max())),
        ylim=(min(0, every["chi2"].min()), ceiling),
    )
    ax.set(xlabel=r"$|\Delta m^2_{32}|$ ($10^{-3}$ eV$^2$)", ylabel=r"$\chi^2$")
    legend(ax, title)


def draw_parameter_profiles(ax: Axes, curves: Mapping[str, pd.DataFrame], parameter: str, title: str) -> None:
    """χ² against any parameter's `value`, with lines where the first curve passes the 68% and 95% levels."""
    key = next((key for key, name in FITTED.items() if name == parameter), parameter)
    unit, unit_text = _UNITS.get(key, (1, ""))
    for i, (label, table) in enumerate(curves.items()):
        ax.plot(table["value"] / unit, table["chi2"], label=label, **line(i))
    least = [table["chi2"].min() for table in curves.values()]
    _draw_levels(ax, min(least))
    ax.set(
        xlabel=SYMBOLS.get(key, literal(parameter)) + unit_text,
        ylabel=r"$\chi^2$",
        ylim=(min(0, *least), max(least) + 10),
    )
    every = pd.concat(curves.values(), ignore_index=True)
    values = every["value"]
    if values.min() > 0 and values.max() > _LOG_REACH * values[every["chi2"].idxmin()]:
        ax.set_xscale("log")
    else:
        ax.ticklabel_format(axis="x", scilimits=(-3, 4))
        ax.locator_params(axis="x", nbins=5)
    ax.margins(x=0)
    legend(ax, title)


def draw_contours(ax: Axes, maps: Mapping[str, pd.DataFrame]) -> None:
    """For each label, a grid of `x`, `y` and `delta_chi2`, whose `x_name` and `y_name` say what they are."""
    for i, (label, table) in enumerate(maps.items()):
        names = table["x_name"].iloc[0], table["y_name"].iloc[0]
        (x_unit, x_text), (y_unit, y_text) = (_UNITS.get(name, (1, "")) for name in names)
        grid = table.assign(x=table["x"].abs() / x_unit, y=table["y"].abs() / y_unit).pivot(
            index="y", columns="x", values="delta_chi2"
        )
        style = line(i)
        # The root of Δχ² is nearly linear, so its contours stay smooth on a coarse grid.
        lines = ax.contour(
            grid.columns,
            grid.index,
            np.sqrt(grid.clip(lower=0)),
            np.sqrt(_CONTOUR_LEVELS),
            colors=style["color"],
            linestyles=[style["linestyle"]],
        )
        if i == 0:
            labels = {level: rf"{n}$\sigma$" for n, level in enumerate(lines.levels, 1)}
            for text in ax.clabel(lines, fmt=labels, fontsize="small", colors="black", zorder=5):
                text.set_bbox({"facecolor": "white", "linewidth": 0, "pad": 0.5})
        ax.plot([], [], label=label, **style)
        x_label, y_label = (f"|{SYMBOLS[name]}|" if name == "dm2_32_ev2" else SYMBOLS[name] for name in names)
        ax.set(xlabel=x_label + x_text, ylabel=y_label + y_text)
    ax.locator_params(axis="x", nbins=5)
    legend(ax, "Confidence regions for two parameters")


def _draw_bars(ax: Axes, labels: Sequence[str], series: Mapping[str, Sequence[float]]) -> list[BarContainer]:
    height = 0.8 / len(series)
    bars = [
        ax.barh(np.arange(len(labels)) - 0.4 + (i + 0.5) * height, values, height, label=name, **bar(i))
        for i, (name, values) in enumerate(series.items())
    ]
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    return bars


def draw_errors(ax: Axes, errors: Mapping[str, pd.DataFrame]) -> None:
    """Relative errors, for each label's table of `parameter` and `relative_error`."""
    table = 100 * pd.DataFrame({label: own.set_index("parameter")["relative_error"] for label, own in errors.items()})
    table = table.drop("dm2_32_ev2").dropna(how="all")
    ax.set_xlabel(r"Relative 1$\sigma$ error (%)")
    if table.empty:
        ax.text(0.5, 0.5, "No oscillation parameter is measured", ha="center", transform=ax.transAxes)
        return
    left = table.min(axis=None) / 4
    series = _draw_bars(
        ax, [SYMBOLS[name] for name in table.index], {literal(label): table[label].fillna(left) for label in table}
    )
    for bars, label in zip(series, table, strict=True):
        ax.bar_label(
            bars,
            ["not measured" if np.isnan(value) else f"{value:#.3g}".rstrip(".") for value in table[label]],
            padding=2,
            zorder=5,
            fontsize="small",
        )
    right = table.max(axis=None)
    for bars, (label, rows) in zip(series, errors.items(), strict=True):
        rows = rows.set_index("parameter").loc[table.index]
        spread = 100 * rows.get("spread", np.nan) / rows["value"].abs()
        if (wider := (spread > _WIDER * table[label]).to_numpy()).any():
            heights = np.array([each.get_center()[1] for each in bars])[wider]
            first = "spread of global fits" not in ax.get_legend_handles_labels()[1]
            ax.plot(
                spread[wider],
                heights,
                "D",
                color=bars[0].get_edgecolor(),
                label="spread of global fits" if first else None,
            )
            right = max(right, spread[wider].max())
    ax.set(xscale="log", xlim=(left, right * 4))
    log_ticks(ax.xaxis)
    legend(ax)


def draw_budget(ax: Axes, rows: pd.DataFrame) -> None:
    """The cost in Δχ² of each step, from the rows of one truth."""
    alone, cumulative = (rows[(rows["mode"] == mode) & (rows["kind"] != "start")] for mode in ("alone", "cumulative"))
    names = [
        f"{name.replace('_', ' ')}{' (errors)' if kind == 'systematic' else ''}"
        for name, kind in zip(alone["name"], alone["kind"], strict=True)
    ]
    costs = {"alone": alone["delta_chi2_cost"], "after those above": cumulative["delta_chi2_cost"]}
    _draw_bars(ax, names, costs)
    digits = 2 if rows["delta_chi2"].abs().max() > 1 else 3
    for row, both in enumerate(zip(*costs.values(), strict=True)):
        text = " / ".join(f"{cost:z.{digits}f}" for cost in both)
        ax.annotate(text, (max(*both, 0), row), (3, 0), textcoords="offset points", va="center", fontsize="x-small")
    low, high = min(ax.dataLim.xmin, 0), max(ax.dataLim.xmax, 0.005)
    ax.set_xlim(1.05 * low, high + 0.45 * (high - low))
    ax.locator_params(axis="x", nbins=4)
    ax.axvline(0, color=GREY, linewidth=0.5)
    if 0 < (effects := int((alone["kind"] == "effect").sum())) < len(alone):
        ax.axhline(effects - 0.5, color=GREY, linewidth=0.5)
    first, last = rows["delta_chi2"].abs().iloc[[0, -1]]
    ax.set_xlabel(f"Cost in {DELTA_CHI2}, from {first:.{digits}f} to {last:.{digits}f}")
    legend(ax)


def draw_error_budget(ax: Axes, rows: pd.DataFrame) -> None:
    """The error that each group of systematics adds alone, over the statistical error."""
    alone = rows[rows["mode"] == "alone"]
    statistical, groups = (alone[alone["name"] == "statistics_only"].iloc[0], alone[alone["kind"] == "systematic"])
    keys = [key for key in SYMBOLS if key in rows and np.isfinite(statistical[key])]
    _draw_bars(
        ax,
        groups["name"].str.replace("_", " "),
        {SYMBOLS[key]: groups[f"{key}_cost"].clip(lower=0) / statistical[key] for key in keys},
    )
    ax.set_xlabel("Added error / statistical error")
    legend(ax)


def draw_pulls(ax: Axes, pulls: pd.DataFrame, most: int = 24) -> None:
    """The largest pulls of one ordering's fit, with their errors after it."""
    shown = pulls.loc[sorted(pulls["pull"].abs().nlargest(most).index)]
    ax.axvspan(-1, 1, color=GREY, alpha=0.2, linewidth=0)
    ax.errorbar(shown["pull"], range(len(shown)), xerr=shown["error"].fillna(0), fmt="o", color=COLOURS[0])
    ax.set_yticks(range(len(shown)), map(literal, shown["name"]), fontsize="small")
    ax.set(ylim=(len(shown) - 0.4, -0.6), xlabel=r"Pull (prior $\sigma$)")
    ax.set_title(f"Fitted as {pulls['ordering'].iloc[0]}")
