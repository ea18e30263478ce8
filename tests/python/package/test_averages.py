"""Spectrograms and averages around events, against SciPy and MNE."""

import io

import numpy as np
import pytest
from scipy import signal

import plait


def noise(frames, channels, offset=0):
    values = np.random.default_rng(3).normal(offset, 20, (frames, channels))
    return values.astype(np.float32)


@pytest.mark.parametrize(("length", "overlap"), [(256, 128), (100, 0), (75, 70)])
def test_a_spectrogram_is_scipys(length, overlap):
    frames = noise(1500, 3, offset=100)
    hertz, seconds, power = signal.spectrogram(frames.T.astype(float), 250, "hann", length, overlap)
    recording = plait.from_numpy(frames, 250)
    found = recording.spectrogram(length, noverlap=overlap)
    np.testing.assert_allclose(found[0], hertz)
    np.testing.assert_allclose(found[1], seconds)
    np.testing.assert_allclose(found[2], power.T, atol=1e-5 * power.mean(), rtol=1e-4)
    averaged = [power.T[start : start + 4].mean(axis=0) for start in range(0, len(seconds), 4)]
    found = recording.spectrogram(length, noverlap=overlap, average=4)
    np.testing.assert_allclose(found[2], averaged, rtol=1e-4)


def test_spectrogram_files_do_not_depend_on_the_chunk(command):
    frames = noise(1500, 2)
    path, raw = command.save(frames, 250)
    command("spectrogram", path, "power.npy", raw, "--average=3", "--chunk=77")
    table = command("spectrogram", path, "-", raw, "--average=3").stdout
    hertz, seconds, power = plait.from_numpy(frames, 250).spectrogram(average=3)
    records = np.load(command.folder / "power.npy")
    np.testing.assert_array_equal(records["power"], power)
    np.testing.assert_array_equal(records["seconds"], seconds)
    np.testing.assert_allclose(records["Hz"][-1], hertz)
    rows = np.loadtxt(io.StringIO(table), delimiter=",", skiprows=1)
    np.testing.assert_allclose(rows[:, 2:], power.reshape(-1, 2), rtol=1e-6)


def test_averages_go_by_kind_and_leave_out_the_ends():
    frames = noise(2000, 3, offset=40)
    samples = np.array([5, 300, 310, 310, 900, 1500, 1990])
    events = {"sample": samples, "value": [1, 2, 2, 1, 1, 2, 2]}
    recording = plait.from_numpy(frames, 100)
    with pytest.warns(Warning, match="leaves out 2 of 7"):
        found = recording.average(events, keep_baseline=True)
    assert [(each.value, each.count) for each in found] == [(1, 2), (2, 3)]
    for each, own in zip(found, ([310, 900], [300, 310, 1500]), strict=True):
        expected = np.mean([frames[at - 20 : at + 51].astype(float) for at in own], axis=0)
        np.testing.assert_allclose(each.mean, expected)
    assert recording.average(events, before=0, after=0, pool=True)[0].count == 7


def test_a_public_file_averages_as_in_mne(command, data):
    mne = pytest.importorskip("mne")
    path = data / "edf/mne/test_bdf_stim_channel.bdf"
    raw = mne.io.read_raw_bdf(path, preload=True, verbose="error")
    epochs = mne.Epochs(
        raw, mne.find_events(raw, shortest_event=1, verbose="error"), verbose="error"
    )
    found = command.json("average", path, "--chunk=100")
    np.testing.assert_allclose(found["seconds"], epochs.times, atol=1e-9)
    assert [each["value"] for each in found["averages"]] == sorted(epochs.event_id.values())
    for each in found["averages"]:
        evoked = epochs[str(int(each["value"]))].average()
        assert each["count"] == evoked.nave
        np.testing.assert_allclose(
            np.array(each["mean"], float)[:, :3], evoked.data.T * 1e6, atol=0.01
        )
