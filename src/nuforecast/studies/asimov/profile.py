"""χ² against |Δm²32|."""

import pandas as pd

from nuforecast.analysis.curves import dm2_profile
from nuforecast.analysis.scenario import forecasts, one_thread
from nuforecast.config.loading.load import ConfigLike, load_config
from nuforecast.errors import InputError
from nuforecast.model.oscillator import SEARCHED
from nuforecast.ordering import Ordering
from nuforecast.results.record import sides
from nuforecast.results.records.asimov import Profile, ProfileResult, TruthProfiles
from nuforecast.studies.arguments import checked


@checked
def profile(config: ConfigLike) -> ProfileResult:
    """The Asimov χ² against |Δm²32|, for each truth and each fitted ordering."""
    config = load_config(config)
    if SEARCHED not in config.fit.free:
        raise InputError(f"fit.free: a profile in |Δm²32| needs {SEARCHED} to be free")
    found, tables = {}, []
    with one_thread():
        for truth, scenario in forecasts(config).items():
            curves = {}
            for ordering in Ordering:
                minima = scenario.minima(ordering)
                table = dm2_profile(scenario.likelihood, ordering, scenario.asimov, scenario.start, minima)
                tables.append(table.assign(truth=str(truth))[["truth", *table]])
                curves[ordering] = Profile(
                    min_chi2=minima.chi2[0],
                    dm2_32_ev2=ordering.sign * minima.values[0, 0],
                    abs_dm2_32_ev2=tuple(table["abs_dm2_32_ev2"]),
                    chi2=tuple(table["chi2"]),
                )
            found[truth] = TruthProfiles(**sides(curves))
    return ProfileResult(**sides(found), tables={"profiles": pd.concat(tables, ignore_index=True)}, config=config)
