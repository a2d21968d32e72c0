"""A migration matrix, as a map from the neutrino energies to Gaussians that the rest of the response can move.

With N the events in each true bin and P the matrix, N P are those in each of its other bins. They are written as a
sum of Gaussians, N W, with W K = P for K the share of each Gaussian in each bin. Unlike a histogram, that sum is
smooth in the energy scale, and adds no width of its own.
"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.linalg import solve_banded
from scipy.special import ndtr

from nuforecast.arrays import Array
from nuforecast.physics.operators.averages import step_means

FINE_BIN_MEV = 0.025  # the widest that leaves the wiggles alone
_FINEST_CELL_MEV = 0.004
_TOP_MEV = 13.0  # no antineutrino of ours deposits more
_EMPTY_CELLS = 12  # at each end, to hold the Gaussians' tails
_CELL_WIDTHS = 0.75  # a Gaussian on each cell: wide enough for a ripple of 3e-5, narrow enough to solve for
_BANDS = 6
_SPACING_WIDTHS = 0.75  # Gaussians this close can stand for one anywhere between them, to 1e-4
_PEAK_SHARES = (0.8, 0.6, 0.4)  # of the matrix's own width, to try for wide Gaussians
_LEAST_WIDE_CELLS = 1.5  # narrower ones would outnumber the cells, which then could not fix their weights
_TAIL_WIDTHS = 4
_MISFIT, _NOISE = 1e-3, 0.05  # rms, relative
_REPEATED = 0.08  # a correlation that chance does not reach
_PEAK_OVER_NEIGHBOUR = 8.0  # for a Gaussian whose σ is 0.4 bins
_SPLINE_DEGREE = 7
_SAME_MEV = 1e-6
_RECOIL = ((-(3**0.5), 1 / 6), (0.0, 2 / 3), (3**0.5, 1 / 6))  # Gauss-Hermite nodes and weights


@dataclass(frozen=True)
class Landing:
    """Where the events of each true bin go: `weights` (true bins, points) on Gaussians in deposited energy."""

    true_edges_mev: Array
    weights: Array
    centre_mev: Array
    width_mev: Array


def _shares(edges_mev: Array, centre_mev: Array, width_mev: Array) -> Array:
    """K, (points, bins)."""
    return np.diff(ndtr((edges_mev - centre_mev[:, None]) / width_mev[:, None]))


def _centres(edges_mev: Array) -> Array:
    return (edges_mev[1:] + edges_mev[:-1]) / 2


def _spaced(energy_mev: Array, width_mev: Array) -> Array:
    """Points from the first of these energies to the last, as close as Gaussians of these widths must be."""
    number = np.concatenate([[0], (np.diff(energy_mev) / _centres(width_mev) / _SPACING_WIDTHS).cumsum()])
    return np.interp(np.linspace(0, number[-1], max(int(number[-1]), _SPLINE_DEGREE) + 2), number, energy_mev)


def _in_cells(
    true_edges_mev: Array, edges_mev: Array, probability: Array, is_whole: bool
) -> tuple[Array, Array, Array]:
    """The matrix on equal cells: its true edges, the cells' edges, and the probabilities (true bins, cells).

    Events are spread evenly over their new bin. But those that are not smeared at all keep their energy, so the true
    bins are cut at the cells too. They are the spike that the diagonal has over its lesser neighbour, unless the
    matrix `is_whole`, with no resolution after it.
    """
    widths = np.diff(edges_mev)
    step = max(widths.min() / np.ceil(widths.min() / FINE_BIN_MEV - 1e-3), _FINEST_CELL_MEV)
    span = np.clip(_TOP_MEV, edges_mev[1], edges_mev[-1]) - edges_mev[0]
    if np.ptp(widths) < 1e-2 * step:  # equal bins, but for the rounding of their edges
        step = widths.mean() / max(round(widths.mean() / step), 1) if widths.min() > _FINEST_CELL_MEV else step
    cells = edges_mev[0] + step * np.arange(-_EMPTY_CELLS, np.ceil(span / step - 1e-3) + _EMPTY_CELLS + 1)

    own = np.searchsorted(edges_mev, _centres(true_edges_mev)).clip(1, len(widths)) - 1
    same = np.abs(edges_mev[own] - true_edges_mev[:-1]) + np.abs(edges_mev[own + 1] - true_edges_mev[1:]) < _SAME_MEV
    rows = np.arange(len(own))
    padded = np.pad(probability, ((0, 0), (1, 1)))
    spike = probability[rows, own] - _PEAK_OVER_NEIGHBOUR * np.minimum(padded[rows, own], padded[rows, own + 2])
    stays = spike.clip(0) * (same & (widths[own] > 1.5 * step) & (not is_whole))
    moving = probability.copy()
    moving[rows, own] -= stays
    closed = np.concatenate([[edges_mev[0] - 1], edges_mev, [edges_mev[-1] + 1]])
    moved = step * step_means(closed, np.pad(moving / widths, ((0, 0), (1, 1))), cells[:-1], cells[1:])
    if not stays.any():
        return true_edges_mev, cells, moved

    cut = np.union1d(true_edges_mev.round(9), cells.clip(true_edges_mev[0], true_edges_mev[-1]).round(9))
    parent = np.searchsorted(true_edges_mev, _centres(cut)).clip(1, len(own)) - 1
    moved = moved[parent]
    moved[np.arange(len(parent)), np.searchsorted(cells[1:-1], _centres(cut))] += stays[parent]
    return cut, cells, moved


def _is_negligible(misfit: Array, probability: Array, importance: Array, cells_per_bin: Array) -> bool:
    """Whether a misfit (true bins, cells) is tiny, or only the noise of a simulation.

    Noise is independent from one true bin to the next. A feature comes back, at the same energy or along the diagonal.
    """
    power, size = (importance @ (part**2).sum(axis=1) for part in (misfit, probability))
    along = round(float(np.median(cells_per_bin)))
    repeated = max(
        importance[1:] @ np.vecdot(np.roll(misfit[:-1], shift, axis=1), misfit[1:])
        for shift in {0, along - 1, along, along + 1}
    )
    return bool(power < _MISFIT**2 * size or (power < _NOISE**2 * size and repeated < _REPEATED * power))


def _unstepped(weights: Array, true_edges_mev: Array, peak_width_mev: float) -> Array:
    """A smooth response does not step from one true bin to the next, which would add h²/12 to its variance.

    Where the bins are equal and narrower than its peaks, subtracting 1/24 of the rows' second difference undoes that.
    """
    widths = np.diff(true_edges_mev)
    if np.ptp(widths) > 1e-2 * widths.min() or widths.max() > 2 * peak_width_mev:
        return weights
    return weights - np.pad(np.diff(weights, 2, axis=0), ((1, 1), (0, 0))) / 24


def _wide_landing(true_edges_mev: Array, cells_mev: Array, probability: Array) -> Landing | None:
    """On Gaussians nearly as wide as the matrix's own peaks, if they fit it: a shift is then a short series."""
    true_mev, step, peaks = _centres(true_edges_mev), cells_mev[1] - cells_mev[0], probability.max(axis=1)
    # Roughly a reactor's events, which say where the fit must be good.
    importance = np.diff(true_edges_mev) * np.exp(-0.3 * (true_mev - 2.5) ** 2) * (true_mev > 1) * (peaks > 0)
    if (used := importance > 1e-6 * importance.max()).sum() < 10:
        return None
    peak_mev = _centres(cells_mev)[probability[used].argmax(axis=1)]
    own_mev = step * probability[used].sum(axis=1) / peaks[used] / np.sqrt(2 * np.pi)
    if np.median(own_mev) < _LEAST_WIDE_CELLS * step:
        return None
    variance = np.linalg.lstsq(np.vander(peak_mev, 3), own_mev**2)[0]  # of the form of a resolution's
    smooth_mev = np.sqrt(np.polyval(variance, cells_mev).clip(own_mev.min() ** 2 / 2))
    # The outermost Gaussians reach past the cells. Unless that is fitted too, they cancel within and put events there.
    beyond = int(np.ceil(_TAIL_WIDTHS * max(smooth_mev.max() / step, _LEAST_WIDE_CELLS)))
    fitted_mev = cells_mev[0] + step * np.arange(-beyond, len(cells_mev) + beyond)
    probability = np.pad(probability, ((0, 0), (beyond, beyond)))
    for share in _PEAK_SHARES:
        widths = np.maximum(share * smooth_mev, _LEAST_WIDE_CELLS * step)
        centre = _spaced(cells_mev, widths)
        width = np.interp(centre, cells_mev, widths)
        shares = _shares(fitted_mev, centre, width)
        weights = np.linalg.solve(shares @ shares.T + 1e-13 * np.eye(len(centre)), shares @ probability.T).T
        if _is_negligible(weights @ shares - probability, probability, importance, np.diff(true_edges_mev) / step):
            return Landing(true_edges_mev, _unstepped(weights, true_edges_mev, own_mev.min()), centre, width)
    return None


