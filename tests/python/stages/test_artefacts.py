"""The running median against SciPy, muting against ibl-neuropixel, and template subtraction."""

import numpy as np
import pytest
from ibldsp.voltage import saturation
from scipy import signal


def noise(frames, channels=3, deviation=100):
    return np.random.default_rng(3).normal(20, deviation, (frames, channels)).astype(np.float32)


def medians(frames, window):
    return np.stack([signal.medfilt(column, window) for column in frames.T], axis=1)


@pytest.mark.parametrize("window", [1, 3, 5, 7, 9, 65, 511, 513, 1025])
def test_median(plait, window):
    frames = noise(9000, 17)
    frames[:, 1] = frames[:, 1] // 100 + 0  # ties
    frames[:, 2] = np.arange(9000)
    frames[:, 3] = -5
    output = plait.process(frames, f"median:{window}")
    assert output.tobytes() == medians(frames, window).tobytes()


@pytest.mark.filterwarnings("ignore:kernel_size exceeds")
@pytest.mark.parametrize(("window", "frames"), [(3, 1), (9, 6), (1001, 700), (65535, 40_000)])
def test_median_of_a_signal_shorter_than_the_window(plait, window, frames):
    frames = noise(frames, 1) + 300
    assert np.array_equal(plait.process(frames, f"median:{window}"), medians(frames, window))


def test_median_of_a_real_tetrode(plait, data):
    frames = np.fromfile(data / "raw/locust/locust_trial_01.raw", np.int16).reshape(-1, 4)
    assert np.array_equal(plait.process(frames, "median:15", dtype="int16"), medians(frames, 15))


def saturating():
    frames = noise(3000, 35, 40)
    frames[0] = frames[-1] = frames[500:530] = 1170
    frames[1000, :7] = frames[1100, :8] = -1170  # a fifth of the channels, and one more
    frames[1500:] += 400
    frames[2000:2100] += np.hanning(100)[:, None] * 900
    return frames


@pytest.mark.parametrize(
    ("stage", "theirs"),
    [
        ("mute:level=1125,jump=300", {}),
        ("mute:jump=300", {"max_voltage": np.inf}),
        ("mute:level=1125,jump=300,detect=here", {}),
        ("mute:level=1125,jump=0", {"v_per_sec": None}),
        (
            "mute:level=1125,jump=300,share=0.1,width=12",
            {"proportion": 0.1, "mute_window_samples": 12},
        ),
        ("mute:level=1125,jump=300,width=1", {"mute_window_samples": 1}),
    ],
)
def test_mute(plait, stage, theirs):
    frames = saturating()
    flags, gain = saturation(frames.T * 1e-6, **({"max_voltage": 1125e-6 / 0.96} | theirs))
    assert 5 < flags.sum() < 300
    output = plait.process(frames, stage, "--chunk", 100)
    assert np.abs(output - frames * gain[:, None]).max() < 0.001


def railed_probe(plait):
    """A 1.0 probe that drifts to its rail and stays for 15 ms. Gives IBL's flags and gain."""
    plait("synth", "rec.ap.bin", "--channels=32", "--seconds=0.2")
    frames = plait.load("rec.ap.bin")
    swing = np.interp(np.arange(6000), [2700, 3000, 3450, 3750], [0, 700, 700, 0])
    frames[:, :-1] = np.minimum(frames[:, :-1] + swing[:, None], 511)
    frames.tofile(plait.folder / "rec.ap.bin")
    (plait.folder / "rec.ap.bin.plait.json").unlink()
    flags, gain = saturation(frames[:, :-1].T * 2.34375e-6, 0.6 / 500)
    assert 450 < flags.sum() < 900
    return flags, gain


def run_probe(plait, *words):
    plait("run", "rec.ap.bin", "out.dat", "--dtype=float32", "--force", *words)
    used = [
        c["used"] and c["kind"] == "signal" for c in plait.json("info", "out.dat")["channel_info"]
    ]
    return plait.load("out.dat")[:, used]


@pytest.mark.parametrize(
    "stages",
    [
        "highpass:300,order=3 shift bad_channels:interpolate destripe mute",
        "mute highpass:300",
        "highpass:300 mute cmr shift",
        "select:20-31,3 highpass:300 bad_channels:remove mute",
    ],
)
def test_raw_saturation_fades_the_filtered_signal(plait, stages):
    _, gain = railed_probe(plait)
    if stages.startswith("select"):
        raw = plait.load("rec.ap.bin")
        plait("run", "rec.ap.bin", "kept.dat", *stages.split()[:-1])
        kept = [int(c["name"][2:]) for c in plait.json("info", "kept.dat")["channel_info"]]
        _, gain = saturation(raw[:, kept].T * 2.34375e-6, 0.6 / 500)
    plain = run_probe(plait, *stages.replace("mute", "").split())
    muted = run_probe(plait, *stages.split())
    assert np.abs(muted - plain * gain[:, None]).max() < 0.001
    assert np.array_equal(run_probe(plait, *stages.split(), "--chunk=97"), muted)


