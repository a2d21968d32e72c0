"""Timelines and tables of loads as people write them, and the commands that work in dates."""

import datetime
from pathlib import Path

import numpy as np
import pytest

import nuforecast as nf
from nuforecast.config.loading.load import true_config
from nuforecast.config.running.epochs import epochs
from nuforecast.model.experiment import Experiment

START = "extends: daya-bay-ii\nexposure: {start: 2030-01-01, years: 1}\n"
OFF = "reactors: {cores: {huizhou: {load_factor: 0}}}"


def load(text, *changes):
    Path("mine.yaml").write_text(text)
    return nf.load_config("mine.yaml", changes)


def loads(config):
    layout = Experiment(config).data_sets[0].layout
    power = dict(zip(layout.names, layout.power_gw, strict=True))
    return [power["taishan-1"] / 4.6, power["taishan-2"] / 4.6]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"timeline:\n- {{at: 1, until: 3, {OFF}}}\n- {{at: 2, {OFF}}}", ["line 4", "line 5", "overlaps"]),
        (f"timeline:\n- {{at: 1, {OFF}}}\n- {{at: 1, reactors: {{cores: {{huizhou: null}}}}}}", ["overlaps"]),
        ("timeline:\n- {at: 2028, split: true}", ["line 4", "2028-01-01"]),
        ("timeline:\n- {at: 2030-02-30, split: true}", ["line 4", "a date such as"]),
        ("timeline:\n- {at: 3, until: 2, split: true}", ["line 4", "not after"]),
        ("timeline:\n- {split: true}", ["line 4", "needs `at`"]),
        ("timeline:\n- {at: 1, detectors: {farr: {efficiency: 0.5}}}", ["line 4", "Did you mean 'far'"]),
        ("timeline:\n- {at: 1, detectors: {far: {efficiency: 50}}}", ["timeline.0.detectors.far.efficiency", "line 4"]),
        ("timeline:\n- {at: 1, reactors: {cores: {huizou: {load_factor: 0}}}}", ["line 4", "Did you mean 'huizhou'"]),
        ("timeline:\n- {at: 1, new: [energy]}", ["line 4", "Did you mean 'energy_scale'"]),
        ("timeline:\n- {at: 1, exposure: {years: 3}}", ["line 4", "cannot change"]),
        ("detectors: {far: {start: 2}}", ["line 3", "never runs"]),
        ("detectors: {far: {start: 0.5, stop: 2030-03-01}}", ["line 3", "never runs"]),
        ("reactors: {plants: [Taishen]}", ["line 3", "Taishan"]),
        ("reactors: {plants: [Higashidori]}", ["line 3", "ambiguous", "Tepco", "Tohoku"]),
        ("reactors: {plants: {Lufeng: {units: [1]}}}", ["line 3", "give a start"]),
        (
            "reactors: {plants: [Daya Bay]}\ndetectors: {far: {latitude_deg: 22, longitude_deg: 112}}",
            ["daya-bay", "stands for too"],
        ),
        ("reactors: {world: {}}", ["needs latitude_deg"]),
        ("truth: {timeline: [{at: 0.5, detectors: {far: {efficiency: 0.5}}}]}", ["data sets", "split"]),
    ],
)
def test_refusals(text, words):
    with pytest.raises(nf.InputError) as error:
        load(START + text)
    assert all(word in str(error.value) for word in words), error.value


@pytest.mark.parametrize("text", ["timeline: [{at: 2031-01-01, split: true}]", "detectors: {far: {stop: 2031-01}}"])
def test_a_date_needs_a_start(text):
    with pytest.raises(nf.InputError, match=r"line 2.*exposure\.start"):
        load(f"extends: daya-bay-ii\n{text}")


def test_a_lasting_change_can_be_interrupted_and_replaced():
    def entry(at, load_factor, **more):
        return {"at": at, "reactors": {"cores": {"taishan-1": {"load_factor": load_factor}}}, **more}

    timeline = [entry(4, 0.25), entry(2, 0, until=3), entry(1, 0.5)]
    assert loads(nf.load_config("daya-bay-ii", {"timeline": timeline}))[0] == pytest.approx((1 + 0.5 + 0.5 + 0.5) / 6)


