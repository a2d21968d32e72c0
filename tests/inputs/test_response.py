"""Migration, the tail and the efficiency curve, against simulated events and against the built-in response."""

import numpy as np
import pytest
from scipy.special import ndtr

import nuforecast as nf
from designs import CURVE, FAR, TAIL, centres, correlated, delta_chi2, gaussian, leakage, migration, scenario
from nuforecast.analysis.engine import Engine
from nuforecast.inference.protocol import Accuracy
from nuforecast.model.experiment import Experiment
from nuforecast.physics.flux import vogel_engel
from nuforecast.physics.operators.migration import landing

NORMAL, INVERTED = nf.Ordering
IN_PLACE = {FAR + "migration": gaussian(1200, 0.0261, 0.0064, 0.012), FAR + "resolution.scale": 0}
EVERYTHING = {
    FAR + "migration": leakage(240),
    FAR + "resolution.tail": TAIL,
    FAR + "efficiency_curve": CURVE,
    FAR + "energy_scale_error": 0.005,
    FAR + "covariance": correlated(np.linspace(1, 9, 5), 0.02, 3),
    "reactors.covariance": correlated(np.linspace(2, 9, 5), 0.03, 2),
}
RATIO = {"energy_mev": [0, 12], "ratio": [0.93, 1.05]}
PLAIN = {
    "cross_section": "zeroth-order",
    "oscillation": {"matter_density_g_cm3": 0},
    "reactors": {
        "flux": "vogel-engel",
        "fission_fractions": {"u235": 1},
        "cores": {"one": {"power_gw": 30, "baseline_km": 52.5}},
    },
    "exposure": {"years": 6},
    "detectors": {
        "far": {
            "protons": 1e33,
            "resolution": {"a": 0.03},
            "energy_scale_error": 0.01,
            "nonlinearity": {"curve": RATIO},
            "bins": {"min_mev": 0.7, "max_mev": 8, "count": 146},
        }
    },
}


def simulated(config, scale, events=2_000_000):
    """The share of all events in each bin, by following each one through the detector."""
    rng, detector, mixing = np.random.default_rng(1), config.detectors["far"], config.oscillation.mixing(NORMAL)
    energy = np.linspace(1.8043, 12, 200_001)
    positron = energy - 1.29333
    rate = vogel_engel(energy)[0] * positron * np.sqrt((positron**2 - 0.511**2).clip(0))
    rate *= nf.three_flavour(energy, 52.5, mixing)
    deposit = np.interp(rng.random(events), rate.cumsum() / rate.sum(), positron + 0.511)
    if table := detector.migration:
        edges, totals = np.array(table.edges_mev), table.matrix().cumsum(axis=1)
        true = np.searchsorted(edges, deposit) - 1
        rows = np.arange(len(totals))[:, None]
        new = np.searchsorted((totals.clip(max=1) + rows).ravel(), true + rng.random(events)) - true * len(totals)
        deposit = np.where(new == true, deposit, (new + rng.random(events)) * edges[1])
    visible, width = scale * deposit * np.interp(deposit, *RATIO.values()), detector.resolution.scale * 0.03
    if tail := detector.resolution.tail:
        in_tail = rng.random(events) < tail.fraction
        visible, width = visible * (1 + tail.shift * in_tail), np.where(in_tail, tail.scale * width, width)
    visible = rng.normal(visible, width * np.sqrt(visible))
    if curve := detector.efficiency_curve:
        visible = visible[rng.random(events) < np.interp(visible, curve.energy_mev, curve.efficiency)]
    return np.histogram(visible, detector.bins.edges())[0], events


