"""The χ² itself, for your own minimiser or sampler."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nuforecast.analysis.engine import sampler_of
from nuforecast.analysis.measured import Measurement
from nuforecast.analysis.scenario import confirmed, forecasts
from nuforecast.analysis.threads import one_thread
from nuforecast.arrays import Array, Mask
from nuforecast.config import limits
from nuforecast.config.loading.load import ConfigLike, load_config
from nuforecast.config.schema.config import Config
from nuforecast.config.suggest import suggestion
from nuforecast.config.tables.matching import Columns
from nuforecast.errors import InputError
from nuforecast.inference.likelihood.chi2 import Data, Likelihood
from nuforecast.inference.minimise.search import find_minima, surface_at
from nuforecast.inference.protocol import Accuracy, batches
from nuforecast.model.experiment import Experiment
from nuforecast.ordering import Ordering
from nuforecast.studies.arguments import checked, require_toys, require_whole
from nuforecast.studies.data.fit import MeasuredLike


@dataclass(frozen=True, repr=False, eq=False)
class Chi2:
    """χ² of one ordering on one set of data; `nf.likelihood` makes it.

    Its functions take one array of all the parameters, or (rows, parameters). They also take a mapping or keywords,
    by name, and then the others are as in `start`. Bin-to-bin errors are minimised inside, and are no parameters.
    """

    ordering: Ordering
    _model: Experiment
    _likelihood: Likelihood
    _data: Data
    _start: Array
    _measurement: Measurement | None = None

    errordef = 1.0  # for iminuit: this is a χ², not a log-likelihood

    @property
    def config(self) -> Config:
        return self._model.config

    @cached_property
    def names(self) -> tuple[str, ...]:
        """`dm2_32` is the magnitude of Δm²32. Splittings are in eV², and nuisances in errors, or if free in %."""
        return tuple(self._model.names)

    @property
    def start(self) -> Array:
        """This ordering's values in the config."""
        return self._start.copy()

    @property
    def steps(self) -> Array:
        """Changes over which χ² is near a parabola: first steps for a minimiser."""
        return self._likelihood.step.copy()

    @property
    def bounds(self) -> Array:
        """(parameters, 2). Outside them χ² is infinite."""
        return np.column_stack([self._likelihood.low, self._likelihood.high])

    @property
    def counts(self) -> Array:
        """The data, in the bins of all detectors, one detector after another."""
        return self._data.counts[0].copy()

    def _rows(self, x: Any, named: Mapping[str, Any]) -> tuple[Array, tuple[int, ...], Mask]:
        """(rows, parameters), the shape that a number for each row is to have, and which rows are within bounds."""
        if isinstance(x, Mapping):
            x, named = None, {**x, **named}
        for name in named:
            if name not in self.names:
                raise InputError(f"there is no parameter '{name}'. {suggestion(str(name), self.names)}")
        try:
            values = self._start if x is None else np.asarray(x, dtype=float)
            if values.shape[-1:] != self._start.shape:
                raise ValueError(f"got the shape {values.shape}")
            if named:
                shape = np.broadcast_shapes(values.shape[:-1], *map(np.shape, named.values()))
                values = np.broadcast_to(values, (*shape, len(self._start))).copy()
                for name, value in named.items():
                    values[..., self.names.index(name)] = np.asarray(value, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"the parameters must be {len(self._start)} numbers, or rows of as many: {error}"
            ) from None
        rows = values.reshape(int(np.prod(values.shape[:-1])) if values.ndim != 1 else 1, len(self._start))
        inside = (rows >= self._likelihood.low) & (rows <= self._likelihood.high) & np.isfinite(rows)
        return rows, values.shape[:-1], inside.all(axis=1)

    def __call__(self, x: ArrayLike | Mapping[str, ArrayLike] | None = None, /, **named: ArrayLike) -> Any:
        """A number, or one for each row."""
        rows, shape, inside = self._rows(x, named)
        chi2 = np.full(len(rows), np.inf)
        if inside.any():
            chi2[inside] = self._likelihood.chi2(rows[inside], self._data, self.ordering, Accuracy.DOUBLE)
        return chi2.reshape(shape) if shape else float(chi2[0])

    def grad(self, x: ArrayLike | Mapping[str, ArrayLike] | None = None, /, **named: ArrayLike) -> Array:
        """∂χ²/∂parameters, in the shape of the parameters. Out of bounds it is that at the nearest bound."""
        rows, shape, _ = self._rows(x, named)
        gradient = np.full(rows.shape, np.nan)
        if (finite := np.isfinite(rows).all(axis=1)).any():
            within = np.clip(rows[finite], self._likelihood.low, self._likelihood.high)
            gradient[finite] = self._likelihood.evaluate(within, self._data, self.ordering, Accuracy.DOUBLE)[1]
        return gradient.reshape(*shape, rows.shape[1])

    def predict(self, x: ArrayLike | Mapping[str, ArrayLike] | None = None, /, **named: ArrayLike) -> Array:
        """The expected `counts`, or a row of them for each row. Out of bounds they are NaN."""
        rows, shape, inside = self._rows(x, named)
        counts, wanted = np.full((len(rows), self._data.counts.shape[1]), np.nan), np.flatnonzero(inside)
        for part in batches(len(wanted), self._model.batch_rows):
            counts[wanted[part]] = self._model.predict(rows[wanted[part]], self.ordering, Accuracy.DOUBLE).counts
        return counts.reshape(*shape, counts.shape[1])

    def best(self) -> Array:
        """The global minimum, by the search and iminuit."""
        likelihood, ordering = self._likelihood, self.ordering
        with one_thread():
            if self._measurement:
                minima = self._measurement.minima(ordering)
            else:
                minima = find_minima(surface_at(likelihood, ordering, self._start, each_node=True), self._data)
            return confirmed(self._model, likelihood, ordering, self._data, minima).values.copy()

    def __repr__(self) -> str:
        return f"<χ² of {self.config.name}, {self.ordering} ordering, in {len(self.names)} parameters>"


@checked
def likelihood(
    config: ConfigLike,
    ordering: str = "normal",
    truth: str | None = None,
    *,
    data: MeasuredLike | None = None,
    toy: int | None = None,
    seed: int = 1,
    file_backgrounds: bool = True,
    asimov: bool = False,
    columns: Columns | None = None,
    object_name: str | None = None,
) -> Chi2:
    """The χ² of `ordering`, on the Asimov data of the true ordering `truth`, which by default is normal.

    With `toy`, the data are that toy of `seed`, as `toys` draws it. With `data`, they are a measured spectrum, read
    as `fit` reads it, with its `file_backgrounds`, `asimov`, `columns` and `object_name`.
    """
    config, fitted = load_config(config), Ordering.parse(ordering)
    require_toys(1, seed)
    with one_thread():
        if data is not None:
            if truth is not None or toy is not None:
                raise InputError("data: measured data have no truth and are no toy; give data, or truth and toy")
            found = Measurement.read(config, data, file_backgrounds, asimov, columns, object_name)
            return Chi2(fitted, found.model, found.likelihood, found.data, found.model.nominal(fitted), found)
        scenario = forecasts(config)[Ordering.parse(truth or "normal")]
        outcome = scenario.asimov
        if toy is not None:
            require_whole("toy", toy, 0, limits.TOYS - 1)
            outcome = sampler_of(scenario, seed).toy(toy)
    return Chi2(fitted, scenario.model, scenario.likelihood, outcome, scenario.model.nominal(fitted))
