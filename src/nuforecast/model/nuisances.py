"""Declaring systematics. One name is one parameter, in whichever data sets it appears."""

from collections.abc import Collection, Iterable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from nuforecast.arrays import Array, Indices
from nuforecast.config import limits
from nuforecast.config.schema.config import Config
from nuforecast.errors import InputError
from nuforecast.inference.protocol import FitParameter

_LARGE_CHANGE = 0.05  # a minimiser's first step should not change a spectrum by much more
_MOST_NAMED = 4
_FREE_UNIT = 0.01  # what a pull of 1 means where there is no constraint


@dataclass(frozen=True)
class Systematic:
    """`shape` is the change at a pull of 1 for an `error` of 1. An error of "free" has no constraint."""

    name: str
    group: str
    error: float | str
    shape: Array
    detector: str | None = None  # None for the source
    low: float = -inf  # with `high`, the range of pull × error
    high: float = inf
    shifts_energy: bool = False


@dataclass(frozen=True)
class Modes:
    """Something linear in some of the parameters: `basis` has a row for each of `index`."""

    index: Indices
    basis: Array

    @classmethod
    def none(cls, size: int) -> "Modes":
        return cls(np.zeros(0, dtype=int), np.zeros((0, size)))

    @classmethod
    def summed(cls, index: Iterable[int], basis: Iterable[Array], size: int) -> "Modes":
        """A parameter that acts in several ways gets one row."""
        rows: dict[int, Array] = {}
        for i, row in zip(index, basis, strict=True):
            rows[i] = rows[i] + row if i in rows else row
        return cls(np.array(list(rows), dtype=int), np.array(list(rows.values())).reshape(len(rows), size))

    def times(self, factor: float) -> "Modes":
        return self if factor == 1 else Modes(self.index, factor * self.basis)

    @classmethod
    def joined(cls, parts: Collection["Modes"], size: int) -> "Modes":
        return cls.summed(
            (i for part in parts for i in part.index), (row for part in parts for row in part.basis), size
        )

    def __add__(self, other: "Modes") -> "Modes":
        return Modes.joined([self, other], self.basis.shape[1])

    def __bool__(self) -> bool:
        return len(self.index) > 0

    def at(self, values: Array) -> Array:
        return np.dot(values.take(self.index, axis=1), self.basis.astype(values.dtype, copy=False))


class Registry:
    """Collects a fit's parameters by name."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._positions: dict[str, int] = {}
        self.parameters: list[FitParameter] = []
        self._renewed: Mapping[str, str] = {}

    def renewing(self, renewed: Mapping[str, str]) -> "Registry":
        """The same parameters, for a data set in which these groups' are new since those entries of the timeline."""
        view = copy(self)
        view._renewed = renewed
        return view

    def add(self, parameter: FitParameter) -> int:
        """A name that is already there keeps the range and the step that suit all its uses."""
        position = self._positions.setdefault(parameter.name, len(self.parameters))
        if position == limits.PARAMETERS:
            raise InputError(f"the fit has too many parameters; allowed: at most {limits.PARAMETERS:,}")
        if position == len(self.parameters):
            self.parameters.append(parameter)
        if (known := self.parameters[position]) == parameter:
            return position
        if known.constrained != parameter.constrained:
            raise InputError(f"{parameter.name} is free in one of its detectors and constrained in another")
        self.parameters[position] = replace(
            known,
            low=max(known.low, parameter.low),
            high=min(known.high, parameter.high),
            step=min(known.step, parameter.step),
        )
        return position

    def take_over(self, parameters: Iterable[FitParameter]) -> None:
        """Those that another registry came to, from the ones that this has."""
        self.parameters[:] = parameters
        self._positions |= {parameter.name: i for i, parameter in enumerate(self.parameters)}

    def modes(self, systematics: Iterable[Systematic], size: int) -> Modes:
        """Register those that are switched on."""
        index, basis = [], []
        for systematic in systematics:
            if systematic.error and self._config.profiles(systematic.group):
                error = _FREE_UNIT if isinstance(systematic.error, str) else systematic.error
                change = error * min(1.0, float(np.abs(systematic.shape).max()))
                parameter = FitParameter(
                    self.name(systematic.name, systematic.group, systematic.detector),
                    systematic.group,
                    step=1.0 if systematic.low > -inf else _LARGE_CHANGE / max(change, _LARGE_CHANGE),
                    low=systematic.low / error,
                    high=systematic.high / error,
                    constrained=systematic.error != "free",
                    curved=systematic.shifts_energy,
                    shifts_phase=systematic.shifts_energy,
                )
                index.append(self.add(parameter))
                basis.append(error * systematic.shape)
        return Modes.summed(index, basis, size)

    def name(self, name: str, group: str, detector: str | None) -> str:
        """A detector's nuisance starts with its name, or with those of the detectors that share it, or with `shared`
        if they are many. One that the timeline has made new ends with that entry's name.
        """
        name += f"@{self._renewed[group]}" if group in self._renewed else ""
        if detector is None:
            return name
        sharing = self._config.sharing(group)
        together = "+".join(sharing) if len(sharing) <= _MOST_NAMED else "shared"
        return f"{together if detector in sharing else detector}.{name}"
