"""χ² against |Δm²32|."""

from typing import Any

import pandas as pd

from nuforecast.analysis.curves import dm2_profile
from nuforecast.analysis.scenario import forecasts, one_thread
from nuforecast.config.loading.load import ConfigLike, load_config
from nuforecast.errors import InputError
from nuforecast.model.oscillator import SEARCHED
from nuforecast.ordering import Ordering
from nuforecast.results.base import Result, by_truth, text_table


def profile(config: ConfigLike) -> Result:
    """The Asimov χ² against |Δm²32|, for each truth and each fitted ordering."""
    config = load_config(config)
    if SEARCHED not in config.fit.free:
        raise InputError(f"fit.free: a profile in |Δm²32| needs {SEARCHED} to be free")
    summary: dict[str, Any] = {}
    tables = []
    with one_thread():
        for truth, scenario in forecasts(config).items():
            summary[truth] = {}
            for ordering in Ordering:
                minima = scenario.minima(ordering)
                table = dm2_profile(scenario.likelihood, ordering, scenario.asimov, scenario.start, minima)
                tables.append(table.assign(truth=str(truth))[["truth", *table]])
                summary[truth][ordering] = {
                    "min_chi2": minima.chi2[0],
                    "dm2_32_ev2": ordering.sign * minima.values[0, 0],
                    "abs_dm2_32_ev2": table["abs_dm2_32_ev2"].to_numpy(),
                    "chi2": table["chi2"].to_numpy(),
                }
    rows = {
        f"{label}, fitted as {ordering}": lambda m, o=ordering, k=key, f=form: format(m[o][k], f)
        for ordering in Ordering
        for label, key, form in (("Least χ²", "min_chi2", ".3f"), ("Δm²32 in eV²", "dm2_32_ev2", ".4e"))
    }
    shown = text_table(by_truth(summary), rows)
    return Result(
        "profile",
        f"χ² profiles of {config.name}",
        summary,
        {"profiles": pd.concat(tables, ignore_index=True)},
        (shown,),
        (),
        config,
    )
