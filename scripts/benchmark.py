"""Time nuforecast, and print the tables that it writes to docs/performance.md. Needs Linux and an idle machine.

python scripts/benchmark.py               everything, in about half an hour
python scripts/benchmark.py toys scans    only the sections named

The optional NUFORECAST_PUBLISHED folder adds the fit of JUNO's released spectrum.
"""

import os
import platform
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np

import nuforecast as nf
from benchmarks import explore, memory, proposals
from benchmarks.timing import command, draw_seconds, in_python, seconds, toy_seconds
from nuforecast.analysis.engine import Engine
from nuforecast.analysis.scenario import forecasts
from nuforecast.analysis.threads import one_thread
from nuforecast.config import yaml_io
from pages import ROOT, table, write_sections

FIVE = {"fit.free": ["dm2_32", "dm2_21", "sin2_theta12", "sin2_theta13"], "reactors.correlated_error": 0.02}
SCANS = {
    "The paper's model, 4 to 20 years": ("daya-bay-ii", {"years": "4:20:400"}, "95"),
    "The same, with few points": ("daya-bay-ii", {"years": "4:20:17"}, "95"),
    "The paper's model, 40 to 65 km × 1.5 to 3%, 50 × 50": (
        "daya-bay-ii",
        {"baseline_km": "40:65:50", "resolution.a": "0.015:0.03:50"},
        "150",
    ),
    "The same, 20 × 20": ("daya-bay-ii", {"baseline_km": "40:65:20", "resolution.a": "0.015:0.03:20"}, "150"),
    "`juno-2024`, 4 to 20 years": ("juno-2024", {"years": "4:20:100"}, ""),
    "`juno-2024`, 40 to 65 km": ("juno-2024", {"baseline_km": "40:65:100"}, ""),
}

# Each command, and the same in Python. C is the config, D a spectrum drawn from it, and G the config with coordinates.
CALLS = {
    "show C": "nf.show(C)",
    "init C new.yaml --force": "nf.init(C, 'new.yaml', force=True)",
    "spectrum C": "nf.spectrum(C)",
    "sensitivity C": "nf.sensitivity(C)",
    "precision C": "nf.precision(C)",
    "profile C": "nf.profile(C)",
    "budget C": "nf.budget(C)",
    "toys C -n 1000": "nf.toys(C, 1000)",
    "toys C -n 1000 --tail": "nf.toys(C, 1000, tail=True)",
    "merge run": "nf.merge(['run'])",
    "replay run 7": "nf.replay('run', 7)",
    "scan C --vary baseline_km=30:70:25": "nf.scan(C, {'baseline_km': '30:70:25'})",
    "solve C --for years --goal delta_chi2=4": "nf.solve(C, 'years', 'delta_chi2', 4)",
    "site G --points 9 --sea": "nf.site(G, points=9, land=False)",
    "fit C --data D": "nf.fit(C, D)",
    "outlook C --set external.a=t2k-nova --years 1,4 -n 500": (
        "nf.outlook(nf.load_config(C, {'external.a': 't2k-nova'}), years=[1, 4], n=500)"
    ),
    "optimise C --vary mass_kton=2:30 --vary years=2:12 --budget 100": (
        "nf.optimise(C, {'mass_kton': (2, 30), 'years': (2, 12)}, budget=100)"
    ),
    "scan C --points points.csv": "nf.scan(C, points='points.csv')",
    "report C -n 1000": "nf.report(C, toys=1000)",
    "draw report": "nf.draw('report')",
}
WITHOUT_CONFIG = {
    "reactors --near 45,5": "nf.reactors((45, 5))",
    "presets": "nf.presets()",
    "convert 9": "nf.convert(9)",
    "paper": "nf.save(nf.paper(), 'paper')",
}


def toy_costs() -> Iterator[str]:
    rows = []
    for label, preset, changes, blocks, aim in (
        ("The paper, with NOvA", "daya-bay-ii-nova", {}, 100, "2.5"),
        ("The paper, five parameters", "daya-bay-ii", FIVE, 20, "10"),
        ("`juno-2024`", "juno-2024", {}, 8, "20"),
        ("`juno-2024` at 100 days", "juno-2024", {"exposure.years": 0.274}, 4, "40"),
        ("`juno-2024-tao`", "juno-2024-tao", {}, 1, "150"),
    ):
        config = nf.load_config(preset, changes)
        scenario, toy = forecasts(config)[nf.Ordering.NORMAL], toy_seconds(config, blocks)
        draw, minuit = (
            draw_seconds(scenario.expected),
            seconds(partial(Engine(scenario, 1).reference, range(10)), 1) / 10,
        )
        rows.append(
            [label, f"{toy * 1e6:,.1f}", f"{draw * 1e6:.1f}", f"{toy / draw:,.1f}", aim, f"{minuit / toy:,.0f}"]
        )
    yield "## A toy"
    yield (
        "Drawing it and fitting both orderings, on one core, beside NumPy's Poisson draw of the same "
        "bins. The last column "
        "compares with our own reference fit of one toy: the global search and iminuit for both orderings."
    )
    yield table(["Config", "Toy, µs", "Draw, µs", "Toy in draws", "Aim", "Times faster than iminuit"], rows)


