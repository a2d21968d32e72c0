"""Files of matrices and curves: read back, refused, stored, and shown."""

import contextlib
import lzma
import random
from pathlib import Path

import numpy as np
import pytest
import uproot

import nuforecast as nf
from designs import FAR, leakage
from layouts import mangled, written
from nuforecast.config import yaml_io
from nuforecast.config.loading.load import varied
from nuforecast.config.schema.matrices import packed
from nuforecast.config.tables import body
from nuforecast.model.experiment import Experiment

MIGRATION = "true_low_mev,true_high_mev,e_low_mev,e_high_mev,probability\n"
COVARIANCE = "energy_mev,other_energy_mev,covariance\n"
SAMPLES = {
    FAR + "migration": MIGRATION + "1,4,1,4,0.95\n1,4,0.5,1,0.05\n4,12,4,12,0.9\n4,12,1,4,0.1\n",
    FAR + "efficiency_curve": "energy_mev,efficiency\n0.5,0.4\n2,0.9\n12,1\n",
    FAR + "covariance": "e_low_mev e_high_mev other_low_mev other_high_mev covariance\n1 3 1 3 4e-4\n3 9 3 9 1e-4\n",
    "reactors.covariance": COVARIANCE + "2,2,4e-4\n2,8,1e-4\n8,8,9e-4\n",
}


def load(key, text, **options):
    Path("table.csv").write_text(text, encoding="utf-8")
    return nf.load_config("small-30km", {key: {"file": "table.csv", **options}})


@pytest.mark.parametrize("large", [False, True])
def test_random_tables_read_back(monkeypatch, large):
    monkeypatch.setattr(body, "_LARGE_CHARACTERS", 200 if large else 10**6)
    for seed in range(40):
        rng, numbers = random.Random(seed), np.random.default_rng(seed)
        true, edges = (np.sort(numbers.uniform(1, 12, rng.randint(3, 7))) for _ in range(2))
        i, j = np.indices((len(true) - 1, len(edges) - 1)).reshape(2, -1)
        probability = numbers.random(len(i)) / len(edges)
        columns = {"true_low": true[i], "true_high": true[i + 1], "e_low": edges[j], "e_high": edges[j + 1]}
        entry = written(rng, columns | {"probability": probability})
        found = nf.load_config("small-30km", {FAR + "migration": entry}).detectors["far"].migration
        assert (found.true_edges_mev, found.edges_mev) == (pytest.approx(true), pytest.approx(edges)), seed
        assert found.matrix().ravel() == pytest.approx(probability, rel=1e-7), seed

        in_bins = seed % 2
        roots = numbers.normal(0, 0.02, (len(edges) - in_bins,) * 2)
        matrix = roots @ roots.T
        i, j = np.nonzero(rng.choice([np.tril, np.triu, np.array])(matrix))
        columns = {"energy": edges[i], "other_energy": edges[j]}
        if in_bins:
            columns = {"e_low": edges[i], "e_high": edges[i + 1], "other_low": edges[j], "other_high": edges[j + 1]}
        entry = written(rng, columns | {"covariance": matrix[i, j]})
        found = nf.load_config("small-30km", {"reactors.covariance": entry}).reactors.covariance
        assert (found.axis_mev, found.matrix()) == (pytest.approx(edges), pytest.approx(matrix, rel=1e-7)), seed

        efficiency = numbers.random(len(edges))
        entry = written(rng, {"energy": edges, "efficiency": efficiency})
        found = nf.load_config("small-30km", {FAR + "efficiency_curve": entry}).detectors["far"].efficiency_curve
        assert (found.energy_mev, found.efficiency) == (pytest.approx(edges), pytest.approx(efficiency)), seed


