"""What must hold of the model and the χ², whatever the numbers."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import nuforecast as nf
from nuforecast.analysis.engine import Engine
from nuforecast.analysis.scenario import forecasts
from nuforecast.inference.likelihood.statistics import STATISTICS, best_factor
from nuforecast.inference.protocol import Accuracy
from nuforecast.model.experiment import Experiment
from nuforecast.physics.oscillation import Mixing

FAR, NORMAL, INVERTED = "detectors.far.", nf.Ordering.NORMAL, nf.Ordering.INVERTED
EVERYTHING = {
    FAR + "energy_scale_error": 0.005,
    FAR + "nonlinearity.polynomial": {"degree": 2, "error": 0.003},
    FAR + "shape_errors.tilt": {"energy_mev": [2, 8], "error": [-0.01, 0.01]},
    "reactors.free_spectrum": {"step_mev": 0.5, "error": 0.05},
    "reactors.cores.taishan-1.fission_fractions": {"u235": 0.7, "pu239": 0.3},
    "external.mu": {"measures": "dm2_mumu", "relative_error": 0.01},
    "external.published": "t2k-nova",
    "fit.free": ["dm2_32", "dm2_21", "sin2_theta12", "sin2_theta13", "sin2_theta23"],
}


def delta_chi2(preset, changes=()):
    result = nf.sensitivity(nf.load_config(preset, changes))
    return result.normal.delta_chi2, result.inverted.delta_chi2


def displaced(scenario, seed=0):
    likelihood = scenario.likelihood
    moves = 0.7 * likelihood.step * np.random.default_rng(seed).uniform(-1, 1, len(likelihood.step))
    return (scenario.start + moves)[None]


@pytest.mark.parametrize("statistic", STATISTICS)
def test_the_gradient_is_that_of_chi2(statistic):
    scenario = forecasts(nf.load_config("juno-2024", EVERYTHING | {"fit.statistic": statistic}))[NORMAL]
    likelihood, values, data = scenario.likelihood, displaced(scenario), Engine(scenario, 1).toy(0)
    steps = 1e-4 * np.diag(likelihood.step)
    above, below = (likelihood.evaluate(values + s, data, INVERTED)[0] for s in (steps, -steps))
    gradient = likelihood.evaluate(values, data, INVERTED)[1][0] * likelihood.step
    np.testing.assert_allclose(gradient, (above - below) / 2e-4, rtol=1e-4, atol=2e-3)


def test_the_jacobian_and_the_gradient_are_transposes():
    scenario = forecasts(nf.load_config("juno-2024-tao"))[NORMAL]
    prediction = scenario.true_model.predict(displaced(scenario), NORMAL, derivatives=True)
    slopes = np.random.default_rng(1).normal(size=prediction.counts.shape)
    np.testing.assert_allclose(
        prediction.gradient(slopes)[0], prediction.jacobian()[0] @ slopes[0], rtol=1e-8, atol=1e-8
    )


def test_the_fast_prediction_and_the_sweep_are_the_exact_one():
    scenario = forecasts(nf.load_config("juno-2024", EVERYTHING))[NORMAL]
    model, values = scenario.true_model, displaced(scenario)
    exact = model.predict(values, INVERTED).counts[0]
    assert ((model.predict(values, INVERTED, Accuracy.FAST).counts[0] - exact) ** 2 / exact).sum() < 1e-5
    swept = model.sweep(values[0], INVERTED)
    for node in (0, 77, -1):
        values[0, 0] = model.nodes[node]
        np.testing.assert_allclose(swept[node], model.predict(values, INVERTED).counts[0], rtol=1e-4)


@pytest.mark.parametrize("name", STATISTICS)
@pytest.mark.parametrize(
    ("counts", "expected", "centre", "error"),
    [(310, 300, 1.01, 0.01), (0, 0.4, 0.9, 0.5), (7, 3, 1.2, 0.3), (0, 30, 1, 0.5)],
)
def test_bin_to_bin_errors_are_profiled(name, counts, expected, centre, error):
    def chi2(factor):
        return (
            STATISTICS[name].chi2(np.array(float(counts)), np.array(expected * factor + 1e-12))
            + ((factor - centre) / error) ** 2
        )

    ours = best_factor(STATISTICS[name], *np.array([[counts], [expected], [centre], [error]], dtype=float))[0]
    assert chi2(ours) == pytest.approx(minimize_scalar(chi2, bounds=(0, 3), options={"xatol": 1e-10}).fun, abs=1e-6)


def test_statistics_in_closed_form():
    n, mu = np.array([4.0, 0.0]), np.array([2.0, 3.0])
    expected = {
        "poisson": [8 * np.log(2) - 4, 6],
        "pearson": [2, 3],
        "neyman": [1, 6],
        "cnp": [4 / (3 / (1 / 4 + 2 / 2)), 6],
    }
    for name, statistic in STATISTICS.items():
        assert statistic.chi2(n, mu) == pytest.approx(expected[name])


def test_a_negative_prediction_earns_nothing():
    likelihood = forecasts(nf.load_config("daya-bay-ii"))[NORMAL].likelihood
    chi2, _ = likelihood.counts_chi2(np.full((1, 200), -5.0), likelihood.nominal_data(np.zeros(200)))
    assert chi2[0] == pytest.approx(0, abs=1e-8)


def test_two_identical_detectors_are_one_of_twice_the_mass():
    juno = nf.load_config("juno-2024", {FAR + "energy_scale_error": 0.005})
    groups = ["efficiency", "energy_scale", "nonlinearity", "resolution", "backgrounds", "bin_to_bin"]
    twins = {"detectors.twin": juno.to_dict()["detectors"]["far"]}
    doubled = delta_chi2(juno, {FAR + "protons": 2.88e33})
    assert delta_chi2(juno, twins | {"shared": dict.fromkeys(groups, "all")}) == pytest.approx(doubled, rel=1e-5)
    assert delta_chi2(juno, twins)[0] > 1.005 * doubled[0]  # independent errors average out


def test_a_second_baseline_recovers_a_free_nonlinearity():
    one = {"detectors.second": None, "shared": None, FAR + "mass_kton": 20}
    known, free, both = (
        delta_chi2("juno-2013")[0],
        delta_chi2("two-far-detectors", one)[0],
        delta_chi2("two-far-detectors")[0],
    )
    assert free < 0.75 * known < both < known


def test_a_near_detector_recovers_a_free_spectrum():
    alone = nf.load_config("juno-2024-tao", {"detectors.tao": None, "shared": None})
    assert forecasts(alone, truths=[nf.Ordering.NORMAL])["normal"].delta_chi2() < 0.5
    assert 0.75 < delta_chi2("juno-2024-tao")[0] / delta_chi2("juno-2024")[0] < 1


def test_totals_do_not_depend_on_the_binning():
    uniform = nf.spectrum("juno-2022").normal.far
    other = {"max_mev": None, "count": None}
    for bins in (
        other | {"segments": [{"max_mev": 2, "count": 3}, {"max_mev": 9, "count": 50}]},
        other | {"min_mev": None, "edges_mev": [0.8, 9]},
    ):
        rebinned = nf.spectrum(nf.load_config("juno-2022", {FAR + "bins": bins})).normal.far
        assert (sum(rebinned.signal), sum(rebinned.background)) == pytest.approx(
            (sum(uniform.signal), sum(uniform.background)), rel=1e-6
        )


def test_a_bin_to_bin_error_keeps_its_meaning_when_rebinned():
    def loss(count):
        bins = {FAR + "bins.count": count}
        return (
            delta_chi2("daya-bay-ii", bins | {FAR + "bin_to_bin": {"error": 0.04, "width_mev": 0.031}})[0]
            / delta_chi2("daya-bay-ii", bins)[0]
        )

    assert loss(400) == pytest.approx(loss(1600), rel=0.002)
    assert loss(400) < 0.7


def test_background_rates_follow_the_target_and_the_live_time_but_not_the_reactors():
    def events(config, changes=()):
        return sum(nf.spectrum(nf.load_config(config, changes)).normal.far.backgrounds.li9_he8)

    whole = {FAR + "bins": {"min_mev": 0.7, "max_mev": 12}}
    assert events("small-30km", whole) == pytest.approx(0.3 * 5 * 365.25)
    assert events("small-30km", whole | {"reactors.duty_cycle": 0.5}) == pytest.approx(0.3 * 5 * 365.25)
    for config in ("small-30km", nf.load_config("small-30km")):
        assert events(config, {FAR + "mass_kton": 6}) == pytest.approx(3 * events("small-30km"))


def test_load_factor_scales_one_core():
    half, lower = (
        {f"reactors.cores.taishan-1.{key}": value} for key, value in (("load_factor", 0.5), ("power_gw", 2.3))
    )
    assert delta_chi2("daya-bay-ii", half) == pytest.approx(delta_chi2("daya-bay-ii", lower))


def test_the_splittings():
    mixing = Mixing(2.4e-3, 7.5e-5, 0.3, 0.04, sin2_theta23=0.8, delta_cp_deg=180)
    assert mixing.dm2_ee_ev2 == pytest.approx(2.475e-3 - 0.3 * 7.5e-5)
    assert mixing.dm2_mumu_ev2() == pytest.approx(2.4e-3 + (0.3 - np.sqrt(0.84) * 0.2 * 2) * 7.5e-5)
    for key, value in (("dm2_31_ev2", 2.3923e-3 + 7.54e-5), ("dm2_ee_ev2", 2.3923e-3 + 0.693 * 7.54e-5)):
        config = nf.load_config("daya-bay-ii", {"oscillation.normal": {"dm2_32_ev2": None, key: value}})
        assert config.oscillation.mixing(NORMAL).dm2_32_ev2 == pytest.approx(2.3923e-3)


def test_delta_is_fitted_only_when_something_depends_on_it():
    free = {"fit.delta_cp_deg": "free"}
    assert Experiment(nf.load_config("daya-bay-ii", free)).names == ["dm2_32"]
    constrained = free | {"external.delta": {"measures": "delta_cp_deg", "error": 20}}
    loose, middle, held = (delta_chi2("daya-bay-ii-nova", changes)[0] for changes in (free, constrained, {}))
    assert loose < middle < held


def test_a_table_is_the_measurement_that_it_tabulates():
    value = np.linspace(2.2e-3, 2.8e-3, 25)
    table = {
        "value": value,
        "delta_chi2_normal": ((value - 2.41e-3) / 3e-5) ** 2,
        "delta_chi2_inverted": ((value - 2.47e-3) / 3e-5) ** 2,
    }
    quoted = {"normal": {"value": 2.41e-3, "error": 3e-5}, "inverted": {"value": -2.47e-3, "error": 3e-5}}
    as_quoted = delta_chi2("daya-bay-ii", {"external.x": {"measures": "dm2_32"} | quoted})
    assert delta_chi2("daya-bay-ii", {"external.x": {"measures": "dm2_32", "table": table}}) == pytest.approx(
        as_quoted, abs=1e-3
    )
    past = {"measures": "dm2_32", "centre": "published"}
    as_published = delta_chi2("daya-bay-ii", {"external.x": past | quoted})
    table["delta_chi2_inverted"] += 2
    assert delta_chi2("daya-bay-ii", {"external.x": past | {"table": table}}) == pytest.approx(
        np.add(as_published, 2), abs=1e-3
    )
    # An observed preference is no sensitivity.
    assert delta_chi2("daya-bay-ii", {"external.x": {"measures": "dm2_32", "table": table}}) == pytest.approx(
        as_quoted, abs=1e-3
    )


def test_asymmetric_errors_follow_the_signed_value():
    """T2K + NOvA's −2.48 +0.03 −0.04: a larger magnitude is on the side of 0.04."""
    (curve,) = forecasts(
        nf.load_config("daya-bay-ii", {"external.x": {"published": "t2k-nova", "centre": "published"}})
    )[NORMAL].likelihood.externals[INVERTED]
    assert curve.penalty(np.array([2.52e-3, 2.45e-3]) - curve.best)[0] == pytest.approx([1, 1])


