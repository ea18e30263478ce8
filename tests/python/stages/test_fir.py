"""Filters of finite response against SciPy and MNE in float64, over every sample."""

import json
import math
import subprocess

import numpy as np
import pytest
from scipy import ndimage, signal

TOLERANCE = 0.01  # counts


def noise(frames, channels=3):
    values = np.random.default_rng(frames).normal(2000, 100, (frames, channels))
    return values.round().astype(np.int16)


def error(got, expected):
    assert got.shape == expected.shape
    return np.abs(got - expected).max()


def extend(frames, count, edges):
    if not edges.startswith("odd"):
        mode = {"zero": "constant", "reflect": "symmetric", "nearest": "edge"}[edges]
        return np.pad(frames, [(count, count), (0, 0)], mode)
    mirrored = min(count, len(frames) - 1)
    frames = np.pad(frames, [(mirrored, mirrored), (0, 0)], "reflect", reflect_type="odd")
    return extend(frames, count - mirrored, "zero" if edges == "odd" else "nearest")


def convolve(frames, taps, edges="zero", phase="zero"):
    full = signal.fftconvolve(extend(frames.astype(float), len(taps), edges), taps[:, None], axes=0)
    delay = (len(taps) - 1) // 2 if phase == "zero" else 0
    return full[len(taps) + delay :][: len(frames)]


def given(plait, taps):
    np.save(plait.folder / "taps.npy", taps)
    return "fir:taps.npy"


def designed(plait, stage, length, rate):
    """The taps of a stage, as its response to an impulse, with a zero after them."""
    impulse = np.eye(length + 1, 1, dtype=np.float32)
    return plait.process(impulse, stage + ",phase=causal,method=direct,edges=zero", rate=rate)[:, 0]


@pytest.mark.parametrize("method", ["direct", "fft"])
@pytest.mark.parametrize(
    ("edges", "phase"),
    [(edges, "zero") for edges in ("zero", "odd", "odd_hold", "reflect", "nearest")]
    + [("zero", "causal"), ("nearest", "causal")],
)
def test_given_taps(plait, edges, phase, method):
    shapes = [(1, 1, 1), (1, 2, 9), (5, 3, 40), (1500, 1, 130), (700, 19, 257), (1030, 5, 2)]
    for frames, channels, length in shapes:
        taps = np.random.default_rng(length).normal(0, length**-0.5, length)
        stage = f"{given(plait, taps)},edges={edges},phase={phase},method={method}"
        data = noise(frames, channels)
        got = plait.process(data, stage)
        assert error(got, convolve(data, taps, edges, phase)) < TOLERANCE
        assert got.tobytes() == plait.process(data, stage, "--chunk", 37).tobytes()


def test_zero_edges_are_convolve_and_lfilter(plait):
    data, taps = noise(50, 1), np.array([0.5, -0.25, 1, 2])
    expected = signal.convolve(data[:, 0], taps, "same")
    assert error(plait.process(data, "fir:0.5,-0.25,1,2,edges=zero")[:, 0], expected) == 0
    expected = signal.lfilter(taps, 1, data, axis=0)
    assert error(plait.process(data, "fir:0.5,-0.25,1,2,phase=causal,edges=zero"), expected) == 0


@pytest.mark.parametrize(
    ("settings", "cutoffs", "kind", "window"),
    [
        ("129,high=3000", 3000, "lowpass", "hamming"),
        ("64,high=3000,window=hann", 3000, "lowpass", "hann"),
        ("129,low=300,window=blackman", 300, "highpass", "blackman"),
        ("200,low=300,high=6000,window=blackmanharris", [300, 6000], "bandpass", "blackmanharris"),
        ("51,low=6000,high=3000,window=bartlett", [3000, 6000], "bandstop", "bartlett"),
        ("1,high=10,window=boxcar", 10, "lowpass", "boxcar"),
        ("301,high=900,window=kaiser,beta=8.6", 900, "lowpass", ("kaiser", 8.6)),
    ],
)
def test_firwin(plait, settings, cutoffs, kind, window):
    length = int(settings.split(",")[0])
    expected = signal.firwin(length, cutoffs, window=window, pass_zero=kind, fs=30000)
    got = designed(plait, "firwin:" + settings, length, 30000)
    np.testing.assert_allclose(got, [*expected, 0], rtol=1e-7, atol=1e-14)


