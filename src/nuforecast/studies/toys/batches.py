"""Stored toys, and whether their seed still gives them: a correction, or a changed plug-in, may alter what it gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nuforecast.analysis.engine import Job
from nuforecast.analysis.threads import one_thread
from nuforecast.config.loading.load import stored_config
from nuforecast.config.schema.config import Config
from nuforecast.errors import InputError
from nuforecast.inference.toys.sampling import BLOCK, Ensemble
from nuforecast.ordering import Ordering
from nuforecast.runs import parts
from nuforecast.runs.workers import Workers

NOT_REPRODUCED = "toys that their seed no longer gives, since nuforecast or a plug-in has changed"

# A fit's accuracy in χ²: for all but a few toys, and for every one. A toy that is drawn differently is off by tens.
_USUAL, _FEW, _WORST = 0.05, 0.02, 0.5
_WEIGHT_TOLERANCE = 0.01


def job_for(config: Config, settings: dict[str, Any]) -> Job:
    return Job(config, settings["seed"], Ensemble(settings["ensemble"]), tuple(settings["thresholds"]))


@dataclass(frozen=True)
class Batch:
    """The toys in one part, which are of one seed and truth."""

    path: Path
    description: parts.Description
    seed: int
    truth: Ordering
    first: int
    last: int

    @classmethod
    def of(cls, path: Path) -> "Batch":
        description, columns = parts.read(path)
        toy, difference = columns["toy"], columns["chi2_inverted"] - columns["chi2_normal"]
        # These find most damage in format 1, which has no checksums.
        if (np.diff(toy) <= 0).any() or not np.allclose(columns["delta_chi2"], difference, equal_nan=True):
            raise parts.damaged(path)
        return cls(path, description, int(columns["seed"][0]), Ordering(columns["truth"][0]), int(toy[0]), int(toy[-1]))

    def columns(self) -> parts.Columns:
        return parts.read(self.path)[1]

    def first_block(self) -> parts.Columns:
        columns = self.columns()
        return {name: column[columns["toy"] // BLOCK == self.first // BLOCK] for name, column in columns.items()}

    def job(self) -> Job:
        run = self.description.run()
        return job_for(stored_config(run["config"]), run["settings"])


def _drawn_again(task: tuple[str, Job, Ordering, parts.Columns]) -> tuple[str, bool]:
    run, job, truth, stored = task
    with one_thread():
        block = job.engine(truth).run([int(stored["toy"][0]) // BLOCK])
    again = {name: column[stored["toy"] % BLOCK] for name, column in block.items()}
    off = np.maximum(*(abs(again[f"chi2_{o}"] - stored[f"chi2_{o}"]) for o in Ordering))
    off = off[~(again["failed"] | stored["failed"])]
    same_fits = (off <= _WORST).all() and (off > _USUAL).sum() <= np.ceil(_FEW * len(off))
    return run, bool(same_fits and np.allclose(again["weight"], stored["weight"], rtol=_WEIGHT_TOLERANCE, atol=0))


def _folders(batches: Iterable[Batch]) -> str:
    return ", ".join(dict.fromkeys(str(batch.path.parent.parent) for batch in batches))


def reproduce(batches: Sequence[Batch], workers: Workers) -> bool:
    """Whether the first block of each truth, in each run or shard, comes out as stored. Refuses a mixture."""
    firsts = {(b.description, b.truth): b for b in sorted(batches, key=lambda batch: -batch.first)}.values()
    tasks = [(b.description.text, b.job(), b.truth, b.first_block()) for b in firsts]
    changed = {run for run, same in workers.run(_drawn_again, tasks, "Stored toys") if not same}
    old = [batch for batch in firsts if batch.description.text in changed]
    if old and (current := [batch for batch in firsts if batch not in old]):
        raise InputError(f"{_folders(old)} holds {NOT_REPRODUCED}; they cannot join those in {_folders(current)}")
    if len({(b.description.brief["format_version"], b.description.brief["nuforecast_version"]) for b in old}) > 1:
        raise InputError(f"{_folders(old)} hold {NOT_REPRODUCED}, from different versions; they cannot be pooled")
    return not old
