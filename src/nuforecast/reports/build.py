"""Compute a report, and write it from its results."""

import base64
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import jinja2

from nuforecast.config import yaml_io
from nuforecast.config.loading.load import ConfigLike, load_config
from nuforecast.errors import InputError
from nuforecast.plots.compose import compose
from nuforecast.plots.figures import write_figure, write_figures
from nuforecast.plots.layouts import LAYOUTS
from nuforecast.plots.pens import DESIGN_COLOURS
from nuforecast.plots.style import require_style
from nuforecast.reports import assumptions, latex, tables, words
from nuforecast.reports import dossier as dossiers
from nuforecast.reports import hepdata as hepdata_export
from nuforecast.reports.dossier import Dossier
from nuforecast.reports.exhibits import Exhibit, exhibits
from nuforecast.results.files import PathLike, load_result, make_folder, write_csv
from nuforecast.results.records.documents import ReportResult
from nuforecast.runs import names
from nuforecast.runs.folders import claim
from nuforecast.runs.workers import Workers, WorkersLike
from nuforecast.sigmas import Measure, measure_named
from nuforecast.studies.arguments import checked, require_toys

_LONG_TABLE_ROWS = 40

_STORED = ".json", ".csv", ".yaml"


def _write_exhibit(folder: Path, style: str, exhibit: Exhibit) -> None:
    write_figure(compose(exhibit.layout, style), folder / exhibit.name)
    write_csv(exhibit.numbers, folder / f"{exhibit.name}.csv")
    (folder / f"{exhibit.name}.txt").write_text(f"{exhibit.caption}\n", encoding="utf-8")
    (folder / f"{exhibit.name}.tex").write_text(
        latex.figure(exhibit.name, exhibit.caption, exhibit.layout.wide), encoding="utf-8"
    )