@pytest.mark.parametrize(
    "changes",
    [
        {FAR + "migration": leakage(120)},
        {FAR + "migration": gaussian(1200, 0.04), FAR + "resolution.scale": 0},
        {FAR + "resolution.tail": TAIL},
        {FAR + "efficiency_curve": CURVE, FAR + "bins.count": 7},
        {FAR + "migration": leakage(600), FAR + "resolution.tail": TAIL, FAR + "efficiency_curve": CURVE},
    ],
    ids=["coarse leakage", "in place", "tail", "curve in wide bins", "all"],
)
def test_the_response_is_that_of_simulated_events(changes):
    config = nf.load_config(PLAIN, changes)
    counts, events = simulated(config, 1.012)
    whole = {FAR + "bins": {"min_mev": 0, "max_mev": 13, "count": 1}}
    total = Experiment(nf.load_config(PLAIN, whole)).asimov(NORMAL).counts.sum()

    def misfit(config, pull):
        model = Experiment(config)
        values = model.nominal(NORMAL)
        values[model.names.index("far.energy_scale")] = pull
        expected = model.predict(values[None], NORMAL).counts[0] * events / total
        return (((counts - expected) ** 2 / expected.clip(1)).sum() - len(counts)) / np.sqrt(2 * len(counts))

    assert misfit(config, 1.2) < 3.5
    assert misfit(config, 0) > 10
    assert misfit(nf.load_config(PLAIN, {FAR + "bins.count": len(counts)}), 1.2) > 10


def test_a_gaussian_as_a_fine_matrix_is_the_built_in_one():
    linear = {FAR + "nonlinearity": None, FAR + "energy_scale_error": 0.005}
    built_in = delta_chi2("juno-2024", linear | {f"{FAR}resolution.{term}_error": 0 for term in "abc"})
    assert delta_chi2("juno-2024", linear | IN_PLACE) == pytest.approx(built_in, rel=0.01)
    wider = {FAR + "migration": gaussian(1200, 0.027, 0.0064, 0.012)}
    assert delta_chi2("juno-2024", linear | IN_PLACE | wider) < 0.97 * built_in


@pytest.mark.parametrize("edges", [np.linspace(0, 12, 1201), np.linspace(1, 12, 23), np.geomspace(1, 12, 40)])
def test_a_matrix_that_moves_nothing_changes_nothing(edges):
    found = delta_chi2("juno-2024", {FAR + "migration": migration(edges, np.eye(len(edges) - 1))})
    assert found == pytest.approx(delta_chi2("juno-2024", {}), rel=1e-3)


def test_a_coarse_gaussian_feigns_no_sensitivity():
    """Its diagonal holds smeared events, which must not pass for ones that kept their energy."""
    coarse = {FAR + "migration": gaussian(240, 0.03), FAR + "resolution.scale": 0.2}
    assert 0.4 < delta_chi2("juno-2013", coarse) / delta_chi2("juno-2013", {}) < 1
    with pytest.raises(nf.InputError, match="cannot fill the fit's"):
        delta_chi2("juno-2013", coarse | {FAR + "resolution.scale": 0})


@pytest.mark.parametrize("bins", [120, 240, 400, 480, 600])
def test_a_matrix_of_any_fineness_fills_other_bins_smoothly(bins):
    coarse = {FAR + "migration": gaussian(bins, 0.0261, 0.0064, 0.012), FAR + "resolution.scale": 0.01}
    found, built_in = (Experiment(nf.load_config("juno-2024", c)).asimov(NORMAL).counts[0] for c in (coarse, {}))
    np.testing.assert_allclose(found[20:], built_in[20:], rtol=30 / bins)


def test_a_matrix_in_the_fits_own_bins_is_a_matrix_product():
    edges, rng = np.linspace(1, 9, 321), np.random.default_rng(0)
    probability = rng.random((320, 320)) * (np.abs(centres(edges) - centres(edges)[:, None]) < 0.08) / 7
    sharp = {
        FAR + "resolution.a": 0,
        FAR + "nonlinearity": None,
        FAR + "bins": {"min_mev": 1, "max_mev": 9, "count": 320},
    }
    true = Experiment(nf.load_config(PLAIN, sharp)).asimov(NORMAL).counts[0]
    config = nf.load_config(PLAIN, sharp | {FAR + "migration": migration(edges, probability) | {"zero_outside": True}})
    np.testing.assert_allclose(Experiment(config).asimov(NORMAL).counts[0], true @ probability, rtol=2e-3)


def test_a_simulations_noise_is_smoothed_but_a_narrow_line_is_kept():
    table = gaussian(1200, 0.03)
    edges, smooth = table["edges_mev"], table["probability"]
    noisy = np.random.default_rng(0).poisson(1e5 * smooth) / 1e5
    for probability, wide in ((smooth, True), (noisy, True), (0.997 * noisy + 0.003 * np.eye(1200, k=-20), False)):
        assert (landing(edges, edges, probability, is_whole=True).width_mev.max() > 0.02) == wide


