"""Each background's expected events in a detector's bins."""

from functools import cache

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.running.spans import Span
from nuforecast.config.schema.config import Config
from nuforecast.config.schema.detectors import Background, BackgroundTable, Detector
from nuforecast.errors import InputError
from nuforecast.kept import kept
from nuforecast.model.nuisances import Systematic
from nuforecast.model.response.nominal import Response
from nuforecast.model.response.visible import response_only
from nuforecast.model.source.emission import isotope_spectra
from nuforecast.model.tabulated import background_below, integral_below
from nuforecast.physics.backgrounds import SHAPES, Shape
from nuforecast.physics.cross_section import CROSS_SECTIONS

_STEP_MEV = 0.005
_ROOT_POINTS = 600
_KEPT_SHAPES = 64  # most changes of a design leave them as they were

_Quoted = tuple[str, str | BackgroundTable, tuple[float, float]]  # a background's key, shape and range


def _neutrino_grid(cross_section: str, max_mev: float) -> tuple[Array, Array]:
    """Energies and their steps, in MeV: even in √(E − threshold)."""
    threshold = CROSS_SECTIONS[cross_section].threshold_mev
    root = (np.arange(_ROOT_POINTS) + 0.5) / _ROOT_POINTS
    return threshold + (max_mev - threshold) * root**2, 2 * (max_mev - threshold) * root / _ROOT_POINTS


def _detected_below(detector: Detector, cross_section: str, max_mev: float, flux: Array, points_mev: Array) -> Array:
    energy, step_mev = _neutrino_grid(cross_section, max_mev)
    interaction = CROSS_SECTIONS[cross_section].interaction(energy)
    # These spectra are smooth, so widening a sharper response to the grid's step changes nothing.
    response = Response(detector, interaction, points_mev, least_width_mev=step_mev)
    in_bins = response.nominal.push(flux * interaction.total_cm2 * step_mev)
    return np.concatenate([[0], np.cumsum(in_bins.clip(0))])


@cache
def _neutrino_density(shape: Shape, cross_section: str, max_mev: float) -> Array:
    return shape.density(_neutrino_grid(cross_section, max_mev)[0])


def _arriving(config: Config, background: Background) -> Array | None:
    """Its antineutrinos, if it has any. They arrive with their oscillations averaged, which only scales them."""
    if isinstance(background.shape, BackgroundTable) or not (max_mev := SHAPES[background.shape].neutrino_max_mev):
        return None
    flux = _neutrino_density(SHAPES[background.shape], config.cross_section, max_mev)
    if not SHAPES[background.shape].from_reactors:
        return flux
    spectra = isotope_spectra(config.reactors, _neutrino_grid(config.cross_section, max_mev)[0])
    return flux * (np.array(config.reactors.fission_fractions.shares) @ spectra)


@kept(_KEPT_SHAPES)
def _visible_below(shape: str, points: Array) -> Array:
    energy = np.arange(0, points[-1] + _STEP_MEV, _STEP_MEV)
    return integral_below(energy, SHAPES[shape].density(energy), points)


def _share_in_bins(detector: Detector, cross_section: str, quoted_as: _Quoted, flux: Array | None) -> Array:
    """Of the events for which the rate is quoted: for antineutrinos, those before the efficiency curve."""
    (key, shape, range_mev), edges, selected = quoted_as, detector.bins.visible_edges(), None
    points = np.union1d(edges, range_mev)
    if isinstance(shape, BackgroundTable):
        below = background_below(shape, f"{key}.shape", points)
    elif flux is not None and (max_mev := SHAPES[shape].neutrino_max_mev):
        unselected = detector.model_copy(update={"efficiency_curve": None})
        below = _detected_below(unselected, cross_section, max_mev, flux, points)
        if detector.efficiency_curve:
            selected = _detected_below(detector, cross_section, max_mev, flux, points)
    else:
        below = _visible_below(shape, points)
    (quoted,) = np.diff(np.interp(range_mev, points, below))
    if quoted <= 1e-9 * below[-1]:
        raise InputError(f"{key}.range_mev: the shape has no events in {list(range_mev)} MeV")
    return np.diff(np.interp(edges, points, below if selected is None else selected)) / quoted


@kept(_KEPT_SHAPES)
def _shares(detector: Detector, cross_section: str, quoted: tuple[_Quoted, ...], *fluxes: Array | None) -> list[Array]:
    return [_share_in_bins(detector, cross_section, *each) for each in zip(quoted, fluxes, strict=True)]


def expected_backgrounds(span: Span) -> dict[str, Array]:
    if not (backgrounds := span.inputs.backgrounds):
        return {}
    prefix = f"detectors.{span.detector}.backgrounds."
    quoted = tuple((prefix + title, own.shape, own.range_mev) for title, own in backgrounds.items())
    fluxes = (_arriving(span.config, own) for own in backgrounds.values())
    shares = _shares(response_only(span.inputs), span.config.cross_section, quoted, *fluxes)
    return {
        title: span.live_days * own.rate_in(span.inputs) * share
        for (title, own), share in zip(backgrounds.items(), shares, strict=True)
    }


def rate_systematic(span: Span, title: str, counts: Array) -> Systematic:
    background = span.inputs.backgrounds[title]
    name, owner = (background.nuisance, None) if background.nuisance else (title, span.detector)
    return Systematic(f"background.{name}", "backgrounds", background.rate_error, counts, owner, low=-1)
