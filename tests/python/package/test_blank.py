"""Blanking and learnt templates, against NumPy in float64, SpikeInterface and ground truth."""

import json
from dataclasses import replace

import numpy as np
import pytest
from distributed import Client
from spikeinterface.core import NumpyRecording
from spikeinterface.preprocessing import remove_artifacts

import plait
import plait.dask
from plait._description import describe_frames
from plait._open import from_recipe
from plait._source import Memory

RATE = 30000
STIMULI = np.arange(1000, 20000, 701)
PULSE = np.r_[1, 1, 1, -1, -1, -1, 0.3 * np.exp(-np.arange(30) / 6)]


def noise(frames=20000, channels=19, deviation=10):
    return np.random.default_rng(5).normal(0, deviation, (frames, channels)).astype(np.float32)


def stimulated(clean):
    frames = clean.copy()
    for sample in STIMULI:
        frames[sample : sample + len(PULSE)] += np.outer(PULSE, np.linspace(800, 1500, 19))
    return frames


def record(frames):
    return plait.from_numpy(frames, RATE, unit="uV").astype("float32")


def covered(length, periods):
    mask = np.zeros(length, bool)
    for start, stop in periods:
        mask[max(start, 0) : stop] = True
    return mask


def with_lines(frames, mask):
    kept = np.flatnonzero(~mask)
    columns = frames.astype(np.float64).T
    return np.stack([np.interp(np.arange(len(mask)), kept, x[kept]) for x in columns], axis=1)


def saved_periods(path, rate=RATE):
    events = plait.open(path).stored_events()
    return [(int(e["sample"]), int(e["sample"]) + round(e["duration"] * rate)) for e in events]


@pytest.mark.parametrize("channels", [1, 19])
def test_lines_across_events_and_periods(channels):
    frames = noise(channels=channels) + 500
    events = np.array([19990, 2, 300, 320, 357, 395, 4000, 4100, 15000])
    lengths = np.array([0, 0, 0, 0, 0, 0, 9000, 10, 200])
    mask = covered(20000, zip(events - 6, events + np.maximum(lengths, 1) + 30, strict=True))
    blanked = record(frames).blank(events, durations=lengths / RATE)
    whole = blanked[:]
    assert np.abs(whole - with_lines(frames, mask)).max() < 1e-4
    assert np.array_equal(whole[~mask], frames[~mask])
    for chain in blanked, blanked.highpass(300).blank([8000], after=700).decimate(2):
        expected, stepwise = chain[:], chain.with_options(chunk=97)
        assert stepwise[6000:6001].tobytes() == expected[6000:6001].tobytes()
        assert stepwise[:].tobytes() == expected.tobytes()


def test_zeros_equal_spikeinterfaces():
    frames = noise()
    theirs = remove_artifacts(NumpyRecording(frames, RATE), [STIMULI], ms_before=0.5, ms_after=3)
    ours = record(frames).blank(STIMULI, before="500us", after="0.003s", fill="zero")
    assert np.array_equal(ours[:], theirs.get_traces())


def test_gaps_count_as_time_and_no_line_crosses_one(tmp_path):
    frames = noise(3000, 3)
    segments = plait.Segment(0, 1000, 0), plait.Segment(1000, 3000, 4000)
    description = replace(describe_frames(frames.shape, "float32", RATE), segments=segments)
    recording = from_recipe(Memory(frames, description))
    onsets, lengths = np.array([990, 2500, 3900]), np.array([0, 0, 150])
    with pytest.warns(UserWarning, match="outside the recording"):
        blanked = recording.blank(onsets / RATE, durations=lengths / RATE, unit="seconds")
        output = blanked[:]
        blanked.save(tmp_path / "out.zarr")
    frames[984:1000], frames[1000:1080] = frames[983], frames[1080]
    assert np.array_equal(output, frames)
    assert saved_periods(tmp_path / "out.zarr") == [(984, 1000), (1000, 1080)]


