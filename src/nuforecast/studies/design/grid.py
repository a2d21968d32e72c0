"""Computing a scan's points, and storing them so that it can resume."""

import math
from pathlib import Path

import numpy as np
import pandas as pd

from nuforecast.results.files import PathLike
from nuforecast.runs.workers import Workers
from nuforecast.studies.design.points import Points


def compute(job: Points, out: PathLike | None, overwrite: bool, workers: Workers) -> pd.DataFrame:
    stored, parts = None, []
    if out is not None:
        from nuforecast.runs.store import Store  # Parquet is slow to import

        settings = {
            "vary": job.grid,
            "precision": job.precision,
            "toys": job.toys,
            "seed": job.seed,
        }
        stored = Store(Path(out) / "scan", job.config, settings, overwrite)
        parts = list(stored.read())
    missing = np.setdiff1d(np.arange(math.prod(job.shape)), np.concatenate([[], *(part["point"] for part in parts)]))
    size = 1 if job.toys else int(np.clip(len(missing) // 40, 1, 100))
    for columns in workers.run(job, [missing[i : i + size] for i in range(0, len(missing), size)], "Scan"):
        parts.append(columns)
        if stored:
            stored.add(f"points-{columns['point'][0]:07d}", columns)
    table = pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
    return table.drop_duplicates(["point", "truth"]).sort_values("point", kind="stable", ignore_index=True)
