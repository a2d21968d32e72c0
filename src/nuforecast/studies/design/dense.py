"""A scan's table, without computing at every point what changes smoothly. See "Dense scans" in docs/numerics.md."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nuforecast.arrays import Array, Indices
from nuforecast.inference.toys.law import DEVIATIONS, Law
from nuforecast.ordering import Ordering
from nuforecast.studies.design.grid import Ledger
from nuforecast.studies.design.keys import YEARS
from nuforecast.studies.design.lattice import Axis, Lattice, Measure
from nuforecast.studies.design.points import FIT_COLUMNS, LAW_COLUMNS, Points, law_columns

_FEWEST_VALUES = 10  # along a shorter axis every point is computed
# These only add or blur events, so Δχ² can have no narrow feature along them.
_STEADY_KEYS = re.compile(r"detectors\.[^.]+\.(mass_kton|protons|efficiency|resolution\.(a|b|c|scale))")
# How well its neighbours must foretell a knot. Between the knots the error is several times smaller.
_FIT_TOLERANCE = 3e-4  # of Δχ², relative or absolute
_LAW_TOLERANCE_SIGMA = np.minimum(0.015 * np.cosh(1.2 * DEVIATIONS), 0.6)  # about the noise of the law's own draws
_BULK_SIGMA = 2.5
_SURPRISE = 0.1  # a point whose `_scale` is further from the knots' than this share gets a law of its own
_LAWS_AT_ONCE = 1000

_SIGNS = np.array([truth.sign for truth in Ordering])


class _Plan(NamedTuple):
    degree: int  # of the polynomials between knots
    steady_knots: int  # at first, along a steady key
    other_knots: int | None  # along any other; or every value


_FITS, _LAWS = _Plan(5, 7, None), _Plan(1, 4, 5)  # the law's first knots are among the fit's


def _evened(rising: Array) -> Array:
    """Their logarithms, if those are the more evenly spaced. Through uneven knots a polynomial amplifies noise."""
    if rising[0] * rising[-1] <= 0:
        return rising
    choices = rising, np.sign(rising) * np.log(np.abs(rising))
    return min(choices, key=lambda own: np.diff(own).max() / np.diff(own).min().clip(1e-300))


def _axis(values: list[Any], first_knots: int | None) -> Axis:
    """Thinned to these, if it has many numbers in order."""
    if first_knots and len(values) >= _FEWEST_VALUES and all(isinstance(value, int | float) for value in values):
        rising = np.array(values, float) * np.sign(values[-1] - values[0])
        if (np.diff(rising) > 0).all():
            return Axis.thinned(_evened(rising), first_knots)
    return Axis.whole(len(values))


def _is_steady(job: Points, key: str) -> bool:
    """A timeline can repeat, as refuelling does, in step with the knots."""
    has_timeline = job.config.timeline or "timeline" in job.config.truth or any("timeline" in k for k in job.grid)
    return not has_timeline if key == YEARS else bool(_STEADY_KEYS.fullmatch(key))


def _lattice(job: Points, plan: _Plan, measure: Measure) -> Lattice:
    steady = [_is_steady(job, key) for key in job.grid]
    knots = (plan.steady_knots if is_steady else plan.other_knots for is_steady in steady)
    return Lattice.fitted(tuple(map(_axis, job.grid.values(), knots)), steady, plan.degree, measure)


def _rows(points: Indices, columns: dict[str, Any]) -> pd.DataFrame:
    truths = {"truth": np.tile(list(map(str, Ordering)), len(points))}
    return pd.DataFrame({"point": np.repeat(points, len(Ordering))} | truths | columns)


def _favour(table: pd.DataFrame) -> Array:
    """Δχ² in favour of the truth, (points, truths, 1)."""
    return (table["delta_chi2"].to_numpy().reshape(-1, len(Ordering)) * _SIGNS)[..., None]


def _scale(favour: Array) -> Array:
    """The paper's width of Δχ², kept above the fit's noise."""
    return 2 * np.sqrt(np.abs(favour) + 0.01)


def _fits(job: Points, ledger: Ledger, points: Indices) -> pd.DataFrame:
    """All columns but the law's. Only along steady keys are they interpolated."""
    job = replace(job, detail="fits")
    if job.columns != FIT_COLUMNS:
        return ledger.table(job, points)

    def measure(knots: Indices) -> tuple[Array, Array]:
        values = ledger.table(job, knots)[list(FIT_COLUMNS)].to_numpy().reshape(len(knots), len(Ordering), -1)
        return values, _FIT_TOLERANCE * np.maximum(np.abs(values), 1)

    lattice = _lattice(job, _FITS, measure)
    values = lattice.at(points)
    computed = np.isin(points, lattice.points) | np.isnan(values).any(axis=(1, 2))
    delta_chi2, on_edge = values[~computed].reshape(-1, len(FIT_COLUMNS)).T
    between = _rows(points[~computed], {"delta_chi2": delta_chi2, "on_window_edge": on_edge.round(), "failure": ""})
    return _in_order(ledger.table(job, points[computed]), between)


