"""Resampling onto another clock, against signals that are known at every true time."""

import json

import numpy as np
import pytest
from pipeline.test_align import write_open_ephys

RAW = "channels=3,rate=30000,dtype=float32"
STEP = 1.0001  # of the new clock's seconds, for each of the input's


def tones(seconds, rate):
    """A slow tone, one at 0.79 of the Nyquist frequency, and a constant."""
    waves = [np.sin(2 * np.pi * share * rate / 2 * seconds) for share in (0.01, 0.79)]
    return np.stack([*waves, np.full(len(seconds), 1234.5)], axis=1)


def segments(plait, path):
    return plait.json("info", path)["segments"]


@pytest.mark.parametrize("rate", [30000.37, 25000, 44100, 2500])
def test_tones_are_sampled_at_the_new_instants(plait, rate):
    lower, count = min(rate, 30000), int(1.4 * rate)
    tones(np.arange(45000) / 30000, lower).astype(np.float32).tofile(plait.folder / "in.raw")
    stage = f"clock:0,-0.02,1,{STEP - 0.02},rate={rate},segments={count},77"
    plait("run", "in.raw", "out.npy", stage, "--raw", RAW)
    got = np.load(plait.folder / "out.npy")
    assert abs(got - tones((np.arange(count) / rate + 0.02) / STEP, lower)).max() < 1e-4
    assert np.all(got[:, 2] == 1234.5)


def test_a_lower_rate_has_no_aliases(plait):
    tones(np.arange(30000) / 30000, 2500 * 1.01 / 0.79).astype(np.float32).tofile(
        plait.folder / "in.raw"
    )
    plait("run", "in.raw", "out.npy", "clock:0,0,1,1,rate=2500,segments=2500,0", "--raw", RAW)
    assert abs(np.load(plait.folder / "out.npy")[50:-50, 1]).max() < 1e-4


@pytest.mark.parametrize("slope", [0.995, 1.005])
def test_pulses_of_one_sample_are_all_kept(plait, slope):
    frames = np.zeros((60000, 2), np.int16)
    rises = np.arange(500, 59000, 7)
    frames[rises, 1] = 1
    frames.tofile(plait.folder / "in.raw")
    raw = "--raw", "channels=2,rate=30000,dtype=int16", "--kind", "digital=1"
    plait("run", "in.raw", "out.npy", f"clock:0,0,1,{slope}", *raw)
    found = np.flatnonzero(np.diff(np.load(plait.folder / "out.npy")[:, 1]) > 0) + 1
    assert len(found) == len(rises) and abs(found - rises * slope).max() <= 1


@pytest.fixture
def truth(plait):
    return plait.json("synth", "s_g0", "--session", "--channels", 4, "--seconds", 8)


def true_times(stream):
    first, *_, last = stream["files"]
    numbers = np.arange(first["first_sample"], last["first_sample"] + last["samples"])
    return stream["start"] + numbers / stream["true_rate"]


def load(plait, path, *more):
    plait("run", path, "loaded.npy", "--force", *more)
    return np.load(plait.folder / "loaded.npy")


def rises(frames, bit):
    return np.flatnonzero(np.diff(frames[:, -1].astype(int) >> bit & 1) > 0) + 1


def test_a_session_becomes_sample_aligned(plait, truth):
    plait("run", "s_g0", "imec0.zarr", "--stream", "imec0.ap")
    for name in ("imec1.ap", "nidq"):
        done = plait("run", "s_g0", f"{name}.zarr", "--stream", name, "--clock", "imec0.ap")
        assert "clock:" not in done.stderr
        assert segments(plait, f"{name}.zarr") == segments(plait, "imec0.zarr")
    first, second, card = (load(plait, f"{name}.zarr") for name in ("imec0", "imec1.ap", "nidq"))
    for found in (rises(second, 6), rises(card, 3)):
        assert abs(found - rises(first, 6)).max() <= 1
    phase = 1 - 2 * (true_times(truth["streams"]["imec0.ap"]) * 8 % 1)
    wave = 4 * phase * (1 - abs(phase))
    volts = load(plait, "nidq.zarr", "--dtype", "float32")[:, 1]
    # Each clock sees every edge at one phase, so up to half a sample of each stays unknown. The
    # wave moves by up to 64 V/s, and 1.3% of the frames are fills.
    assert np.quantile(abs(volts - wave), 0.98) < 64 * (0.5 / 30000 + 0.5 / 25000)


