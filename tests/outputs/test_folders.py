"""A command replaces only its own unedited output, and replaces that whole."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import nuforecast as nf

TOYS = ["toys", "daya-bay-ii", "-n", 20]
SCAN = ["scan", "daya-bay-ii", "--vary", "years=1,2"]


def contents(folder, pattern="[!.]*"):
    return {p: p.read_bytes() for p in Path(folder).rglob(pattern) if p.is_file() and ".nuforecast" not in p.parts}


def write(name, text="mine"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


@pytest.fixture
def no_computing(monkeypatch):
    monkeypatch.setattr("nuforecast.model.experiment.Experiment.__init__", lambda *_, **__: pytest.fail("computed"))


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["paper"], "fig1.pdf"),
        (["report", "one-core"], "macros.tex"),
        (["budget", "daya-bay-ii"], "budget.csv"),
        (SCAN, "scan.png"),
    ],
)
def test_a_users_file_is_refused_before_any_computing(cli, no_computing, command, name):
    mine = write(f"out/{name}")
    assert name in cli.error(*command, "--out", "out")
    assert contents("out") == {mine: b"mine"}


def test_an_edited_file_needs_overwrite_but_our_own_does_not(cli):
    for _ in range(2):
        cli("convert", 9, "--out", "out")
    cli("sensitivity", "daya-bay-ii", "--out", "out")
    edited, notes = write("out/convert.png"), write("out/notes.json", "{}")
    before = contents("out")
    assert "convert.png" in cli.error("convert", 4, "--out", "out")
    assert "convert.png" in cli.error("draw", "out")
    assert contents("out") == before
    cli("draw", "out", "--overwrite")
    assert edited.read_bytes().startswith(b"\x89PNG") and notes.exists()
    cli("convert", 4, "--out", "out")
    assert Path("out/sensitivity.pdf").exists()


def test_a_late_clash_keeps_the_new_result():
    mine, result = write("out/precision-correlations.csv"), nf.precision("daya-bay-ii")
    with pytest.raises(nf.InputError, match="unsaved-precision-1"):
        nf.save(result, "out")
    assert mine.read_text() == "mine"
    assert nf.load_result("out/unsaved-precision-1/precision.json").to_dict() == result.to_dict()
    nf.save(result, "out", overwrite=True)
    assert mine.read_text() != "mine"


@pytest.mark.parametrize("options", [[], ["--overwrite"]])
def test_the_data_of_a_fit_are_never_replaced(cli, no_computing, options):
    data = write("G/fit.csv", "e_low_mev,e_high_mev,counts\n1,2,3\n")
    assert "input" in cli.error("fit", "juno-59-days", "--data", data, "--out", "G", *options)
    assert data.read_text().startswith("e_low_mev")


def test_a_table_that_a_config_names_is_never_replaced(cli):
    cores = write("out/sensitivity.csv", "name,power_gw,baseline_km\na,20,52\n")
    command = ["sensitivity", "one-core", "--set", f"reactors.cores={cores}", "--out", "out", "--overwrite"]
    assert "input" in cli.error(*command)
    assert cores.read_text().startswith("name")


def test_no_stale_file_stays(cli):
    cli("spectrum", "small-30km", "--fluctuate", "--out", "out")
    cli("spectrum", "daya-bay-ii", "--out", "out")
    assert not [*Path("out").glob("backgrounds*"), *Path("out").glob("*measured*")]


def test_figures_are_not_drawn_beside_another_result(cli):
    cli("convert", 9, "--out", "a")
    cli("convert", 4, "--out", "b")
    assert "belong to" in cli.error("draw", "a", "--out", "b")


@pytest.mark.parametrize(("command", "kind"), [(TOYS, "toys"), (SCAN, "scan")])
def test_overwriting_a_figure_keeps_the_run(cli, command, kind):
    cli(*command, "--out", "run")
    times = {part: part.stat().st_mtime_ns for part in Path("run").rglob("*.parquet")}
    write(f"run/{kind}.png")
    assert "another run" in cli.error(*command, "--seed", 2, "--out", "run")  # the graver loss is named first
    assert f"{kind}.png" in cli.error(*command, "--out", "run")
    cli(*command, "--out", "run", "--overwrite")
    assert times == {part: part.stat().st_mtime_ns for part in Path("run").rglob("*.parquet")}


def test_bad_input_deletes_nothing(cli):
    cli(*SCAN, "--out", "run")
    before = contents("run")
    cli.error("scan", "daya-bay-ii", "--vary", "years=-1,-2", "--out", "run", "--overwrite")
    short = write("flux.csv", "energy_mev,flux\n3,1\n4,1\n")  # its fault shows only once a point is computed
    for command in (SCAN, ["site", "guangdong", "--points", 3]):
        assert "every point" in cli.error(*command, "--set", f"reactors.flux={short}", "--out", "run", "--overwrite")
    assert contents("run") == before
    cli.error("sensitivity", "missing.yaml", "--out", "new/folder")
    assert not Path("new").exists()


@pytest.mark.parametrize("closed", ["pipe", "stream"])
def test_it_saves_though_nobody_reads_its_output(closed):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "nuforecast", "convert", "9", "--out", "out"]
    close = (lambda: os.close(1)) if closed == "stream" else None
    run = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, preexec_fn=close)
    os.close(writer)
    assert Path("out/convert.pdf").exists() and b"Traceback" not in run.stderr


def test_a_kill_while_files_are_moved_leaves_nothing_to_draw_and_blocks_nothing(cli):
    cli("convert", 9, "--out", "out")
    script = """
import os, shutil, signal, nuforecast as nf
move = shutil.move
shutil.move = lambda *paths: (move(*paths), os.kill(os.getpid(), signal.SIGKILL))
nf.save(nf.convert(4), "out")
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert "no stored result" in cli.error("draw", "out")
    cli("convert", 4, "--out", "out")


def test_output_without_a_manifest_is_set_aside_and_a_users_files_are_spared(cli, root):
    Path("old").mkdir()
    shutil.copy(root / "tests/data/format-1/scan.json", "old")
    stored = Path("old/scan.json").read_bytes()
    pd.DataFrame(json.loads(stored)["tables"]["scan"]).to_csv("old/scan.csv", index=False)
    nf.plot(nf.convert(9)).savefig("old/scan.png")
    shutil.copy("old/scan.png", "old/scan-mine.png")
    shutil.copytree("old", "edited")
    cli("draw", "old")
    cli(*SCAN, "--out", "old")
    assert Path("old/earlier-scan-1/scan.png").read_bytes() == Path("old/scan-mine.png").read_bytes()
    assert Path("old/earlier-scan-2/scan.json").read_bytes() == stored
    write("edited/scan.csv")
    assert "scan.csv" in cli.error(*SCAN, "--out", "edited")


@pytest.mark.parametrize("command", [["--help"], ["convert", "σ"]])
def test_greek_letters_survive_another_encoding(command):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    run = subprocess.run([sys.executable, "-m", "nuforecast", *command], capture_output=True, env=environment)
    assert "σ" in (run.stdout + run.stderr).decode() and b"Traceback" not in run.stderr
