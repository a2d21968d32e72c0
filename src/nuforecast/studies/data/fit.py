"""Fit a measured spectrum, through the same model and χ² as every forecast."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from nuforecast.analysis.contours import FITTED, chosen_pairs, contour_table
from nuforecast.analysis.curves import dm2_profile
from nuforecast.analysis.engine import Engine
from nuforecast.analysis.quantities import QUANTITIES, quantities
from nuforecast.analysis.scenario import (
    Scenario,
    confirmed,
    constraint,
    likelihood_with,
    one_thread,
    require_expectation,
)
from nuforecast.analysis.status import fit_status, fitted_dm2
from nuforecast.config.loading.load import ConfigLike, load_config
from nuforecast.config.schema.external import External
from nuforecast.config.tables.measured import Measured, read_measured
from nuforecast.errors import InputError
from nuforecast.inference import significance
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.likelihood.constraints import Constraint
from nuforecast.inference.minimise.minuit import MinuitFit, delta_chi2_of
from nuforecast.inference.minimise.search import Minima, find_minima
from nuforecast.inference.minimise.surface import Surface
from nuforecast.inference.toys import estimates
from nuforecast.model.experiment import Experiment
from nuforecast.model.oscillator import observed
from nuforecast.model.parameters import OSCILLATION
from nuforecast.ordering import Ordering
from nuforecast.results.files import PathLike
from nuforecast.results.frames import numeric
from nuforecast.results.record import sides
from nuforecast.results.records.fits import FitResult, OrderingFit
from nuforecast.studies.arguments import checked, require_prior, require_toys
from nuforecast.studies.asimov.spectrum import fitted_spectra

_IMPLAUSIBLE_RATIO = 3.0

MeasuredLike = Annotated[
    PathLike | pd.DataFrame, 'a path or a DataFrame, such as a spectrum\'s result.to_frame("measured-normal")'
]


def _measured_likelihood(model: Experiment) -> Likelihood:
    def as_measured(external: External, ordering: Ordering) -> Constraint:
        if external.value is not None:
            return constraint(
                external, ordering, external.value if external.measures == "delta_cp_deg" else abs(external.value)
            )
        return constraint(
            external, ordering, float(observed(external.measures, model.config.oscillation.mixing(ordering), ordering))
        )

    return likelihood_with(model, as_measured)


def _require_plausible(model: Experiment, spectra: dict[str, Measured]) -> None:
    """A total far from the model's is a density, or the wrong exposure, and no fit could be trusted."""
    expected = model.asimov(Ordering.NORMAL).counts[0]
    require_expectation(model, np.concatenate([spectrum.counts for spectrum in spectra.values()]), expected)
    for (name, spectrum), bins in zip(spectra.items(), model.bins, strict=True):
        found, wanted = spectrum.counts.sum(), expected[bins].sum()
        free = "free" in (model.config.reactors.correlated_error, model.config.detectors[name].efficiency_error)
        if (
            not free
            and abs(found - wanted) > 6 * np.sqrt(wanted + 1)
            and max(found, wanted) > _IMPLAUSIBLE_RATIO * min(found, wanted)
        ):
            i = int(np.abs(spectrum.counts - expected[bins]).argmax())
            raise InputError(
                f"{spectrum.rows[i]}: {spectrum.counts[i]:g} counts where the config expects "
                f"{expected[bins][i]:.3g}, and "
                f"{found:,.0f} in all for {wanted:,.0f}. If the column is a density, multiply it by the bin widths; "
                "otherwise set the exposure to that of the data"
            )


def _describe(best: MinuitFit, minima: Minima, data: Data) -> dict[str, Any]:
    likelihood, ordering, model = best.likelihood, best.ordering, best.likelihood.model
    covariance = best.covariance()
    values, errors, _ = quantities(model, best.values, covariance, ordering)
    free = {key: model.names.index(name) for key, name in FITTED.items() if name in model.names}
    intervals = best.minos(list(free.values()))
    minos = {
        key: sorted(np.multiply(intervals[i], ordering.sign if key == "dm2_32_ev2" else 1))
        for key, i in free.items()
        if i in intervals
    }
    pulls = {
        parameter.name: {
            "pull": best.values[i],
            "error": np.sqrt(covariance[i, i]),
            "constrained": parameter.constrained,
        }
        for i, parameter in enumerate(model.parameters)
        if parameter.group != OSCILLATION
    }
    for name, curve, residual in likelihood.external_residuals(best.values, ordering):
        pulls[f"external.{name}"] = {
            "pull": residual / (curve.plus if residual > 0 else curve.minus),
            "error": np.nan,
            "constrained": True,
        }
    freedom = data.counts.shape[1] + likelihood.constraints - len(best.values)
    return fit_status(best) | {
        "values": values,
        "errors": errors,
        "minos": minos,
        "pulls": pulls,
        "ndf": freedom,
        "p_goodness_of_fit": chdtrc(freedom, max(best.chi2, 0)) if freedom > 0 else np.nan,
        "minima": [
            {"dm2_32_ev2": fitted_dm2(model, at, ordering), "chi2": chi2}
            for at, chi2 in zip(minima.values, minima.chi2, strict=True)
        ],
    }


