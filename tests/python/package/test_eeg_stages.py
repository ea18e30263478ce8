"""Harmonic notches, envelopes and z-scores, against SciPy in float64."""

import numpy as np
import pytest
from scipy import signal, stats

import plait


def noise(frames, channels, offset=0):
    values = np.random.default_rng(3).normal(offset, 20, (frames, channels))
    return values.astype(np.float32)


@pytest.mark.parametrize(("rate", "kept"), [(250, 2), (1000, 9)])
def test_a_notch_stops_at_nyquist(rate, kept):
    frames = noise(4000, 3)
    notches = [signal.iirnotch(50 * k, 30 * k, fs=rate) for k in range(1, kept + 1)]
    expected = signal.sosfiltfilt([np.r_[b, a] for b, a in notches], frames.astype(float), axis=0)
    found = plait.from_numpy(frames, rate).notch(50, harmonics=100)[:]
    np.testing.assert_allclose(found, expected, atol=2e-3)


@pytest.mark.parametrize("channels", [1, 3, 19])
@pytest.mark.parametrize("low", [None, 4])
def test_an_envelope_is_that_of_the_mirrored_signal(channels, low):
    phases = np.pi * np.outer(np.arange(3000) + 0.5, np.arange(100, 2900, 37)) / 3000
    frames = (np.cos(phases) @ noise(phases.shape[1], channels) + 30).astype(np.float32)
    expected = np.abs(signal.hilbert(np.r_[frames, frames[::-1]].astype(float), axis=0))[:3000]
    envelope = plait.from_numpy(frames, 250).envelope(low=low)
    np.testing.assert_allclose(envelope[:], expected, atol=1e-4 * expected.max())
    np.testing.assert_array_equal(envelope[1234:1301], envelope[:][1234:1301])


def test_zscores_are_fitted_to_all_samples_and_replay(command):
    frames = noise(140_000, 3, offset=5000)
    frames[:, 2] = 0.1
    path, raw = command.save(frames, 250)
    command("run", path, "z.npy", raw, "zscore")
    command("replay", "z.npy", "again.npy")
    found = np.load(command.folder / "z.npy")
    np.testing.assert_allclose(found[:, :2], stats.zscore(frames[:, :2].astype(float)), atol=2e-5)
    assert not found[:, 2].any()
    np.testing.assert_array_equal(np.load(command.folder / "again.npy"), found)
