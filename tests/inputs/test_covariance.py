"""Covariance matrices, against their twins among the other systematics and against a dense χ²."""

import numpy as np
import pytest

import nuforecast as nf
from designs import FAR, centres, correlated, delta_chi2, scenario
from nuforecast.analysis.engine import Engine
from nuforecast.config.files import reactor_table
from nuforecast.model.covariance import source_covariance
from nuforecast.model.experiment import Experiment

NORMAL, INVERTED = nf.Ordering
EDGES = np.linspace(0.8, 9, 411)
BARE = {"fit.systematics": ["source_shape", "bin_to_bin"], "reactors.bin_to_bin": None, "fit.free": ["dm2_32"]}


def modes(model):
    return sum("covariance.mode" in name for name in model.names)


@pytest.mark.parametrize("preset", ["juno-2024", "two-far-detectors"])
def test_rank_one_is_a_shape_error(preset):
    energy = np.linspace(1.8, 9, 60)
    error = 0.04 * np.sin(9 * energy)
    one = scenario(preset, {"reactors.covariance": {"energy_mev": energy, "covariance": np.outer(error, error)}})
    twin = delta_chi2(preset, {"reactors.shape_errors.twin": {"energy_mev": energy, "error": error}})
    assert modes(one.model) == 1
    assert one.delta_chi2() == pytest.approx(twin, rel=1e-3)
    assert delta_chi2(preset, {}) != pytest.approx(twin, rel=3e-3)


@pytest.mark.parametrize("axis", [{"edges_mev": EDGES}, {"energy_mev": centres(EDGES)}], ids=["bins", "centres"])
def test_a_diagonal_is_bin_to_bin_errors_and_adds_no_parameter(axis):
    error = 0.01 + 0.004 * centres(EDGES)
    diagonal = scenario("juno-2024", {FAR + "covariance": axis | {"covariance": np.diag(error**2)}})
    twin = {"energy_mev": centres(EDGES), "error": error, "width_mev": 0.02}
    assert modes(diagonal.model) == 0
    assert diagonal.delta_chi2() == pytest.approx(delta_chi2("juno-2024", {FAR + "bin_to_bin": twin}), rel=1e-5)
    assert diagonal.delta_chi2() < 0.97 * delta_chi2("juno-2024", {})


def dense_delta_chi2(forecast, covariance):
    """Gaussian, with |Δm²32| free. `covariance` is of the counts, besides that of counting."""
    best = forecast.best[INVERTED].values[0, 0]
    values = np.tile(forecast.model.nominal(INVERTED), (41, 1))
    values[:, 0] = best + np.linspace(-2e-6, 2e-6, 41)
    residuals = forecast.model.predict(values, INVERTED).counts - forecast.expected
    return (residuals @ np.linalg.inv(np.diag(forecast.expected) + covariance) * residuals).sum(axis=1).min()


@pytest.mark.parametrize(("length_mev", "most_modes"), [(np.inf, 2), (0.1, 410)])
def test_a_detectors_covariance_is_the_dense_one(length_mev, most_modes):
    energy = centres(EDGES)
    wave = 0.02 * np.sin(20 * np.log(energy))
    matrix = correlated(energy, 0.03, length_mev)["covariance"] + np.outer(wave, wave) + 0.02**2 * np.eye(410)
    forecast = scenario("juno-2024", BARE | {FAR + "covariance": {"edges_mev": EDGES, "covariance": matrix}})
    signal = forecast.model.asimov(NORMAL).parts[0].signal[0]
    covariance = matrix * np.outer(signal, signal)
    assert modes(forecast.model) <= most_modes
    assert forecast.delta_chi2() == pytest.approx(dense_delta_chi2(forecast, covariance), rel=0.005)
    assert forecast.delta_chi2() != pytest.approx(dense_delta_chi2(forecast, np.diag(covariance.diagonal())), rel=0.02)


def test_the_sources_covariance_is_the_dense_one():
    """The reference takes each energy's effect from a shape error of its own, and drops none."""
    energy = np.linspace(1.8, 9, 145)
    table = correlated(energy, 0.03, 0.2)
    forecast = scenario("juno-2024", BARE | {"reactors.covariance": table})
    hats = {f"hat{i}": {"energy_mev": energy, "error": 0.01 * row} for i, row in enumerate(np.eye(len(energy)))}
    model = Experiment(nf.load_config("juno-2024", BARE | {"reactors.shape_errors": hats, "fit.grid_refinement": 4}))
    effects = model.predict(model.nominal(NORMAL)[None], NORMAL, derivatives=True).jacobian()[0, 1:] / 0.01
    dense = dense_delta_chi2(forecast, effects.T @ table["covariance"] @ effects)
    assert forecast.delta_chi2() == pytest.approx(dense, rel=0.01)
    assert dense < 0.9 * delta_chi2("juno-2024", BARE)
    assert modes(forecast.model) < len(energy)


