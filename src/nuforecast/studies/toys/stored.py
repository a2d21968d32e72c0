"""Stored toys: merging them, and finding one."""

import filecmp
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nuforecast.analysis.engine import MIN_AUDIT, Job
from nuforecast.config.loading.load import stored_config
from nuforecast.errors import InputError
from nuforecast.ordering import Ordering
from nuforecast.results.base import Result
from nuforecast.results.files import PathLike, make_folder, replacing
from nuforecast.runs import store
from nuforecast.runs.workers import Workers, WorkersLike
from nuforecast.studies.arguments import require_finite
from nuforecast.studies.toys.run import FOLDER, KEPT, Collected, audit_toys, job_for
from nuforecast.studies.toys.summary import Sample, summarise


def _stored_parts(folders: Sequence[PathLike]) -> list[Path]:
    found = []
    for folder in map(Path, folders):
        if not (own := store.parts(folder / FOLDER)):
            raise InputError(f"{folder} holds no stored toys; they are written by toys --out")
        found += own
    return found


def _require_one_run(files: Sequence[Path]) -> dict[str, Any]:
    """Toys of different seeds may be combined, but nothing else may differ."""
    (first, run), *others = store.distinct_runs(files).items()
    for part, other in others:
        if differs := store.difference(
            run, other | {"settings": other["settings"] | {"seed": run["settings"]["seed"]}}
        ):
            raise InputError(f"{first.parent.parent} and {part.parent.parent} are different runs: {differs}")
    return run


def _collect(files: Sequence[Path], weighted: bool) -> dict[int, dict[Ordering, Collected]]:
    """By seed and truth. Refuses a toy that appears twice."""
    groups: dict[tuple[int, Ordering], list[Path]] = {}
    sizes: dict[int, int] = {}
    for part in files:
        columns = store.read_part(part, ["seed", "truth", "toy"])
        seed = int(columns["seed"][0])
        groups.setdefault((seed, Ordering(columns["truth"][0])), []).append(part)
        sizes[seed] = max(sizes.get(seed, 0), int(columns["toy"].max()) + 1)
    collected: dict[int, dict[Ordering, Collected]] = {}
    for (seed, truth), own in sorted(groups.items(), key=lambda item: (item[0][0], -item[0][1].sign)):
        into = collected.setdefault(seed, {})[truth] = Collected(np.ones(sizes[seed], dtype=bool), weighted)
        for part in own:
            columns = store.read_part(part, ["toy", *KEPT])
            if not (new := into.take(columns)).all():
                raise InputError(
                    f"{part} repeats toy {columns['toy'][~new][0]} of seed {seed}, true {truth}; each may "
                    "be counted once"
                )
        into.wanted = ~into.missing
    return collected


def _copy(files: Sequence[Path], folder: Path) -> None:
    for part in files:
        if not (folder / part.name).exists():
            with replacing(folder / part.name) as temporary:
                shutil.copyfile(part, temporary)


def merge(
    folders: Sequence[PathLike],
    out: PathLike | None = None,
    *,
    threshold: float | None = None,
    audit: int = MIN_AUDIT,
    workers: WorkersLike = None,
) -> Result:
    """Summarise stored shards, or runs with different seeds, as one run. With `out`, also copy their toys there."""
    folders = [folders] if isinstance(folders, str | Path) else list(folders)
    require_finite("threshold", threshold)
    files = _stored_parts(folders)
    target = None if out is None else Path(out) / FOLDER
    if target:
        # Copies left by this same merge, if it was interrupted, are not repeats.
        sources = {part.name: part for part in files}
        files += [
            part
            for part in store.parts(target)
            if not (part.name in sources and filecmp.cmp(part, sources[part.name], shallow=False))
        ]
    run = _require_one_run(files)
    config, settings = stored_config(run["config"]), run["settings"]
    by_seed = _collect(files, bool(settings["thresholds"]))
    if {truth for own in by_seed.values() for truth in own} != set(Ordering):
        raise InputError("the stored toys are all of one truth; resume the run first")
    if target:
        _copy(files, make_folder(target))

    runs = {job_for(config, settings | {"seed": seed}): own for seed, own in by_seed.items()}
    audits = audit_toys(runs, audit, Workers.of(workers))
    samples = {
        truth: Sample.joined([own[truth].sample() for own in runs.values() if truth in own]) for truth in Ordering
    }
    seeds = list(by_seed) if len(by_seed) > 1 else settings["seed"]
    if threshold is None:  # weighted toys remember theirs
        threshold = max(settings["thresholds"], key=abs, default=0) or None
    result = summarise(config, settings | {"seed": seeds}, samples, next(iter(runs)).asimov(), audits, threshold)
    gaps = sum(int(own.missing.sum()) for collected in runs.values() for own in collected.values())
    note = f"At least {gaps:,} toys of the run are not among these: a shard is missing or unfinished."
    return replace(result, notes=(*result.notes, note)) if gaps else result


def find_toy(folder: PathLike, index: int, ordering: Ordering, seed: int | None) -> tuple[Job, float]:
    """The job that draws a stored toy again, and its stored Δχ²."""
    matches = []
    for part in _stored_parts([folder]):
        columns = store.read_part(part, ["truth", "seed", "toy", "delta_chi2"])
        if columns["truth"][0] == ordering and seed in (None, columns["seed"][0]):
            matches += [(part, stored) for stored in columns["delta_chi2"][columns["toy"] == index]]
    if len(matches) != 1:
        raise InputError(
            f"{folder} holds {'no' if not matches else 'more than one'} toy {index} for a true {ordering} ordering"
            + ("; choose with --seed" if matches else "")
        )
    (part, stored), run = matches[0], store.run_of(matches[0][0])
    return job_for(stored_config(run["config"]), run["settings"]), float(stored)
