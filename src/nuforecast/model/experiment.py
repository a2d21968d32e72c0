"""All detectors as one model."""

from functools import cached_property
from typing import Any

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.schema.config import Config
from nuforecast.model.bin_errors import BinErrors, bin_errors, has_bin_errors
from nuforecast.model.detector import DetectorModel
from nuforecast.model.oscillator import SEARCHED, Oscillator
from nuforecast.model.parameters import Registry
from nuforecast.model.tangents import Prediction
from nuforecast.ordering import Ordering

_NODE_PHASE = 0.58  # radians between nodes of |Δm²32|: interpolating χ² is then good to a few 1e-4 ...
_NODE_EVENTS = 5e5  # ... up to this many events; the error grows with them, and falls as the step's eleventh power
_MIN_NODES = 33
_SINGLE_PRECISION_EVENTS = 3e7  # beyond, rounding would show in χ²
_CACHE_CELLS = 1_200_000  # rows are predicted in batches that fit the processor's cache


class Experiment:
    """Parameters are arrays (rows, parameters), and counts (rows, bins of all detectors)."""

    def __init__(self, config: Config) -> None:
        self.config = config
        registry = Registry(config)
        self.oscillator = Oscillator(config, registry)
        self.detectors = [DetectorModel(config, name, self.oscillator, registry) for name in config.detectors]
        self.parameters = tuple(registry.parameters)
        self.names = [parameter.name for parameter in self.parameters]
        self.searches = SEARCHED in self.names
        ends = np.cumsum([len(detector.readout.kernel.edges_mev) - 1 for detector in self.detectors]).tolist()
        self.bins = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
        self._events = events = sum(detector.events.sum() for detector in self.detectors)
        self.fast_dtype: Any = np.float32 if 1e-10 < events < _SINGLE_PRECISION_EVENTS else np.float64
        self.batch_rows = max(
            1, _CACHE_CELLS // sum(3 * d.events.size + 20 * len(d.energy_mev) for d in self.detectors)
        )
        self._sweeps: dict[tuple[Ordering, bytes, int], Array] = {}

    def nominal(self, ordering: Ordering) -> Array:
        start = self.oscillator.nominal(ordering)
        return np.array(start + [0.0] * (len(self.parameters) - len(start)))

    def predict(self, values: Array, ordering: Ordering, *, exact: bool = True, slopes: bool = False) -> Prediction:
        """Unless `exact`, in single precision where that is enough, and with the response as a series."""
        terms = self.oscillator.terms(values, ordering, slopes)
        cast = values.astype(np.float64 if exact else self.fast_dtype)
        return Prediction([d.predict(cast, terms, exact) for d in self.detectors], self.bins, len(self.parameters))

    def batches(self, rows: int) -> list[slice]:
        count = -(-rows // self.batch_rows)
        return [slice(i * rows // count, (i + 1) * rows // count) for i in range(count)]

    def asimov(self, ordering: Ordering) -> Prediction:
        return self.predict(self.nominal(ordering)[None], ordering)

    @cached_property
    def nodes(self) -> Array:
        """Even steps of |Δm²32| across the window, close enough to resolve every minimum of χ²."""
        low, high = self.config.fit.dm2_window_ev2
        frequency = max(detector.dm2_frequency(low) for detector in self.detectors)
        frequency *= np.clip(self._events / _NODE_EVENTS, 1, 1e4) ** (1 / 11) if len(self.parameters) == 1 else 1
        return np.linspace(low, high, max(_MIN_NODES, int((high - low) * frequency / _NODE_PHASE) + 2))

    def sweep(self, values: Array, ordering: Ordering, padding: int = 0) -> Array:
        """Counts at every node, and at `padding` more on each side, with the other parameters at `values`."""
        key = ordering, values.tobytes(), padding
        if key not in self._sweeps:
            step = self.nodes[1] - self.nodes[0]
            first = self.nodes[0] - padding * step - values[0]
            terms = self.oscillator.terms(values[None], ordering, slopes=False)
            moves = ordering.sign * first, ordering.sign * step, len(self.nodes) + 2 * padding
            parts = [detector.sweep(values[None], terms, *moves, self.fast_dtype) for detector in self.detectors]
            # Keep the latest for each ordering: both truths, and every toy, ask for the same one.
            self._sweeps = {k: v for k, v in self._sweeps.items() if k[0] != ordering} | {key: np.hstack(parts)}
        return self._sweeps[key]

    @cached_property
    def bin_errors(self) -> BinErrors | None:
        if not has_bin_errors(self.config):
            return None
        signals = [np.hstack([part.signal[0] for part in self.asimov(ordering).parts]) for ordering in Ordering]
        return bin_errors(self.config, self.detectors, self.bins, np.mean(signals, axis=0))
