"""Reproduce arXiv:1305.5150: the numbers behind its five figures, beside those that it prints."""

import numpy as np
import pandas as pd

from nuforecast.analysis.measures import SIGMA_LEVELS
from nuforecast.config.loading.load import load_config
from nuforecast.inference import significance
from nuforecast.ordering import Ordering
from nuforecast.results.frames import numeric
from nuforecast.results.record import Named, both, sides
from nuforecast.results.records.asimov import TruthSensitivity
from nuforecast.results.records.documents import PaperCase, PaperNumbers, PaperResult
from nuforecast.results.records.toys import TruthToys
from nuforecast.runs.workers import WorkersLike
from nuforecast.studies.arguments import checked
from nuforecast.studies.asimov.sensitivity import sensitivity
from nuforecast.studies.toys.run import toys

# Each curve: its figure, label, preset and true δ, and the paper's Δχ², median σ and success rate.
CASES = {
    "minos": ("fig4", "MINOS 4%", "daya-bay-ii-minos", 90, (11, 2.6, 0.946)),
    "nova": ("fig4", "NOvA 1%", "daya-bay-ii-nova", 90, (20, 3.9, 0.985)),
    "delta_0": ("fig5", "true δ = 0", "daya-bay-ii-nova", 0, (17, 3.5, None)),
    "delta_pi": ("fig5", "true δ = π", "daya-bay-ii-nova", 180, (22, 4.2, None)),
}


def formula_tables(max_delta_chi2: float = 50) -> dict[str, pd.DataFrame]:
    x = np.linspace(0, 1, 201) ** 2 * max_delta_chi2
    return {
        "fig1": pd.DataFrame(
            {
                "delta_chi2": x,
                "sigma_median": significance.sigma_median(x),
                "sigma_median_two_sided": significance.sigma_median(x, two_sided=True),
                "sqrt_delta_chi2": np.sqrt(x),
            }
        ),
        "fig2": pd.DataFrame(
            {"delta_chi2": x} | {f"p_reach_{level}": significance.p_reach(x, level) for level in SIGMA_LEVELS}
        ),
        # The sketch: the two orderings' predictions are parallel lines, y = 0 and y = 2.
        "fig3": pd.DataFrame(
            {
                "point": ["truth", "measured", "normal_fit", "inverted_fit"],
                "along": [1.0, 3.2, 3.2, 3.2],
                "across": [0.0, 0.8, 0.0, 2.0],
            }
        ),
    }


def _numbers(asimov: TruthSensitivity, drawn: TruthToys) -> PaperNumbers:
    formulas = asimov.formulas or asimov
    return PaperNumbers(
        delta_chi2=asimov.delta_chi2,
        sigma_median=asimov.sigma_median,
        width=formulas.width,
        p_success=formulas.p_success,
        toys_n=drawn.n,
        toys_n_failed=drawn.n_failed,
        toys_mean=drawn.mean,
        toys_std=drawn.std,
        toys_p_success=drawn.p_success,
        audit=drawn.audit,
    )


def _numbers_table(cases: dict[str, PaperCase]) -> pd.DataFrame:
    rows = [
        {"case": name, "label": case.label, "figure": case.figure, "truth": str(truth), **case, **own}
        for name, case in cases.items()
        for truth, own in both(case).items()
    ]
    return numeric(pd.DataFrame(rows).drop(columns=[*Ordering, "audit"]))


@checked
def paper(n: int = 50_000, seed: int = 1, workers: WorkersLike = None) -> PaperResult:
    """`n` toys for each ordering and each of the four curves of Figs. 4 and 5."""
    cases = {}
    histograms: dict[str, list[pd.DataFrame]] = {"fig4": [], "fig5": []}
    for name, (figure, label, preset, delta_deg, printed) in CASES.items():
        config = load_config(preset, {"oscillation.delta_cp_deg": delta_deg})
        asimov, drawn = sensitivity(config), toys(config, n, seed, workers=workers)
        histograms[figure].append(drawn.tables["histogram"].assign(case=name))
        cases[name] = PaperCase(
            label=label,
            figure=figure,
            paper_delta_chi2=printed[0],
            paper_sigma_median=printed[1],
            paper_p_success=printed[2],
            **sides({truth: _numbers(asimov[truth], drawn[truth]) for truth in Ordering}),
        )
    figures = {figure: pd.concat(parts, ignore_index=True) for figure, parts in histograms.items()}
    return PaperResult(
        cases=Named(cases),
        seed=seed,
        audit_passed=all(own.audit.passed for case in cases.values() for own in both(case).values()),
        tables={"numbers": _numbers_table(cases)} | formula_tables() | figures,
    )