# Taishan 1 is off in January and at half load in February. Taishan 2 is at 80% in both.
TABLES = {
    "wide": ("date,taishan-1,Taishan 2\n2030-01,0,0.8\n2030-02,0.5,0.8\n", ""),
    "wide, per cent": ("Loads\n\nMonth;TAISHAN-1;TAISHAN-2\n2030/02/01;50,0;80\n2030/01/01;-0,4;80\n;;\n", ""),
    "long": ("core,date,load_factor\ntaishan-1,2030-01-01,0\ntaishan-1,2030-02-01,0.5\ntaishan-2,2030-01-01,0.8\n", ""),
    "long, ends": (
        "name\tstart\tend\tload (%)\ntaishan-1\t2030-01\t2030-02\t0\n"
        "taishan-1\t2030-02\t2030-03\t50\ntaishan-2\t2030-01\t2030-03\t80\n",
        "",
    ),
    "by core": ("name,2030-01,2030-02\ntaishan-1,0,50\ntaishan-2,80,80\n", ""),
    "by core, no dates": ('"TAISHAN-1 ",0,50\n"TAISHAN-2",80,80\n', ", at: 2030-01-01, every: month"),
    "by core, a year": ("TAISHAN-1,0,50" + ",100" * 10 + "\nTAISHAN-2,80,80" + ",100" * 10, ", at: 2030-01-01"),
    "more cores": ("date,taishan-1,taishan-2,other\n2030-01,0,0.8,1\n2030-02,0.5,0.8,1\n", ", ignore_unknown: true"),
}


@pytest.mark.parametrize("layout", TABLES)
def test_tables_of_loads(layout):
    text, options = TABLES[layout]
    Path("loads.csv").write_text(text)
    config = load(f"{START}timeline: [{{file: loads.csv{options}}}]")
    assert loads(config) == pytest.approx([1 - (31 + 14) / 365.25, 1 - 0.2 * 59 / 365.25])
    Path("loads.csv").unlink()
    assert load(nf.show(config)) == config


def test_fuel_and_live_time_weigh_each_period():
    Path("fuel.csv").write_text("core,years,load,u235,u238,pu239,pu241\ncore,0,1,100,0,0,0\ncore,3,0.5,0,0,100,0\n")
    Path("live.csv").write_text("detector,years,live_fraction\nfar,0,0.2\nfar,3,1\n")
    base = nf.load_config("daya-bay-ii")
    base = nf.load_config(base.to_dict() | {"reactors": {"cores": {"core": {"power_gw": 9, "baseline_km": 50}}}})

    def signal(changes):
        return np.array(nf.spectrum(nf.load_config(base, changes)).normal.far.signal)

    early, late = (signal({"reactors.fission_fractions": {isotope: 1}}) for isotope in ("u235", "pu239"))
    np.testing.assert_allclose(signal({"timeline": ["fuel.csv", "live.csv"]}), 0.1 * early + 0.25 * late, rtol=1e-9)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("date,taishen-1\n2030-01,1\n2030-02,1\n", "no core 'taishen-1'. The nearest names are taishan-1"),
        ("date,taishan-1\n01/02/2030,1\n01/03/2030,1\n", "line 2: '01/02/2030' is no date"),
        ("date,taishan-1\n2030-01,1\n2030-01,0\n2030-02,1\n", "line 3.*overlaps"),
        ("date,taishan-1\n2030-01,1\n2030-02,full\n2030-03,1\n", "line 3: a load is 'full'"),
        ("date,taishan-1\n2030-01,1\n2030-02,1.5\n", r"line 3\): got 1.5"),
        ("taishan-1,1,1,1\n", "no dates"),
    ],
)
def test_bad_tables(text, words):
    Path("loads.csv").write_text(text)
    with pytest.raises(nf.InputError, match=words):
        load(f"{START}timeline: loads.csv")


def test_a_table_may_not_overlap_a_written_change():
    Path("loads.csv").write_text("date,HUIZHOU\n2030-01,1\n2030-02,1\n")
    with pytest.raises(nf.InputError, match="overlaps"):
        load(f"{START}timeline: [loads.csv, {{at: 0.1, {OFF}}}]")


