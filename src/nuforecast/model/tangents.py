"""A prediction with its derivatives, which are declared once and read in either direction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from nuforecast.arrays import Array, Indices
from nuforecast.model.nuisances import Modes
from nuforecast.physics.response import Operator


class Factored(Protocol):
    """A basis for each row, kept as factors that a gradient can apply one by one."""

    def dense(self) -> Array:
        """(rows, parameters, grid)."""

    def dot(self, weights: Array) -> Array:
        """`dense` times (rows, grid), without making it."""


@dataclass(frozen=True)
class Tangent:
    """∂counts/∂parameters[index] is `weight` × `basis` on the energy grid, through a `derivative` of the response."""

    index: Indices
    weight: Array  # (rows, grid)
    basis: Array | Factored  # (len(index), grid), or one such for each row
    derivative: int = 0

    def times(self, factor: Array) -> "Tangent":
        return Tangent(self.index, self.weight * factor, self.basis, self.derivative)

    def changes(self) -> Array:
        """(rows, len(index), grid)."""
        basis = self.basis if isinstance(self.basis, np.ndarray) else self.basis.dense()
        return self.weight[:, None] * basis.astype(self.weight.dtype, copy=False)

    def dot(self, per_point: Array) -> Array:
        """`changes` times (rows, grid)."""
        weighted = per_point * self.weight
        if not isinstance(self.basis, np.ndarray):
            return self.basis.dot(weighted)
        basis = self.basis.astype(weighted.dtype, copy=False)
        return weighted @ basis.T if basis.ndim == 2 else (basis @ weighted[..., None])[..., 0]

    @classmethod
    def joined(cls, parts: Sequence["Tangent"]) -> "Tangent":
        """Those of one set of parameters on several grids, which stand end to end."""
        if len(parts) == 1:
            return parts[0]
        weight = np.concatenate([part.weight for part in parts], axis=-1)
        return cls(
            parts[0].index,
            weight,
            np.concatenate([np.asarray(part.basis) for part in parts], axis=-1),
            parts[0].derivative,
        )


def _as_slice(index: Indices) -> Indices | slice:
    """If they follow each other, since NumPy then adds in place."""
    return slice(index[0], index[-1] + 1) if index.tolist() == list(range(index[0], index[-1] + 1)) else index


@dataclass(frozen=True)
class DataSetPrediction:
    signal: Array  # (rows, bins)
    background: Array
    smearing: Operator
    tangents: list[Tangent]
    background_modes: Modes
    signal_modes: Modes  # of its logarithm, in the bins

    def add_jacobian(self, jacobian: Array) -> None:
        """Into (rows, parameters, bins)."""
        jacobian[:, self.background_modes.index] += self.background_modes.basis
        if self.signal_modes:
            jacobian[:, self.signal_modes.index] += self.signal[:, None] * self.signal_modes.basis
        for derivative in sorted({tangent.derivative for tangent in self.tangents}):  # each needs its own matrices
            own = [tangent for tangent in self.tangents if tangent.derivative == derivative]
            pushed = self.smearing.push(np.concatenate([tangent.changes() for tangent in own], axis=1), derivative)
            for tangent in own:
                part, pushed = pushed[:, : len(tangent.index)], pushed[:, len(tangent.index) :]
                jacobian[:, _as_slice(tangent.index)] += part

    def add_gradient(self, per_count: Array, gradient: Array) -> None:
        """The Jacobian times `per_count` (rows, bins), into (rows, parameters), at about the cost of a prediction."""
        gradient[:, self.background_modes.index] += per_count @ self.background_modes.basis.T
        if self.signal_modes:
            gradient[:, self.signal_modes.index] += (per_count * self.signal) @ self.signal_modes.basis.T
        if not self.tangents:
            return
        dtype = self.tangents[0].weight.dtype
        pulled = self.smearing.pull(per_count.astype(dtype), 1 + max(t.derivative for t in self.tangents))
        for tangent in self.tangents:
            gradient[:, tangent.index] += tangent.dot(pulled[tangent.derivative])


class Prediction:
    """All data sets' bins as one vector, for each row of parameters."""

    def __init__(self, parts: list[DataSetPrediction], bins: list[slice], parameters: int) -> None:
        self.parts, self._bins, self._parameters = parts, bins, parameters
        self.counts: Array = np.concatenate([part.signal + part.background for part in parts], axis=1)

    def jacobian(self) -> Array:
        """(rows, parameters, bins)."""
        jacobian = np.zeros((len(self.counts), self._parameters, self.counts.shape[1]))
        for part, bins in zip(self.parts, self._bins, strict=True):
            part.add_jacobian(jacobian[:, :, bins])
        return jacobian

    def gradient(self, per_count: Array) -> Array:
        """Of any function of the counts, from its derivatives in them."""
        gradient = np.zeros((len(per_count), self._parameters))
        for part, bins in zip(self.parts, self._bins, strict=True):
            part.add_gradient(per_count[:, bins], gradient)
        return gradient
