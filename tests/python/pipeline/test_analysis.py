"""Statistics, spectra and detection, against NumPy, SciPy and SpikeInterface."""

import csv
import json
import os
import subprocess

import numpy as np
import pytest
from scipy import signal, stats


def noise(frames, channels=5, mean=0.0, seed=1):
    return np.random.default_rng(seed).normal(mean, 10, (frames, channels)).astype(np.float32)


def ask(plait, command, frames, *words):
    found = plait.json(command, *plait.save(frames), *words)
    return {
        name: np.array(values, float)
        for name, values in found.items()
        if name not in ("names", "warnings")
    }


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (257, 17), (30_001, 3), (700, 150)])
def test_statistics_are_numpys_beside_a_large_offset(plait, shape):
    frames = noise(*shape, mean=1e6)
    frames[:, -1] = -12345.678
    found, exact = ask(plait, "measure", frames, "--covariance"), frames.astype(float)
    np.testing.assert_allclose(found["mean"], exact.mean(0), rtol=0, atol=1e-6)
    np.testing.assert_allclose(found["deviation"], exact.std(0), rtol=1e-6)
    np.testing.assert_allclose(found["rms"], np.sqrt((exact**2).mean(0)), rtol=1e-12)
    np.testing.assert_array_equal(found["minimum"], exact.min(0))
    np.testing.assert_array_equal(found["maximum"], exact.max(0))
    np.testing.assert_array_equal(found["median"], np.median(exact, 0))
    mad = stats.median_abs_deviation(exact, scale="normal")
    np.testing.assert_allclose(found["noise"], mad, rtol=1e-12)
    expected = np.cov(exact.T, ddof=int(shape[0] > 1))
    np.testing.assert_allclose(found["covariance"], expected, rtol=0, atol=5e-4)


def test_a_long_range_is_summed_whole_and_its_noise_sampled(plait):
    frames = (noise(2_000_000, 1) + np.linspace(2e4, 3e4, 2_000_000)[:, None]).astype(np.int16)
    found, exact = ask(plait, "measure", frames, "--start=5"), frames[5:].astype(float)
    np.testing.assert_allclose(found["mean"], exact.mean(0), rtol=1e-11)
    np.testing.assert_allclose(found["deviation"], exact.std(0), rtol=1e-9)
    starts = np.arange(32) * (len(exact) - 2048) // 31
    sample = exact[(starts[:, None] + np.arange(2048)).ravel()]
    np.testing.assert_allclose(found["noise"], stats.median_abs_deviation(sample, scale="normal"))


def test_components_are_those_of_the_svd(plait):
    frames = (noise(6000, 12) * np.arange(1, 13)) @ stats.ortho_group.rvs(12, random_state=1) + 900
    frames = frames.astype(np.float32)
    found, exact = ask(plait, "measure", frames, "--components=4"), frames.astype(float)
    _, values, vectors = np.linalg.svd(exact - exact.mean(0), full_matrices=False)
    vectors *= np.sign(vectors[np.arange(12), abs(vectors).argmax(1)])[:, None]
    np.testing.assert_allclose(found["variances"], values[:4] ** 2 / 5999, rtol=2e-6)
    np.testing.assert_allclose(found["components"], vectors[:4], atol=2e-5)


@pytest.mark.parametrize(
    "words, same",
    [
        ("", {}),
        ("--length=1024 --chunk=700", {"nperseg": 1024}),
        ("--length=300 --window=hamming", {"nperseg": 300, "window": "hamming"}),
        ("--length=441 --detrend=linear", {"nperseg": 441, "detrend": "linear"}),
        ("--length=1009 --scaling=spectrum", {"nperseg": 1009, "scaling": "spectrum"}),
        (
            "--length=202 --step=202 --window=blackman",
            {"nperseg": 202, "noverlap": 0, "window": "blackman"},
        ),
        ("--length=99 --padded=512 --step=7", {"nperseg": 99, "nfft": 512, "noverlap": 92}),
        ("--length=1 --detrend=none", {"nperseg": 1, "detrend": False}),
        ("--length=32768", {"nperseg": 32768}),
    ],
)
def test_the_spectrum_is_scipys(plait, words, same):
    frames = noise(3 * same.get("nperseg", 0) + 9000, 3, mean=3e4)
    frames[:, 1] = 123.456  # flat, beside a loud one
    frames[:, 2] *= 1e6
    found = ask(plait, "spectrum", frames, *words.split())
    frequencies, power = signal.welch(frames.astype(float), 30000, axis=0, **same)
    np.testing.assert_allclose(found["frequencies"], frequencies)
    np.testing.assert_allclose(found["power"], power, rtol=2e-5, atol=1e-20)