@pytest.mark.parametrize("key", SAMPLES)
def test_no_mangled_table_gives_a_traceback(monkeypatch, key):
    loaded = set()
    for seed in range(200):
        rng = random.Random(seed)
        monkeypatch.setattr(body, "_LARGE_CHARACTERS", rng.choice([10, 10**6]))
        with contextlib.suppress(nf.InputError):
            if (config := load(key, mangled(rng, SAMPLES[key]))) not in loaded:
                loaded.add(config)
                assert np.isfinite(Experiment(config).asimov(nf.Ordering.NORMAL).counts).all(), seed
    assert loaded


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        (FAR + "migration", MIGRATION + "1,12,1,12,830\n", "1 to 12 MeV sum to 830"),
        (FAR + "migration", MIGRATION + "1,12,1,12,-0.1\n", "line 2: the probability is negative"),
        (
            FAR + "migration",
            MIGRATION + "1,12,1,12,0.5\n1,12,1,12,0.4\n",
            "line 3: its energies repeat those of line 2",
        ),
        (FAR + "migration", MIGRATION + "1,3,1,12,1\n4,12,1,12,1\n", "no row for true energies from 3 to 4"),
        (FAR + "migration", MIGRATION + "1,5,1,12,1\n4,12,1,12,1\n", "line 2: the bin from 1 to 5 MeV overlaps"),
        (FAR + "migration", MIGRATION + "1,5,1,12,1\n", "covers 1 to 5 MeV.*zero_outside"),
        (FAR + "efficiency_curve", "energy_mev,efficiency\n1,0.5\n4,1\n", "covers 1 to 4 MeV.*extend"),
        (FAR + "efficiency_curve", "energy_mev,efficiency\n1,50\n12,90\n", "line 2.*not a per cent"),
        ("reactors.covariance", COVARIANCE + "2,2,4e-4\n2,8,1e-4\n8,2,2e-4\n8,8,4e-4\n", "not symmetric"),
        ("reactors.covariance", COVARIANCE + "2,2,4e-4\n2,8,5e-4\n8,8,4e-4\n", "correlation beyond"),
        ("reactors.covariance", COVARIANCE + "2,2,.01\n4,4,.01\n8,8,.01\n2,4,.009\n4,8,.009\n", "eigenvalue -0.27"),
        ("reactors.covariance", COVARIANCE + "2,2,1\n2,8,0.5\n8,8,1\n", "must be relative"),
        ("reactors.covariance", COVARIANCE + "2,2,1e-86\n8,8,1e-86\n", "must be relative"),
        ("reactors.covariance", COVARIANCE + "2,2,4e-4\n2,8,1e-4\n", "no row for the variance at 8"),
        (
            "reactors.covariance",
            COVARIANCE + "".join(f"{e},{e},1e-4\n" for e in np.linspace(2, 9, 2100)),
            "at most 2,000",
        ),
        ("reactors.cores", "name,power_gw,baseline_km,Shutdown date\na,3,50,2011-03\n", "shutdown: null"),
    ],
    ids=lambda value: value[-24:],
)
def test_refusals(key, text, expected):
    with pytest.raises(nf.InputError, match=expected):
        Experiment(load(key, text))


def test_a_shutdown_column_can_be_ignored_but_not_used():
    text = "name,power_gw,baseline_km,status\na,3,50,running\n"
    assert list(load("reactors.cores", text, columns={"shutdown": None}).reactors.cores) == ["a"]
    with pytest.raises(nf.InputError, match="only ignored"):
        load("reactors.cores", text, columns={"shutdown": "status"})


def test_a_bad_cell_in_a_large_table_is_found_without_reading_the_others_one_by_one(monkeypatch):
    looked_at = []
    monkeypatch.setattr(body, "_LARGE_CHARACTERS", 1000)
    monkeypatch.setattr(body.Body, "_check_rows", lambda _, rows: looked_at.append(len(rows)))
    rows = [f"{e:.4f},{e:.4f},1e-4" for e in np.linspace(2, 9, 900)]
    rows[700] += "x"
    with pytest.raises(nf.InputError, match="line 702: covariance is '1e-4x'"):
        load("reactors.covariance", COVARIANCE + "\n".join(rows))
    assert looked_at == [1]


def test_root_matrices_and_spectra(cli):
    edges, table = np.linspace(0, 12, 7), leakage(6)["probability"]
    counts = nf.spectrum("daya-bay-ii").to_frame().query("truth == 'normal'").eval("counts = signal + background")
    with uproot.recreate("all.root") as file:
        file["leak"] = table, edges, edges
        file["data"] = counts["counts"].to_numpy(), np.append(counts["e_low_mev"], counts["e_high_mev"].iloc[-1])
    config = nf.load_config("daya-bay-ii", {FAR + "migration": {"file": "all.root", "object": "leak"}})
    assert config.detectors["far"].migration.matrix() == pytest.approx(table)
    counts[["e_low_mev", "truth", "e_high_mev", "counts"]].to_csv("bare.csv", index=False, header=False)
    fits = [
        cli.json("fit", "daya-bay-ii", "--toys", 0, "--asimov", "--data", *source)["delta_chi2"]
        for source in (["all.root", "--object", "data"], ["bare.csv", "--columns", "e_low_mev, null,e_high_mev,counts"])
    ]
    assert fits == pytest.approx([nf.sensitivity("daya-bay-ii").normal.delta_chi2] * 2, rel=1e-3)


