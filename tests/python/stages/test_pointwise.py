"""Stages that take each value alone, and Teager-Kaiser energy, against NumPy."""

import numpy as np
import pytest
from scipy import ndimage, signal

FLOOR = 2.0**-56
CEILING = float(np.nextafter(np.float32(2.0**56), np.float32(0)))

DEFINITIONS = {
    "scale:-0.375": lambda x: x * -0.375,
    "scale:1099511627776": lambda x: x * 2.0**40,
    "scale:0": lambda x: x * 0,
    "offset:-12.5": lambda x: x - 12.5,
    "clamp:-3,1e300": lambda x: np.maximum(x, -3),
    "clamp:0.25,100": lambda x: np.clip(x, 0.25, 100),
    "rectify": np.abs,
    "square": np.square,
    "root": lambda x: np.sqrt(np.maximum(x, 0)),
    "log": lambda x: np.log(np.maximum(x, FLOOR)),
}


def every_size(frames=500, channels=19):
    rng = np.random.default_rng(2)
    values = 2.0 ** rng.uniform(-56, 55.9, (frames, channels)) * rng.choice([-1, 1], (frames, 1))
    values[:4] = [[0], [1], [FLOOR], [-CEILING]]
    return values.astype(np.float32)


def stored(values, floor=FLOOR):
    return np.where(np.abs(values) < floor, 0, np.clip(values, -CEILING, CEILING))


@pytest.mark.parametrize("stage", DEFINITIONS)
def test_each_is_within_its_last_bit(plait, stage):
    frames = every_size()
    expected = stored(
        DEFINITIONS[stage](frames.astype(np.float64)), 2.0**-104 if stage == "square" else FLOOR
    )
    output = plait.process(frames, stage)
    units = 1 if stage == "log" else 0.501
    assert (np.abs(output - expected) <= units * np.spacing(np.abs(output))).all()
    assert not np.signbit(output[output == 0]).any()


def smooth(x):
    return ndimage.gaussian_filter1d(x, 20, axis=0)


TINY = {
    "square": np.square,
    "square gaussian:20": lambda x: smooth(x**2),
    "square gaussian:20 root": lambda x: np.sqrt(smooth(x**2)),
    "square gaussian:20 log": lambda x: np.log(smooth(x**2)),
    "square fir:300,300,300 root": lambda x: np.sqrt(ndimage.convolve1d(x**2, [300] * 3, axis=0)),
    "square offset:-1e-26 clamp:0,5e-26 scale:1e6": lambda x: np.clip(x**2 - 1e-26, 0, 5e-26) * 1e6,
    "square car": lambda x: x**2 - (x**2).mean(axis=1, keepdims=True),
    "teager": lambda x: x**2 - np.roll(x, 1, axis=0) * np.roll(x, -1, axis=0),
    "scale:1e-9 gaussian:1": lambda x: ndimage.gaussian_filter1d(x * 1e-9, 1, axis=0),
}


@pytest.mark.parametrize("channels", [2, 19])
@pytest.mark.parametrize("stages", TINY)
def test_a_field_in_tesla_keeps_its_values(plait, stages, channels):
    frames = np.random.default_rng(3).normal(0, 2e-13, (3000, channels)).astype(np.float32)
    sos = signal.butter(5, [1000, 9000], "bandpass", fs=30000, output="sos")
    expected = TINY[stages](signal.sosfiltfilt(sos, frames.astype(np.float64), axis=0))[200:-200]
    output = plait.process(frames, "bandpass:1000,9000", *stages.split())[200:-200]
    assert np.abs(output - expected).max() < 1e-3 * np.abs(expected).max()


@pytest.mark.parametrize(
    "stages",
    [
        "square{} gaussian:20 root",
        "square{} firwin:301,high=900,method=fft log",
        "square{} fir:300,300 whiten",
        "teager{} lowpass:900 teager{} offset:3",
        "square{} subtract:template=40,20,events=5,90",
    ],
)
def test_keeping_small_values_changes_no_others(plait, stages):
    frames = np.random.default_rng(4).normal(0, 50, (900, 5)).astype(np.float32)
    new, old = (stages.replace("{}", each).split() for each in ("", ":small=zero"))
    assert plait.process(frames, *new).tobytes() == plait.process(frames, *old).tobytes()