def test_centring_a_published_result_on_the_truth_keeps_the_gap_between_the_orderings():
    scenario = forecasts(nf.load_config("daya-bay-ii", {"external.x": {"published": "nova", "centre": "truth"}}))[
        NORMAL
    ]
    assert [scenario.likelihood.externals[o][0].best for o in nf.Ordering] == pytest.approx(
        [2.3923e-3, 2.3923e-3 + 4.8e-5]
    )


def test_a_wrong_model_that_prefers_the_false_ordering_says_so(cli):
    result = cli.json(
        "sensitivity", "daya-bay-ii", "--set", "truth.detectors.far.nonlinearity.distortion=[0.02,-0.004]"
    )
    assert result["inverted"]["prefers_false_ordering"]
    assert result["inverted"]["sigma_median"] < 0 < result["inverted"]["delta_chi2"]
    assert "prefer the false ordering" in " ".join(result["notes"])


def test_an_unmodelled_energy_scale_biases_the_splittings_by_as_much():
    changes = {"truth.detectors.far.nonlinearity.distortion": [0.002]}
    result = nf.precision(nf.load_config("daya-bay-ii", changes)).normal
    assert result.bias.dm2_32_ev2 / 2.3923e-3 == pytest.approx(0.002 * (1 - 0.782 / 3.3), rel=0.2)


