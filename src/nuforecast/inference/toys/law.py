"""The law of Δχ², and of the fitted parameters, over repeated experiments: what toys would give, without fitting any.

See "The law of Δχ²" in docs/numerics.md.
"""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, softmax

from nuforecast.arrays import Array, Indices
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.likelihood.statistics import MIN_EXPECTED, POISSON
from nuforecast.inference.minimise.descent import Minima, descend, minima_of
from nuforecast.inference.protocol import Accuracy
from nuforecast.inference.toys.curvature import loose_wiggles
from nuforecast.inference.toys.fixed_draws import CHUNK, MOST_DRAWS, FixedDraws, in_order_of_place, strata
from nuforecast.inference.toys.linear_fit import LinearFit
from nuforecast.inference.toys.noise import Noise
from nuforecast.ordering import Ordering

DEVIATIONS = np.linspace(-8, 8, 161)  # the quantiles that a law keeps, in σ
_CHANCES = softmax(-(DEVIATIONS**2) / 2)
_FAR_SIGMA, _TAIL_SIGMA = 1e3, 2.0
_FINE = np.linspace(-8.5, 8.5, 851)
_SMOOTHING_SIGMA = 0.4
_LEAST_TAIL_SLOPE = 2 / 3
_FEWEST_DRAWS = 256
_DRAWS_PER_VARIANCE = 300_000  # for each unit of the variance's share that the main direction leaves unexplained
_FIT_ACCURACY = 1e-3  # of Δχ²: the least width of a law, so that a tie is half a success


@dataclass(frozen=True)
class Law:
    """A distribution, as its values at the `DEVIATIONS`. Beyond them it goes on like a Gaussian."""

    quantiles: Array

    @cached_property
    def _extended(self) -> tuple[Array, Array]:
        return _continued(DEVIATIONS, self.quantiles, DEVIATIONS[-1] / 2)

    def quantile(self, deviation: ArrayLike) -> Array:
        """The value that lies `deviation` σ above the median."""
        return np.interp(np.asarray(deviation, float), *self._extended)

    def deviation(self, value: ArrayLike) -> Array:
        """The inverse of `quantile`."""
        return np.interp(np.asarray(value, float), *self._extended[::-1])

    def chance_above(self, value: ArrayLike) -> Array:
        return ndtr(-self.deviation(value))

    def density(self, deviation: Array) -> Array:
        """At these quantiles. The slope is taken over a finite step, which evens out the draws' noise."""
        slope = (self.quantile(deviation + _SMOOTHING_SIGMA) - self.quantile(deviation - _SMOOTHING_SIGMA)) / (
            2 * _SMOOTHING_SIGMA
        )
        return np.exp(-(deviation**2) / 2) / np.sqrt(2 * np.pi) / slope

    @property
    def median(self) -> float:
        return float(self.quantile(0))

    @property
    def width(self) -> float:
        """The standard deviation."""
        return float(_CHANCES @ (self.quantiles - _CHANCES @ self.quantiles) ** 2) ** 0.5

    def to_text(self) -> str:
        """Exact, and fit for one cell of a table."""
        return self.quantiles.astype("<f8").tobytes().hex()

    @classmethod
    def from_text(cls, text: str) -> "Law":
        """An empty cell gives NaN."""
        return cls(np.frombuffer(bytes.fromhex(text), "<f8") if text else np.full(len(DEVIATIONS), np.nan))

    @classmethod
    def gaussian(cls, mean: float) -> "Law":
        """The paper's (Eq. 8)."""
        return cls(mean + max(2 * abs(mean) ** 0.5, _FIT_ACCURACY) * DEVIATIONS)

    @classmethod
    def of(cls, values: Array) -> "Law":
        """From the first of the fixed draws.

        The draw of a given rank gets the deviation that the same rank has along the main direction, whose law is
        known. That makes the result exact wherever the value rises with that direction alone.
        """
        by_value = np.argsort(values)
        deviations = np.interp(_log_odds(strata()[1][by_value]), *_places_by_odds(len(values)))
        smooth = _smoothing() @ np.interp(_FINE, *_continued(deviations, values[by_value], _TAIL_SIGMA))
        return cls(_with_open_tails(np.maximum.accumulate(smooth)) + 1e-9 * DEVIATIONS)


