"""The Asimov Δχ² for each truth."""

from nuforecast.analysis.measures import all_measures, in_favour
from nuforecast.analysis.scenario import forecasts, one_thread
from nuforecast.analysis.status import external_notes, fit_status
from nuforecast.config.loading.load import ConfigLike, load_config
from nuforecast.inference import significance
from nuforecast.ordering import Ordering
from nuforecast.results.frames import frame_of
from nuforecast.results.record import sides
from nuforecast.results.records.asimov import SensitivityResult, TruthSensitivity
from nuforecast.results.records.shared import FitStatus, PerOrdering
from nuforecast.studies.arguments import checked, require_prior


@checked
def sensitivity(config: ConfigLike, prior: float = 0.5) -> SensitivityResult:
    """Fit the Asimov data of each truth under both orderings: a global search, then iminuit.

    `prior` is the prior probability of the normal ordering.
    """
    config = load_config(config)
    require_prior(prior)
    with one_thread():
        scenarios = forecasts(config)
        fits = {
            truth: PerOrdering(**{str(o): FitStatus.of(fit_status(fit)) for o, fit in scenario.fits().items()})
            for truth, scenario in scenarios.items()
        }
    delta_chi2 = {truth: own.inverted.chi2 - own.normal.chi2 for truth, own in fits.items()}
    found = {}
    for truth, scenario in scenarios.items():
        own, other = (in_favour(delta_chi2[o], o.sign) for o in (truth, truth.other))
        found[truth] = TruthSensitivity(
            **all_measures(delta_chi2[truth], truth.sign, prior),
            events=scenario.expected.sum(),
            fits=fits[truth],
            sigma_frequentist=float(significance.frequentist_sigma(own, other)) if other > 0 else 0.0,
        )
    return SensitivityResult(
        **sides(found),
        prior=prior,
        tables={"measures": frame_of(found)},
        config=config,
        remarks=tuple(external_notes(scenarios[Ordering.NORMAL].likelihood.model)),
    )
