"""JUNO's and TAO's systematics against brute force, and proof that the comparison misses none of them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import naive_juno
import nuforecast as nf
from naive_juno import FAR, SPLINE_NAMES, TAO, NaiveJuno
from nuforecast.config.schema.config import Config
from nuforecast.model import bin_errors
from nuforecast.model.nuisances import Registry
from nuforecast.model.survival import oscillator

pytestmark = pytest.mark.xdist_group("naive_juno")  # so that the caches below are filled once

# The package takes the recoil's spread for a Gaussian, which docs/physics.md says is good to 1e-4 of the counts.
COUNTS = 1e-4
# χ² is quadratic in the counts.
CHI2 = 2 * COUNTS
# The spread is really a box of half-width h. That changes a feature as narrow as the response, σ, by (h/σ)⁴ / 60 of
# its height, which comes to 1% in TAO at 8 MeV.
CHANGE = 0.01
# The package's matter effect is good to 1e-6 in the probability; the density's error is 6% of that effect.
LEAST_CHANGE = 1e-6 * 0.15 / 2.45
# Δχ² is promised to this much on the default energy grid. The tolerances above are for a converged one.
DELTA_CHI2 = 0.01

JUNO, WITH_TAO = "juno-2024", "juno-2024-tao"
SHARED_FLUX_ERROR = "shared-flux-error"  # neither preset has two detectors that see the source's bin-to-bin error
DESIGNS = [JUNO, WITH_TAO, SHARED_FLUX_ERROR]


@cache
def config(design, grid_refinement=4):
    changes = {"fit.grid_refinement": grid_refinement}
    if design != SHARED_FLUX_ERROR:
        return nf.load_config(design, changes)
    flux_error = config(JUNO).to_dict()["reactors"]["bin_to_bin"]
    return nf.load_config(WITH_TAO, changes | {"reactors.free_spectrum": None, "reactors.bin_to_bin": flux_error})


@cache
def naive(design):
    detectors, spectra = [FAR] if design == JUNO else [FAR, TAO], nf.spectrum(config(design)).normal
    backgrounds = {
        d.name: {name: np.array(spectra[d.name].backgrounds[name]) for name in d.backgrounds} for d in detectors
    }
    return NaiveJuno(detectors, backgrounds, free_spectrum=design == WITH_TAO)


@cache
def naive_change(design, name):
    model = naive(design)
    return model.predict(model.nominal("normal") | {name: 1}, "normal") - model.asimov["normal"]


def by_name(chi2, values):
    return dict(zip(chi2.names, values, strict=True))


def compare_names(chi2, design):
    assert sorted(chi2.names) == sorted(naive(design).names), "the parameters differ"


def compare_changes(chi2, design):
    """In each detector, so that one in which a nuisance has no business is seen to stay put."""
    model, nominal = naive(design), chi2.predict()
    for name in model.nuisances:
        change, expected = chi2.predict({name: 1}) - nominal, naive_change(design, name)
        allowed = CHANGE * np.abs(expected).max(axis=1, keepdims=True) + LEAST_CHANGE * model.asimov["normal"]
        assert (np.abs(change.reshape(expected.shape) - expected) <= allowed).all(), f"the change under {name} differs"


def compare_counting(chi2, design):
    """Doubling a background puts the misfit where its own bin-to-bin error counts most. θ13 meets its constraint."""
    model = naive(design)
    moves = {f"{d.name}.background.{b}": 1 / error for d in model.detectors for b, (error, _) in d.backgrounds.items()}
    for name, value in (moves | {"reactor_rate": 1, "sin2_theta13": 0.0225}).items():
        penalty = value**2 if name in model.pulls else 0  # it would swamp the counts' part
        expected = model.chi2(model.nominal("normal") | {name: value}, "normal", "normal")
        assert chi2({name: value}) - penalty == pytest.approx(expected - penalty, rel=CHI2), f"χ² under {name} differs"


COMPARISONS = [compare_names, compare_changes, compare_counting]


def test_the_naive_cross_section_is_the_tabulated_one(root):
    """From 2 MeV, where every angle is open."""
    table = pd.read_csv(root / "tests/data/ibd_vogel_beacom.csv", comment="#").query("E_nu_MeV >= 2")
    _, per_cos = naive_juno.inverse_beta_decay(table.E_nu_MeV.to_numpy())
    np.testing.assert_allclose((per_cos * naive_juno.COS_STEP).sum(axis=0), table.sigma_cm2, rtol=1e-6)


@pytest.mark.parametrize("ordering", ["normal", "inverted"])
@pytest.mark.parametrize("design", DESIGNS)
def test_nominal_prediction(design, ordering):
    chi2, model = nf.likelihood(config(design), ordering=ordering, truth=ordering), naive(design)
    assert by_name(chi2, chi2.start) == pytest.approx(model.nominal(ordering), rel=1e-12)
    np.testing.assert_allclose(chi2.predict(), model.asimov[ordering].ravel(), rtol=COUNTS)
    np.testing.assert_allclose(chi2.counts, model.asimov[ordering].ravel(), rtol=COUNTS)


@pytest.mark.parametrize("design", DESIGNS)
def test_no_fit_could_tell_the_default_grid_from_a_converged_one(design):
    """The default grid steps over kinks in the tables, which moves single bins by up to 3e-4."""
    model = naive(design)
    data, counts = model.asimov["normal"], nf.likelihood(config(design, grid_refinement=1)).counts
    pulls, expected = model.fit_bin_pulls(data, counts.reshape(data.shape))
    assert (naive_juno.deviance(data, expected) ** 2).sum() + (pulls**2).sum() < DELTA_CHI2


@pytest.mark.parametrize("compare", COMPARISONS)
@pytest.mark.parametrize("design", DESIGNS)
def test_each_systematic_by_itself(design, compare):
    compare(nf.likelihood(config(design)), design)


@pytest.mark.parametrize("ordering", ["normal", "inverted"])
@pytest.mark.parametrize("design", DESIGNS)
def test_chi2_at_random_points(design, ordering):
    chi2, random = nf.likelihood(config(design), ordering=ordering, truth="normal"), np.random.default_rng(1)
    for point in random.normal(chi2.start, chi2.steps, (3, len(chi2.names))).clip(*chi2.bounds.T):
        assert chi2(point) == pytest.approx(naive(design).chi2(by_name(chi2, point), ordering, "normal"), rel=CHI2)


@pytest.mark.parametrize(("truth", "wrong"), [("normal", "inverted"), ("inverted", "normal")])
@pytest.mark.parametrize("design", DESIGNS)
def test_delta_chi2_is_the_naive_minimum(design, truth, wrong):
    """On the default grid. The true ordering fits its own Asimov data perfectly, so Δχ² is the wrong one's χ²."""
    shipped, model = config(design, grid_refinement=1), naive(design)
    chi2 = nf.likelihood(shipped, ordering=wrong, truth=truth)
    best = by_name(chi2, chi2.best())
    residuals = model.residuals(best, wrong, truth)
    assert chi2(best) == pytest.approx(residuals @ residuals, abs=DELTA_CHI2)

    # The gradient vanishes, in the only units that matter: a Newton step along it would gain next to nothing.
    jacobian = model.jacobian(best, wrong, truth, by_name(chi2, chi2.steps))
    gain = ((jacobian @ np.linalg.lstsq(jacobian, residuals)[0]) ** 2).sum()
    assert gain < DELTA_CHI2 / 10

    least = (residuals @ residuals - gain) * (1 if truth == "normal" else -1)
    assert nf.sensitivity(shipped)[truth].delta_chi2 == pytest.approx(least, abs=DELTA_CHI2)