@pytest.mark.parametrize(
    ("rate", "band"),
    [
        (250, {"low": 1, "high": 40}),
        (256, {"high": 127}),
        (600.614990234375, {"low": 12, "window": "blackman"}),
        (500, {"low": 8, "high": 12, "window": "hann", "high_transition": 7}),
        (1000, {"low": 70, "high": 40}),
        (250, {"low": 50.625, "high": 49.375, "low_transition": 0.5, "high_transition": 0.5}),
    ],
)
def test_firband_has_the_taps_of_mne(plait, rate, band):
    from mne.filter import create_filter

    expected = create_filter(
        None,
        rate,
        band.get("low"),
        band.get("high"),
        l_trans_bandwidth=band.get("low_transition", "auto"),
        h_trans_bandwidth=band.get("high_transition", "auto"),
        fir_window=band.get("window", "hamming"),
        verbose="error",
    )
    stage = "firband:" + ",".join(f"{key}={value}" for key, value in band.items())
    got = designed(plait, stage, len(expected), rate)
    np.testing.assert_allclose(got, [*expected, 0], rtol=1e-7, atol=1e-14)


@pytest.mark.parametrize(
    ("rate", "low", "frames"), [(250, 1, 3000), (250, 1, 300), (1000, 0.1, 70000), (1000, 0.1, 900)]
)
def test_firband_filters_as_mne(plait, rate, low, frames):
    from mne.filter import filter_data

    data = noise(frames, 2)
    expected = filter_data(data.T.astype(float), rate, low, 40, verbose="error").T
    got = plait.process(data, f"firband:low={low},high=40,edges=mne", rate=rate)
    assert error(got, expected) < TOLERANCE


@pytest.mark.parametrize("frames", [1, 40, 3000])
@pytest.mark.parametrize(
    ("stage", "gain"),
    [
        ("fir:0.25,0.5,0.25", 1),
        ("fir:1,-1,phase=causal", 0),
        ("firwin:129,high=30", 1),
        ("firwin:128,high=30,method=fft", 1),
        ("firwin:801,high=30,phase=causal", 1),
        ("firband:low=1,high=40", 0),
        ("firband:low=0.1", 0),
        ("firband:low=8,high=40,phase=causal", 0),
        ("gaussian:200", 1),
    ],
)
def test_an_offset_does_not_ring_at_the_ends(plait, stage, gain, frames):
    data = noise(frames) - 2000
    expected = plait.process(data, stage, rate=250) + 2000 * gain
    assert error(plait.process(data + 2000, stage, rate=250), expected) < TOLERANCE


def test_firband_on_a_real_recording(plait, data):
    from mne.io import read_raw_edf

    path = data / "edf/mne/test.edf"
    plait("run", path, "out.dat", "firband:low=1,high=40", "--dtype=float32", "--channels=0-31")
    raw = read_raw_edf(path, preload=True, verbose="error").pick(range(32))
    expected = raw.filter(1, 40, verbose="error").get_data(units="uV").T
    assert error(plait.load("out.dat"), expected) < TOLERANCE


@pytest.mark.parametrize(("sigma", "frames"), [(0.1, 9), (2.5, 500), (20, 7), (200, 5000)])
def test_gaussian(plait, sigma, frames):
    data = noise(frames)
    expected = ndimage.gaussian_filter1d(data.astype(float), sigma, axis=0)
    assert error(plait.process(data, f"gaussian:{sigma}"), expected) < TOLERANCE


RATIOS = [(1, 12), (2, 3), (3, 1), (147, 160), (18, 14), (5, 5), (1, 1000), (3001, 3000)]


@pytest.mark.parametrize(("up", "down"), RATIOS)
def test_resample(plait, up, down):
    larger = max(up, down) // math.gcd(up, down)
    taps = signal.firwin(88 * larger + 1, 0.9 / larger, window=("kaiser", 13.6))
    for frames, channels in [(1, 2), (30, 17), (9001, 1)]:
        data, stage = noise(frames, channels), f"resample:up={up},down={down}"
        padded = extend(data - 2000.0, 50 * down, "odd_hold")
        expected = signal.resample_poly(padded, up, down, window=taps)[50 * up : -50 * up] + 2000
        got = plait.process(data, stage)
        assert error(got, expected) < TOLERANCE
        assert got.tobytes() == plait.process(data, stage, "--chunk", 37).tobytes()


