"""References and whitening against NumPy in float64, and the channels that they leave alone."""

import base64
import json

import numpy as np
import pytest
from scipy import signal

WIDTHS = [2, 3, 4, 7, 8, 9, 16, 17, 31, 32, 33, 64, 80, 81, 383, 384, 1537]


def awkward_frames(channels, seed=2):
    """Smooth, tied, skewed, split and flat frames, at many scales."""
    random = np.random.default_rng(seed)
    shape = (60, channels)
    kinds = [
        random.normal(0, 100, shape),
        random.normal(2000, 3, shape).round(),
        random.integers(0, 2, shape),
        random.standard_cauchy(shape),
        random.choice([-1, 1], shape) * 10 ** random.uniform(-8, 12, shape),
        random.choice([-1000, 1000], shape) + random.normal(0, 1, shape),
        np.full(shape, 7),
        np.zeros(shape),
    ]
    return np.vstack(kinds).astype(np.float32)


def mixed_noise(frames, channels, seed=3):
    random = np.random.default_rng(seed)
    mixing = np.eye(channels) + random.normal(0, 0.3 / np.sqrt(channels), (channels, channels))
    return (random.normal(0, 100, (frames, channels)) @ mixing).round().astype(np.int16)


def zca(frames):
    frames = frames.astype(np.float64)
    values, vectors = np.linalg.eigh(frames.T @ frames / len(frames))
    return vectors / np.sqrt(values + 1e-6 * values.mean()) @ vectors.T


def recorded_matrix(path):
    stage = json.loads(path.with_name(path.name + ".plait.json").read_text())["run"]["stages"][-1]
    matrix = stage["arrays"]["matrix"]
    return np.frombuffer(base64.b64decode(matrix["base64"]), "<f4").reshape(matrix["shape"])


@pytest.mark.parametrize("channels", WIDTHS)
def test_cmr_is_numpys_median_to_the_bit(plait, channels):
    frames = awkward_frames(channels)
    expected = frames - np.median(frames, axis=1, keepdims=True)
    np.testing.assert_array_equal(plait.process(frames, "cmr"), expected)


@pytest.mark.parametrize("channels", WIDTHS)
def test_car(plait, channels):
    frames = mixed_noise(200, channels) + np.int16(2000)
    expected = frames - frames.mean(axis=1, keepdims=True)
    assert np.abs(plait.process(frames, "car") - expected).max() < 2e-4


@pytest.mark.parametrize("channels", [1, 2, 3, 17, 130, 384])
def test_whiten_is_zca(plait, channels):
    frames = mixed_noise(10_000, channels)
    assert np.abs(plait.process(frames, "whiten") - frames @ zca(frames)).max() < 1e-4


def test_a_long_recording_is_fitted_from_evenly_spaced_windows(plait):
    frames = mixed_noise(500_003, 4)
    frames[250_000:] *= 3
    starts = np.arange(32) * (len(frames) - 4096) // 31
    windows = np.vstack([frames[start : start + 4096] for start in starts])
    output = plait.process(frames, "whiten", "--start", 100, "--stop", 200)
    assert np.abs(output - frames[100:200] @ zca(windows)).max() < 1e-5


def test_whitening_does_not_depend_on_the_unit(plait):
    frames = mixed_noise(5000, 5)
    volts = plait.process(frames, "whiten", more=",gain=1.95e-7")
    assert np.abs(volts - frames @ zca(frames)).max() < 1e-5


def test_flat_and_duplicate_channels_stay_finite_and_small(plait):
    frames = mixed_noise(5000, 6)
    frames[:, 1] = 0
    frames[:, 3] = frames[:, 4]
    assert np.abs(plait.process(frames, "whiten") - frames @ zca(frames)).max() < 1e-2
    assert not plait.process(frames * 0, "whiten").any()


def test_whitening_refuses_a_signal_whose_weights_would_vanish(plait):
    path, raw = plait.save(np.random.default_rng(0).normal(0, 500, (900, 3)).astype(np.int16))
    assert "too large to whiten" in plait.refuses("run", path, "out.bin", raw, "fir:1e15", "whiten")


@pytest.mark.parametrize("offsets", [[30, 0, 0, 0], [2000, -2000, 500, 0], [4e6, 1e6, -3e6, 2e6]])
def test_whitening_removes_offsets(plait, offsets):
    frames = mixed_noise(5000, 4) + np.float32(offsets)
    path, raw = plait.save(frames)
    plait("run", path, "a.bin", raw, "whiten")
    centred = frames - frames.mean(axis=0, dtype=np.float64)
    output = plait.load("a.bin")
    assert np.abs(output.mean(axis=0)).max() < 0.02
    assert np.abs(output - output.mean(axis=0) - centred @ zca(centred)).max() < 1e-3
    np.save(plait.folder / "w.npy", recorded_matrix(plait.folder / "a.bin"))
    plait("run", path, "b.bin", raw, "whiten:matrix=w.npy")
    assert plait.load("b.bin").tobytes() == output.tobytes()
    kept = plait.process(frames, "whiten:offsets=keep")
    assert np.abs(kept.mean(axis=0)).max() > 0.2