def test_values_too_small_to_compute_with_are_refused(plait):
    frames = np.random.default_rng(5).normal(0, 1e-18, (3000, 3)).astype(np.float32)
    path, raw = plait.save(frames)
    assert "give the input a gain" in plait.refuses("run", path, "out.bin", raw, "rectify")
    output = plait.process(frames, "rectify", more=",gain=1e18")
    np.testing.assert_allclose(output, np.abs(frames) * 1e18, rtol=1e-6)


def test_squares_too_small_for_what_follows_are_refused(plait):
    path, raw = plait.save(np.random.default_rng(6).normal(0, 2e-13, (900, 3)).astype(np.float32))
    for stages in "square whiten", "square square", "teager teager":
        assert "taken as zero" in plait.refuses("run", path, "out.bin", raw, *stages.split())
    assert "taken as zero" in plait.refuses("measure", path, raw, "square")
    plait("run", path, "out.bin", raw, "square", "scale:1e15", "whiten")
    np.testing.assert_allclose(plait.load("out.bin").std(axis=0), 1, rtol=1e-3)


def test_fused_stages_give_the_bytes_of_separate_runs(plait):
    stages = ["square", "scale:-0.3", "offset:7", "rectify", "root", "log", "clamp:-20,9"]
    separate = frames = every_size()
    for stage in stages:
        separate = plait.process(separate, stage)
    assert len(np.unique(separate)) > 1000
    assert np.array_equal(plait.process(frames, *stages), separate)
    assert np.array_equal(plait.process(frames, *stages, *["scale:-1"] * 30), separate)


@pytest.mark.parametrize(
    ("stages", "unit", "gain", "expected"),
    [
        ("scale:2", "uV", 0.25, [-128, 8, 200]),
        ("square", "uV^2", 0.0625, [4096, 16, 10000]),
        ("square root", "uV", 0.25, [64, 4, 100]),
        ("root", "sqrt(uV)", 0.5, [0, 2, 10]),
        ("log", "log(uV)", 1 / 512, [-19874, 0, 1648]),
        ("teager", "uV^2", 0.0625, [0, 6416, 0]),
    ],
)
def test_units_and_integer_scales(plait, stages, unit, gain, expected):
    path, raw = plait.save(np.int16([[-64], [4], [100]]), more=",gain=0.25,unit=uV")
    plait("run", path, "out.bin", raw, *stages.split())
    channel = plait.json("info", "out.bin")["channel_info"][0]
    assert (channel["unit"], channel["gain"], channel["offset"]) == (unit, gain, 0)
    assert plait.load("out.bin")[:, 0].tolist() == expected


def test_an_unsigned_type_makes_room_below_zero(plait):
    output = plait.process(np.uint16([[5], [20]]), "offset:-10", dtype="uint16")
    assert output[:, 0].tolist() == [32763, 32778]


@pytest.mark.parametrize(
    "stage",
    [
        "clamp:-9,-1",
        "fir:-1",
        "fir:1,-0.96",
        "sos:-1,0,0,1,0,0,phase=causal",
        "destripe",
        "cmr:inner=15,radius=40",
    ],
)
def test_no_stage_loses_negative_values_to_an_unsigned_type(plait, stage):
    (plait.folder / "probe.csv").write_text("x,y\n0,0\n0,20\n0,40\n")
    frames = np.random.default_rng(0).normal(2000, 100, (300, 3)).astype(np.uint16)
    expected = plait.process(frames, stage, "--probe=probe.csv")
    stored = plait.process(frames, stage, "--probe=probe.csv", dtype="uint16")
    assert expected.min() < -0.5
    assert np.array_equal(stored - 32768.0, expected.round())


@pytest.mark.parametrize(("lag", "frames"), [(1, 700), (4, 700), (1, 1), (3, 6), (3, 7)])
def test_teager(plait, lag, frames):
    x = every_size()[:frames] if frames < 10 else np.cumsum(every_size() % 1, axis=0) + 1000
    wide = x.astype(np.float64)
    expected = np.zeros_like(wide)
    expected[lag:-lag] = wide[lag:-lag] ** 2 - wide[: -2 * lag] * wide[2 * lag :]
    output = plait.process(x, f"teager:lag={lag}", "--chunk", 50)
    np.testing.assert_allclose(output, stored(expected), rtol=2e-7)


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        ("scale:1e20", "2^56"),
        ("scale:1e-20", "zeros"),
        ("offset:-1e20", "2^56"),
        ("clamp:2,1", "above the high limit"),
        ("teager:lag=5000", "at most"),
    ],
)
def test_wrong_values_are_refused(plait, stage, words):
    path, raw = plait.save(every_size())
    assert words in plait.refuses("run", path, "out.bin", raw, stage)
