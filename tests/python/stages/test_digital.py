"""Digital channels through a change of rate, and values in channels that are left out."""

import json

import numpy as np
import pytest


def save_word(plait, word, rate=30000):
    """A recording of one silent electrode and that digital channel."""
    path, raw = plait.save(np.c_[np.zeros_like(word), word], rate)
    plait("run", path, "in.dat", raw, "--force")
    path = plait.folder / "in.dat.plait.json"
    record = json.loads(path.read_text())
    record["description"]["channel_info"][1]["kind"] = "digital"
    path.write_text(json.dumps(record))


def change(plait, *words):
    plait("run", "in.dat", "out.dat", "--force", *words)
    return plait.load("out.dat")[:, 1].astype(np.int64)


def edges(word):
    return np.flatnonzero(np.diff(word)) + 1


def runs(word):
    return list(word[np.r_[0, edges(word)]])


def pulses(codes, idle=0, period=97, width=15):
    word = np.full(len(codes) * period + 50, idle, np.int16)
    for index, code in enumerate(codes):
        word[20 + index * period :][:width] = code
    return word


@pytest.mark.parametrize(
    "stages",
    [
        "decimate:30",
        "decimate:30,phase=causal",
        "decimate:5 resample:up=1,down=6",
        "resample:up=7,down=200",
        "resample:up=3,down=1 decimate:9 decimate:10",
        "decimate:30 resample:up=3,down=2",
        "resample:up=46349,down=46351 decimate:30",
    ],
)
@pytest.mark.parametrize(
    "word",
    [pulses([1] * 300), pulses([-2] * 300, idle=-1), pulses(np.arange(300) % 7 + 1, width=1)],
    ids=["high", "low", "codes"],
)
def test_every_pulse_is_kept_on_time(plait, stages, word):
    save_word(plait, word)
    got = change(plait, *stages.split())
    assert runs(got) == runs(word)
    late = edges(got)[::2] - edges(word)[::2] * plait.json("info", "out.dat")["rate"] / 30000
    assert late.min() > -1e-6 and late.max() < 1


def test_lines_of_a_word_keep_their_own_pulses(plait):
    word = np.zeros(30000, np.int16)
    for bit, period in [(0, 211), (1, 307), (2, 401), (6, 503), (14, 601)]:
        word |= ((np.arange(30000) + 5 * bit + 20) % period >= period - 9).astype(np.int16) << bit
    word[-300:] = 0
    save_word(plait, word)
    got = change(plait, "decimate:30")
    assert set(got) <= set(word)
    for bit in range(15):
        assert runs(got >> bit & 1) == runs(word >> bit & 1)
    assert np.array_equal(change(plait, "decimate:30", "--chunk=7"), got)
    assert np.array_equal(
        change(plait, "decimate:30", "--start=9030", "--stop=15000"), got[301:500]
    )


def test_a_pipe_gives_the_same_pulses(plait):
    word = pulses(np.arange(100) % 7 + 1)
    word[-4:-2] = 9
    path, raw = plait.save(np.c_[word, word])
    words = raw, "--kind=digital=1", "--dtype=float32", "decimate:30"
    plait("run", path, "file.dat", *words)
    with path.open("rb") as pipe:
        plait("run", "-", "piped.dat", *words, "--chunk=5", stdin=pipe)
    assert runs(plait.load("piped.dat")[:, 1]) == runs(word)[:-1]
    assert np.array_equal(plait.load("piped.dat"), plait.load("file.dat"))


def test_long_pulses_are_only_sampled(plait):
    word = pulses([64] * 20, period=500, width=200)
    save_word(plait, word)
    assert np.array_equal(change(plait, "decimate:12"), word[::12])


def test_a_pulse_after_the_last_new_sample_is_kept(plait):
    word = np.zeros(3000, np.int16)
    word[2990:2995] = 4
    save_word(plait, word)
    assert runs(change(plait, "decimate:30")) == [0, 4]


def test_pulses_that_cannot_fit_fail_the_run(plait):
    word = pulses([1] * 300, period=20, width=5)
    save_word(plait, word)
    assert "more pulses near sample" in plait.refuses("run", "in.dat", "out.dat", "decimate:30")
    assert set(change(plait, "decimate:30,digital=merge")) == {0, 1}
    assert np.array_equal(change(plait, "decimate:30,digital=sample"), word[::30])
    plait("run", "in.dat", "dropped.dat", "decimate:30", "drop:1")


@pytest.mark.parametrize("stage", ["decimate:4", "resample:rate=125"])
def test_a_bdf_keeps_its_triggers(plait, data, stage):
    import mne

    path = data / "edf/mne/test_bdf_stim_channel.bdf"
    events = mne.find_events(mne.io.read_raw_bdf(path, verbose="error"), verbose="error")
    plait("run", path, "out.dat", stage, "--dtype=float32")
    status = plait.load("out.dat")[:, -1].astype(np.int64) & 0xFFFF
    raw = mne.io.RawArray([status], mne.create_info(["STI"], 125, "stim"), verbose="error")
    got = mne.find_events(raw, verbose="error")
    assert len(events) == 9 and list(got[:, 2]) == list(events[:, 2])
    assert np.array_equal(got[:, 0], np.ceil(events[:, 0] / 4))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("stages", ["drop:0", "select:1,2 car", "highpass:300 drop:0"])
def test_a_nan_in_a_channel_that_is_left_out_is_harmless(plait, dtype, stages):
    frames = np.random.default_rng(1).normal(0, 9, (500, 3)).astype(dtype)
    clean, raw = plait.save(frames)
    frames[77, 0] = np.nan
    spoilt, _ = plait.save(frames)
    plait("run", clean, "clean.dat", raw, *stages.split())
    plait("run", spoilt, "spoilt.dat", raw, *stages.split())
    assert np.array_equal(plait.load("clean.dat"), plait.load("spoilt.dat"))
    assert "not finite" in plait.refuses("run", spoilt, "mixed.dat", raw, "car", "drop:0")
