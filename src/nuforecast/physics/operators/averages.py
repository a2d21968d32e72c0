"""Means of tabulated functions over intervals. Each function keeps its end values beyond its table."""

import numpy as np

from nuforecast.arrays import Array


def step_means(edges_mev: Array, heights: Array, low_mev: Array, high_mev: Array) -> Array:
    """Of functions that are constant in bins: (functions, bins) to (functions, intervals)."""
    return _means(edges_mev, heights, heights, low_mev, high_mev)


def linear_means(nodes_mev: Array, values: Array, low_mev: Array, high_mev: Array) -> Array:
    """Of functions that are linear between nodes: (functions, nodes) to (functions, intervals)."""
    return _means(nodes_mev, values[:, :-1], values[:, 1:], low_mev, high_mev)


def _means(edges_mev: Array, left: Array, right: Array, low_mev: Array, high_mev: Array) -> Array:
    """Each function runs from `left` to `right` within a bin."""
    widths = np.diff(edges_mev)
    areas = (left + right) / 2 * widths
    before = areas.cumsum(axis=1) - areas

    def below(energy_mev: Array) -> Array:
        within = energy_mev.clip(edges_mev[0], edges_mev[-1])
        i = np.searchsorted(edges_mev[1:-1], within)
        run = within - edges_mev[i]
        height = left[:, i] + (right[:, i] - left[:, i]) * (run / widths[i])
        return before[:, i] + (left[:, i] + height) / 2 * run + height * (energy_mev - within)

    return (below(high_mev) - below(low_mev)) / (high_mev - low_mev)