def open_core() -> Iterator[str]:
    chi2 = nf.likelihood("juno-2024", "inverted")
    points = chi2.start + chi2.steps * np.random.default_rng(0).normal(size=(1000, len(chi2.names))) / 2
    one, batch = seconds(lambda: [chi2(x) for x in points]), seconds(partial(chi2, points))
    rows = [
        ["One χ² of `juno-2024`", f"{one * 1e3:.0f} µs", "400 µs"],
        ["A row of a batch of them", f"{batch * 1e3:.0f} µs", "120 µs"],
    ]
    nf.register_survival("own", nf.three_flavour)
    for preset, blocks in (("daya-bay-ii-nova", 40), ("juno-2024", 2)):
        configs = nf.load_config(preset), nf.load_config(preset, {"oscillation.model": "own"})
        built_in, own = (seconds(partial(Engine(forecasts(c)["normal"], 1).run, range(blocks))) for c in configs)
        rows.append([f"`{preset}` toys with three flavours as a plug-in", f"{own / built_in:.1f} times the cost", "10"])
    yield "## Your own minimiser and physics"
    yield table(["On one core", "Measured", "Aim"], rows)


def scans() -> Iterator[str]:
    rows = []
    for label, (preset, vary, aim) in SCANS.items():
        draw = draw_seconds(forecasts(nf.load_config(preset))[nf.Ordering.NORMAL].expected)
        scan = partial(nf.scan, preset, vary, workers=1)
        count = len(scan().rows)
        row = seconds(scan, 1) / count
        rows.append([label, count, f"{row * 1e3:.2f}", f"{row / draw:,.0f}", aim])
    yield "## A scan's row"
    yield "One truth at one point, on one core: the global search, and the chances from the law of Δχ²."
    yield table(["Scan", "Rows", "A row, ms", "In draws", "Aim"], rows)


def long_runs() -> Iterator[str]:
    many = command("toys daya-bay-ii-nova -n 10000000 --workers 1 --out many")
    alone, both = (command(f"toys juno-2024 -n 60000 --workers {n}")[0] for n in (1, 2))
    rows = [
        ["Ten million stored toys for each truth, one core", f"{many[0]:.0f} s, {many[1]:.0f} MB", "1 GB"],
        [
            "60,000 `juno-2024` toys for each truth: one worker over two",
            f"{alone:.1f} s / {both:.1f} s = {alone / both:.2f}",
            "1.7",
        ],
    ]
    yield "## Long runs"
    yield table(["What", "Measured", "Aim"], rows)


def targets() -> Iterator[str]:
    paper = command("paper")
    plane = "scan juno-2024 --vary baseline_km=40:70:20 --vary resolution_scale=0.6:1.5:20 --out plane"
    rows = [
        ["`--help`", f"{min(command('--help')[0] for _ in range(5)):.2f} s", "0.3 s"],
        ["`paper`, drawing included", f"{paper[0]:.1f} s, {paper[1]:.0f} MB", "20 s, 1 GB"],
        ["`sensitivity juno-2024`, after start-up", f"{seconds(lambda: nf.sensitivity('juno-2024')):.2f} s", "3 s"],
        [
            "`sensitivity juno-2024-tao`, after start-up",
            f"{seconds(lambda: nf.sensitivity('juno-2024-tao')):.2f} s",
            "20 s",
        ],
        ["A 20 × 20 scan of `juno-2024`", f"{command(plane)[0]:.1f} s", "60 s"],
        ["`report juno-2024`", f"{command('report juno-2024')[0]:.1f} s", "45 s"],
    ]
    if folder := os.environ.get("NUFORECAST_PUBLISHED"):
        fit = f"fit juno-59-days --data {shlex.quote(f'{folder}/juno-59-days/fig3_panel_a_data.csv')}"
        rows.append(["`fit` of JUNO's first data, with its toys", f"{command(fit)[0]:.1f} s", "5 s"])
        rows.append(["The same with contours and figures", f"{command(fit + ' --out fit')[0]:.1f} s", "30 s"])
    yield "## Aims"
    yield table(["What", "Measured", "Aim"], rows)


