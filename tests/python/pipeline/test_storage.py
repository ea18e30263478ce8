"""With no dtype, storing neither clips a result nor rounds it coarsely."""

import json
import subprocess

import numpy as np
import pytest
import soundfile
from conftest import Plait


def physical(plait, path):
    """The values of any output, by way of an exact conversion."""
    plait("run", path, "physical.npy", "--dtype", "float64", "--force")
    return np.load(plait.folder / "physical.npy")


def rounding(plait, given, output, *stages):
    """Runs with and without float32, and returns each channel's error as a share of its signal."""
    plait("run", *given[:1], "exact.npy", *given[1:], *stages, "--dtype", "float32", "--force")
    summary = plait.json("run", *given[:1], output, *given[1:], *stages)
    assert summary["clipped"] == 0
    exact = np.load(plait.folder / "exact.npy").astype(float)
    lively = exact.std(axis=0) > 0
    assert lively.any()
    return (physical(plait, output) - exact).std(axis=0)[lively] / exact.std(axis=0)[lively]


def facts(plait, path):
    info = plait.json("info", path)
    return info["dtype"], [channel["gain"] for channel in info["channel_info"]]


def noise(deviation, frames=20_000, channels=4):
    return np.random.default_rng(1).normal(0, deviation, (frames, channels)).round().astype("int16")


@pytest.mark.parametrize(
    ("output", "dtype"),
    [("out.dat", "int16"), ("out.npy", "float32"), ("out.si", "float32"), ("out.zarr", "float32")],
)
@pytest.mark.parametrize(
    ("name", "stages"),
    [("test_edf_stim_channel.edf", ["--preset=eeg"]), ("test.edf", ["bandpass:30,45"])],
)
def test_public_eeg_is_stored_within_one_percent(plait, data, name, stages, output, dtype):
    assert rounding(plait, [data / "edf/mne" / name], output, *stages).max() < 0.01
    assert facts(plait, output)[0] == dtype


def test_a_probe_keeps_its_gain_down_to_two_counts(plait):
    given = plait.save(noise(5))
    plait("run", given[0], "default.dat", given[1], "highpass:300")
    plait("run", given[0], "asked.dat", given[1], "highpass:300", "--dtype", "int16")
    assert facts(plait, "default.dat") == ("int16", [1] * 4)
    assert np.array_equal(plait.load("default.dat"), plait.load("asked.dat"))


@pytest.mark.parametrize(
    "stages", [["bandpass:150,250"], ["decimate:4"], ["scale:1e-6"], ["scale:5000"], ["square"]]
)
def test_a_probe_gets_one_new_gain_for_all_channels(plait, stages):
    given = plait.save(
        noise(5) * np.array([1, 1, 2, 3], "int16") * (30 if "square" in stages else 1)
    )
    assert rounding(plait, given, "out.dat", *stages).max() < 0.01
    dtype, gains = facts(plait, "out.dat")
    assert dtype == "int16" and len(set(gains)) == 1 and gains[0] != 1


def test_the_new_gain_of_a_real_probe_reaches_spikeinterface(plait, data):
    from spikeinterface.extractors import read_spikeglx

    (plait.folder / "out").mkdir()
    given = data / "spikeglx/spikewrap/run-001_g0_t0.imec0.ap.bin"
    output = "out/run_g0_t0.imec0.ap.bin"
    assert rounding(plait, [given], output, "bandpass:150,250", "scale:0.1").max() < 0.01
    theirs = read_spikeglx(plait.folder / "out", stream_id="imec0.ap").get_traces(return_in_uV=True)
    exact = np.load(plait.folder / "exact.npy")[:, :384]
    assert ((theirs - exact).std(axis=0) / exact.std(axis=0)).max() < 0.01


@pytest.mark.parametrize("dtype", ["int16", "uint16"])
def test_channels_that_no_one_gain_serves_get_their_own(plait, dtype):
    frames = noise([3, 5000, 3], channels=3) + np.array([0, 0, 20_000])
    given = plait.save((frames + (32768 if dtype == "uint16" else 0)).astype(dtype), rate=500)
    assert rounding(plait, given, "out.dat", "lowpass:20").max() < 0.01
    assert facts(plait, "out.dat")[0] == dtype


def test_the_gain_depends_on_neither_the_range_nor_the_chunk(plait):
    frames = noise(5, 600_000)
    frames[300_000:] *= 20
    path, raw = plait.save(frames, rate=500)
    plait("run", path, "whole.dat", raw, "lowpass:20")
    plait("run", path, "part.dat", raw, "lowpass:20", "--start=9", "--stop=999", "--chunk=100")
    assert facts(plait, "part.dat") == facts(plait, "whole.dat") != ("int16", [1] * 4)
    assert np.array_equal(plait.load("part.dat"), plait.load("whole.dat")[9:999])
    assert plait.json("replay", "part.dat", "again.dat")["identical"]
    assert facts(plait, "again.dat") == facts(plait, "whole.dat")


def test_stages_that_only_pick_values_keep_them(plait):
    path, raw = plait.save(noise(3), rate=500)
    plait("run", path, "out.npy", raw, "drop:1", "median:1")
    kept = np.load(plait.folder / "out.npy")
    assert kept.dtype == "int16" and np.array_equal(kept, noise(3)[:, [0, 2, 3]])


