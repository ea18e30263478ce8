"""Fixtures for tests of the package, which loads the libraries of the same build as the command."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("PLAIT_BUILD", ROOT / "build")).resolve()


@pytest.fixture
def command(plait):
    """The command, under a name that leaves `plait` to the package."""
    return plait


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setenv("PLAIT_DEVICE", "cpu")


@pytest.fixture
def script(tmp_path):
    """Runs Python in a new process, perhaps on a stand-in for a GPU, and gives what it printed."""

    def run(text, stand_in=None):
        path = tmp_path / "script.py"
        path.write_text(textwrap.dedent(text))
        done = subprocess.run(
            [*([BUILD / "tests/run-on", stand_in] if stand_in else []), sys.executable, path],
            cwd=tmp_path,
            env=os.environ
            | {
                "PYTHONPATH": str(ROOT / "python"),
                "PLAIT_BUILD": str(BUILD),
                "PYTHONUNBUFFERED": "1",
            },
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0 and not done.stderr, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """A SpikeGLX file of 2 s, with 8 electrodes and a sync channel."""
    path = tmp_path_factory.mktemp("small") / "small.ap.bin"
    words = ["synth", path, "--channels=8", "--seconds=2", "--quiet"]
    subprocess.run([BUILD / "plait", *words], check=True)
    return path
