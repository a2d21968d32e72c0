"""A report's figures, each with its numbers and its caption."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from nuforecast.analysis.measures import BANDS, SIGMA_LEVELS, frequentist_sigma
from nuforecast.arrays import Array
from nuforecast.inference import significance
from nuforecast.inference.toys.law import Law
from nuforecast.ordering import Ordering
from nuforecast.plots import distributions, parameters, scans, spectra
from nuforecast.plots.layouts import Layout, layouts
from nuforecast.plots.style import legend, line, literal
from nuforecast.reports.dossier import Dossier, file_suffix, gaussian_scale
from nuforecast.reports.words import BAYESIAN, assumptions
from nuforecast.results.frames import stacked
from nuforecast.results.records.design import ScanAxis

# For each study: the table behind its figures.
_OWN_TABLES = {"spectrum": "spectra", "profile": "profiles", "toys": "histogram", "budget": "budget"}
_OWN_CAPTIONS = {
    "spectrum": "Expected spectra without oscillation and for each ordering, backgrounds included. Below: the normal "
    "spectrum minus the inverted ordering's best fit to it, relative to the normal spectrum.",
    "backgrounds": "The signal for the normal ordering, and each background.",
    "profile": "χ² of the Asimov data against |Δm²32|, minimised over all other parameters, for each true ordering. "
    "The gap between the two minima is Δχ².",
    "toys": "Δχ² in {n:,} toy experiments for each true ordering, on linear and logarithmic scales. The dashed curves "
    "are Gaussians centred on the Asimov Δχ², of width 2√|Δχ²|.",
    "budget": "What each effect and each group of systematics costs in Δχ², alone and after those above it, for a true "
    "normal ordering. Where there are systematics, the right panel shows the one-σ error that each adds in quadrature.",
}
_SCAN_CAPTIONS = {
    "baseline_km": (
        "baseline",
        "the mean baseline of the largest detector. The near cores keep their spread, and remote ones stay "
        "where they are",
    ),
    "resolution_scale": ("resolution", "a factor on the Gaussian energy resolution of the largest detector"),
}


@dataclass(frozen=True)
class Exhibit:
    name: str
    layout: Layout
    numbers: pd.DataFrame
    caption: str


def _normal(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["truth"] == "normal"]


def _bands(rows: pd.DataFrame, band: str) -> tuple[Array, Array]:
    """One edge of Δχ² and of the frequentist σ, for a true normal ordering."""
    normal = _normal(rows)
    if "width" in rows:
        columns = (
            ("median_delta_chi2", "sigma_frequentist")
            if band == "median"
            else (f"in_favour_{band}", f"sigma_frequentist_{band}")
        )
        return normal[columns[0]].to_numpy(), normal[columns[1]].to_numpy()
    # A report of format 1 stored the Asimov Δχ² alone.
    favours = zip(*(scans.favouring_truth(rows[rows["truth"] == truth]) for truth in Ordering), strict=True)
    laws = [dict(zip(Ordering, map(Law.gaussian, pair), strict=True)) for pair in favours]
    edges = [
        (each[Ordering.NORMAL].quantile(BANDS[band]), frequentist_sigma(each, Ordering.NORMAL, BANDS[band]))
        for each in laws
    ]
    delta_chi2, frequentist = np.array(edges, dtype=float).T
    return delta_chi2, frequentist


def _time_table(dossier: Dossier) -> pd.DataFrame:
    rows = dossier["years"].tables["scan"]
    table = {column: _normal(rows)[column].to_numpy() for column in ("years", "delta_chi2")}
    table["design"] = np.isclose(table["years"], dossier.config.exposure.years)
    for band in BANDS:
        delta_chi2, frequentist = _bands(rows, band)
        table |= {f"bayesian_{band}": significance.sigma_median(delta_chi2), f"frequentist_{band}": frequentist}
    return pd.DataFrame(table)


def _reach_table(dossier: Dossier, highest: float) -> pd.DataFrame:
    sigma = np.union1d(np.linspace(0, highest, 121).round(6), [level for level in SIGMA_LEVELS if level <= highest])
    shares = {level: dossier["toys"].normal[f"p_reach_{level}"] for level in SIGMA_LEVELS} | {
        0: dossier["toys"].normal.p_success
    }
    reach = dossier["sensitivity"].law("normal").chance_above(significance.delta_chi2_for(sigma))
    return pd.DataFrame({"sigma": sigma, "p_reach": reach, "toys": [shares.get(level, np.nan) for level in sigma]})


def _scans(dossiers: list[Dossier], key: str) -> dict[str, tuple[pd.DataFrame, ScanAxis]]:
    """By label. The resolution is relative to each design's own, so one without a Gaussian has no such scan."""
    found = {}
    for dossier in dossiers:
        if key != "resolution_scale":
            found[dossier.label] = dossier[key].tables["scan"], dossier[key].axes[0]
        elif scale := gaussian_scale(dossier.config):
            rows, axis = dossier[key].tables["scan"], dossier[key].axes[0]
            factors = tuple(round(value / scale, 6) for value in axis.values)
            relative = ScanAxis(name=axis.name, key=axis.key, values=factors, log=axis.log, nominal=1.0)
            found[dossier.label] = rows.assign(**{key: (rows[key] / scale).round(6)}), relative
    return found


def _scan_curves(
    scanned: dict[str, tuple[pd.DataFrame, ScanAxis]], several: bool
) -> dict[str, tuple[pd.DataFrame, ScanAxis]]:
    if several:
        return {literal(label): (_normal(rows), axis) for label, (rows, axis) in scanned.items()}
    ((rows, axis),) = scanned.values()
    return {f"True {truth}": (rows[rows["truth"] == truth], axis) for truth in Ordering}