@pytest.mark.parametrize("output", ["out.npy", "out.si", "out.zarr"])
def test_bdf_converts_exactly_to_formats_without_int24(plait, data, output):
    given = data / "edf/mne/test.bdf"
    assert plait.json("run", given, output)["dtype"] == "int32"
    assert np.array_equal(physical(plait, output), physical(plait, given))


@pytest.mark.parametrize(
    ("peak", "output", "subtype"),
    [
        (8000, "out.wav", "PCM_16"),
        (32767, "out.wav", "FLOAT"),
        (10, "out.wav", "FLOAT"),
        (10, "out.flac", "PCM_24"),
    ],
)
def test_audio_widens_only_if_it_must(plait, peak, output, subtype):
    square = np.repeat(np.tile([peak, -peak], 50), 40).astype("int16")
    soundfile.write(plait.folder / "in.wav", square, 8000)
    assert rounding(plait, ["in.wav"], output, "lowpass:1000").max() < 0.01
    assert soundfile.info(plait.folder / output).subtype == subtype
    theirs, exact = soundfile.read(plait.folder / output)[0], np.load(plait.folder / "exact.npy")
    assert np.std(theirs - exact[:, 0]) < 0.01 * exact.std()


def test_floats_in_volts_get_a_gain_as_integers(plait):
    given = plait.save((noise(50) * 1e-6).astype("float32"))
    plait("run", given[0], "out.dat", given[1], "--dtype", "int16")
    assert np.std(physical(plait, "out.dat") - noise(50) * 1e-6) < 0.01 * 50e-6


def burst(deviation, peak, frames=2_200_000):
    """Noise with a brief tone, which lies between the windows that sample a long result."""
    values = noise(deviation, frames, 2)
    values[50_000:50_100] = peak * np.sin(np.arange(100) * 0.2)[:, None]
    return values


@pytest.mark.parametrize(("deviation", "output"), [(200, "out.npy"), (0, "out.dat")])
def test_a_brief_peak_is_foreseen(plait, deviation, output):
    given = plait.save(burst(deviation, 30_000), rate=1000)
    assert rounding(plait, given, output, "scale:1.5").max() < 0.01


def test_no_peak_is_lost_to_a_finer_gain(plait):
    path, raw = plait.save(burst(5, 30_000))
    assert "float32" in plait.refuses("run", path, "out.dat", raw, "scale:0.1", status=1)


def test_audio_that_would_clip_in_flac_is_only_as_much_quieter_as_it_must_be(plait):
    tone = 0.75 * np.sin(np.arange(9000) * 0.1)
    soundfile.write(plait.folder / "in.wav", tone, 8000, "PCM_16")
    plait("run", "in.wav", "out.flac", "scale:2")
    assert np.allclose(soundfile.read(plait.folder / "out.flac")[0], tone, atol=1e-4)


def test_heavy_clipping_between_the_windows_fails_the_run(plait):
    frames = noise(100, 40_000, 256)
    frames[2000:3000] *= 70
    path, raw = plait.save(frames)
    assert "float32" in plait.refuses("run", path, "out.dat", raw, "scale:4", status=1)
    asked = plait.json("run", path, "out.dat", raw, "scale:4", "--dtype", "int16")
    assert asked["clipped"] == np.count_nonzero((frames < -8192) | (frames > 8191))
    assert "clipped" in asked["warnings"][0]


@pytest.mark.parametrize("stage", ["scale:0.01", "scale:1000"])
def test_streams_refuse_what_their_gain_cannot_hold(plait, stage):
    path, raw = plait.save(noise(100))
    assert "standard output" in plait.refuses("run", path, "-", raw, stage, status=2)
    with path.open("rb") as pipe:
        assert "float32" in plait.refuses("run", "-", "out.dat", raw, stage, stdin=pipe, status=1)
    words = [Plait.command, "run", "-", "-", raw, stage, "--dtype=float32", "--device=cpu"]
    done = subprocess.run(words, input=path.read_bytes(), capture_output=True, check=True)
    factor = float(stage.split(":")[1])
    assert np.allclose(np.frombuffer(done.stdout, "float32"), noise(100).ravel() * factor)


def test_a_pipe_takes_float32_where_the_format_allows(plait):
    path, raw = plait.save(noise(5), rate=500)
    with path.open("rb") as pipe:
        plait("run", "-", "piped.npy", raw, "lowpass:20", stdin=pipe)
    plait("run", path, "exact.npy", raw, "lowpass:20", "--dtype=float32")
    assert np.array_equal(np.load(plait.folder / "piped.npy"), np.load(plait.folder / "exact.npy"))


def test_a_dry_run_tells_the_storage(plait):
    path, raw = plait.save(noise(5), rate=500)
    for output in "out.dat", "out.npy":
        (told,) = plait.json("run", path, output, raw, "lowpass:20", "--dry-run")["outputs"]
        plait("run", path, output, raw, "lowpass:20")
        record = json.loads((plait.folder / f"{output}.plait.json").read_text())
        assert told["dtype"] == record["description"]["dtype"]
        assert told["gains"] == pytest.approx(facts(plait, output)[1], rel=1e-15)
