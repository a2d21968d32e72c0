"""The fast model, with its cores pooled or tabulated and its stages kept, against the exact one."""

import numpy as np
import pytest

import nuforecast as nf
from nuforecast.analysis.scenario import forecasts
from nuforecast.inference.protocol import Accuracy
from nuforecast.model import reuse
from nuforecast.model.experiment import Experiment
from nuforecast.model.survival import pooled, wave_table
from random_designs import design


def crowded(seed, changes=None):
    """Plants of unlike units, fuels and spreads."""
    rng = np.random.default_rng(seed)
    fuels = [None, {"u235": 0.52, "u238": 0.05, "pu239": 0.42, "pu241": 0.01}]
    cores = {
        f"plant{plant}-{unit}": {
            "power_gw": rng.uniform(0.5, 5),
            "baseline_km": km + rng.uniform(0, spread_km),
            "fission_fractions": fuels[rng.integers(2)],
        }
        for plant, (km, spread_km) in enumerate(zip(rng.uniform(20, 70, 2), rng.uniform(0.2, 1.2, 2), strict=True))
        for unit in range(12)
    }
    data = nf.load_config("one-core", {"fit.free": ["dm2_32", "sin2_theta13"], "exposure.years": 3}).to_dict()
    data["reactors"] |= {"cores": cores, "uncorrelated_error": 0.02}
    return Experiment(nf.load_config(data, changes))


def misfit(model, seed):
    """χ² between the fast and the exact counts, and the largest relative error of a derivative."""
    values = model.nominal(nf.Ordering.INVERTED)[None].copy()
    values[0, 0], values[0, 2:] = 3.2e-3, np.random.default_rng(seed).normal(size=values.shape[1] - 2)
    fast, exact = (model.predict(values, nf.Ordering.INVERTED, own, True) for own in (Accuracy.FAST, Accuracy.EXACT))
    errors = np.linalg.norm(fast.jacobian() - exact.jacobian(), axis=2) / np.linalg.norm(exact.jacobian(), axis=2)
    return ((fast.counts - exact.counts) ** 2 / exact.counts).sum(), errors.max()


@pytest.mark.parametrize("seed", range(6))
def test_pooled_cores_give_the_exact_counts(seed):
    model = crowded(seed)
    assert isinstance(model.data_sets[0].survivals.fastest, pooled.Pooled)
    chi2, derivative = misfit(model, seed)
    assert chi2 < 2e-5
    assert derivative < 5e-3


def test_too_few_stand_ins_would_show(monkeypatch):
    monkeypatch.setattr(pooled, "_TOLERANCE_CHI2", 10.0)
    assert misfit(crowded(0), 0)[0] > 1e-3


NO_RATES = {"reactors.uncorrelated_error": 0}


@pytest.mark.parametrize(
    "model",
    [
        lambda: crowded(3, NO_RATES),  # two fuels
        lambda: crowded(1, NO_RATES | {"oscillation.matter_density_g_cm3": 2.8}),
        lambda: crowded(2, NO_RATES | {"reactors.cores.far": {"power_gw": 200, "baseline_km": 2000}}),
        lambda: Experiment(
            nf.load_config("daya-bay-ii", {"fit.free": ["dm2_32", "sin2_theta13"], "exposure.years": 90})
        ),
    ],
)
def test_tabulated_waves_give_the_exact_counts(model):
    model = model()
    survivals = model.data_sets[0].survivals
    assert survivals.fastest is not survivals.pooled
    chi2, derivative = misfit(model, 0)
    assert chi2 < 2e-5
    assert derivative < 5e-3


def test_too_coarse_a_table_would_show(monkeypatch):
    monkeypatch.setattr(wave_table, "_TOLERANCE_CHI2", 1e3)
    monkeypatch.setattr(wave_table, "_STEP_RAD", 5)
    assert misfit(crowded(3, NO_RATES), 0)[0] > 1e-3


def test_the_order_of_a_timeline_counts_whatever_was_built_before():
    """Both tables give the other cores' load, and the later one wins."""
    tables = {
        name: {"loads": {"edges": [0, 6], "cores": {core: {"load_factor": [1]}}, "others": load}}
        for name, core, load in (("high", "taishan-1", 0.9), ("low", "taishan-2", 0.3))
    }
    configs = [nf.load_config("two-far-detectors", {"timeline": dict(own(tables.items()))}) for own in (iter, reversed)]
    low, high = (Experiment(config).asimov(nf.Ordering.NORMAL).parts[0].signal.sum() for config in configs)
    assert high > 1.5 * low


@pytest.mark.parametrize(
    ("change", "reused"),
    [
        ({"detectors.far.mean_baseline_km": 47}, 1),
        ({"detectors.tao.resolution.a": 0.03}, 1),
        ({"detectors.far.efficiency_error": 0}, 0),  # which moves the other's parameters
        ({"reactors.free_spectrum.step_mev": 0.3}, 0),
        ({"oscillation.sin2_theta13": 0.03}, 0),
        ({"shared.nonlinearity": None}, 0),
    ],
)
def test_a_kept_data_set_is_like_a_new_one(change, reused):
    def predictions(config):
        model = Experiment(config)
        nominal = model.nominal(nf.Ordering.NORMAL)
        moved = nominal + np.array([p.step for p in model.parameters]) * np.linspace(-1, 1, len(nominal))
        sweeps = [model.sweep(values, nf.Ordering.NORMAL) for values in (nominal, moved)]
        prediction = model.predict(moved[None], nf.Ordering.NORMAL, derivatives=True)
        return model.names, np.vstack([*sweeps, model.asimov(nf.Ordering.NORMAL).counts, prediction.jacobian()[0]])

    base = nf.load_config("juno-2024-tao", {"reactors.free_spectrum.step_mev": 0.4})
    predictions(base := nf.load_config(base, {"exposure.years": 5}))  # a first change also pins what rates scale with
    names, kept = predictions(config := nf.load_config(base, change))
    assert reuse._filled.cache_info().hits == reused
    reuse._filled.cache_clear()
    new_names, new = predictions(config)
    assert names == new_names
    np.testing.assert_array_equal(kept, new)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_rough_forecast_is_near_iminuit(seed):
    config = design(seed)
    exact, rough = (forecasts(config, rough=own)["normal"] for own in (False, True))
    normal, inverted = (exact.fit(ordering).chi2 for ordering in nf.Ordering)
    assert rough.delta_chi2() == pytest.approx(inverted - normal, abs=2e-3, rel=3e-4)


@pytest.mark.parametrize(
    "change",
    [
        {"detectors.far.light_yield_pe_mev": 400},
        {"detectors.far.resolution.b": 0.05},
        {"detectors.far.nonlinearity.curve": "none"},
        {"cross_section": "zeroth-order"},
        {"reactors.flux": "vogel-engel"},
    ],
)
def test_a_kept_background_is_not_used_for_another_design(change):
    before, after = (
        Experiment(nf.load_config("juno-2024", own)).data_sets[0].backgrounds["world_reactors"] for own in ({}, change)
    )
    assert not np.allclose(before, after, rtol=1e-4)