def test_whitened_integers_count_two_hundredths(plait):
    frames = mixed_noise(5000, 4)
    path, raw = plait.save(frames, more=",gain=0.195,unit=uV")
    plait("run", path, "out.bin", raw, "whiten")
    channel = plait.json("info", "out.bin")["channel_info"][0]
    assert (channel["gain"], channel["unit"]) == (1 / 200, "")
    assert np.abs(plait.load("out.bin") - frames @ zca(frames) * 200).max() < 0.51
    matrix = recorded_matrix(plait.folder / "out.bin")
    np.testing.assert_allclose(matrix, zca(frames * 0.195), atol=1e-7)


SAVERS = {
    "float64.npy": np.save,
    "float32.npy": lambda path, matrix: np.save(path, matrix.astype(np.float32)),
    "fortran.npy": lambda path, matrix: np.save(path, np.asfortranarray(matrix)),
    "spaces.txt": lambda path, matrix: np.savetxt(path, matrix, header="a comment"),
    "commas.csv": lambda path, matrix: np.savetxt(path, matrix, delimiter=","),
    "spreadsheet.csv": lambda path, matrix: path.write_text(
        "\ufeff" + "\r\n".join(";".join(map(str, row)).replace(".", ",") for row in matrix)
    ),
}


@pytest.mark.parametrize("name", SAVERS)
def test_a_given_matrix_multiplies_from_the_right(plait, name):
    frames = mixed_noise(100, 5)
    matrix = np.random.default_rng(4).normal(0, 0.01, (5, 5))
    SAVERS[name](plait.folder / name, matrix)
    assert np.abs(plait.process(frames, f"whiten:matrix={name}") - frames @ matrix).max() < 1e-5


@pytest.mark.parametrize(
    ("matrix", "words"),
    [
        (np.eye(4), "4 x 4, but the recording has 5"),
        (np.full((5, 5), np.nan), "nan in row 0"),
        (np.eye(5) * 1e20, "could overflow"),
        (np.ones(5), "1 x 5, but the recording has 5"),
        (np.eye(5, dtype=object), "a pickle is never loaded"),
        (b"1,2\n3\n", "line 2 has 1 values"),
        (b"1,x\n", "line 1: 'x'"),
        (b"", "no numbers"),
        (b"\x93NUMPY\x01\x00\xff\xff", "cut short"),
    ],
)
def test_a_bad_matrix_is_refused(plait, matrix, words):
    if isinstance(matrix, bytes):
        (plait.folder / "w.npy").write_bytes(matrix)
    else:
        np.save(plait.folder / "w.npy", matrix)
    path, raw = plait.save(mixed_noise(100, 5))
    assert words in plait.refuses("run", path, "out.bin", raw, "whiten:matrix=w.npy")


def test_the_sync_word_is_not_mixed_into_the_reference(plait):
    plait("synth", "rec.ap.bin", "--seconds", "0.1")
    frames = np.zeros((3000, 385), np.int16)
    frames[:, 384] = np.arange(3000) // 100 % 2 * 64
    frames[7, 384] = -32768
    frames.tofile(plait.folder / "rec.ap.bin")
    (plait.folder / "rec.ap.bin.plait.json").unlink()
    plait("run", "rec.ap.bin", "out.ap.bin", "highpass:300", "car")
    np.testing.assert_array_equal(plait.load("out.ap.bin"), frames)


def main_job(frames, info):
    channels = info["channel_info"]
    analogue = np.array([channel["kind"] != "digital" for channel in channels])
    spatial = analogue & np.array([channel["used"] for channel in channels])
    values = frames * np.where(analogue, [channel["gain"] for channel in channels], 1)
    sos = signal.butter(5, [300, 6000], "bandpass", fs=info["rate"], output="sos")
    values[:, analogue] = signal.sosfiltfilt(sos, values[:, analogue], axis=0)
    values[:, spatial] -= np.median(values[:, spatial], axis=1, keepdims=True)
    values[:, spatial] = values[:, spatial] @ zca(values[:, spatial])
    values[:, analogue & ~spatial] = 0
    return values


def check_main_job(plait):
    plait("run", "rec.ap.bin", "out.bin", "bandpass:300,6000", "cmr", "whiten", "--dtype=float32")
    info = plait.json("info", "rec.ap.bin")
    assert np.abs(plait.load("out.bin") - main_job(plait.load("rec.ap.bin"), info)).max() < 1e-3


def test_the_main_job_on_a_made_up_probe(plait):
    plait("synth", "rec.ap.bin", "--seconds", "0.5")
    check_main_job(plait)


def test_the_main_job_on_real_probe_samples(plait, data):
    samples = next((data / "openephys/np_with_sync_v0.6").rglob("continuous.dat"))
    meta = data / "spikeglx/ibl/sample3B_g0_t0.imec1.ap.meta"
    (plait.folder / "rec.ap.bin").write_bytes(samples.read_bytes())
    (plait.folder / "rec.ap.meta").write_bytes(meta.read_bytes())
    assert not plait.json("info", "rec.ap.bin")["channel_info"][191]["used"]
    check_main_job(plait)
