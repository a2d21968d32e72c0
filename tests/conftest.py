import json
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import Phase, settings

from nuforecast.analysis.threads import one_thread
from nuforecast.cli import main
from nuforecast.model import reuse

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=25, phases=[Phase.generate]
)
settings.load_profile("seeded")

os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # the tests fill the cores already; those of workers ask for them

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with one_thread():
        yield
    reuse._filled.cache_clear()  # a test may have broken what built them


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def published():
    folder = Path(os.environ.get("NUFORECAST_PUBLISHED", ROOT.parent / "shared/reference/published"))
    if not folder.is_dir():
        pytest.skip("needs other people's tables, which the project may not hold; set NUFORECAST_PUBLISHED")
    return folder


@pytest.fixture
def program():
    """The path of a system program, which CI must have."""

    def find(name):
        path = shutil.which(name)
        if not path:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find


class Command:
    def __call__(self, *arguments, code=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout, parse_constant=pytest.fail)

    def error(self, *arguments):
        result = self(*arguments, code=2)
        assert not result.stdout
        return result.stderr


@pytest.fixture
def cli():
    return Command()
