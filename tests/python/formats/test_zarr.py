"""Bare Zarr arrays, written by zarr."""

import json
import os
import subprocess
import zlib
from subprocess import PIPE

import numcodecs
import numpy as np
import pytest
import zarr
from containers import assert_reads, noise, read
from zarr import codecs
from zarr.codecs import numcodecs as borrowed

pytestmark = pytest.mark.filterwarnings("ignore:Numcodecs codecs")

RATE = "--raw=rate=30000"
V2 = {"zarr_format": 2}
TRANSPOSE = codecs.TransposeCodec(order=(1, 0))
SHARDS = {"shards": (256, 6)}

LAYOUTS = {
    "2 plain": V2 | {"compressors": None},
    "2 zstd": V2 | {"compressors": numcodecs.Zstd()},
    "2 zlib": V2 | {"compressors": numcodecs.Zlib()},
    "2 gzip, by column": V2 | {"compressors": numcodecs.GZip(), "order": "F"},
    "2 blosc lz4": V2 | {"compressors": numcodecs.Blosc("lz4")},
    "2 blosc zstd": V2 | {"compressors": numcodecs.Blosc("zstd", shuffle=2)},
    "2 slashes": V2 | {"chunk_key_encoding": {"name": "v2", "separator": "/"}},
    "2 delta": V2 | {"filters": numcodecs.Delta("<i2")},
    "2 delta, by column": V2 | {"filters": numcodecs.Delta("<i2"), "order": "F"},
    "2 shuffle": V2 | {"filters": [numcodecs.Shuffle(2), numcodecs.Fletcher32()]},
    "3 plain": {"compressors": None},
    "3 zstd": {"compressors": codecs.ZstdCodec(checksum=True)},
    "3 gzip, crc32c": {"compressors": [codecs.GzipCodec(), codecs.Crc32cCodec()]},
    "3 crc32c, blosc": {"compressors": [codecs.Crc32cCodec(), codecs.BloscCodec()]},
    "3 zlib": {"compressors": borrowed.Zlib()},
    "3 delta": {"filters": borrowed.Delta(dtype="int16")},
    "3 big-endian": {"serializer": codecs.BytesCodec(endian="big")},
    "3 transpose": {"filters": TRANSPOSE},
    "3 dots": {"chunk_key_encoding": {"name": "default", "separator": "."}},
    "3 old keys": {"chunk_key_encoding": {"name": "v2", "separator": "."}},
    "3 shards": SHARDS,
    "3 shards, transpose": SHARDS | {"filters": TRANSPOSE},
    "3 shards, index first": {"shards": {"shape": (256, 6), "index_location": "start"}},
}


def create(plait, frames, name="in.zarr", chunks=(64, 3), **more):
    array = zarr.create_array(
        plait.folder / name, shape=frames.shape, dtype=frames.dtype, chunks=chunks, **more
    )
    array[:] = frames
    return array


def edit(path, **members):
    path.write_text(json.dumps(json.loads(path.read_text()) | members))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_reads_every_layout(plait, layout):
    frames = noise(600)
    frames[64:128] = frames[256:512] = -7  # zarr leaves out such chunks, and a whole shard
    create(plait, frames, fill_value=-7, **LAYOUTS[layout])
    assert_reads(plait, "in.zarr", frames, RATE)
    assert_reads(
        plait, "in.zarr/", frames[130:555], RATE, "--start=130", "--stop=555", "--chunk=50"
    )


@pytest.mark.parametrize("dtype", ["u1", ">i2", "<u4", ">i8", ">f4", "<f8"])
def test_reads_every_type_with_delta(plait, dtype):
    filters = numcodecs.Delta(dtype)
    array = create(plait, noise(300, dtype=dtype), chunks=(100, 7), filters=filters, **V2)
    assert_reads(plait, "in.zarr", array[:], RATE)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("fill", [np.nan, -np.inf, 0.1])
def test_fills_with_any_float(plait, version, fill):
    frames = np.full((100, 7), fill, "float32")
    create(plait, frames, fill_value=fill, zarr_format=version)
    assert_reads(plait, "in.zarr", frames, RATE)


@pytest.mark.parametrize("more", [{}, V2 | {"order": "F"}, {"shards": (6, 256)}])
def test_rows_can_be_channels(plait, more):
    frames = noise(500)
    create(plait, frames.T, chunks=(3, 64), **more)
    assert_reads(plait, "in.zarr", frames, RATE + ",order=planar")


def test_a_group_has_streams_and_an_attribute_gives_the_rate(plait):
    zarr.create_group(plait.folder / "in.zarr")
    frames = noise(channels=1)
    create(plait, frames[:, 0], "in.zarr/a", (300,), attributes={"sampling_frequency": 2500.5})
    create(plait, noise(100), "in.zarr/b")
    assert plait.json("info", "in.zarr", "--stream=a")["exact_rate"] == "2500.5"
    assert_reads(plait, "in.zarr", frames, "--stream=a")
    assert "--raw rate=HZ" in plait.refuses("run", "in.zarr", "out.dat", "--stream=b")


