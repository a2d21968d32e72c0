"""An installed copy works from another folder, read-only and without a home."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import distribution, distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True, **options).stdout


def link_requirements(requirements, folder, extras=("",)):
    """Those that this environment holds, and theirs in turn."""
    for wanted in map(Requirement, requirements or ()):
        if not wanted.marker or any(wanted.marker.evaluate({"extra": extra}) for extra in extras):
            found = distribution(wanted.name)
            tops = {file.parts[0] for file in found.files} - {"..", "__pycache__"}
            if new := [top for top in tops if not (folder / top).exists()]:
                for top in new:
                    (folder / top).symlink_to(found.locate_file(top))
                link_requirements(found.requires, folder, ("", *wanted.extras))


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_runs_its_main_jobs(root, tmp_path, program, route):
    source, target, work = tmp_path / "source", tmp_path / "installed", tmp_path / "work"
    shutil.copytree(root, source, ignore=shutil.ignore_patterns(".*", "*.egg-info", "build", "tests", "__pycache__"))
    if route == "wheel":
        run(sys.executable, "-m", "build", "--outdir", "dist", source)  # by way of the source archive
        (requirement,) = Path("dist").glob("*.whl")
    else:
        git = [program("git"), "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for step in (["init"], ["add", "."], ["commit", "-m", "all"]):
            run(*git, *step)
        requirement = f"git+{source.as_uri()}"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", target, requirement)
    shutil.rmtree(source)
    files = sorted(target.rglob("*"))
    for path in files:
        path.chmod(0o555)

    work.mkdir()
    environment = os.environ | {"PYTHONPATH": str(target), "HOME": os.devnull}
    python = [sys.executable]
    if route == "wheel":  # with nothing but what it requires: no extra
        (bare := tmp_path / "required").mkdir()
        link_requirements(next(distributions(path=[str(target)])).requires, bare)
        python, environment["PYTHONPATH"] = [sys.executable, "-S"], f"{target}{os.pathsep}{bare}"
        refusal = subprocess.run(
            [*python, "-m", "nuforecast", "explore", "one-core"], capture_output=True, text=True, env=environment
        )
        assert (refusal.returncode, '".[explore]"' in refusal.stderr) == (2, True), refusal.stderr
    script = "import nuforecast as nf, nuforecast.configs as c; print(nf.__file__, c.__file__)"
    assert run(*python, "-c", script, cwd=work, env=environment).count(str(target)) == 2
    job = ["report", "one-core", "-n", 50] if route == "wheel" else ["paper", "-n", 500]
    for command in (["sensitivity", "juno-59-days" if route == "wheel" else "staged"], job):
        run(*python, "-m", "nuforecast", *command, cwd=work, env=environment)
    papers = [f"paper/fig{n}.{kind}" for n in range(1, 6) for kind in ("png", "pdf")]
    assert all((work / name).exists() for name in (["report/figures/time.pdf"] if route == "wheel" else papers))
    assert sorted(target.rglob("*")) == files
