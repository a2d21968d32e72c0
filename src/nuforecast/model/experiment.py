"""All data sets as one model, which is what inference fits."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config import limits
from nuforecast.config.running.spans import spans
from nuforecast.config.schema.config import Config
from nuforecast.errors import InputError
from nuforecast.inference.likelihood.bin_to_bin import BinErrors
from nuforecast.inference.protocol import INTERPOLATION_ORDER, Accuracy, dtype_of, padded, rows_within
from nuforecast.model.bin_errors import bin_errors, has_bin_errors
from nuforecast.model.covariance import BINS_GROUP, bin_covariance, fitted_source_covariance, source_modes
from nuforecast.model.data_set import DataSet
from nuforecast.model.nuisances import Registry
from nuforecast.model.once import Once
from nuforecast.model.reuse import built
from nuforecast.model.source.free_spectrum import unresolved
from nuforecast.model.survival.oscillator import SEARCHED, Oscillator, Ranges
from nuforecast.model.tangents import Prediction
from nuforecast.ordering import Ordering
from nuforecast.physics.operators.covariance import mixtures_that_matter

_NODE_PHASE = 0.58  # radians between nodes of |Δm²32|: interpolating χ² is then good to a few 1e-4 ...
_NODE_EVENTS = 5e5  # ... up to this many events; the error grows in proportion to them
_MIN_NODES = 33
_SINGLE_PRECISION_EVENTS = 3e7  # beyond, rounding would show in χ²
_CACHE_CELLS = 4_200_000  # rows are predicted in batches in which a data set fits the processor's cache ...
_MEMORY_CELLS = 20_000_000  # ... and all of them, the memory
_KEPT_SWEEPS = 6  # fewer if they are large


Mixtures = dict[object, Array]  # for each covariance, the mixtures of its modes that are parameters


class Experiment:
    """Parameters are arrays (rows, parameters), and counts (rows, bins of all data sets)."""

    def __init__(self, config: Config, ranges: Ranges | None = None, mixtures: Mixtures | None = None) -> None:
        """`mixtures` are another model's, whose covariances this one then has the same parameters for."""
        self.mixtures = dict(mixtures or {})
        self.config, self.ranges = config, ranges or Ranges.of(config)
        registry = Registry(config)
        self.oscillator = Oscillator(config, self.ranges, registry)
        self.data_sets = list(self._data_sets(registry))
        if not any(data_set.layout.power_gw.any() for data_set in self.data_sets):
            raise InputError(f"no detector sees a core with any power in the first {config.exposure.years:g} years")
        self._add_covariances()
        self._smooth_free_spectrum()
        self.parameters = tuple(registry.parameters)
        self.names = [parameter.name for parameter in self.parameters]
        self.searched = self.names.index(SEARCHED) if SEARCHED in self.names else None
        ends = np.cumsum([len(data_set.edges_mev) - 1 for data_set in self.data_sets]).tolist()
        self.bins = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
        self.ripple = np.concatenate([data_set.ripple for data_set in self.data_sets])
        self._events = events = sum(data_set.events.sum() for data_set in self.data_sets)
        # The largest does what they have in common, since it needs the most accuracy.
        self._by_size = sorted(self.data_sets, key=lambda each: -each.events.sum())
        for data_set in self.data_sets:
            if data_set.spline and len(config.detectors) > 1:
                data_set.spline.follow(self._by_size[0].response.shifts_mev(data_set.deposit_mev))
        self.fast_dtype: Any = np.float32 if 1e-10 < events < _SINGLE_PRECISION_EVENTS else np.float64
        self.batch_rows, self.jacobian_rows = self._batch_sizes()
        self._sweeps: dict[tuple[Ordering, bytes], Array] = {}

    def _data_sets(self, registry: Registry) -> Iterator[DataSet]:
        cells = 0
        for span in spans(self.config):
            data_set = built(span, self.oscillator, self.ranges, registry)
            if (cells := cells + data_set.events.size) > limits.SOURCE_CELLS:
                raise InputError(
                    f"the cores times the energies that they need come to {cells:,} by the data set {span.name}; "
                    f"allowed: at most {limits.SOURCE_CELLS:,}. Merge cores that stand together, or use fewer data sets"
                )
            yield data_set

    def _batch_sizes(self) -> tuple[int, int]:
        cells = [3 * each.events.size + 20 * len(each.energy_mev) for each in self.data_sets]
        bins, energies = self.bins[-1].stop, max(len(each.energy_mev) for each in self.data_sets)
        rows = max(1, min(_CACHE_CELLS // max(cells), _MEMORY_CELLS // (sum(cells) + 30 * bins)))
        return rows, min(rows, rows_within(len(self.parameters) * (bins + energies + len(self.parameters))))

    def _smooth_free_spectrum(self) -> None:
        """With no prior, a pattern that no detector resolves could grow without end, and χ² would have no minimum."""
        free, splines = self.config.reactors.free_spectrum, [each.spline for each in self.data_sets if each.spline]
        if splines and len(splines[0].index) and free and free.error == "free":
            seen, emitted = np.sum([each.spline_information(self.oscillator) for each in self.data_sets], axis=0)
            patterns = unresolved(seen, emitted)
            for spline in splines:
                spline.leave_out(*patterns)

    def _mixtures(self, key: object, effects: list[Array]) -> Array:
        if key not in self.mixtures:
            self.mixtures[key] = mixtures_that_matter(np.hstack(effects))
        return self.mixtures[key]

    def _add_covariances(self) -> None:
        """The source's modes are chosen by their effect on all data sets together, and are the same in each."""
        if table := fitted_source_covariance(self.config):
            modes = [source_modes(table, each.energy_mev, each.weight_mev) for each in self.data_sets]
            pairs = list(zip(self.data_sets, modes, strict=True))
            mixtures = self._mixtures(table, [d.source_effects(own, self.oscillator) for d, own in pairs])
            for data_set, own in pairs:
                data_set.add_source_modes(mixtures @ own)
        if self.config.profiles(BINS_GROUP):
            self._add_bin_covariances()

    def _add_bin_covariances(self) -> None:
        """Likewise for a detector's, over its data sets that have the same matrix and bins."""
        alike: dict[object, list[DataSet]] = defaultdict(list)
        for each in (each for each in self.data_sets if each.detector.covariance):
            alike[each.span.detector, each.detector.covariance, each.detector.bins].append(each)
        named: set[str] = set()
        for key, (first, *others) in alike.items():
            assert first.detector.covariance
            errors = bin_covariance(first.detector.covariance, first.detector.bins)
            effects = [each.bin_effects(errors, self.oscillator) for each in (first, *others)]
            modes = self._mixtures(key, effects) @ errors.modes
            owner = first.name if first.span.detector in named else first.span.detector
            named.add(owner)
            for each in (first, *others):
                each.add_bin_covariance(errors.private, modes, owner)

    def nominal(self, ordering: Ordering) -> Array:
        start = self.oscillator.nominal(ordering)
        return np.array(start + [0.0] * (len(self.parameters) - len(start)))

    def predict(
        self, values: Array, ordering: Ordering, accuracy: Accuracy = Accuracy.EXACT, derivatives: bool = False
    ) -> Prediction:
        dtype, once = dtype_of(self, accuracy), Once()
        parts = {each: each.predict(values, ordering, accuracy, dtype, derivatives, once) for each in self._by_size}
        return Prediction([parts[each] for each in self.data_sets], self.bins, len(self.parameters))

    def asimov(self, ordering: Ordering) -> Prediction:
        values, once = self.nominal(ordering), Once()
        parts = [each.asimov(values, ordering, once) for each in self.data_sets]
        return Prediction(parts, self.bins, len(self.parameters))

    def observe(self, values: Array, ordering: Ordering) -> Array:
        return self.oscillator.observe(values, ordering)

    def observe_jacobian(self, values: Array, ordering: Ordering) -> Array:
        _, derivatives = self.oscillator.with_derivatives(lambda at: self.oscillator.observe(at, ordering), values)
        jacobian = np.zeros((*values.shape, derivatives.shape[2]))
        jacobian[:, : derivatives.shape[1]] = derivatives
        return jacobian

    @cached_property
    def nodes(self) -> Array:
        low, high = self.ranges.dm2_32_ev2
        frequency = max(data_set.dm2_frequency(low) for data_set in self.data_sets)
        if len(self.parameters) == 1:  # then the interpolation is the fit
            frequency *= np.clip(self._events / _NODE_EVENTS, 1, 1e4) ** (1 / (INTERPOLATION_ORDER + 1))
        return np.linspace(low, high, max(_MIN_NODES, int((high - low) * frequency / _NODE_PHASE) + 2))

    def sweep(self, values: Array, ordering: Ordering, padding: int = 0) -> Array:
        """The latest few are kept: both truths, and every toy, ask for the same ones."""
        values = np.where(np.arange(len(values)) == self.searched, self.nominal(ordering), values)
        key, spare = (ordering, values.tobytes()), INTERPOLATION_ORDER // 2
        if key not in self._sweeps:
            nodes = padded(self.nodes, spare)
            parts = [data_set.sweep(values, ordering, nodes, self.fast_dtype) for data_set in self.data_sets]
            counts = np.hstack(parts) if len(parts) > 1 else parts[0]
            kept = min(_KEPT_SWEEPS, rows_within(counts.size))
            self._sweeps = dict([*self._sweeps.items(), (key, counts)][-kept:])
        return self._sweeps[key][spare - padding : spare + len(self.nodes) + padding]

    @cached_property
    def bin_errors(self) -> BinErrors | None:
        if not has_bin_errors(self.config, self.data_sets):
            return None
        both = zip(*(self.asimov(ordering).parts for ordering in Ordering), strict=True)
        return bin_errors(
            self.config, self.data_sets, [(one.signal[0] + other.signal[0]).clip(0) / 2 for one, other in both]
        )
