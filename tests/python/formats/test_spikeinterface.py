"""SpikeInterface's folders, in both directions, and the rules for outputs that are folders."""

import json
import pickle
import shutil
import signal
import subprocess
import time

import numpy as np
import probeinterface
import pytest
import spikeinterface.core as si
import zarr
from containers import assert_reads, column, noise, read, segments

pytestmark = pytest.mark.filterwarnings("ignore:The extractor is not serializable")

RATE = 30000.12
PARTS = [noise(700, 4), noise(300, 4)]
FRAMES = np.concatenate(PARTS)
both_kinds = pytest.mark.parametrize("kind", ["si", "zarr"])


def make_recording(ids=("a", "µ b", "c", "d")):
    recording = si.NumpyRecording(PARTS, RATE, t_starts=[1.0, 5.0], channel_ids=list(ids))
    probe = probeinterface.Probe()
    probe.set_contacts([[0, 0], [16, 20], [250, 0], [266, 20]], shank_ids=list("0011"))
    probe.set_device_channel_indices([2, 0, 3, 1])
    recording.set_probe(probe)
    recording.set_channel_gains([0.195, 2.34375, 1, -3])
    recording.set_channel_offsets([0, -6389.76, 0, 1])
    recording.set_property("inter_sample_shift", np.arange(4) / 13)
    return recording


def save(plait, recording, kind, **more):
    path = plait.folder / f"in.{kind}"
    format = "zarr" if kind == "zarr" else "binary"
    recording.save(folder=path, format=format, progress_bar=False, **more)
    return path


def describe(plait, path, raw, channels, **members):
    """Makes in.dat, whose record says these facts of its channels and of the whole."""
    plait("run", path, "in.dat", raw)
    path = plait.folder / "in.dat.plait.json"
    record = json.loads(path.read_text())
    record["description"] |= members
    for channel, facts in zip(record["description"]["channel_info"], channels, strict=True):
        channel |= facts
    path.write_text(json.dumps(record))


def assert_described_as(info, theirs):
    assert info["rate"] == theirs.sampling_frequency
    assert column(info, "name") == [str(name) for name in theirs.channel_ids]
    assert column(info, "gain") == list(theirs.get_channel_gains())
    assert column(info, "offset") == list(theirs.get_channel_offsets())
    assert column(info, "shift") == list(theirs.get_property("inter_sample_shift"))
    assert column(info, "shank") == list(theirs.get_channel_groups())
    places = np.c_[column(info, "x"), column(info, "y")]
    np.testing.assert_array_equal(places, theirs.get_channel_locations())
    starts = [round(theirs.get_start_time(i) * RATE) for i in range(2)]
    assert segments(info) == [(0, 700, starts[0]), (700, 300, starts[1])]


def edit_arguments(path, **arguments):
    recipe = json.loads((path / "binary.json").read_text())
    recipe["kwargs"] |= arguments
    (path / "binary.json").write_text(json.dumps(recipe))


@both_kinds
@pytest.mark.parametrize("ids", [("a", "µ b", "c", "d"), (7, 5, 3, 1)])
def test_theirs_open_here(plait, kind, ids):
    path = save(plait, make_recording(ids), kind)
    info = plait.json("info", path)
    assert_described_as(info, si.load(path))
    assert column(info, "unit") == ["uV"] * 4
    assert_reads(plait, path, FRAMES)


@both_kinds
def test_ours_open_there(plait, kind):
    path = save(plait, make_recording(), "zarr")
    plait("run", path, f"out.{kind}/", "--chunk=256")
    out = plait.folder / f"out.{kind}"
    for theirs in si.load(out), (si.read_zarr if kind == "zarr" else si.read_binary_folder)(out):
        assert_described_as(plait.json("info", path), theirs)
        for i, part in enumerate(PARTS):
            np.testing.assert_array_equal(theirs.get_traces(i), part)
    assert (plait.folder / f"out.{kind}.plait.json").exists()