# Each function below breaks the package, and not its config. It drops something, or else keeps it to no effect.


def nuisance(prefix, detector=None):
    def sabotage(monkeypatch, config, drop):
        modes = Registry.modes

        def broken(systematic):
            if not systematic.name.startswith(prefix) or systematic.detector != detector:
                return systematic
            return replace(systematic, error=0) if drop else replace(systematic, shape=0 * systematic.shape)

        monkeypatch.setattr(Registry, "modes", lambda self, each, size: modes(self, map(broken, each), size))

    return sabotage


def matter_density(monkeypatch, config, drop):
    if drop:
        monkeypatch.setattr(Config, "profiles", lambda self, group: group != "matter_density")
    else:
        mixing = oscillator.Mixing
        monkeypatch.setattr(oscillator, "Mixing", lambda **fields: mixing(**fields | {"matter_density_g_cm3": 2.45}))


def theta13_constraint(monkeypatch, config, drop):
    if drop:
        build = oscillator.Oscillator.__init__

        def without_externals(self, *arguments):
            build(self, *arguments)
            self.externals = {}

        monkeypatch.setattr(oscillator.Oscillator, "__init__", without_externals)
    else:
        monkeypatch.setattr(oscillator, "observed", lambda *_: 0.0218)


def bin_to_bin(detector=None, background=None):
    def sabotage(monkeypatch, config, drop):
        target = (config.detectors[detector].backgrounds[background] if detector else config.reactors).bin_to_bin
        in_bins, errors = type(target).in_bins, bin_errors._errors
        monkeypatch.setattr(type(target), "in_bins", lambda self, edges: in_bins(self, edges) * (self is not target))
        if drop:
            monkeypatch.setattr(bin_errors, "_errors", lambda *given: (e for e in errors(*given) if e.counts.any()))

    return sabotage


