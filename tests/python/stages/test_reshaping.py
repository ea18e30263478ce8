"""Stages that change the channels or the rate: what becomes of the rest of the recording."""

import re
from fractions import Fraction

import numpy as np
import pytest


@pytest.fixture
def rec(plait):
    """Eleven electrodes and a sync word that counts the frames in hundreds."""
    plait("synth", "rec.ap.bin", "--channels", 11, "--seconds", 0.4)
    frames = plait.load("rec.ap.bin")
    frames[:, -1] = np.arange(len(frames)) // 100
    frames.tofile(plait.folder / "rec.ap.bin")
    (plait.folder / "rec.ap.bin.plait.json").unlink(missing_ok=True)
    return frames


def names(plait, path):
    return [channel["name"] for channel in plait.json("info", path)["channel_info"]]


@pytest.mark.parametrize(
    ("stages", "kept"),
    [
        (["select:SY0,7,2-4,7,SY0"], [11, 7, 2, 3, 4, 7, 11]),
        (["drop:0,SY0,5-6"], [1, 2, 3, 4, 7, 8, 9, 10]),
        (["select:11,0-10", "drop:1-3", "select:8,0,1"], [10, 11, 3]),
    ],
)
def test_channels_keep_their_samples_and_facts(plait, rec, stages, kept):
    plait("run", "rec.ap.bin", "out.dat", *stages)
    assert np.array_equal(plait.load("out.dat"), rec[:, kept])
    facts = plait.json("info", "rec.ap.bin")["channel_info"]
    assert plait.json("info", "out.dat")["channel_info"] == [facts[i] for i in kept]


def test_later_stages_see_only_the_channels_that_are_left(plait, rec):
    plait("run", "rec.ap.bin", "staged.dat", "highpass:300", "drop:2-5", "cmr", "whiten")
    plait("run", "rec.ap.bin", "read.dat", "--channels=0,1,6-11", "highpass:300", "cmr", "whiten")
    assert np.array_equal(plait.load("staged.dat"), plait.load("read.dat"))


def test_lists_that_leave_nothing_to_compute(plait, rec):
    for stage, words in [
        ("drop:0-11", "no channel would be left"),
        ("select:SY0", "--channels"),
        ("select:3,12", "no channel 12"),
        ("select:AP1,,2", "empty item"),
    ]:
        assert words in plait.refuses("run", "rec.ap.bin", "out.dat", stage)


RATE_CHANGES = [
    (["decimate:12"], Fraction(1, 12)),
    (["resample:up=2,down=3", "car"], Fraction(2, 3)),
    (["highpass:300", "resample:up=7,down=5", "decimate:3", "whiten"], Fraction(7, 15)),
    (["decimate:4", "select:11,3,4", "resample:up=6,down=1", "lowpass:900"], Fraction(3, 2)),
]