def test_a_flat_curve_is_an_efficiency_for_antineutrinos_alone():
    flat = {FAR + "efficiency_curve": {"energy_mev": [0, 13], "efficiency": [0.5, 0.5]}}
    by_curve, by_number = (scenario("juno-2024", changes) for changes in (flat, {FAR + "efficiency": 0.41}))
    np.testing.assert_allclose(by_curve.expected, by_number.expected, rtol=1e-9)
    before, after = (each.model.data_sets[0].backgrounds for each in (scenario("juno-2024", {}), by_curve))
    assert [after[name].sum() / before[name].sum() for name in ("geoneutrinos", "li9_he8")] == pytest.approx([0.5, 1])


def displaced(model):
    steps = np.array([parameter.step for parameter in model.parameters])
    return (model.nominal(NORMAL) + 0.5 * steps * np.random.default_rng(3).uniform(-1, 1, len(steps)))[None], steps


@pytest.mark.parametrize(
    "changes", [EVERYTHING, IN_PLACE | {FAR + "energy_scale_error": 0.005}], ids=["all", "in place"]
)
def test_derivatives_and_shortcuts(changes):
    model = Experiment(nf.load_config("juno-2024", changes | {FAR + "bins.count": 100}))
    values, steps = displaced(model)
    prediction = model.predict(values, INVERTED, derivatives=True)
    exact, jacobian = prediction.counts[0], prediction.jacobian()[0]
    above, below = (model.predict(values + s * np.diag(steps), INVERTED).counts for s in (1e-4, -1e-4))
    np.testing.assert_allclose(jacobian * steps[:, None], (above - below) / 2e-4, rtol=1e-4, atol=1e-4)
    slopes = np.random.default_rng(1).normal(size=(1, len(exact)))
    np.testing.assert_allclose(prediction.gradient(slopes)[0], jacobian @ slopes[0], rtol=1e-8, atol=1e-8)
    assert ((model.predict(values, INVERTED, Accuracy.FAST).counts[0] - exact) ** 2 / exact).sum() < 1e-4
    swept = model.sweep(values[0], INVERTED)[40]
    values[0, model.searched] = model.nodes[40]
    np.testing.assert_allclose(swept, model.predict(values, INVERTED).counts[0], rtol=2e-4)


@pytest.mark.parametrize("changes", [EVERYTHING, IN_PLACE], ids=["all", "in place"])
def test_toys_are_iminuits_and_follow_the_law(changes):
    forecast = scenario("juno-2024", changes)
    engine = Engine(forecast, seed=2)
    toys = engine.run(range(4))
    values, law = toys["delta_chi2"], forecast.law
    assert not toys["failed"].any()
    assert values[:4] == pytest.approx(engine.reference(range(4)), abs=0.05)
    for deviation, share in ((-1, 0.1587), (0, 0.5), (1, 0.8413)):
        error = np.sqrt(share * (1 - share) / len(values))
        assert (values < law.quantile(deviation)).mean() == pytest.approx(share, abs=3.5 * error)


EMPTY_ENDS = {FAR + "bins": {"min_mev": 0.4, "max_mev": 14, "count": 340}, FAR + "nonlinearity": None}
DEAD = {
    FAR + "efficiency_curve": {"energy_mev": [0, 1.2, 1.5, 6, 6.2, 7, 7.2, 14], "efficiency": [0, 0, 1, 1, 0, 0, 1, 1]}
}


def as_matrix(bins):
    return {FAR + "migration": gaussian(bins, 0.03), FAR + "resolution.scale": 0}


