"""Distributions of Δχ², and the curves of the paper's formulas."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from nuforecast.inference import significance
from nuforecast.inference.toys.law import Law
from nuforecast.ordering import Ordering
from nuforecast.plots.style import COLOURS, GREY, MARKERS, legend, line, literal

_SHOWN_SIGMA = np.linspace(-3.5, 3.5, 141)  # further out, a law's slope rests on too few draws
_DIFFERENCE = r"$\Delta\chi^2 = \chi^2_\mathrm{inverted} - \chi^2_\mathrm{normal}$"
_EXPECTED = r"Asimov $\overline{\Delta\chi^2}$"


def draw_gaussian(ax: Axes, mean: float, **style: Any) -> None:
    width = max(float(significance.width(mean)), 0.02)
    z = np.linspace(-7, 7, 281)
    ax.plot(mean + z * width, np.exp(-(z**2) / 2) / (width * np.sqrt(2 * np.pi)), **style)
    ax.set(xlabel=_DIFFERENCE, ylabel="Probability density")


def draw_laws(ax: Axes, laws: Mapping[Ordering, Law], asimov: Mapping[Ordering, float]) -> None:
    """The distribution of Δχ² for each truth, beside the paper's Gaussian."""
    for i, (truth, law) in enumerate(laws.items()):
        ax.plot(truth.sign * law.quantile(_SHOWN_SIGMA), law.density(_SHOWN_SIGMA), label=f"True {truth}", **line(i))
        draw_gaussian(ax, asimov[truth], color=line(i)["color"], linestyle=":", linewidth=0.7)
    ax.plot([], [], color=GREY, linestyle=":", linewidth=0.7, label="Eq. 8")
    reach = max(np.abs(law.quantile([-3.2, 3.2])).max() for law in laws.values())
    peak = max(law.density(np.linspace(-2, 2, 21)).max() for law in laws.values())
    ax.axvline(0, color=GREY, linewidth=0.5)
    ax.set(xlim=(-reach, reach), ylim=(0, min(1.5 * peak, 1.05 * ax.dataLim.ymax)))
    legend(ax)


def draw_toys(
    ax: Axes, samples: Mapping[str, list[tuple[pd.DataFrame, float]]], log: bool = False, with_legend: bool = True
) -> None:
    """For each label, histograms with their Asimov Δχ². The dashed curves are the Gaussian law."""
    for i, (label, histograms) in enumerate(samples.items()):
        colour = COLOURS[i % len(COLOURS)]
        for j, (bins, asimov) in enumerate(histograms):
            edges = np.append(bins["low"], bins["high"].iloc[-1])
            # Filled against open tells the samples apart in grey.
            fill: dict[str, Any] = {"fill": True, "facecolor": (colour, 0.25)} if i % 2 == 0 else {}
            ax.stairs(
                bins["density"],
                edges,
                edgecolor=colour,
                linewidth=0.6 + 0.3 * i,
                label=None if j else literal(label),
                **fill,
            )
            draw_gaussian(
                ax, asimov, color=tuple(0.45 * np.array(to_rgb(colour))), linestyle=(0, (4, 2)), linewidth=0.8
            )
    ax.plot([], [], color="black", linestyle=(0, (4, 2)), linewidth=0.8, label="Gaussian")
    every = pd.concat([bins for histograms in samples.values() for bins, _ in histograms])
    top = every["density"].max()
    seen = every[every["density"] > (0 if log else top / 300)]
    ax.axvline(0, color=GREY, linewidth=0.5)
    ax.set_xlim(seen["low"].min(), seen["high"].max())
    if log:
        ax.set(yscale="log", ylim=(max(seen["density"].min() / 2, top * 1e-14), top * 3))
    else:
        ax.set_ylim(0, 1.1 * np.clip(every["gaussian"].max(), top, 2 * top))
    if with_legend:
        legend(ax)


def draw_conversion(ax: Axes, curves: pd.DataFrame) -> None:
    """The paper's Fig. 1."""
    x = curves["delta_chi2"]
    ax.plot(x, curves["sigma_median"], color="black", label="Bayesian, one-sided (Eq. 13)")
    ax.plot(x, curves["sigma_median_two_sided"], color="black", linestyle="--", label="Bayesian, two-sided")
    ax.plot(x, curves["sqrt_delta_chi2"], color=COLOURS[1], linestyle="-.", label=r"$\sqrt{\overline{\Delta\chi^2}}$")
    ax.set(xlabel=_EXPECTED, ylabel=r"Median sensitivity ($\sigma$)", xlim=(0, x.max()), ylim=(0, None))
    ax.legend(loc="lower right")


