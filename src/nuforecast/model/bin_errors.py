"""The size of the bin-to-bin errors, and which bins share them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.schema.config import Config
from nuforecast.model.detector import DetectorModel


@dataclass(frozen=True)
class BinErrors:
    """Relative errors on each bin's total. The same bin of each detector in `sharing` forms a group with one pull.

    Pulls run over all bins, and then over the groups.
    """

    own: Array
    shared: Array
    sharing: tuple[slice, ...]

    @property
    def groups(self) -> int:
        return self.sharing[0].stop - self.sharing[0].start if self.sharing else 0

    @property
    def pulls(self) -> int:
        return len(self.own) + self.groups

    def by_group(self, per_bin: Array) -> Array:
        """(..., bins) to (..., detectors, groups)."""
        return np.stack([per_bin[..., bins] for bins in self.sharing], axis=-2)

    def totals(self, per_bin: Array) -> Array:
        return self.by_group(per_bin).sum(axis=-2)

    def spread(self, per_group: Array) -> Array:
        """(..., groups) to (..., bins), with zero where nothing is shared."""
        per_bin = np.zeros((*per_group.shape[:-1], len(self.own)))
        for bins in self.sharing:
            per_bin[..., bins] = per_group
        return per_bin

    def factors(self, pulls: Array) -> Array:
        own, shared = np.hsplit(pulls, [len(self.own)])
        return (1 + self.own * own).clip(0) * (1 + self.shared * self.spread(shared)).clip(0)


def has_bin_errors(config: Config) -> bool:
    return any(
        (detector.bin_to_bin and config.profiles("bin_to_bin"))
        or (any(b.bin_to_bin for b in detector.backgrounds.values()) and config.profiles("backgrounds"))
        for detector in config.detectors.values()
    )


def bin_errors(config: Config, detectors: Sequence[DetectorModel], bins: Sequence[slice], signal: Array) -> BinErrors:
    """The signal's and the backgrounds' errors in quadrature, over the nominal total.

    A background's error is shared only between detectors that share their backgrounds too.
    """
    sharing = config.sharing("bin_to_bin")
    with_backgrounds = set(sharing) <= set(config.sharing("backgrounds"))
    own, shared, total = np.zeros_like(signal), np.zeros_like(signal), signal.copy()
    for detector, where in zip(detectors, bins, strict=True):
        shares = detector.name in sharing
        parts = [("bin_to_bin", detector.config.bin_to_bin, signal[where], shares)]
        for name, counts in detector.backgrounds.items():
            parts.append(
                ("backgrounds", detector.config.backgrounds[name].bin_to_bin, counts, shares and with_backgrounds)
            )
            total[where] += counts
        for group, error, counts, is_shared in parts:
            if error and config.profiles(group):
                (shared if is_shared else own)[where] += (
                    error.in_bins(detector.readout.kernel.edges_mev) * counts
                ) ** 2
    total = np.maximum(total, 1e-300)
    members = tuple(where for detector, where in zip(detectors, bins, strict=True) if detector.name in sharing)
    return BinErrors(np.sqrt(own) / total, np.sqrt(shared) / total, members)
