"""Turn layouts into figures and files, without pyplot and without touching the user's style."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nuforecast.config.suggest import suggestion
from nuforecast.errors import InputError
from nuforecast.plots.layouts import Layout, layouts
from nuforecast.plots.style import COLUMN_IN, PAGE_IN, StyledFigure, require_style, styled
from nuforecast.results.base import Result
from nuforecast.results.files import PathLike, save_result
from nuforecast.runs.folders import claim
from nuforecast.studies.arguments import checked


def compose(layout: Layout, style: str = "journal") -> Figure:
    with styled(style):
        figure = StyledFigure(style, PAGE_IN if layout.wide else COLUMN_IN, layout.height_in)
        if layout.stacked:
            axes = figure.subplots(2, sharex=True, height_ratios=[2.6, 1])
        else:
            axes = figure.subplots(1, len(layout.panels), squeeze=False)[0]
        for panel, ax in zip(layout.panels, axes, strict=True):
            panel(ax)
        if layout.stacked:
            axes[0].set_xlabel("")
    return figure


def write_figure(figure: Figure, stem: Path) -> None:
    """As PNG and PDF."""
    figure.savefig(stem.with_name(f"{stem.name}.png"))
    figure.set_layout_engine("none")  # laid out once is enough, and that is half of the cost
    figure.savefig(stem.with_name(f"{stem.name}.pdf"), metadata={"CreationDate": None})


@checked
def plot(result: Result, name: str | None = None, *, ax: Axes | None = None, style: str = "journal") -> Figure:
    """The result's main figure, or the one called `name`. `style` is "journal" or "slides".

    With `ax`, the figure's first panel is drawn there instead, in your own style.
    """
    available = layouts(result)
    if not available:
        raise InputError(f"this {result.kind} result has nothing to draw")
    if name is not None and name not in available:
        raise InputError(f"this result has no figure '{name}'. {suggestion(name, available)}")
    layout = available[name or next(iter(available))]
    if ax is None:
        return compose(layout, style)
    layout.panels[0](ax)
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def write_figures(result: Result, folder: Path, style: str) -> None:
    for name, layout in layouts(result).items():
        write_figure(compose(layout, style), folder / name)


@checked
def save(result: Result, folder: PathLike, style: str = "journal", *, overwrite: bool = False) -> Path:
    """What `--out` writes: the result as JSON, its tables as CSV, and its figures as PNG and PDF.

    They replace an earlier result of the same kind. A file that is edited, or not ours, needs `overwrite`.
    """
    require_style(style)
    with claim(folder, result.kind, overwrite) as output, output.staging() as staged:
        name = save_result(result, staged).name
        write_figures(result, staged, style)
    return output.folder / name
