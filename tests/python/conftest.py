"""Fixtures for tests that run the command. PLAIT_BUILD names its folder; the default is build."""

import itertools
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]


class Plait:
    """Runs the command in one folder."""

    command = str(Path(os.environ.get("PLAIT_BUILD", ROOT / "build")) / "plait")

    def __init__(self, folder):
        self.folder = folder
        self.numbers = itertools.count()

    def __call__(self, *words, status=0, env=None, **more):
        """Runs it and checks its exit status, unless that is None."""
        done = subprocess.run(
            [self.command, *map(str, words)],
            cwd=self.folder,
            env={"PLAIT_DEVICE": "cpu"} | os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=600,
            **more,
        )
        assert status is None or done.returncode == status, done.stderr
        return done

    def json(self, *words, **more):
        return json.loads(self(*words, "--json", **more).stdout)

    def refuses(self, *words, status=None, **more):
        """Checks for a failure of one line that leaves no new file, and returns the line."""
        before = set(self.folder.iterdir())
        done = self(*words, status=status, **more)
        assert done.returncode in (1, 2), done.stderr
        assert done.stderr.startswith("plait: ") and done.stderr.count("\n") == 1, done.stderr
        assert set(self.folder.iterdir()) == before
        return done.stderr

    def save(self, frames, rate=30000, more=""):
        """Writes a headerless file, and returns the words that name and describe it."""
        path = self.folder / f"input{next(self.numbers)}.raw"
        frames.tofile(path)
        return path, f"--raw=channels={frames.shape[1]},rate={rate},dtype={frames.dtype}{more}"

    def load(self, path):
        """The stored frames of a headerless file that has a description."""
        info = self.json("info", path)
        return np.fromfile(self.folder / path, info["dtype"]).reshape(-1, info["channels"])

    def process(self, frames, *words, rate=30000, more="", dtype="float32"):
        """Runs stages on an array."""
        path, raw = self.save(frames, rate, more)
        output = path.with_suffix(".dat")
        self("run", path, output, raw, "--dtype", dtype, *words)
        return np.fromfile(output, dtype).reshape(-1, frames.shape[1])


@pytest.fixture
def plait(tmp_path):
    return Plait(tmp_path)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ.setdefault("PLAIT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def data():
    """The folder of public recordings."""
    if not os.environ.get("PLAIT_TEST_DATA"):
        pytest.skip("PLAIT_TEST_DATA does not name the folder of public recordings")
    return Path(os.environ["PLAIT_TEST_DATA"]).resolve()
