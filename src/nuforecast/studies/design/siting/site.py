"""A map of sensitivity around the reactors, and the best places on it for a detector."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from nuforecast.analysis.measures import asimov_measures
from nuforecast.analysis.scenario import forecasts
from nuforecast.analysis.threads import one_thread
from nuforecast.config.loading.load import ConfigLike, load_config, varied
from nuforecast.config.running.spans import spans
from nuforecast.config.schema.config import DETECTOR_GROUPS, Config
from nuforecast.config.schema.frozen import thawed
from nuforecast.errors import FitError, InputError
from nuforecast.ordering import Ordering
from nuforecast.results.files import PathLike
from nuforecast.results.record import optional
from nuforecast.results.records.design import SiteResult
from nuforecast.runs.workers import Workers, WorkersLike
from nuforecast.studies.arguments import checked, require_whole
from nuforecast.studies.design.cuts import Cuts
from nuforecast.studies.design.grid import compute
from nuforecast.studies.design.keys import chosen_detector
from nuforecast.studies.design.points import Points
from nuforecast.studies.design.siting.climb import Climber, best_sites, placed
from nuforecast.studies.design.siting.ground import COORDINATES, Ground, Range, frame_around
from nuforecast.studies.design.siting.plants import cores_of
from nuforecast.studies.design.siting.ridges import ridges

_NEEDS_PLACES = "reactors.cores: a map needs cores with latitude_deg and longitude_deg"


@dataclass(frozen=True, kw_only=True)
class _MapPoints(Points):
    """A map needs one truth's Asimov Δχ², and none of a scan's laws."""

    truth: Ordering
    detector: str

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"truth": str(self.truth)}

    @property
    def columns(self) -> tuple[str, ...]:
        return "delta_chi2", "on_window_edge"

    def _row(self, point: int) -> tuple[float, float, str]:
        try:
            config = placed(self.config, self.detector, self.changes(point).values())
            scenario = forecasts(config, truths=[self.truth], rough=True)[self.truth]
            return scenario.delta_chi2(), float(scenario.on_window_edge), ""
        except (InputError, FitError, np.linalg.LinAlgError) as error:
            return np.nan, np.nan, str(error)

    def __call__(self, points: Any) -> dict[str, Any]:
        with one_thread():
            columns = map(np.array, zip(*map(self._row, points), strict=True))
        own = dict(zip((*self.columns, "failure"), columns, strict=True))
        return {"point": points, "truth": np.full(len(points), str(self.truth))} | own


def _movable(config: Config, detector: str | None, add: str | None) -> tuple[dict[str, Any], str]:
    """The changes that give a detector whose baselines follow from its place, and that detector's name."""
    name = chosen_detector(config, detector)
    if add in config.detectors:
        raise InputError(f"there is already a detector '{add}'; move it with --detector, or add another name")
    moving = config.to_dict(only_given=True)["detectors"][name] | {"baselines_km": None, "mean_baseline_km": None}
    if not config.detectors[name].place:
        if not (first := next((core.place for core in config.reactors.cores.values() if core.place), None)):
            raise InputError(_NEEDS_PLACES)
        moving |= {"latitude_deg": first[0] - np.copysign(0.4, first[0]), "longitude_deg": first[1]}  # until it moves
    # A copy has the same errors, not new ones that would average out against the original's.
    shared = {
        group: [*(config.sharing(group) or [name]), add]
        for group in DETECTOR_GROUPS
        if add and name in (config.sharing(group) or [name])
    }
    copied = {
        title: {"detectors": {add: entry.detectors[name]}}
        for title, entry in config.timeline.items()
        if add and name in entry.detectors
    }
    return {"detectors": {add or name: moving}, "shared": shared, "timeline": thawed(copied)}, add or name


def _ground(
    config: Config, name: str, frame: tuple[Range | None, Range | None], distance_km: Range | None, land: bool
) -> tuple[Ground, list[str]]:
    """And the cores that have no coordinates."""
    if not any(span.detector == name for span in spans(config)):
        raise InputError(f"detectors.{name} does not run within the exposure, so its place changes nothing")
    if distance_km and not 0 <= distance_km[0] < distance_km[1] <= 1000:
        raise InputError(
            "distance: got {:g}:{:g}; allowed: LO:HI in km, increasing, from 0 to 1000".format(*distance_km)
        )
    detector, (cores, unplaced) = config.detectors[name], cores_of(config, name)
    if not len(cores.names):
        raise InputError(_NEEDS_PLACES)
    usual = frame_around(cores, detector.place, distance_km[1] if distance_km else None)
    bounds = np.sort([given or own for given, own in zip(frame, usual, strict=True)])
    for title, (low, high), (least, most) in zip(
        ("latitude", "longitude"), bounds, ((-90, 90), (-180, 360)), strict=True
    ):
        if not least <= low < high <= min(most, low + 90):
            raise InputError(
                f"{title}: got {low:g}:{high:g}; allowed: two different ends from {least} to {most}, at most 90 apart"
            )
    return Ground(cores, bounds, detector.altitude_m, distance_km, land), unplaced


