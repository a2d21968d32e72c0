"""The fast model, with its cores pooled and its stages kept, against the exact one."""

import numpy as np
import pytest

import nuforecast as nf
from nuforecast.inference.protocol import Accuracy
from nuforecast.model.experiment import Experiment
from nuforecast.model.survival import pooled


def crowded(seed):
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
    return Experiment(nf.load_config(data))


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