def test_nufits_whole_files():
    """Larger than any other table may be, with the one section that is wanted among many."""
    grid = " 0.300  2.400  -180  1.234567e+02\n" * 330_000
    for name, sign in (("no", 1), ("io", -1)):
        curve = "".join(f"{sign * x:+.3f} {((x - 2.5) / 0.03) ** 2:e}\n" for x in np.linspace(2, 3, 51))
        text = (
            f"# T23/DMA/DCP projection: a b c Delta_chi^2\n{grid}\n# DMA projection: Dm31 / [1e-3_eV^2] Delta_chi^2\n"
        )
        whole = f"{text}{curve}\n# DCP projection: d Delta_chi^2\n0 1\n"
        Path(f"{name}.txt.xz").write_bytes(lzma.compress(whole.encode(), preset=0))
    world = {"measures": "dm2_3l", "table": {"normal": "no.txt.xz", "inverted": "io.txt.xz"}}
    table = nf.load_config("small-30km", {"external.world": world}).external["world"].table
    for ordering in nf.Ordering:
        value, chi2 = table.curve(ordering)
        assert (len(value), value[chi2.argmin()]) == (51, pytest.approx(2.5e-3))
    with pytest.raises(nf.InputError, match=r"'DMA projection' of no\.txt\.xz is dm2_3l"):
        nf.load_config("small-30km", {"external.world": world | {"measures": "dm2_32"}})


def test_a_matrix_is_passed_on_by_reference_and_stored_once():
    table = leakage(400)
    table["probability"] *= np.random.default_rng(0).uniform(0.99, 1, (400, 400))  # so that it packs badly
    config = nf.load_config("small-30km", {FAR + "migration": table})
    text, unpacked = config.detectors["far"].migration.probability, packed._unpacked.cache_info()
    assert varied(config, {"exposure.years": 2}).detectors["far"].migration.probability is text
    assert packed._unpacked.cache_info() == unpacked
    nf.scan(config, {"years": [1, 2, 3]}, out="scan", workers=1)
    nf.toys(config, 500, out="toys", workers=1, audit=0)
    for run in ("scan", "toys"):
        files = [path for path in Path(run).rglob("*") if path.is_file()]
        assert sum(path.read_bytes().count(text.encode()) for path in files) == 1
        assert sum(path.suffix == ".parquet" for path in files) > 1


@pytest.mark.parametrize("matrix", ["float32+zlib:2:AAAA", "", [[1, 0], [0]], [[1e-4]], [[np.nan] * 2] * 2, {"a": 1}])
def test_a_damaged_matrix_is_refused(matrix):
    with pytest.raises(nf.InputError, match=r"reactors\.covariance\.covariance"):
        nf.load_config("small-30km", {"reactors.covariance": {"energy_mev": [2, 8], "covariance": matrix}})


def test_show_lists_and_draws_each_file(cli):
    changes = []
    for i, (key, text) in enumerate(SAMPLES.items()):
        Path(f"{i}.csv").write_text(text if i != 1 else "Energy (keV),efficiency,run\n500,0.4,7\n12000,1,7\n")
        changes += ["--set", f"{'truth.' * (i == 0)}{key}={i}.csv"]
    shown = cli("show", "small-30km", *changes, "--out", "out").stdout
    assert f"# truth.{FAR}migration: 0.csv, 4 rows" in shown
    assert "#   used: energy_kev from 'Energy (keV)', efficiency\n#   ignored: run\n" in shown
    assert "antineutrinos a fission" in shown
    assert "events a day" in shown
    assert "float32" not in shown
    assert nf.load_config(yaml_io.parse(shown, "shown")[0]).to_dict() == cli.json("show", "small-30km", *changes)
    result = nf.load_result("out/inputs.json")
    assert {key.removeprefix("truth.") for key in result.inputs} >= set(SAMPLES)
    assert len(list(Path("out").glob("inputs*.png"))) == len(result.inputs)