def _shapes(job: Points, ledger: Ledger) -> Lattice:
    """For each truth the law's quantiles, about the Asimov Δχ² and in units of its `_scale`; and then that scale."""

    def measure(knots: Indices) -> tuple[Array, Array]:
        table = ledger.table(replace(job, detail="laws"), knots)
        favour = _favour(table)
        quantiles = np.reshape([Law.from_text(text).quantiles for text in table["law"]], (*favour.shape[:2], -1))
        shapes = (quantiles - favour) / _scale(favour)
        tolerance = _LAW_TOLERANCE_SIGMA * np.gradient(shapes, DEVIATIONS, axis=-1).clip(0.5)
        # The upper tail serves only small chances, and the lower one the other truth's σ.
        depth = table["sigma_frequentist_high_95"].to_numpy().reshape(favour.shape)[:, ::-1].clip(_BULK_SIGMA)
        tolerance[(DEVIATIONS > _BULK_SIGMA) | (depth < -DEVIATIONS)] = np.inf
        return np.dstack([shapes, _scale(favour)]), np.dstack([tolerance, _SURPRISE * _scale(favour)])

    return _lattice(job, _LAWS, measure)


def _with_laws(fits: pd.DataFrame, shapes: Lattice) -> pd.DataFrame:
    """Less the points that the knots do not foretell."""
    points, favour = fits["point"].to_numpy()[:: len(Ordering)], _favour(fits)
    shape, scale = np.dsplit(shapes.at(points), [-1])
    foreseen = (np.abs(scale / _scale(favour) - 1) <= _SURPRISE).all(axis=(1, 2))
    quantiles = (favour + _scale(favour) * shape)[foreseen]
    laws = (dict(zip(Ordering, map(Law, both), strict=True)) for both in quantiles)
    numbers = np.reshape([law_columns(both, truth) for both in laws for truth in Ordering], (-1, len(LAW_COLUMNS)))
    kept = fits[foreseen.repeat(len(Ordering))]
    return kept.join(pd.DataFrame(numbers, kept.index, LAW_COLUMNS))


def _in_order(*tables: pd.DataFrame) -> pd.DataFrame:
    joined = pd.concat([table for table in tables if len(table)] or tables)
    return joined.sort_values("point", kind="stable", ignore_index=True)


def scanned(job: Points, ledger: Ledger) -> pd.DataFrame:
    """A row for each point and truth. What is computed depends on the grid alone, not on what is already stored."""
    if job.listed or job.toys or all(_axis(values, _LAWS.other_knots).is_whole for values in job.grid.values()):
        return ledger.table(job, job.all_points)
    shapes = _shapes(job, ledger)
    fits = _fits(job, ledger, np.setdiff1d(job.all_points, shapes.points))
    between = [_with_laws(some, shapes) for _, some in fits.groupby(fits["point"] // _LAWS_AT_ONCE)]
    rest = np.setdiff1d(job.all_points, np.concatenate([[], *(table["point"] for table in between)]))
    return _in_order(ledger.table(job, rest), *between)
