"""What a measurement, an error or a rate belongs to, and so what it must and must not follow."""

import numpy as np
import pytest

import nuforecast as nf
from nuforecast.analysis.engine import Engine
from nuforecast.analysis.scenario import forecasts
from nuforecast.inference.protocol import Accuracy
from nuforecast.model.experiment import Experiment

FAR = "detectors.far."


def delta_chi2(preset, changes, truth="normal"):
    return forecasts(nf.load_config(preset, changes))[truth].delta_chi2()


@pytest.mark.parametrize("published", ["t2k-nova", "nova", "minos"])
def test_a_published_measurement_never_costs_sensitivity(published):
    for truth in nf.Ordering:
        alone, helped = (delta_chi2("juno-as-built", c, truth) for c in ({}, {"external.a": published}))
        assert truth.sign * helped >= truth.sign * alone > 0


def table(offset):
    values = np.linspace(1.5e-3, 3.5e-3, 81)
    curve = ((values - 2.4e-3) / 5e-5) ** 2
    return {
        "value": values.tolist(),
        "delta_chi2_normal": curve.tolist(),
        "delta_chi2_inverted": (curve + offset).tolist(),
    }


def test_a_tables_preference_is_no_sensitivity():
    level, offset = (
        delta_chi2("daya-bay-ii", {"external.a": {"measures": "dm2_mumu", "table": table(x)}}) for x in (0, 6)
    )
    assert offset == pytest.approx(level, abs=1e-3)


def test_toys_hold_past_data_fixed():
    def shifts(centre):
        config = nf.load_config("daya-bay-ii", {"external.a": {"published": "nova", "centre": centre}})
        return Engine(forecasts(config)["normal"], 1).sampler.block(0)[0].shifts

    assert np.ptp(shifts("published")) == 0 < np.ptp(shifts("truth"))


def test_one_measurement_counts_once():
    with pytest.raises(nf.InputError, match="count them twice"):
        nf.load_config("juno-2024", {"external.a": "nova", "external.b": "t2k-nova"})
    assert len(nf.load_config("daya-bay-ii", {"external.a": "nova", "external.b": "minos"}).external) == 2


def test_two_halves_are_the_whole():
    """With no error of the detector's own, nothing can tell them apart."""
    base = nf.load_config("juno-2013", {"exposure.years": 20, FAR + "efficiency_error": 0})
    far = base.to_dict()["detectors"]["far"]
    half = far | {"mass_kton": far["mass_kton"] / 2}
    whole = delta_chi2(base, {})
    assert delta_chi2(base, {"detectors.far": half, "detectors.twin": half}) == pytest.approx(whole, rel=1e-3)
    assert delta_chi2(base, {"reactors.bin_to_bin": None}) > 1.1 * whole


def test_a_copy_at_the_same_site_is_only_more_mass():
    config = nf.load_config("guangdong", {"exposure.years": 20, FAR + "bin_to_bin": {"error": 0.02, "width_mev": 0.03}})
    (here,) = config.detectors.values()
    place = {
        "latitude": (here.latitude_deg, here.latitude_deg + 1e-7),
        "longitude": (here.longitude_deg, here.longitude_deg + 1e-7),
    }
    added = nf.site(config, add="copy", points=3, workers=1, **place).to_frame()
    doubled = nf.sensitivity(nf.load_config(config, {"exposure.years": 40})).normal.delta_chi2
    assert added.query("truth == 'normal'")["delta_chi2"].max() == pytest.approx(doubled, rel=2e-3)


def test_neutrino_backgrounds_follow_the_efficiency():
    before, after = (
        nf.spectrum(nf.load_config("juno-2024", {FAR + "efficiency": e})).normal["far"].backgrounds
        for e in (0.82, 0.41)
    )
    for name, ratio in {"geoneutrinos": 0.5, "world_reactors": 0.5, "accidentals": 1}.items():
        assert sum(after[name]) == pytest.approx(ratio * sum(before[name]))


def test_a_rate_scanned_with_the_mass_still_scales():
    rate, protons = FAR + "backgrounds.geoneutrinos.rate_per_day", {FAR + "protons": [2.88e33]}
    alone, both = (nf.scan("juno-2024", vary, workers=1).to_frame() for vary in (protons, protons | {rate: [1.2]}))
    assert both["delta_chi2"].tolist() == pytest.approx(alone["delta_chi2"].tolist(), abs=1e-4)


def test_a_shared_rate_cannot_turn_negative_in_any_detector():
    def lowest(*errors):
        detectors = {
            f"d{i}": {
                "protons": 1e33,
                "resolution": {"a": 0.03},
                "backgrounds": {"li": {"shape": "li9_he8", "rate_per_day": 1, "rate_error": error}},
            }
            for i, error in enumerate(errors)
        }
        data = {"reactors": {"cores": {"a": {"power_gw": 30, "baseline_km": 53}}}, "exposure": {"years": 1}}
        chi2 = nf.likelihood(data | {"detectors": detectors, "shared": {"backgrounds": ["d0", "d1"]}})
        return chi2.bounds[-1, 0]

    assert lowest(0.2, 0.5) == lowest(0.5, 0.2) == -2


def test_drawn_truths_have_double_precision(monkeypatch):
    """Single precision differs between processors, and one changed count changes all after it."""
    sampler = Engine(forecasts(nf.load_config("juno-2024"))["normal"], 1, "drawn-truth").sampler
    usual, predict = sampler.block(0)[0].counts, Experiment.predict
    monkeypatch.setattr(Experiment, "predict", lambda self, x, ordering, _: predict(self, x, ordering, Accuracy.EXACT))
    np.testing.assert_array_equal(usual, sampler.block(0)[0].counts)
