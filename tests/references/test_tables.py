"""The physics functions against tables from independent programs. Each tolerance is the table's own."""

import numpy as np
import pandas as pd
import pytest

import nuforecast as nf
from nuforecast.config.files import reactor_table
from nuforecast.physics import backgrounds, cross_section, flux
from nuforecast.physics.geometry import chord_km
from nuforecast.physics.oscillation import Mixing, three_flavour

ORDERINGS = {"NO": 2.453e-3, "IO": -2.546e-3}


@pytest.fixture
def table(root):
    return lambda name: pd.read_csv(root / "tests/data" / f"{name}.csv", comment="#")


@pytest.mark.parametrize("ordering", ORDERINGS)
@pytest.mark.parametrize("baseline_km", [1.6, 52.5, 215])
def test_vacuum_survival(table, ordering, baseline_km):
    rows = table("survival_vacuum")
    ours = three_flavour(rows["E_nu_MeV"].to_numpy(), baseline_km, Mixing(ORDERINGS[ordering], 7.53e-5, 0.307, 0.0218))
    assert ours == pytest.approx(rows[f"{ordering}_{baseline_km}km"].to_numpy(), abs=1e-7)


@pytest.mark.parametrize("ordering", ORDERINGS)
def test_matter_survival(table, ordering):
    rows, mixing = (
        table("survival_matter"),
        Mixing(ORDERINGS[ordering], 7.53e-5, 0.307, 0.0218, matter_density_g_cm3=2.45),
    )
    assert three_flavour(rows["E_nu_MeV"].to_numpy(), 52.5, mixing) == pytest.approx(
        rows[ordering].to_numpy(), abs=1e-6
    )


def test_vogel_beacom(table):
    rows = table("ibd_vogel_beacom").query("E_nu_MeV > 2")
    ours = cross_section.vogel_beacom(rows["E_nu_MeV"].to_numpy()).total_cm2
    np.testing.assert_allclose(ours, rows["sigma_cm2"], rtol=2e-3)


def test_strumia_vissani(published):
    """The tabulation does not give its constants; the paper quotes 0.4% for its own normalisation."""
    energy, total = np.loadtxt(published / "spectra/TCS_CC_anue_p_1026_SV.txt", unpack=True)
    used = (energy > 1.81) & (energy < 12)
    np.testing.assert_allclose(cross_section.strumia_vissani(energy[used]).total_cm2, total[used] * 1e-38, rtol=4e-3)


def test_two_recoil_models_agree_on_the_deposit():
    energy = np.linspace(2, 10, 9)
    first, second = cross_section.vogel_beacom(energy), cross_section.strumia_vissani(energy)
    np.testing.assert_allclose(first.deposit_mev, second.deposit_mev, atol=2e-3)  # they differ at order 1/M²
    np.testing.assert_allclose(first.deposit_variance_mev2, second.deposit_variance_mev2, rtol=0.06)


@pytest.mark.parametrize(("name", "chain"), [("238U", backgrounds.uranium_chain), ("232Th", backgrounds.thorium_chain)])
def test_geoneutrino_chains(published, name, chain):
    """We take every branch as allowed and leave out the weakest, which is worth a few per cent of the events."""
    kev, per_kev = np.loadtxt(published / f"spectra/AntineutrinoSpectrum_{name}.knt", unpack=True)
    weight = cross_section.zeroth_order(kev / 1e3).total_cm2
    assert np.abs(chain(kev / 1e3) - per_kev * 1e3) @ weight < 0.05 * (per_kev * 1e3 @ weight)


def test_daya_bay_flux_matches_the_unfolded_spectrum(published):
    """A χ² below one for each bin, at Daya Bay's own fission fractions."""
    pulls = []
    lines = (published / "spectra/DYB_unfolded_spectra_tot_U235_Pu239.txt").read_text().splitlines()
    first = next(i for i, line in enumerate(lines) if line.startswith("# Total")) + 2
    for low, high, value, error in np.loadtxt(lines[first : first + 24]):
        energy = np.linspace(low, high, 201)
        spectra = flux.FLUX_MODELS["daya-bay"].spectra(energy, reactor_table("huber_mueller"))
        spectra = spectra * (1 + reactor_table("non_equilibrium").linear(energy))
        ours = np.array([0.564, 0.076, 0.304, 0.056]) @ spectra * cross_section.vogel_beacom(energy).total_cm2
        pulls.append((ours.mean() * 1e43 - value) / error)
    assert np.mean(np.square(pulls)) < 1


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("geoneutrinos", "geoneutrino_background"),
        ("world_reactors", "bg_world_reactors"),
        ("accidentals", "bg_accidentals"),
        ("li9_he8", "bg_LiHe"),
        ("atmospheric", "bg_atm_NC"),
        ("fast_neutrons", "bg_fast_neutrons"),
        ("alpha_n", "bg_CO"),
    ],
)
def test_background_shapes(published, name, file):
    """Smooth forms against curves digitised from a logarithmic plot: a tenth of the events is what that can tell."""
    energy, rate = np.loadtxt(published / f"juno-design-digitised/{file}.csv", delimiter=",", unpack=True)
    centres, order = np.arange(0.81, 9, 0.02), np.argsort(energy)
    inside = (centres >= energy.min()) & (centres <= energy.max())
    ours = np.array(nf.spectrum("juno-2022").normal.far.backgrounds[name])[inside] / (6 * 365.25)
    theirs = np.interp(centres[inside], energy[order], rate[order])
    assert ours.sum() == pytest.approx(theirs.sum(), rel=0.1)
    assert np.abs(ours / ours.sum() - theirs / theirs.sum()).sum() / 2 < 0.1


def test_chords_of_the_ellipsoid():
    assert chord_km((0, 0, 0), (0, 90, 0)) == pytest.approx(6378.137 * 2**0.5)
    assert chord_km((90, 0, 0), (-90, 0, 0)) == pytest.approx(2 * 6356.752314)
    assert chord_km((22, 112, 0), (22, 112, -700)) == pytest.approx(0.7)