def _continued(deviations: Array, values: Array, span: float) -> tuple[Array, Array]:
    """With a point far beyond each end, on the line through the last `span` σ. A flat end would feign certainty."""
    ends, outwards = deviations[[0, -1]], np.array([-1, 1])
    at_ends = values[[0, -1]]
    low, high = at_ends + (at_ends - np.interp(ends - span * outwards, deviations, values)) * _FAR_SIGMA / span
    first, last = ends + _FAR_SIGMA * outwards
    return np.concatenate([[first], deviations, [last]]), np.concatenate([[low], values, [high]])


def _with_open_tails(quantiles: Array) -> Array:
    """Across the main direction the draws reach only about 4σ, and a tail that stopped there would feign certainty.

    So past 3σ, q(d) goes at least as far as q(3) + ⅔ (d − 3) (q(3) − q(2)).
    """
    side, beyond = np.sign(DEVIATIONS), np.abs(DEVIATIONS) - 3
    at_2, at_3 = (np.interp(sigma * side, DEVIATIONS, quantiles) for sigma in (2, 3))
    line = at_3 + _LEAST_TAIL_SLOPE * beyond * (at_3 - at_2)
    return np.where((beyond > 0) & (side * line > side * quantiles), line, quantiles)


def _log_odds(weights: Array) -> Array:
    """Of lying below each of a sorted sample. Each side is summed from its own tail, which keeps its digits."""
    half = weights / 2
    return np.log((np.cumsum(weights) - half) / (np.cumsum(weights[::-1])[::-1] - half))


@lru_cache(maxsize=2)
def _places_by_odds(count: int) -> tuple[Array, Array]:
    """The first `count` draws along the main direction: their log odds, and their places."""
    by_place = in_order_of_place(count)
    along, weights = (column[by_place] for column in strata())
    return _log_odds(weights), along


@cache
def _smoothing() -> Array:
    """(deviations, fine deviations): the value of a local cubic, which bends a smooth law only at fourth order."""
    distance = (_FINE - DEVIATIONS[:, None]) / _SMOOTHING_SIGMA
    weights, powers = (1 - distance**2).clip(0), distance[..., None] ** np.arange(4)
    weighted = (powers * weights[..., None]).mT
    return np.linalg.solve(weighted @ powers, weighted)[:, 0]


class _Draws:
    """Of `functionals` @ ε, stratified along `main` @ ε. An external with uneven errors is drawn as toys draw it."""

    def __init__(self, noise: Noise, functionals: Array, main: Array) -> None:
        likelihood = noise.likelihood
        loadings = noise.loadings(np.vstack([functionals, main]))
        uneven = [
            (i - likelihood.constraints, external)
            for i, external in enumerate(likelihood.externals[noise.truth], len(likelihood.priors))
            if external.plus != external.minus
        ]
        pulls = [-np.eye(1, loadings.shape[1], loadings.shape[1] + column) for column, _ in uneven]
        self._uneven = [(external, loadings[:-1, column].astype(np.float32)) for column, external in uneven]
        loadings, self._size = np.vstack([loadings, *pulls]), len(functionals)
        self._fixed = FixedDraws(loadings, np.eye(1, len(loadings), self._size)[0])

    def chunks(self, start: int, stop: int) -> Iterator[Array]:
        edges = sorted({start, stop, *range(start - start % CHUNK + CHUNK, stop, CHUNK)})
        for first, last in itertools.pairwise(edges):
            drawn = self._fixed.between(first, last)
            values = drawn[:, : self._size]
            for (external, loading), pull in zip(self._uneven, drawn[:, self._size + 1 :].T, strict=True):
                values += np.outer(pull - external.residual(pull) / external.width, loading)
            yield values