def test_a_changed_rate_is_changed_alike(plait, truth):
    plait("run", "s_g0", "a.zarr", "decimate:12", "--stream", "imec0.ap")
    plait("run", "s_g0", "b.zarr", "decimate:10", "--stream", "nidq", "--clock", "imec0.ap")
    assert segments(plait, "a.zarr") == segments(plait, "b.zarr")
    first, card = load(plait, "a.zarr"), load(plait, "b.zarr")
    assert abs(rises(card, 3) - rises(first, 6)).max() <= 1


def test_gaps_of_one_stream_alone(plait, truth):
    """The first file of imec0 is given a gap, which imec1 does not have."""
    first, second = (
        f"s_g0/{truth['streams'][name]['files'][0]['path']}" for name in ("imec0.ap", "imec1.ap")
    )
    plait("run", first, "a.ap.bin", "--stop", "1.2s")
    plait("run", first, "b.ap.bin", "--start", "1.5s")
    plait("run", "a.ap.bin", "gap.zarr", "--then", "b.ap.bin")
    plait("run", second, "whole.zarr", "--clock", first)
    assert "300 ms of the input" in plait("run", second, "cut.zarr", "--clock", "gap.zarr").stderr
    assert segments(plait, "cut.zarr") == segments(plait, "gap.zarr")
    difference = load(plait, "cut.zarr") - load(plait, "whole.zarr")
    assert abs(np.delete(difference, np.s_[36000:45000], 0)).max() <= 1

    assert "300 ms of the output" in plait("run", "gap.zarr", "held.npy", "--clock", first).stderr
    held, original = np.load(plait.folder / "held.npy"), load(plait, first)
    assert np.array_equal(*(np.delete(each, np.s_[36000:45000], 0) for each in (held, original)))


def test_the_bytes_are_the_same_for_any_chunk_and_range_and_in_a_replay(plait, truth):
    words = "mute", "highpass:300", "whiten", "--stream", "imec1.ap", "--clock", "nidq"
    words += "--dtype", "float32"
    plait("run", "s_g0", "whole.npy", *words)
    plait("run", "s_g0", "chunked.npy", *words, "--chunk", 777, "--report", "report.html")
    plait("run", "s_g0", "part.npy", *words, "--start", "1.9s", "--stop", "3s")
    whole, chunked, part = (
        np.load(plait.folder / f"{name}.npy") for name in ("whole", "chunked", "part")
    )
    output = json.loads((plait.folder / "part.npy.plait.json").read_text())["run"]["output"]
    assert whole.tobytes() == chunked.tobytes()
    assert whole[output["start"] : output["stop"]].tobytes() == part.tobytes()
    assert len(part) == pytest.approx(1.1 * 25000, abs=10)
    for path in (plait.folder / "s_g0").glob("*nidq*"):
        path.unlink()
    for name in ("whole", "part"):
        plait("replay", f"{name}.npy", "again.npy", "--force")
        assert (plait.folder / "again.npy").read_bytes() == (
            plait.folder / f"{name}.npy"
        ).read_bytes()


def test_open_ephys_streams_go_onto_their_timestamps(plait):
    write_open_ephys(plait.folder / "oe", [("A", 30000, 29997.17, 700.00001)])
    plait("run", "oe", "out.npy", "--clock", "timestamps", "--dtype", "float32")
    got = np.load(plait.folder / "out.npy")[:, 0]
    assert segments(plait, "out.npy")[0]["first_sample"] == 700 * 30000
    assert len(got) == pytest.approx(120000 * 30000 / 29997.17, abs=1)
    assert abs(got - 3000 * np.sin(2 * np.pi * 50 * np.arange(len(got)) / 30000))[20:-20].max() < 1


@pytest.mark.parametrize(
    ("stages", "cause"),
    [
        ("clock:0,0", "two pairs"),
        ("clock:0,0,1,2", "agree to 1%"),
        ("clock:0,50,1,51", "no time in common"),
        ("clock:0,0,1,1,rate=100,segments=9,0", "times apart"),
        ("clock:0,0,1,1 clock:0,0,1,1", "only once"),
        ("clock:0,0,1,1 mute:level=100", "before the stage clock"),
    ],
)
def test_refusals(plait, stages, cause):
    np.zeros((3000, 3), np.float32).tofile(plait.folder / "in.raw")
    assert cause in plait.refuses("run", "in.raw", "out.npy", *stages.split(), "--raw", RAW)
