"""Expected spectra, and single fluctuated ones."""

from collections.abc import Iterator, Mapping

import pandas as pd

from nuforecast.analysis.engine import sampler_of
from nuforecast.analysis.scenario import forecasts
from nuforecast.analysis.threads import one_thread
from nuforecast.arrays import Array
from nuforecast.config.loading.load import ConfigLike, load_config
from nuforecast.inference.minimise.minuit import MinuitFit
from nuforecast.model.experiment import Experiment
from nuforecast.ordering import Ordering
from nuforecast.results.frames import stacked
from nuforecast.results.record import Named, sides
from nuforecast.results.records.asimov import DetectorSpectrum, SpectrumResult
from nuforecast.studies.arguments import checked, require_toys


def counts_table(model: Experiment, counts: Array | None = None) -> pd.DataFrame:
    """A row for each bin. With `counts`, it is a table that `fit` reads."""
    tables = []
    for data_set in model.data_sets:
        bins = data_set.detector.bins
        edges = bins.edges()
        tables.append(
            pd.DataFrame(
                {"detector": data_set.name, "axis": bins.axis, "e_low_mev": edges[:-1], "e_high_mev": edges[1:]}
            )
        )
    table = pd.concat(tables, ignore_index=True)
    return (
        table
        if counts is None
        else table.assign(counts=counts.round().astype(int) if (counts % 1 == 0).all() else counts)
    )


def components(model: Experiment, values: Array, ordering: Ordering) -> pd.DataFrame:
    """The bins with their signal, total background, and a column `background.<name>` for each background."""
    tables = []
    for data_set, part in zip(model.data_sets, model.predict(values[None], ordering).parts, strict=True):
        each = {f"background.{name}": counts for name, counts in data_set.backgrounds_at(values).items()}
        totals = {
            "signal": part.signal[0].clip(0),
            "background": part.background[0],
            "unoscillated": data_set.unoscillated(),
        }
        tables.append(pd.DataFrame(totals | each))
    return pd.concat([counts_table(model), pd.concat(tables, ignore_index=True).fillna(0)], axis=1)


def fitted_spectra(model: Experiment, fits: Mapping[Ordering, MinuitFit], counts: Array) -> pd.DataFrame:
    """Each ordering's best fit beside the counts."""
    tables = {str(o): components(model, fit.values, o).assign(counts=counts) for o, fit in fits.items()}
    return stacked(tables, "ordering")


def _by_detector(model: Experiment, table: pd.DataFrame) -> Iterator[tuple[str, DetectorSpectrum]]:
    for data_set, bins in zip(model.data_sets, model.bins, strict=True):
        columns = table.iloc[bins].filter(["signal", "background", "unoscillated", "counts"])
        spectrum = DetectorSpectrum(
            **columns.to_dict("list"),
            edges_mev=tuple(data_set.detector.bins.edges()),
            axis=data_set.detector.bins.axis,
            backgrounds=Named({name: tuple(counts) for name, counts in data_set.backgrounds.items()}),
            mean_baseline_km=data_set.layout.mean_baseline_km,
            signal_per_day=columns["signal"].sum() / data_set.span.live_days,
        )
        yield data_set.name, spectrum


@checked
def spectrum(config: ConfigLike, fluctuate: bool = False, seed: int = 1) -> SpectrumResult:
    """The true experiment's spectra for both orderings, and the total of the other ordering's best fit to each.

    `fluctuate` adds the counts of toy 0 of `seed`.
    """
    config = load_config(config)
    require_toys(1, seed)
    found, tables, measured = {}, [], {}
    with one_thread():
        for truth, scenario in forecasts(config).items():
            model = scenario.true_model
            table = components(model, scenario.true_values, truth)
            closest = scenario.model.predict(scenario.best[truth.other].values, truth.other)
            table["best_other_ordering"] = closest.counts[0]
            if fluctuate:
                sampler = sampler_of(scenario, seed)
                measured[f"measured-{truth}"] = counts_table(model, sampler.block(0)[0].counts[0])
                table["counts"] = measured[f"measured-{truth}"]["counts"]
            tables.append(table.assign(truth=str(truth))[["truth", *table]])
            found[truth] = dict(_by_detector(model, table))
    frames = {"spectra": pd.concat(tables, ignore_index=True)} | measured
    return SpectrumResult(**sides(found), tables=frames, config=config)