def _linear_fits(
    likelihood: Likelihood, truth: Ordering, asimov: Data, basins: Mapping[Ordering, Minima]
) -> tuple[Noise, list[LinearFit]]:
    """One for each ordering in `basins`, which holds their minima on the Asimov data."""

    def noise_about(values: Array) -> Noise:
        reference = likelihood.model.predict(values[None], truth, Accuracy.DOUBLE).counts[0]
        return Noise(likelihood, truth, asimov, reference.clip(MIN_EXPECTED))

    noise, fitted = noise_about(basins[truth].values[0]), asimov
    if likelihood.statistic is not POISSON:  # the others are biased, so a typical fit lies elsewhere
        fitted = replace(asimov, counts=noise.mean.clip(0)[None])
        basins = {o: minima_of(descend(likelihood, o, fitted, minima.values)) for o, minima in basins.items()}
        noise = noise_about(basins[truth].values[0])
    loose = loose_wiggles(likelihood, truth, basins[truth].values[0])
    return noise, [LinearFit(noise, ordering, minima, fitted, loose) for ordering, minima in basins.items()]


def delta_chi2_law(likelihood: Likelihood, truth: Ordering, asimov: Data, basins: Mapping[Ordering, Minima]) -> Law:
    """Of Δχ² in favour of the truth. `basins` holds each ordering's minima on the Asimov data."""
    noise, (right, wrong) = _linear_fits(likelihood, truth, asimov, {o: basins[o] for o in (truth, truth.other)})

    def gap(drawn: Array) -> Array:
        for_right, for_wrong = np.hsplit(drawn, [len(right.functionals)])
        return wrong.fit(for_wrong).chi2 - right.fit(for_right).chi2

    functionals = np.vstack([right.functionals, wrong.functionals])
    draws, (along, weights) = _Draws(noise, functionals, right.mean_functional - wrong.mean_functional), strata()

    def sample(start: int, stop: int) -> Array:
        gaps = np.concatenate([np.zeros(0), *map(gap, draws.chunks(start, stop))])
        return gaps + _FIT_ACCURACY * along[start:stop]

    pilot = sample(0, _FEWEST_DRAWS)
    moments = np.cov(pilot, along[:_FEWEST_DRAWS], aweights=weights[:_FEWEST_DRAWS])
    unexplained = 1 - moments[0, 1] ** 2 / (moments[0, 0] * moments[1, 1])
    count = int(np.clip(_DRAWS_PER_VARIANCE * unexplained, _FEWEST_DRAWS, MOST_DRAWS))
    return Law.of(np.concatenate([pilot, sample(_FEWEST_DRAWS, count)]))


@dataclass(frozen=True)
class Scatter:
    """Global fits with the ordering known."""

    values: Array  # (draws, the parameters asked for)
    p_right_minimum: float  # the chance of ending in the basin of the Asimov fit


def parameter_scatter(likelihood: Likelihood, truth: Ordering, asimov: Data, best: Minima, indices: Indices) -> Scatter:
    noise, (fit,) = _linear_fits(likelihood, truth, asimov, {truth: best})
    draws = _Draws(noise, np.vstack([fit.functionals, fit.parameter_functionals(indices)]), fit.along_nodes)
    positions, values = [], []
    for drawn in draws.chunks(0, MOST_DRAWS):
        for_fit, for_parameters = np.hsplit(drawn, [len(fit.functionals)])
        fitted = fit.fit(for_fit)
        positions.append(fitted.position)
        values.append(fit.values(fitted, indices, for_parameters))

    curve, lowest = fit.asimov_curve, int(fit.asimov_curve.argmin())
    crests = np.flatnonzero((curve[1:-1] > curve[:-2]) & (curve[1:-1] >= curve[2:])) + 1
    low, high = crests[crests < lowest].max(initial=-1), crests[crests > lowest].min(initial=len(curve))
    position = np.concatenate(positions)
    return Scatter(np.vstack(values), float(np.average((low < position) & (position < high), weights=strata()[1])))
