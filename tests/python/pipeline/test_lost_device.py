"""Runs whose GPU is lost, on the mock of the driver."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


def on_mock(plait):
    return [Path(plait.command).parent / "tests/run-on", "cuda-mock", plait.command]


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("output", "older", "step"),
    [("out.dat", True, 5), ("out.dat", False, 23), ("out.si", True, 29)],
)
def test_a_loss_at_any_call_changes_no_file(plait, output, older, step):
    frames = np.random.default_rng(0).normal(0, 100, (1500, 3)).astype(np.int16)
    source, raw = plait.save(frames)
    if older:
        plait("run", source, output, raw, "--stop=100")
    before = contents(plait.folder)
    command = on_mock(plait)
    command += ["run", source, output, raw, "whiten", "--chunk=256", "--force", "--quiet"]

    for call in range(1, 1000, step):
        environment = os.environ | {"PLAIT_MOCK_LOSS": str(call)}
        done = subprocess.run(
            command, cwd=plait.folder, env=environment, capture_output=True, text=True, timeout=600
        )
        if done.returncode == 0:
            break
        assert done.returncode == 1 and done.stderr.count("\n") == 1, (call, done.stderr)
        assert "illegal address" in done.stderr, call
        assert contents(plait.folder) == before, call

    # The loss now comes after the last result has arrived.
    assert done.returncode == 0 and call > 50
    plait("verify", output)
    plait("run", output, "survivor.dat")
    plait("run", source, "expected.dat", raw, "whiten")
    np.testing.assert_array_equal(plait.load("survivor.dat"), plait.load("expected.dat"))


def test_the_toolkits_stub_is_told_from_a_broken_driver(plait):
    environment = os.environ | {"PLAIT_MOCK_STUB": "1"}
    listing = subprocess.check_output([*on_mock(plait), "devices"], env=environment, text=True)
    assert "'stubs'" in listing
