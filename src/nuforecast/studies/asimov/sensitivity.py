"""The Asimov Δχ² for each truth."""

from typing import Any

from nuforecast.analysis.measures import all_measures, in_favour
from nuforecast.analysis.scenario import forecasts, one_thread
from nuforecast.analysis.status import external_notes, fit_status, status_notes
from nuforecast.config.loading.load import ConfigLike, load_config
from nuforecast.inference import significance
from nuforecast.ordering import Ordering
from nuforecast.results.base import Result, by_truth, frame_of, text_table
from nuforecast.studies.arguments import require_prior
from nuforecast.studies.asimov.convert import EQUATIONS, MEASURE_ROWS

_POOR_FIT = 4.0


def sensitivity(config: ConfigLike, prior: float = 0.5) -> Result:
    """Fit the Asimov data of each truth under both orderings: a global search, then iminuit.

    `prior` is the prior probability of the normal ordering.
    """
    config = load_config(config)
    require_prior(prior)
    summary: dict[str, Any] = {}
    notes = []
    with one_thread():
        scenarios = forecasts(config)
        for truth, scenario in scenarios.items():
            fits = {ordering: fit_status(fit) for ordering, fit in scenario.fits().items()}
            delta_chi2 = fits[Ordering.INVERTED]["chi2"] - fits[Ordering.NORMAL]["chi2"]
            summary[truth] = all_measures(delta_chi2, truth.sign, prior) | {
                "events": scenario.expected.sum(),
                "fits": fits,
            }
            if summary[truth]["prefers_false_ordering"]:
                notes.append(
                    f"With a true {truth} ordering the Asimov data prefer the false ordering, by "
                    f"{abs(delta_chi2):.3g} in "
                    "χ²: the fitted model or an external measurement disagrees with the truth. Negative σ mean that, "
                    "and are no sensitivity."
                )
            if (misfit := fits[truth]["chi2"]) > _POOR_FIT:
                notes.append(
                    f"With a true {truth} ordering, even that ordering fits with χ² = {misfit:.3g}: the truth is at "
                    "odds with the fitted model or with an external measurement."
                )
            for ordering, status in fits.items():
                notes += status_notes(status, f"With a true {truth} ordering, the {ordering} fit")
    for truth in Ordering:
        own, other = (in_favour(summary[o]["delta_chi2"], o.sign) for o in (truth, truth.other))
        summary[truth]["sigma_frequentist"] = significance.frequentist_sigma(own, other) if other > 0 else 0.0
    rows = MEASURE_ROWS | {"Events": lambda m: f"{m['events']:,.0f}"}
    notes += [*external_notes(scenarios[Ordering.NORMAL].likelihood.model), EQUATIONS]
    shown = text_table(by_truth(summary), rows)
    title = f"Sensitivity of {config.name} to the mass ordering"
    return Result(
        "sensitivity",
        title,
        summary | {"prior": prior},
        {"measures": frame_of(summary)},
        (shown,),
        tuple(notes),
        config,
    )
