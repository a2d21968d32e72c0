"""Drawing, fitting and auditing the toys of one truth. This is all that a worker needs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import bdtrc

from nuforecast.analysis.scenario import Scenario, forecasts, one_thread
from nuforecast.arrays import Array, Indices
from nuforecast.config.schema.config import Config
from nuforecast.inference.likelihood.chi2 import Data
from nuforecast.inference.minimise.batch import BatchProfiler
from nuforecast.inference.minimise.minuit import MinuitFit, delta_chi2_of
from nuforecast.inference.minimise.single import is_single
from nuforecast.inference.toys.sampling import BLOCK, Ensemble, Sampler
from nuforecast.inference.toys.tail import tilts_towards
from nuforecast.ordering import Ordering

MIN_AUDIT = 5
_EXACT_TOLERANCE = 0.01  # for every toy, when |Δm²32| is the only parameter
_USUAL_TOLERANCE, _USUAL_SHARE, _WORST_TOLERANCE = 0.05, 0.99, 0.5


def audited(toys: Indices, count: int) -> Indices:
    """Spread evenly over the run."""
    return toys[np.unique(np.linspace(0, len(toys) - 1, min(count, len(toys))).astype(int))]


def audit_summary(differences: Array, single: bool) -> dict[str, Any]:
    """`differences` are the batched Δχ² minus iminuit's."""
    sizes = np.abs(differences)
    outside = int((sizes > _USUAL_TOLERANCE).sum())
    # The promise is 99% within the tolerance: fail when the audited toys rule that out.
    plausible = outside == 0 or bdtrc(outside - 1, len(sizes), 1 - _USUAL_SHARE) > 1e-3
    return {
        "n": len(sizes),
        "max_abs_diff": sizes.max(),
        "mean_diff": differences.mean(),
        "share_within_0.05": 1 - outside / len(sizes),
        "passed": bool(sizes.max() <= (_EXACT_TOLERANCE if single else _WORST_TOLERANCE) and plausible),
    }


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
        self.sampler = Sampler(
            likelihood, truth, scenario.true_model, scenario.true_values, scenario.asimov, seed, ensemble, tilts
        )
        self._profiler = BatchProfiler(likelihood, scenario.right.values[0], scenario.expected)

    def toy(self, index: int) -> Data:
        return self.sampler.block(index // BLOCK)[0][[index % BLOCK]]

    def _block(self, number: int) -> dict[str, Any]:
        data, weights = self.sampler.block(number)
        normal, inverted = self._profiler.fit(data).values()
        model = self.scenario.likelihood.model
        columns = {
            "toy": number * BLOCK + np.arange(BLOCK),
            "delta_chi2": inverted.chi2 - normal.chi2,
            "weight": weights,
            "failed": ~(normal.converged & inverted.converged),
        }
        for ordering, best in zip(Ordering, (normal, inverted), strict=True):
            columns[f"chi2_{ordering}"] = best.chi2
            columns[f"dm2_32_ev2_{ordering}"] = np.zeros(BLOCK) + np.ravel(
                model.oscillator.mixing(best.values, ordering)[0].dm2_32_ev2
            )
        return columns

    def run(self, blocks: Iterable[int]) -> dict[str, Any]:
        """A column for each stored quantity. Blocks are always whole, so a toy never depends on where a run ends."""
        parts = [self._block(number) for number in blocks]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def replay(self, index: int) -> dict[Ordering, MinuitFit]:
        return self._profiler.reference_fit(self.toy(index))

    def reference(self, indices: Iterable[int]) -> Array:
        """iminuit's Δχ² for these toys."""
        return np.array([delta_chi2_of(self.replay(index)) for index in indices])

    def run_audited(self, n: int) -> tuple[dict[str, Any], dict[str, Any]]:
        """The first `n` toys, here and now, and their audit."""
        columns = {name: column[:n] for name, column in self.run(range(-(-n // BLOCK))).items()}
        chosen = audited(columns["toy"], MIN_AUDIT)
        return columns, audit_summary(
            columns["delta_chi2"][chosen] - self.reference(chosen), is_single(self.scenario.likelihood)
        )


@dataclass(frozen=True)
class Job:
    """Everything that decides a run's toys. It is hashable, so that each worker sets up once."""

    config_json: str
    seed: int
    ensemble: Ensemble
    thresholds: tuple[float, ...]

    def asimov(self) -> dict[Ordering, float]:
        with one_thread():
            return {truth: scenario.delta_chi2() for truth, scenario in scenarios_of(self.config_json).items()}

    def engine(self, truth: Ordering) -> Engine:
        return _engine(self, truth)

    def blocks(self, task: tuple[Ordering, tuple[int, ...]]) -> tuple[Ordering, dict[str, Any]]:
        with one_thread():
            return task[0], self.engine(task[0]).run(task[1])

    def references(self, task: tuple[Ordering, Indices]) -> tuple[Ordering, Indices, Array]:
        with one_thread():
            return *task, self.engine(task[0]).reference(task[1])


@lru_cache(maxsize=1)
def scenarios_of(config_json: str) -> dict[Ordering, Scenario]:
    return forecasts(Config.model_validate_json(config_json))


@lru_cache(maxsize=2)
def _engine(job: Job, truth: Ordering) -> Engine:
    return Engine(scenarios_of(job.config_json)[truth], job.seed, job.ensemble, job.thresholds)
