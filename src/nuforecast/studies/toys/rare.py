"""Frequentist σ beyond the reach of a run's own toys, from weighted ones. See "Tail sampling" in docs/numerics.md."""

from collections.abc import Mapping
from functools import reduce
from operator import add

import numpy as np

from nuforecast.analysis.engine import Job
from nuforecast.analysis.measures import BANDS
from nuforecast.arrays import Array
from nuforecast.inference.toys import estimates
from nuforecast.inference.toys.estimates import Tail
from nuforecast.inference.toys.rare import Order, weighted_tails
from nuforecast.ordering import Ordering
from nuforecast.runs.workers import Workers

_SHARE = 0.25  # of the run's toys
_FEWEST_TOYS = 100  # fewer cannot say where a band's edge lies


def _cuts(own: Array, other: Array) -> list[float]:
    """The other truth's band edges, and the crossing point, where few of `own` reach. Both favour their own truth."""
    edges = [-estimates.quantile(other, deviation) for deviation in BANDS.values()]
    cuts = [*edges, estimates.crossing_guess(own, other)]
    return [cut for cut in cuts if estimates.is_rare(int(np.searchsorted(own, cut, side="right")), len(own))]


def tails(job: Job, ranked: Mapping[Ordering, Array], blocks_per_task: int, workers: Workers) -> dict[Ordering, Tail]:
    """For each truth that needs one. `ranked` holds the sorted Δχ² in favour of each."""

    def draw(orders: dict[Ordering, Order]) -> dict[Ordering, Tail]:
        tasks = [
            (truth, cuts, blocks[i : i + blocks_per_task])
            for truth, (cuts, blocks) in orders.items()
            for i in range(0, len(blocks), blocks_per_task)
        ]
        parts = sorted(workers.run(job.tail, tasks, "Tail"), key=lambda part: part[1])
        return {truth: reduce(add, (tail for own, _, tail in parts if own == truth)) for truth in orders}

    enough = [truth for truth, own in ranked.items() if len(own) >= _FEWEST_TOYS]
    cuts = {truth: own for truth in enough if (own := _cuts(ranked[truth], ranked[truth.other]))}
    return weighted_tails(draw, cuts, {truth: _SHARE * len(own) for truth, own in ranked.items()})
