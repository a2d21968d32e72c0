"""One style, applied only to our own figures: journal columns or slides, readable in grey and without colour vision."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib as mpl
import matplotlib.style
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.text import Text

from nuforecast.errors import InputError

# Okabe and Ito's colours. Each comes with its own dashes, which is what survives greyscale.
COLOURS = ("#0072B2", "#D55E00", "#000000", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777")
DASHES = (
    "-",
    (0, (5, 1.5)),
    (0, (1, 1.2)),
    (0, (5, 1.5, 1, 1.5)),
    (0, (2.5, 1)),
    (0, (8, 1.5, 1, 1.5, 1, 1.5)),
    (0, (9, 2)),
    (0, (1, 3)),
)
HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\", "----", "++++", "oo")
MARKERS = "osD^v<>P"
GREY = "#666666"
COLUMN_IN, PAGE_IN = 3.4, 7.0

DELTA_CHI2 = r"$\Delta\chi^2$"
BAYESIAN = r"Asimov Bayesian $\sigma$, one-sided"
SYMBOLS = {
    "dm2_31_ev2": r"$\Delta m^2_{31}$",
    "dm2_32_ev2": r"$\Delta m^2_{32}$",
    "dm2_21_ev2": r"$\Delta m^2_{21}$",
    "sin2_theta12": r"$\sin^2\theta_{12}$",
    "sin2_theta13": r"$\sin^2\theta_{13}$",
}

_STYLES = {"journal": ("STIXGeneral", "stix", 9.0, 1.0), "slides": ("DejaVu Sans", "dejavusans", 15.0, 1.95)}
_CJK_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Source Han Sans SC",
    "PingFang SC",
    "Microsoft YaHei",
    "WenQuanYi Zen Hei",
)
_FIRST_CJK = "\u2e80"
_LONGEST_LABEL = 32


@cache
def _settings(style: str) -> dict[str, Any]:
    if style not in _STYLES:
        raise InputError(f"style: got '{style}'; allowed: {', '.join(_STYLES)}")
    font, maths, size, zoom = _STYLES[style]
    installed = {entry.name for entry in fontManager.ttflist}
    return {
        "font.family": [font, "DejaVu Sans", *[name for name in _CJK_FONTS if name in installed][:1]],
        "font.size": size,
        "mathtext.fontset": maths,
        "axes.titlesize": "medium",
        "axes.linewidth": 0.6 * zoom,
        "axes.formatter.use_mathtext": True,
        "axes.formatter.limits": (-12, 12),
        "axes.formatter.useoffset": False,
        "lines.linewidth": 1.1 * zoom,
        "lines.markersize": 3.5 * zoom,
        "patch.linewidth": 0.9 * zoom,
        "hatch.linewidth": 0.4 * zoom,
        "legend.frameon": False,
        "legend.fontsize": 0.9 * size,
        "legend.title_fontsize": 0.9 * size,
        "legend.handlelength": 2.0,
        "legend.handletextpad": 0.5,
        "legend.columnspacing": 1.1,
        "legend.labelspacing": 0.25,
        "xtick.direction": "in",
        "ytick.direction": "in",
        "xtick.top": True,
        "ytick.right": True,
        "savefig.dpi": 200,
        "pdf.fonttype": 42,
    }


def require_style(style: str) -> None:
    _settings(style)


@contextmanager
def styled(style: str = "journal") -> Iterator[None]:
    with mpl.style.context(["default", _settings(style)]):
        yield


class StyledFigure(Figure):
    """Ticks and formulas are made only when a figure is drawn, so it carries its style along."""

    def __init__(self, style: str, width_in: float, height_in: float) -> None:
        zoom = _STYLES[style][3]
        super().__init__(figsize=(width_in * zoom, height_in * zoom), layout="constrained")
        self.style = style

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        # CJK fonts have PostScript outlines. As type 42, which journals prefer, they make a PDF that MuPDF shows blank.
        with styled(self.style), mpl.rc_context({"pdf.fonttype": 3} if self._has_cjk() else {}):
            super().savefig(*args, **kwargs)

    def _has_cjk(self) -> bool:
        ticks = [label for ax in self.axes for label in (*ax.get_xticklabels(), *ax.get_yticklabels())]
        return any(max(text.get_text(), default="") >= _FIRST_CJK for text in (*ticks, *self.findobj(Text)))

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=150)
        return buffer.getvalue()


def line(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def bar(index: int) -> dict[str, Any]:
    colour = COLOURS[index % len(COLOURS)]
    return {
        "facecolor": (colour, 0.35 if index else 0.9),
        "edgecolor": colour,
        "hatch": HATCHES[index % len(HATCHES)],
        "linewidth": 0.5,
    }


def literal(text: object) -> str:
    """A user's text: `$` starts no formula, and a leading `_` does not hide it from a legend."""
    words = " ".join(str(text).split())
    if len(words) > _LONGEST_LABEL:
        words = f"{words[: _LONGEST_LABEL // 2]}…{words[-_LONGEST_LABEL // 2 :]}"
    return (" " if words.startswith("_") else "") + words.replace("$", r"\$")


def legend(ax: Axes, title: str | None = None) -> None:
    """Above the axes, where it can cover no curve, in as many columns as fit."""
    handles, labels = ax.get_legend_handles_labels()
    place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "alignment": "left", "borderaxespad": 0.1}
    for columns in range(min(len(labels), 3) or 1, 0, -1):
        box = ax.legend(handles, labels, ncols=columns, title=title, **place)
        if box.get_window_extent().width <= 0.9 * ax.get_window_extent().width:  # the layout may yet narrow the axes
            break


def log_ticks(axis: Axis) -> None:
    """Plain numbers, with 2 and 5 labelled too if the range is short."""
    low, high = sorted(axis.get_view_interval())
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(lambda x, _: f"{x:g}" if high < 60 * low and f"{x:e}"[0] in "25" else "")


def halo(width: float = 1.6) -> list[Any]:
    """Keeps a black line or label readable on any colour."""
    return [patheffects.withStroke(linewidth=width * mpl.rcParams["lines.linewidth"], foreground="white")]