def landing(true_edges_mev: Array, edges_mev: Array, probability: Array, is_whole: bool) -> Landing:
    """From `probability` (true bins, bins). With a Gaussian on each cell, W K = P has an exact solution."""
    true_edges_mev, cells, probability = _in_cells(true_edges_mev, edges_mev, probability, is_whole)
    if wide := _wide_landing(true_edges_mev, cells, probability):
        return wide
    band = np.diff(ndtr(np.arange(-_BANDS - 0.5, _BANDS + 1) / _CELL_WIDTHS))
    weights = solve_banded((_BANDS, _BANDS), np.tile(band[:, None], len(cells) - 1), probability.T).T
    weights[np.abs(weights) < 1e-14] = 0
    return Landing(true_edges_mev, weights, _centres(cells), _CELL_WIDTHS * np.diff(cells))


def thinned(dense: Landing, blur_mev: Array) -> Landing:
    """On fewer points, if a resolution of `blur_mev` at each follows: the counts are then smooth in a point's place."""
    centre = _spaced(dense.centre_mev, np.hypot(dense.width_mev, blur_mev))
    if len(centre) > 0.8 * len(dense.centre_mev):
        return dense
    between = make_interp_spline(centre, np.eye(len(centre)), _SPLINE_DEGREE)(dense.centre_mev)
    width = np.interp(centre, dense.centre_mev, dense.width_mev)
    return Landing(dense.true_edges_mev, dense.weights @ between, centre, width)


def true_bin_shares(deposit_mev: Array, variance_mev2: Array, true_edges_mev: Array) -> Array:
    """(energies, true bins): the events of a midpoint rule, times this, are those in each true bin.

    The events are a smooth function of the point's number, so a spline through them is integrated between the numbers
    at which the deposit, moved by the recoil, crosses the edges.
    """
    number = np.arange(len(deposit_mev))
    below = make_interp_spline(number, np.eye(len(number)), _SPLINE_DEGREE).antiderivative()
    fine = np.linspace(-0.5, len(number) - 0.5, 16 * len(number))
    mean, spread = make_interp_spline(number, np.c_[deposit_mev, np.sqrt(variance_mev2)], 3)(fine).T
    crossings = (
        (weight, np.interp(true_edges_mev, np.maximum.accumulate(mean + node * spread), fine))
        for node, weight in _RECOIL
    )
    return np.diff(sum(weight * below(at) for weight, at in crossings), axis=0).T
