"""Cores so far away that a detector sees only their solar oscillation. See "Distant cores" in docs/numerics.md."""

from dataclasses import dataclass

import numpy as np

from nuforecast.arrays import Array, Mask
from nuforecast.config.schema.detectors import Detector
from nuforecast.model.response.visible import visible_moments
from nuforecast.model.source.layout import Layout
from nuforecast.physics.cross_section import Interaction
from nuforecast.physics.flux import vogel_engel
from nuforecast.physics.oscillation import PHASE_PER_UNIT

TOLERANCE = 3e-6  # of the signal, as an rms over its events: what each of the two kinds of averaging may change
PILOT_MEV = np.linspace(1.9, 10, 28)
FAST_HEIGHT, SOLAR_HEIGHT = 0.12, 0.5  # the most that each wave can be, for any allowed mixing
TAPER = 1.25  # a solar wave fades out between the phase at which it is negligible, and so many times that


@dataclass(frozen=True)
class Averaging:
    is_distant: Mask
    top_phase_rad: float = 0.0  # of the solar waves that are kept
    error: float = 0.0  # a bound on the relative change of the signal, as an rms over its events


def _relative_width(detector: Detector, interaction: Interaction) -> Array:
    """σ/E at the pilot energies. A matrix counts as the Gaussian that is as high as its peak."""
    variance = visible_moments(detector, interaction)[1]
    if matrix := detector.migration:
        rows = matrix.matrix()[np.searchsorted(matrix.true_edges_mev[1:-1], interaction.deposit_mev)]
        peak = (rows / np.diff(matrix.edges_mev)).max(axis=1) / rows.sum(axis=1).clip(1e-30)
        variance = variance + (peak > 0) / (2 * np.pi * peak.clip(1e-30) ** 2)
    return np.sqrt(variance) / PILOT_MEV


def averaging(layout: Layout, detector: Detector, interaction: Interaction, least_dm2_ev2: float) -> Averaging:
    """As many of the farthest cores as the tolerance allows. `interaction` is at the pilot energies.

    The resolution leaves exp(−(φ σ/E)²/2) of a wave of phase φ. The bound takes all the cores' waves to be in step.
    """
    width, flux = _relative_width(detector, interaction), layout.flux
    events = vogel_engel(PILOT_MEV)[0] * interaction.total_cm2
    order = np.argsort(-layout.baseline_km, kind="stable")[:-1]  # the nearest is never averaged
    blur = PHASE_PER_UNIT * least_dm2_ev2 * layout.baseline_km[order, None] / PILOT_MEV * width
    left = FAST_HEIGHT * np.cumsum(flux[order, None] * np.exp(-(blur**2) / 2), axis=0)
    errors = np.sqrt(left**2 @ events / events.sum())
    is_distant = np.zeros(len(flux), dtype=bool)
    if not (count := int((errors < TOLERANCE).sum())):
        return Averaging(is_distant)
    is_distant[order[:count]] = True
    height = SOLAR_HEIGHT * flux[is_distant].sum()
    top_rad = TAPER * np.sqrt(2 * np.log(max(height / TOLERANCE, 1))) / width.min()
    return Averaging(is_distant, float(top_rad), float(errors[count - 1] + min(height, TOLERANCE)))
