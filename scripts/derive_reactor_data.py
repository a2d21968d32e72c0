"""Write reactor_data/ from Daya Bay's data release. Needs `pip install dayabay-data-official`."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

RELEASE = Path(str(files("dayabay_data_official"))) / "data" / "npz"
TARGET = Path(__file__).parent.parent / "reactor_data"
CREDIT = (
    "# Adapted from the Daya Bay Collaboration's data release, doi:10.5281/zenodo.17587229, CC BY 4.0. "
    "Cite it and Phys. Rev. Lett. 130, 161802\n"
)
ISOTOPES = ["u235", "u238", "pu239", "pu241"]


def graphs(name: str) -> pd.DataFrame:
    """One column for each graph in a file of the release, indexed by energy."""
    with np.load(RELEASE / f"{name}.npz") as archive:
        columns = {
            key.lower(): pd.Series(graph[graph.dtype.names[1]], graph["E_MeV"].round(6))
            for key, graph in archive.items()
        }
    return pd.DataFrame(columns).rename_axis("energy_mev")


def main() -> None:
    tables = {
        "huber_mueller": graphs("reactor_antineutrino_spectra_hm")[ISOTOPES],
        "huber_mueller_errors": graphs("reactor_antineutrino_spectra_hm_uncertainties")[
            [f"{kind}_{isotope}" for kind in ("corr", "uncorr") for isotope in ISOTOPES]
        ],
        "non_equilibrium": graphs("nonequilibrium_correction").assign(u238=0.0)[ISOTOPES],
        "spent_fuel": graphs("snf_correction").mean(axis=1).to_frame("excess"),
        "nonlinearity": graphs("detector_lsnl_curves"),
    }
    for name, table in tables.items():
        (TARGET / f"{name}.csv").write_text(CREDIT + table.to_csv(float_format="%.7g"), encoding="utf-8")


if __name__ == "__main__":
    main()
