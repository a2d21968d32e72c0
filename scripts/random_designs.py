"""Seeded random designs, and the slow checks that the tests and the validation page hold the fast paths to."""

from typing import Any

import numpy as np

import nuforecast as nf
from nuforecast.analysis.scenario import Scenario
from nuforecast.inference.minimise.descent import descend
from nuforecast.inference.protocol import Accuracy


def design(seed: int, loose: bool = False) -> nf.Config:
    """Weak or strong, with or without systematics, an outside measurement, a free δ and a wrong model.

    If `loose`, half of them also free the non-linearity or the spectrum.
    """
    rng = np.random.default_rng(seed)

    def sometimes(value: Any, otherwise: Any = None, chance: float = 0.5) -> Any:
        return value if rng.random() < chance else otherwise

    baseline_km = rng.uniform(30, 75)
    cores = {
        f"c{i}": {"power_gw": rng.uniform(4, 15), "baseline_km": baseline_km + rng.normal(0, 0.4)}
        for i in range(rng.integers(1, 5))
    }
    detector = {
        "mass_kton": rng.uniform(5, 40),
        "proton_mass_fraction": 0.12,
        "resolution": {"a": rng.uniform(0.015, 0.04), "b": sometimes(0.008), "a_error": sometimes(5e-4)},
        "energy_scale_error": sometimes(0.01),
        "nonlinearity": sometimes({"curve": "daya-bay", "pulls": 1}),
        "bins": {"min_mev": 0.9, "max_mev": rng.uniform(6, 10), "count": rng.integers(60, 300)},
        "backgrounds": sometimes({"li": {"shape": "li9_he8", "rate_per_day": 2, "rate_error": 0.5}}),
    }
    reactors = {
        "flux": rng.choice(["daya-bay", "huber-mueller", "vogel-engel"]),
        "cores": cores | sometimes({"remote": {"power_gw": 15, "baseline_km": rng.uniform(190, 400)}}, {}),
        "correlated_error": sometimes(0.03),
        "uncorrelated_error": sometimes(0.01),
        "bin_to_bin": sometimes({"error": 0.02, "width_mev": 0.03}),
    }
    accelerator = [
        None,
        {"measures": "dm2_mumu", "relative_error": rng.uniform(0.005, 0.04)},
        {"measures": "dm2_mumu", "relative_error": rng.uniform(0.005, 0.02)},
        {"published": rng.choice(["nova", "t2k-nova", "minos"]), "centre": "truth"},
        {"published": rng.choice(["nova", "t2k-nova", "minos"]), "centre": "published"},
    ][rng.integers(5)]
    wrong_model = [
        {"detectors": {"far": {"nonlinearity": {"distortion": rng.normal(0, [0.003, 0.0007])}}}},
        {"detectors": {"far": {"resolution": {"scale": rng.uniform(0.9, 1.15)}}}},
        {"oscillation": {"sin2_theta13": rng.uniform(0.019, 0.025)}},
    ][rng.integers(3)]
    data = {
        "name": f"design {seed}",
        "oscillation": {"matter_density_g_cm3": sometimes(2.6, 0), "delta_cp_deg": rng.uniform(0, 360)},
        "reactors": reactors,
        "cross_section": rng.choice(["zeroth-order", "vogel-beacom", "strumia-vissani"]),
        "exposure": {"years": 10 ** rng.uniform(-0.7, 1.2)},
        "detectors": {"far": detector},
        "external": {"accelerator": accelerator, "theta13": sometimes("daya-bay-theta13", chance=0.7)},
        "fit": {
            "statistic": rng.choice(["poisson", "poisson", "poisson", "pearson", "cnp"]),
            "free": sometimes(["dm2_32"], chance=0.3),
            "delta_cp_deg": sometimes(90, "free", 0.3),
        },
        "truth": sometimes(wrong_model, chance=0.35),
    }
    if loose and rng.random() < 0.5:
        polynomial = {"degree": rng.integers(1, 5), "error": sometimes("free", 0.02)}
        detector["nonlinearity"] = sometimes({"polynomial": polynomial}, detector["nonlinearity"], 0.7)
        detector["energy_scale_error"] = sometimes(0.02, detector["energy_scale_error"])
        reactors["free_spectrum"] = sometimes({"step_mev": rng.choice([0.5, 1.0])})
    return nf.load_config(data)


def multi_start(scenario: Scenario, ordering: nf.Ordering, starts: int = 96) -> float:
    """The least χ² of local fits from across the window, two thirds of them with the other parameters scattered."""
    likelihood, rng = scenario.likelihood, np.random.default_rng(1)
    scatter = rng.normal(size=(starts, len(scenario.start))) * likelihood.step * (np.arange(starts) % 3)[:, None]
    points = scenario.start + scatter
    points[:, scenario.model.searched] = np.linspace(*scenario.model.ranges.dm2_32_ev2, starts)
    found = descend(likelihood, ordering, scenario.asimov, points, 1e-3, accuracy=Accuracy.DOUBLE)
    return float(likelihood.chi2(found.values[np.argsort(found.chi2)[:3]], scenario.asimov, ordering).min())


def law_against_toys(config: nf.Config, toys: int, workers: int | None = None) -> list[dict[str, Any]]:
    """For each truth: how far `sensitivity` and the paper's formulas are from the toys, in chance and in width."""
    asimov, drawn = nf.sensitivity(config), nf.toys(config, toys, workers=workers)
    rows = []
    for truth in nf.Ordering:
        counted = [drawn[truth].p_success, *(drawn[truth][f"p_reach_{level}"] for level in range(1, 6))]
        row = {"truth": truth, "delta_chi2": asimov[truth].delta_chi2}
        for name, part in (("law", asimov[truth]), ("formulas", asimov[truth].formulas)):
            misses = np.subtract([part.p_success, *part.p_reach.values()], counted)
            row |= {
                f"{name}_chance": misses[np.abs(misses).argmax()],
                f"{name}_width": part.width / drawn[truth].std - 1,
            }
        rows.append(row)
    return rows
