"""Recursive filters against SciPy in float64, over every sample."""

import numpy as np
import pytest
from scipy import signal

TOLERANCE = 0.01  # counts


def noise(frames, channels=3, offset=2000, seed=1):
    values = np.random.default_rng(seed).normal(offset, 100, (frames, channels))
    return values.round().astype(np.int16)


def filtered(sos, frames, phase="zero"):
    frames = frames.astype(np.float64)
    if phase == "causal":
        steady = signal.sosfilt_zi(sos)[:, :, None] * frames[0]
        return signal.sosfilt(sos, frames, axis=0, zi=steady)[0]
    try:
        return signal.sosfiltfilt(sos, frames, axis=0)
    except ValueError:  # shorter than the default padding
        return signal.sosfiltfilt(sos, frames, axis=0, padlen=len(frames) - 1)


def reference(frames, stage, rate=30000):
    name, items = stage.split(":")
    values = [float(item) for item in items.split(",") if "=" not in item]
    named = dict(item.split("=") for item in items.split(",") if "=" in item)
    if name == "notch":
        sos = np.hstack(signal.iirnotch(values[0], float(named.get("q", 30)), fs=rate))[None]
    else:
        sos = signal.iirfilter(
            int(named.get("order", 5)),
            values if len(values) == 2 else values[0],
            rp=float(named.get("ripple", 0)),
            rs=float(named.get("attenuation", 0)),
            btype=name,
            ftype=named.get("design", "butter"),
            fs=rate,
            output="sos",
        )
    return filtered(sos, frames, named.get("phase"))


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


def test_a_causal_filter_starts_settled_unless_asked(plait):
    frames = np.full((3000, 2), 20000, np.int16)
    assert not plait.process(frames, "highpass:1,phase=causal").any()
    assert (plait.process(frames, "lowpass:40,phase=causal") == frames).all()
    expected = signal.sosfilt(butter(5, 300, "highpass"), frames, axis=0)
    output = plait.process(frames, "highpass:300,phase=causal,initial=rest")
    assert np.abs(output - expected).max() < TOLERANCE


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


DESIGNS = [
    "cheby1,ripple=0.5",
    "cheby2,attenuation=60",
    "ellip,ripple=0.1,attenuation=80",
    "bessel",
]


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(
    "stage",
    [
        "lowpass:1000,order=1",
        "lowpass:30,order=8,phase=causal",
        "highpass:300,order=4",
        "highpass:2,order=3",
        "bandpass:300,6000",
        "bandpass:5,200,order=2,phase=causal",
        "bandpass:300,6000,order=12",
        "bandstop:900,1100,order=6",
        "bandstop:30,6000,order=3",
    ],
)
def test_designs(plait, stage, design):
    assert error(plait, noise(40_000), f"{stage},design={design}") < TOLERANCE


def test_a_design_that_only_attenuates_the_offset_is_still_centred(plait):
    frames = noise(1000).astype(np.uint16)
    stored = plait.process(
        frames, "highpass:300,order=4,design=cheby2,attenuation=40", dtype="uint16"
    )
    assert abs(stored.mean() - 32768) < 10


def butter(*arguments):
    return signal.butter(*arguments, fs=30000, output="sos")


SECTIONS = {
    "a tiny gain in the first": butter(12, 20),
    "a wide stop band": butter(5, [3, 14000], "bandstop"),
    "a slow band": butter(5, [2, 300], "bandpass"),
    "first order": np.array([[0.1, 0, 0, 1, -0.9, 0], [1, -1, 0, 1, 0.5, 0]]),
    "taps": signal.tf2sos(signal.firwin(31, 0.2), [1]),
    "a gain alone": np.array([[-2.0, 0, 0, 1, 0, 0]]),
    "nothing passes": np.array([[0.0, 0, 0, 1, 0, 0], [1, 0, 0, 1, -0.5, 0]]),
    "a delay": np.array([[0.0, 0, 1, 1, 0, 0]] * 16),
    "a repeated pole": np.array([[0.07**2, 0, 0, 1, -2 * 0.93, 0.93**2]] * 8),
    "all pass": np.array([[0.9, -1.8, 1, 1, -1.8, 0.9]] * 3),
    "hum": np.array([np.hstack(signal.iirnotch(50 * k, 10, fs=30000)) for k in range(1, 9)]),
}


@pytest.mark.parametrize("phase", ["zero", "causal"])
@pytest.mark.parametrize("kind", SECTIONS)
def test_given_sections(plait, kind, phase):
    frames = noise(40_000)
    np.save(plait.folder / "sos.npy", SECTIONS[kind])
    output = plait.process(frames, f"sos:sos.npy,phase={phase}")
    assert np.abs(output - filtered(SECTIONS[kind], frames, phase)).max() < TOLERANCE


