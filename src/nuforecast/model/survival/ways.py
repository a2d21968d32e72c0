"""One data set's survival probability, in each way of computing it: exact, pooled and tabulated."""

from functools import cached_property

import numpy as np

from nuforecast.arrays import Array
from nuforecast.model.source.distant import FAST_HEIGHT, SOLAR_HEIGHT, Averaging
from nuforecast.model.source.emission import Events
from nuforecast.model.survival.oscillator import Oscillator, Ranges
from nuforecast.model.survival.plug_in import PlugIn
from nuforecast.model.survival.pooled import Pooled, pooling
from nuforecast.model.survival.protocol import Survival
from nuforecast.model.survival.three_flavour import FAST_PAIRS, SOLAR_PAIR, Crowd, ThreeFlavour
from nuforecast.model.survival.wave_table import WaveTable
from nuforecast.physics.flux import MAX_ENERGY_MEV
from nuforecast.physics.oscillation import POTENTIAL_PER_UNIT

_TABLE_COST = 2  # of one fuel's lookup, in cores
_LARGEST_SOLAR_SHARE = 0.5  # of the least |Δm²32|: the fast splittings must stay clear of zero


class Survivals:
    """All take events (rows, cores, energies), in which any distant cores are one row after the others."""

    def __init__(
        self, oscillator: Oscillator, ranges: Ranges, events: Events, averaged: Averaging, rows: Array, errors: Array
    ) -> None:
        """`rows` are the nominal events in that form, and `errors` the relative ones of each row's rate in the fit."""
        self._oscillator, self._ranges, self._errors = oscillator, ranges, errors
        self._rows, self._near = rows, events[~averaged.is_distant]
        matter_ev2 = POTENTIAL_PER_UNIT * oscillator.oscillation.matter_density_g_cm3 * MAX_ENERGY_MEV
        self._solar_ev2 = 0.9 * ranges.dm2_21_ev2[0], 1.1 * ranges.dm2_21_ev2[1] + 2 * matter_ev2
        self._distant: list[Crowd] = []
        if averaged.is_distant.any():
            table = WaveTable(events[averaged.is_distant], self._solar_ev2, SOLAR_HEIGHT, averaged.top_phase_rad)
            self._distant = [[(SOLAR_PAIR, table)]]
        self.exact = self._at(self._near.baseline_km, self._distant)

    def _at(self, baseline_km: Array, crowds: list[Crowd]) -> Survival:
        if plug_in := self._oscillator.plug_in:
            return PlugIn(plug_in, self._oscillator, self._near.energy_mev, baseline_km)
        return ThreeFlavour(self._oscillator, self._near.energy_mev, baseline_km, bool(self._errors.any()), crowds)

    @cached_property
    def pooled(self) -> Survival:
        """For sweeps. A plug-in leaves it unknown how fast the probability changes between cores."""
        near, fastest_ev2 = self._near, self._ranges.dm2_32_ev2[1] + self._ranges.dm2_21_ev2[1]
        if self._oscillator.plug_in or not (
            found := pooling(near.baseline_km, near.energy_mev, self._rows, self._errors, fastest_ev2)
        ):
            return self.exact
        stand_ins_km, shares = found
        return Pooled(self._at(stand_ins_km, self._distant), shares)

    @cached_property
    def fastest(self) -> Survival:
        """In single precision. If no core's rate is fitted, tables hold the sum over them all."""
        if self._oscillator.plug_in or self._errors.any():
            return self.pooled
        near, (_, solar_ev2), (low, high) = self._near, self._solar_ev2, self._ranges.dm2_32_ev2
        rows = self.pooled.rows if isinstance(self.pooled, Pooled) else len(self._rows)
        if rows - len(self._distant) <= _TABLE_COST * len(near.by_fuel[1]) or solar_ev2 > _LARGEST_SOLAR_SHARE * low:
            return self.pooled
        crowd = [
            (SOLAR_PAIR, WaveTable(near, self._solar_ev2, SOLAR_HEIGHT)),
            (FAST_PAIRS, WaveTable(near, (low - solar_ev2, high + solar_ev2), FAST_HEIGHT)),
        ]
        is_distant = np.arange(len(self._rows)) == len(near.baseline_km)
        sums = np.array([~is_distant, is_distant] if self._distant else [~is_distant], float)
        return Pooled(self._at(np.zeros(0), [crowd, *self._distant]), sums)