@pytest.mark.parametrize("name", ["e.csv", "e.npy"])
def test_a_file_of_events_replays_without_its_text(command, tmp_path, name):
    frames = noise()
    events = {"seconds": [0.1, 0.3], "duration": [0, 0.05], "text": ["Ann", "Ann moved"]}
    record(frames).save(tmp_path / "in.dat")
    noted = record(frames).with_events(events)
    noted.save_events(tmp_path / name)
    command("run", "in.dat", "out.dat", f"blank:events={name},before=0.2ms,after=30")
    periods = [(2994, 3031), (8994, 10530)]
    output = plait.open(tmp_path / "out.dat")[:]
    assert np.abs(output - with_lines(frames, covered(20000, periods))).max() < 1e-4
    assert np.array_equal(output, record(frames).blank(noted.stored_events())[:])
    assert "Ann" not in (tmp_path / "out.dat.plait.json").read_text()
    (tmp_path / name).unlink()
    command("replay", "out.dat", "again.dat")
    command("verify", "again.dat")
    assert saved_periods(tmp_path / "again.dat") == periods


@pytest.mark.parametrize(
    "table", ["sample,duration\n3000,0.01\n", "onset\tduration\ttrial_type\n0.1\t0.01\tblink\n"]
)
def test_other_programs_tables_of_periods(tmp_path, table):
    (tmp_path / "periods.csv").write_text(table)
    blanked = record(noise()).blank(tmp_path / "periods.csv", before=0, after=0, fill="zero")
    assert np.flatnonzero(blanked[:, 0] == 0).tolist() == list(range(3000, 3300))


def test_standard_input_is_blanked_as_a_file_is(command, tmp_path):
    frames = noise(channels=3)
    frames.tofile(tmp_path / "in.raw")
    with open(tmp_path / "in.raw") as piped:
        raw = "channels=3,rate=30000,dtype=float32"
        stage = "blank:events=100,19000,after=5000"
        command("run", "-", "out.dat", "--raw", raw, "--chunk", 256, stage, stdin=piped)
    expected = record(frames).blank([100, 19000], after=5000)[:]
    assert np.array_equal(plait.open(tmp_path / "out.dat")[:], expected)
    assert saved_periods(tmp_path / "out.dat") == [(94, 5101), (18994, 20000)]


def test_a_learnt_template_is_the_median(command, tmp_path):
    frames = stimulated(noise())
    windows = STIMULI[:, None] + np.arange(-6, 61)
    expected = frames.astype(np.float64)
    expected[windows] -= np.median(expected[windows], axis=0)
    record(frames).save(tmp_path / "in.dat")
    np.save(tmp_path / "e.npy", STIMULI)
    stage = "subtract:events=e.npy,before=0.2ms,after=2ms,offsets=keep"
    command("run", "in.dat", "out.dat", "--chunk", 50, stage)
    assert np.abs(plait.open(tmp_path / "out.dat")[:] - expected).max() < 2e-4
    assert '"fitted":["template"]' in json.dumps(
        json.loads((tmp_path / "out.dat.plait.json").read_text()), separators=",:"
    )
    command("replay", "out.dat", "again.dat")
    assert (tmp_path / "again.dat").read_bytes() == (tmp_path / "out.dat").read_bytes()


def test_a_learnt_template_leaves_offsets_and_spikes():
    clean = noise() + np.linspace(-900, 900, 19, dtype=np.float32)
    clean[STIMULI[3] + 10, 4] -= 200
    output = record(stimulated(clean)).subtract(events=STIMULI, after="2ms")[:]
    assert np.abs(output - clean).max() < 12  # five times the noise of a median of 28


def test_artefacts_are_found_and_spikes_are_kept(tmp_path):
    clean = noise()
    clean[500:503, 3:7] -= 900
    filtered = record(stimulated(clean)).highpass(300)
    found = filtered.autoblank()
    found.save(tmp_path / "out.dat")
    periods = saved_periods(tmp_path / "out.dat")
    assert len(periods) == len(STIMULI)
    for (start, stop), sample in zip(periods, STIMULI, strict=True):
        assert sample - 90 < start < sample < sample + 20 < stop < sample + 120
    assert np.abs(found[:] - with_lines(filtered[:], covered(20000, periods))).max() < 1e-4
    assert np.abs(found[900:]).max() < 70
    assert found.with_options(chunk=97)[:].tobytes() == found[:].tobytes()


