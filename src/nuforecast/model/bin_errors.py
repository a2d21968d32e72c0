"""The size of the bin-to-bin errors, and which bins share them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.schema.config import Config
from nuforecast.inference.likelihood.bin_to_bin import BinErrors
from nuforecast.inference.likelihood.shared_errors import Aligned, Overlapping
from nuforecast.model.data_set import DataSet

_GROUP = "bin_to_bin"
_NEGLIGIBLE = 1e-3  # a variance, over that of counting, as a mean over the events
_MOST_ALIGNED = 4  # pulls in a cell: with more, a sparse matrix is quicker

Owners = Sequence[dict[int, Array]]  # of errors on the same data sets: each one's relative errors, by data set


@dataclass(frozen=True)
class _Error:
    """In counts, in each bin of one data set. Errors with one `owner` have one pull at each energy."""

    data_set: int
    owner: str | None
    counts: Array


def has_bin_errors(config: Config, data_sets: Sequence[DataSet]) -> bool:
    if any(data_set.private_errors is not None for data_set in data_sets):
        return True
    detectors = [data_set.detector for data_set in data_sets]
    sources = [burn.reactors for data_set in data_sets for burn in data_set.layout.burns]
    on_signal = any(each.bin_to_bin for each in sources) or any(each.bin_to_bin for each in detectors)
    on_backgrounds = any(
        background.bin_to_bin for detector in detectors for background in detector.backgrounds.values()
    )
    return bool((on_signal and config.profiles("bin_to_bin")) or (on_backgrounds and config.profiles("backgrounds")))


def _source_error(data_set: DataSet) -> Array | None:
    """Relative, as a mean over the fissions."""
    burns = data_set.layout.burns
    if not any(burn.reactors.bin_to_bin for burn in burns):
        return None
    edges, weights = data_set.edges_mev, [burn.fissions_per_s.sum() + 1e-30 for burn in burns]
    errors = [own.in_bins(edges) if (own := burn.reactors.bin_to_bin) else 0 * edges[1:] for burn in burns]
    return np.average(errors, axis=0, weights=weights)


def _errors(config: Config, data_sets: Sequence[DataSet], signals: Sequence[Array]) -> Iterator[_Error]:
    """Owners are named like nuisances. A background's error is shared only between detectors that share both their
    backgrounds and their bin-to-bin errors.
    """
    for i, (data_set, signal) in enumerate(zip(data_sets, signals, strict=True)):
        named, name, detector = data_set.registry.name, data_set.span.detector, data_set.detector
        if config.profiles(_GROUP):
            if (of_source := _source_error(data_set)) is not None:
                yield _Error(i, "source", of_source * signal)
            if detector.bin_to_bin:
                yield _Error(i, named("signal", _GROUP, name), detector.bin_to_bin.in_bins(data_set.edges_mev) * signal)
        if data_set.private_errors is not None:
            yield _Error(i, named("covariance", _GROUP, name), data_set.private_errors * signal)
        for title, background in detector.backgrounds.items() if config.profiles("backgrounds") else ():
            if background.bin_to_bin:
                owner = named(named(title, "backgrounds", name), _GROUP, name)
                yield _Error(i, owner, background.bin_to_bin.in_bins(data_set.edges_mev) * data_set.backgrounds[title])


def _principal(matrices: Array) -> Array:
    """Each matrix's right singular vectors times their values, largest first, from the smaller of its two squares."""
    if matrices.shape[1] <= matrices.shape[2]:
        return np.linalg.eigh(matrices @ matrices.mT)[1].mT[:, ::-1] @ matrices
    squares, directions = np.linalg.eigh(matrices.mT @ matrices)
    return (directions * np.sqrt(squares.clip(0))[:, None]).mT[:, ::-1]


def _fewest(errors: Array, totals: Array) -> Array:
    """Several owners' relative errors on the same data sets, (owners, data sets, bins), as few as the counts can tell
    apart. Where the data sets have one mixture of signal and backgrounds, that is one: their sum in quadrature.
    """
    if len(errors) == 1:
        return errors
    root = np.sqrt(totals)
    components = _principal((errors * root).transpose(2, 0, 1))
    variances = np.average(np.vecdot(components, components), axis=0, weights=totals.sum(axis=0))
    minor = components[:, 1 : max(1, int((variances > _NEGLIGIBLE).sum()))].transpose(1, 2, 0) / root
    minor *= np.where(minor[:, :1] < 0, -1, 1)  # the same draws on any machine
    return np.vstack([np.sqrt(((errors**2).sum(axis=0) - (minor**2).sum(axis=0)).clip(0))[None], minor])


