"""The example probabilities against an independent program and their formulas, and their limits against papers."""

import numpy as np
import pandas as pd
import pytest
from scipy.constants import c, eV, hbar
from scipy.optimize import least_squares

import nuforecast as nf
from naive import DM2_21, S12, S13, TRUE_DM2_32, Naive
from naive_juno import deviance
from nuforecast.physics.oscillation import Mixing
from nuforecast.physics.survival_models import decay, sterile, wave_packet

ORDERINGS = {"NO": 2.453e-3, "IO": -2.546e-3}
ENERGY_MEV, BASELINE_KM = np.linspace(1.8, 10, 300), np.array([[0.044], [1.6], [52.5], [215]])
DECAY, WAVE_PACKET = "m3_over_tau3_ev_per_s", "inverse_width2_per_pm2"
# ħc is typed to ten digits in the package, and phases reach 800 rad.
ROUNDING = 1e-7


def vacuum(ordering):
    return Mixing(ORDERINGS[ordering], 7.53e-5, 0.307, 0.0218)


def survival_in_si(energy_mev, baseline_km, mixing, tau3_over_m3_s_per_ev=np.inf, width_m=np.inf):
    """Σij |Uei|² |Uej|² ai aj Dij cos(Δm²ij L / 2E) in vacuum, in joules, metres and seconds.

    a3 = exp(−m3 L / 2 τ3 E), and Dij = exp(−(L / Lc)²) with Lc = 4√2 E² σx / |Δm²ij|.
    """
    energy, length = energy_mev * 1e6 * eV, baseline_km * 1e3
    s12, s13 = mixing.sin2_theta12, mixing.sin2_theta13
    a3 = np.exp(-(length / c) / (2 * tau3_over_m3_s_per_ev / eV * energy))
    weights = [(1 - s13) * (1 - s12), (1 - s13) * s12, s13 * a3]
    masses2 = np.array([0, mixing.dm2_21_ev2, mixing.dm2_21_ev2 + mixing.dm2_32_ev2]) * eV**2
    total = 0
    for i, j in np.ndindex(3, 3):
        splitting = masses2[i] - masses2[j]
        coherence = np.exp(-((length * splitting / (4 * np.sqrt(2) * energy**2 * width_m)) ** 2))
        total = total + weights[i] * weights[j] * coherence * np.cos(splitting * length / (2 * energy * hbar * c))
    return total


@pytest.mark.parametrize("ordering", ORDERINGS)
def test_sterile_against_jaxnu(root, ordering):
    """The table's phases stay under 600 rad. Far faster wiggles are averaged on purpose."""
    table = pd.read_csv(root / "tests/data/survival_sterile.csv", comment="#")
    energy, baseline, s14, dm2_41 = table[["E_nu_MeV", "L_km", "sin2_theta14", "dm2_41_eV2"]].to_numpy().T
    ours = sterile(energy, baseline, vacuum(ordering), sin2_theta14=s14, dm2_41_ev2=dm2_41)
    np.testing.assert_allclose(ours, table[ordering], rtol=0, atol=1e-6)


@pytest.mark.parametrize("tau3_over_m3_s_per_ev", [np.inf, 7.5e-11, 1e-12])
@pytest.mark.parametrize("ordering", ORDERINGS)
def test_decay_against_its_formula(ordering, tau3_over_m3_s_per_ev):
    where = ENERGY_MEV, BASELINE_KM, vacuum(ordering)
    ours = decay(*where, m3_over_tau3_ev_per_s=1 / tau3_over_m3_s_per_ev)
    np.testing.assert_allclose(ours, survival_in_si(*where, tau3_over_m3_s_per_ev), rtol=0, atol=ROUNDING)


@pytest.mark.parametrize("width_pm", [np.inf, 2.3, 0.1])
@pytest.mark.parametrize("ordering", ORDERINGS)
def test_wave_packet_against_its_formula(ordering, width_pm):
    where = ENERGY_MEV, BASELINE_KM, vacuum(ordering)
    ours = wave_packet(*where, inverse_width2_per_pm2=width_pm**-2)
    np.testing.assert_allclose(ours, survival_in_si(*where, width_m=width_pm * 1e-12), rtol=0, atol=ROUNDING)


def upper_limit(preset, changes, parameter):
    """At 95%, if the ordering is normal."""
    ((low, high),) = nf.profile(nf.load_config(preset, changes), parameter).normal.intervals["95"]
    assert low == 0
    return high


@pytest.mark.parametrize(
    ("model", "parameter", "in_si"),
    [
        ("decay", DECAY, lambda limit: {"tau3_over_m3_s_per_ev": 1 / limit}),
        ("wave-packet", WAVE_PACKET, lambda limit: {"width_m": 1e-12 / np.sqrt(limit)}),
    ],
    ids=["decay", "wave-packet"],
)
def test_a_naive_fit_at_the_limit_is_excluded_at_95_percent(model, parameter, in_si):
    changes = {
        "oscillation.model": model,
        "fit.free": ["dm2_32", "dm2_21", "sin2_theta12", "sin2_theta13"],
        "external.theta13": {"measures": "sin2_theta13", "error": 0.001},
    }
    at_limit = in_si(upper_limit("daya-bay-ii", changes, parameter))
    naive, truth = Naive(points=900), np.array([TRUE_DM2_32["normal"], DM2_21, S12, S13])
    data = naive.counts(*truth)

    def residuals(factors):
        mixing = Mixing(*factors * truth)
        surviving = survival_in_si(naive.energy, naive.baseline_km, mixing, **at_limit)
        expected = naive.response @ (naive.events * surviving).sum(axis=0)
        return [*deviance(data, expected), (mixing.sin2_theta13 - S13) / 0.001]

    assert 2 * least_squares(residuals, np.ones(4)).cost == pytest.approx(3.8415, abs=0.01)


def test_decay_limit_against_the_published_one():
    """τ3/m3 > 7.5e-11 s/eV from 100 kton years, arXiv:1506.02314: the JUNO of its day for five full years.

    The limit rests on the error of sin²θ13, and we have not checked the paper's. The preset's 10% gives 6.8e-11,
    and today's ± 0.0007 gives 8.8e-11, which is 17% above the published limit.
    """
    changes = {
        "oscillation.model": "decay",
        "exposure": {"years": 5, "live_days_per_year": 365.25},
        "detectors.far.efficiency": 1,
    }
    todays_theta13 = {"external.theta13": {"relative_error": None, "error": 0.0007}}
    then, today = (1 / upper_limit("juno-2013", changes | theta13, DECAY) for theta13 in ({}, todays_theta13))
    assert then == pytest.approx(7.5e-11, rel=0.15, abs=0)
    assert then < 7.5e-11 < today


def test_wave_packet_limit_against_the_published_one():
    """σx > 2.3 pm from six years, as recalled from arXiv:2112.14450, with the same allowance as the decay limit."""
    limit = upper_limit("juno-2024", {"oscillation.model": "wave-packet", "exposure.years": 6}, WAVE_PACKET)
    assert 1 / np.sqrt(limit) == pytest.approx(2.3, rel=0.15)
