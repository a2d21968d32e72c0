"""What an Asimov Δχ² means, under the names that every command uses."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from nuforecast.analysis.measures import all_measures
from nuforecast.results.base import Result, percent, plain, text_table
from nuforecast.studies.arguments import require_finite, require_prior

MEASURE_ROWS: dict[str, Callable[[Any], str]] = {
    "Δχ² = χ²(inverted) − χ²(normal)": lambda m: f"{m['delta_chi2']:.3f}",
    "Probability of success (Eq. 9)": lambda m: percent(m["p_success"]),
    "Median experiment's probability (Eq. 11)": lambda m: percent(m["p_median"]),
    "Median Bayesian σ, one-sided (Eq. 13)": lambda m: f"{m['sigma_median']:.2f}",
    "Median Bayesian σ, two-sided": lambda m: f"{m['sigma_median_two_sided']:.2f}",
    "√Δχ², the usual frequentist σ": lambda m: f"{m['sqrt_delta_chi2']:.2f}",
    "Chance of 3 Bayesian σ or more (Eq. 16)": lambda m: percent(m["p_reach"]["3"]),
}
EQUATIONS = "Equations are those of arXiv:1305.5150."


def convert(delta_chi2: float, prior: float = 0.5) -> Result:
    """The paper's formulas for an Asimov Δχ². A negative one is that of a true inverted ordering.

    `prior` is the prior probability b of the normal ordering (Eq. 14).
    """
    require_finite("DCHI2", delta_chi2)
    require_prior(prior)
    summary = all_measures(float(delta_chi2), -1 if delta_chi2 < 0 else 1, prior) | {"prior": prior}
    rows = MEASURE_ROWS | {
        "Width of Δχ² (Eq. 8)": lambda m: f"{m['width']:.2f}",
        "p-value if Wilks' theorem held (Eq. 4)": lambda m: f"{m['p_wilks']:.3g}",
    }
    notes = (EQUATIONS, *([f"The prior of the normal ordering is {prior:g} (Eq. 14)."] if prior != 0.5 else []))
    table = pd.json_normalize(plain(summary))
    return Result(
        "convert", "What this Δχ² means", summary, {"measures": table}, (text_table({"value": summary}, rows),), notes
    )
