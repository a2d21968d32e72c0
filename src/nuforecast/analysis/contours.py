"""Δχ² over two oscillation parameters, with all else profiled."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nuforecast.analysis.curves import held_chi2
from nuforecast.analysis.quantities import FITTED
from nuforecast.config.schema.config import Config
from nuforecast.config.suggest import suggestion
from nuforecast.errors import InputError
from nuforecast.inference.likelihood.chi2 import Data
from nuforecast.inference.minimise.descent import Minima
from nuforecast.inference.minimise.minuit import MinuitFit

_SOLAR_PAIR = ("sin2_theta12", "dm2_21_ev2")

_POINTS = 33
_REACH_SIGMA = 4.6  # the 3σ contour is at 3.44
_RIVAL_CHI2 = 4.0  # other minima in |Δm²32| this close to the best can win somewhere on the map
_MOST_RIVALS = 4


def chosen_pairs(pairs: Sequence[tuple[str, str]] | bool, config: Config) -> Sequence[tuple[str, str]]:
    free = [key for key, name in FITTED.items() if name in config.fit.free]
    if isinstance(pairs, bool):
        return [_SOLAR_PAIR] if pairs and set(_SOLAR_PAIR) <= set(free) else []
    for pair in pairs:
        if isinstance(pair, str) or len(set(pair)) != 2:
            raise InputError(f"contour: got {pair!r}; give two different parameters, such as {','.join(_SOLAR_PAIR)}")
        for key in pair:
            if key not in free:
                raise InputError(f"contour: '{key}' is not a free parameter. {suggestion(key, free)}")
    return pairs


def contour_table(best: MinuitFit, data: Data, minima: Minima, pair: tuple[str, str]) -> pd.DataFrame:
    likelihood, ordering = best.likelihood, best.ordering
    names = [parameter.name for parameter in likelihood.model.parameters]
    held = [names.index(FITTED[key]) for key in pair]
    rivals = minima.values[minima.chi2 < best.chi2 + _RIVAL_CHI2][:_MOST_RIVALS]
    information = likelihood.information(best.values[None], ordering)[0]
    reach = _REACH_SIGMA * np.sqrt(likelihood.inverse(information).diagonal())
    low, high = (
        np.maximum(rivals.min(axis=0) - reach, likelihood.low),
        np.minimum(rivals.max(axis=0) + reach, likelihood.high),
    )
    grid = np.stack(
        np.meshgrid(*(np.linspace(low[i], high[i], _POINTS) for i in held), indexing="ij"), axis=-1
    ).reshape(-1, 2)

    chi2 = np.full(len(grid), np.nan)
    for values in rivals[: 1 if "dm2_32_ev2" in pair else None]:
        starts = np.tile(values, (len(grid), 1))
        starts[:, held] = grid
        chi2 = np.fmin(chi2, held_chi2(likelihood, ordering, data, starts, tuple(held), information))
    x, y = (grid * [ordering.sign if key == "dm2_32_ev2" else 1 for key in pair]).T
    return pd.DataFrame(
        {
            "ordering": str(ordering),
            "x_name": pair[0],
            "y_name": pair[1],
            "x": x,
            "y": y,
            "delta_chi2": chi2 - best.chi2,
        }
    )