@pytest.mark.parametrize(("stages", "ratio"), RATE_CHANGES)
def test_digital_channels_are_sampled_and_the_rate_is_exact(plait, rec, stages, ratio):
    plait("run", "rec.ap.bin", "out.dat", *stages, "--chunk", 333)
    before, after = plait.json("info", "rec.ap.bin"), plait.json("info", "out.dat")
    assert after["rate"] == float(before["rate"] * ratio)
    sync = plait.load("out.dat")[:, names(plait, "out.dat").index("SY0")]
    assert sync.tolist() == [int(k / ratio) // 100 for k in range(int(len(rec) * ratio))]


@pytest.mark.parametrize(("stages", "ratio"), RATE_CHANGES)
def test_start_and_stop_count_the_inputs_samples(plait, rec, stages, ratio):
    plait("run", "rec.ap.bin", "whole.dat", *stages)
    plait("run", "rec.ap.bin", "part.dat", *stages, "--start", 1001, "--stop", "0.3s")
    start, stop = (-(-at * ratio // 1) for at in (1001, 9000))
    assert np.array_equal(plait.load("part.dat"), plait.load("whole.dat")[start:stop])


def test_each_segment_is_resampled_alone(plait, rec):
    first, raw = plait.save(rec[:1001])
    second, _ = plait.save(rec[1001:3000])
    stages = "decimate:7", "resample:up=3,down=2", "--dtype=int16"
    plait("run", first, "both.dat", "--then", second, raw, *stages)
    plait("run", first, "first.dat", raw, *stages)
    plait("run", second, "second.dat", raw, *stages)
    alone = np.vstack([plait.load("first.dat"), plait.load("second.dat")])
    assert np.array_equal(plait.load("both.dat"), alone)
    plait("run", first, "tail.dat", "--then", second, raw, *stages, "--start", 1001)
    assert np.array_equal(plait.load("tail.dat"), plait.load("second.dat"))


@pytest.mark.parametrize("stages", [["decimate:12", "highpass:20"], ["resample:up=5,down=2"]])
def test_a_pipe_gives_the_files_bytes(plait, rec, stages):
    path, raw = plait.save(np.tile(rec, (5, 1))[:-5])
    stages = [*stages, "--dtype=int16"]
    plait("run", path, "file.dat", raw, *stages)
    with path.open("rb") as pipe:
        plait("run", "-", "piped.dat", raw, *stages, "--chunk", 100, stdin=pipe)
    assert np.array_equal(plait.load("piped.dat"), plait.load("file.dat"))


def test_spikeglx_readers_find_the_new_rate_and_channels(plait, rec):
    import spikeglx

    plait("run", "rec.ap.bin", "out.ap.bin", "drop:3", "decimate:4")
    with spikeglx.Reader(plait.folder / "out.ap.bin", sort=False) as reader:
        assert (reader.fs, reader.ns, reader.nc) == (7500, 3000, 11)


def exact_start(plait, path):
    segment = plait.json("info", path)["segments"][0]
    return segment["first_sample"], Fraction(segment.get("remainder", 0))


@pytest.fixture
def late(plait, rec):
    meta = plait.folder / "rec.ap.meta"
    meta.write_text(re.sub(r"firstSample=\d+", "firstSample=177385", meta.read_text()))


@pytest.mark.parametrize(("stages", "ratio"), RATE_CHANGES)
def test_the_exact_start_survives_a_change_of_rate(plait, late, stages, ratio):
    plait("run", "rec.ap.bin", "out.dat", *stages)
    first, remainder = exact_start(plait, "out.dat")
    assert first + remainder == 177385 * ratio and abs(remainder) <= 0.5


def test_formats_hold_the_start_as_well_as_they_can(plait, late):
    import spikeinterface.core as si

    plait("run", "rec.ap.bin", "out.ap.bin", "decimate:12")
    assert "firstSample=14782\n" in (plait.folder / "out.ap.meta").read_text()
    for name in "out.si", "out.zarr":
        plait("run", "rec.ap.bin", name, "decimate:12")
        assert si.load(plait.folder / name).get_times()[0] == pytest.approx(177385 / 30000, 1e-14)
        assert exact_start(plait, name) == (14782, Fraction(1, 12))


def test_slices_and_joins_keep_the_exact_start(plait, late):
    plait("run", "rec.ap.bin", "slow.dat", "decimate:12")
    plait("run", "slow.dat", "head.dat", "--stop=100")
    plait("run", "slow.dat", "tail.dat", "--start=100")
    assert exact_start(plait, "tail.dat") == (14882, Fraction(1, 12))
    plait("run", "slow.dat", "later.dat", "--start=200")
    for second, count in ("tail.dat", 1), ("later.dat", 3):
        plait("run", "head.dat", f"{count}.dat", "--then", second)
        segments = plait.json("info", f"{count}.dat")["segments"]
        assert [each["remainder"] for each in segments] == ["1/12"] * count
    plait("run", "slow.dat", "back.dat", "resample:up=12")
    assert exact_start(plait, "back.dat") == (177385, 0)
