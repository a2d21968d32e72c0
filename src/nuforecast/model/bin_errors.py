"""The size of the bin-to-bin errors, and which bins share them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.schema.config import Config
from nuforecast.inference.likelihood.bin_to_bin import BinErrors
from nuforecast.model.data_set import DataSet

_SOURCE, _SHARING_DETECTORS = "source", "sharing detectors"


@dataclass(frozen=True)
class _Error:
    """In counts, in each bin of one data set. Errors with one `owner` have one pull at each energy."""

    data_set: int
    owner: str | None
    counts: Array


def has_bin_errors(config: Config, data_sets: Sequence[DataSet]) -> bool:
    if any(data_set.private_errors is not None for data_set in data_sets):
        return True
    detectors = config.detectors.values()
    on_signal = config.reactors.bin_to_bin or any(detector.bin_to_bin for detector in detectors)
    on_backgrounds = any(
        background.bin_to_bin for detector in detectors for background in detector.backgrounds.values()
    )
    return bool((on_signal and config.profiles("bin_to_bin")) or (on_backgrounds and config.profiles("backgrounds")))


def _errors(config: Config, data_sets: Sequence[DataSet], signals: Sequence[Array]) -> Iterator[_Error]:
    """A background's error is shared only between detectors that share their backgrounds too."""
    sharing = config.sharing("bin_to_bin")
    with_backgrounds = set(sharing) <= set(config.sharing("backgrounds"))
    for i, (data_set, signal) in enumerate(zip(data_sets, signals, strict=True)):
        owner = _SHARING_DETECTORS if data_set.span.detector in sharing else None
        parts = [
            ("bin_to_bin", config.reactors.bin_to_bin, signal, _SOURCE if len(data_sets) > 1 else None),
            ("bin_to_bin", data_set.detector.bin_to_bin, signal, owner),
            *(
                ("backgrounds", background.bin_to_bin, data_set.backgrounds[name], owner if with_backgrounds else None)
                for name, background in data_set.detector.backgrounds.items()
            ),
        ]
        for group, error, counts, error_owner in parts:
            if error and config.profiles(group):
                yield _Error(i, error_owner, error.in_bins(data_set.edges_mev) * counts)
        if data_set.private_errors is not None:
            yield _Error(i, None, data_set.private_errors * signal)


def _shared_pulls(edges_mev: Sequence[Array], errors: Sequence[Array | None]) -> tuple[Any, Array]:
    """The sparse (bins, cells) from one pull in each cell to relative changes, and the cells' energies.

    Cells lie between all the edges of all the data sets. A bin's variance is spread over its cells by their widths,
    so it is the same whatever bins the others have.
    """
    from scipy.sparse import csr_array, vstack  # only several detectors pay for the import

    used = [edges for edges, error in zip(edges_mev, errors, strict=True) if error is not None]
    cell_edges = np.unique(np.concatenate(used).round(9))
    centres, widths = (cell_edges[1:] + cell_edges[:-1]) / 2, np.diff(cell_edges)
    blocks = []
    for edges, error in zip(edges_mev, errors, strict=True):
        cells = np.flatnonzero((centres > edges[0]) & (centres < edges[-1]) & (error is not None))
        bins = np.searchsorted(edges, centres[cells]) - 1
        sizes = np.zeros(0) if error is None else error[bins] * np.sqrt(widths[cells] / np.diff(edges)[bins])
        blocks.append(csr_array((sizes, (bins, cells)), shape=(len(edges) - 1, len(centres))))
    return vstack(blocks), centres


def bin_errors(config: Config, data_sets: Sequence[DataSet], signals: Sequence[Array]) -> BinErrors:
    """Each owner's errors in quadrature, over the nominal total of the signal and the backgrounds."""
    errors = list(_errors(config, data_sets, signals))
    totals = [
        np.maximum(sum(d.backgrounds.values(), signal), 1e-300) for d, signal in zip(data_sets, signals, strict=True)
    ]

    def relative(owner: str | None) -> list[Array | None]:
        squares = [[e.counts**2 for e in errors if (e.data_set, e.owner) == (i, owner)] for i in range(len(totals))]
        return [np.sqrt(sum(parts)) / total if parts else None for parts, total in zip(squares, totals, strict=True)]

    private = np.hstack(
        [0 * total if error is None else error for error, total in zip(relative(None), totals, strict=True)]
    )
    owners = dict.fromkeys(error.owner for error in errors if error.owner)
    if not owners:
        return BinErrors(private)
    from scipy.sparse import hstack

    matrices, centres = zip(
        *(_shared_pulls([d.edges_mev for d in data_sets], relative(owner)) for owner in owners), strict=True
    )
    by_energy = np.argsort(np.concatenate(centres), kind="stable")
    return BinErrors(private, hstack(matrices, format="csr")[:, by_energy])