def test_the_budget_runs_from_the_ideal_experiment_to_the_real_one():
    rows = nf.budget("small-30km", workers=1).to_frame().query("truth == 'normal' and mode == 'cumulative'")
    assert rows["delta_chi2"].iloc[-1] == pytest.approx(delta_chi2("small-30km")[0], abs=1e-3)
    assert rows["delta_chi2_cost"].sum() == pytest.approx(rows["delta_chi2"].iloc[0] - rows["delta_chi2"].iloc[-1])
    assert rows["dm2_21_ev2"].iloc[-1] == pytest.approx(nf.precision("small-30km").normal.dm2_21_ev2, rel=1e-4)
    assert rows.query("kind == 'systematic'")["name"].tolist() == ["reactor_rate", "energy_scale", "backgrounds"]


def test_profiles_reach_down_to_the_fits():
    least = nf.profile("juno-2024").to_frame().groupby(["truth", "ordering"])["chi2"].min()
    assert (least["normal", "inverted"], -least["inverted", "normal"]) == pytest.approx(
        delta_chi2("juno-2024"), abs=0.005
    )


def test_fits_stay_on_the_light_side_of_theta12():
    """In vacuum, sin²θ12 → 1 − sin²θ12 with the other ordering is an exact symmetry."""
    chi2 = nf.likelihood("small-30km")
    assert chi2.bounds[chi2.names.index("sin2_theta12"), 1] == 0.5
    rows = nf.profile("small-30km").to_frame().query("truth == 'normal' and ordering == 'inverted'")
    falling = rows[rows["abs_dm2_32_ev2"].between(2.43e-3, 2.55e-3)]["chi2"]
    assert falling.is_monotonic_decreasing