@pytest.mark.parametrize(("up", "down"), [(1, 12), (2, 3), (5, 2)])
def test_saturation_is_faded_at_another_rate(plait, up, down):
    flags, _ = railed_probe(plait)
    change = f"resample:up={up},down={down}"
    plain = run_probe(plait, change)
    overlaps = np.repeat(flags, up).reshape(-1, down).any(axis=1)
    gain = np.maximum(0, 1 - np.convolve(overlaps, signal.windows.cosine(7), "same"))
    for words in [(change, "mute"), ("mute", change, "--chunk=33")]:
        assert np.abs(run_probe(plait, *words) - plain * gain[:, None]).max() < 0.001


def test_only_unchanged_values_keep_their_full_scale(plait):
    railed_probe(plait)
    for name, stages, scale in [
        ("copy.dat", [], [-1200, 1200]),
        ("some.dat", ["drop:3"], [-1200, 1200]),
        ("scaled.dat", ["scale:3"], None),
        ("scaled.ap.bin", ["highpass:300"], None),
    ]:
        plait("run", "rec.ap.bin", name, *stages)
        assert plait.json("info", name)["channel_info"][0].get("full_scale") == scale


def test_a_processed_meta_gives_no_full_scale(plait):
    railed_probe(plait)
    plait("run", "rec.ap.bin", "loud.ap.bin", "scale:3")
    (plait.folder / "loud.ap.bin.plait.json").unlink()
    assert "full_scale" not in plait.json("info", "loud.ap.bin")["channel_info"][0]


def test_clipped_audio_is_muted_but_not_a_peak_at_full_scale(plait):
    wave = np.rint(32767 * np.sin(np.arange(4800) * np.pi / 24)).astype(np.int16)[:, None]
    wave[3000:3003] = -32768
    output = plait.process(wave, "mute:width=1", rate=48000)
    assert list(np.flatnonzero(output != wave)) == [3000, 3001, 3002]


@pytest.mark.parametrize(
    "name", ["edf/mne/test.edf", "edf/mne/test.bdf", "edf/mne/test_edf_stim_channel.edf"]
)
def test_healthy_eeg_is_not_muted(plait, data, name):
    plait("run", data / name, "muted.dat", "--dtype=float32", "mute")
    plait("run", data / name, "plain.dat", "--dtype=float32", "scale:1")
    assert np.array_equal(plait.load("muted.dat"), plait.load("plain.dat"))


def test_a_large_spike_on_a_tetrode_is_not_muted(plait):
    frames = np.zeros((200, 4), np.int16)
    frames[100] = -900
    assert np.array_equal(plait.process(frames, "mute", more=",unit=uV"), frames)


def subtracted(frames, template, events, amplitudes, before=0):
    padded = np.pad(frames.astype(np.float64), [(before, len(template)), (0, 0)])
    for event, amplitude in zip(events, amplitudes, strict=True):
        padded[event : event + len(template)] -= amplitude * template
    return padded[before : before + len(frames)]


@pytest.mark.parametrize("before", [0, 20, 81])
def test_overlapping_templates_are_subtracted(plait, before):
    rng = np.random.default_rng(4)
    frames, template = noise(5000, 19), rng.normal(0, 50, (82, 19))
    events = np.r_[4999, 0, 300, 300, rng.integers(0, 3000, 200)]
    amplitudes = rng.normal(1, 1, len(events))
    for name, array in {"t": template, "e": events, "a": amplitudes}.items():
        np.save(plait.folder / name, array)
    output = plait.process(
        frames, f"subtract:t.npy,e.npy,amplitudes=a.npy,before={before}", "--chunk", 333
    )
    assert np.abs(output - subtracted(frames, template, events, amplitudes, before)).max() < 0.001


@pytest.mark.parametrize("columns", [1, 4, 5])
def test_a_template_spares_the_sync_word(plait, columns):
    plait("synth", "in.ap.bin", "--channels=4", "--seconds=0.01")
    template = np.arange(3.0 * columns).reshape(3, columns)
    np.save(plait.folder / "t.npy", template)
    plait("run", "in.ap.bin", "plain.bin", "--dtype=float32")
    plait("run", "in.ap.bin", "out.bin", "--dtype=float32", "subtract:t.npy,events=7,8")
    plain, output = plait.load("plain.bin"), plait.load("out.bin")
    assert np.array_equal(output[:, 4], plain[:, 4])
    expected = subtracted(plain[:, :4], template[:, :4], [7, 8], [1, 1])
    assert np.abs(output[:, :4] - expected).max() < 0.001


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        ("median:4", "must be odd"),
        ("median:65537", "at most 65535"),
        ("mute:level=0,jump=0", "above 0"),
        ("mute:share=1", "below 1"),
        ("mute:width=2000", "at most"),
        ("subtract:1,2,events=100", "from 0 to 99"),
        ("subtract:1,2,events=0.5", "not a sample"),
        ("subtract:1,2,events=3,4,amplitudes=1", "2 events but 1"),
        ("subtract:1,2,events=3,before=2", "from 0 to 1"),
        ("subtract:1e30,2,events=3", "too large"),
        ("subtract:two.npy,events=3", "has 2 columns"),
        ("subtract:1,events=two.npy", "one row or one column"),
    ],
)
def test_wrong_values_are_refused(plait, stage, words):
    np.save(plait.folder / "two.npy", np.ones((2, 2)))
    path, raw = plait.save(noise(100))
    assert words in plait.refuses("run", path, "out.bin", raw, stage)
