"""NWB files, written by pynwb."""

import ctypes
import os
import re
import shutil
import struct
import subprocess
from datetime import UTC, datetime

import h5py
import hdf5plugin
import numpy as np
import pynwb
import pytest
from containers import assert_reads, column, noise, read, segments
from pynwb.ecephys import LFP, ElectricalSeries
from spikeinterface.extractors import read_nwb_recording

FRAMES = noise(1000, 3)
ROWS = [4, 0, 2]
SERIES = "acquisition/raw"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    file = pynwb.NWBFile("session", "identifier", datetime(2020, 1, 1, tzinfo=UTC))
    file.subject = pynwb.file.Subject(subject_id="Private Name")
    device = file.create_device("probe")
    groups = [file.create_electrode_group(name, "", "CA1", device) for name in ("s0", "s1")]
    file.add_electrode_column("channel_name", "")
    file.add_electrode_column("offset", "")
    for row in range(5):
        file.add_electrode(
            group=groups[row // 3],
            location="CA1",
            rel_x=10.0 * row,
            rel_y=-20.0 * row,
            channel_name=f"é{row}",
            offset=1e-5 * row,
        )

    def series(name, **more):
        electrodes = file.create_electrode_table_region(ROWS, "")
        return ElectricalSeries(name=name, electrodes=electrodes, **more)

    data = pynwb.H5DataIO(FRAMES, compression="gzip", shuffle=True, chunks=(300, 2))
    scale = {"conversion": 0.195e-6, "channel_conversion": [1.0, 2.0, 0.5], "offset": -1e-3}
    file.add_acquisition(series("raw", data=data, rate=30000.12, starting_time=2.0, **scale))
    times = 5 + np.r_[0:400, 900:1500] / 2500
    lfp = LFP()
    file.create_processing_module("ecephys", "").add(lfp)
    lfp.add_electrical_series(series("slow", data=FRAMES[::-1], timestamps=times, conversion=1e-6))
    path = tmp_path_factory.mktemp("nwb") / "original.nwb"
    with pynwb.NWBHDF5IO(path, "w") as io:
        io.write(file)
    return path


@pytest.fixture
def copy(plait, original):
    return shutil.copy(original, plait.folder / "in.nwb")


def replace(path, name, **more):
    """Makes a dataset again, with its attributes."""
    with h5py.File(path, "r+") as file:
        attributes = dict(file[name].attrs)
        del file[name]
        file.create_dataset(name, **more).attrs.update(attributes)


@pytest.mark.parametrize("name", [SERIES, "processing/ecephys/LFP/slow"])
def test_agrees_with_spikeinterface(plait, original, name):
    theirs = read_nwb_recording(original, electrical_series_path=name)
    info = plait.json("info", original, "--stream", name)
    assert_reads(plait, original, theirs.get_traces(), "--stream", name)
    assert info["rate"] == pytest.approx(theirs.sampling_frequency, rel=1e-9)
    assert column(info, "name") == list(theirs.channel_ids) == ["é4", "é0", "é2"]
    assert column(info, "gain") == pytest.approx(theirs.get_channel_gains(), rel=1e-15)
    assert column(info, "offset") == pytest.approx(theirs.get_channel_offsets(), rel=1e-15)
    places = np.c_[column(info, "x"), column(info, "y")]
    np.testing.assert_array_equal(places, theirs.get_channel_locations())
    assert column(info, "shank") == [0, 1, 1]


def test_the_acquired_series_is_the_obvious_one_and_agrees_with_pynwb(plait, original):
    with pynwb.NWBHDF5IO(original) as io:
        volts = io.read().acquisition["raw"].get_data_in_units()
    np.testing.assert_allclose(read(plait, original, "--dtype=float64"), volts * 1e6, atol=1e-9)
    info = plait.json("info", "read.dat")
    assert (info["exact_rate"], segments(info)) == ("30000.12", [(0, 1000, 60000)])
    assert "Private" not in (plait.folder / "read.dat.plait.json").read_text()


def test_it_is_known_under_any_name_and_names_give_kinds(plait, copy):
    names = np.array(["EKG", "", "TRIG", "", "Cz"], h5py.string_dtype())
    replace(copy, "general/extracellular_ephys/electrodes/channel_name", data=names)
    info = plait.json("info", shutil.move(copy, plait.folder / "in.h5"))
    assert [channel["kind"] for channel in info["channel_info"]] == ["signal", "aux", "digital"]


def test_gaps_in_timestamps_part_segments(plait, original):
    info = plait.json("info", original, "--stream=processing/ecephys/LFP/slow")
    assert info["exact_rate"] == "2500"
    assert segments(info) == [(0, 400, 12500), (400, 600, 13400)]


@pytest.mark.parametrize(
    ("times", "words"),
    [
        (np.zeros(1000), "do not rise"),
        (np.arange(999.0), "999 timestamps"),
        (np.r_[0:999, np.nan], "timestamp 999"),
        (np.cumsum(np.random.default_rng(0).exponential(size=1000)), "no steady rate"),
    ],
)
def test_timestamps_must_give_a_rate(plait, copy, times, words):
    name = "processing/ecephys/LFP/slow"
    replace(copy, name + "/timestamps", data=times)
    assert words in plait.refuses("run", copy, "out.dat", "--stream", name)


@pytest.mark.parametrize(
    ("parts", "name", "late"),
    [
        (13, SERIES, 1 / 13),
        (13, "processing/ecephys/LFP/slow", 1 / 13 / 12),
        (13, "acquisition/ElectricalSeriesLF", 1 / 12),  # the probe samples that band on its own
        (12, "processing/ecephys/LFP/slow", 1 / 12),
        (7, SERIES, 1 / 7),
        (7, "processing/ecephys/LFP/slow", 2500 / 30000.12 / 7),
    ],
)
def test_shifts_are_in_samples_of_the_series(plait, copy, parts, name, late):
    with h5py.File(copy, "r+") as file:
        file["general/extracellular_ephys/electrodes/inter_sample_shift"] = np.arange(1, 6) / parts
        if name not in file:
            file.move("processing/ecephys/LFP/slow", name)
    shifts = column(plait.json("info", copy, "--stream", name), "shift")
    assert shifts == pytest.approx([(row + 1) * late for row in ROWS])


CHUNKS = {"chunks": (128, 2)}


@pytest.mark.parametrize(
    "storage",
    [
        {},
        {"dtype": ">i2"},
        CHUNKS,
        CHUNKS | {"dtype": ">f4", "compression": "gzip", "shuffle": True, "fletcher32": True},
        CHUNKS | dict(hdf5plugin.Blosc()),
        CHUNKS | dict(hdf5plugin.Zstd()),
        CHUNKS | {"compression": "szip"},
        CHUNKS | {"scaleoffset": 0},
    ],
)
def test_reads_every_storage(plait, copy, storage):
    frames = FRAMES // 64 * (np.arange(1000) > 500)[:, None]  # some chunks shrink, and some do not
    replace(copy, SERIES + "/data", data=frames, **storage)
    with h5py.File(copy, "r+") as file:  # so that physical values are the stored ones
        del (
            file[SERIES]["channel_conversion"],
            file["general/extracellular_ephys/electrodes/offset"],
        )
        file[SERIES]["data"].attrs.update(conversion=1e-6, offset=0.0)
    assert_reads(plait, copy, frames.astype(storage.get("dtype", "int16")))


def test_chunks_never_written_hold_the_fill_value(plait, copy):
    replace(
        copy, SERIES + "/data", shape=(1000, 3), dtype="i2", fillvalue=9, compression=1, **CHUNKS
    )
    with h5py.File(copy, "r+") as file:
        file[SERIES]["data"][200:300] = FRAMES[200:300]
        expected = file[SERIES]["data"][:]
    assert_reads(plait, copy, expected)


@pytest.mark.parametrize(
    ("member", "storage", "words"),
    [
        ("data", {"data": FRAMES, "compression": "lzf"}, "(lzf)"),
        ("data", {"data": np.zeros((9, 3, 2))}, "3 dimensions"),
        ("data", {"data": FRAMES.astype("f2")}, "type"),
        ("data", {"data": FRAMES.T}, "1000 channels on its second axis"),
        ("data", {"shape": (9, 65537), "dtype": "i2"}, "65536"),
        ("data", {"shape": (9, 3), "dtype": "i2", "external": "other.raw"}, "another file"),
        ("electrodes", {"data": [0, 1, 5]}, "channel 2 has no row"),
        ("electrodes", {"data": [-1, 1, 2]}, "channel 0 has no row"),
        ("electrodes", {"shape": (2**40,), "dtype": "i8", "chunks": True}, "limits"),
    ],
)
def test_refuses_by_name(plait, copy, member, storage, words):
    replace(copy, f"{SERIES}/{member}", **storage)
    assert words in plait.refuses("run", copy, "out.dat", "--stream", SERIES)


@pytest.mark.parametrize("virtual", [False, True])
def test_other_files_are_not_followed(plait, copy, original, virtual):
    name = SERIES + "/data"
    with h5py.File(copy, "r+") as file:
        del file[name]
        if virtual:
            layout = h5py.VirtualLayout(FRAMES.shape, FRAMES.dtype)
            layout[:] = h5py.VirtualSource(original, name, FRAMES.shape)
            file.create_virtual_dataset(name, layout)
        else:
            file[name] = h5py.ExternalLink(original, name)
    assert "another file" in plait.refuses("run", copy, "out.dat", "--stream", SERIES)


def test_a_chunk_cannot_swell(plait, copy):
    with h5py.File(copy, "r+") as file:
        bomb = file.create_dataset("bomb", data=np.zeros(1 << 19), chunks=1 << 19, compression=9)
        file[SERIES]["data"].id.write_direct_chunk((300, 0), bomb.id.read_direct_chunk((0,))[1])
    assert "more than a chunk" in plait.refuses("run", copy, "out.dat", "--stream", SERIES)


def test_nesting_is_limited(plait, copy):
    with h5py.File(copy, "r+") as file:
        file.create_group("/".join("a" * 65))
    assert "limit of 64" in plait.refuses("info", copy)


def test_a_file_that_is_cut_short_gets_one_line(plait, copy):
    copy.write_bytes(copy.read_bytes()[:20000])
    assert "truncated" in plait.refuses("run", copy, "out.dat", "--stream", SERIES)


def test_hdf5_is_loaded_only_for_nwb(plait, original):
    missing = {"PLAIT_HDF5_LIBRARY": "missing.so"}
    assert "PLAIT_HDF5_LIBRARY" in plait.refuses("info", original, env=missing)
    loaded = plait("info", *plait.save(FRAMES), env={"LD_DEBUG": "files"}).stderr
    assert "libjansson" in loaded and "hdf5" not in loaded


def test_edge_chunks_that_skip_the_filters(plait, copy):
    storage = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    storage.set_chunk((128, 2))
    storage.set_shuffle()
    dont_filter_partial_chunks = 2  # for which h5py has no call
    hdf5 = ctypes.CDLL(h5py.h5p.__file__)
    assert hdf5.H5Pset_chunk_opts(ctypes.c_int64(storage.id), dont_filter_partial_chunks) == 0
    replace(copy, SERIES + "/data", data=FRAMES, dcpl=storage)
    assert_reads(plait, copy, FRAMES, "--stream", SERIES)


def test_a_file_that_shrinks_gives_no_zeros(plait, copy):
    replace(copy, SERIES + "/data", data=np.ones((8_000_000, 3), "i2"))
    words = [plait.command, "run", copy, "-", "--device=cpu", "--threads=1", "--memory=16M"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        first = os.read(run.stdout.fileno(), 2)  # the run now waits for the pipe
        os.truncate(copy, 1 << 20)
        rest, message = run.communicate(timeout=600)
    assert run.returncode == 1 and b"has become shorter" in message
    assert first and np.frombuffer(first + rest, "i2").all()


@pytest.mark.parametrize("kind", [0, 1], ids=["groups", "chunks"])
def test_an_index_that_leads_to_itself_gets_one_line(plait, copy, kind):
    """HDF5 1.10 follows it until the stack overflows."""
    replace(copy, SERIES + "/data", data=FRAMES, **CHUNKS)
    stored = bytearray(copy.read_bytes())
    first_child = 24 + (32 if kind else 8)  # after the node's heading and a key
    for node in re.finditer(b"TREE" + bytes([kind, 0]), bytes(stored)):
        stored[node.start() + 5] = 1  # its level: it has nodes for children
        struct.pack_into("<Q", stored, node.start() + first_child, node.start())
    copy.write_bytes(stored)
    assert "HDF5" in plait.refuses("run", copy, "out.dat", "--stream", SERIES)


def test_a_length_beyond_its_own_maximum_is_damage(plait, copy):
    replace(copy, SERIES + "/data", data=FRAMES, **CHUNKS)
    shapes = struct.pack("<4Q", *FRAMES.shape, *FRAMES.shape)
    copy.write_bytes(copy.read_bytes().replace(shapes, struct.pack("<Q", 5000) + shapes[8:]))
    assert "cannot read" in plait.refuses("info", copy, "--stream", SERIES)