def test_no_window_spans_a_gap(plait):
    first, second = noise(1000), noise(700, mean=500, seed=2)
    found = ask(plait, "spectrum", first, "--then", plait.save(second)[0], "--window=boxcar")
    parts = [
        signal.spectrogram(each.T.astype(float), 30000, "boxcar", 256, 128)[2]
        for each in (first, second)
    ]
    expected = np.concatenate(parts, 2).mean(2).T
    np.testing.assert_allclose(found["power"], expected, rtol=1e-5, atol=1e-12)
    words = [*plait.save(first), "--then", plait.save(second)[0], "--length=1200"]
    assert "shorter" in plait("spectrum", *words, status=2).stderr


def test_the_tables_agree_with_the_json(plait):
    plait("synth", "a.ap.bin", "--channels=4", "--seconds=0.1")
    found = plait.json("measure", "a.ap.bin", "highpass:300")
    lines = [
        line.split() for line in plait("measure", "a.ap.bin", "highpass:300").stdout.splitlines()
    ]
    assert [line[0] for line in lines[1:]] == found["names"]
    for name, text in zip(lines[0][1:8], lines[1][1:8], strict=True):
        assert float(text) == pytest.approx(found[name][0], rel=1e-4)
    assert lines[-1][1] == "-" and found["noise"][-1] is None
    table = np.loadtxt(plait("spectrum", "a.ap.bin").stdout.splitlines(), delimiter=",", skiprows=1)
    power = np.array(plait.json("spectrum", "a.ap.bin")["power"], float)
    np.testing.assert_allclose(table[:, 1:], power, rtol=1e-6)


def detect(plait, *words):
    plait("detect", words[0], "found.npy", *words[1:], "--force")
    return np.load(plait.folder / "found.npy")


def compare_with_spikeinterface(plait, source, sign, radius):
    from spikeinterface.core import NumpyRecording
    from spikeinterface.sortingcomponents.peak_detection import detect_peaks

    words = ["bandpass:300,6000", "cmr"]
    plait("run", source, "clean.npy", "--dtype=float32", *words)
    info = plait.json("info", source)
    channels = [each for each in info["channel_info"] if each["kind"] == "signal"]
    traces = np.load(plait.folder / "clean.npy")[:, : len(channels)]
    recording = NumpyRecording(traces, info["rate"])
    recording.set_dummy_probe_from_locations(
        np.array([[each["x"], each["y"]] for each in channels])
    )
    levels = stats.median_abs_deviation(traces.astype(float), scale="normal")
    settings = {"peak_sign": sign[:3] if sign != "both" else sign, "detect_threshold": 4}
    settings |= {"noise_levels": levels, "exclude_sweep_ms": 1.0} | (
        {"radius_um": radius} if radius else {}
    )
    method = "locally_exclusive" if radius else "by_channel"
    theirs = detect_peaks(recording, method, settings, job_kwargs={"progress_bar": False})
    ours = detect(
        plait,
        source,
        *words,
        "--threshold=4",
        f"--sign={sign}",
        f"--radius={radius}",
        "--chunk=1000",
    )
    expected = theirs[["sample_index", "channel_index", "amplitude"]].tolist()
    assert len(expected) > 20
    assert ours[["sample", "channel", "value"]].tolist() == sorted(expected)


@pytest.mark.parametrize("sign, radius", [("negative", 0), ("both", 0), ("both", 50)])
def test_peaks_are_spikeinterfaces(plait, monkeypatch, sign, radius):
    from spikeinterface.sortingcomponents.peak_detection import locally_exclusive

    # Numba would take longer to compile this than Python takes to run it.
    name = "detect_peaks_numba_locally_exclusive_on_chunk"
    monkeypatch.setattr(locally_exclusive, name, getattr(locally_exclusive, name).py_func)
    plait("synth", "a.ap.bin", "--channels=24", "--seconds=0.5")
    compare_with_spikeinterface(plait, "a.ap.bin", sign, radius)


