"""Whether the fast fits of toys agree with the reference fit."""

from typing import Any

import numpy as np
from scipy.special import bdtrc

from nuforecast.arrays import Array, Indices

MIN_AUDIT = 5
_EXACT_TOLERANCE = 0.01  # for every toy, when |Δm²32| is the only parameter
_USUAL_TOLERANCE, _USUAL_SHARE, _WORST_TOLERANCE = 0.05, 0.99, 0.5


def audited(toys: Indices, count: int) -> Indices:
    """Spread evenly over the run."""
    return toys[np.unique(np.linspace(0, len(toys) - 1, min(count, len(toys))).astype(int))]


def audit_summary(differences: Array, single: bool) -> dict[str, Any]:
    """`differences` are the fast Δχ² minus the reference's; NaN where the model's derivatives proved wrong."""
    sizes, tolerance = np.abs(differences), _EXACT_TOLERANCE if single else _WORST_TOLERANCE
    outside = int((~(sizes <= _USUAL_TOLERANCE)).sum())
    # The promise is 99% within the usual tolerance: fail when the audited toys rule that out.
    plausible = outside == 0 or bdtrc(outside - 1, len(sizes), 1 - _USUAL_SHARE) > 1e-3
    return {
        "n": len(sizes),
        "max_abs_diff": sizes.max(),
        "mean_diff": differences.mean(),
        "share_within_0.05": 1 - outside / len(sizes),
        "tolerance": tolerance,
        "gradient_ok": not np.isnan(sizes).any(),
        "passed": bool(sizes.max() <= tolerance and plausible),
    }