@pytest.mark.parametrize(("up", "down"), RATIOS)
def test_resample_passes_a_constant_exactly(plait, up, down):
    levels = np.array([20000.123, -1 / 3, 0], np.float32)
    for frames in 2, 2500:
        got = plait.process(np.tile(levels, (frames, 1)), f"resample:up={up},down={down}")
        assert (got == levels).all()


def tones(frequencies, frames, rate):
    return np.sin(2 * np.pi * np.outer(np.arange(frames) / rate, frequencies))


def test_resample_keeps_a_small_wave_on_a_large_offset(plait):
    data = (20000 + 10 * tones([5], 5000, 512)).astype(np.float32)
    got = plait.process(data, "resample:rate=500", rate=512)
    assert error(got, 20000 + 10 * tones([5], len(got), 500)) < 0.1


@pytest.mark.parametrize(("design", "flat"), [("standard", 0.8), ("audio", 0.91)])
@pytest.mark.parametrize(
    ("rate", "new_rate"), [(44100, 16000), (48000, 44100), (8000, 48000), (30000, 2500)]
)
def test_resample_is_flat_and_adds_nothing(plait, rate, new_rate, design, flat):
    passed = np.linspace(0.01, flat, 20) * min(rate, new_rate) / 2
    stopped = np.geomspace(new_rate / 2 + 1, rate / 2, 20) if new_rate < rate else []
    data = tones([*passed, *stopped], 6000, rate).astype(np.float32)
    got = plait.process(data, f"resample:rate={new_rate},filter={design}", rate=rate)
    expected = tones([*passed, *np.zeros_like(stopped)], len(got), new_rate)
    inner = slice(len(got) // 4, -len(got) // 4)
    assert (got - expected)[inner].std(axis=0).max() < 1e-6 * 0.5**0.5  # -120 dB


def test_audio_keeps_20_khz(plait):
    import soundfile

    soundfile.write(plait.folder / "in.wav", tones([20000], 2400, 48000), 48000, "FLOAT")
    plait("run", "in.wav", "out.wav", "resample:rate=44100")
    got, _ = soundfile.read(plait.folder / "out.wav")
    assert error(got[200:-200], tones([20000], 2205, 44100)[200:-200, 0]) < 1e-5


def test_resample_adds_no_hum_to_a_real_recording(plait, data):
    path = data / "edf/mne/test_edf_stim_channel.edf"
    plait("run", path, "out.dat", "resample:rate=200", "--dtype=float32")
    names = [each["name"] for each in plait.json("info", "out.dat")["channel_info"]]
    column = next(i for i, name in enumerate(names) if "Fp1" in name)
    assert plait.load("out.dat")[200:1600, column].std() == pytest.approx(5.1, abs=0.1)


@pytest.mark.parametrize(("up", "down"), RATIOS)
def test_resample_as_scipy(plait, up, down):
    for frames, channels in [(1, 2), (30, 17), (9001, 1)]:
        data, stage = noise(frames, channels), f"resample:up={up},down={down},filter=scipy"
        got = plait.process(data, stage)
        assert error(got, signal.resample_poly(data.astype(float), up, down)) < TOLERANCE
        assert got.tobytes() == plait.process(data, stage, "--chunk", 37).tobytes()


@pytest.mark.parametrize(
    ("edges", "padtype"), [("nearest", "edge"), ("reflect", "symmetric"), ("odd", "antireflect")]
)
def test_resample_with_other_edges(plait, edges, padtype):
    data = noise(500)
    expected = signal.resample_poly(data.astype(float), 2, 7, padtype=padtype)
    got = plait.process(data, f"resample:up=2,down=7,filter=scipy,edges={edges}", "--chunk", 1)
    assert error(got, expected) < TOLERANCE


@pytest.mark.parametrize(
    ("rate", "stage", "new_rate", "samples"),
    [
        (44100, "rate=48000", 48000, 109),
        (24414.0625, "rate=1000", 1000, 5),
        (30000.39, "down=12", 2500.0325, 9),
        (30000.39, "rate=2500.0325", 2500.0325, 9),
        (30000.39, "about=2500", 2500.0325, 9),
        (1000, "about=2500", 2500, 250),
        (2500, "about=1000", 1000, 40),
        (2500, "about=1000,within=0.2", 2500 / 3, 34),
        (1024, "about=250,filter=scipy", 1024 * 8 / 33, 25),
    ],
)
def test_the_new_rate_is_exact(plait, rate, stage, new_rate, samples):
    plait("run", *plait.save(noise(100), rate), "out.dat", "resample:" + stage)
    info = plait.json("info", "out.dat")
    assert (info["rate"], info["samples"]) == (new_rate, samples)


@pytest.mark.parametrize("rate", [3, 127.3, 990, 1011, 1499, 1501, 24414.0625, 44100, 999999])
def test_about_is_within_one_percent(plait, rate):
    plait("run", *plait.save(noise(3), rate), "out.dat", "resample:about=1000")
    assert plait.json("info", "out.dat")["rate"] == pytest.approx(1000, rel=0.01)


@pytest.mark.parametrize(
    ("recorded", "spelt"),
    [
        ({"stage": "resample", "about": 1000, "edges": "zero"}, "resample:down=3,filter=scipy"),
        ({"stage": "resample", "about": 9000, "edges": "zero"}, "resample:down=1"),
        ({"stage": "firband", "low": 1}, "firband:low=1,edges=odd"),
        (
            {"stage": "firband", "low": 9, "phase": "causal"},
            "firband:low=9,phase=causal,edges=zero",
        ),
        (
            {"stage": "notch", "frequency": 50, "phase": "causal"},
            "notch:50,phase=causal,initial=rest",
        ),
        ({"stage": "decimate", "factor": 3, "order": 8}, "decimate:3,filter=scipy"),
    ],
)
def test_a_record_without_a_parameter_implies_its_former_value(plait, recorded, spelt):
    data = noise(500)
    spec = {"version": 1, "stages": [recorded | {"arithmetic": 1}]}
    (plait.folder / "spec.json").write_text(json.dumps(spec))
    got = plait.process(data, "--spec=spec.json", rate=2500)
    assert got.tobytes() == plait.process(data, spelt, rate=2500).tobytes()


def test_kept_blocks_give_the_bytes_of_new_ones(plait):
    data = noise(30000, 17)
    stages = ["firwin:601,high=90,edges=odd", "firwin:40,high=900,method=fft", "highpass:3,order=1"]
    part = plait.process(data, *stages, "--chunk=700", "--start=9000")
    assert part.tobytes() == plait.process(data, *stages)[9000:].tobytes()


def test_a_pipe_gives_the_bytes_of_a_file(plait):
    data = noise(5000)
    stages = ["firwin:301,high=900,method=fft,edges=odd", "resample:up=2,down=3", "gaussian:3"]
    path, raw = plait.save(data)
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        plait(
            "run", "-", "out.dat", raw, "--dtype=float32", "--chunk=200", *stages, stdin=cat.stdout
        )
    assert plait.load("out.dat").tobytes() == plait.process(data, *stages).tobytes()


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        ("fir:1e30", "overflow"),
        ("fir:1,2,phase=causal,edges=odd", "reads ahead"),
        ("firwin:65", "give low=HZ"),
        ("firwin:64,low=300", "odd length"),
        ("firwin:65,high=16000", "Nyquist"),
        ("firwin:65,high=300,window=kaiser", "needs a beta"),
        ("firwin:65,high=300,beta=3", "window=kaiser"),
        ("firwin:2,high=300,window=hann", "use more"),
        ("firwin:2000000,high=300", "at most 1048577"),
        ("firband:low=0.01", "lower the rate first"),
        ("firband:low=51,high=49", "transitions overlap"),
        ("firband:low=5,low_transition=6", "at most 5 Hz"),
        ("firband:low=5,high_transition=6", "needs high=HZ"),
        ("gaussian:1e300", "at most 1048577"),
        ("resample", "either rate=HZ"),
        ("resample:rate=100,up=2", "either rate=HZ"),
        ("resample:down=2000", "use two"),
        ("resample:rate=2500", "up=1,down=12 is near, and gives 2500.0325 Hz"),
    ],
)
def test_refusals(plait, stage, words):
    assert words in plait.refuses("run", *plait.save(noise(9), 30000.39), "out.dat", stage)
