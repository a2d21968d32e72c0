"""What an Asimov Δχ² means, under the names that every command uses."""

import pandas as pd

from nuforecast.analysis.measures import formulas
from nuforecast.results.record import plain
from nuforecast.results.records.convert import ConvertResult
from nuforecast.studies.arguments import checked, require_finite, require_prior


@checked
def convert(delta_chi2: float, prior: float = 0.5) -> ConvertResult:
    """The paper's formulas for an Asimov Δχ². A negative one is that of a true inverted ordering.

    `prior` is the prior probability b of the normal ordering (Eq. 14).
    """
    require_finite("delta_chi2", delta_chi2)
    require_prior(prior)
    found = formulas(delta_chi2, -1 if delta_chi2 < 0 else 1, prior)
    table = pd.json_normalize(plain(found) | {"prior": prior})
    return ConvertResult(**found, prior=prior, tables={"measures": table})