def test_an_exclusion_of_one_is_find_peaks(plait):
    frames = noise(5000, 1)
    frames[[0, -1]] = 0
    found = detect(plait, *plait.save(frames), "--level=12.5", "--sign=positive", "--exclusion=1")
    np.testing.assert_array_equal(found["sample"], signal.find_peaks(frames[:, 0], 12.5)[0])


@pytest.mark.imports_package
def test_detections_keep_their_times_across_a_gap_and_a_change_of_rate(plait):
    import plait as package

    frames = np.zeros((4000, 1), np.float32)
    frames[[500, 3000]] = -100
    path, raw = plait.save(frames, 1000, ",unit=uV")
    plait("run", path, "gapped.vhdr", raw)
    (plait.folder / "gapped.vmrk").write_text(
        "Brain Vision Data Exchange Marker File, Version 1.0\n[Marker Infos]\n"
        "Mk1=New Segment,,1,1,0,20200101000000000000\n"
        "Mk2=New Segment,,2001,1,0,20200101000003000000\n"
    )
    for record in plait.folder.glob("gapped*.json"):
        record.unlink()
    found = detect(plait, "gapped.vhdr", "--level=50")
    assert found[["sample", "seconds"]].tolist() == [(500, 0.5), (3000, 4.0)]
    ones = np.ones((2500, 1), np.float32)
    result = plait.process(ones, "subtract:1,events=found.npy", rate=500)
    assert np.flatnonzero(result == 0).tolist() == [250, 2000]
    with pytest.warns(package.PlaitWarning, match="2 segments"):
        ours = package.open(plait.folder / "gapped.vhdr").detect(levels=50)
    assert ours.dtype == found.dtype and ours.tolist() == found.tolist()


def test_ties_ends_and_gaps(plait):
    frames = np.array([[9, 0, 0, 5, 5, 5, 0, 4, 0, 0, 0, 6, 2, 3, 7]], np.int16).T
    words = [*plait.save(frames), "--level=2", "--sign=positive", "--exclusion=2"]
    assert detect(plait, *words)["sample"].tolist() == [0, 3, 11, 14]
    assert detect(plait, *words, "--crossings")["sample"].tolist() == [3, 11]
    assert detect(plait, *words, "--start=4", "--stop=14")["sample"].tolist() == [11]
    assert detect(plait, *words, "--then", plait.save(2 * frames)[0])["sample"].tolist()[3:5] == [
        14,
        15,
    ]
    assert detect(plait, *words, "--level=9").shape == (0,)


@pytest.mark.parametrize("sign", ["negative", "positive"])
def test_thresholds_allow_for_offsets_gaps_and_coarse_counts(plait, sign):
    frames = np.random.default_rng(4).normal(0, [10, 10, 10, 10, 0.4, 0], (6000, 6)).round()
    frames[:2400, 2] = frames[:4500, 3] = 0
    frames[[5000, 5500], :5] = -90 if sign == "negative" else 90
    path, raw = plait.save(np.int16(frames + np.array([500, -500, 0, 0, 0, 7])))
    done = plait("detect", path, "found.npy", raw, f"--sign={sign}")
    found = np.load(plait.folder / "found.npy")
    assert "without noise are left out (1)" in done.stderr
    assert found[["sample", "channel"]].tolist() == [(t, c) for t in (5000, 5500) for c in range(5)]


def test_peaks_on_different_shanks_are_not_rivals(plait):
    (plait.folder / "probe.csv").write_text("x,y,shank\n0,0,0\n0,20,0\n0,0,1\n0,20,1\n")
    frames = np.zeros((100, 4), np.int16)
    frames[50] = -90, -60, -40, -70
    found = detect(plait, *plait.save(frames), "--probe=probe.csv", "--level=9", "--radius=50")
    assert found["channel"].tolist() == [0, 3]


