"""Cores at nearly one distance, seen through fewer stand-ins. See "Pooled cores" in docs/numerics.md."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from nuforecast.arrays import Array, Indices
from nuforecast.model.once import Once
from nuforecast.model.source.distant import FAST_HEIGHT
from nuforecast.model.survival.protocol import Oscillated, Survival
from nuforecast.ordering import Ordering
from nuforecast.physics.oscillation import PHASE_PER_UNIT

_TOLERANCE_CHI2 = 3e-5  # between the pooled and the exact events, for the highest and fastest wave that a fit allows
_POOL_RAD, _TYPICAL_MEV = 5.0, 3.0  # a pool's cores differ by at most this phase, at this energy
_MOST_STAND_INS = 8  # of one pool
_WORTHWHILE, _MOST_ROWS = 0.75, 200  # the share of the cores that may remain, and how many
_CHECKED_ENERGIES = 24


def _pools(baseline_km: Array, reach_km: float) -> Iterator[Indices]:
    waiting = np.argsort(baseline_km, kind="stable")
    while len(waiting):
        pool, waiting = np.split(waiting, [np.searchsorted(baseline_km[waiting], baseline_km[waiting[0]] + reach_km)])
        yield pool


def _gauss_rules(x: Array, weights: Array, most: int) -> tuple[Array, Array]:
    """For these weighted points in [−1, 1], the rules of 1 to `most` nodes: the nodes (rules, most), and Lagrange's
    polynomials at the points, (rules, most, points). A rule's spare nodes come last, and have zeros there.

    With orthonormal polynomials p, rule n's nodes are the eigenvalues of the first n × n of ⟨pᵢ x pⱼ⟩. For a node's
    eigenvector v, Lagrange's polynomial is v₀ Σ vₖ pₖ / p₀.
    """
    orthonormal, _ = np.linalg.qr(np.sqrt(weights)[:, None] * x[:, None] ** np.arange(most))
    is_used = np.tri(most, dtype=bool)
    matrices = np.where(is_used[:, None] & is_used[:, :, None], orthonormal.T * x @ orthonormal, 2 * np.eye(most))
    nodes, vectors = np.linalg.eigh(matrices)
    return nodes, (vectors[:, :1] * vectors).mT @ (orthonormal / orthonormal[:, :1]).T


def _stand_ins(
    baseline_km: Array, rad_per_km: Array, sizes: Array, errors: Array, tolerance: float
) -> tuple[Array, Array]:
    """For one pool: the fewest baselines that will do, and each core's share in them, (stand-ins, cores).

    `sizes` (cores, energies) is the height of each core's wave in σ of counting, and `errors` those of its rate.
    """
    if not (most := min(len(baseline_km) - 1, _MOST_STAND_INS)):
        return baseline_km, np.eye(1)
    middle_km, half_km = (baseline_km.max() + baseline_km.min()) / 2, np.ptp(baseline_km) / 2 + 1e-9
    x, weights = (baseline_km - middle_km) / half_km, sizes.sum(axis=1) + 1e-30
    nodes, shares = _gauss_rules(x, weights / weights.max() + 1e-9, most)
    nodes = nodes.round(9)  # alike for data sets of unlike lengths
    exact, stand_ins = (np.exp(1j * half_km * at[..., None] * rad_per_km) for at in (x, nodes))
    misses = sizes * (exact - shares.mT @ stand_ins)  # (rules, cores, energies)
    chi2 = (np.abs(misses.sum(axis=1)) ** 2 + errors**2 @ np.abs(misses) ** 2).sum(axis=1)
    for rule in np.flatnonzero(chi2 <= tolerance)[:1]:
        return middle_km + nodes[rule, : rule + 1] * half_km, shares[rule, : rule + 1]
    return baseline_km, np.eye(len(x))


def pooling(
    baseline_km: Array, energy_mev: Array, events: Array, errors: Array, fastest_ev2: float
) -> tuple[Array, Array] | None:
    """The stand-ins' baselines, and the matrix from the rows of `events` to theirs; None if it would save little.

    `events` (rows, energies) and their relative `errors` (rows,) may end with a row that has no baseline, and stays.
    """
    stride = max(1, len(energy_mev) // _CHECKED_ENERGIES)
    checked, rad_per_km = events[:, ::stride], PHASE_PER_UNIT * fastest_ev2 / energy_mev[::stride]
    total = np.abs(checked).sum(axis=0).clip(1e-300)
    sizes = FAST_HEIGHT * np.abs(checked) * np.sqrt(stride / total)
    baselines, rows = [], []
    for pool in _pools(baseline_km, _POOL_RAD * _TYPICAL_MEV / (PHASE_PER_UNIT * fastest_ev2)):
        tolerance = _TOLERANCE_CHI2 * np.abs(checked[pool]).sum() / total.sum()
        own_km, shares = _stand_ins(baseline_km[pool], rad_per_km, sizes[pool], errors[pool], tolerance)
        baselines.append(own_km)
        rows.append(np.zeros((len(own_km), len(events))))
        rows[-1][:, pool] = shares
    matrix = np.vstack([*rows, np.eye(len(events) - len(baseline_km), len(events), len(baseline_km))])
    return (np.concatenate(baselines), matrix) if len(matrix) <= min(_WORTHWHILE * len(events), _MOST_ROWS) else None


class Pooled:
    """The survival of all cores, from that of their stand-ins."""

    def __init__(self, of_stand_ins: Survival, shares: Array) -> None:
        self._survival, self._shares, self.rows = of_stand_ins, shares, len(shares)

    def apply(self, values: Array, ordering: Ordering, events: Array, derivatives: bool, once: Once) -> Oscillated:
        shares = self._shares.astype(events.dtype)
        found = self._survival.apply(values, ordering, shares @ events, derivatives, once)
        return found if found.probability is None else replace(found, probability=shares.T @ found.probability)

    def sweep(
        self, values: Array, ordering: Ordering, events: Array, nodes_ev2: Array, dtype: Any
    ) -> tuple[Array, Array]:
        return self._survival.sweep(values, ordering, self._shares @ events, nodes_ev2, dtype)
