"""Data fits where χ² is not one parabola, or the outside measurement is awkward."""

import numpy as np
import pandas as pd
import pytest

import nuforecast as nf


@pytest.fixture
def cases(root):
    return root / "tests/data/cases"


def asimov(config):
    far = nf.spectrum(config).normal["far"]
    edges = np.array(far.edges_mev)
    return pd.DataFrame(
        {"e_low_mev": edges[:-1], "e_high_mev": edges[1:], "counts": np.add(far.signal, far.background)}
    )


def test_a_splitting_needs_its_measured_value():
    config = nf.load_config("daya-bay-ii-nova", {"detectors.far.bins.axis": "visible"})
    data = asimov(config)
    (name,) = config.external
    with pytest.raises(nf.InputError, match=f"external.{name}.value"):
        nf.fit(config, data, toys=0, asimov=True)
    mixing = config.oscillation
    # Eq. 3 of arXiv:1305.5150 at δ = 90°.
    measured = mixing.normal.dm2_32_ev2 + mixing.sin2_theta12 * mixing.dm2_21_ev2
    fitted = nf.fit(nf.load_config(config, {f"external.{name}.value": measured}), data, toys=0, asimov=True)
    assert fitted.delta_chi2 == pytest.approx(nf.sensitivity(config).normal.delta_chi2, abs=0.01)


def test_a_tables_offset_is_no_incompatibility():
    values = np.linspace(1.5e-3, 3.5e-3, 81)
    curve = ((values - 2.4e-3) / 2e-4) ** 2
    config = nf.load_config("daya-bay-ii", {"detectors.far.bins.axis": "visible"})
    sigmas = []
    for offset in (0, -9):
        table = {
            "value": values.tolist(),
            "delta_chi2_normal": (curve + 9).tolist(),
            "delta_chi2_inverted": (curve + 9 + offset).tolist(),
        }
        fitted = nf.fit(
            nf.load_config(config, {"external.a": {"measures": "dm2_mumu", "table": table}}),
            asimov(config),
            toys=0,
            asimov=True,
        )
        sigmas.append([fitted[ordering].incompatibility_sigma for ordering in nf.Ordering])
    assert sigmas[1] == pytest.approx(sigmas[0], abs=0.02)


def test_an_error_that_ends_at_a_bound_is_a_limit(cases, cli):
    files = cases / "fit-errors/few-events.yaml", cases / "fit-errors/few-events.csv"
    normal = nf.fit(*files, toys=0).normal
    assert normal.minos["sin2_theta12"][1] is None and normal.minos_bounds["sin2_theta12"][1] == 0.5
    assert ">" in cli("fit", files[0], "--data", files[1], "--toys", 0).stdout


def test_the_solar_splitting_is_searched_globally(cases):
    normal = nf.fit(cases / "fit-errors/far-start.yaml", cases / "fit-errors/far.csv", toys=0).normal
    assert (normal.values.dm2_21_ev2, normal.errors.dm2_21_ev2) == pytest.approx((7.63e-5, 0.09e-5), abs=6e-8)
    assert normal.chi2 == pytest.approx(9.0, abs=0.05)


def test_a_better_minimum_outside_the_window_is_reported():
    config = nf.load_config("daya-bay-ii", {"detectors.far.bins.axis": "visible"})
    data = asimov(nf.load_config(config, {"oscillation.normal.dm2_32_ev2": 3.8e-3, "fit.dm2_window_ev2": [2e-3, 4e-3]}))
    outside = nf.fit(config, data, toys=0, asimov=True).normal.better_outside
    assert (outside.dm2_32_ev2, outside.chi2) == pytest.approx((3.8e-3, 0), abs=1e-3, rel=1e-4)
    assert nf.fit(config, asimov(config), toys=0, asimov=True).normal.better_outside is None


@pytest.mark.parametrize("seed", [1, 4])
def test_a_long_baselines_own_mocks_fit(cases, seed):
    config = cases / "statistics/long-baseline.yaml"
    normal = nf.fit(config, nf.spectrum(config, fluctuate=True, seed=seed).tables["measured-normal"], toys=0).normal
    assert normal.values.dm2_21_ev2 == pytest.approx(7.53e-5, abs=4 * normal.errors.dm2_21_ev2)