@both_kinds
def test_a_time_vector_shows_gaps(plait, kind):
    recording = si.NumpyRecording([FRAMES], 1000.0)
    recording.set_times(np.r_[100:500, 2000:2600] / 1000)
    info = plait.json("info", save(plait, recording, kind))
    assert segments(info) == [(0, 400, 100), (400, 600, 2000)]
    assert column(info, "unit") == [""] * 4


@both_kinds
def test_times_that_cannot_be_trusted_are_refused(plait, kind):
    recording = si.NumpyRecording([FRAMES], 1000.0)
    recording.set_times(np.arange(1000) / 500)
    assert "rate of 500 Hz" in plait.refuses("info", save(plait, recording, kind))


@both_kinds
def test_four_shanks_have_a_probe_and_their_sync_channel_is_kept_apart(plait, kind):
    frames = noise(12_000, 385)
    path, raw = plait.save(frames, more=",gain=3.02734375,unit=uV")
    places = [(250 * (i // 48 % 4) + 32 * (i % 2), 15 * (i // 2)) for i in range(384)]
    shanks = [x // 250 for x, _ in places]
    facts = [{"x": x, "y": y, "shank": x // 250} for x, y in places]
    describe(plait, path, raw, [*facts, {"kind": "digital", "gain": 1, "unit": ""}])
    assert "warning" not in plait("run", "in.dat", f"out.{kind}", "--chunk=5000").stderr
    theirs = si.load(plait.folder / f"out.{kind}")
    np.testing.assert_array_equal(theirs.get_traces(), frames[:, :384])
    np.testing.assert_array_equal(theirs.get_channel_locations(), places)
    assert list(theirs.get_channel_groups()) == shanks and len(theirs.split_by("group")) == 4
    assert theirs.get_probe().get_shank_count() == 4 and not theirs.is_filtered()
    sync = si.load(plait.folder / f"out.{kind}" / f"auxiliary.{kind}")
    np.testing.assert_array_equal(sync.get_traces(), frames[:, 384:])
    before, after = plait.json("info", "in.dat"), plait.json("info", f"out.{kind}")
    assert after == before | {"format": after["format"]}
    assert_reads(plait, f"out.{kind}", frames)

    plait("run", "in.dat", f"out.{kind}", "highpass:300", "cmr", "--force")
    plait("verify", f"out.{kind}")
    plait("replay", f"out.{kind}.plait.json", f"again.{kind}")
    assert si.load(plait.folder / f"again.{kind}").is_filtered()
    assert plait.json("info", f"again.{kind}")["is_filtered"]


@both_kinds
def test_channels_that_are_no_electrodes_come_back_in_their_places(plait, kind):
    frames = noise(500, 6)
    facts = [{"kind": "digital"}, {"x": 0, "y": 0}, {"kind": "aux", "gain": 0.5, "unit": "V"}]
    facts += [{"used": False}, {"x": 0, "y": 20, "used": False}, {"x": 0, "y": 40}]
    gap = [{"start": 0, "first_sample": 7}, {"start": 200, "first_sample": 900}]
    describe(plait, *plait.save(frames), facts, segments=gap)
    plait("run", "in.dat", f"out.{kind}", "--chunk=64")
    out = plait.folder / f"out.{kind}"
    theirs = si.load(out)
    assert list(theirs.channel_ids) == ["1", "4", "5"] and theirs.has_probe()
    np.testing.assert_array_equal(theirs.get_traces(1), frames[200:, [1, 4, 5]])
    before, after = plait.json("info", "in.dat"), plait.json("info", out)
    assert all(after[key] == before[key] for key in ("channel_info", "segments"))
    assert_reads(plait, out, frames)
    assert_reads(plait, save(plait, theirs, kind), frames[:, [1, 4, 5]])

    (plait.folder / f"out.{kind}.plait.json").unlink()
    shutil.rmtree(out / f"auxiliary.{kind}")
    assert f"'auxiliary.{kind}' is missing" in plait.refuses("info", out)


@pytest.mark.parametrize(("kind", "together"), [("si", False), ("zarr", False), ("si", True)])
def test_a_run_resumes_in_the_layout_that_it_began_with(plait, kind, together):
    plait("synth", "in.ap.bin", "--seconds=2")
    frames, words = plait.load("in.ap.bin"), ["run", "in.ap.bin", f"out.{kind}", "--threads=1"]
    with subprocess.Popen([plait.command, *words, "--chunk=1"], cwd=plait.folder) as process:
        written = f"out.{kind}.partial/*/" + ("*.raw" if kind == "si" else "traces_seg0/0.0")
        while not any(path.stat().st_size > 1_100_000 for path in plait.folder.glob(written)):
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(signal.SIGTERM)
    if together:  # as version 1 left it
        (traces,) = plait.folder.glob(written)
        frames[: traces.stat().st_size // (2 * 384)].tofile(traces)
        shutil.rmtree(traces.parent / "auxiliary.si")
    assert 0 < plait.json(*words, "--resume")["resumed"] < len(frames)
    plait("verify", f"out.{kind}")
    theirs = si.load(plait.folder / f"out.{kind}")
    np.testing.assert_array_equal(theirs.get_traces(), frames[:, : 384 + together])


@both_kinds
@pytest.mark.parametrize(("unit", "factor"), [("mV", 1000), ("Pa", 1)])
def test_other_units_and_exact_rates_survive(plait, kind, unit, factor):
    path, raw = plait.save(FRAMES, "30000/13", f",gain=0.3,offset=-2,unit={unit}")
    assert ("not Pa" in plait("run", path, f"out.{kind}", raw).stderr) == (unit == "Pa")
    before, after = plait.json("info", path, raw), plait.json("info", f"out.{kind}")
    assert (after["exact_rate"], after["channel_info"]) == ("30000/13", before["channel_info"])
    assert list(si.load(plait.folder / f"out.{kind}").get_channel_gains()) == [0.3 * factor] * 4


def test_zarr_reads_ours_whose_bytes_repeat(plait):
    frames = noise(300_000, 16) // 256
    path, raw = plait.save(frames)
    plait("run", path, "a.zarr", raw, "--threads=1")
    plait("run", path, "b.zarr", raw, "--threads=7", "--chunk=9999")
    np.testing.assert_array_equal(zarr.open(plait.folder / "a.zarr")["traces_seg0"][:], frames)
    a, b = ([p.read_bytes() for p in sorted(plait.folder.glob(f"{n}.zarr/tr*/*"))] for n in "ab")
    assert a == b and len(a) == 4 and sum(map(len, a)) < 0.6 * frames.nbytes


def test_older_and_rarer_arguments(plait):
    path = save(plait, si.NumpyRecording([FRAMES], RATE), "si")
    (path / "traces_cached_seg0.raw").write_bytes(b"abc" + FRAMES.T.astype(">i2").tobytes())
    edit_arguments(
        path, num_channels=None, num_chan=4, dtype=">i2", time_axis=1, file_offset=3, gain_to_uV=2
    )
    np.testing.assert_array_equal(read(plait, path, "--dtype=float32"), 2.0 * FRAMES)


def test_a_pickle_is_never_loaded(plait):
    path = save(plait, make_recording(), "si")
    np.save(path / "properties/inter_sample_shift.npy", np.array([None, 1, 2, 3]))
    (path / "provenance.pkl").write_bytes(pickle.dumps({}))
    assert "pickle is never loaded" in plait.refuses("info", path)
    (path / "properties/inter_sample_shift.npy").unlink()
    np.save(path / "properties/group.npy", np.array(list("abab"), object))
    assert column(plait.json("info", path), "shank") == [0, 1, 0, 1]  # the probe's
    (path / "probegroup.json").unlink()
    assert "array of numbers or strings" in plait.refuses("info", path)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"file_paths": ["../other.raw"]}, "not within it"),
        ({"file_paths": ["/other.raw"]}, "not within it"),
        ({"file_timestamps_paths": ["../other.raw"]}, "not within it"),
        ({"file_paths": ["missing.raw"]}, "missing.raw"),
        ({"num_channels": 65537}, "65536"),
        ({"num_channels": 2}, "4 channel_ids"),
        ({"sampling_frequency": "30000,12"}, "sampling_frequency"),
        ({"time_axis": 2}, "time_axis"),
    ],
)
def test_refuses_by_name(plait, arguments, words):
    path = save(plait, make_recording(), "si")
    FRAMES.tofile(plait.folder / "other.raw")
    edit_arguments(path, **arguments)
    assert words in plait.refuses("info", path)


@both_kinds
def test_only_an_older_output_is_replaced_and_only_with_force(plait, kind):
    theirs = save(plait, make_recording(), kind)
    path, raw = plait.save(FRAMES[:10])
    out = plait.folder / f"out.{kind}"
    assert "without a record" in plait.refuses("run", path, theirs, raw, "--force")
    plait("run", theirs, out)
    assert "--force" in plait.refuses("run", path, out, raw)

    (out / "sorting").mkdir()
    assert "'sorting'" in plait.refuses("run", path, out, raw, "--force")
    (out / "sorting").rmdir()
    assert "input" in plait.refuses("run", out, out, "--force")
    assert "input" in plait.refuses("run", out, out / "inside.dat", "--force")
    inside = out / "properties/input.raw"
    FRAMES.tofile(inside)
    assert "input" in plait.refuses("run", inside, out, raw, "--force")
    assert "something was added" in plait.refuses("run", path, out, raw, "--force")
    assert_reads(plait, out, FRAMES)
    inside.rename(out / "properties/.DS_Store")

    plait("run", path, out, raw, "--force")
    assert_reads(plait, out, FRAMES[:10])
    assert not list(out.glob("*seg1*")) and not list(plait.folder.glob("*.partial*"))


@both_kinds
def test_a_failure_leaves_the_older_output_and_nothing_else(plait, kind):
    path, raw = plait.save(FRAMES)
    plait("run", path, f"out.{kind}", raw)
    damaged = np.zeros((100_000, 4), "float32")
    damaged[-1] = np.nan
    path, raw = plait.save(damaged)
    plait.refuses("run", path, f"out.{kind}", "highpass:300", raw, "--force", "--chunk=4096")
    assert_reads(plait, f"out.{kind}", FRAMES)


@pytest.mark.parametrize("name", ["out.si", "out.zarr", "out.npy"])
def test_a_pipe_of_unknown_length_can_be_written(plait, name):
    path, raw = plait.save(FRAMES)
    with open(path, "rb") as pipe:
        plait("run", "-", name, raw, stdin=pipe)
    assert_reads(plait, name, FRAMES)


@pytest.mark.parametrize(
    ("name", "lost"), [("out.si", "traces_cached_seg1.raw"), ("out.zarr", "traces_seg1/0.0")]
)
def test_an_incomplete_copy_is_refused(plait, name, lost):
    plait("run", save(plait, make_recording(), "si"), name)
    assert plait("info", name).stderr == ""
    path = plait.folder / name / lost
    if name == "out.si":
        path.write_bytes(path.read_bytes()[:-8])
    else:
        path.unlink()
    assert "fewer bytes than its record" in plait.refuses("info", name, status=1)


@both_kinds
def test_repeated_names_and_an_earlier_shift_survive(plait, kind):
    describe(plait, *plait.save(FRAMES), [{"name": name} for name in "abab"], may_be_shifted=True)
    plait("run", "in.dat", f"out.{kind}")
    info = plait.json("info", f"out.{kind}")
    assert info["may_be_shifted"] and column(info, "name") == list("abab")
    theirs = si.load(plait.folder / f"out.{kind}")
    np.testing.assert_array_equal(theirs.get_traces(channel_ids=theirs.channel_ids), FRAMES)


def test_a_lost_chunk_of_ours_is_an_error_without_the_record_too(plait):
    path, raw = plait.save(FRAMES)
    plait("run", path, "out.zarr", raw)
    (plait.folder / "out.zarr.plait.json").unlink()
    (plait.folder / "out.zarr/traces_seg0/0.0").unlink()
    assert "0.0' is missing" in plait.refuses("run", "out.zarr", "out.dat")
