"""NumPy's files, written and read by NumPy."""

import numpy as np
import pytest
from containers import assert_reads, column, noise
from numpy.lib import format as npy

RATE = "--raw=rate=30000.12"


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["i1", "<i2", ">u2", ">i4", "<u8", ">f4", ">f8"])
def test_reads_every_layout(plait, version, order, dtype):
    frames = noise(dtype=dtype)
    with open(plait.folder / "in.npy", "wb") as file:
        npy.write_array(file, np.asarray(frames, order=order), version)
    assert_reads(plait, "in.npy", frames, RATE)


@pytest.mark.parametrize("order", "CF")
def test_rows_can_be_channels(plait, order):
    frames = noise()
    np.save(plait.folder / "in.npy", np.asarray(frames.T, order=order))
    assert "order=planar" in plait("info", "in.npy", RATE).stderr
    assert_reads(plait, "in.npy", frames, RATE + ",order=planar")


def test_a_few_very_long_rows_need_their_order_given(plait):
    frames = noise(8, 3000)
    np.save(plait.folder / "in.npy", frames)
    assert "order=planar" in plait.refuses("run", "in.npy", "out.npy", RATE, "car")
    plait("run", "in.npy", "out.npy", RATE + ",order=interleaved")
    assert_reads(plait, "out.npy", frames)


def test_one_dimension_is_one_channel(plait):
    frames = noise(channels=1)
    np.save(plait.folder / "in.npy", frames[:, 0])
    assert_reads(plait, "in.npy", frames, RATE)


@pytest.mark.parametrize(
    ("array", "raw", "words"),
    [
        (noise(), "gain=2", "--raw rate=HZ"),
        (noise(), "rate=1,channels=3", "7 channels of int16"),
        (np.zeros((2, 3, 4)), "rate=1", "3 dimensions"),
        (np.zeros((0, 3)), "rate=1", "no samples"),
        (np.zeros((1, 65537), "i1"), "rate=1", "65536"),
        (np.zeros(4, "f2"), "rate=1", "'<f2'"),
        (np.zeros(4, "c8"), "rate=1", "'<c8'"),
        (np.zeros(4, "i2,i2"), "rate=1", "structures"),
        (np.array(["a"]), "rate=1", "not numbers"),
        (np.array([{}, 1], object), "rate=1", "pickle"),
    ],
)
def test_refuses_by_name(plait, array, raw, words):
    np.save(plait.folder / "in.npy", array)
    assert words in plait.refuses("info", "in.npy", "--raw", raw)


def test_the_shape_is_checked_against_the_file(plait):
    with open(plait.folder / "in.npy", "wb") as file:
        npy.write_array_header_1_0(
            file, {"descr": "<i2", "fortran_order": False, "shape": (2**62, 384)}
        )
    assert "too short for its shape" in plait.refuses("info", "in.npy", RATE)


def test_numpy_reads_ours_and_the_record_keeps_the_rest(plait):
    frames = noise()
    path, raw = plait.save(frames, "30000/13", ",gain=0.195,unit=uV")
    assert "only its record" in plait("run", path, "out.npy", raw).stderr
    np.testing.assert_array_equal(np.load(plait.folder / "out.npy"), frames)
    info = plait.json("info", "out.npy")
    assert (info["format"], info["exact_rate"]) == ("npy", "30000/13")
    assert column(info, "gain") == [0.195] * 7

    np.save(plait.folder / "out.npy", frames[::-1])
    assert "--raw rate=HZ" in plait.refuses("info", "out.npy")


@pytest.mark.parametrize("name", ["out.npy", "out.zarr", "out.si"])
def test_int24_needs_a_wider_type(plait, name):
    (plait.folder / "in.raw").write_bytes(bytes(30))
    raw = "--raw=channels=2,rate=1,dtype=int24"
    assert "--dtype int32" in plait.refuses("run", "in.raw", name, raw, "--dtype=int24")
    assert plait.json("run", "in.raw", name, raw)["dtype"] == "int32"


@pytest.mark.parametrize("stated", [0, 10])
def test_rows_beyond_a_stale_shape_are_read(plait, stated):
    np.save(plait.folder / "in.npy", noise()[:stated])
    with open(plait.folder / "in.npy", "ab") as file:
        file.write(noise()[stated:].tobytes() + b"odd")
    assert "longer than its header says" in plait("info", "in.npy", RATE).stderr
    assert_reads(plait, "in.npy", noise(), RATE)


def test_a_second_array_is_not_taken_for_rows(plait):
    with open(plait.folder / "in.npy", "wb") as file:
        np.save(file, noise())
        np.save(file, noise())
    assert "1000 rows are read" in plait("info", "in.npy", RATE).stderr
