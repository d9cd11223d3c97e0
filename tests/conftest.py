import importlib
import importlib.util
import os
from pathlib import Path

import pytest
from hypothesis import settings

if importlib.util.find_spec("triton"):
    importlib.import_module("triton")  # it crashes if imported once Mesa has a context

from plenoscope.viewer.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_folders(tmp_path_factory):
    """Keeps the user's display profiles and caches out of the tests."""
    from huggingface_hub.constants import HF_HOME

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", HF_HOME)  # but not the weights, which are large
        for name in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def data():
    if not (folder := os.environ.get("PLENOSCOPE_TEST_DATA")):
        pytest.skip("PLENOSCOPE_TEST_DATA does not name the folder of real test data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def qapp():
    from plenoscope.viewer.window.app import start_qt

    return start_qt()


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """Installs the metrics of `plugged` over an empty cache, and counts their calls."""
    from plenoscope.core.metrics import METRICS
    from plenoscope.core.metrics.apart import HELPERS

    (package := tmp_path / "site/plugged-1.0.dist-info").mkdir(parents=True)
    (package / "METADATA").write_text("Name: plugged\nVersion: 1.0\n")
    points = [f"{n} = plugged:{n.upper()}" for n in ("gap", "slow", "touchy", "crash", "unready")]
    points += ["broken = nowhere:METRIC", "psnr = plugged:GAP"]
    (package / "entry_points.txt").write_text("\n".join(["[plenoscope.metrics]", *points]))
    (log := tmp_path / "calls").touch()
    monkeypatch.syspath_prepend(package.parent)
    monkeypatch.setenv("PYTHONPATH", f"{package.parent}{os.pathsep}{Path(__file__).parent}")
    monkeypatch.setenv("CALLS", str(log))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    HELPERS.close()
    vars(METRICS).pop("_plugged", None)
    yield lambda: log.read_text().split()
    HELPERS.close()
    vars(METRICS).pop("_plugged", None)


class Command:
    """Runs `plenoscope` in this process."""

    def __init__(self, capsys):
        self._capsys = capsys

    def _run(self, arguments, status):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        self.out, self.err = self._capsys.readouterr()
        assert ended.value.code == status, self.err

    def __call__(self, *arguments):
        self._run(arguments, 0)
        return self.out

    def refused(self, *arguments):
        """The message of a run that must end as a user's mistake."""
        self._run(arguments, 2)
        assert not self.out
        assert self.err.count("Error") == 1
        return self.err


@pytest.fixture
def plenoscope(capsys):
    return Command(capsys)