def _under_hypothesis(best: MinuitFit, delta_chi2: float, toys: int, seed: int) -> dict[str, Any]:
    """How unusual the observed Δχ² would be if this fit were the truth."""
    ordering = best.ordering
    scenario = Scenario(ordering, best.likelihood.model, best.values, best.likelihood, recentred=True)
    expected = scenario.delta_chi2()
    found: dict[str, Any] = {
        "expected_delta_chi2": expected,
        "incompatibility_sigma": significance.incompatibility(delta_chi2, expected) if abs(expected) > 1e-6 else np.nan,
    }
    if toys:
        columns, audit = Engine(scenario, seed).run_audited(toys)
        p = estimates.p_value(int((ordering.sign * (columns["delta_chi2"] - delta_chi2) <= 0).sum()), toys)
        goodness = estimates.p_value(int((columns[f"chi2_{ordering}"] >= best.chi2).sum()), toys)
        found |= {"p_value": p.value, "p_value_error": p.error, "p_value_bound": p.bound}
        found["toys"] = {
            "n": toys,
            "n_failed": columns["failed"].sum(),
            "audit": audit,
            "p_goodness_of_fit": goodness.value,
            "p_goodness_of_fit_bound": goodness.bound,
        }
    return found


def _remarks(model: Experiment) -> Iterator[str]:
    for name, external in model.oscillator.externals.items():
        if not external.is_published and external.value is None:
            yield f"external.{name} has no value, so it is centred on the config's {external.measures}."


def _tables(found: dict[Ordering, OrderingFit]) -> dict[str, pd.DataFrame]:
    parameters, pulls, minima = [], [], []
    for ordering, own in found.items():
        label = str(ordering)
        parameters += [
            (label, key, own.values[key], own.errors[key], *own.minos.get(key, (None, None))) for key in QUANTITIES
        ]
        pulls += [(label, name, pull.pull, pull.error, pull.constrained) for name, pull in own.pulls.items()]
        minima += [{"ordering": label, **minimum} for minimum in own.minima]
    columns = ["ordering", "parameter", "value", "error", "minos_low", "minos_high"]
    return {
        "parameters": numeric(pd.DataFrame(parameters, columns=columns)),
        "pulls": numeric(pd.DataFrame(pulls, columns=["ordering", "name", "pull", "error", "constrained"])),
        "minima": pd.DataFrame(minima),
    }


@checked
def fit(
    config: ConfigLike,
    data: MeasuredLike,
    *,
    prior: float = 0.5,
    toys: int = 250,
    seed: int = 1,
    contours: Sequence[tuple[str, str]] | bool = False,
    file_backgrounds: bool = True,
    asimov: bool = False,
) -> FitResult:
    """Fit the spectrum in `data`, a file or a DataFrame, under both orderings. Its bins replace the config's.

    `prior` is that of the normal ordering. `toys` under each best fit give the p-values. `contours` lists pairs such
    as ("sin2_theta12", "dm2_21_ev2"); True is that pair, if it is free.
    `file_backgrounds` takes background shapes from JUNO's file where it has them.
    `asimov` allows counts that are not whole.
    """
    config = load_config(config)
    require_prior(prior)
    require_toys(toys, seed, least=0)
    pairs = chosen_pairs(contours, config)
    path, text = (
        (Path("a DataFrame"), data.to_csv(index=False)) if isinstance(data, pd.DataFrame) else (Path(data), None)
    )
    spectra = read_measured(path, config, asimov, text)
    changes = {
        key: value for name, own in spectra.items() for key, value in own.changes(name, file_backgrounds).items()
    }
    config = load_config(config, {"truth": None} | changes)
    with one_thread():
        model = Experiment(config)
        _require_plausible(model, spectra)
        likelihood = _measured_likelihood(model)
        measured = likelihood.nominal_data(np.concatenate([spectrum.counts for spectrum in spectra.values()]))
        fits, described, found, profiles, maps = {}, {}, {}, [], []
        for ordering in Ordering:
            surface = Surface(
                likelihood, ordering, model.nominal(ordering), model.asimov(ordering).counts[0], each_node=True
            )
            minima = find_minima(surface, measured, margin=np.inf)
            best = fits[ordering] = confirmed(likelihood, ordering, measured, minima, errors=True)
            maps += [contour_table(best, measured, minima, pair) for pair in pairs]
            profiles += [dm2_profile(likelihood, ordering, measured, best.values, minima)] if model.searches else []
            described[ordering] = _describe(best, minima, measured)
        delta_chi2 = delta_chi2_of(fits)
        for ordering, own_prior in zip(Ordering, (prior, 1 - prior), strict=True):
            found[ordering] = OrderingFit.of(
                described[ordering]
                | {"posterior": significance.posterior(ordering.sign * delta_chi2, own_prior)}
                | _under_hypothesis(fits[ordering], delta_chi2, toys, seed)
            )
        tables = _tables(found) | {"spectrum": fitted_spectra(fits, measured.counts[0])}

    tables |= {
        name: pd.concat(parts, ignore_index=True)
        for name, parts in (("profiles", profiles), ("contours", maps))
        if parts
    }
    return FitResult(
        **sides(found),
        delta_chi2=delta_chi2,
        prior=prior,
        events=measured.counts.sum(),
        seed=seed,
        audit_passed=all(own.toys.audit.passed for own in found.values() if own.toys),
        data_name=path.name,
        file_backgrounds=tuple(name for own in spectra.values() for name in own.densities if file_backgrounds),
        tables=tables,
        config=config,
        remarks=tuple(_remarks(model)),
    )
