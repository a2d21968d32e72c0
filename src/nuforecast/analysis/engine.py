"""Drawing, fitting and auditing the toys of one truth. This is all that a worker needs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import numpy as np

from nuforecast.analysis.audit import MIN_AUDIT, audit_summary, audited
from nuforecast.analysis.scenario import Scenario, forecasts
from nuforecast.analysis.status import fitted_dm2
from nuforecast.analysis.threads import one_thread
from nuforecast.arrays import Array, Indices
from nuforecast.config.schema.config import Config
from nuforecast.inference.likelihood.chi2 import Data
from nuforecast.inference.minimise.batch import BatchFitter
from nuforecast.inference.minimise.minuit import MinuitFit, delta_chi2_of
from nuforecast.inference.minimise.reference import reference_fit
from nuforecast.inference.minimise.single import is_single
from nuforecast.inference.toys.sampling import BLOCK, Ensemble, Sampler, Tilts
from nuforecast.inference.toys.tail import tilts_towards
from nuforecast.ordering import Ordering

_REFERENCE_STARTS = 3  # of the Asimov data's minima


def sampler_of(
    scenario: Scenario, seed: int, ensemble: Ensemble = Ensemble.FIXED_TRUTH, tilts: Tilts | None = None
) -> Sampler:
    truth = scenario.truth, scenario.true_model, scenario.true_values, scenario.start
    return Sampler(scenario.likelihood, *truth, scenario.asimov, seed, ensemble, tilts)


class Engine:
    def __init__(
        self,
        scenario: Scenario,
        seed: int,
        ensemble: Ensemble = Ensemble.FIXED_TRUTH,
        thresholds: tuple[float, ...] = (),
    ) -> None:
        """With `thresholds` on Δχ², toys are drawn towards them and weighted."""
        self.scenario, likelihood, truth = scenario, scenario.likelihood, scenario.truth
        tilts = (
            tilts_towards(likelihood, truth, scenario.asimov, scenario.right, scenario.wrong, thresholds)
            if thresholds
            else None
        )
        self.sampler = sampler_of(scenario, seed, ensemble, tilts)
        self._fitter = BatchFitter(likelihood, scenario.right.values[0], scenario.asimov)

    def toy(self, index: int) -> Data:
        return self.sampler.toy(index)

    def _block(self, number: int) -> dict[str, Any]:
        data, weights = self.sampler.block(number)
        normal, inverted = self._fitter.fit(data).values()
        columns = {
            "toy": number * BLOCK + np.arange(BLOCK),
            "delta_chi2": inverted.chi2 - normal.chi2,
            "weight": weights,
            "failed": ~(normal.converged & inverted.converged),
        }
        for ordering, best in zip(Ordering, (normal, inverted), strict=True):
            columns[f"chi2_{ordering}"] = best.chi2
            columns[f"dm2_32_ev2_{ordering}"] = fitted_dm2(self.scenario.model, best.values, ordering)
        return columns

    def run(self, blocks: Iterable[int]) -> dict[str, Any]:
        """A column for each stored quantity. Blocks are always whole, so a toy never depends on where a run ends."""
        parts = [self._block(number) for number in blocks]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def replay(self, index: int) -> dict[Ordering, MinuitFit]:
        """One toy, by the reference fit."""
        scenario, data = self.scenario, self.toy(index)
        return {
            o: reference_fit(scenario.likelihood, o, data, scenario.minima(o).values[:_REFERENCE_STARTS])
            for o in Ordering
        }

    def reference(self, indices: Iterable[int]) -> Array:
        """The reference fit's Δχ² for these toys; NaN where it finds that the model's derivatives are wrong."""
        replayed = map(self.replay, indices)
        return np.array(
            [delta_chi2_of(fits) if all(f.gradient_ok for f in fits.values()) else np.nan for fits in replayed]
        )

    def run_audited(self, n: int) -> tuple[dict[str, Any], dict[str, Any]]:
        """The first `n` toys, here and now, and their audit."""
        columns = {name: column[:n] for name, column in self.run(range(-(-n // BLOCK))).items()}
        chosen = audited(columns["toy"], MIN_AUDIT)
        differences = columns["delta_chi2"][chosen] - self.reference(chosen)
        return columns, audit_summary(differences, is_single(self.scenario.likelihood))


@dataclass
class _Prepared:
    token: str
    scenarios: dict[Ordering, Scenario]
    engines: dict[Ordering, Engine] = field(default_factory=dict)


_latest: list[_Prepared] = []  # in this process


@dataclass(frozen=True, eq=False)
class Job:
    """Everything that decides a run's toys. A worker knows it again by its token, and so sets up once."""

    config: Config
    seed: int
    ensemble: Ensemble
    thresholds: tuple[float, ...]
    token: str = field(default_factory=lambda: uuid4().hex)

    def _prepared(self) -> _Prepared:
        prepared = next((each for each in _latest if each.token == self.token), None)
        if prepared is None:
            with one_thread():
                _latest[:] = [prepared := _Prepared(self.token, forecasts(self.config))]
        return prepared

    def scenario(self, truth: Ordering = Ordering.NORMAL) -> Scenario:
        return self._prepared().scenarios[truth]

    def asimov(self) -> dict[Ordering, float]:
        with one_thread():
            return {truth: self.scenario(truth).delta_chi2() for truth in Ordering}

    def engine(self, truth: Ordering) -> Engine:
        engines = self._prepared().engines
        if truth not in engines:
            engines[truth] = Engine(self.scenario(truth), self.seed, self.ensemble, self.thresholds)
        return engines[truth]

    def blocks(self, task: tuple[Ordering, tuple[int, ...]]) -> tuple[Ordering, dict[str, Any]]:
        with one_thread():
            return task[0], self.engine(task[0]).run(task[1])

    def references(self, task: tuple[Ordering, Indices]) -> tuple[Ordering, Indices, Array]:
        with one_thread():
            return *task, self.engine(task[0]).reference(task[1])
