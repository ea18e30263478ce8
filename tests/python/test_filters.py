"""Recursive filters against SciPy in float64, over every sample."""

import numpy as np
import pytest
from scipy import signal

TOLERANCE = 0.01  # counts


def noise(frames, channels=3, offset=2000, seed=1):
    values = np.random.default_rng(seed).normal(offset, 100, (frames, channels))
    return values.round().astype(np.int16)


def reference(frames, stage, rate=30000):
    name, items = stage.split(":")
    values = [float(item) for item in items.split(",") if "=" not in item]
    named = dict(item.split("=") for item in items.split(",") if "=" in item)
    if name == "notch":
        sos = np.hstack(signal.iirnotch(values[0], float(named.get("q", 30)), fs=rate))[None]
    else:
        corners = values if len(values) == 2 else values[0]
        sos = signal.butter(int(named.get("order", 5)), corners, name, fs=rate, output="sos")
    frames = frames.astype(np.float64)
    if named.get("phase") == "causal":
        return signal.sosfilt(sos, frames, axis=0)
    try:
        return signal.sosfiltfilt(sos, frames, axis=0)
    except ValueError:  # shorter than the default padding
        return signal.sosfiltfilt(sos, frames, axis=0, padlen=len(frames) - 1)


def error(plait, frames, stages, *words, rate=30000):
    expected = frames
    for stage in stages.split():
        expected = reference(expected, stage, rate)
    return np.abs(plait.process(frames, *stages.split(), *words, rate=rate) - expected).max()


@pytest.mark.parametrize("phase", ["zero", "causal"])
@pytest.mark.parametrize(
    "stage",
    [
        "bandpass:300,6000",
        "bandpass:0.5,300",
        "bandpass:1,300",
        "bandpass:5,200",
        "bandpass:8,12",
        "bandpass:14000,14700",
        "highpass:300",
        "highpass:0.5",
        "highpass:0.1,order=2",
        "highpass:14000",
        "lowpass:300",
        "lowpass:1",
        "lowpass:7500",
        "lowpass:14900",
        "bandstop:45,55",
        "bandstop:300,6000",
        "bandstop:0.5,300",
        "bandstop:1,14000",
        "notch:50",
        "notch:3000,q=5",
        "notch:60,q=200",
    ],
)
def test_bands(plait, stage, phase):
    assert error(plait, noise(300_000), f"{stage},phase={phase}") < TOLERANCE


@pytest.mark.parametrize("order", [1, 2, 3, 4, 6, 7, 11, 16])
@pytest.mark.parametrize(
    "stage",
    ["lowpass:1000", "highpass:300", "bandpass:300,6000", "bandstop:900,1100", "bandstop:300,6000"],
)
def test_orders(plait, stage, order):
    assert error(plait, noise(20_000), f"{stage},order={order}") < TOLERANCE


@pytest.mark.parametrize("frames", [1, 2, 3, 33, 34, 35, 255, 256, 257, 270, 513, 2049])
@pytest.mark.parametrize("stage", ["bandpass:300,6000", "lowpass:20", "highpass:300,phase=causal"])
def test_lengths_around_the_padding_and_the_blocks(plait, stage, frames):
    assert error(plait, noise(frames), stage) < TOLERANCE


@pytest.mark.parametrize(
    "stages",
    [
        "bandpass:0.5,300",
        "highpass:0.5 lowpass:300",
        "lowpass:300 highpass:0.5",
        "highpass:1 notch:50 notch:100,phase=causal lowpass:40",
    ],
)
def test_recordings_longer_than_the_reach(plait, stages):
    assert error(plait, noise(1_500_000, 2), stages, "--chunk", 20_000) < TOLERANCE


@pytest.mark.parametrize("chunk", [3000, 30_000, 210_000])
def test_chunks_leave_no_seams(plait, chunk):
    assert error(plait, noise(300_000, offset=0), "bandpass:5,200", "--chunk", chunk) < TOLERANCE


@pytest.mark.parametrize("channels", [1, 15, 16, 17, 129, 385])
def test_widths(plait, channels):
    assert error(plait, noise(3000, channels), "bandpass:300,6000") < TOLERANCE


@pytest.mark.parametrize(
    ("stage", "warned"),
    [
        ("lowpass:14990", True),
        ("notch:14990", True),
        ("bandpass:0.5,300", False),
        ("bandpass:300,6000,order=16", False),
        ("highpass:0.1", False),
    ],
)
def test_a_filter_that_misses_the_tolerance_says_so(plait, stage, warned):
    frames = noise(100_000)
    path, raw = plait.save(frames)
    done = plait("run", path, "out.bin", raw, stage, "--dtype=float32")
    assert ("less exact than usual" in done.stderr) == warned
    assert (np.abs(plait.load("out.bin") - reference(frames, stage)).max() > TOLERANCE) == warned


def test_the_extension_does_not_overflow_the_stored_type(plait):
    frames = np.zeros((1000, 1), np.int16)
    frames[0] = 20000
    assert error(plait, frames, "bandpass:300,6000") < TOLERANCE


def test_a_fractional_rate_is_used_exactly(plait):
    assert error(plait, noise(50_000), "notch:1000,q=100", rate=30000.12) < TOLERANCE


@pytest.mark.parametrize("stage", ["bandpass:300,6000", "lowpass:3000", "notch:3000,q=1"])
def test_silence_after_an_impulse_is_exactly_zero(plait, stage):
    frames = np.zeros((20_000, 2), np.int16)
    frames[100, 0] = 30000
    output = plait.process(frames, stage)
    assert np.abs(output - reference(frames, stage)).max() < TOLERANCE
    assert not output[5000:].view(np.uint32).any() and not output[:, 1].view(np.uint32).any()


@pytest.mark.parametrize(
    "stage", ["bandpass:300,6000", "bandpass:0.5,300", "highpass:300,phase=causal", "notch:50"]
)
def test_a_real_tetrode(plait, data, stage):
    frames = np.fromfile(data / "raw/locust/locust_trial_01.raw", np.int16).reshape(-1, 4)
    assert error(plait, frames, stage, rate=15000) < TOLERANCE
