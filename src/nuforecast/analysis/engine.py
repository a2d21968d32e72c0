"""Drawing, fitting and auditing the toys of one truth. This is all that a worker needs."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np

from nuforecast.analysis.audit import MIN_AUDIT, audit_summary, audited
from nuforecast.analysis.nature import TRUE, Truths
from nuforecast.analysis.room import require_room_for_toys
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
from nuforecast.inference.toys.estimates import Tail
from nuforecast.inference.toys.rare import tilts_past_rivals
from nuforecast.inference.toys.sampling import BLOCK, Ensemble, Sampler, Tilts
from nuforecast.inference.toys.tail import tilts_for_each, tilts_towards
from nuforecast.ordering import Ordering

_REFERENCE_STARTS = 3  # of the Asimov data's minima


def sampler_of(
    scenario: Scenario, seed: int, ensemble: Ensemble = Ensemble.FIXED_TRUTH, tilts: Tilts | None = None
) -> Sampler:
    truth = scenario.truth, scenario.true_model, scenario.true_values, scenario.start
    return Sampler(scenario.likelihood, *truth, scenario.asimov, seed, ensemble, tilts)


class _Block(NamedTuple):
    data: Data
    weights: Array
    parameters: dict[str, Array]  # the true ones that were drawn


class Engine:
    def __init__(
        self,
        scenario: Scenario,
        seed: int,
        ensemble: Ensemble = Ensemble.FIXED_TRUTH,
        thresholds: tuple[float, ...] = (),
    ) -> None:
        """With `thresholds` on Δχ², toys are drawn towards them and weighted."""
        require_room_for_toys(scenario.model)
        self.scenario, self._thresholds = scenario, thresholds
        # After a fit to data, the truth is that fit.
        self.truths = Truths(scenario) if scenario.model.config.nature and not scenario.recentred else None
        self._fitter = BatchFitter(scenario.likelihood, scenario.right.values[0], scenario.asimov, bool(self.truths))
        tilts = None
        if thresholds and not self.truths:
            minima = scenario.right, scenario.wrong
            tilts = tilts_towards(scenario.likelihood, scenario.truth, scenario.asimov, *minima, thresholds)
        self.sampler = sampler_of(scenario, seed, ensemble, tilts)
        self._latest: tuple[int, _Block] | None = None
        self._tail_tilts: dict[tuple[float, ...], Tilts] = {}

    def _draw(self, number: int) -> _Block:
        if not self.truths:
            return _Block(*self.sampler.block(number), {})
        likelihood, truth = self.scenario.likelihood, self.scenario.truth
        parameters = self.truths.parameters(self.sampler.generator(number, 1).random((BLOCK, self.truths.size)))
        asimov, tilts = self.truths.asimov(parameters), None
        if self._thresholds:
            fits = self._fitter.fit(asimov)
            tilts = tilts_for_each(likelihood, truth, asimov, fits[truth], fits[truth.other], self._thresholds)
        return _Block(*replace(self.sampler, asimov=asimov, tilts=tilts).block(number), parameters)

    def _drawn(self, number: int) -> _Block:
        """The latest is kept, since an audit asks for one toy after another."""
        if not self._latest or self._latest[0] != number:
            self._latest = None
            self._latest = number, self._draw(number)
        return self._latest[1]

    def toy(self, index: int) -> Data:
        return self._drawn(index // BLOCK).data[[index % BLOCK]]

    def true_parameters(self, index: int) -> dict[str, Array]:
        """Those that this toy drew from `nature`, each as one row."""
        return {name: column[[index % BLOCK]] for name, column in self._drawn(index // BLOCK).parameters.items()}

    def asimov_over_nature(self) -> Array:
        """The Asimov Δχ² of truths that cover each distribution evenly, and are the same in every design."""
        assert self.truths
        even = np.tile((np.arange(BLOCK) + 0.5) / BLOCK, (self.truths.size, 1))
        shares = np.random.default_rng(0).permuted(even, axis=1).T
        normal, inverted = self._fitter.fit(self.truths.asimov(self.truths.parameters(shares))).values()
        return inverted.chi2 - normal.chi2

    def _block(self, number: int) -> dict[str, Any]:
        data, weights, parameters = self._drawn(number)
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
        return columns | {TRUE + name: column for name, column in parameters.items()}

    def run(self, blocks: Iterable[int]) -> dict[str, Any]:
        """A column for each stored quantity. Blocks are always whole, so a toy never depends on where a run ends."""
        parts = [self._block(number) for number in blocks]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def replay(self, index: int) -> dict[Ordering, MinuitFit]:
        """One toy, by the reference fit."""
        scenario, data = self.scenario, self.toy(index)
        drawn = [self.truths.values(self.true_parameters(index), scenario.model)] if self.truths else []
        starts = {o: np.vstack([*drawn, scenario.minima(o).values[:_REFERENCE_STARTS]]) for o in Ordering}
        return {o: reference_fit(scenario.likelihood, o, data, starts[o]) for o in Ordering}

    def reference(self, indices: Iterable[int]) -> Array:
        """The reference fit's Δχ² for these toys; NaN where it finds that the model's derivatives are wrong."""
        replayed = map(self.replay, indices)
        return np.array(
            [delta_chi2_of(fits) if all(f.gradient_ok for f in fits.values()) else np.nan for fits in replayed]
        )

    def tail(self, cuts: tuple[float, ...], blocks: range) -> Tail:
        """Weighted toys towards `cuts`, whatever this engine's thresholds. Cuts and values favour the truth."""
        own, sign, engine = self.scenario, self.scenario.truth.sign, copy(self)  # the fitter is costly to set up
        engine._thresholds, engine._latest = tuple(sign * cut for cut in cuts), None
        if not self.truths:
            if cuts not in self._tail_tilts:
                minima = {o: own.minima(o) for o in Ordering}
                self._tail_tilts[cuts] = tilts_past_rivals(
                    own.likelihood, own.truth, own.asimov, minima, self._fitter, cuts
                )
            engine.sampler = replace(self.sampler, tilts=self._tail_tilts[cuts])
        columns = engine.run(blocks)
        return Tail(sign * columns["delta_chi2"], columns["weight"])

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
    engine: Engine | None = None  # the latest alone, since its tables are most of a worker's memory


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
        prepared = self._prepared()
        if not (engine := prepared.engine) or engine.scenario.truth != truth:
            engine = prepared.engine = None  # before the next takes its room
            engine = prepared.engine = Engine(self.scenario(truth), self.seed, self.ensemble, self.thresholds)
        return engine

    def blocks(self, task: tuple[Ordering, tuple[int, ...]]) -> tuple[Ordering, dict[str, Any]]:
        with one_thread():
            return task[0], self.engine(task[0]).run(task[1])

    def tail(self, task: tuple[Ordering, tuple[float, ...], range]) -> tuple[Ordering, int, Tail]:
        """With its truth, and its first block's number."""
        with one_thread():
            return task[0], task[2].start, self.engine(task[0]).tail(*task[1:])

    def references(self, task: tuple[Ordering, Indices]) -> tuple[Ordering, Indices, Array]:
        with one_thread():
            return *task, self.engine(task[0]).reference(task[1])
