"""Users' tables, as people and spreadsheets save them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nuforecast as nf
from nuforecast.physics.flux import vogel_engel

FAR = "detectors.far."
CORES = "name,power_gw,baseline_km\n阳江,17.4,52.5\n台山,18.4,52.125\n"


def load(text, key="reactors.cores", preset="daya-bay-ii", changes=None):
    Path("table.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return nf.load_config(preset, (changes or {}) | {key: "table.csv"})


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CORES.replace("\n", "\r\n"),
        CORES.replace("\n", "\r"),
        CORES.replace(",", ";").replace(".", ","),
        CORES.replace(",", ";"),
        CORES.replace(",", "\t"),
        CORES.replace(",", "   "),
        CORES.replace(",", " , "),
        CORES.upper(),
        "My reactors, 2027\n\n" + CORES.replace("\n", "\n,,\n"),
        "# name, power_gw, baseline_km are the columns\n" + CORES + "# the end\n",
        "# " + CORES,
        CORES.replace("baseline_km", "baseline_km,notes").replace("52.5", '５２．５,"two\nlines"'),
        'Baseline (km),Name,Power [GW],notes\n"52,125",台山,"18,4",\n"52,5",阳江,"17,4","a, b"\n',
        ",name,power_gw,baseline_km,,\n0,阳江,1.74E+01,52.5,,\n1,台山,18.4,52.125,,\n",
    ],
)
def test_ordinary_variants(text):
    cores = load(text).reactors.cores
    assert {name: (core.power_gw, core.baseline_km) for name, core in cores.items()} == {
        "阳江": (17.4, 52.5),
        "台山": (18.4, 52.125),
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name;power_gw;baseline_km\na;17;1,234\n", "line 2.*decimal or separates thousands"),
        ("name,power_gw,baseline_km\na,17,4,52,5\n", "line 2.*semicolons"),
        ("name,power_gw,baseline_km\na,17 GW,52\n", "line 2: power_gw is '17 GW'"),
        ("name,power_gw,baseline_km\na,nan,52\n", "line 2"),
        ("name,power_gw,baseline_km\na,1,52\nb,-1,52\n", r"cores.b.power_gw \(table.csv, line 3\)"),
        ("name,power_gw,baseline_km\na,1,52\na,1,53\n", "line 3.*repeats"),
        ("name,power_gw,baseline_km\n#1,1,52\nb,1,53\n", "line 2: is this a comment"),
        ("power_gw,name,baseline_km\n#DIV/0!,a,52\n1,b,53\n", "line 2: power_gw is '#DIV/0!'"),
        ("name,power_gw,baseline_km\na,1,52\nb,1,53\nTotal,2,105\n", "line 4.*sum of the other rows"),
        ("name,power,baseline_km\na,2900,52\n", "power_gw is missing"),
        ("name,power_gw,baseline_km,load_facter\na,1,52,0.5\n", "Did you mean 'load_factor'"),
        ("name,power_gw,power_gw\na,1,2\n", "repeated"),
        ("name,power_gw,baseline_km\n", "0 rows"),
        (CORES.encode("gbk"), "not UTF-8"),
    ],
)
def test_what_is_refused(text, expected):
    with pytest.raises(nf.InputError, match=expected):
        load(text)


def flux_table(high_mev=10, scale=1):
    energy = np.arange(1.8, high_mev + 0.01, 0.05)
    table = pd.DataFrame(scale * vogel_engel(energy).T, columns=["U235", "U238", "Pu239", "Pu241"])
    return table.assign(energy_mev=energy).sample(frac=1, random_state=0).to_csv(index=False)


def test_a_flux_table_in_any_order_gives_the_flux_that_it_tabulates():
    ours = nf.spectrum(load(flux_table(), "reactors.flux")).normal.far.signal
    assert ours == pytest.approx(nf.spectrum("daya-bay-ii").normal.far.signal, rel=1e-4)


def test_a_flux_in_the_wrong_unit_is_refused():
    with pytest.raises(nf.InputError, match="per MeV per fission"):
        load(flux_table(scale=1e-3), "reactors.flux")


def test_no_table_is_extrapolated_in_silence():
    short = load(flux_table(high_mev=6), "reactors.flux")
    with pytest.raises(nf.InputError, match=r"covers 1\.8 to 6 MeV, but the bins need 1\.80\d to 8"):
        nf.spectrum(short)
    assert nf.spectrum(nf.load_config(short, {"reactors.flux.zero_outside": True})).normal.far.signal[-1] < 1e-9
    with pytest.raises(nf.InputError, match=r"li9_he8\.shape: the table covers 1 to 4"):
        nf.spectrum(load("energy_mev,density\n1,1\n4,1\n", FAR + "backgrounds.li9_he8.shape", "juno-2022"))
    with pytest.raises(nf.InputError, match=r"nonlinearity\.curve: the table covers 2 to 12"):
        nf.spectrum(load("energy_mev,ratio\n2,1\n12,1\n", FAR + "nonlinearity.curve"))
    with pytest.raises(nf.InputError, match="does not reach"):
        text = "value,delta_chi2_normal,delta_chi2_inverted\n2.3e-3,1,1\n2.35e-3,0,0\n2.4e-3,1,1\n"
        nf.sensitivity(load(text, "external.x.table", changes={"external.x.measures": "dm2_32"}))


def test_a_background_table_is_integrated_exactly():
    config = load("energy_mev density\n1 0\n2 5\n3 0\n", FAR + "backgrounds.li9_he8.shape", "juno-2022")
    counts = np.array(nf.spectrum(config).normal.far.backgrounds.li9_he8) / (0.8 * 2191.5)
    assert (counts.sum(), counts[:35].sum()) == pytest.approx((1, 0.125))  # 35 bins end at 1.5 MeV


def test_a_nonlinearity_table_is_an_energy_scale():
    scaled = nf.load_config("daya-bay-ii", {FAR + "nonlinearity.distortion": [0.01]})
    tabulated = load("energy_mev,ratio\n1,1.01\n12,1.01\n", FAR + "nonlinearity.curve")
    assert nf.spectrum(tabulated).normal.far.signal == pytest.approx(nf.spectrum(scaled).normal.far.signal)