def draw_reach(ax: Axes, curves: pd.DataFrame) -> None:
    """The paper's Fig. 2."""
    for i, column in enumerate(curves.filter(like="p_reach_")):
        style: dict[str, Any] = {"color": COLOURS[(2, 1, 0, 4, 3)[i]], "marker": MARKERS[i], "markevery": 0.12}
        ax.plot(curves["delta_chi2"], curves[column], label=rf"{column[-1]}$\sigma$", **style)
    ax.axhline(0.5, color=GREY, linestyle="--", linewidth=0.8, label="median")
    ax.set(
        xlabel=_EXPECTED,
        ylabel=r"Probability of at least $s$ Bayesian $\sigma$",
        xlim=(0, curves["delta_chi2"].max()),
        ylim=(0, 1),
    )
    legend(ax)


def draw_reach_by_level(ax: Axes, curves: Mapping[str, pd.DataFrame]) -> None:
    """For each label, the chance of at least s, and the toys' shares where there are any."""
    for i, (label, table) in enumerate(curves.items()):
        ax.plot(table["sigma"], table["p_reach"], label=literal(label), **line(i))
        ax.plot(
            table["sigma"],
            table["toys"],
            linestyle="none",
            marker=MARKERS[i % len(MARKERS)],
            color=line(i)["color"],
            clip_on=False,
        )
    ax.plot([], [], "o", color=GREY, label="toys")
    ax.set(xlabel=r"Bayesian significance $s$, one-sided ($\sigma$)", ylabel="Probability of at least $s$", ylim=(0, 1))
    ax.margins(x=0)
    legend(ax)


def draw_geometry(ax: Axes, points: pd.DataFrame) -> None:
    """The paper's Fig. 3: only the part of a fluctuation across the two lines changes Δχ²."""
    at = {row.point: np.array([row.along, row.across]) for row in points.itertuples()}
    for i, name in enumerate(("normal", "inverted")):
        height = at[f"{name}_fit"][1]
        ax.plot([0, 5.2], [height] * 2, color=COLOURS[i])
        ax.annotate(
            f"{name} ordering" if i else name, (0, height), (0, 4), textcoords="offset points", color=COLOURS[i]
        )
    ax.plot(*np.transpose([at["measured"], at["inverted_fit"]]), color=GREY, linestyle=":")
    below = np.array([0, -0.09])
    for start, end, label, shift in (
        (at["truth"], at["measured"], r"$\sigma g$", (-8, 5)),
        (at["truth"] + below, at["normal_fit"] + below, r"$\sigma g^\parallel$", (0, -11)),
        (at["normal_fit"], at["measured"], r"$\sigma g^\perp$", (12, -3)),
    ):
        ax.annotate("", tuple(end), tuple(start), arrowprops={"arrowstyle": "-|>", "color": "black", "linewidth": 0.8})
        ax.annotate(label, tuple((start + end) / 2), shift, textcoords="offset points", ha="center")
    for name, label, shift in (
        ("truth", "$y^N$, true", (-24, -12)),
        ("measured", r"$y^N + \sigma g$, measured", (5, 2)),
        ("normal_fit", "best normal fit", (5, -11)),
        ("inverted_fit", "best inverted fit", (5, 4)),
    ):
        ax.plot(*at[name], "o", color="black")
        ax.annotate(label, tuple(at[name]), shift, textcoords="offset points")
    ax.annotate("", (0.95, 2), (0.95, 0), arrowprops={"arrowstyle": "<->", "color": GREY, "linewidth": 0.8})
    ax.annotate(r"$\sqrt{\overline{\Delta\chi^2}}$", (0.95, 1.1), (4, 0), textcoords="offset points")
    ax.text(2.6, -0.7, "the nuisance parameters vary along each line", ha="center", color=GREY)
    ax.set(xlim=(-0.1, 5.3), ylim=(-0.8, 2.4), aspect="equal")
    ax.set_axis_off()
