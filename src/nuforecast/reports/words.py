"""A config and its results in plain words."""

from nuforecast.analysis.quantities import QUANTITIES
from nuforecast.config.loading.load import true_config
from nuforecast.config.schema.config import Config
from nuforecast.config.schema.detectors import Detector
from nuforecast.model.response.visible import squared_terms
from nuforecast.ordering import Ordering
from nuforecast.physics.cross_section import CROSS_SECTIONS
from nuforecast.physics.flux import DAYA_BAY_RELEASE, FLUX_MODELS
from nuforecast.physics.survival_models import THREE_FLAVOUR
from nuforecast.reports.dossier import Dossier

BAYESIAN = "the Bayesian one, one-sided, with equal priors (Eq. 13 of arXiv:1305.5150)"
_METHODS = (
    "E. Ciuffoli, J. Evslin and X. Zhang, Sensitivity to the Neutrino Mass Hierarchy, arXiv:1305.5150",
    "M. Blennow, P. Coloma, P. Huber and T. Schwetz, arXiv:1311.1822",
    "H. Dembinski, P. Ongmongkolkul et al., iminuit, doi:10.5281/zenodo.3949207",
)
_MATTER = "P. B. Denton, H. Minakata and S. J. Parke, arXiv:1604.08167"


def response(detector: Detector) -> str:
    width = squared_terms(detector).sum() ** 0.5
    words = f"{100 * width:.3g}% resolution at 1 MeV" if width else "no Gaussian resolution"
    if detector.migration:
        words = f"a migration matrix followed by {words}" if width else "a migration matrix as its resolution"
    if (tail := detector.resolution.tail) and tail.fraction and (width or tail.shift):
        traits = [f"{tail.scale:.3g} times as wide"] if width else []
        traits += [f"{100 * abs(tail.shift):.3g}% {'higher' if tail.shift > 0 else 'lower'}"] if tail.shift else []
        words += f", a tail with {100 * tail.fraction:.3g}% of the events ({', '.join(traits)})"
    return words


def assumptions(dossier: Dossier) -> str:
    config, spectra = dossier.config, dossier["spectrum"]["normal"]
    detectors = []
    for name, detector in config.detectors.items():
        detectors.append(
            f"{name} with {detector.target_protons:.3g} protons at {spectra[name].mean_baseline_km:.3g} km, "
            f"{response(detector)} and {100 * detector.efficiency:.3g}% efficiency"
            + (" times a curve in energy" if detector.efficiency_curve else "")
        )
    budget = dossier["budget"].tables["budget"]
    groups = budget.loc[budget["kind"] == "systematic", "name"].nunique()
    symbols = {name: symbol for symbol, name in QUANTITIES.values()} | {"sin2_theta23": "sin²θ23"}
    parts = [
        f"{config.exposure.years:.4g} years of {config.exposure.live_days_per_year:g} live days",
        *detectors,
        f"{config.reactors.flux if isinstance(config.reactors.flux, str) else 'tabulated'} flux",
        f"{', '.join(symbols.get(name, name) for name in config.fit.free) or 'no oscillation parameter'} free",
        *([f"the {config.oscillation.model} model"] if config.oscillation.model != THREE_FLAVOUR else []),
        f"{groups} group{'s' * (groups > 1)} of systematics" if groups else "no systematics",
        *([f"external constraints: {', '.join(config.external)}"] if config.external else []),
        *(["a truth that differs from the fitted model"] if config.truth else []),
    ]
    failed = "" if dossier["toys"].audit_passed else " Its toys failed their audit against iminuit: do not quote them."
    return f"{dossier.label} assumes {'; '.join(parts)}.{failed}"


def answer(dossier: Dossier) -> list[str]:
    asimov, toys, years = dossier["sensitivity"], dossier["toys"], dossier.config.exposure.years
    sentences = []
    for truth in Ordering:
        own, drawn = asimov[truth], toys[truth]
        if own.prefers_false_ordering:
            sentences.append(
                f"If the ordering is {truth}, the fit is misled: it expects to prefer the false ordering, with "
                f"Δχ² = {own.delta_chi2:.3g}."
            )
        else:
            sentences.append(
                f"If the ordering is {truth}, after {years:.3g} years the experiment picks the right one in "
                f"{100 * drawn.p_success:.1f} ± {100 * drawn.p_success_error:.1f}% of {drawn.n:,} simulations. The "
                f"expected (Asimov) Δχ² is {own.delta_chi2:.3g}. That is {own.sqrt_delta_chi2:.1f}σ as √|Δχ²|, the "
                f"usual frequentist measure, or {own.sigma_median:.1f}σ as a one-sided Bayesian probability."
            )
    if any(toys[truth].formulas_hold is False for truth in Ordering):
        rest = "rest on the design's own law instead" if asimov.normal.formulas else "rest on it, and are approximate"
        sentences.append(f"The toys depart from the Gaussian law for this design. The chances and bands below {rest}.")
    sentences += asimov.remarks
    return sentences


def references(config: Config) -> list[str]:
    """For the methods, and for the inputs that this config uses."""
    found = [*_METHODS, *config.references]
    for own in (config, true_config(config)):
        reactors = own.reactors
        found += [
            CROSS_SECTIONS[own.cross_section].reference,
            *(
                FLUX_MODELS[reactors.flux].references
                if isinstance(reactors.flux, str) and reactors.flux in FLUX_MODELS
                else ()
            ),
        ]
        found += FLUX_MODELS["huber-mueller"].references if reactors.covariance == "huber-mueller" else ()
        found += [_MATTER] if own.oscillation.matter_density_g_cm3 else []
        nonlinear = any(d.nonlinearity.curve == "daya-bay" or d.nonlinearity.pulls for d in own.detectors.values())
        found += DAYA_BAY_RELEASE if nonlinear or reactors.non_equilibrium or reactors.spent_fuel else ()
    return list(
        dict.fromkeys(found + [external.reference for external in config.external.values() if external.reference])
    )
