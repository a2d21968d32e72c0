"""The report and the figures: in a browser, through LaTeX, and against their own edges."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import matplotlib as mpl
import pandas as pd
import pytest
import yaml
from hepdata_validator.full_submission_validator import FullSubmissionValidator
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imread

import nuforecast as nf
from designs import FAR, gaussian, leakage
from nuforecast.plots.figures import compose
from nuforecast.plots.layouts import layouts
from nuforecast.plots.style import styled
from nuforecast.reports import dossier, hepdata, latex, words
from nuforecast.reports.exhibits import Exhibit, exhibits

pytestmark = pytest.mark.xdist_group("report")

NAMES = ["<b>", "a_b & 5%", "=1+1"]
DETECTOR, BACKGROUND = "$x \\y^{ 台山", "_$a$ #~"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    small = nf.load_config("small-30km").to_dict()
    detector = small["detectors"]["far"]
    detector["backgrounds"][BACKGROUND] = {"shape": "flat", "rate_per_day": 0.1}
    configs = ["daya-bay-ii", "juno-2013", small | {"detectors": {DETECTOR: detector}}]
    nf.report(
        [nf.load_config(c, {"name": name}) for c, name in zip(configs, NAMES, strict=True)],
        out,
        toys=250,
        hepdata=True,
        workers=1,
    )
    return out


def assert_inside(figure):
    with styled(figure.style):
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        drawn, (width, height) = figure.get_tightbbox(canvas.get_renderer()), figure.get_size_inches()
    assert drawn.x0 > -0.01 and drawn.y0 > -0.01 and drawn.x1 < width + 0.01 and drawn.y1 < height + 0.01
    assert all(ax.has_data() for ax in figure.axes)


def test_every_figure_comes_with_its_numbers_and_caption(folder):
    names = {path.stem for path in (folder / "figures").glob("*.pdf")}
    assert {
        "time",
        "reach",
        "baseline",
        "resolution",
        "precision",
        "spectra",
        "toys-a",
        "budget-b",
        "backgrounds-c",
    } <= names
    for name in names:
        assert (folder / f"figures/{name}.png").exists()
        assert len(pd.read_csv(folder / f"figures/{name}.csv"))
        assert " assumes " in (folder / f"figures/{name}.txt").read_text(encoding="utf-8")
    assert "exposure.years" in pd.read_csv(folder / "tables/differences.csv")["input"].tolist()


def test_the_page_in_a_browser(folder, program, tmp_path):
    """Moved away from its folder, it must still show everything."""
    probe = (
        "<script>addEventListener('load', () => document.body.textContent = JSON.stringify({"
        "images: [...document.images].map(i => i.naturalWidth), bold: document.querySelectorAll('b').length,"
        "names: [...document.querySelectorAll('.answer h3')].map(h => encodeURIComponent(h.textContent)),"
        "overflow: document.documentElement.scrollWidth - innerWidth}))</script>"
    )
    page = (folder / "index.html").read_text(encoding="utf-8")
    assert "<script" not in page and not re.search(r'(src|href)="(https?:)?//', page)
    (tmp_path / "page.html").write_text(
        re.sub(r'<meta http-equiv="Content-Security[^>]*>', probe, page), encoding="utf-8"
    )
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [program("chromium"), *flags, "--dump-dom", (tmp_path / "page.html").as_uri()]
    seen = json.loads(
        re.search(r"<body>(.*)</body>", subprocess.run(command, capture_output=True, text=True, timeout=120).stdout)[1]
    )
    assert len(seen["images"]) == len(list((folder / "figures").glob("*.png"))) and all(seen["images"])
    assert (seen["bold"], seen["names"]) == (0, ["%3Cb%3E", "a_b%20%26%205%25", "%3D1%2B1"])
    assert seen["overflow"] <= 0


def assert_compiles(pdflatex, file):
    command = [pdflatex, "-interaction=nonstopmode", "-halt-on-error", file.name]
    run = subprocess.run(command, cwd=file.parent, capture_output=True)
    assert run.returncode == 0, run.stdout[-2000:]


def test_every_character_compiles_without_packages(program):
    lines = [latex.escaped(chr(code)) for code in range(0x20, 0x3000)]
    name = latex.escaped("Dąbrowa, Þórður, Timișoara, Nguyễn")
    assert "U+" not in name
    body = "\n\n".join([rf"\begin{{figure}}\caption{{{name}}}\end{{figure}}", *lines])
    file = Path("all.tex")
    file.write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}", encoding="utf-8")
    assert_compiles(program("pdflatex"), file)


@pytest.mark.filterwarnings("error:Glyph")
def test_chinese_labels_show_in_mupdf(program):
    figure = nf.plot(nf.convert(9))
    figure.clear()
    with styled():
        figure.text(0.1, 0.5, "台山阳江", size=40)
    figure.savefig("label.pdf")
    run = subprocess.run([program("mutool"), "draw", "-o", "label.png", "label.pdf"], check=True, capture_output=True)
    assert (imread("label.png")[..., 0] < 0.5).sum() > 500 and b"FT_Load_Glyph" not in run.stderr


def test_the_latex_compiles(folder, program):
    assert_compiles(program("pdflatex"), folder / "report.tex")
    assert r"\newcommand{\nfDeltaChiSqNormalA}{9.8}" in (folder / "macros.tex").read_text(encoding="utf-8")
    assert latex.escaped(r"a_b & 5% $x \input") == r"a\_b \& 5\% \$x {\textbackslash}input"


def test_the_hepdata_files_validate(folder):
    assert FullSubmissionValidator().validate(archive=str(folder / "hepdata/submission.tar.gz"))


def test_hepdata_gets_bins_errors_and_units(folder):
    def table(name):
        content = yaml.safe_load((folder / f"hepdata/submission/{name}.yaml").read_text(encoding="utf-8"))
        return content["independent_variables"][0], content["dependent_variables"]

    energy, columns = table("spectrum-a")
    assert (energy["header"]["units"], set(energy["values"][0])) == ("MeV", {"low", "high"})
    assert {"name": "truth", "value": "normal"} in columns[0]["qualifiers"]
    stored = pd.read_csv(folder / "figures/toys-a.csv").query("truth == 'normal' and density > 0")
    written = [value for value in table("toys-a")[1][0]["values"] if "errors" in value]
    assert [value["value"] for value in written] == pytest.approx(stored["density"].tolist(), rel=1e-5)
    assert [value["errors"][0]["symerror"] for value in written] == pytest.approx(stored["error"].tolist(), rel=1e-5)
    assert any("asymerror" in str(column["values"]) for column in table("time")[1])


def test_hepdata_takes_names_that_look_like_bins():
    numbers = pd.DataFrame({"config": "2027-2033", "name": ["1-2", "a"], "delta_chi2": [1.0, 2.0]})
    hepdata.export([Exhibit("budget", None, numbers, "A caption.")], "A comment.", Path())
    assert "2027-2033" in Path("submission/budget.yaml").read_text(encoding="utf-8")


def test_a_report_is_replaced_whole_or_not_at_all(folder, monkeypatch):
    def files():
        return {path: path.read_bytes() for path in Path("report").glob("[!.]*/*.*")}

    shutil.copytree(folder, "report")
    Path("report/figures/mine.pdf").write_text("mine")
    before = files()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(latex, "document", lambda *_: 1 / 0)
        patch.setattr("nuforecast.reports.build.exhibits", lambda _: [])
        nf.report("one-core", "report", toys=20, workers=1)
    assert {path: text for path, text in files().items() if "unsaved-proposal-1" not in path.parts} == before
    assert dossier.restore(Path("report/unsaved-proposal-1"))[0][0].label == "one-core"
    nf.save(nf.report("one-core", "report", toys=20, workers=1), "report")
    assert Path("report/index.html").exists()
    assert not [*Path("report").glob("*/*-[abc].*"), *Path("report").glob("results/2-*"), *Path("report").glob("hep*")]
    assert Path("report/figures/mine.pdf").exists()


def test_no_cell_is_a_formula(folder):
    for path in folder.glob("*/*.csv"):
        assert not re.search(r'(^|,)"?[=+@]', path.read_text(encoding="utf-8"), re.MULTILINE), path
    assert pd.read_csv(folder / "tables/sensitivity.csv")["config"].unique().tolist() == ["<b>", "a_b & 5%", "'=1+1"]


def test_redrawing_computes_nothing(folder, monkeypatch):
    monkeypatch.setattr("nuforecast.model.experiment.Experiment.__init__", pytest.fail)
    slides = nf.draw(folder, "slides", style="slides")
    assert (slides / "figures/time.csv").read_bytes() == (folder / "figures/time.csv").read_bytes()
    assert (slides / "figures/time.png").read_bytes() != (folder / "figures/time.png").read_bytes()


@pytest.mark.parametrize("style", ["journal", "slides"])
def test_nothing_is_clipped_in_a_report(folder, style):
    for exhibit in exhibits(dossier.restore(folder)[0]):
        assert_inside(compose(exhibit.layout, style))


def test_names_stay_text_in_figures(folder):
    figure = nf.plot(nf.load_result(folder / "results/3-spectrum.json"), "backgrounds")
    assert r" _\$a\$ #~" in [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


@pytest.mark.parametrize(
    "study",
    [
        lambda: nf.paper(500),
        lambda: nf.convert(200),
        lambda: nf.spectrum("juno-2024-tao", fluctuate=True),
        lambda: nf.sensitivity("juno-2024"),
        lambda: nf.precision("juno-2022"),
        lambda: nf.solve("one-core", "baseline_km"),
        lambda: nf.site("guangdong", points=7, latitude=(21, 23), longitude=(112, 113)),
        lambda: nf.scan("daya-bay-ii", ["baseline_km=0.1:90:5", "years=1:100:4:log", "fit.statistic=poisson,cnp"]),
        lambda: nf.scan("daya-bay-ii", ["reactors.flux=daya-bay,vogel-engel", "years=1:9:3"]),
        lambda: nf.scan("daya-bay-ii", ["cross_section=zeroth-order,vogel-beacom"]),
        lambda: nf.fit(
            "juno-59-days", nf.spectrum("juno-59-days", True).to_frame("measured-normal"), toys=0, contours=True
        ),
    ],
)
def test_nothing_is_clipped_and_the_users_style_is_untouched(study):
    result, before = study(), dict(mpl.rcParams)
    for layout in layouts(result).values():
        assert_inside(compose(layout))
    ax = Figure().subplots()
    assert nf.plot(result, ax=ax) is ax.figure and ax.has_data()
    assert dict(mpl.rcParams) == before


def test_the_resolution_is_relative_to_each_design_that_has_a_gaussian():
    matrix = {FAR + "migration": gaussian(600, 0.03), FAR + "resolution.scale": 0, "name": "matrix"}
    configs = [nf.load_config("one-core", c) for c in (matrix, {FAR + "resolution.scale": 0.8, "name": "sharp"})]
    nf.report(configs, "report", toys=20, workers=1)
    designs = dossier.restore(Path("report"))[0]
    rows = pd.read_csv("report/figures/resolution.csv").query("truth == 'normal'").set_index("resolution_scale")
    assert set(rows["config"]) == {"sharp"} and (rows.index.min(), rows.index.max()) == (0.5, 1.7)
    assert rows["delta_chi2"][1.0] == pytest.approx(designs[1]["sensitivity"].normal.delta_chi2, rel=1e-4)
    assert "Left out for having none: matrix." in Path("report/figures/resolution.txt").read_text(encoding="utf-8")
    alone = exhibits(designs[:1])
    assert "resolution" not in [exhibit.name for exhibit in alone]
    assert all("a migration matrix as its" in e.caption and "% resolution" not in e.caption for e in alone)


@pytest.mark.parametrize(
    "changes, expected",
    [
        ({}, "3% resolution at 1 MeV"),
        ({"resolution.a": 0}, "no Gaussian resolution"),
        ({"migration": leakage(120)}, "a migration matrix followed by 3% resolution at 1 MeV"),
        (
            {"resolution.tail": {"fraction": 0.02, "scale": 3, "shift": -0.01}},
            "3% resolution at 1 MeV, a tail with 2% of the events (3 times as wide, 1% lower)",
        ),
    ],
)
def test_the_response_in_words(changes, expected):
    config = nf.load_config("one-core", {FAR + key: value for key, value in changes.items()})
    assert words.response(config.detectors["far"]) == expected


def test_the_same_seed_gives_the_same_report():
    for out, workers in (("a", 1), ("b", 2)):
        nf.report("daya-bay-ii", out, toys=300, workers=workers)
    for path in [*Path("a").glob("*/*.csv"), Path("a/index.html")]:
        assert path.read_bytes() == (Path("b") / path.relative_to("a")).read_bytes()
