"""Choose a detector's neutrino energies, and check that the user's tables reach across them."""

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config import limits
from nuforecast.config.running.spans import Span
from nuforecast.config.schema.detectors import Detector
from nuforecast.config.schema.fields import EnergyTable
from nuforecast.config.schema.matrices.migration import Migration
from nuforecast.errors import InputError
from nuforecast.model.covariance import fitted_source_covariance, resolving_step_mev
from nuforecast.model.response.visible import distance_in_widths, visible_moments
from nuforecast.model.tabulated import require_coverage
from nuforecast.physics.cross_section import CROSS_SECTIONS
from nuforecast.physics.flux import MAX_ENERGY_MEV
from nuforecast.physics.grid import energy_grid
from nuforecast.physics.oscillation import PHASE_PER_UNIT

_MAX_STEP_MEV = 0.05  # that of the built-in flux tables
_FINEST_STEP_MEV = 0.001
_SPECTRUM_END_MEV = 10.0  # a reactor gives under 1e-4 of its events above
_POINTS_PER_PERIOD = 2.0  # with the margin that the width below adds, enough for a spline of degree 7
_POINTS_PER_PIECE = 3  # of a free spectrum
_MIGRATION_WIDTH_MEV, _MIGRATION_REACH_MEV = 0.06, 0.5
_ROOM = 1.03  # for shifts of the energy scale and widths in a fit


def _require_fine_matrix(detector: Detector, matrix: Migration, name: str) -> None:
    """With no resolution after it, a coarse matrix leaves steps, which finer bins would take for structure."""
    from nuforecast.physics.operators.migration import FINE_BIN_MEV  # only a matrix pays for SciPy's splines

    resolution = detector.resolution
    theirs, ours = (float(np.median(np.diff(edges))) for edges in (matrix.edges_mev, detector.bins.edges()))
    if theirs > 1.01 * max(ours, FINE_BIN_MEV) and not resolution.scale * (resolution.a + resolution.b + resolution.c):
        raise InputError(
            f"detectors.{name}.migration: with no resolution after it, its bins of {theirs:.3g} MeV cannot fill the "
            f"fit's of {ours:.3g} MeV. Make the fit's bins those of the matrix, or give one with bins of at most "
            f"{FINE_BIN_MEV:g} MeV"
        )


def neutrino_grid(
    span: Span, fastest_ev2_km: float, refinement: float = 1.0, distant: tuple[float, float] = (0.0, 0.0)
) -> tuple[Array, Array]:
    """Energies and weights, in MeV, that resolve oscillations with Δm² × L up to `fastest_ev2_km`.

    `distant` holds the averaged cores' largest Δm² × L, and the phase up to which their waves are kept.
    """
    config, name = span.config, span.detector
    detector, cross_section = config.detectors[name], CROSS_SECTIONS[config.cross_section]
    threshold, edges = cross_section.threshold_mev, detector.bins.visible_edges()
    pilot = threshold + np.linspace(0.01, 1, 60) ** 2 * (MAX_ENERGY_MEV - threshold)
    interaction = cross_section.interaction(pilot)
    mean, variance, _ = visible_moments(detector, interaction)
    width = np.sqrt(variance)
    if edges[-1] <= mean[0] or edges[0] >= np.interp(_SPECTRUM_END_MEV, pilot, mean):
        raise InputError(
            f"detectors.{name}.bins: no reactor events lie between {edges[0]:g} and {edges[-1]:g} MeV visible"
        )

    needed = min(float(np.interp(edges[-1], mean, pilot)), _SPECTRUM_END_MEV)
    step = _MAX_STEP_MEV
    fluxes = dict.fromkeys(stretch.config.reactors.flux for stretch in span.stretches)
    for flux in (flux for flux in fluxes if isinstance(flux, EnergyTable)):
        require_coverage(flux, "reactors.flux", max(threshold, float(np.interp(edges[0], mean, pilot))), needed)
        step = min(step, float(np.median(np.diff(flux.energy_mev))))
    if table := fitted_source_covariance(config):
        step = min(step, resolving_step_mev(table))
    free = config.reactors.free_spectrum
    steps = free.spacing_mev(pilot) / _POINTS_PER_PIECE if free else np.full_like(pilot, step)
    deposits = np.interp([threshold, needed], pilot, interaction.deposit_mev)
    if isinstance(curve := detector.nonlinearity.curve, EnergyTable):
        require_coverage(curve, f"detectors.{name}.nonlinearity.curve", *deposits)
    if efficiency := detector.efficiency_curve:
        low, high = max(edges[0], mean[0]), float(np.interp(needed, pilot, mean))
        require_coverage(efficiency, f"detectors.{name}.efficiency_curve", low, min(high, edges[-1]))

    reaching = np.flatnonzero(distance_in_widths(detector, interaction, -np.inf, _ROOM * edges[-1]) < 6)[-1]
    top_mev = pilot[min(reaching + 1, len(pilot) - 1)]
    phase_mev = np.minimum(PHASE_PER_UNIT * distant[0], distant[1] * pilot).clip(PHASE_PER_UNIT * fastest_ev2_km)
    if detector.migration:
        require_coverage(detector.migration, f"detectors.{name}.migration", *deposits)
        _require_fine_matrix(detector, detector.migration, name)
        # Events may come down from anywhere. The spectrum is interpolated, so the grid follows it, not the response.
        top_mev = min(max(top_mev, _SPECTRUM_END_MEV) + _MIGRATION_REACH_MEV, MAX_ENERGY_MEV)
        phase_mev, width = _POINTS_PER_PERIOD * phase_mev, np.full_like(width, _MIGRATION_WIDTH_MEV)
    energy, weight = energy_grid(
        threshold,
        top_mev,
        lambda at: np.interp(at, pilot, width) / _ROOM,
        lambda at: np.interp(at, pilot, phase_mev),
        lambda at: np.interp(at, pilot, np.minimum(steps, step).clip(_FINEST_STEP_MEV)),
        config.fit.grid_refinement * refinement,
    )
    if detector.migration and len(energy) > limits.MIGRATED_ENERGIES:
        raise InputError(
            f"detectors.{name}.migration: the baselines and the flux need {len(energy):,} energies; allowed with a "
            f"matrix: at most {limits.MIGRATED_ENERGIES:,}. Leave out the farthest cores"
        )
    if len(energy) * len(edges) > limits.RESPONSE_CELLS:
        raise InputError(
            f"detectors.{name}: {len(edges) - 1:,} bins times the {len(energy):,} energies that its resolution and "
            f"baselines need is too many; allowed: at most {limits.RESPONSE_CELLS:,}. Use fewer bins"
        )
    return energy, weight
