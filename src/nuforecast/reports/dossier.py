"""Every study that a report needs for one config, and their stored form."""

import json
import platform
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from nuforecast.analysis.room import require_room_for_toys
from nuforecast.config.loading.load import load_config
from nuforecast.config.running.events import events
from nuforecast.config.running.spans import running_years
from nuforecast.config.schema.config import Config
from nuforecast.config.suggest import suggestion
from nuforecast.errors import InputError
from nuforecast.model.experiment import Experiment
from nuforecast.model.response.visible import squared_terms
from nuforecast.model.survival.oscillator import SEARCHED
from nuforecast.results.base import Result
from nuforecast.results.files import load_result, replacing, require_format, save_result, stamp
from nuforecast.runs.names import PROPOSAL, anchor
from nuforecast.runs.workers import Workers
from nuforecast.studies.asimov.budget import budget
from nuforecast.studies.asimov.precision import precision
from nuforecast.studies.asimov.profile import profile
from nuforecast.studies.asimov.sensitivity import sensitivity
from nuforecast.studies.asimov.spectrum import spectrum
from nuforecast.studies.design.keys import current_value
from nuforecast.studies.design.scan import scan
from nuforecast.studies.toys.run import toys
from nuforecast.version import __version__

_LIBRARIES = ("numpy", "scipy", "iminuit")
_LARGEST_SCALE = 10  # of a resolution, in a config
POINTS = {"years": 22, "baseline": 46, "resolution": 13}  # of the scans
FOLDER, _MANIFEST = anchor(PROPOSAL).split("/")

Scans = dict[str, dict[str, list[float]]]  # for each study, what it varies


@dataclass(frozen=True)
class Dossier:
    label: str
    results: dict[str, Result]

    def __getitem__(self, study: str) -> Result:
        return self.results[study]

    @property
    def config(self) -> Config:
        config = self["sensitivity"].config
        assert config
        return config

    @property
    def moved(self) -> str:
        """The detector that the baseline and resolution scans change."""
        return str(self["baseline_km"].axes[0].key.split(".")[1])


def letter(index: int, dossiers: list[Dossier]) -> str:
    """What tells one config's files and macros from the others'; nothing if it is alone."""
    return ascii_lowercase[index] if len(dossiers) > 1 else ""


def file_suffix(index: int, dossiers: list[Dossier]) -> str:
    return f"-{letter(index, dossiers)}".rstrip("-")


def _moved(configs: list[Config], detector: str | None) -> list[str]:
    """A config that lacks the one named moves its largest, so that a design can be compared with its extension."""
    names = [name for config in configs for name in config.detectors]
    if detector is not None and detector not in names:
        raise InputError(f"detector: there is no detector '{detector}'. {suggestion(detector, dict.fromkeys(names))}")
    return [detector if detector and detector in config.detectors else config.main_detector for config in configs]


def _rounded(values: Iterable[float]) -> list[float]:
    return sorted({float(f"{value:.8g}") for value in values})


def gaussian_scale(config: Config, name: str) -> float:
    """A detector's `resolution.scale`; zero if it has no Gaussian resolution to vary."""
    detector = config.detectors[name]
    return detector.resolution.scale if squared_terms(detector).any() else 0.0


def _times(config: Config, years: list[float]) -> list[float]:
    """With the events, where the curve bends, and without the time before any detector runs."""
    bends = [at for event in events(config)[: POINTS["years"]] for at in (event.years, event.until_years) if at]
    first = min(running_years(config, name)[0] for name in config.detectors)
    return [at for at in _rounded([*years, *bends]) if first + 1e-6 < at <= years[-1]]


def _scans(configs: list[Config], moved: list[str]) -> Iterator[Scans]:
    """For each config, what each study varies: over the same ranges, so that they share their axes."""
    years = [config.exposure.years for config in configs]
    keys = [f"detectors.{name}.mean_baseline_km" for name in moved]
    own = list(map(current_value, configs, keys))
    times = _rounded([*np.linspace(0.04, 1, POINTS["years"]) ** 2 * max(20, 1.5 * max(years)), *years])
    baselines = _rounded([*np.linspace(min(10, min(own) / 2), max(100, 1.3 * max(own)), POINTS["baseline"]), *own])
    for config, name, key in zip(configs, moved, keys, strict=True):
        factors = np.append(np.linspace(0.5, 1.7, POINTS["resolution"]), 1)
        scales = [scale for scale in _rounded(gaussian_scale(config, name) * factors) if 0 < scale <= _LARGEST_SCALE]
        resolution = {"resolution_scale": {f"detectors.{name}.resolution.scale": scales}} if scales else {}
        yield {"years": {"years": _times(config, times)}, "baseline_km": {key: baselines}} | resolution


def _studies(config: Config, scans: Scans, n: int, seed: int, workers: Workers) -> dict[str, Result]:
    results = {"sensitivity": sensitivity(config), "spectrum": spectrum(config), "precision": precision(config)}
    with workers.aside(lambda: {"profile": profile(config)} if SEARCHED in config.fit.free else {}) as profiled:
        sampled = toys(config, n, seed, workers=workers)
        results |= profiled() | {"toys": sampled, "budget": budget(config, workers)}
    plain = load_config(config, {"nature": None})  # its band is costly, and only the time figure shows it
    return results | {
        study: scan(config if study == "years" else plain, vary, workers=workers) for study, vary in scans.items()
    }


def compute(configs: list[Config], n: int, seed: int, workers: Workers, detector: str | None = None) -> list[Dossier]:
    names, scans = [config.name for config in configs], _scans(configs, _moved(configs, detector))
    for config in configs:
        require_room_for_toys(Experiment(config))
    labels = [name if names.count(name) == 1 else f"{name} ({i})" for i, name in enumerate(names, 1)]
    return [
        Dossier(label, _studies(config, own, n, seed, workers))
        for label, config, own in zip(labels, configs, scans, strict=True)
    ]


def store(dossiers: list[Dossier], out: Path, measure: str | None = None) -> None:
    for i, dossier in enumerate(dossiers, 1):
        for study, result in dossier.results.items():
            save_result(result, out / FOLDER, f"{i}-{study}", csv=False)
    versions = {"nuforecast": __version__, "Python": platform.python_version()} | {
        name: version(name) for name in _LIBRARIES
    }
    manifest = stamp() | {
        "versions": versions,
        "measure": measure,
        "configs": [{"label": d.label, "studies": list(d.results)} for d in dossiers],
    }
    with replacing(out / FOLDER / _MANIFEST) as temporary:
        temporary.write_text(json.dumps(manifest), encoding="utf-8")


def is_report(folder: Path) -> bool:
    return (folder / FOLDER / _MANIFEST).is_file()


def restore(folder: Path) -> tuple[list[Dossier], dict[str, str], str | None]:
    """The dossiers, the versions that computed them, and the σ that was chosen."""
    path = folder / FOLDER / _MANIFEST
    try:
        manifest = json.loads(path.read_text(encoding="utf-8"))
    except ValueError:
        raise InputError(f"{path} is damaged; run the report again") from None
    require_format(manifest, path)
    return (
        [
            Dossier(
                entry["label"], {study: load_result(path.with_name(f"{i}-{study}.json")) for study in entry["studies"]}
            )
            for i, entry in enumerate(manifest["configs"], 1)
        ],
        manifest["versions"],
        manifest.get("measure"),
    )
