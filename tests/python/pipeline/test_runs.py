"""The files of a run are joined by their sample numbers, and time stays true in the output."""

import json
import re
import shutil

import numpy as np
import pytest

FIRST = 70000  # the recorder's number for the first sample
PARTS = {"g0_t0": (0, 4000), "g0_t2": (3000, 6000), "g0_t10": (7001, 9000), "g1_t0": (9500, 12000)}
SEGMENTS = [(0, 6000), (7001, 9000), (9500, 12000)]


def make_run(plait, parts=PARTS, probe=0, late=0):
    """Cuts one recording into the files of a run, of which the last may start `late`."""
    plait("synth", "whole.ap.bin", "--channels=8", "--seconds=0.4", f"--seed={probe}", "--force")
    whole, meta = plait.load("whole.ap.bin"), (plait.folder / "whole.ap.meta").read_text()
    for name, (start, stop) in parts.items():
        gate = f"m_t1_{name.split('_')[0]}"
        path = (
            plait.folder / "day" / gate / f"{gate}_imec{probe}" / f"m_t1_{name}.imec{probe}.ap.bin"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        whole[start:stop].tofile(path)
        first = FIRST + start + late * (name == list(parts)[-1])
        text = meta
        for key, value in (
            ("firstSample", first),
            ("fileName", path),
            ("fileSizeBytes", 18 * (stop - start)),
        ):
            text = re.sub(f"(?m)^{key}=.*$", f"{key}={value}", text)
        path.with_suffix(".meta").write_text(text)
    return whole


def fill(whole, segments=SEGMENTS):
    """A line across each gap, but for the sync word, which keeps its value."""
    kept = np.concatenate([np.arange(*each) for each in segments])
    times = np.arange(len(whole))
    lines = np.column_stack([np.interp(times, kept, column[kept]) for column in whole.T])
    lines[:, -1] = whole[kept[np.searchsorted(kept, times, "right") - 1], -1]
    return lines


def read_record(plait, path):
    return json.loads((plait.folder / f"{path}.plait.json").read_text())


@pytest.mark.parametrize("name", ["out.ap.bin", "out.dat", "out.npy"])
def test_a_gap_is_filled_and_an_overlap_written_once(plait, name):
    whole = make_run(plait)
    assert "2 gaps" in plait("run", "day", name).stderr
    found = np.load(plait.folder / name) if name.endswith("npy") else plait.load(name)
    assert found.shape == whole.shape and np.abs(found - fill(whole)).max() <= 0.5 + 1e-9
    segments = plait.json("info", name)["segments"]
    fills = [(each["start"], each["samples"]) for each in segments if each.get("is_fill")]
    assert fills == [(6000, 1001), (9000, 500)]
    assert [each["first_sample"] - each["start"] for each in segments] == [FIRST] * 5
    plait("verify", name)


def test_the_record_has_each_offset(plait):
    make_run(plait)
    plait("run", "day", "out.ap.bin")
    files = read_record(plait, "out.ap.bin")["run"]["input"]["origin"]["files"]
    offsets = [[each["offset"][key] for each in files] for key in ("sample", "overlap", "start")]
    assert offsets == [[0, 3000, 7001, 9500], [0, 1000, 0, 0], [0, 4000, 6000, 7999]]
    assert files[3]["offset"]["seconds"] == pytest.approx(9500 / 30000)


def test_a_format_with_segments_keeps_the_gaps(plait):
    make_run(plait, late=10**8)
    assert "too long to be a dropout" in plait("run", "day", "out.ap.bin", status=1).stderr
    assert not list(plait.folder.glob("out*"))
    plait("run", "day", "out.si")
    segments = plait.json("info", "out.si")["segments"]
    assert [each["samples"] for each in segments] == [6000, 1999, 2500]


def test_nothing_is_filtered_across_a_gap(plait):
    whole = make_run(plait)
    plait("run", "day", "out.dat", "highpass:300", "--dtype=float32")
    for start, stop in SEGMENTS:
        plait("run", "whole.ap.bin", f"{start}.dat", f"--start={start}", f"--stop={stop}")
        plait("run", f"{start}.dat", f"{start}.raw", "highpass:300", "--dtype=float32")
        assert np.array_equal(plait.load("out.dat")[start:stop], plait.load(f"{start}.raw"))
    assert len(plait.load("out.dat")) == len(whole)


def test_a_lower_rate_puts_each_part_at_its_nearest_sample(plait):
    make_run(plait)
    plait("run", "day", "out.dat", "decimate:12")
    segments = plait.json("info", "out.dat")["segments"]
    assert [each["start"] for each in segments if not each.get("is_fill")] == [0, 583, 792]


def test_contiguous_joins_end_to_end(plait):
    whole = make_run(plait)
    plait("run", "day", "out.dat", "--contiguous")
    parts = [whole[start:stop] for start, stop in PARTS.values()]
    assert np.array_equal(plait.load("out.dat"), np.vstack(parts))


def test_then_writes_an_overlap_once(plait):
    plait("synth", "all.ap.bin", "--channels=8", "--seconds=0.3")
    plait("run", "all.ap.bin", "a.ap.bin", "--stop=4000")
    plait("run", "all.ap.bin", "b.ap.bin", "--start=3000")
    plait("run", "a.ap.bin", "out.ap.bin", "--then=b.ap.bin")
    assert np.array_equal(plait.load("out.ap.bin"), plait.load("all.ap.bin"))


def test_words_choose_a_probe_and_a_gate(plait):
    make_run(plait)
    second = make_run(plait, probe=1)
    assert "give --stream" in plait.refuses("run", "day", "out.dat")
    plait("run", "day", "out.dat", "--stream=imec1.ap")
    assert np.array_equal(plait.load("out.dat")[:6000], second[:6000])
    plait("run", "day/m_t1_g0", "gate.dat", "--stream=imec1")
    assert len(plait.load("gate.dat")) == 9000
    one, other = (
        next(plait.folder.rglob(f"*{end}.ap.bin")) for end in ("g0_t0.imec0", "t10.imec1")
    )
    assert "another probe" in plait.refuses("run", one, "mixed.dat", "--then", other)


@pytest.mark.parametrize(
    ("second", "late", "cause"),
    [
        ((0, 2000), 0, "ends before part 1 starts"),
        ((2000, 5000), 0, "starts before part 1 starts"),
        ((4000, 8000), 0, "only repeats 4000 samples"),
        ((8000, 9000), -500, "but other samples"),
    ],
)
def test_files_that_cannot_follow_are_refused(plait, second, late, cause):
    make_run(plait, {"g0_t0": (4000, 8000), "g0_t1": second}, late=late)
    assert cause in plait.refuses("run", "day", "out.dat", status=1)


@pytest.mark.parametrize(("first", "second"), [("dat", "npy"), ("dat", "si"), ("si", "dat")])
def test_a_run_is_replayed_after_it_has_moved(plait, first, second):
    make_run(plait)
    plait("run", "day", f"a.{first}", "highpass:300", "--start=100")
    (plait.folder / "day").rename(plait.folder / "moved")
    plait("replay", f"a.{first}", f"b.{second}", "--input=moved")
    assert plait.json("info", f"b.{second}")["samples"] == 11900


def test_open_ephys_recordings_are_joined(plait, data):
    source = data / "openephys/np_with_sync_v0.6/Record Node 104"
    node = shutil.copytree(
        source, plait.folder / "day" / source.name, copy_function=shutil.copyfile
    )
    first = node / "experiment1/recording1"
    second = shutil.copytree(first, first.with_name("recording2"))
    frames = plait.json("info", first)["samples"]
    numbers = next(second.glob("continuous/*-AP/sample_numbers.npy"))
    np.save(numbers, np.load(numbers) + frames + 77)
    plait("run", first, "one.dat")
    plait("run", "day", "both.dat")
    assert np.array_equal(plait.load("both.dat")[frames + 77 :], plait.load("one.dat"))


def test_resuming_a_finished_output_succeeds_only_if_it_matches(plait):
    make_run(plait)
    words = ["run", "day", "out.ap.bin", "highpass:300", "whiten", "--resume"]
    plait(*words)
    output = plait.folder / "out.ap.bin"
    written = output.stat().st_mtime_ns
    summary = plait.json(*words)
    assert summary["resumed"] == summary["samples"] and output.stat().st_mtime_ns == written
    assert "other stages" in plait(*words, "cmr", status=1).stderr
    assert "another range" in plait(*words, "--stop=5000", status=1).stderr
    for path, cause in (
        (output, "samples have changed"),
        (next(plait.folder.rglob("*t10*.bin")), "other samples"),
    ):
        with path.open("r+b") as file:
            file.seek(-18, 2)
            file.write(b"\x55\x05")
        assert cause in plait(*words, status=1).stderr
    plait(*words, "--force")
    plait("verify", output)


def test_resuming_a_finished_output_writes_its_missing_report_and_events(plait):
    make_run(plait)
    words = ["run", "day", "out.ap.bin", "highpass:300", "--line=0,level=0"]
    plait(*words, "--report=first.html", "--events=first.csv")
    written = (plait.folder / "out.ap.bin").stat().st_mtime_ns
    for is_there in False, True:
        said = plait(*words, "--resume", "--report=later.html", "--events=later.csv").stderr
        assert ("left as it is" in said) == is_there
    assert (plait.folder / "out.ap.bin").stat().st_mtime_ns == written
    for suffix in "html", "csv":
        first, later = (plait.folder / f"{name}.{suffix}" for name in ("first", "later"))
        assert later.read_text() == first.read_text() and first.read_text().count("\n") > 9


def test_an_archive_with_another_codec_is_not_finished(plait):
    make_run(plait)
    words = ["run", "day", "out.zarr", "--resume"]
    plait(*words)
    assert plait.json(*words, "--codec=blosc")["resumed"] > 0
    assert "another codec" in plait(*words, "--codec=wavpack", status=1).stderr


def test_a_dry_run_counts_the_fills(plait):
    whole = make_run(plait)
    assert plait.json("run", "day", "out.dat", "--dry-run")["outputs"][0]["filled"] == 1501
    assert plait.json("run", "day", "out.zarr", "--dry-run")["outputs"][0]["filled"] == 0
    assert f"{len(whole)} samples" in plait("run", "day", "out.dat", "--dry-run").stdout


def test_peaks_found_in_a_run_keep_their_times_once_its_gaps_are_filled(plait):
    make_run(plait)
    plait("detect", "day", "peaks.csv", "highpass:300", "--threshold=3", "--channels=0")
    plait("run", "day", "filled.dat")
    for source, output in ("day", "direct.dat"), ("filled.dat", "later.dat"):
        plait("run", source, output, "blank:events=peaks.csv,before=0,after=0,fill=zero")
    kept = np.concatenate([np.arange(*each) for each in SEGMENTS])
    direct, later = plait.load("direct.dat")[kept], plait.load("later.dat")[kept]
    assert np.array_equal(direct, later) and not direct[-2500:, :8].any(axis=1).all()


def test_a_file_with_no_peaks_has_no_events(plait):
    plait("synth", "s_g0", "--session", "--channels=8", "--seconds=4")
    stream = "--stream=imec1.ap"
    plait("detect", "s_g0", "none.csv", stream, "--level=1e9")
    words = ["align", "s_g0", "imec0.ap", stream, "--times=none.csv", "-o", "mapped.csv"]
    assert plait.json(*words)["mapped"] == 0
    assert (
        "has no events"
        in plait("run", "s_g0", "o.dat", stream, "blank:events=none.csv", status=1).stderr
    )


def test_a_long_gap_can_be_filled_or_closed(plait):
    whole = make_run(plait, late=11 * 30000)
    assert "--max-gap" in plait("run", "day", "out.dat", status=1).stderr
    assert plait.json("run", "day", "out.dat", "--max-gap=12s")["filled"] == 1501 + 11 * 30000
    plait("run", "day", "closed.dat", "--close-gaps")
    assert np.array_equal(plait.load("closed.dat"), np.vstack([whole[a:b] for a, b in SEGMENTS]))
    for name in "out", "closed":
        plait("replay", f"{name}.dat", "again.dat", "--force")
        assert np.array_equal(plait.load("again.dat"), plait.load(f"{name}.dat"))


def test_a_range_in_seconds_counts_gaps(plait):
    whole = make_run(plait)
    plait("run", "day", "out.dat", "--start=0.25s", "--stop=0.31s")
    assert np.array_equal(plait.load("out.dat"), whole[7500:9000])
