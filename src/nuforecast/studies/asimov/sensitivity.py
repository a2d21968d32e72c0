"""The Asimov Δχ² for each truth, and its law over repeated experiments."""

import pandas as pd

from nuforecast.analysis.measures import Laws, chances, formulas
from nuforecast.analysis.scenario import Scenario, forecasts
from nuforecast.analysis.status import fit_status, forecast_notes
from nuforecast.analysis.threads import one_thread
from nuforecast.config.loading.load import ConfigLike, load_config
from nuforecast.inference.minimise.minuit import delta_chi2_of
from nuforecast.inference.toys.law import DEVIATIONS
from nuforecast.ordering import Ordering
from nuforecast.results.frames import frame_of, stacked
from nuforecast.results.record import sides
from nuforecast.results.records.asimov import SensitivityResult, TruthSensitivity
from nuforecast.studies.arguments import checked, require_prior


def _for_truth(scenario: Scenario, laws: Laws, prior: float) -> TruthSensitivity:
    fits = {ordering: scenario.fit(ordering) for ordering in Ordering}
    by_formulas = formulas(delta_chi2_of(fits), scenario.truth.sign, prior)
    return TruthSensitivity.of(
        by_formulas
        | chances(laws, scenario.truth, prior)
        | {
            "formulas": by_formulas,
            "events": scenario.expected.sum(),
            "fits": {ordering: fit_status(scenario.model, fit) for ordering, fit in fits.items()},
        }
    )


@checked
def sensitivity(config: ConfigLike, prior: float = 0.5) -> SensitivityResult:
    """Fit the Asimov data of each truth under both orderings: a global search, then iminuit.

    `prior` is the prior probability of the normal ordering.
    """
    config = load_config(config)
    require_prior(prior)
    with one_thread():
        scenarios = forecasts(config)
        laws = {truth: scenario.law for truth, scenario in scenarios.items()}
        found = {truth: _for_truth(scenario, laws, prior) for truth, scenario in scenarios.items()}
    quantiles = {
        str(truth): pd.DataFrame({"deviation": DEVIATIONS.round(6), "in_favour": law.quantiles})
        for truth, law in laws.items()
    }
    return SensitivityResult(
        **sides(found),
        prior=prior,
        tables={"measures": frame_of(found), "law": stacked(quantiles, "truth")},
        config=config,
        remarks=tuple(forecast_notes(list(scenarios.values()))),
    )