def test_a_long_artefact_fades_to_zero():
    frames = np.full((3000, 5), 10, np.float32)
    frames[1000:2000:2] = 1000
    output = record(frames).autoblank(settle=20, before=0, after=1).with_options(chunk=64)[:]
    assert np.allclose(
        output[:, 0], np.interp(range(3000), [999, 1127, 1872, 2000], [10, 0, 0, 10])
    )


SATURATED = [(0, 3), (4090, 4100), (9000, 12000), (19999, 20000)]


def saturated():
    frames = noise()
    frames[covered(20000, SATURATED)] = 2000
    return record(frames)


@pytest.mark.parametrize("detect", ["raw", "here"])
@pytest.mark.parametrize("chunk", [97, 4096])
def test_muted_periods_are_saved(tmp_path, detect, chunk):
    muted = saturated().mute(level=1000, jump=0, detect=detect).highpass(300)
    muted.with_options(chunk=chunk).save(tmp_path / "out.dat")
    assert saved_periods(tmp_path / "out.dat") == SATURATED
    muted.with_options(chunk=chunk).save(tmp_path / "part.dat", start=4100, stop=10000)
    assert saved_periods(tmp_path / "part.dat") == [(4900, 5900)]
    muted.save(tmp_path / "out.dat", start=5000, stop=6000, force=True)
    assert not (tmp_path / "out.dat.events.csv").exists()


def test_muted_periods_follow_the_rate_and_join_the_inputs_events(tmp_path):
    noted = saturated().with_events({"seconds": [0.2], "text": ["light"]})
    noted.mute(level=1000, jump=0).decimate(10).save(tmp_path / "out.dat")
    expected = [(0, 1), (409, 410), (600, 600), (900, 1200), (1999, 2000)]
    assert saved_periods(tmp_path / "out.dat", RATE / 10) == expected


def test_muted_periods_survive_resuming_and_parts(tmp_path):
    def stop_half_way(activity, done, total):
        assert activity != "running" or done < total // 2

    saturated().save(tmp_path / "in.dat")
    muted = plait.open(tmp_path / "in.dat").mute(level=1000, jump=0).with_options(chunk=500)
    with pytest.raises(AssertionError):
        muted.save(tmp_path / "out.dat", progress=stop_half_way)
    assert muted.save(tmp_path / "out.dat", resume=True).resumed > 4100
    assert saved_periods(tmp_path / "out.dat") == SATURATED
    with Client(processes=False, n_workers=1, dashboard_address=None) as client:
        plait.dask.save(muted, tmp_path / "parts.dat", client=client, part_bytes=1)
    assert saved_periods(tmp_path / "parts.dat") == SATURATED


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        ("blank:5,after=0.5", "a whole number of samples or a time"),
        ("blank:5,before=-1ms", "not negative"),
        ("blank:0.5", "unit=seconds"),
        ("blank:5000", "none of the events"),
        ("blank:1,2,3,durations=0,1", "3 events but 2 durations"),
        ("blank:1,durations=-1", "negative duration"),
        ("subtract:events=5", "the template is missing"),
        ("subtract:1,2", "events is missing"),
        ("subtract:events=30,35,40,after=9", "at least 3 events"),
        ("autoblank:level=400", "high-pass"),
        ("autoblank:level=400,settle=20", "fewer than 5 channels"),
        ("autoblank:after=1s", "at most 192"),
    ],
)
def test_wrong_values_are_refused(command, tmp_path, stage, words):
    record(noise(100, 4)).save(tmp_path / "in.dat")
    assert words in command.refuses("run", "in.dat", "out.dat", stage)