def test_named_entries_merge_and_survive_storing():
    config = load(f"{START}timeline: {{outage: {{at: 0.5, reactors: {{cores: {{huizhou: null}}}}}}}}")
    later = nf.load_config(
        config, {"timeline.outage.at": datetime.date(2030, 9, 1), "timeline.b": {"at": 1, "split": True}}
    )
    assert (later.timeline["outage"].at, list(later.timeline)) == ("2030-09-01", ["outage", "b"])
    assert nf.load_config(later.to_dict()) == later
    assert not nf.load_config(config, {"timeline.outage": None}).timeline


@pytest.fixture
def staged():
    second = nf.load_config("daya-bay-ii").to_dict()["detectors"]["far"] | {"start": "2032-01-01"}
    timeline = {"upgrade": {"at": 1, "detectors": {"far": {"backgrounds": {"flat": {"rate_per_day": 0.1}}}}}}
    flat = {"detectors.far.backgrounds.flat": {"shape": "flat", "rate_per_day": 5}}
    changes = {"exposure.start": "2030-01-01", "detectors.second": second, "timeline": timeline}
    return nf.load_config("daya-bay-ii", changes | flat)


def test_scan_and_solve_work_in_dates(staged):
    solved = nf.solve(staged, "date", "delta_chi2", 9, between=("2031-01-01", "2045-01-01")).normal
    result = nf.scan(staged, {"date": ["2031-06-01", solved.date]}, workers=1)
    early, reached = (row for row in result.rows if row.truth == "normal")
    assert (early.date, reached.delta_chi2) == ("2031-06-01", pytest.approx(9, abs=0.01))
    alone = nf.load_config(staged, {"exposure.years": early.years, "detectors.second": None})
    assert early.delta_chi2 == pytest.approx(nf.sensitivity(alone).normal.delta_chi2, abs=1e-3)
    assert result.tables["events"][["date", "label"]].to_numpy().tolist() == [
        ["2031-01-01", "upgrade"],
        ["2032-01-01", "second starts"],
    ]


def test_a_budget_switches_an_effect_off_at_all_times(staged):
    ideal = nf.load_config(staged, {"timeline": None, "detectors.far.backgrounds": None})
    found, plain = (nf.budget(each, workers=1).rows[0].delta_chi2 for each in (staged, ideal))
    assert found == pytest.approx(plain, rel=1e-3)


def test_each_data_set_is_fitted(staged):
    spectra = nf.spectrum(staged, fluctuate=True).to_frame("measured-normal")
    assert list(spectra["detector"].unique()) == ["far@1", "far@2", "second"]
    spectra.to_csv("counts.csv", index=False)
    own = nf.fit(nf.load_config(staged, {"measured": "counts.csv"}), toys=0)
    assert own.delta_chi2 == nf.fit(staged, spectra, toys=0).delta_chi2
    with pytest.raises(nf.InputError, match="far@1"):
        nf.fit(staged, spectra.replace("far@1", "far"))


def test_a_table_of_loads_may_have_notes_and_its_dates_anywhere():
    Path("loads.csv").write_text("taishan-1,remark,month\n0.25,refuelling,2030-01\n1,checked,2030-02\n")
    loads = load(f"{START}timeline: loads.csv").timeline["0"].loads
    assert loads.edges[0] == "2030-01-01" and {n: c.load_factor for n, c in loads.cores.items()} == {
        "taishan-1": (0.25, 1)
    }


KOREA = """
reactors: {plants: {Hanul: {load_factor: 0.85}, Shin-Hanul: {units: [1, 2, 3], load_factor: 0.85}}}
exposure: {start: 2029-01-01, years: 6}
detectors:
  far: {latitude_deg: 37.32, longitude_deg: 128.9, mass_kton: 10, proton_mass_fraction: 0.12, resolution: {a: 0.03}}
"""


