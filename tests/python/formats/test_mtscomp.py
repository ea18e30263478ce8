"""Files that mtscomp wrote, and folders of SpikeGLX streams."""

import json
import shutil

import mtscomp
import numpy as np
import pytest


def compress(path, channels, dtype, **options):
    options |= {"check_after_compress": False, "n_threads": 1, "quiet": True}
    out, index = path.with_suffix(".cbin"), path.with_suffix(".ch")
    mtscomp.compress(path, out, index, 30000.0, channels, np.dtype(dtype), **options)
    path.unlink()
    return mtscomp.decompress(out, index)


@pytest.mark.parametrize("dtype", ["int16", "uint8", "int32", "float32"])
@pytest.mark.parametrize("order", "FC")
@pytest.mark.parametrize("spatial", [False, True])
def test_values_are_those_of_mtscomp(plait, dtype, order, spatial):
    given = np.random.default_rng(0).integers(-(2**31), 2**31, (5000, 7)).astype(dtype)
    given.tofile(plait.folder / "a.bin")
    options = {"chunk_duration": 0.011, "chunk_order": order, "do_spatial_diff": spatial}
    theirs = compress(plait.folder / "a.bin", 7, dtype, **options)[:]
    plait("run", "a.cbin", "out.raw", "--chunk=700", "--threads=3")
    assert np.array_equal(plait.load("out.raw"), theirs)


def test_a_compressed_run_keeps_its_meta(plait):
    plait("synth", "a.ap.bin", "--channels=16", "--seconds=1")
    plait("run", "a.ap.bin", "plain.ap.bin", "highpass:20", "cmr")
    compress(plait.folder / "a.ap.bin", 17, "int16", chunk_duration=0.07)
    plait("run", "a.ap.meta", "out.ap.bin", "highpass:20", "cmr", "--chunk=2048")
    assert np.array_equal(plait.load("out.ap.bin"), plait.load("plain.ap.bin"))
    assert plait.json("info", "out.ap.bin") == plait.json("info", "plain.ap.bin")
    assert "describes 'a.ap.cbin'" in plait.refuses("run", "out.ap.bin", "a.ap.bin", "--force")


def test_damage_is_named(plait):
    np.arange(8000, dtype=np.int16).tofile(plait.folder / "a.bin")
    compress(plait.folder / "a.bin", 4, "int16", chunk_duration=0.01)
    samples, index = plait.folder / "a.cbin", plait.folder / "a.ch"
    stored, facts = samples.read_bytes(), json.loads(index.read_text())
    samples.write_bytes(stored[:-1] + bytes([stored[-1] ^ 1]))
    assert "1800 to 2000 do not decompress" in plait.refuses("run", samples, "out.raw")
    for text, cause in [
        (json.dumps(facts | {"n_channels": 65537}), "65536"),
        (json.dumps(facts | {"n_channels": 60000}), "too few bytes"),
        ("[" * 65 + "]" * 65, "limit of 64"),
        (" " * (64 * 2**20 + 1), "limit"),
    ]:
        index.write_text(text)
        assert cause in plait.refuses("info", samples)


def test_the_public_index_describes_its_file(plait, data):
    index = shutil.copy(next(data.glob("mtscomp/*.ch")), plait.folder / "a.ch")
    (plait.folder / "a.cbin").write_bytes(bytes(12028183))
    info = plait.json("info", index)
    assert (info["channels"], info["samples"], info["rate"]) == (385, 30000, 30000)


def test_a_run_folder_has_streams(plait, data):
    def add(source, name, channels):
        path = plait.folder / "run é" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(data / "spikeglx/ibl" / source, f"{path}.Meta")
        np.zeros((10, channels), np.int16).tofile(f"{path}.BIN")

    add("sample3B_g0_t0.imec1.ap.meta", "imec1/g0_t0.imec1.ap", 385)
    add("sample3B_g0_t0.imec1.lf.meta", "imec1/g0_t0.imec1.lf", 385)
    info = plait.json("info", "run é/")
    assert len(info["streams"]) == 2 and info["rate"] > 29000 and not info["may_be_shifted"]
    assert "inside the input" in plait("run", "run é", "run é/imec1/out.bin", status=1).stderr
    add("sample3B_catgt.ap.meta", "imec10/g0_t0.imec10.ap", 385)
    assert "--stream" in plait.refuses("run", "run é", "out.bin")
    assert list(plait.json("info", "run é")) == ["streams"]
    assert plait.json("info", "run é", "--stream=IMEC1.lf")["rate"] < 2600
    plait("run", "run é", "out.raw", "--stream=imec10")
    assert "CatGT" in plait("info", "out.raw").stdout
