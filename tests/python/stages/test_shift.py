"""The correction of ADC shifts, against exact delays, SpikeInterface and ibl-neuropixel."""

import re

import numpy as np
import pytest
from scipy import signal

INSIDE = slice(40, -40)


def shifts_of(plait, path):
    return np.array([each["shift"] for each in plait.json("info", path)["channel_info"]])


def sines(shifts, frames=400, cycles=0.1):
    return 1000 * np.sin(2 * np.pi * cycles * (np.arange(frames)[:, None] + shifts))


def shift(plait, frames, shifts):
    np.save(plait.folder / "shifts.npy", shifts)
    return plait.process(frames.astype(np.float32), "shift:shifts=shifts.npy")


@pytest.fixture
def probe(plait):
    plait("synth", "in.ap.bin", "--channels=32", "--seconds=0.02")
    return "in.ap.bin"


@pytest.mark.parametrize("cycles", [0.001, 0.1, 0.4])
def test_given_shifts_are_true_delays(plait, cycles):
    shifts = np.array([0, 1 / 13, 0.5, 15 / 16, 1, 2.25, -0.3, -16, 16])
    got = shift(plait, sines(shifts, cycles=cycles), shifts)
    assert np.abs(got - sines(0, cycles=cycles))[INSIDE].max() < 0.05


@pytest.mark.parametrize("frames", [1, 100])
def test_an_offset_stays_flat_to_the_ends(plait, frames):
    assert np.abs(shift(plait, np.full((frames, 2), 2000), [0.4, 0]) - 2000).max() < 0.001


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [("Noise_g0_t0.imec0.ap", 22, 11 / 13), ("NP2_2013_subset_channels.imec0.ap", 36, 4 / 16)],
)
def test_the_shifts_of_real_probes(plait, data, name, column, expected):
    meta = next(data.rglob(name + ".meta")).read_bytes()
    (plait.folder / "in.ap.meta").write_bytes(meta)
    channels = int(meta.split(b"nSavedChans=")[1].split()[0])
    np.zeros((400, channels), np.int16).tofile(plait.folder / "in.ap.bin")
    shifts = shifts_of(plait, "in.ap.bin")
    assert shifts[column] == pytest.approx(expected)
    stored = (30 * sines(shifts)).round().astype(np.int16)
    stored.tofile(plait.folder / "in.ap.bin")
    plait("run", "in.ap.bin", "out.dat", "shift", "--dtype=float32")
    got, gain = plait.load("out.dat"), plait.json("info", "in.ap.bin")["channel_info"][0]["gain"]
    assert np.ptp(got[INSIDE, :-1] / gain / 30, axis=1).max() < 0.1
    assert np.array_equal(got[:, -1], stored[:, -1])


def test_against_the_peers(plait):
    from ibldsp.fourier import fshift
    from spikeinterface.core import NumpyRecording
    from spikeinterface.preprocessing import phase_shift

    shifts = np.arange(12) / 13
    white = np.random.default_rng(1).normal(0, 100, (6000, 12))
    frames = signal.sosfilt(signal.butter(8, 9000, fs=30000, output="sos"), white, axis=0)
    got = shift(plait, frames, shifts)
    lazy = phase_shift(NumpyRecording(frames, 30000), inter_sample_shift=shifts)
    for expected in lazy.get_traces(), fshift(frames, shifts, axis=0):
        assert np.abs(got - expected)[1500:-1500].max() < 0.05


def test_shifts_are_applied_once(plait, probe):
    assert "shift:" not in plait("run", probe, "once.ap.bin", "shift").stderr
    assert shifts_of(plait, probe).any() and not shifts_of(plait, "once.ap.bin").any()
    once = plait.load("once.ap.bin")
    assert "already" in plait("run", probe, "both.ap.bin", "shift", "shift").stderr
    assert "already" in plait("run", "once.ap.bin", "twice.ap.bin", "shift").stderr
    (plait.folder / "once.ap.bin.plait.json").unlink()
    assert "already" in plait("run", "once.ap.bin", "again.ap.bin", "shift").stderr
    for name in "both", "twice", "again":
        assert np.array_equal(plait.load(f"{name}.ap.bin"), once)

    given = "shift:shifts=" + ",".join(["1"] * 33)
    assert "again=yes" in plait.refuses("run", "once.ap.bin", "late.ap.bin", given)
    plait("run", "once.ap.bin", "late.ap.bin", f"{given},again=yes")
    assert np.array_equal(plait.load("late.ap.bin")[1:, :-1], once[:-1, :-1])


def test_a_record_that_kept_applied_shifts(plait, probe):
    """Release 0.1.0 left CatGT's output with its shifts, and its `shift` applied them again."""
    record = plait.folder / f"{probe}.plait.json"
    record.write_text(record.read_text().replace('shifted": false', 'shifted": true'))
    plait("run", probe, "same.ap.bin", "shift")
    assert np.array_equal(plait.load("same.ap.bin"), plait.load(probe))

    plait("run", probe, "old.ap.bin", "shift:again=yes")
    assert not np.array_equal(plait.load("old.ap.bin"), plait.load(probe))
    record = plait.folder / "old.ap.bin.plait.json"
    text, count = re.subn(r'\s*"again": "yes",|,\s*"again": "yes"', "", record.read_text())
    record.write_text(text)
    plait("replay", record, "new.ap.bin")
    assert count == 1 and np.array_equal(plait.load("new.ap.bin"), plait.load("old.ap.bin"))


def test_a_preset_keeps_the_channels_of_catgt_in_step(plait, data):
    (plait.folder / "in.ap.meta").write_bytes(next(data.rglob("*catgt.ap.meta")).read_bytes())
    sines(np.zeros(385), 3000).round().astype(np.int16).tofile(plait.folder / "in.ap.bin")
    plait("run", "in.ap.bin", "out.dat", "--preset=spikes", "--dtype=float32")
    assert np.abs(plait.load("out.dat")[:, :191]).max() < 0.5


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        ("shift", "give shift:shifts=FILE"),
        ("shift:shifts=0,0.5,0", "a row or a column of 2"),
        ("shift:shifts=0,17", "the limit is 16"),
    ],
)
def test_refusals(plait, stage, words):
    assert words in plait.refuses("run", *plait.save(np.zeros((9, 2), np.int16)), "out.dat", stage)