@pytest.mark.parametrize(
    ("change", "written"),
    [
        ("Shin-Hanul.load_factor=0.8", ("3], load_factor: 0.85", "3], load_factor: 0.8")),
        ("Shin-Hanul.units=[1]", ("[1, 2, 3]", "[1]")),
        ("Shin-Hanul=null", (", Shin-Hanul: {units: [1, 2, 3], load_factor: 0.85}", "")),
        ("Hanbit.units=[2]", ("{Hanul:", "{Hanbit: {units: [2]}, Hanul:")),
    ],
)
def test_a_change_to_a_plant_is_as_if_written_there(change, written):
    changed, expected = load(KOREA, f"reactors.plants.{change}"), load(KOREA.replace(*written))
    assert dict(changed.reactors.cores) == dict(expected.reactors.cores)  # in any order


def test_a_list_of_plants_replaces_the_catalogues_but_not_the_users_own_cores():
    Path("base.yaml").write_text(KOREA)
    cores = load("extends: base.yaml\nreactors: {plants: [Hanul]}").reactors.cores
    assert {name.rpartition("-")[0] for name in cores} == {"hanul"}
    more = nf.load_config("juno-2024", {"reactors.plants.Taishan": {"units": [3], "start": 2}})
    assert more.reactors.cores.keys() == {*nf.load_config("juno-2024").reactors.cores, "taishan-3"}
    with pytest.raises(nf.InputError, match="no core of Hanbit is listed"):
        load(KOREA, "reactors.plants.Hanbit=null")


def test_a_plant_in_the_timeline_keeps_its_units_and_their_dates():
    def events(*changes):
        return Experiment(load(KOREA, *changes)).data_sets[0].events.sum()

    derated = "timeline=[{at: 0, reactors: {plants: {Shin-Hanul: {load_factor: 0.5}}}}]"
    assert events(derated) == pytest.approx(events("reactors.plants.Shin-Hanul.load_factor=0.5"))
    assert events(derated) < events()
    with pytest.raises(nf.InputError, match="there already"):
        events("timeline=[{at: 1, reactors: {plants: [Hanul]}}]")
    outages = (
        "timeline=[{at: 1, until: 3, reactors: {plants: {Hanul: {load_factor: 0}}}},"
        "{at: 2, until: 4, reactors: {cores: {hanul-2: {load_factor: 0.5}}}}]"
    )
    with pytest.raises(nf.InputError, match="overlap"):
        events(outages)


def test_a_near_plant_of_the_world_sets_the_baseline():
    beside_hanbit = ["reactors.world={}", "detectors.far.latitude_deg=35.6", "detectors.far.longitude_deg=126.92"]
    config = load(KOREA, *beside_hanbit)
    (data_set,) = Experiment(config).data_sets
    assert data_set.layout.mean_baseline_km == pytest.approx(50, abs=1)
    moved = nf.load_config(config, {"detectors.far.mean_baseline_km": data_set.layout.mean_baseline_km})
    assert Experiment(moved).data_sets[0].events.sum() == pytest.approx(data_set.events.sum(), rel=1e-3)


def test_a_date_counts_from_each_designs_own_start():
    Path("late.csv").write_text("exposure.start,date\n2030-01-01,2036-01-01\n2033-01-01,2036-01-01\n")
    early, late = nf.scan(load(START), points="late.csv").to_frame().query("truth == 'normal'").itertuples()
    assert (early.date, late.date, late.years) == ("2036-01-01", "2036-01-01", pytest.approx(3, abs=0.01))
    assert late.delta_chi2 == pytest.approx(early.delta_chi2 / 2, rel=0.01)
    grid = nf.scan(load(START), {"exposure.start": ["2030-01-01", "2034-01-01", None], "years": [4]})
    assert set(grid.to_frame()["date"].dropna()) == {"2034-01-01", "2038-01-01"}
    assert "2038-01-01" in str(grid)
    with pytest.raises(nf.InputError, match="--points"):
        nf.scan(load(START), {"exposure.start": ["2030-01-01", "2033-01-01"], "date": ["2036-01-01"]})


def test_a_range_of_dates_is_told_and_refused_in_dates():
    with pytest.raises(nf.InputError, match="write 2031-01-01"):
        nf.solve(load(START), "date", "delta_chi2", 1, between=(2031, 2045))
    notes = nf.solve(load(START), "date", "delta_chi2", 1, between=("2035-01-01", "2045-01-01")).notes
    assert "every date from 2035-01-01 to 2045-01-01" in notes[0]


