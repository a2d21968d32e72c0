"""One stored toy, drawn and fitted again."""

from typing import Any

import pandas as pd

from nuforecast.analysis.scenario import one_thread
from nuforecast.analysis.status import fit_status
from nuforecast.inference.minimise.minuit import delta_chi2_of
from nuforecast.ordering import Ordering
from nuforecast.results.base import Result, frame_of, text_table
from nuforecast.results.files import PathLike
from nuforecast.studies.asimov.spectrum import fitted_spectra
from nuforecast.studies.toys.stored import find_toy


def replay(folder: PathLike, index: int, truth: str = "normal", seed: int | None = None) -> Result:
    """Draw one stored toy again, with its constraint centres, and fit it with iminuit on the exact model."""
    ordering = Ordering.parse(truth)
    job, stored = find_toy(folder, index, ordering, seed)
    with one_thread():
        engine = job.engine(ordering)
        data, fits = engine.toy(index), engine.replay(index)
    likelihood = engine.scenario.likelihood
    config, names = likelihood.model.config, likelihood.model.names
    constraints = [
        *(names[i] for i in likelihood.priors),
        *(f"external.{name}" for name in likelihood.model.oscillator.externals),
    ]
    summary: dict[str, Any] = {
        o: fit_status(fit) | {"parameters": dict(zip(names, fit.values, strict=True))} for o, fit in fits.items()
    }
    delta_chi2 = delta_chi2_of(fits)
    shown = text_table(
        summary, {"χ²": lambda s: f"{s['chi2']:.4f}", "Δm²32 in eV²": lambda s: f"{s['dm2_32_ev2']:.5e}"}, "Fitted as"
    )
    tables = {
        "fits": frame_of(summary, "ordering"),
        "spectrum": fitted_spectra(fits, data.counts[0]),
        "centres": pd.DataFrame({"constraint": constraints, "shift": data.shifts[0]}),
    }
    summary |= {
        "delta_chi2": delta_chi2,
        "stored_delta_chi2": stored,
        "toy": index,
        "truth": ordering,
        "seed": job.seed,
    }
    notes = (f"Δχ² is {delta_chi2:.4f} by iminuit, and {stored:.4f} as stored.",)
    return Result("replay", f"Toy {index} of {config.name}, true {ordering}", summary, tables, (shown,), notes, config)