def _shared(dossiers: list[Dossier]) -> Iterator[Exhibit]:
    def each(make: Callable[[Dossier], pd.DataFrame]) -> dict[str, pd.DataFrame]:
        return {dossier.label: make(dossier) for dossier in dossiers}

    height = 2.7 + 0.13 * len(dossiers)
    law = "the design's own law of Δχ²" if dossiers[0]["sensitivity"].normal.formulas else "the Gaussian law"
    time = each(_time_table)
    panels = [
        partial(scans.draw_bands, curves=time, prefix="frequentist", ylabel=r"Frequentist $\sigma$, one-sided"),
        partial(scans.draw_bands, curves=time, prefix="bayesian", ylabel=r"Bayesian $\sigma$, one-sided"),
    ]
    yield Exhibit(
        "time",
        Layout(panels, height_in=height),
        stacked(time),
        "Median significance against time for a true normal ordering, with the central "
        f"{'68% and 95%' if len(dossiers) == 1 else '68%'} of experiments by {law}; a star "
        "marks the design. Left: the one-sided "
        f"frequentist σ at which the inverted ordering is rejected (arXiv:1311.1822). Right: the σ is {BAYESIAN}.",
    )
    best = max(dossier["sensitivity"].normal.delta_chi2 for dossier in dossiers)
    highest = max(1.0, float(np.ceil(significance.sigma_median(best + 3 * significance.width(best)))))
    reach = each(lambda dossier: _reach_table(dossier, highest))
    yield Exhibit(
        "reach",
        Layout([partial(distributions.draw_reach_by_level, curves=reach)], height_in=height),
        stacked(reach),
        "The probability of finding a true normal ordering with at least s one-sided Bayesian σ, by "
        f"{law} (curves) and in toy experiments (points).",
    )
    for key, (name, against) in _SCAN_CAPTIONS.items():
        if not (scanned := _scans(dossiers, key)):
            continue
        if without := [dossier.label for dossier in dossiers if dossier.label not in scanned]:
            against += f". Left out for having none: {', '.join(without)}"
        curves = _scan_curves(scanned, several=len(dossiers) > 1)
        yield Exhibit(
            name,
            Layout([partial(scans.draw_curves, curves=curves)], height_in=height + 0.1),
            stacked({label: rows for label, (rows, _) in scanned.items()}),
            f"The Asimov Δχ²{' for a true normal ordering' * (len(dossiers) > 1)} against {against}. The "
            f"σ is {BAYESIAN}, for the Asimov Δχ².",
        )
    errors = each(lambda dossier: _normal(dossier["precision"].tables["errors"]))
    if measured := max(table["relative_error"].iloc[:-1].notna().sum() for table in errors.values()):
        yield Exhibit(
            "precision",
            Layout(
                [partial(parameters.draw_errors, errors=errors)],
                height_in=1.1 + measured * (0.15 + 0.15 * len(dossiers)),
            ),
            stacked(errors),
            "Expected relative errors, of one standard deviation, from the curvature of χ² with the ordering known to "
            "be normal. Where global fits scatter more widely, a diamond marks half the range of their central 68%.",
        )


def _draw_signals(ax: Axes, tables: dict[str, pd.DataFrame]) -> None:
    for i, (label, bins) in enumerate(tables.items()):
        spectra.draw_density(ax, bins, bins["signal"], label=literal(label), **line(i))
    peaks = [(bins["signal"] / (bins["e_high_mev"] - bins["e_low_mev"])).max() for bins in tables.values()]
    ax.set(
        **{"yscale": "log", "ylim": (min(peaks) / 30, 2 * max(peaks))}
        if max(peaks) > 8 * min(peaks)
        else {"ylim": (0, None)}
    )
    legend(ax)


def _comparisons(dossiers: list[Dossier]) -> Iterator[Exhibit]:
    height = 2.7 + 0.13 * len(dossiers)
    signals = {
        dossier.label: spectra.on_visible_axis(
            _normal(dossier["spectrum"].tables["spectra"]), dossier.config.main_detector
        )
        for dossier in dossiers
    }
    yield Exhibit(
        "spectra",
        Layout([partial(_draw_signals, tables=signals)], height_in=height),
        stacked(signals),
        "The signal in the largest detector, for a true normal ordering.",
    )
    profiles = {
        d.label: _normal(d["profile"].tables["profiles"]).query("ordering == 'inverted'")
        for d in dossiers
        if "profile" in d.results
    }
    if profiles:
        panel = partial(parameters.draw_profiles, curves={literal(label): table for label, table in profiles.items()})
        yield Exhibit(
            "profiles",
            Layout([panel], height_in=height),
            stacked(profiles),
            "χ² of the inverted ordering on Asimov data of the normal one, minimised over all but |Δm²32|.",
        )


def _own(dossier: Dossier, suffix: str) -> Iterator[Exhibit]:
    for study, table in _OWN_TABLES.items():
        for name, layout in layouts(dossier[study]).items() if study in dossier.results else ():
            caption = _OWN_CAPTIONS[name.partition("-")[0]].format(n=dossier["toys"].normal.n)
            yield Exhibit(name + suffix, layout, dossier[study].tables[table], f"{caption} {assumptions(dossier)}")


def exhibits(dossiers: list[Dossier]) -> list[Exhibit]:
    """With several configs, those of one config end in -a, -b and so on."""
    several = len(dossiers) > 1
    assumed = " ".join(map(assumptions, dossiers))
    together = [*_shared(dossiers), *(_comparisons(dossiers) if several else ())]
    return [
        *(Exhibit(e.name, e.layout, e.numbers, f"{e.caption} {assumed}") for e in together),
        *(exhibit for i, dossier in enumerate(dossiers) for exhibit in _own(dossier, file_suffix(i, dossiers))),
    ]