def _shared_pulls(owners: Owners, edges_mev: Sequence[Array], totals: Sequence[Array]) -> Iterator[tuple[Any, Array]]:
    """Sparse (bins, cells) from one pull in each cell to relative changes, each with the cells' energies.

    Cells lie between all the edges of those data sets. A bin's variance is spread over its cells by their widths, so
    it is the same whatever bins the others have.
    """
    from scipy.sparse import csr_array  # only unlike bins pay for the import

    members = list(owners[0])
    cell_edges = np.unique(np.concatenate([edges_mev[i] for i in members]).round(9))
    centres, widths = (cell_edges[1:] + cell_edges[:-1]) / 2, np.diff(cell_edges)
    first_rows = np.cumsum([0, *(len(edges) - 1 for edges in edges_mev)])
    errors = np.zeros((len(owners), len(members), len(centres)))
    counts, rows = np.ones(errors.shape[1:]), np.full(errors.shape[1:], -1)  # of the bin that holds each cell
    for n, i in enumerate(members):
        cells = np.flatnonzero((centres > edges_mev[i][0]) & (centres < edges_mev[i][-1]))
        bins = np.searchsorted(edges_mev[i], centres[cells]) - 1
        share = widths[cells] / np.diff(edges_mev[i])[bins]
        errors[:, n, cells] = np.array([own[i][bins] for own in owners]) * np.sqrt(share)
        counts[n, cells], rows[n, cells] = totals[i][bins], first_rows[i] + bins
    held = np.nonzero(rows >= 0)
    for own in _fewest(errors, counts):
        yield csr_array((own[held], (rows[held], held[1])), shape=(first_rows[-1], len(centres))), centres


def _overlapping(groups: Sequence[Owners], edges_mev: Sequence[Array], totals: Sequence[Array]) -> Overlapping:
    from scipy.sparse import hstack

    shared = [each for owners in groups for each in _shared_pulls(owners, edges_mev, totals)]
    matrices, centres = zip(*shared, strict=True)
    return Overlapping(hstack(matrices, format="csr")[:, np.argsort(np.concatenate(centres), kind="stable")])


def _families(groups: Sequence[Owners]) -> list[set[int]]:
    """The data sets that shared errors link, directly or through others."""
    families: list[set[int]] = []
    for members in (set(owners[0]) for owners in groups):
        linked = [family for family in families if family & members]
        families = [*(family for family in families if family not in linked), members.union(*linked)]
    return families


def _cell_pulls(owners: Owners, totals: Sequence[Array]) -> Owners:
    """`_fewest`, for data sets that have the same bins."""
    errors = _fewest(np.array([list(own.values()) for own in owners]), np.array([totals[i] for i in owners[0]]))
    return [dict(zip(owners[0], own, strict=True)) for own in errors]


def _aligned(groups: Sequence[Owners], edges_mev: Sequence[Array], totals: Sequence[Array]) -> Aligned | None:
    """None if unlike bins share an error, or a cell has many pulls."""
    ends = np.cumsum([len(own) for own in totals]).tolist()
    bins = [slice(end - len(own), end) for end, own in zip(ends, totals, strict=True)]
    errors, runs, first_cell, most_pulls = np.zeros((_MOST_ALIGNED, ends[-1])), list[tuple[slice, slice]](), 0, 0
    for family in _families(groups):
        if len({edges_mev[i].round(9).tobytes() for i in family}) > 1:
            return None
        pulls = [pull for owners in groups if family >= owners[0].keys() for pull in _cell_pulls(owners, totals)]
        if len(pulls) > _MOST_ALIGNED:
            return None
        for number, pull in enumerate(pulls):
            for i, own in pull.items():
                errors[number, bins[i]] = own
        cells = slice(first_cell, first_cell + len(totals[min(family)]))
        runs += [(bins[i], cells) for i in sorted(family)]
        first_cell, most_pulls = cells.stop, max(most_pulls, len(pulls))
    return Aligned(errors[:most_pulls], runs)


def bin_errors(config: Config, data_sets: Sequence[DataSet], signals: Sequence[Array]) -> BinErrors:
    """Relative to the nominal total of the signal and the backgrounds."""
    totals = [
        np.maximum(sum(d.backgrounds.values(), signal), 1e-300) for d, signal in zip(data_sets, signals, strict=True)
    ]
    edges = [data_set.edges_mev for data_set in data_sets]
    owners: dict[object, dict[int, Array]] = defaultdict(dict)
    for n, error in enumerate(_errors(config, data_sets, signals)):
        owners[error.owner or n][error.data_set] = error.counts / totals[error.data_set]
    alike: dict[tuple[int, ...], list[dict[int, Array]]] = defaultdict(list)
    for own in owners.values():
        alike[tuple(own)].append(own)
    variances = [sum((own[i] ** 2 for own in alike.pop((i,), ())), 0 * total) for i, total in enumerate(totals)]
    private = np.sqrt(np.hstack(variances))
    if not (groups := list(alike.values())):
        return BinErrors(private)
    return BinErrors(private, _aligned(groups, edges, totals) or _overlapping(groups, edges, totals))
