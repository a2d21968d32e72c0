"""χ² against one parameter, with intervals and limits."""

import numpy as np
import pandas as pd

from nuforecast.analysis.curves import LEVELS, Curve, Profiler
from nuforecast.analysis.quantities import FITTED
from nuforecast.analysis.scenario import Scenario, forecasts
from nuforecast.analysis.status import fitted_dm2, forecast_notes
from nuforecast.analysis.threads import one_thread
from nuforecast.config.loading.load import ConfigLike, load_config
from nuforecast.config.schema.config import MIXING_PARAMETERS, Config
from nuforecast.config.suggest import suggestion
from nuforecast.errors import InputError
from nuforecast.model.survival.oscillator import SEARCHED
from nuforecast.ordering import Ordering
from nuforecast.results.record import sides
from nuforecast.results.records.asimov import ProfileResult, TruthProfiles
from nuforecast.studies.arguments import checked


def profile_table(ordering: Ordering, curve: Curve, parameter: str = SEARCHED) -> pd.DataFrame:
    column = "abs_dm2_32_ev2" if parameter == SEARCHED else "value"
    return pd.DataFrame({"ordering": str(ordering), column: curve.points, "chi2": curve.chi2})


def _freed(config: Config, parameter: str) -> Config:
    if parameter in config.fit.free or parameter not in (*MIXING_PARAMETERS, *config.oscillation.parameters):
        return config
    return load_config(config, {"fit.free": [*config.fit.free, parameter]})


def _for_truth(scenario: Scenario, parameter: str) -> tuple[TruthProfiles, dict[Ordering, Curve]]:
    index, truth = scenario.model.names.index(parameter), scenario.truth
    profilers = {o: Profiler(scenario.likelihood, o, scenario.asimov, scenario.minima(o), index) for o in Ordering}
    curves = {ordering: profiler.at(profiler.span()) for ordering, profiler in profilers.items()}
    curves[truth] = profilers[truth].resolved(curves[truth], np.array(list(LEVELS.values())))
    described = {
        ordering: {
            "min_chi2": profilers[ordering].least,
            "dm2_32_ev2": fitted_dm2(scenario.model, scenario.minima(ordering).values[:1], ordering)[0],
            "best": profilers[ordering].best,
            "points": curve.points,
            "chi2": curve.chi2,
        }
        | ({"abs_dm2_32_ev2": curve.points} if parameter == SEARCHED else {})
        for ordering, curve in curves.items()
    }
    least, bounds = profilers[truth].least, (scenario.likelihood.low[index], scenario.likelihood.high[index])
    intervals = {level: curves[truth].intervals(least, rise, bounds) for level, rise in LEVELS.items()}
    return TruthProfiles.of(sides(described) | {"intervals": intervals}), curves


@checked
def profile(config: ConfigLike, parameter: str = SEARCHED) -> ProfileResult:
    """The Asimov χ² against `parameter`, for each truth and each fitted ordering, and the intervals that follow.

    It is any name that `nf.likelihood` lists, or an oscillation parameter that the config holds fixed, which is then
    freed. `dm2_32` is the magnitude of Δm²32.
    """
    parameter = FITTED.get(parameter, parameter)
    if parameter in ("dm2_31", "dm2_31_ev2"):
        raise InputError(
            f"parameter: '{parameter}' is not a parameter of the fit, but the sum of two: Δm²31 = Δm²32 + Δm²21. "
            "Profile dm2_32 instead; `precision` gives the error on Δm²31."
        )
    config = _freed(load_config(config), parameter)
    found, tables = {}, []
    with one_thread():
        scenarios = forecasts(config)
        model = scenarios[Ordering.NORMAL].model
        if parameter not in model.names:
            known = dict.fromkeys([*MIXING_PARAMETERS[:4], *config.oscillation.parameters, *model.names])
            raise InputError(f"parameter: '{parameter}' is not a parameter of this fit. {suggestion(parameter, known)}")
        for truth, scenario in scenarios.items():
            found[truth], curves = _for_truth(scenario, parameter)
            tables += [profile_table(*item, parameter).assign(truth=str(truth)) for item in curves.items()]
    table, fitted = pd.concat(tables, ignore_index=True), model.parameters[model.names.index(parameter)]
    return ProfileResult(
        **sides(found),
        parameter=parameter,
        bounds=(fitted.low, fitted.high),
        tables={"profiles": table[["truth", *table.columns[:-1]]]},
        config=config,
        remarks=tuple(forecast_notes(list(scenarios.values()))),
    )