def test_no_fit_rests_on_a_stationary_start():
    delta = {"fit.delta_cp_deg": "free", "external.d": {"measures": "delta_cp_deg", "error": 150}}
    at, beside = (delta_chi2("daya-bay-ii-nova", delta | {"oscillation.delta_cp_deg": value}) for value in (180, 179.9))
    assert at == pytest.approx(beside, abs=0.02)
    at, beside = (delta_chi2("daya-bay-ii", {FAR + "resolution": {"b": b, "b_error": 0.02}}) for b in (0, 1e-5))
    assert at == pytest.approx(beside, abs=0.02)
    assert at[0] < delta_chi2("daya-bay-ii")[0] - 0.1


def with_shared_bins(changes):
    juno = nf.load_config("juno-2024").to_dict()
    far = juno["detectors"]["far"] | {"bin_to_bin": juno["reactors"].pop("bin_to_bin")}
    detectors = {"far": far, "near": far | {"backgrounds": None, "mean_baseline_km": 5}}
    return nf.load_config(juno | {"detectors": detectors, "shared": {"bin_to_bin": "all"}}, changes)


def test_sharing_the_signals_bin_errors_leaves_a_backgrounds_with_its_detector():
    rough = {FAR + "backgrounds.li9_he8": {"rate_per_day": 10, "bin_to_bin": {"error": 1.0}}}
    assert delta_chi2(with_shared_bins(rough))[0] < 0.2 * delta_chi2(with_shared_bins({}))[0]


