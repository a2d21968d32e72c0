"""The weighted toys that a study draws unasked, where few plain ones reach. See "Tail sampling" in docs/numerics.md."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np
from scipy.special import log_ndtr, softmax

from nuforecast.arrays import Array
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.minimise.batch import BatchFitter
from nuforecast.inference.minimise.descent import Minima, descend
from nuforecast.inference.toys.estimates import Tail
from nuforecast.inference.toys.sampling import BLOCK, Tilts
from nuforecast.inference.toys.tail import EVEN_SHARE, mixture, towards
from nuforecast.ordering import Ordering

_CUT_GRAIN = 0.5  # of Δχ². A fit's last digits differ between processors, and a seed's toys must not
_FIRST_BLOCK, _MOST_BLOCKS = 2**40, 40  # far past any run's blocks, and so independent of them
_ENOUGH_EFFECTIVE, _DOUBLINGS = 16, 2
_NODES_PER_START, _RIVALS, _SWEEPS = 3, 3, 30
_SHORT_SHARE, _SHORT = 0.25, 0.75  # of the toys go only so far, for where the edge of the tail curves inwards
_FOLLOWED = 1.1  # if rivals lengthen the squared way by more, noise can make a basin anywhere
_FURTHER = 8.0  # in squared σ: ways that are so much longer than the shortest hardly add to the chance

Key = TypeVar("Key")
Order = tuple[tuple[float, ...], range]  # rounded cuts, and blocks


def weighted_tails(
    draw: Callable[[dict[Key, Order]], Mapping[Key, Tail]], cuts: Mapping[Key, Sequence[float]], n: Mapping[Key, float]
) -> dict[Key, Tail]:
    """For each key, about `n` weighted toys towards its `cuts`, which favour the truth; doubled while too few carry a
    cut's weight. `draw` gives the toys of several orders at once.
    """
    rounded = {key: tuple(sorted({round(cut / _CUT_GRAIN) * _CUT_GRAIN for cut in own})) for key, own in cuts.items()}
    counts = {key: min(int(np.ceil(n[key] / BLOCK)), _MOST_BLOCKS) for key in cuts}

    def blocks(key: Key, start: int, stop: int) -> Order:
        return rounded[key], range(_FIRST_BLOCK + start * counts[key], _FIRST_BLOCK + stop * counts[key])

    tails = dict(draw({key: blocks(key, 0, 1) for key in cuts}))
    for drawn in (2**doubling for doubling in range(_DOUBLINGS)):
        thin = [key for key in cuts if min(map(tails[key].effective_below, cuts[key])) < _ENOUGH_EFFECTIVE]
        for key, tail in draw({key: blocks(key, drawn, 2 * drawn) for key in thin}).items():
            tails[key] += tail
    return tails


def weighted_tail(draw: Callable[[tuple[float, ...], range], Tail], cuts: Sequence[float], n: float) -> Tail:
    """For one truth, in this process."""
    return weighted_tails(lambda orders: {key: draw(*order) for key, order in orders.items()}, {0: cuts}, {0: n})[0]


def _shortest(
    likelihood: Likelihood, truth: Ordering, asimov: Data, rivals: Sequence[Array], wrong: Array, cut: float
) -> tuple[Array, Array, Array]:
    """For each row of `wrong`, the least change of the data that puts it `cut` above each of its `rivals`.

    Gives the squared length in σ, and the changes of log counts and pulls. With tⱼ the way from rival j and Tⱼ the
    gap, x = Σ αⱼ tⱼ, and α ≥ 0 minimises |x|² − Σ αⱼ (Tⱼ − cut).
    """
    each = (towards(likelihood, truth, asimov, rival, wrong) for rival in rivals)
    gaps, distance2, counts, pulls = (np.stack(part, axis=1) for part in zip(*each, strict=True))
    overlaps, amounts = (counts * asimov.counts) @ counts.mT + pulls @ pulls.mT, np.zeros(gaps.shape)
    for j in list(range(len(rivals))) * _SWEEPS:
        lacking = (gaps[:, j] - cut) / 2 - np.vecdot(overlaps[:, j], amounts)
        amounts[:, j] = (amounts[:, j] + lacking / distance2[:, j]).clip(0)
    length2, counts, pulls = (np.einsum("rj,rjk->rk", amounts, part) for part in (overlaps, counts, pulls))
    return np.vecdot(amounts, length2), counts.clip(-5, 5), pulls


def _moved(likelihood: Likelihood, truth: Ordering, asimov: Data, counts: Array, pulls: Array) -> Data:
    """The mean of toys with these tilts."""
    constraints, bins = np.hsplit(pulls, [likelihood.constraints])
    return Data(asimov.counts * np.exp(counts), asimov.shifts - constraints * likelihood.widths(truth), -bins)


def _ways(
    likelihood: Likelihood, truth: Ordering, asimov: Data, right: Array, wrong: Array, fitter: BatchFitter, cut: float
) -> tuple[Array, Array, Array, bool]:
    """The shortest of the ways from the starts `wrong`, as `_shortest` gives them; and whether rivals mattered.

    With weak data, a move towards one basin of the wrong ordering is followed by another basin of the right one. So
    the moved data are fitted, the winner joins the rivals that must be beaten, and the move is found again.
    """
    wrong, rivals = wrong.copy(), [np.tile(right, (len(wrong), 1))]
    length2, counts, pulls = _shortest(likelihood, truth, asimov, rivals, wrong, cut)
    unopposed = length2.min()
    for _ in range(_RIVALS):
        near = length2 < length2.min() + 3 * _FURTHER
        data = _moved(likelihood, truth, asimov, counts[near], pulls[near])
        rivals.append(rivals[-1].copy())
        rivals[-1][near] = fitter.fit(data)[truth].values
        wrong[near] = descend(likelihood, truth.other, data, wrong[near], 0.01).values
        before, (length2, counts, pulls) = length2, _shortest(likelihood, truth, asimov, rivals, wrong, cut)
        if (length2 <= _FOLLOWED * before).all():
            break
    near = length2 < length2.min() + _FURTHER
    return length2[near], counts[near], pulls[near], length2.min() > _FOLLOWED * unopposed


def tilts_past_rivals(
    likelihood: Likelihood,
    truth: Ordering,
    asimov: Data,
    minima: dict[Ordering, Minima],
    fitter: BatchFitter,
    cuts: Sequence[float],
) -> Tilts:
    """Towards each likely way in which Δχ², in favour of the truth, can fall to each of `cuts`."""
    model, right, wrong, parts = likelihood.model, minima[truth].values[0], minima[truth.other].values, []
    for cut in cuts:
        length2, counts, pulls, followed = _ways(likelihood, truth, asimov, right, wrong, fitter, cut)
        if followed and model.searched is not None:
            nodes = model.nodes[::_NODES_PER_START, None]
            starts = np.vstack([wrong, np.where(np.arange(len(right)) == model.searched, nodes, wrong[0])])
            length2, counts, pulls, _ = _ways(likelihood, truth, asimov, right, starts, fitter, cut)
        shares = ((1 - EVEN_SHARE) * softmax(log_ndtr(-np.sqrt(length2))) + EVEN_SHARE / len(length2)) / len(cuts)
        parts += [
            ((1 - _SHORT_SHARE) * shares, counts, pulls),
            (_SHORT_SHARE * shares, _SHORT * counts, _SHORT * pulls),
        ]
    shares, counts, pulls = map(np.concatenate, zip(*parts, strict=True))
    return mixture(shares, counts[None], pulls[None])