@pytest.mark.parametrize("stages", [[], ["highpass:300"]])
@pytest.mark.parametrize("chunks", [(1 << 21, 4), (1000, 1 << 14)])
def test_chunks_count_against_the_memory_that_is_given(plait, stages, chunks):
    create(plait, noise(1000, 4), chunks=chunks)
    words = ["run", "in.zarr", "out.dat", RATE, *stages]
    assert "this run needs" in plait.refuses(*words, "--memory=32M")
    plait(*words, "--memory=128M")


def test_filtering_gives_the_bytes_of_a_headerless_file(plait):
    frames = noise(40000, 5) // 100
    create(plait, frames, chunks=(3000, 2))
    expected = plait.process(frames, "bandpass:300,6000", dtype="int16")
    assert_reads(plait, "in.zarr", expected, "bandpass:300,6000", RATE, "--chunk=2048")


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"compressor": {"id": "lzma"}}, "'lzma'"),
        ({"filters": [{"id": "fixedscaleoffset"}]}, "'fixedscaleoffset'"),
        ({"filters": [{"id": "delta", "dtype": "<i2", "astype": "|i1"}]}, "'delta'"),
        ({"dtype": "|O", "filters": [{"id": "pickle"}]}, "pickle"),
        ({"dtype": "<f2"}, "'<f2'"),
        ({"shape": [2, 3, 4]}, "3 dimensions"),
        ({"shape": [100000, 65537]}, "65536"),
        ({"shape": [2**62, 7]}, "frames"),
        ({"chunks": [2**40, 2**40]}, "1 GiB"),
        ({"shape": [2**30, 64], "chunks": [2**28, 1]}, "2 GiB"),
        ({"chunks": [0, 3]}, "chunks"),
        ({"dimension_separator": "/../"}, "separator"),
        ({"zarr_format": 4}, "zarr_format"),
        ({"more": json.loads("[" * 64 + "]" * 64)}, "limit of 64"),
    ],
)
def test_refuses_by_name(plait, members, words):
    create(plait, noise(64), **V2)
    edit(plait.folder / "in.zarr/.zarray", **members)
    assert words in plait.refuses("info", "in.zarr", RATE)


def test_metadata_are_limited(plait):
    create(plait, noise(64), **V2)
    os.truncate(plait.folder / "in.zarr/.zattrs", 2**26 + 1)
    assert "the limit is 67108864" in plait.refuses("info", "in.zarr", RATE)


@pytest.mark.parametrize("codec", [numcodecs.Zlib(), numcodecs.Zstd(), numcodecs.Blosc("zstd", 9)])
@pytest.mark.parametrize(
    ("size", "words"), [(1 << 18, "more than a chunk"), (10, "holds 10 bytes")]
)
def test_a_chunk_of_another_size_is_refused(plait, codec, size, words):
    create(plait, noise(64), compressors=codec, **V2)
    (plait.folder / "in.zarr/0.1").write_bytes(codec.encode(bytes(size)))
    line = plait.refuses("run", "in.zarr", "out.dat", RATE)
    assert words in line and "in.zarr/0.1" in line


def test_damage_matters_only_where_it_is_read(plait):
    frames = noise(640)
    create(plait, frames, compressors=numcodecs.Zlib(), **V2)
    (plait.folder / "in.zarr/5.0").write_bytes(zlib.compress(bytes(384))[:-3])
    assert "in.zarr/5.0" in plait.refuses("run", "in.zarr", "out.dat", RATE)
    got = read(plait, "in.zarr", RATE, "--stop=320", "--chunk=64")
    np.testing.assert_array_equal(got, frames[:320])


@pytest.mark.parametrize("more", [{"compressors": codecs.Crc32cCodec()}, SHARDS])
def test_checksums_are_checked(plait, more):
    create(plait, noise(64), **more)
    path = plait.folder / "in.zarr/c/0/0"
    damaged = bytearray(path.read_bytes())
    damaged[-9] ^= 1
    path.write_bytes(damaged)
    assert "crc32c" in plait.refuses("run", "in.zarr", "out.dat", RATE)


def test_an_array_that_vanishes_is_not_one_without_chunks(plait):
    create(plait, noise(1 << 20, 4), chunks=(1 << 14, 4), compressors=None)
    words = [plait.command, "run", "in.zarr", "-", RATE, "--memory=2M", "--device=cpu"]
    with subprocess.Popen(words, cwd=plait.folder, stdout=PIPE, stderr=PIPE) as process:
        process.stdout.read(1)  # the rest waits for the pipe
        (plait.folder / "in.zarr").rename(plait.folder / "elsewhere")
        assert b"in.zarr" in process.communicate()[1] and process.returncode == 1


def test_a_link_to_nothing_is_not_a_missing_chunk(plait):
    create(plait, noise(64), **V2)
    (plait.folder / "in.zarr/0.0").unlink()
    (plait.folder / "in.zarr/0.0").symlink_to("not fetched")
    assert "in.zarr/0.0" in plait.refuses("run", "in.zarr", "out.dat", RATE)