def _page(
    title: str,
    designs: list[Dossier],
    figures: list[Exhibit],
    sheets: list[tables.Sheet],
    versions: dict[str, str],
    measure: Measure,
    out: Path,
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    return environment.get_template("page.html.jinja").render(
        title=title,
        designs=[
            {
                "label": d.label,
                "answer": words.answer(d, measure),
                "assumptions": assumptions.stated([d]),
                "config": yaml_io.dump(d.config.to_dict()),
            }
            for d in designs
        ],
        exhibits=figures,
        images={e.name: base64.b64encode((out / "figures" / f"{e.name}.png").read_bytes()).decode() for e in figures},
        sheets=sheets,
        versions=", ".join(f"{name} {version}" for name, version in versions.items()),
        seed=designs[0]["toys"].seed,
        references=dict.fromkeys(reference for design in designs for reference in words.references(design.config)),
    )


def _write(
    source: Path, out: Path, style: str, chosen: str | None, hepdata: bool, home: Path, workers: Workers
) -> ReportResult:
    """From the stored results alone, so that drawing again gives exactly what the first run gave.

    `home` is where the files in `out` will end up.
    """
    designs, versions, stored = dossiers.restore(source)
    chosen = chosen or stored
    measure = measure_named(chosen)
    figures, sheets = exhibits(designs, measure), list(tables.sheets(designs, chosen))
    title = f"Mass-ordering forecast: {', '.join(design.label for design in designs)}"
    list(workers.local.run(partial(_write_exhibit, make_folder(out / "figures").absolute(), style), figures, "Figures"))
    for sheet in sheets:
        write_csv(sheet.numbers, make_folder(out / "tables") / f"{sheet.name}.csv")
        environment = "longtable" if len(sheet.shown) > _LONG_TABLE_ROWS else "tabular"
        (out / "tables" / f"{sheet.name}.tex").write_text(latex.tabular(sheet.shown, environment), encoding="utf-8")
    for name, text in {
        "macros.tex": latex.commands(tables.macros(designs)),
        "report.tex": latex.document([e.name for e in figures], {sheet.name: sheet.caption for sheet in sheets}),
        "index.html": _page(title, designs, figures, sheets, versions, measure, out),
    }.items():
        (out / name).write_text(text, encoding="utf-8")
    if hepdata:
        hepdata_export.export(figures, title, make_folder(out / "hepdata"))

    return tables.outcome(designs, [exhibit.name for exhibit in figures], home / "index.html").with_measure(chosen)


@checked
def report(
    configs: ConfigLike | Sequence[ConfigLike],
    out: PathLike = "report",
    *,
    toys: int = 5000,
    seed: int = 1,
    detector: str | None = None,
    style: str = "journal",
    measure: str | None = None,
    hepdata: bool = False,
    overwrite: bool = False,
    workers: WorkersLike = None,
) -> ReportResult:
    """Write a proposal's figures, tables, macros and `index.html` for one config, or comparing up to eight.

    `detector` is the one that the baseline and resolution scans change, and `measure` the σ that is shown.
    The files replace an earlier report in `out`. A file that is edited, or not ours, needs `overwrite`.
    """
    require_toys(toys, seed, least=2)
    require_style(style)
    measure_named(measure)
    if hepdata:
        hepdata_export.library()
    with claim(out, names.PROPOSAL, overwrite) as output:
        loaded = [load_config(config) for config in (configs if isinstance(configs, list | tuple) else [configs])]  # type: ignore[arg-type]
        if not 1 <= len(loaded) <= len(DESIGN_COLOURS):
            raise InputError(f"a report takes 1 to {len(DESIGN_COLOURS)} configs, not {len(loaded)}")
        output.check()
        workers = Workers.of(workers)
        designs = dossiers.compute(loaded, toys, seed, workers, detector)
        with output.staging() as staged:
            dossiers.store(designs, staged, measure)
            return _write(staged, staged, style, measure, hepdata, output.folder, workers)


@contextmanager
def _redrawing(source: Path, folder: Path, kind: str, overwrite: bool, keeps: Callable[[str], bool]) -> Iterator[Path]:
    """Where to draw the stored file `source`, so that its figures end up in `folder`."""
    beside = folder / names.anchor(kind)
    if beside.exists() and not beside.samefile(source) and not overwrite:
        raise InputError(
            f"the figures in {folder} belong to {beside}, not to {source}. Choose another --out, or pass --overwrite"
        )
    with claim(folder, kind, overwrite, keeps) as output:
        output.check()
        with output.staging() as staged:
            yield staged


def _result_files(source: Path) -> list[Path]:
    """A folder may also hold the user's own JSON files, and hidden ones."""
    if not source.is_dir():
        return [source]
    files = sorted(source.glob("[!.]*.json"))
    return [file for file in files if file.stem in LAYOUTS or "kind" in (names.stamped(file) or ())]


@checked
def draw(
    stored: PathLike,
    out: PathLike | None = None,
    *,
    style: str = "journal",
    measure: str | None = None,
    hepdata: bool = False,
    overwrite: bool = False,
) -> Path:
    """Draw again, computing nothing: a report's folder, a result's JSON file, or a folder of those files.

    Returns the folder written to, which by default is the same one. A figure there that is edited, or not ours,
    needs `overwrite`. Stored results are never replaced. The σ is the one that they were made with, or `measure`.
    """
    source = Path(stored)
    folder = Path(out or (source if source.is_dir() else source.parent))
    require_style(style)
    measure_named(measure)
    if dossiers.is_report(source):
        export_holds = not hepdata and folder.resolve() == source.resolve()
        kept = (f"{dossiers.FOLDER}/", *(["hepdata/"] if export_holds else []))
        manifest = source / names.anchor(names.PROPOSAL)
        with _redrawing(manifest, folder, names.PROPOSAL, overwrite, lambda name: name.startswith(kept)) as staged:
            _write(source, staged, style, measure, hepdata, folder, Workers(1))
        return folder
    results = {file: load_result(file) for file in _result_files(source)}
    if not results or hepdata:
        raise InputError(f"{source} holds no {'report, which HEPData export needs' if results else 'stored result'}")
    for file, result in results.items():
        with _redrawing(file, folder, result.kind, overwrite, lambda name: name.endswith(_STORED)) as staged:
            write_figures(result.with_measure(measure), staged, style)
    return folder
