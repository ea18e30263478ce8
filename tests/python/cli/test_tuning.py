"""--fast and `plait tune`."""

import json

import numpy as np

MAIN_JOB = ["bandpass:300,6000", "cmr", "whiten", "--dtype=float32"]


def test_fast_runs_are_tuned_once_and_nearly_the_same(plait, tmp_path_factory):
    cache = tmp_path_factory.mktemp("tuned")
    env = {"PLAIT_CACHE_DIR": str(cache)}
    plait("synth", "rec.ap.bin", "--channels", 40, "--seconds", 1)
    plait("run", "rec.ap.bin", "pinned.bin", *MAIN_JOB, env=env)
    assert not list(cache.glob("*.winner"))

    assert "Tuned cpu for 41 channels" in plait("tune", "rec.ap.bin", env=env).stderr
    winners = {path: path.stat().st_ino for path in cache.glob("*.winner")}
    plait("run", "rec.ap.bin", "fast.bin", *MAIN_JOB, "--fast", env=env)
    assert winners and winners == {path: path.stat().st_ino for path in cache.glob("*.winner")}
    assert np.abs(plait.load("fast.bin") - plait.load("pinned.bin")).max() < 1e-3

    plait("run", "rec.ap.bin", "again.bin", *MAIN_JOB, env=env)
    np.testing.assert_array_equal(plait.load("again.bin"), plait.load("pinned.bin"))
    for name, pinned in ("again", True), ("fast", False):
        record = json.loads((plait.folder / f"{name}.bin.plait.json").read_text())
        assert record["run"]["pinned"] == pinned
