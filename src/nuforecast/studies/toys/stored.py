"""Stored toys: merging them, and finding one."""

import filecmp
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nuforecast.analysis.audit import MIN_AUDIT
from nuforecast.analysis.engine import Job
from nuforecast.config.loading.load import stored_config
from nuforecast.errors import InputError
from nuforecast.ordering import Ordering
from nuforecast.results.files import PathLike
from nuforecast.results.records.toys import ToysResult
from nuforecast.runs import parts, store
from nuforecast.runs.workers import Workers, WorkersLike
from nuforecast.studies.arguments import checked, require_finite
from nuforecast.studies.toys.batches import NOT_REPRODUCED, Batch, job_for, reproduce
from nuforecast.studies.toys.run import FOLDER, Collected, summarise_runs


def _batches(folder: PathLike) -> list[Batch]:
    if not (files := parts.find(Path(folder) / FOLDER)):
        raise InputError(f"{folder} holds no stored toys; they are written by toys --out")
    return list(map(Batch.of, files))


def _no_copies(files: Sequence[Path], batches: Sequence[Batch]) -> set[Path]:
    """Those of `files` that are not the same as any of `batches`."""
    sources = {batch.path.name: batch.path for batch in batches}
    return {file for file in files if not (file.name in sources and filecmp.cmp(file, sources[file.name], False))}


def _to_merge(folders: Sequence[PathLike], target: store.Store | None) -> list[Batch]:
    """What is in the target counts only if it is named. Copies left there by an earlier merge are not repeats."""
    batches = [batch for folder in folders for batch in _batches(folder)]
    if target is None:
        return batches
    here = target.folder.resolve()
    elsewhere = [batch for batch in batches if batch.path.parent.resolve() != here]
    own = {file.name for file in _no_copies(parts.find(target.folder), elsewhere)}
    if len(elsewhere) < len(batches):
        return elsewhere + [b for b in batches if b.path.parent.resolve() == here and b.path.name in own]
    if own:
        target.give_up("toys that are not among those to merge (to include them, name that folder too)")
    return batches


def _require_one_run(batches: Sequence[Batch]) -> dict[str, Any]:
    """Toys of different seeds may be combined, but nothing else may differ."""
    first, *others = dict.fromkeys(batch.description for batch in batches)
    run = first.run()
    for description in others:
        other = description.run()
        other["settings"]["seed"] = run["settings"]["seed"]
        if differs := store.difference(run, other):
            raise InputError(f"{first.folder.parent} and {description.folder.parent} are different runs: {differs}")
    return run


def _sizes(batches: Sequence[Batch]) -> dict[int, int]:
    """The toys that each seed's run should have for a truth. Format 1 does not record it, and has only its last toy."""
    asked = {own: own.brief.get("n", 0) for own in {batch.description for batch in batches}}
    sizes: dict[int, int] = {}
    for batch in batches:
        sizes[batch.seed] = max(sizes.get(batch.seed, 0), batch.last + 1, asked[batch.description])
    return dict(sorted(sizes.items()))


def _collect(batches: Sequence[Batch], size: int, weighted: bool) -> dict[Ordering, Collected]:
    """The toys of one seed. Refuses a toy that appears twice."""
    truths = {batch.truth for batch in batches}
    collected = {truth: Collected(np.ones(size, dtype=bool), weighted) for truth in Ordering if truth in truths}
    for batch in batches:
        columns = batch.columns()
        if not (new := collected[batch.truth].take(columns)).all():
            raise InputError(
                f"{batch.path} repeats toy {columns['toy'][~new][0]} of seed {batch.seed}, true {batch.truth}; each "
                "may be counted once"
            )
    for own in collected.values():
        own.wanted = ~own.missing
    return collected


@checked
def merge(
    folders: PathLike | Sequence[PathLike],
    out: PathLike | None = None,
    *,
    threshold: float | None = None,
    audit: int = MIN_AUDIT,
    overwrite: bool = False,
    workers: WorkersLike = None,
) -> ToysResult:
    """Summarise stored shards, or runs with different seeds, as one run.

    With `out`, also copy their toys there. Other toys in `out` are refused, or with `overwrite` deleted.
    """
    folders, workers = [folders] if isinstance(folders, str | os.PathLike) else list(folders), Workers.of(workers)
    if not folders:
        raise InputError("there are no folders to merge")
    require_finite("threshold", threshold)
    with store.opened(out, FOLDER, overwrite) as target:
        batches = _to_merge(folders, target)
        run, sizes = _require_one_run(batches), _sizes(batches)
        config, settings = stored_config(run["config"]), run["settings"]
        runs = {
            job_for(config, settings | {"seed": seed}): _collect(
                [batch for batch in batches if batch.seed == seed], size, bool(settings["thresholds"])
            )
            for seed, size in sizes.items()
        }
        if {batch.truth for batch in batches} != set(Ordering):
            raise InputError("the stored toys are all of one truth; resume the run first")
        if target:
            target.check_output()
        reproduced = reproduce(batches, workers)
        if target:
            pieces = [piece for own in {batch.description for batch in batches} for piece in own.pieces().values()]
            parts.copy([*pieces, *(batch.path for batch in batches)], target.start())

    if threshold is None:  # weighted toys remember theirs
        threshold = max(settings["thresholds"], key=abs, default=0) or None
    seeds = {"seed": list(sizes)} if len(sizes) > 1 else {}
    found = sum(int(own.wanted.sum()) for collected in runs.values() for own in collected.values())
    gaps = len(Ordering) * sum(sizes.values()) - found
    note = f"At least {gaps:,} toys of the run are not among these: a shard is missing or unfinished."
    return summarise_runs(
        config, settings | seeds, runs, threshold, audit if reproduced else None, workers, (note,) if gaps else ()
    )


def find_toy(folder: PathLike, index: int, ordering: Ordering, seed: int | None) -> tuple[Job, float]:
    """The job that draws a stored toy again, and its stored Δχ²."""
    batches, matches = _batches(folder), []
    for batch in batches:
        if batch.truth == ordering and seed in (None, batch.seed) and batch.first <= index <= batch.last:
            columns = batch.columns()
            matches += [(batch, stored) for stored in columns["delta_chi2"][columns["toy"] == index]]
    if len(matches) != 1:
        raise InputError(
            f"{folder} holds {'no' if not matches else 'more than one'} toy {index} for a true {ordering} ordering"
            + ("; choose with --seed" if matches else "")
        )
    ((batch, stored),) = matches
    if not reproduce([other for other in batches if other.description == batch.description], Workers(1)):
        raise InputError(f"{folder} holds {NOT_REPRODUCED}, so none can be replayed; `merge` still summarises them")
    return batch.job(), float(stored)