@pytest.mark.parametrize(
    "bins, changes", [(600, {}), (600, DEAD), (1200, {})], ids=["20 keV", "zero efficiency", "10 keV"]
)
def test_empty_bins_tell_nothing_through_a_matrix(bins, changes):
    configs = [nf.load_config(PLAIN, EMPTY_ENDS | changes | own) for own in (as_matrix(bins), {})]
    found, built_in = (scenario(config, {}) for config in configs)
    model = found.model
    values, _ = displaced(model)
    for counts in (
        found.expected,
        model.data_sets[0].unoscillated(),
        model.sweep(values[0], INVERTED),
        *(model.predict(values, INVERTED, accuracy).counts for accuracy in Accuracy),
    ):
        assert counts.min() >= 0
    assert not changes or not found.expected[:19].any()
    for deviation in (-1, 0, 1):
        assert found.law.quantile(deviation) == pytest.approx(built_in.law.quantile(deviation), abs=0.1)
    errors = (nf.precision(config).tables["errors"]["relative_error"] for config in configs)
    np.testing.assert_allclose(*errors, rtol=0.01)
    engine = Engine(found, seed=2)
    toys = engine.run(range(4))
    assert not toys["failed"].any()
    assert toys["delta_chi2"][:4] == pytest.approx(engine.reference(range(4)), abs=0.05)
    error = 0.5 / np.sqrt(len(toys["delta_chi2"]))
    assert (toys["delta_chi2"] < built_in.law.quantile(0)).mean() == pytest.approx(0.5, abs=3.5 * error)


@pytest.mark.parametrize("side", ["truth", "fit"])
def test_a_matrix_on_one_side_agrees_with_its_gaussian_on_the_other(side):
    true = as_matrix(600) if side == "truth" else {FAR + "migration": None, FAR + "resolution.scale": 1}
    changes = {f"truth.{key}": value for key, value in true.items()} | (as_matrix(600) if side == "fit" else {})
    found, built_in = (scenario(PLAIN, EMPTY_ENDS | own) for own in (changes, {}))
    assert found.delta_chi2() == pytest.approx(built_in.delta_chi2(), rel=0.01)
    for deviation in (-1, 0, 1):
        assert found.law.quantile(deviation) == pytest.approx(built_in.law.quantile(deviation), abs=0.2)


def test_derivatives_in_empty_bins():
    covariance = {FAR + "covariance": EVERYTHING[FAR + "covariance"]}
    model = Experiment(nf.load_config(PLAIN, EMPTY_ENDS | as_matrix(480) | covariance))
    values, steps = displaced(model)
    jacobian = model.predict(values, NORMAL, derivatives=True).jacobian()[0]
    above, below = (model.predict(values + s * np.diag(steps), NORMAL).counts for s in (1e-4, -1e-4))
    empty = above[0] < 0.01
    np.testing.assert_allclose((jacobian * steps[:, None])[:, empty], (above - below)[:, empty] / 2e-4, atol=1e-7)


def test_a_matrix_puts_no_events_far_beyond_its_bins():
    edges = np.linspace(0.8, 12, 561)
    table = gaussian(600, 0.03)["probability"][50:, 40:]
    landed = landing(edges[10:], edges, table, is_whole=True)
    below = ndtr((0.7 - landed.centre_mev) / landed.width_mev)
    assert np.abs(landed.weights @ below).max() < 1e-5


def test_a_wrong_model_fits_badly_and_the_right_one_perfectly():
    for key, value in (
        (FAR + "migration", leakage(240)),
        (FAR + "resolution.tail", TAIL),
        (FAR + "efficiency_curve", CURVE),
    ):
        wrong, right = scenario("juno-2024", {f"truth.{key}": value}), scenario("juno-2024", {key: value})
        np.testing.assert_allclose(wrong.expected, right.expected)
        assert wrong.right.chi2[0] > 1 > 1e-6 > right.right.chi2[0]


def test_each_detector_has_its_own_response():
    plain, changed = (scenario("two-far-detectors", c) for c in ({}, {FAR + "migration": leakage(240, 0.3)}))
    for data_set, bins in zip(plain.model.data_sets, plain.model.bins, strict=True):
        assert np.allclose(plain.expected[bins], changed.expected[bins]) == (data_set.name != "far")


def test_a_fit_finds_the_truth_through_the_response():
    changes = {key: EVERYTHING[key] for key in list(EVERYTHING)[:3]}
    config = nf.load_config("juno-2024", changes)
    edges, counts = config.detectors["far"].bins.edges(), scenario("juno-2024", changes).expected
    np.savetxt("data.txt", np.c_[1000 * edges[:-1], 1000 * edges[1:], 0 * counts, counts])
    options = {"data": "data.txt", "asimov": True, "columns": ["e_low_kev", "e_high_kev", None, "counts"]}
    right, wrong = (nf.likelihood(each, **options) for each in (config, "juno-2024"))
    assert ((right.predict(right.start) - counts) ** 2 / counts).sum() < 1e-3
    assert wrong(wrong.best()) > 10