def shared_nonlinearity(monkeypatch, config, drop):
    """Each detector gets its own pulls; or the shared ones reach the far detector only."""
    if drop:
        monkeypatch.setattr(Config, "sharing", lambda self, group: ())
    else:
        nuisance("nonlinearity", "tao")(monkeypatch, config, drop=False)


def shared_flux_error(monkeypatch, config, drop):
    """Likewise."""
    errors = bin_errors._errors

    def broken(error):
        if not error.owner:
            return error
        return replace(error, owner=None) if drop else replace(error, counts=error.counts * (error.data_set == 0))

    monkeypatch.setattr(bin_errors, "_errors", lambda *given: map(broken, errors(*given)))


CORES = [f"core.{core}" for core in naive_juno.POWER_GW]
SOURCE_PULLS = ["reactor_rate", "non_equilibrium", "spent_fuel", "core", *CORES]
FAR_PULLS = ["efficiency", *(f"nonlinearity.pull{i}" for i in range(4)), *(f"resolution.{term}" for term in "abc")]
FAR_PULLS += [f"background.{name}" for name in FAR.backgrounds]
TAO_PULLS = ["efficiency", "energy_scale", *(f"background.{name}" for name in TAO.backgrounds)]
SABOTAGES = {
    "matter_density": (JUNO, matter_density),
    "theta13_constraint": (JUNO, theta13_constraint),
    **{name: (JUNO, nuisance(name)) for name in SOURCE_PULLS},
    **{f"far.{name}": (JUNO, nuisance(name, "far")) for name in FAR_PULLS},
    **{f"tao.{name}": (WITH_TAO, nuisance(name, "tao")) for name in TAO_PULLS},
    **{name: (WITH_TAO, nuisance(name)) for name in ("spectrum", SPLINE_NAMES[0], SPLINE_NAMES[-1])},
    "reactors.bin_to_bin": (JUNO, bin_to_bin()),
    **{
        f"{detector.name}.{name}.bin_to_bin": (WITH_TAO, bin_to_bin(detector.name, name))
        for detector in (FAR, TAO)
        for name, (_, error) in detector.backgrounds.items()
        if error
    },
    "shared_nonlinearity": (WITH_TAO, shared_nonlinearity),
    "shared_flux_error": (SHARED_FLUX_ERROR, shared_flux_error),
}
# The package has pulls for all cores or for none, so they can only be dropped together.
DROPPED = [pytest.param(name, True, id=f"{name} dropped") for name in SABOTAGES if name not in CORES]
WITHOUT_EFFECT = [pytest.param(name, False, id=f"{name} without effect") for name in SABOTAGES]


@pytest.mark.parametrize(("systematic", "drop"), DROPPED + WITHOUT_EFFECT)
def test_switching_off_a_systematic_fails_the_comparison(systematic, drop, monkeypatch):
    design, sabotage = SABOTAGES[systematic]
    naive(design)  # takes its background shapes while the package is whole
    sabotage(monkeypatch, config(design), drop)
    chi2 = nf.likelihood(config(design))
    if not drop:
        compare_names(chi2, design)
    with pytest.raises(AssertionError, match="differ"):
        for compare in COMPARISONS:
            compare(chi2, design)
