"""Matrices and curves that several tests give to a detector."""

import numpy as np
from scipy.special import ndtr

import nuforecast as nf
from nuforecast.analysis.scenario import forecasts

FAR = "detectors.far."
TAIL = {"fraction": 0.1, "scale": 3, "shift": -0.03}
CURVE = {"energy_mev": [0.7, 1.3, 1.37, 3, 12], "efficiency": [0.2, 0.5, 0.9, 1, 0.8]}


def centres(edges):
    return (edges[1:] + edges[:-1]) / 2


def migration(edges, probability):
    return {"true_edges_mev": edges, "edges_mev": edges, "probability": probability}


def leakage(bins, share=0.1):
    """So many equal bins, from which a share of the events falls evenly into all the lower ones."""
    lower = np.tri(bins, k=-1)
    return migration(
        np.linspace(0, 12, bins + 1), (1 - share) * np.eye(bins) + share * lower / lower.sum(1)[:, None].clip(1)
    )


def gaussian(bins, a, b=0.0, c=0.0):
    edges = np.linspace(0, 12, bins + 1)
    true = centres(edges)[:, None]
    return migration(edges, np.diff(ndtr((edges - true) / np.sqrt(a**2 * true + (b * true) ** 2 + c**2))))


def correlated(energy, error, length_mev):
    """With correlations that fall exponentially."""
    return {"energy_mev": energy, "covariance": error**2 * np.exp(-np.abs(energy - energy[:, None]) / length_mev)}


def scenario(preset, changes):
    return forecasts(nf.load_config(preset, changes), truths=[nf.Ordering.NORMAL])["normal"]


def delta_chi2(preset, changes):
    return scenario(preset, changes).delta_chi2()
