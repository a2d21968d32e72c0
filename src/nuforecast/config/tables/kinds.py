"""Every kind of table that a user can give."""

from nuforecast.config.tables.columns import DEGREES, EV2, FRACTION, GW, KM, METRES, MEV, PER_MEV, Column, Kind, Layout
from nuforecast.physics.flux import ISOTOPES

ENERGY = Column("energy_mev", MEV, ("e",))
LOW = Column("e_low_mev", MEV, ("energy_low", "e_min", "emin", "energy_{}_low", "e_{}_low"))  # the last are HEPData's
HIGH = Column("e_high_mev", MEV, ("energy_high", "e_max", "emax", "energy_{}_high", "e_{}_high"))
WIDTH = Column("width_mev", MEV, ("bin_width",))
COUNTS = Column("counts")


def _binned(*contents: Column) -> tuple[Layout, ...]:
    return (LOW, HIGH, *contents), (ENERGY, WIDTH, *contents)


def _curve(height: Column) -> Kind:
    return Kind(((ENERGY, height),), graph=(ENERGY, height), histogram=(ENERGY, height))


CORES = Kind(
    ((Column("name", text=True), Column("power_gw", GW, ("thermal_power",))),),
    optional=(
        Column("baseline_km", KM, blanks=True),
        Column("latitude_deg", DEGREES, ("lat",), blanks=True),
        Column("longitude_deg", DEGREES, ("lon", "lng"), blanks=True),
        Column("altitude_m", METRES, ("alt",), blanks=True),
        Column("load_factor", FRACTION, ("load", "capacity_factor"), blanks=True),
        Column("remote", text=True),
        *(Column(name, FRACTION, (f"frac_{name}", f"{name}_fraction"), blanks=True) for name in ISOTOPES),
    ),
    refuses_unknown_numbers=True,
)

_FUEL = Column("flux", PER_MEV)
_EACH = tuple(Column(name, PER_MEV, (f"flux_{name}",)) for name in ISOTOPES)
FLUX = Kind(
    (*_binned(*_EACH), (ENERGY, *_EACH), *_binned(_FUEL), (ENERGY, _FUEL)),
    graph=(ENERGY, _FUEL),
    histogram=(LOW, HIGH, _FUEL),
)

_DENSITY = Column("density", PER_MEV)
BACKGROUND = Kind(
    (*_binned(COUNTS), *_binned(_DENSITY), (ENERGY, _DENSITY), (ENERGY, COUNTS)),
    graph=(ENERGY, _DENSITY),
    histogram=(LOW, HIGH, COUNTS),
)

NONLINEARITY = _curve(Column("ratio", FRACTION))
RELATIVE_ERROR = _curve(Column("error", FRACTION))

_VALUE = Column("value", EV2)
_ONE_CURVE = (_VALUE, Column("delta_chi2"))
CHI2_CURVE = Kind((_ONE_CURVE,), graph=_ONE_CURVE, histogram=_ONE_CURVE)
CHI2_CURVES = Kind(
    ((_VALUE, Column("delta_chi2_normal", blanks=True), Column("delta_chi2_inverted", blanks=True)), _ONE_CURVE),
    graph=_ONE_CURVE,
    histogram=_ONE_CURVE,
)

JUNO_RELEASE = (Column("ec"), Column("ewid"), Column("nobs"))
JUNO_SHAPES = {
    "li9_he8": "npred_9li8he",
    "geoneutrinos": "npred_geonu",
    "world_reactors": "npred_worldrea",
    "bipo214": "npred_bipo",
}
JUNO_OTHERS = "npred_otherbkg"
MEASURED = Kind(
    (*_binned(COUNTS), (ENERGY, COUNTS), JUNO_RELEASE),
    optional=(
        *(Column(name, text=True) for name in ("detector", "axis", "truth")),
        *(Column(name) for name in (*JUNO_SHAPES.values(), JUNO_OTHERS)),
    ),
    graph=(ENERGY, COUNTS),
    histogram=(LOW, HIGH, COUNTS),
)