def test_a_scan_says_when_the_timeline_overrides_its_key():
    config = load(START + "timeline: [{at: 2030-07-01, detectors: {far: {efficiency: 0.9}}}]")
    assert "the timeline sets efficiency on 2030-07-01" in str(nf.scan(config, {"efficiency": [0.5]}).notes)
    assert "timeline" not in str(nf.scan(config, {"mass_kton": [5]}).notes)


def test_an_overlay_shows_all_of_a_detectors_data_sets():
    split = "timeline: [{at: 0.3, detectors: {far: {bins: {count: 100}}}}]"
    whole, parts = (nf.spectrum(load(START + more)) for more in ("", split))
    curves = nf.plot([whole, parts], labels=["Whole", "Parts"]).axes[0].lines
    areas = [np.trapezoid(line.get_ydata(), line.get_xdata()) for line in curves if len(line.get_xdata()) > 50]
    assert len(areas) == 4
    assert areas == pytest.approx([areas[0]] * 4, rel=0.01)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        (["reactors={cores: cores.csv, plants: [Taishan]}"], "mine taishan"),
        (["reactors={cores: null, plants: [Taishan]}"], "taishan"),
        (["reactors.plants=[Taishan, Hanul]", "reactors.plants.Taishan.load_factor=0.5"], "hanul taishan"),
        (["reactors.plants={Hanul: null, Taishan: {}, taishan-1: null, taishan-2: null}"], "shin-hanul"),
        (["timeline=[{at: 1, reactors: {plants: [Taishan]}}, {at: 2, reactors: {cores: cores.csv}}]"], "mine"),
        (["timeline=[{at: 1, reactors: {cores: cores.csv, plants: {Hanul: {load_factor: 0.5}}}}]"], "hanul mine"),
        (["truth.reactors={cores: cores.csv, plants: [Hanul]}"], "hanul mine"),
    ],
)
def test_the_plants_that_run_in_the_end(changes, expected):
    Path("cores.csv").write_text("name,power_gw,baseline_km\nmine,3,50\n")
    config = load(KOREA, *changes)
    for own in (config, nf.load_config(config.to_dict())):
        cores = epochs(true_config(own))[-1].config.reactors.cores
        assert " ".join(sorted({name.rstrip("-123456789") for name in cores})) == expected


def test_a_unit_keeps_its_plants_options_and_an_entrys_plant_can_be_varied():
    config = load(KOREA, "reactors.plants={Taishan: {load_factor: 0.5}, taishan-1: {start: 2}}")
    assert (config.reactors.cores["taishan-1"].load_factor, config.reactors.cores["taishan-1"].start) == (0.5, 2)
    staged = nf.load_config("staged")
    name = list(staged.timeline)[-1]
    cores = nf.load_config(staged, {f"timeline.{name}.reactors.plants.Taishan": {"units": [3], "load_factor": 0.5}})
    assert epochs(cores)[-1].config.reactors.cores["taishan-3"].load_factor == 0.5
    assert epochs(cores)[-1].config.reactors.cores["taishan-4"].load_factor == 1


def test_a_unit_of_the_world_that_is_not_built_yet_sets_no_baseline():
    beside_lufeng = "detectors.far={latitude_deg: 22.85, longitude_deg: 115.6}"
    config = load(
        KOREA, "reactors={plants: [Taipingling], world: {}}", "exposure={start: 2026-01-01, years: 2}", beside_lufeng
    )
    near, far = nf.scan(config, {"baseline_km": [40, 55]}).to_frame().query("truth == 'normal'")["delta_chi2"]
    assert near != pytest.approx(far, rel=0.05)


def test_a_plants_bad_option_is_refused_with_its_line():
    with pytest.raises(nf.InputError, match=r"hanbit-1\.load_factor \(mine\.yaml, line 6\)"):
        load(START + "reactors:\n  plants:\n    Hanul: {}\n    Hanbit: {load_factor: 5}")