def invented(name: str, cores: int, bins: int) -> dict[str, str]:
    """A design like no preset, written to files with all that the commands need."""
    rng = np.random.default_rng(cores)
    config = nf.load_config("small-30km").to_dict()
    config["detectors"]["far"] |= {
        "mass_kton": 12,
        "resolution": {"a": 0.027, "b": 0.007},
        "bins": {"min_mev": 0.9, "max_mev": 9, "count": bins},
    }
    config["cost"] = {"running": {"coefficient": 1, "powers": {"detectors.far.mass_kton": 1, "exposure.years": 1}}}
    designs = "".join(f"{rng.uniform(5, 30)},{rng.uniform(30, 70)}\n" for _ in range(25))
    Path("points.csv").write_text(f"mass_kton,baseline_km\n{designs}", encoding="utf-8")
    spread = rng.normal(0, 0.3, cores)
    for file, where in (
        (name, lambda km: {"baseline_km": 47 + km}),
        (f"{name}-map", lambda km: {"latitude_deg": 40 + km / 111, "longitude_deg": 5}),
    ):
        config["reactors"]["cores"] = {
            f"core-{i}": {"power_gw": 30 / cores, **where(float(km))} for i, km in enumerate(spread)
        }
        config["detectors"]["far"] |= {"latitude_deg": 40.42, "longitude_deg": 5}
        Path(f"{file}.yaml").write_text(yaml_io.dump(config), encoding="utf-8")
    nf.spectrum(f"{name}.yaml", fluctuate=True).to_frame("measured-normal").to_csv(f"{name}.csv", index=False)
    return {"C": f"{name}.yaml", "D": f"{name}.csv", "G": f"{name}-map.yaml"}


def every_command() -> Iterator[str]:
    rows = {line: [f"`{line}`"] for line in WITHOUT_CONFIG | CALLS}
    for names in (invented("small", 3, 120), invented("large", 30, 1200)):
        nf.toys(names["C"], 1000, out="run", overwrite=True)
        for line, call in (WITHOUT_CONFIG | CALLS).items():
            if line in WITHOUT_CONFIG and len(rows[line]) > 1:
                rows[line] += [""] * 3
                continue
            whole, _ = command(re.sub(r"\b[CDG]\b", lambda letter, names=names: names[letter[0]], line))
            rows[line] += [f"{value:.2f}" for value in (whole, *in_python(call, names))]
    yield "## Every command"
    yield (
        "In seconds, on two invented designs with four oscillation parameters, four systematics and "
        "matter: a small one with "
        "3 cores and 120 bins, and a large one with 30 cores and 1,200 bins. Cold is the first call in a new Python "
        "process, imports included, and warm is a second call. Importing NumPy, SciPy, pandas and "
        "pydantic is most of a "
        "short command."
    )
    yield table(["", "Small: command", "cold", "warm", "Large: command", "cold", "warm"], rows.values())


def scaling() -> Iterator[str]:
    designs = {
        "Base: 10 cores, 400 bins": (10, 400),
        "Ten times the bins": (10, 4000),
        "Ten times the cores": (100, 400),
    }
    jobs = {label: (invented(f"d{i}", *size)["C"], 5000, 100) for i, (label, size) in enumerate(designs.items())}
    jobs["Ten times the toys and points"] = ("d0.yaml", 50_000, 1000)
    rows = []
    for label, (config, toys, points) in jobs.items():
        runs = (f"toys {config} -n {toys}", f"scan {config} --vary baseline_km=30:70:{points}")
        rows.append([label, *("{:.1f} s, {:.0f} MB".format(*command(f"{run} --workers 1")) for run in runs)])
    yield "## Scaling"
    yield table(["On one core", "5,000 toys for each truth", "A scan of 100 points"], rows)
    yield (
        "Toys are slower where χ² is far from a parabola: at low exposure, where many basins compete, and with a free "
        "non-linearity or spectrum. A free spectrum with no near detector is the worst case, because "
        "nothing then pins the fit. A scan's point costs most where the design is weak, since the law of Δχ² then "
        "takes all its draws."
    )


def main(only: list[str]) -> None:
    about = Path("/proc/cpuinfo").read_text()
    processor = re.search(r"model name\s*: (.*)", about)
    parts = [
        "# Performance",
        f"Measured by `python scripts/benchmark.py` on {os.cpu_count()} cores of an "
        f"{processor and processor[1]}, with Python "
        f"{platform.python_version()} and NumPy {np.__version__}. Commands use all cores unless stated, "
        "and memory is the "
        "main process's peak. [Numerics](numerics.md) explains the methods.",
        f"This processor {'has' if 'avx512f' in about else 'lacks'} AVX-512. One with it took a half to 70% as "
        "long as one without, and counts in draws differ between the two by up to a factor of two.",
    ]
    sections = {
        "toys": toy_costs,
        "scans": scans,
        "open_core": open_core,
        "aims": targets,
        "proposals": proposals.section,
        "explore": explore.latency,
        "explore_memory": explore.memory,
        "long_runs": long_runs,
        "commands": every_command,
        "scaling": scaling,
        "memory": memory.section,
    }
    with tempfile.TemporaryDirectory() as folder, chdir(folder), one_thread():
        write_sections(ROOT / "docs" / "performance.md", __file__, "\n\n".join(parts), sections, only)


if __name__ == "__main__":
    main(sys.argv[1:])
