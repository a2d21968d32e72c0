"""Reproduce arXiv:1305.5150: the numbers behind its five figures, beside those that it prints."""

from typing import Any

import numpy as np
import pandas as pd

from nuforecast.analysis.measures import SIGMA_LEVELS
from nuforecast.config.loading.load import load_config
from nuforecast.inference import significance
from nuforecast.ordering import Ordering
from nuforecast.results.base import Result, number, percent
from nuforecast.runs.workers import WorkersLike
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


def _shown(table: pd.DataFrame) -> pd.DataFrame:
    def pair(case: pd.DataFrame, column: str, form: Any) -> str:
        return " / ".join(map(form, case[column]))

    rows = []
    for (label, *_), case in table.groupby(["label"], sort=False):
        first, two = case.iloc[0], "{:.2f}".format
        success = "–" if np.isnan(first["paper_p_success"]) else percent(first["paper_p_success"])
        rows += [
            (
                f"Fig. {first['figure'][-1]}, {label}",
                "Asimov Δχ²",
                number(first["paper_delta_chi2"]),
                pair(case, "delta_chi2", two),
                "",
            ),
            ("", "median Bayesian σ", number(first["paper_sigma_median"]), pair(case, "sigma_median", two), ""),
            ("", "width", "–", pair(case, "width", two), pair(case, "toys_std", two)),
            ("", "success rate", success, pair(case, "p_success", percent), pair(case, "toys_p_success", percent)),
        ]
    return pd.DataFrame(rows, columns=["Curve", "Quantity", "Paper", "Our formula", "Our toys"])


def paper(n: int = 50_000, seed: int = 1, workers: WorkersLike = None) -> Result:
    """`n` toys for each ordering and each of the four curves of Figs. 4 and 5."""
    rows = []
    summary: dict[str, Any] = {}
    histograms: dict[str, list[pd.DataFrame]] = {"fig4": [], "fig5": []}
    for name, (figure, label, preset, delta_deg, printed) in CASES.items():
        config = load_config(preset, {"oscillation.delta_cp_deg": delta_deg})
        asimov, drawn = sensitivity(config), toys(config, n, seed, workers=workers)
        histograms[figure].append(drawn.tables["histogram"].assign(case=name))
        published = dict(zip(("paper_delta_chi2", "paper_sigma_median", "paper_p_success"), printed, strict=True))
        summary[name] = {"label": label, "figure": figure} | published
        for truth in Ordering:
            own = {key: asimov[truth][key] for key in ("delta_chi2", "sigma_median", "width", "p_success")}
            own |= {f"toys_{key}": drawn[truth][key] for key in ("n", "n_failed", "mean", "std", "p_success")}
            summary[name][truth] = own | {"audit": drawn[truth].audit}
            rows.append({"case": name, "label": label, "figure": figure, "truth": str(truth)} | published | own)
    table = pd.DataFrame(rows).astype({"paper_p_success": float})
    audits = [case[truth]["audit"] for case in summary.values() for truth in Ordering]
    notes = (
        "Ours are for a true normal / inverted ordering. The σ is one-sided (Eq. 13); the formulas are Eqs. 8 and 9.",
        "In Fig. 5 the fit holds δ = π/2, which is wrong on purpose, so the toys' width does not follow Eq. 8.",
        "The paper does not state its live time or efficiency. We assume 300 days a year and 80%.",
        f"{table['toys_n'].sum():,} toys, of which {table['toys_n_failed'].sum()} failed. iminuit refitted "
        f"{sum(audit.n for audit in audits)}, and differs by at most "
        f"{max(audit.max_abs_diff for audit in audits):.1e}.",
    )
    tables = (
        {"numbers": table}
        | formula_tables()
        | {figure: pd.concat(parts, ignore_index=True) for figure, parts in histograms.items()}
    )
    whole = {"cases": summary, "seed": seed, "audit_passed": all(audit.passed for audit in audits)}
    return Result("paper", "Ciuffoli, Evslin and Zhang, arXiv:1305.5150", whole, tables, (_shown(table),), notes)