@pytest.mark.parametrize(
    "changes", [{}, {"detectors.near.bins.count": 57, "reactors.bin_to_bin": {"error": 0.02, "width_mev": 0.05}}]
)
def test_shared_bin_errors_are_profiled_and_weighed(changes):
    scenario = forecasts(with_shared_bins(changes))[NORMAL]
    likelihood, data, expected = scenario.likelihood, Engine(scenario, 1).toy(0), scenario.expected
    errors, (_, distances) = likelihood.bin_errors, likelihood.bin_factors(expected[None], data)

    def chi2(pulls):
        counts = STATISTICS["poisson"].chi2(data.counts, expected * errors.factors(pulls)).sum()
        return counts + ((pulls - data.bin_shifts) ** 2).sum()

    best, rng = data.bin_shifts + distances, np.random.default_rng(0)
    assert likelihood.counts_chi2(expected[None], data)[0][0] == pytest.approx(chi2(best))
    nudge = 1e-3 * rng.normal(size=best.shape)
    assert chi2(best + nudge) == pytest.approx(chi2(best - nudge), abs=1e-5)
    lever = expected[:, None] * errors.shared.gather(np.eye(len(expected)))
    covariance, change = (
        np.diag(expected + (errors.private * expected) ** 2) + lever @ lever.T,
        rng.normal(size=len(expected)),
    )
    np.testing.assert_allclose(covariance @ likelihood.weigh(change, expected), change, atol=1e-7)


def test_a_budget_removes_an_effect_from_the_truth_too():
    truth = {
        "truth.cross_section": "strumia-vissani",
        "truth.detectors.far.backgrounds.geoneutrinos.rate_per_day": 0.13,
    }
    plain, biased = (nf.budget(nf.load_config("small-30km", changes), workers=1).rows[0] for changes in ({}, truth))
    assert biased.delta_chi2 == pytest.approx(plain.delta_chi2, abs=1e-3)


def test_a_new_rate_holds_for_the_target_that_it_is_given_with():
    new = {FAR + "backgrounds.new": {"shape": "flat", "rate_per_day": 1}, FAR + "backgrounds.li9_he8.rate_per_day": 2}
    changes = new | {FAR + "protons": 2.88e33, FAR + "bins": {"min_mev": 0.7, "max_mev": 12}}
    for ordered in (changes, dict(reversed(changes.items()))):
        found = nf.spectrum(nf.load_config("juno-2022", ordered)).normal.far.backgrounds
        assert [sum(found[name]) / 2191.5 for name in ("new", "li9_he8", "accidentals")] == pytest.approx([1, 2, 1.6])
