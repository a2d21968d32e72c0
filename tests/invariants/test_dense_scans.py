"""A dense scan interpolates. It must give what each point gives on its own, and iminuit on the exact model."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nuforecast as nf
from nuforecast.analysis.scenario import forecasts
from nuforecast.inference.toys import law
from nuforecast.inference.toys.fixed_draws import MOST_DRAWS
from nuforecast.studies.design.lattice import Axis, Lattice
from nuforecast.studies.design.points import Points
from random_designs import design, multi_start

CHANCES = ["p_success", *(f"p_reach.{level}" for level in range(1, 6))]
SIZES = ["median_delta_chi2", "width", "in_favour_low_95", "in_favour_high_68"]
STRONG = {"exposure.years": 15}
# Refuelling in step with the first knots, which fall on whole years.
REFUELLED = STRONG | {
    f"timeline.stop-{year}": {"at": year + 0.3, "until": year + 0.7, "detectors": {"far": {"live_fraction": 0}}}
    for year in range(10, 14)
}


@pytest.fixture
def computed(monkeypatch):
    """The points that were computed, by their detail."""
    found, call = {"fits": [], "points": [], "laws": []}, Points.__call__
    monkeypatch.setattr(Points, "__call__", lambda job, points: found[job.detail].extend(points) or call(job, points))
    return found


def each_alone(config, rows, keys, **options):
    return nf.scan(config, points=rows[keys][::2], workers=1, **options).to_frame()


@pytest.mark.parametrize(
    ("config", "vary"),
    [
        (lambda: design(210), {"years": "3:25:24"}),
        (lambda: design(202), {"resolution_scale": "1.1:0.6:20"}),
        (lambda: nf.load_config("daya-bay-ii-nova"), {"years": "0.3:12:28"}),  # rival minima fade
        (lambda: nf.load_config("guangdong"), {"mass_kton": "20:40:10", "resolution_scale": "0.6:1:10"}),
        (
            lambda: nf.load_config("one-core", STRONG | {"reactors.cores.b": {"power_gw": 18, "baseline_km": 54}}),
            {"reactors.cores.b.baseline_km": "50:70:33"},  # ridges
        ),
        (lambda: nf.load_config("one-core", REFUELLED), {"years": "10:14:17"}),
    ],
)
def test_rows_are_those_of_the_points_alone(computed, monkeypatch, config, vary):
    config = config()
    rows = nf.scan(config, vary, workers=1).to_frame()
    between = np.setdiff1d(np.arange(len(rows) // 2), computed["laws"] + computed["points"])
    assert len(between) >= 4
    between = between[:: len(between) // 8 + 1]
    rows = rows[np.isin(rows.index // 2, between)].reset_index()
    monkeypatch.setattr(law, "_FEWEST_DRAWS", MOST_DRAWS)  # which takes most of the noise out of the reference
    alone = each_alone(config, rows, list(vary))
    np.testing.assert_allclose(rows["delta_chi2"], alone["delta_chi2"], rtol=3e-4, atol=3e-4)
    np.testing.assert_allclose(rows[CHANCES], alone[CHANCES], atol=0.007)  # a point's own draws leave 0.0062
    np.testing.assert_allclose(rows["sigma_frequentist"], alone["sigma_frequentist"], atol=0.1)
    assert (rows[SIZES] - alone[SIZES]).div(alone["width"], axis=0).abs().max(axis=None) < 0.04


def test_a_geometric_axis_amplifies_no_noise():
    config = nf.load_config("daya-bay-ii", {"detectors.far.mean_baseline_km": 50})
    rows = nf.scan(config, {"years": "0.1:100:20:log"}, workers=1).to_frame()[-8:]
    np.testing.assert_allclose(rows["delta_chi2"], each_alone(config, rows, ["years"])["delta_chi2"], rtol=3e-4)


def test_an_interpolated_row_is_the_global_minimum_of_the_exact_model(computed):
    config = design(210)
    rows = nf.scan(config, {"years": "3:25:45"}, workers=1).to_frame()
    first = np.setdiff1d(np.arange(45), [point for points in computed.values() for point in points])[0]
    row = rows.iloc[2 * first]
    scenario = forecasts(nf.load_config(config, {"exposure.years": row["years"]}))["normal"]
    normal, inverted = (scenario.fit(ordering).chi2 for ordering in nf.Ordering)
    assert row["delta_chi2"] == pytest.approx(inverted - normal, rel=1e-3, abs=1e-3)
    assert multi_start(scenario, nf.Ordering.INVERTED, 32) - normal > row["delta_chi2"] - 0.02


def test_a_point_unlike_its_neighbours_gets_its_own_law(computed):
    """Between two knots a small core passes right by the detector, and drowns the signal."""
    core = {"reactors.cores.b": {"power_gw": 0.02, "latitude_deg": 0, "longitude_deg": 0}}
    config = nf.load_config(
        "one-core", STRONG | core | {"detectors.far.latitude_deg": 1, "detectors.far.longitude_deg": 0}
    )
    key = "reactors.cores.b.latitude_deg"
    rows = nf.scan(config, {key: np.arange(-1.003, 15)}, workers=1).to_frame()
    assert computed["points"] == [2]
    assert rows["p_success"][4] == each_alone(config, rows[4:6], [key])["p_success"][0] < rows["p_success"][0] - 0.1


def test_failed_points_and_errors_are_each_points_own():
    config, vary = nf.load_config("daya-bay-ii", STRONG), {"baseline_km": [0.1, 50], "years": "10:20:10"}
    rows = nf.scan(config, vary, precision=True, workers=1).to_frame()
    alone = each_alone(config, rows, list(vary), precision=True)
    assert rows["failed"].sum() == 20
    own = ["failure", "delta_chi2", "error_dm2_31_ev2"]
    pd.testing.assert_frame_equal(rows[own], alone[own])


def test_a_resumed_scan_is_the_same_and_computes_only_what_was_lost(computed):
    config, vary = nf.load_config("daya-bay-ii", STRONG), {"baseline_km": "45:50:12"}
    whole = nf.scan(config, vary, out="run", workers=1)
    lost = sorted(Path("run/scan").glob("*.parquet"))[1::3]
    for part in lost:
        part.unlink()
    for points in computed.values():
        points.clear()
    assert nf.scan(config, vary, out="run", workers=1).rows == whole.rows
    assert computed["fits"] and computed["laws"]
    assert sum(map(len, computed.values())) == len(lost) + 1  # one more shows that the stored ones still hold


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("degree", "steady"), [(3, [False, False]), (5, [True, False]), (5, [False, True])])
def test_a_lattice_meets_its_tolerance_across_a_kink(seed, degree, steady):
    rng = np.random.default_rng(seed)
    x, y = np.sort(rng.uniform(0, 3, 200)), np.geomspace(1, 9, 60)
    exact = (np.minimum(np.sin(x), rng.uniform(0.5, 0.9))[:, None] * np.sqrt(y)).ravel()
    axes = Axis.thinned(x, degree + 2), Axis.thinned(y, degree + 2)
    lattice = Lattice.fitted(axes, steady, degree, lambda points: (exact[points], np.full(len(points), 1e-3)))
    np.testing.assert_allclose(lattice.at(np.arange(len(exact))), exact, atol=1e-3)
    assert len(lattice.points) < len(exact) / 8


def test_only_the_line_with_a_kink_gets_more_knots():
    x = np.linspace(0, 1, 97)
    exact = np.array([x, np.abs(x - 0.3), x**2]).ravel()
    axes = Axis.whole(3), Axis.thinned(x, 7)
    lattice = Lattice.fitted(axes, [False, True], 5, lambda points: (exact[points], np.full(len(points), 1e-3)))
    np.testing.assert_allclose(lattice.at(np.arange(len(exact))), exact, atol=1e-3)
    first, kinked, last = np.bincount(lattice.points // len(x))
    assert first == last == 7 < kinked < len(x) / 2
