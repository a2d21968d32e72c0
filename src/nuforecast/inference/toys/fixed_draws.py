"""Gaussian draws that are the same for every design, so that what is computed from them is smooth in the inputs.

See "The law of Δχ²" in docs/numerics.md.
"""

from functools import cache, lru_cache

import numpy as np
from scipy.linalg.lapack import dpstrf
from scipy.special import ndtr

from nuforecast.arrays import Array, Indices

CHUNK, MOST_DRAWS = 2048, 32_768
_DIMENSIONS = 160
_RANK_TOLERANCE = 1e-6  # of the largest variance
_EVEN_SHARE, _REACH_SIGMA = 0.15, 9.0  # so many draws are spread evenly along the main direction, so far out


@cache
def _normals(chunk: int) -> Array:
    """(draws, dimensions + 1): the last column is the place along the main direction."""
    normals = np.random.default_rng([0, chunk]).standard_normal((CHUNK, _DIMENSIONS), np.float32)
    return np.column_stack([normals, strata()[0][chunk * CHUNK :][:CHUNK].astype(np.float32)])


@lru_cache(maxsize=4)
def _compression(size: int) -> Array:
    return np.random.default_rng(1).standard_normal((size, _DIMENSIONS), np.float32)


@cache
def strata() -> tuple[Array, Array]:
    """Each draw's place along the main direction, in σ, and its weight. Any number of the first are evenly spread."""
    place = np.linspace(-_REACH_SIGMA, _REACH_SIGMA, 4001)
    below = (1 - _EVEN_SHARE) * ndtr(place) + _EVEN_SHARE * (place / _REACH_SIGMA + 1) / 2
    along = np.interp((0.5 + np.arange(MOST_DRAWS) * (5**0.5 - 1) / 2) % 1, below, place)  # golden-ratio steps
    density = np.exp(-(along**2) / 2) / np.sqrt(2 * np.pi)
    return along, density / ((1 - _EVEN_SHARE) * density + _EVEN_SHARE / (2 * _REACH_SIGMA))


@cache
def _order() -> Indices:
    return np.argsort(strata()[0])


def in_order_of_place(count: int) -> Indices:
    """The first `count` draws, sorted along the main direction."""
    return _order()[_order() < count]


class FixedDraws:
    """Draws of `loadings` @ z, for a standard normal z. `loadings` is (quantities, size of z).

    `main` (quantities,) weighs them into the one combination that matters most, which is stratified.
    """

    def __init__(self, loadings: Array, main: Array) -> None:
        # Equal lengths let one tolerance on the rank serve all, whatever their units.
        scale = np.linalg.norm(loadings, axis=1).clip(1e-150)
        loadings = loadings / scale[:, None]
        covariance = loadings @ loadings.T
        triangle, pivots, rank, _ = dpstrf(covariance, _RANK_TOLERANCE * covariance.diagonal().max(), lower=True)
        rank = int(np.clip(rank, 1, _DIMENSIONS))
        factor = np.empty((len(loadings), rank))  # factor @ factor.T is the covariance
        factor[pivots - 1] = np.tril(triangle[:, :rank])
        # Any rotation of the factor would do, and the pivots jump. The nearest to a fixed compression of z does not.
        left, _, right = np.linalg.svd(factor.T @ loadings @ _compression(loadings.shape[1]), full_matrices=False)
        rotation = (left @ right).T  # (dimensions, rank)
        direction = (main * scale) @ factor + 1e-12
        direction /= np.linalg.norm(direction)
        across = rotation - np.outer(rotation @ direction, direction)
        self._to_modes = np.vstack([across, direction]).astype(np.float32)
        self._factor = (factor.T * scale).astype(np.float32)

    def between(self, start: int, stop: int) -> Array:
        """(draws, quantities). They must lie in one chunk. Draws run innermost in memory, being far the more."""
        modes = _normals(start // CHUNK)[start % CHUNK :][: stop - start] @ self._to_modes
        return (self._factor.T @ modes.T).T