def test_names_stay_text_in_csv(plait):
    names = ["=1+1", " @x", 'a,"b"', "-3", "plain"]
    path, raw = plait.save(noise(2000))
    plait("run", path, "named.dat", raw)
    record = plait.folder / "named.dat.plait.json"
    contents = json.loads(record.read_text())
    for channel, name in zip(contents["description"]["channel_info"], names, strict=True):
        channel["name"] = name
    record.write_text(json.dumps(contents))
    text = plait("detect", "named.dat", "-", "--threshold=2").stdout
    count = plait.json("detect", "named.dat", "found.csv", "--threshold=2")["count"]
    assert (plait.folder / "found.csv").read_text() == text
    rows, found = (
        list(csv.DictReader(text.splitlines())),
        detect(plait, "named.dat", "--threshold=2"),
    )
    assert len(rows) == count
    assert {row["name"] for row in rows} == {"'=1+1", "' @x", 'a,"b"', "'-3", "plain"}
    for row, (sample, channel, value, _) in zip(rows, found, strict=True):
        assert (int(row["sample"]), int(row["channel"]), np.float32(row["value"])) == (
            sample,
            channel,
            value,
        )
        assert float(row["seconds"]) == pytest.approx(sample / 30000, abs=1e-9)


@pytest.mark.parametrize(
    "words",
    [
        "detect - --level=25",
        "detect - highpass:300 --level=25",
        "detect - --level=25 --stop=19999",
        "spectrum",
    ],
)
def test_a_pipe_gives_what_a_file_does(plait, words):
    command, *rest = words.split()
    path, raw = plait.save(noise(20_001))
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as source:
        piped = plait(command, "-", *rest, raw, "--chunk=999", stdin=source.stdout)
    assert piped.stdout == plait(command, path, *rest, raw).stdout


@pytest.mark.parametrize("option", ["--start=1002", "--stop=1002"])
def test_a_pipe_that_ends_too_soon_is_told_in_its_own_samples(plait, option):
    path, raw = plait.save(noise(1000))
    with path.open("rb") as source:
        words = ["detect", "-", "a.csv", raw, "resample:up=3", "--level=25", option]
        assert "after 1000 samples, before sample 1002" in plait.refuses(*words, stdin=source)


def test_a_pipe_is_measured_without_its_noise(plait):
    path, raw = plait.save(noise(1000))
    with path.open("rb") as source:
        piped = plait.json("measure", "-", raw, stdin=source)
        assert "give a level" in plait.refuses("detect", "-", "a.csv", raw, stdin=source)
    assert piped["deviation"] == plait.json("measure", path, raw)["deviation"]
    assert piped["noise"] == [None] * 5


@pytest.mark.parametrize(
    "words, cause",
    [
        ("detect a.txt", ".csv or a .npy"),
        ("detect a.csv --level=-5", "not negative"),
        ("detect a.csv --level=5 --threshold=3", "not both"),
        ("detect a.csv --sign=up", "negative, positive or both"),
        ("detect a.csv --radius=50", "position"),
        ("detect a.csv --exclusion=0.00001s", "at least one sample"),
        ("measure --start=7 --stop=7", "empty"),
        ("measure --components=9 --json", "from 1 to 5"),
        ("spectrum --length=2000", "shorter"),
    ],
)
def test_what_cannot_be_done_is_refused(plait, words, cause):
    command, *rest = words.split()
    assert cause in plait.refuses(command, *plait.save(noise(1000)), *rest, status=2)


def test_no_file_is_lost(plait):
    frames, kept = noise(1000), plait.folder / "in.npy"
    plait("run", plait.save(frames)[0], "in.npy", plait.save(frames)[1], "--force")
    os.link(kept, plait.folder / "link.npy")
    (plait.folder / "old.csv").write_text("mine")
    for name in "in.npy", "link.npy":
        assert "input" in plait.refuses("detect", "in.npy", name, "--force")
    assert "--force" in plait.refuses("detect", "in.npy", "old.csv")
    frames[900, 2] = np.nan
    path, raw = plait.save(frames)
    assert "900" in plait.refuses("detect", path, "old.csv", raw, "--force", "--level=5")
    assert (plait.folder / "old.csv").read_text() == "mine"
    assert np.load(kept).shape == frames.shape


def test_peaks_in_real_probe_samples(plait, data):
    samples = next((data / "openephys/np_with_sync_v0.6").rglob("continuous.dat"))
    (plait.folder / "a.ap.bin").symlink_to(samples)
    (plait.folder / "a.ap.meta").symlink_to(data / "spikeglx/ibl/sample3B_g0_t0.imec1.ap.meta")
    compare_with_spikeinterface(plait, "a.ap.bin", "negative", 0)