def test_sections_in_line_are_divided_by_their_a0(plait):
    frames = noise(1000)
    expected = filtered(SECTIONS["first order"], frames)
    output = plait.process(frames, "sos:0.2,0,0,2,-1.8,0,1,-1,0,1,0.5,0")
    assert np.abs(output - expected).max() < TOLERANCE


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        ("lowpass:300,design=cheby1", "needs ripple="),
        ("lowpass:300,design=ellip,ripple=1", "needs attenuation="),
        ("lowpass:300,ripple=1", "takes no ripple"),
        ("lowpass:300,design=ellip,ripple=3,attenuation=2", "above the ripple"),
        ("lowpass:300,design=ellip,ripple=3,attenuation=3.001,order=16", "rings"),
        ("sos:1,0,0,1,0", "needs six"),
        ("sos:1,0,0,1,-1,0", "unstable"),
        ("sos:1,0,0,0,0,0", "a0"),
        ("sos:1e300,1e300,0,1e-300,0,0", "overflow"),
        ("sos:1e12,0,0,1,0,0", "overflow"),
        ("sos:" + ",".join(["1,0,0,1,0,0"] * 17), "at most 16"),
        ("decimate:99999999999", "at most"),
    ],
)
def test_wrong_designs_are_refused(plait, stage, words):
    path, raw = plait.save(noise(100))
    assert words in plait.refuses("run", path, "out.bin", raw, stage)


@pytest.mark.parametrize(
    ("factor", "frames"), [(1, 500), (2, 1001), (12, 30_000), (12, 30), (125, 70_001), (3000, 9000)]
)
def test_decimate_as_scipy(plait, factor, frames):
    frames, stage = noise(frames), f"decimate:{factor},filter=scipy"
    expected = signal.decimate(frames.astype(np.float64), factor, axis=0)
    output = plait.process(frames, stage)
    assert output.shape == expected.shape and np.abs(output - expected).max() < TOLERANCE
    assert np.array_equal(output, plait.process(frames, stage, "--chunk", 7))


@pytest.mark.parametrize("factor", [1, 2, 12, 125, 3000])
@pytest.mark.parametrize(("phase", "order", "down"), [("zero", 8, 46), ("causal", 12, 92)])
def test_decimate(plait, factor, phase, order, down):
    frames = noise(30_001)
    sos = signal.ellip(order, 0.001, down, 0.8 / factor, output="sos")
    sos[0, :3] *= 10 ** (0.001 / 20)
    output = plait.process(frames, f"decimate:{factor},phase={phase}")
    assert np.abs(output - filtered(sos, frames, phase)[::factor]).max() < TOLERANCE


@pytest.mark.parametrize("settings", ["2", "12", "12,phase=causal", "7,order=4", "3000", "65536"])
def test_decimate_passes_a_constant_exactly(plait, settings):
    levels = np.array([20000.123, -1 / 3, 0], np.float32)
    assert (plait.process(np.tile(levels, (7000, 1)), f"decimate:{settings}") == levels).all()


@pytest.mark.parametrize("phase", ["zero", "causal"])
def test_decimate_is_flat_and_lets_no_alias_through(plait, phase):
    hertz = np.r_[50:1001:50, 1255, 1300:15000:450]
    frames = np.sin(2 * np.pi * np.outer(np.arange(24_000) / 30000, hertz)).astype(np.float32)
    gains = plait.process(frames, f"decimate:12,phase={phase}")[500:1500].std(axis=0) * 2**0.5
    assert np.abs(gains[hertz <= 1000] - 1).max() < 3e-4
    assert gains[hertz > 1250].max() < 10 ** (-90 / 20)


def test_decimate_within_a_chain(plait):
    frames = noise(60_000)
    expected = signal.decimate(reference(frames, "highpass:3"), 5, 4, zero_phase=False, axis=0)
    expected = signal.decimate(reference(expected, "notch:50", 6000), 3, axis=0)
    stages = (
        "highpass:3",
        "decimate:5,order=4,phase=causal,filter=scipy",
        "notch:50",
        "decimate:3,filter=scipy",
    )
    assert np.abs(plait.process(frames, *stages, "--chunk", 500) - expected).max() < TOLERANCE


def test_decimate_keeps_the_rate_exact_and_samples_the_sync_word(plait):
    plait("synth", "in.ap.bin", "--channels=4", "--seconds=1.2")
    plait("run", "in.ap.bin", "out.bin", "decimate:12")
    assert plait.json("info", "out.bin")["rate"] == plait.json("info", "in.ap.bin")["rate"] / 12
    sync = plait.load("in.ap.bin")[::12, -1]
    assert sync.any() and np.array_equal(plait.load("out.bin")[:, -1], sync)


def test_decimate_a_real_tetrode(plait, data):
    frames = np.fromfile(data / "raw/locust/locust_trial_01.raw", np.int16).reshape(-1, 4)
    expected = signal.decimate(frames.astype(np.float64), 6, axis=0)
    assert np.abs(plait.process(frames, "decimate:6,filter=scipy") - expected).max() < TOLERANCE
