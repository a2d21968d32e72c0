"""The parameters of a fit, and the declaring of systematics."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf

import numpy as np

from nuforecast.arrays import Array, Indices
from nuforecast.config import limits
from nuforecast.config.schema.config import Config
from nuforecast.errors import InputError

OSCILLATION = "oscillation"
_LARGE_CHANGE = 0.05  # a minimiser's first step should not change a spectrum by much more


@dataclass(frozen=True)
class Parameter:
    """A systematic is a pull: nominal at 0, and if `constrained`, with a unit Gaussian about its centre."""

    name: str
    group: str
    step: float = 1.0  # a change over which χ² is still near a parabola
    low: float = -inf
    high: float = inf
    constrained: bool = False
    shifts_energy: bool = False  # then it mimics Δm²32


@dataclass(frozen=True)
class Systematic:
    """`shape` is the change at a pull of 1 for an `error` of 1. An error of "free" has no constraint."""

    name: str
    group: str
    error: float | str
    shape: Array
    detector: str | None = None
    low: float = -inf  # the least that pull × error may be
    shifts_energy: bool = False


@dataclass(frozen=True)
class Modes:
    """Something linear in some of the parameters: `basis` has a row for each of `index`."""

    index: Indices
    basis: Array

    def __bool__(self) -> bool:
        return len(self.index) > 0

    def at(self, values: Array) -> Array:
        return values[:, self.index] @ self.basis.astype(values.dtype, copy=False)


class Registry:
    """Collects parameters. Two systematics with one name are one parameter, which is how detectors share them."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._positions: dict[str, int] = {}
        self.parameters: list[Parameter] = []

    def add(self, parameter: Parameter) -> int:
        position = self._positions.setdefault(parameter.name, len(self.parameters))
        if position == limits.PARAMETERS:
            raise InputError(f"the fit has too many parameters; allowed: at most {limits.PARAMETERS:,}")
        if position == len(self.parameters):
            self.parameters.append(parameter)
        elif self.parameters[position].constrained != parameter.constrained:
            raise InputError(f"{parameter.name} is free in one of its detectors and constrained in another")
        return position

    def modes(self, systematics: Iterable[Systematic], size: int) -> Modes:
        """Register those that are switched on."""
        index, basis = [], []
        for systematic in systematics:
            if systematic.error and self._config.profiles(systematic.group):
                error = 0.01 if isinstance(systematic.error, str) else systematic.error
                change = error * min(1.0, float(np.abs(systematic.shape).max()))
                parameter = Parameter(
                    self._full_name(systematic),
                    systematic.group,
                    step=1.0 if systematic.low > -inf else _LARGE_CHANGE / max(change, _LARGE_CHANGE),
                    low=systematic.low / error,
                    constrained=systematic.error != "free",
                    shifts_energy=systematic.shifts_energy,
                )
                index.append(self.add(parameter))
                basis.append(error * systematic.shape)
        return Modes(np.array(index, dtype=int), np.reshape(basis, (len(index), size)))

    def _full_name(self, systematic: Systematic) -> str:
        if systematic.detector is None:
            return systematic.name
        sharing = self._config.sharing(systematic.group)
        return f"{'+'.join(sharing) if systematic.detector in sharing else systematic.detector}.{systematic.name}"
