"""The model and the minimisers against brute force."""

import numpy as np
import pytest
from iminuit import Minuit
from scipy.special import ndtr

import nuforecast as nf
from naive import BASELINE_KM, DM2_21, S12, S13, TRUE_DM2_32, Naive, poisson
from nuforecast.analysis.engine import Engine
from nuforecast.analysis.scenario import forecasts
from nuforecast.model.experiment import Experiment
from nuforecast.physics import constants, cross_section, flux, oscillation

FAR = "detectors.far."


@pytest.mark.parametrize("truth", TRUE_DM2_32)
def test_spectrum(truth):
    np.testing.assert_allclose(
        nf.spectrum("daya-bay-ii")[truth].far.signal, Naive().counts(TRUE_DM2_32[truth]), rtol=2e-5
    )


@pytest.mark.parametrize(
    ("resolution", "baseline_km", "bins"),
    [(0.01, 20, 1000), (0.01, 300, 1000), (0.05, 20, 50), (0.05, 300, 200), (0.01, 52, 50), (0.02, 130, 400)],
)
def test_delta_chi2_is_converged_in_the_energy_grid(resolution, baseline_km, bins):
    changes = {FAR + "resolution.a": resolution, FAR + "mean_baseline_km": baseline_km, FAR + "bins.count": bins}
    naive = Naive(resolution, bins, [baseline_km], [36], points=6000)
    expected = naive.least_chi2(naive.counts(TRUE_DM2_32["normal"]), -1)
    assert nf.sensitivity(nf.load_config("one-core", changes)).normal.delta_chi2 == pytest.approx(
        expected, rel=2e-3, abs=1e-3
    )


@pytest.mark.parametrize("years", [6, 0.05])
def test_toys_with_an_external_measurement(years):
    """At 18 days the best minimum jumps between basins, and bins are empty."""
    scenario = forecasts(nf.load_config("daya-bay-ii-minos", {"exposure.years": years}))["normal"]
    engine, naive = Engine(scenario, seed=5), Naive(points=900)
    naive.events *= years / 6
    true = TRUE_DM2_32["normal"] + S12 * DM2_21
    for index, batched in enumerate(engine.run([0])["delta_chi2"][:3]):
        toy = engine.toy(index)

        def penalty(dm2_32, measured=true + toy.shifts[0, 0]):
            return ((abs(dm2_32 + S12 * DM2_21) - measured) / (0.04 * true)) ** 2

        inverted, normal = (naive.least_chi2(toy.counts[0], sign, penalty) for sign in (-1, 1))
        assert batched == pytest.approx(inverted - normal, abs=0.01)


def test_five_parameters_against_plain_migrad_and_hesse():
    changes = {"fit.free": ["dm2_32", "dm2_21", "sin2_theta12", "sin2_theta13"], "reactors.correlated_error": 0.02}
    config, naive = nf.load_config("daya-bay-ii", changes), Naive(points=900)
    data = naive.counts(TRUE_DM2_32["normal"])

    def chi2(dm2_32, dm2_21, s12, s13, pull):
        return poisson(data, np.exp(0.02 * pull) * naive.counts(dm2_32 * 1e-3, dm2_21 * 1e-5, s12, s13)) + pull**2

    fits = [Minuit(chi2, start, DM2_21 * 1e5, S12, S13, 0) for start in (2.3923, -2.51)]
    for fit in fits:
        fit.errors = 0.004, 0.01, 0.001, 0.002, 0.3
        fit.tol, fit.strategy = 1e-3, 2
        fit.migrad().hesse()
    assert nf.sensitivity(config).normal.delta_chi2 == pytest.approx(fits[1].fval, abs=0.005)
    errors = nf.precision(config).normal
    ours = errors.dm2_32_ev2 * 1e3, errors.dm2_21_ev2 * 1e5, errors.sin2_theta12, errors.sin2_theta13
    assert ours == pytest.approx(fits[0].errors[:4], rel=0.005)


def test_recoil_and_matter_against_a_double_integral():
    """Over energy and angle, with the positron's energy at each angle, in place of its mean and variance."""
    changes = {"cross_section": "vogel-beacom", "oscillation.matter_density_g_cm3": 2.6, FAR + "resolution.a": 0.02}
    config = nf.load_config("one-core", changes)
    root = (np.arange(1500) + 0.5) / 1500 * 2.7
    energy, weight = 1.80607 + root**2, 2 * root * (root[1] - root[0])
    interaction = cross_section.vogel_beacom(energy)
    per_fission = np.array([0.58, 0.07, 0.30, 0.05]) @ flux.vogel_engel(energy)
    events = (
        weight
        * per_fission
        * interaction.total_cm2
        * oscillation.three_flavour(energy, 52.5, config.oscillation.mixing(nf.Ordering.NORMAL))
    )
    # The angular distribution is nearly flat, so the deposits fill a range of ± Eν pe / M about their mean.
    momentum = np.sqrt((energy - 1.2933) ** 2 - constants.ELECTRON_MASS_MEV**2)
    edges, expected = np.linspace(1.8, 8, 201) - 0.782, np.zeros(200)
    for cos, share in zip(*np.polynomial.legendre.leggauss(12), strict=True):
        deposit = interaction.deposit_mev + energy * momentum / 938.9 * cos
        expected += (
            share
            * np.diff(ndtr((edges[:, None] - deposit) / (0.02 * np.sqrt(interaction.deposit_mev))), axis=0)
            @ events
        )
    ours = Experiment(config).asimov(nf.Ordering.NORMAL).counts[0]
    np.testing.assert_allclose(ours / ours.sum(), expected / expected.sum(), rtol=1e-4)


def test_moving_the_baseline_keeps_the_spread_and_the_remote_cores():
    layout = Experiment(nf.load_config("daya-bay-ii", {FAR + "mean_baseline_km": 30})).data_sets[0].layout
    assert np.average(layout.baseline_km[:10], weights=layout.power_gw[:10]) == pytest.approx(30)
    assert np.diff(layout.baseline_km[:10]) == pytest.approx(np.diff(BASELINE_KM[:10]))
    assert layout.baseline_km[10:].tolist() == [215, 265]


def test_flux_fine_structure_is_resolved(published, tmp_path):
    """Dwyer and Langford's 1 keV spectra, against a plain sum over their own points."""
    energy, *per_kev = np.loadtxt(published / "spectra/antineutrinoSpectra_DwyerLangford_1keV_v0.txt", unpack=True)
    total = np.array([0.58, 0.07, 0.30, 0.05]) @ per_kev * 1e3
    np.savetxt("flux.txt", np.column_stack([energy, total]), header="energy_mev flux")
    naive = Naive(points=30_000)
    naive.events *= np.interp(naive.energy, energy, total) / (
        np.array([0.58, 0.07, 0.30, 0.05]) @ flux.vogel_engel(naive.energy)
    )
    ours = nf.spectrum(nf.load_config("daya-bay-ii", {"truth.reactors.flux": "flux.txt"})).normal.far.signal
    np.testing.assert_allclose(ours, naive.counts(TRUE_DM2_32["normal"]), rtol=5e-4)
