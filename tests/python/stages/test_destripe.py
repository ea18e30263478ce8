"""Destriping against its definition in float64, and against the peers that it follows."""

import numpy as np
import pytest
from scipy import signal


def striped(frames, channels, seed=5):
    """Noise of uneven and changing loudness, under stripes that vary slowly along the probe."""
    random = np.random.default_rng(seed)
    loudness = random.uniform(5, 20, channels) * (1.5 + np.sin(np.arange(frames) / 900))[:, None]
    stripes = random.normal(0, 30, (frames, 1)) * (1 + np.linspace(0, 0.5, channels))
    return (random.normal(0, 1, (frames, channels)) * loudness + stripes).astype(np.float32)


def probe(plait, depths, shanks=None):
    rows = zip(depths, np.zeros(len(depths), int) if shanks is None else shanks, strict=True)
    lines = "".join(f"{250 * shank},{depth},{shank}\n" for depth, shank in rows)
    (plait.folder / "probe.csv").write_text("x,y,shank\n" + lines)
    return "--probe=probe.csv"


def destripe(frames, taps=3001, cutoff=0.01, order=3, mirror=60):
    """Of one shank in depth order."""
    frames = frames.astype(np.float64)
    window = np.hanning(taps) / np.hanning(taps).sum()
    envelope = signal.fftconvolve(np.abs(frames), window[:, None], "same", axes=0)
    mirror = min(mirror, frames.shape[1])
    padded = np.pad(frames / np.maximum(envelope, 1e-17), ((0, 0), (mirror, mirror)), "symmetric")
    sections = signal.butter(order, cutoff, "highpass", output="sos")
    return signal.sosfiltfilt(sections, padded, axis=1)[:, mirror:-mirror] * envelope


def share(got, expected):
    return np.sqrt(np.mean((got - expected) ** 2) / np.mean(expected**2))


@pytest.mark.parametrize(
    ("stage", "options"),
    [
        ("destripe", {}),
        (
            "destripe:window_seconds=0.02,cutoff=0.1,order=2,mirror=9",
            {"taps": 601, "cutoff": 0.1, "order": 2, "mirror": 9},
        ),
    ],
)
def test_it_is_its_definition(plait, stage, options):
    frames = striped(9001, 70)
    got = plait.process(frames, stage, probe(plait, 20 * np.arange(70)))
    assert share(got, destripe(frames, **options)) < 1e-3
    assert got.std() < 0.7 * frames.std()


def test_each_shank_goes_alone_in_depth_order_without_the_skipped(plait):
    frames = striped(4000, 50)
    depths, shanks = np.random.default_rng(1).permutation(50) * 15, np.arange(50) % 2
    got = plait.process(frames, "destripe:skip=4,7", probe(plait, depths, shanks))
    for shank in 0, 1:
        columns = [i for i in np.argsort(depths) if shanks[i] == shank and i not in (4, 7)]
        assert share(got[:, columns], destripe(frames[:, columns])) < 1e-3
    np.testing.assert_allclose(got[:, [4, 7]], frames[:, [4, 7]], rtol=1e-6)


def test_channels_outside_the_brain_are_skipped(plait):
    frames, given = striped(1000, 9), probe(plait, np.arange(9))
    labelled = plait.process(
        frames, "bad_channels:keep,labels=0,0,0,0,0,0,0,3,3", "destripe", given
    )
    assert np.array_equal(labelled, plait.process(frames, "destripe:skip=7-8", given))


def test_they_are_skipped_after_a_selection_too(plait):
    path, *words = *plait.save(striped(1000, 9)), probe(plait, np.arange(9))
    labels, chosen = "bad_channels:keep,labels=0,0,0,0,0,0,0,3,3", "select:8,1-7"
    plait("run", path, "a.bin", *words, "drop:0", "select:7,0-6", "destripe:skip=0,7")
    plait("run", path, "b.bin", *words, labels, chosen, "destripe")
    assert np.array_equal(plait.load("a.bin"), plait.load("b.bin"))


def test_against_the_peers(plait):
    import ibldsp.voltage
    import spikeinterface.core as si
    from spikeinterface.preprocessing import highpass_spatial_filter

    frames = striped(18000, 96)
    depths = 20.0 * np.arange(96)
    got = plait.process(frames, "destripe", probe(plait, depths))
    assert share(got, ibldsp.voltage.kfilt(frames.T.astype(np.float64)).T) < 1e-3
    recording = si.NumpyRecording(frames, 30000)
    recording.set_dummy_probe_from_locations(np.column_stack([0 * depths, depths]))
    assert share(got, highpass_spatial_filter(recording).get_traces()) < 1e-3


@pytest.mark.parametrize("shape", [(1, 1), (3, 2), (500, 1), (500, 5)])
def test_awkward_data_stays_finite(plait, shape):
    frames = striped(*shape)
    frames[:, -1] = 0
    got = plait.process(frames, "destripe:isolated=allow", probe(plait, np.arange(shape[1])))
    assert np.isfinite(got).all() and not got[:, -1].any()
    assert np.abs(got).max() <= 4 * np.abs(frames).max()


def test_offsets_do_not_hide_the_stripes(plait):
    frames = striped(8000, 20)
    offsets = np.random.default_rng(0).normal(0, 300, 20).astype(np.float32)
    got = plait.process(frames + offsets, "destripe:skip=0", probe(plait, np.arange(20)))
    assert share(got[:, 1:], destripe((frames - frames.mean(axis=0))[:, 1:])) < 1e-3
    assert np.allclose(got[:, 0], (frames + offsets)[:, 0], rtol=1e-6)
    assert plait.json("replay", "input0.dat", "again.dat")["identical"]


def test_refusals(plait):
    path, raw = plait.save(striped(100, 4))
    assert "--probe" in plait.refuses("run", path, "out.bin", raw, "destripe")
    given = probe(plait, np.arange(4))
    for options, words in (
        ("cutoff=1", "below 1"),
        ("window_seconds=100", "from 4"),
        ("skip=9", "9"),
    ):
        assert words in plait.refuses("run", path, "out.bin", raw, given, f"destripe:{options}")
