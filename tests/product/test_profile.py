"""Intervals, limits and errors where χ² is no parabola, and how they are shown."""

import numpy as np
import pytest

import nuforecast as nf
from nuforecast.config import plugins


def saturating(energy_mev, baseline_km, mixing, *, x):
    """The effect is whole for any x well above one."""
    return nf.three_flavour(energy_mev, baseline_km, mixing) * (1 - 0.1 * np.exp(-np.maximum(x, -1)) * energy_mev / 8)


def design(parameter, **changes):
    nf.register_survival("saturating", saturating, x=parameter)
    return nf.load_config("daya-bay-ii", {"oscillation.model": "saturating", "fit.free": ["dm2_32", "x"]} | changes)


@pytest.fixture(autouse=True)
def registries():
    before = [dict(registry) for registry in plugins._REGISTRIES]
    yield
    for registry, entries in zip(plugins._REGISTRIES, before, strict=True):
        registry.clear()
        registry.update(entries)


@pytest.mark.parametrize("bound", [1e7, np.inf])
def test_a_flat_side_gives_a_limit(bound, tmp_path):
    result = nf.profile(design(nf.Parameter(6, 0.01, bound, 0.01)), "x")
    ((low, high),) = result.normal.intervals["68"]
    assert 0.01 < low < 6 and high == (bound if np.isfinite(bound) else None)
    curve = result.normal.normal
    assert np.interp(low, curve.points, curve.chi2) == pytest.approx(1, abs=0.02)
    assert f"> {low:.4g}" in str(result)
    assert (curve.points[-1] == bound) == ("left open" not in str(result)) == np.isfinite(bound)
    assert nf.plot(result).axes[0].get_xscale() == "log"