def _places(ground: Ground, points: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Those to compute: the grid's that are allowed, and transects across the ridges."""
    grid, own = (every := ground.grid(points))[ground.allows(every)], list(ridges(ground, points))
    if not len(grid):
        rules = ["is on land"] if ground.land else []
        if ground.distance_km:
            rules.append("is {:g} to {:g} km from the nearest core".format(*ground.distance_km))
        remedy = "; --sea allows the sea too" if ground.land else ""
        raise InputError(f"no point of the map {' and '.join(rules)}. Check the ranges, or give more points{remedy}")
    near_ridge = np.any([np.zeros(len(grid)), *(ridge.covers(grid) for ridge in own)], axis=0)
    runs = [run.assign(ridge=i) for i, run in enumerate(run for ridge in own for run in ridge.transects())]
    across = pd.concat(runs, ignore_index=True) if runs else pd.DataFrame(columns=COORDINATES, dtype=float)
    return pd.DataFrame(grid, columns=COORDINATES).assign(near_ridge=near_ridge), across


def _measured(computed: pd.DataFrame, truth: Ordering) -> pd.DataFrame:
    failed = computed["failure"] != ""
    if failed.all():
        raise InputError(f"every point of the map failed: {computed['failure'][0]}")
    return pd.DataFrame(
        {"truth": computed["truth"]}
        | asimov_measures(computed["delta_chi2"].to_numpy(), truth.sign)
        | {"on_window_edge": computed["on_window_edge"] == 1, "failed": failed, "failure": computed["failure"]}
    )


def _landmarks(config: Config, ground: Ground) -> pd.DataFrame:
    rows = [
        (kind, name, *place[:2])
        for kind, own in (("core", ground.cores), ("plant", ground.plants))
        for name, place in zip(own.names.tolist(), own.place, strict=True)
    ]
    rows += [("detector", name, *own.place[:2]) for name, own in config.detectors.items() if own.place]
    return pd.DataFrame(rows, columns=["kind", "name", *COORDINATES])


@checked
def site(
    config: ConfigLike,
    detector: str | None = None,
    *,
    add: str | None = None,
    start: float | str | date | None = None,
    distance_km: Range | None = None,
    land: bool = True,
    latitude: Range | None = None,
    longitude: Range | None = None,
    points: int = 41,
    truth: str = "normal",
    out: PathLike | None = None,
    overwrite: bool = False,
    workers: WorkersLike = None,
) -> SiteResult:
    """Move `detector` (by default the largest) over a grid of `points` × `points` places, and rank the best.

    `add` names a copy of it to move instead, while it stays and shares its systematics with it. `start` is when the
    one that moves starts: a date, or years. Places are on `land`, and `distance_km` from the nearest core.
    The map and the ranking are for the true ordering `truth`. Cores without coordinates keep their `baseline_km`.
    """
    original, ordering = load_config(config), Ordering.parse(truth)
    require_whole("points", points, 3, 1000)
    changes, name = _movable(original, detector, add)
    changes["detectors"][name] |= {} if start is None else {"start": str(start) if isinstance(start, date) else start}
    config = varied(original, changes)
    ground, unplaced = _ground(config, name, (latitude, longitude), distance_km, land)
    on_grid, across = _places(ground, points)

    places = np.vstack([own[list(COORDINATES)] for own in (on_grid, across)])
    grid = {f"detectors.{name}.{key}": own.tolist() for key, own in zip(COORDINATES, places.T, strict=True)}
    job = _MapPoints(
        config,
        grid,
        precision=False,
        toys=0,
        seed=1,
        cuts=Cuts.of(config, grid),
        listed=True,
        truth=ordering,
        detector=name,
    )
    table = _measured(compute(job, out, overwrite, Workers.of(workers)), ordering)
    rated = np.column_stack([places, ordering.sign * table["delta_chi2"]])[ground.allows(places)]
    sites = best_sites(Climber(config, name, ordering, ground), rated, Workers.of(workers))

    changes["detectors"][name] |= {key: sites[0][key] for key in COORDINATES}

    tables = {
        "map": on_grid.join(table),
        "best": pd.DataFrame([own.to_dict() for own in sites]),
        "places": _landmarks(original, ground),
    }
    if len(across):
        tables["ridges"] = across.join(table[len(on_grid) :].reset_index(drop=True))
    return SiteResult(
        detector=name,
        sites=sites,
        n_failed=tables["map"]["failed"].sum(),
        unplaced_cores=tuple(unplaced),
        truth=str(ordering),
        copy_of=chosen_detector(original, detector) if add else optional(),
        start=config.detectors[name].start or optional(),
        land=land,
        distance_km=distance_km or optional(),
        latitude=tuple(ground.bounds[0]),
        longitude=tuple(ground.bounds[1]),
        points=points,
        changes=changes,
        tables=tables,
        config=original,
    )
