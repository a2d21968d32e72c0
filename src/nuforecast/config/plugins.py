"""The probabilities and flux models that a config may name. Only Python code adds one: a config never runs any."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import cloudpickle
import numpy as np

from nuforecast.arrays import Array
from nuforecast.config.suggest import suggestion
from nuforecast.errors import InputError
from nuforecast.physics.flux import FLUX_MODELS, ISOTOPES, FluxModel, Tabulated
from nuforecast.physics.oscillation import OBSERVABLES
from nuforecast.physics.survival_models import EXAMPLES, THREE_FLAVOUR, Parameter, SurvivalModel

SURVIVALS = dict(EXAMPLES)
_BUILT_IN = {THREE_FLAVOUR, *EXAMPLES, *FLUX_MODELS}
_REGISTRIES: tuple[dict[str, Any], ...] = (SURVIVALS, FLUX_MODELS)
_TAKEN = {*OBSERVABLES, "cos_delta_cp", "matter_density", "reactor_rate", "non_equilibrium", "spent_fuel"}


def is_built_in(name: str) -> bool:
    return name.lower() in _BUILT_IN


def _new_name(name: str, function: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][\w-]{0,99}", name):
        raise InputError(f"name: got {name!r}; allowed: letters, digits, _ and -, starting with a letter")
    if is_built_in(name):
        raise InputError(f"name: '{name}' is built in; choose another")
    if not callable(function):
        raise InputError(f"{name}: got {function!r} where a function belongs")
    return name.lower()


def _checked(name: str, parameter: Parameter) -> Parameter:
    """With a step: by default a hundredth of the range, or of the value."""
    if name in _TAKEN or name.removesuffix("_ev2") in _TAKEN:
        raise InputError(f"{name}: a built-in parameter has this name; choose another")
    if not isinstance(parameter, Parameter):
        raise InputError(f"{name}: got {parameter!r}; allowed: nf.Parameter(value, low=, high=, step=)")
    value, low, high, step = parameter.value, parameter.low, parameter.high, parameter.step
    if not all(isinstance(number, Real) for number in (value, low, high, step or 0)):
        raise InputError(f"{name}: got {parameter}; allowed: numbers")
    if not (np.isfinite(value) and low <= value <= high and low < high):
        raise InputError(f"{name}: got {parameter}; allowed: low ≤ value ≤ high, with low < high")
    if step is None:
        step = (high - low if np.isfinite(high - low) else abs(value)) / 100
    if not 0 < step < np.inf:
        raise InputError(f"{name}: give a step > 0, of about the error that you expect")
    return replace(parameter, value=float(value), low=float(low), high=float(high), step=float(step))


def _require_signature(name: str, function: Any, first: list[str], parameters: Mapping[str, Parameter]) -> None:
    try:
        inspect.signature(function).bind(*first, **parameters)
    except TypeError as error:
        raise InputError(f"{name}: the function must take ({', '.join([*first, *parameters])}): {error}") from None


def register_survival(
    name: str,
    survival: Callable[..., Array],
    /,
    fastest_ev2: Callable[..., float] | None = None,
    **parameters: Parameter,
) -> None:
    """Make `survival(energy_mev, baseline_km, mixing, **parameters)` available as `oscillation.model: name`.

    All its arguments are arrays that broadcast. `fastest_ev2(baseline_km, **parameters)` gives the largest splitting
    in it, if that can exceed Δm²31. Registering a name again replaces it.
    """
    name = _new_name(name, survival)
    checked = {key: _checked(key, parameter) for key, parameter in parameters.items()}
    _require_signature(name, survival, ["energy_mev", "baseline_km", "mixing"], checked)
    if fastest_ev2 is not None:
        _require_signature("fastest_ev2", fastest_ev2, ["baseline_km"], checked)
    SURVIVALS[name] = SurvivalModel(survival, checked, fastest_ev2)


def _own_spectra(name: str, spectra: Callable[[Array], Any], energy_mev: Array, _: Tabulated) -> Array:
    found = spectra(energy_mev)
    try:
        rows = [found[isotope] for isotope in ISOTOPES] if isinstance(found, Mapping) else found
        values = np.broadcast_to(np.asarray(rows, dtype=float), (len(ISOTOPES), len(energy_mev)))
    except (KeyError, TypeError, ValueError):
        raise InputError(
            f"the flux '{name}' must give one value for each energy, or such a row for each of {', '.join(ISOTOPES)}"
        ) from None
    if (bad := ~(np.isfinite(values) & (values >= 0))).any():
        raise InputError(
            f"the flux '{name}' is {values[bad][0]:g} at {energy_mev[bad.nonzero()[1][0]]:.4g} MeV; allowed: finite "
            "and not negative"
        )
    return values


def register_flux(name: str, spectra: Callable[[Array], Any], references: Sequence[str] = ()) -> None:
    """Make `spectra(energy_mev)` available as `reactors.flux: name`.

    It gives antineutrinos per MeV per fission from 1.8 to 12.7 MeV: one array for the whole fuel, or a row or a
    mapping's entry for each of u235, u238, pu239 and pu241. Reports cite the `references`. A config that names it
    is refused unless it is like a reactor's, in size and in shape.
    """
    name = _new_name(name, spectra)
    cited = (references,) if isinstance(references, str) else tuple(references)
    FLUX_MODELS[name] = FluxModel(partial(_own_spectra, name, spectra), cited)


def _registered(name: str, registry: Mapping[str, Any], what: str, others: Iterable[str] = ()) -> Any:
    if name not in registry:
        raise InputError(
            f"no {what} is called '{name}'. {suggestion(name, [*others, *registry])}. Add yours in Python, with "
            f"nf.register_{what.split()[0]}"
        )
    return registry[name]


def survival_model(name: str) -> SurvivalModel:
    return _registered(name, SURVIVALS, "survival model", [THREE_FLAVOUR])


def flux_model(name: str) -> FluxModel:
    return _registered(name, FLUX_MODELS, "flux model")


def packed() -> bytes:
    """All that the user has registered, for another process. A scan may name any of it, and lambdas travel too."""
    own = [{name: entry for name, entry in registry.items() if name not in _BUILT_IN} for registry in _REGISTRIES]
    return cloudpickle.dumps(own) if any(own) else b""


def unpack(plugins: bytes) -> None:
    try:
        found = cloudpickle.loads(plugins) if plugins else ()
    except ImportError as error:
        raise InputError(
            f"a registered function needs the module {error.name}, which another process cannot import; install it "
            "there, or define the function in your script"
        ) from None
    for registry, own in zip(_REGISTRIES, found, strict=False):
        registry.update(own)
