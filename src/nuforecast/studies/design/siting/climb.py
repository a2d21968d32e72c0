"""From a map to the best sites on it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from nuforecast.analysis.measures import asimov_measures
from nuforecast.analysis.scenario import forecasts
from nuforecast.analysis.threads import one_thread
from nuforecast.arrays import Array
from nuforecast.config.schema.config import Config
from nuforecast.config.schema.frozen import FrozenDict
from nuforecast.errors import FitError, InputError
from nuforecast.ordering import Ordering
from nuforecast.results.records.design import Site
from nuforecast.runs.workers import Workers
from nuforecast.studies.design.siting.ground import COORDINATES, Ground

_MOST_SITES = 4
_FIRST_STEPS_KM = (0.25, 3.0)  # across the ridge, and along it
_WORTH_A_CLIMB = 0.25  # of the way from the lowest place to the highest
_APART = 1 / 12  # of the map's side: closer peaks are one site


def placed(config: Config, detector: str, place: Iterable[float]) -> Config:
    """Not validated again, which would take a twentieth of a map's time: any place on the ground is allowed."""
    moved = config.detectors[detector].model_copy(update=dict(zip(COORDINATES, place, strict=True)))
    return config.model_copy(update={"detectors": FrozenDict(config.detectors | {detector: moved})})


@dataclass(frozen=True)
class Climber:
    config: Config
    detector: str
    truth: Ordering
    ground: Ground

    def placed(self, place: Array) -> Config:
        return placed(self.config, self.detector, place.tolist())

    def height(self, place: Array) -> float:
        """Δχ² in favour of the truth."""
        if not self.ground.allows(place):
            return -np.inf
        try:
            with one_thread():
                scenario = forecasts(self.placed(place), truths=[self.truth], rough=True)[self.truth]
                return self.truth.sign * scenario.delta_chi2()
        except (InputError, FitError):
            return -np.inf

    def rated(self, place: Array) -> Array:
        """Latitude, longitude and height."""
        return np.append(place, self.height(place))

    def climbed(self, start: Array) -> Array:
        """The peak near a rated place. The simplex starts long and narrow, like the ridge."""
        north, east = self.ground.across_ridge(start[:2])
        steps = np.diag(_FIRST_STEPS_KM) @ [[north, east], [-east, north]] / self.ground.km_per_degree
        steps *= np.where(self.ground.allows(start[:2] + steps), 1, -1)[:, None]

        def loss(move: Array) -> float:
            return -max(self.height(start[:2] + move @ steps) if move.any() else start[2], -1e9)

        options = {"initial_simplex": np.eye(3, 2, -1), "xatol": 0.3, "fatol": 2e-4 * abs(start[2]), "maxfev": 80}
        found = minimize(loss, np.zeros(2), method="Nelder-Mead", options=options)
        return np.append(start[:2] + found.x @ steps, -found.fun)

    def site(self, place: Array) -> Site:
        with one_thread():
            scenarios = forecasts(self.placed(place))
            delta_chi2 = {truth: scenario.delta_chi2() for truth, scenario in scenarios.items()}
            success = {f"p_success_{truth}": float(each.law.chance_above(0)) for truth, each in scenarios.items()}
        data_sets = scenarios[Ordering.NORMAL].model.data_sets
        return Site(
            latitude_deg=place[0],
            longitude_deg=place[1],
            nearest_core_km=min(d.layout.baseline_km.min() for d in data_sets if d.span.detector == self.detector),
            shore_km=self.ground.coast.distance_km(*place),
            delta_chi2_normal=delta_chi2[Ordering.NORMAL],
            delta_chi2_inverted=delta_chi2[Ordering.INVERTED],
            sigma_median_normal=float(asimov_measures(delta_chi2[Ordering.NORMAL], 1)["sigma_median"]),
            **success,
        )


def _peaks(rated: Array, apart_deg: Array) -> Array:
    """The highest few of (places, 3) that have no higher place near them."""
    rated = rated[np.isfinite(rated[:, 2])]
    rated, chosen = rated[np.lexsort((rated[:, 0], -rated[:, 2]))], []
    for i, place in enumerate(rated[:, :2]):
        if not (np.abs(rated[:i, :2] - place) <= apart_deg).all(axis=1).any():
            chosen.append(i)
            if len(chosen) == _MOST_SITES:
                break
    return rated[chosen]


def best_sites(climber: Climber, mapped: Array, workers: Workers) -> tuple[Site, ...]:
    """`mapped` is (places, 3), rated. Only the few sites that are reported get both truths and the law of Δχ²."""
    apart_deg = np.ptp(climber.ground.bounds, axis=1) * _APART
    rated = np.vstack([mapped, *map(climber.rated, climber.ground.promising(_MOST_SITES))])
    peaks, lowest = _peaks(rated, apart_deg), np.nanmin(mapped[:, 2])
    starts = list(peaks[peaks[:, 2] - lowest >= _WORTH_A_CLIMB * (peaks[0, 2] - lowest)])
    climbed = np.array(list(workers.run(climber.climbed, starts, "Best sites")))
    return tuple(climber.site(place) for place in _peaks(climbed, apart_deg)[:, :2])
