"""The far end of recordings of more than 2^32 frames, in sparse files of every format."""

import json
import os
import shutil
import struct
import zlib

import h5py
import numpy as np
import pytest
import zarr
from containers import noise, read, segments

TAIL = noise(6000, 2) // 4
START = 2**32 - 2896  # a multiple of 120, so that the tail lies across 2^32
FRAMES = START + len(TAIL)
RATE = "--raw=rate=30000"
RAW = f"{RATE},channels=2,dtype=int16"


def put_sparse(path, header=b"", planar=False):
    """Zeros, and then the tail."""
    with open(path, "wb") as file:
        file.write(header)
        for row in TAIL.T if planar else [TAIL]:
            file.seek(START * row[0].nbytes, os.SEEK_CUR)
            file.write(row.tobytes())
    return path


def npy_header(path, shape, descr="<i2", planar=False):
    with open(path, "wb") as file:
        fields = {"descr": descr, "fortran_order": planar, "shape": shape}
        np.lib.format.write_array_header_1_0(file, fields)
    return path.read_bytes()


def raw(plait):
    return put_sparse(plait.folder / "a.raw"), RAW


def planar(plait):
    return put_sparse(plait.folder / "a.raw", planar=True), f"{RAW},order=planar"


def numpy(plait, planar=False):
    path = plait.folder / "a.npy"
    return put_sparse(path, npy_header(path, (FRAMES, 2), planar=planar), planar), RATE


def fortran(plait):
    return numpy(plait, planar=True)


def spikeglx(plait):
    plait("synth", "a.ap.bin", "--channels=2", "--seconds=0.01")
    plait("run", "a.ap.bin", "b.ap.bin", "--channels=0-1")
    (plait.folder / "b.ap.bin.plait.json").unlink()
    return [put_sparse(plait.folder / "b.ap.bin")]


def mtscomp(plait):
    """The chunks before the last are never read, so they are holes."""
    bounds = [*range(0, START - 2**21, 2**21), START - 2**21, START - 2**20, START, FRAMES]
    offsets = [2**22 * i for i in range(len(bounds) - 2)]
    with open(plait.folder / "a.cbin", "wb") as file:
        file.seek(offsets[-1])
        for chunk in bytes(4 * 2**20), TAIL.tobytes():
            offsets.append(offsets[-1] + file.write(zlib.compress(chunk)))
    index = {"algorithm": "zlib", "dtype": "int16", "chunk_order": "C", "n_channels": 2}
    index |= {"sample_rate": 30000, "do_time_diff": False, "do_spatial_diff": False}
    index |= {"chunk_bounds": bounds, "chunk_offsets": offsets}
    (plait.folder / "a.ch").write_text(json.dumps(index))
    return ["a.cbin"]


def open_ephys(plait):
    stream = plait.folder / "session/continuous/board"
    stream.mkdir(parents=True)
    put_sparse(stream / "continuous.dat")
    channels = [{"channel_name": name, "bit_volts": 1} for name in ("CH1", "CH2")]
    entry = {"folder_name": "board/", "sample_rate": 30000, "num_channels": 2, "channels": channels}
    (stream.parents[1] / "structure.oebin").write_text(json.dumps({"continuous": [entry]}))
    return ["session"]


def edf(plait):
    samples = 120  # of each signal in a record
    fields = [("0", 184), (768, 52), (-1, 8), (1, 8), (2, 4), ("a", 16), ("b", 176)]
    for value in "uV", -32768, 32767, -32768, 32767:
        fields += [(value, 8)] * 2
    fields += [("", 160), (samples, 8), (samples, 72)]
    with open(plait.folder / "a.edf", "wb") as file:
        file.write("".join(str(value).ljust(width) for value, width in fields).encode())
        file.seek(START * 4, os.SEEK_CUR)
        file.write(TAIL.reshape(-1, samples, 2).transpose(0, 2, 1).tobytes())
    return ["a.edf"]


FORMAT = struct.pack("<HHIIHH", 1, 2, 30000, 120000, 4, 16)


def rf64(plait):
    sizes = struct.pack("<IQQQI", 28, 72 + 4 * FRAMES, 4 * FRAMES, FRAMES, 0)
    header = b"RF64\xff\xff\xff\xffWAVEds64" + sizes + b"fmt \x10\0\0\0" + FORMAT
    return [put_sparse(plait.folder / "a.rf64", header + b"data\xff\xff\xff\xff")]


