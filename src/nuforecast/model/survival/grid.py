"""An energy grid that resolves the survival probability."""

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.running.spans import Span
from nuforecast.errors import InputError
from nuforecast.model.integration import neutrino_grid
from nuforecast.model.response.nominal import Response
from nuforecast.model.source.distant import Averaging
from nuforecast.model.survival.oscillator import Oscillator, Ranges
from nuforecast.model.survival.plug_in import PlugIn
from nuforecast.ordering import Ordering
from nuforecast.physics.cross_section import CROSS_SECTIONS
from nuforecast.physics.survival_models import SurvivalModel

_FINER, _MOST_REFINEMENTS = 2.3, 9
_CONVERGED = 2e-5  # the rms difference of the smeared probability between two grids
_CHECKED_BINS = 60
_RUNG = 1.2


def _rounded_up(need: float) -> float:
    return need and float(_RUNG ** np.ceil(np.log(need) / np.log(_RUNG)))


def _trial_values(oscillator: Oscillator, model: SurvivalModel) -> Array:
    """The nominal values, and each of the model's free parameters a few steps away."""
    trials = [np.array(oscillator.nominal(Ordering.NORMAL))]
    for i, parameter in enumerate(oscillator.parameters):
        if parameter.name in model.parameters:
            trials.append(trials[0].copy())
            trials[-1][i] = min(trials[0][i] + 3 * parameter.step, parameter.high)
    return np.array(trials)


def resolved_grid(
    span: Span, oscillator: Oscillator, ranges: Ranges, baseline_km: Array, averaged: Averaging
) -> tuple[Array, Array]:
    """Energies and weights. Nothing says how fast a user's probability wiggles, so its grid is refined until a finer
    one changes nothing: too coarse a grid would turn fast wiggles into false slow ones.
    """
    config, name = span.config, span.detector
    fastest_ev2_km = (ranges.dm2_32_ev2[1] + config.oscillation.dm2_21_ev2) * baseline_km[~averaged.is_distant].max()
    if not (model := oscillator.plug_in):
        needs = fastest_ev2_km, ranges.dm2_21_ev2[1] * baseline_km.max(), averaged.top_phase_rad
        fastest_ev2_km, solar_ev2_km, top_rad = map(_rounded_up, needs) if ranges.rounded_up else needs
        return neutrino_grid(span, fastest_ev2_km, distant=(solar_ev2_km, top_rad))
    if model.fastest_ev2:
        given, free = config.oscillation.parameters, (p for p in oscillator.parameters if p.name in model.parameters)
        reachable = [given, *({**given, p.name: end} for p in free for end in (p.low, p.high) if np.isfinite(end))]
        declared = (model.fastest_ev2(km, **values) * km for values in reachable for km in baseline_km.tolist())
        fastest_ev2_km = max(fastest_ev2_km, *declared)

    detector, trials = config.detectors[name], _trial_values(oscillator, model)
    edges_mev = detector.bins.visible_edges()
    edges_mev = edges_mev[np.unique(np.linspace(0, len(edges_mev) - 1, _CHECKED_BINS).astype(int))]
    nearness = baseline_km**-2 / (baseline_km**-2).sum()

    def smeared(energy_mev: Array, weight_mev: Array) -> tuple[Array, Array]:
        """The mean probability in each bin, for each trial; and roughly how much of a reactor's spectrum lies there."""
        interaction = CROSS_SECTIONS[config.cross_section].interaction(energy_mev)
        events = weight_mev * interaction.total_cm2 / interaction.total_cm2.max() * np.exp(-0.1 * energy_mev**2)
        probability = nearness @ PlugIn(model, oscillator, energy_mev, baseline_km).probability(trials, Ordering.NORMAL)
        *oscillated, total = Response(detector, interaction, edges_mev).nominal.push(
            np.vstack([events * probability, events])
        )
        return np.array(oscillated) / np.maximum(total, 1e-300), total / total.sum()

    grid = neutrino_grid(span, fastest_ev2_km)
    coarse, share = smeared(*grid)
    for refinement in _FINER ** np.arange(1, _MOST_REFINEMENTS):
        try:
            finer = neutrino_grid(span, fastest_ev2_km, refinement)
        except InputError:  # past the limit on a grid's size
            break
        fine, _ = smeared(*finer)
        if ((fine - coarse) ** 2 @ share).max() < _CONVERGED**2:
            return grid
        grid, coarse = finer, fine
    raise InputError(
        f"oscillation.model: {config.oscillation.model} changes too fast with energy for detector {name}, even on "
        f"{len(grid[0]):,} energies. Average the wiggles that no detector could resolve, as `sterile` does"
    )
