"""What an Asimov Δχ² means, under the names that every command uses."""

from typing import Any

import numpy as np

from nuforecast.inference import significance

FALSE_PREFERENCE = 1e-3
SIGMA_LEVELS = (1, 2, 3, 4, 5)


def in_favour(delta_chi2: Any, sign: Any) -> Any:
    """Δχ² for the true ordering, whose sign is `sign`. A preference for the false one within rounding is none."""
    favour = delta_chi2 * sign
    return np.where((favour < 0) & (favour >= -FALSE_PREFERENCE), 0.0, favour)


def measures(delta_chi2: Any, sign: Any, prior: float = 0.5) -> dict[str, Any]:
    """Of numbers or arrays. `prior` is that of the normal ordering.

    Where the false ordering is preferred, the one-sided σ are negative and the probabilities below a half.
    """
    favour, own_prior = in_favour(delta_chi2, sign), np.where(np.asarray(sign) > 0, prior, 1 - prior)
    return {
        "delta_chi2": delta_chi2,
        "p_success": significance.p_success(favour),
        "p_median": significance.posterior(favour, own_prior),
        "sigma_median": significance.sigma_median(favour, own_prior),
        "sigma_median_two_sided": significance.sigma_median(favour, own_prior, two_sided=True),
        "sqrt_delta_chi2": np.sign(favour) * np.sqrt(np.abs(favour)),
        "prefers_false_ordering": favour < 0,
    }


def all_measures(delta_chi2: float, sign: int, prior: float = 0.5) -> dict[str, Any]:
    """`measures`, and those that one number has room for."""
    favour, own_prior = in_favour(delta_chi2, sign), prior if sign > 0 else 1 - prior
    return measures(delta_chi2, sign, prior) | {
        "width": significance.width(favour),
        "p_wilks": significance.p_wilks(favour),
        "p_reach": {str(level): significance.p_reach(favour, level, own_prior) for level in SIGMA_LEVELS},
    }