def w64(plait):
    guid = bytes.fromhex("f3acd3118cd100c04f8edb8a")
    header = b"riff" + bytes.fromhex("2e91cf11a5d628db04c10000")
    header += struct.pack("<Q", 104 + 4 * FRAMES) + b"wave" + guid
    header += b"fmt " + guid + struct.pack("<Q", 40) + FORMAT
    header += b"data" + guid + struct.pack("<Q", 24 + 4 * FRAMES)
    return [put_sparse(plait.folder / "a.w64", header)]


def caf(plait):
    header = b"caff\0\1\0\0desc" + struct.pack(">qd4s5I", 32, 30000, b"lpcm", 2, 4, 1, 2, 16)
    header += b"data" + struct.pack(">qI", 4 + 4 * FRAMES, 0)
    return [put_sparse(plait.folder / "a.caf", header)]


def au(plait):
    header = b"dns." + struct.pack("<5I", 24, 2**32 - 1, 3, 30000, 2)
    return [put_sparse(plait.folder / "a.au", header)]


def put_zarr(path, **layout):
    layout = {"shape": (FRAMES, 2), "dtype": "int16", "chunks": (4000, 1)} | layout
    zarr.create_array(path, overwrite=True, **layout)[START:] = TAIL
    return path


def zarr_2(plait):
    return put_zarr(plait.folder / "a.zarr", zarr_format=2), RATE


def zarr_shards(plait):
    return put_zarr(plait.folder / "a.zarr", shards=(16000, 2)), RATE


def spikeinterface(plait, name="a.si"):
    plait("run", *plait.save(TAIL), name)
    (plait.folder / f"{name}.plait.json").unlink()
    if name == "a.si":
        put_sparse(plait.folder / name / "traces_cached_seg0.raw")
    else:
        put_zarr(plait.folder / name / "traces_seg0", zarr_format=2)
    return [name]


def spikeinterface_zarr(plait):
    return spikeinterface(plait, "a.zarr")


def nwb(plait, **layout):
    with h5py.File(plait.folder / "a.nwb", "w") as file:
        series = file.create_group("acquisition/raw")
        series.attrs["neurodata_type"] = "ElectricalSeries"
        file["general/extracellular_ephys/electrodes/id"] = series["electrodes"] = [0, 1]
        series.create_dataset("starting_time", data=0.0).attrs["rate"] = 30000.0
        series.create_dataset("data", (FRAMES, 2), "int16", **layout)[START:] = TAIL
    return ["a.nwb"]


def nwb_chunks(plait):
    return nwb(plait, chunks=(4000, 1), compression="gzip")


MAKERS = [raw, planar, numpy, fortran, spikeglx, mtscomp, open_ephys, edf, rf64, w64, caf, au]
MAKERS += [zarr_2, zarr_shards, spikeinterface, spikeinterface_zarr, nwb, nwb_chunks]


@pytest.mark.parametrize("make", MAKERS)
def test_the_far_end_is_read(plait, make):
    words = [*make(plait), f"--start={START - 1200}"]
    near = np.vstack([np.zeros((1200, 2), np.int16), TAIL])
    np.testing.assert_array_equal(read(plait, *words), near)
    assert segments(plait.json("info", "read.dat")) == [(0, len(near), START - 1200)]

    got = read(plait, *words, "fir:1,2,1", "resample:down=12,filter=standard")
    expected = read(plait, *plait.save(near), "fir:1,2,1", "resample:down=12,filter=standard")
    assert got.any()
    np.testing.assert_allclose(got, expected, atol=1)


def test_a_far_gap_starts_a_segment(plait):
    """Only the numbers that a bisection meets are there."""
    open_ephys(plait)
    path = plait.folder / "session/continuous/board/sample_numbers.npy"
    header = npy_header(path, (FRAMES,), "<i8")
    low, high, frames = 0, FRAMES - 1, [0, FRAMES - 1]
    while high - low > 1:
        frames.append(middle := (low + high) // 2)
        low, high = (middle, high) if middle < START else (low, middle)
    with path.open("r+b") as file:
        for frame in frames:
            file.seek(len(header) + 8 * frame)
            file.write(struct.pack("<q", frame + 70 * (frame >= START)))
    found = segments(plait.json("info", "session"))
    assert found == [(0, START, 0), (START, len(TAIL), START + 70)]


@pytest.mark.skipif("PLAIT_TEST_THOROUGH" not in os.environ, reason="it writes up to 8 GiB")
@pytest.mark.parametrize("name", ["b.npy", "b.wav", "b.flac", "b.si", "b.zarr"])
def test_the_far_end_is_written(plait, name):
    plait("run", *raw(plait), name, "--channels=1")
    np.testing.assert_array_equal(read(plait, name, f"--start={START}"), TAIL[:, 1:])
    shutil.rmtree(plait.folder)