def test_modes_are_kept_for_their_effect_and_not_their_size():
    energy = np.array([1.8, 4, 8, 11.5, 12, 12.5])
    large_but_unseen, small = np.array([0, 0, 0, 0, 0.5, 0]), np.array([0.003, -0.003, 0.003, 0, 0, 0])
    matrix = np.outer(large_but_unseen, large_but_unseen) + np.outer(small, small)
    model = Experiment(
        nf.load_config("juno-2024", {"reactors.covariance": {"energy_mev": energy, "covariance": matrix}})
    )
    values = model.nominal(NORMAL)
    values[model.names.index("covariance.mode1")] = 1
    change = model.predict(values[None], NORMAL).counts / model.asimov(NORMAL).counts - 1
    assert modes(model) == 1
    assert np.abs(change).max() == pytest.approx(0.003, rel=0.1)


@pytest.mark.parametrize("owner", ["reactors.", FAR])
def test_toys_draw_the_covariance(owner):
    coarse = np.linspace(1, 9, 9)
    table = correlated(coarse, 0.05, 2)
    changes = BARE | {owner + "covariance": table, FAR + "bins": {"min_mev": 1.5, "max_mev": 6.5, "count": 5}}
    forecast = scenario("juno-2024", changes | {FAR + "backgrounds": None, FAR + "nonlinearity": None})
    engine = Engine(forecast, 1, "drawn-truth")
    counts = np.vstack([engine.sampler.block(i)[0].counts for i in range(8)])
    found = np.cov((counts / forecast.expected).T) - np.diag(1 / forecast.expected)
    # Averaging the source over a bin of 1 MeV lowers its variance by about a fifth.
    expected = table["covariance"][1:6, 1:6] if owner == FAR else None
    if expected is None:
        energy = np.linspace(1.5, 6.5, 500) + 0.79
        hats = np.array([np.interp(energy, coarse, row).reshape(5, -1).mean(axis=1) for row in np.eye(9)])
        expected = hats.T @ table["covariance"] @ hats
    np.testing.assert_allclose(found, expected, atol=0.15 * expected.max())


def test_huber_muellers_errors():
    config = nf.load_config(
        "juno-2024", {"reactors.covariance": "Huber-Mueller", "reactors.fission_fractions": {"u235": 1}}
    )
    table, errors = source_covariance(config.reactors), reactor_table("huber_mueller_errors").values
    matrix = table.matrix()
    assert matrix[20, 60] == pytest.approx(errors[0, 20] * errors[0, 60], rel=1e-6)
    assert matrix[20, 20] == pytest.approx(errors[0, 20] ** 2 + errors[4, 20] ** 2, rel=1e-6)
    assert config.to_dict()["reactors"]["covariance"] == "huber-mueller"


def test_daya_bays_measured_spectrum(published):
    """As docs/files.md describes it. The built-in flux is a smooth fit to the same numbers."""
    file = published / "spectra/DYB_unfolded_spectra_tot_U235_Pu239.txt"
    bins, whole = np.loadtxt(file, skiprows=67, max_rows=25), np.loadtxt(file, skiprows=95, max_rows=75)
    flux = {
        "file": file,
        "object": "Total",
        "columns": ["e_low_mev", "e_high_mev", "ibd_yield_1e43_cm2"],
        "extend": True,
    }
    relative = whole[50:, 50:] / np.outer(bins[:, 2], bins[:, 2])
    table = {"edges_mev": np.append(bins[:, 0], bins[-1, 1]), "covariance": relative}
    measured = scenario("juno-2024", {"reactors.flux": flux, "reactors.covariance": table})
    built_in = scenario("juno-2024", {})
    assert measured.expected.sum() == pytest.approx(built_in.expected.sum(), rel=0.01)
    assert 0.8 < measured.delta_chi2() / built_in.delta_chi2() < 1
    assert 15 < modes(measured.model) <= 25
