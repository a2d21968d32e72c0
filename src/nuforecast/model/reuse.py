"""While a scan or a map changes one detector, the data sets of the others are built once."""

from dataclasses import dataclass, field
from functools import lru_cache

from nuforecast.config.plugins import is_built_in
from nuforecast.config.running.spans import Span
from nuforecast.inference.protocol import FitParameter
from nuforecast.model.data_set import DataSet
from nuforecast.model.nuisances import Registry
from nuforecast.model.survival.oscillator import Oscillator, Ranges

_KEPT_DATA_SETS = 4


@dataclass(frozen=True)
class _Order:
    """Two are equal if they would give the same data set."""

    inputs: object
    arguments: tuple[Span, Oscillator, Ranges, Registry] = field(compare=False)


@lru_cache(maxsize=_KEPT_DATA_SETS)
def _filled(order: _Order) -> tuple[DataSet, tuple[FitParameter, ...]]:
    """With all the parameters that there are after it."""
    return DataSet(*order.arguments), tuple(order.arguments[-1].parameters)


def built(span: Span, oscillator: Oscillator, ranges: Ranges, registry: Registry) -> DataSet:
    """As `DataSet`. Of the other detectors, one depends only on the names, and on the parameters that came before."""
    config, arguments = span.whole, (span, oscillator, ranges, registry)
    names = config.oscillation.model, *(stretch.config.reactors.flux for stretch in span.stretches)
    has_plug_in = any(isinstance(name, str) and not is_built_in(name) for name in names)  # which may change at any time
    if has_plug_in or len(config.detectors) == 1:
        return DataSet(*arguments)
    common = tuple(value for key, value in config if key != "detectors"), tuple(config.detectors)
    own = span.name, config.detectors[span.detector], ranges, tuple(registry.parameters)
    data_set, parameters = _filled(_Order((common, own), arguments))
    registry.take_over(parameters)
    return data_set.copied(span, registry)
