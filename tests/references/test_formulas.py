"""The paper's formulas against its worked values, and against the formulas as printed at 600 digits."""

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nuforecast as nf
from nuforecast.inference.likelihood.statistics import POISSON

sig = nf.significance


def test_worked_values():
    result = nf.convert(9)
    assert (round(100 * result.p_success, 1), round(100 * result.p_median, 1)) == (93.3, 98.9)
    assert (round(result.sigma_median, 1), round(result.sigma_median_two_sided, 1)) == (2.3, 2.5)
    assert round(100 * result.p_wilks, 2) == 0.13
    assert (result.sqrt_delta_chi2, result.width) == (3, 6)
    assert sig.incompatibility([16, 0], -16) == pytest.approx([4, 2])
    assert sig.sigma_median([11, 20, 17]).round(1).tolist() == [2.6, 3.9, 3.5]


@pytest.mark.parametrize("x", [0.01, 1, 9, 75, 400, 2000])
@pytest.mark.parametrize("b", [0.5, 0.1, 0.9])
def test_against_the_printed_formulas(x, b):
    with mp.workdps(600):
        odds = (1 / mp.mpf(b) - 1) * mp.exp(-mp.mpf(x) / 2)
        # Eqs. 12 and 14, read from σ to probability, where erfc keeps every digit.
        one_sided = mp.erfc(mp.mpf(float(sig.sigma_median(x, b))) / mp.sqrt(2)) / 2
        two_sided = mp.erfc(mp.mpf(float(sig.sigma_median(x, b, two_sided=True))) / mp.sqrt(2))
        assert float(one_sided * (1 + odds) / odds) == pytest.approx(1, rel=1e-8)
        assert float(two_sided * (1 + odds) / odds) == pytest.approx(1, rel=1e-8)
        assert sig.posterior(x, b) == pytest.approx(float(1 / (1 + odds)))
        assert sig.p_failure(x) / float((1 - mp.erf(mp.sqrt(mp.mpf(x) / 8))) / 2) == pytest.approx(1)


@pytest.mark.parametrize(("x", "s"), [(9, 1), (9, 3), (20, 5), (100, 9), (1000, 30), (4, 8)])
def test_eq_16(x, s):
    with mp.workdps(600):
        printed = (1 + mp.erf((x - 4 * mp.atanh(mp.erf(s / mp.sqrt(2)))) / mp.sqrt(8 * x))) / 2
    assert sig.p_reach(x, s) / float(printed) == pytest.approx(1)


@given(st.floats(0.01, 1e6), st.floats(0.01, 0.99), st.booleans())
def test_the_median_experiment_reaches_the_median_sigma_half_the_time(x, prior, two_sided):
    sigma = sig.sigma_median(x, prior, two_sided)
    assert sig.p_reach(x, sigma, prior, two_sided) == pytest.approx(0.5, abs=1e-6)
    assert sig.probability_of_sigma(sigma, two_sided) == pytest.approx(sig.posterior(x, prior))


def test_arrays_stay_finite():
    x = np.array([[0, 1e-300], [1e4, 1e300]])
    for values in (sig.sigma_median(x), sig.sigma_median(x, two_sided=True), sig.p_reach(x, 3), sig.p_success(x)):
        assert values.shape == (2, 2)
        assert np.isfinite(values).all()


def test_a_prior_for_normal_counts_against_inverted():
    assert nf.convert(-9, prior=0.8).sigma_median == pytest.approx(nf.convert(9, prior=0.2).sigma_median)


def test_frequentist_measures_of_blennow_et_al():
    assert sig.frequentist_sigma(16, 16, [-1, 0, 2]) == pytest.approx([3, 4, 6])
    assert sig.crossing_sigma(16, 16) == pytest.approx(2)


@pytest.mark.parametrize("mu", [1e-9, 0.3, 20, 1e3, 1e5])
def test_poissons_chi2_keeps_its_digits_in_single_precision(mu):
    counts = np.unique(np.maximum(np.round(mu + np.linspace(-4, 4, 9) * max(mu**0.5, 1)), 0))
    with mp.workdps(40):
        exact = [float(2 * (mp.mpf(mu) - n + (n * mp.log(mp.mpf(n) / mu) if n else 0))) for n in counts.tolist()]
    np.testing.assert_allclose(POISSON.chi2(counts, np.array([mu])), exact, rtol=1e-11, atol=1e-11)
    np.testing.assert_allclose(POISSON.chi2(counts, np.array([mu]), np.float32), exact, rtol=5e-5, atol=1e-6)
