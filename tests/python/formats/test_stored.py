"""Files that earlier releases stored, in tests/stored. Each test works on a copy of them."""

import json
import lzma
import os
import shutil

import numpy as np
import pytest
import xxhash
from conftest import ROOT

STORED = ROOT / "tests/stored/1"
RECORDS = sorted(path.name for path in STORED.glob("*.plait.json"))
OUTPUTS = [name.removesuffix(".plait.json") for name in RECORDS]
RAW = "--raw=channels=9,rate=30000,dtype=int16"
RESUMED = ("run", "long.raw", "long.dat", "highpass:300", "whiten", RAW)


@pytest.fixture
def folder(plait):
    return shutil.copytree(STORED, plait.folder, dirs_exist_ok=True)


def read_record(folder, output):
    return json.loads((folder / f"{output}.plait.json").read_text())


def holds(now, then):
    """Whether it has all that was stored, and perhaps more members."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], then[key]) for key in then)
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_none_is_missing_or_names_a_real_folder():
    assert len(OUTPUTS) == 9
    for output in OUTPUTS:
        origin = read_record(STORED, output)["run"]["input"]["origin"]
        assert all(file["path"] == "/data/input.ap.bin" for file in origin["files"])


@pytest.mark.parametrize("output", OUTPUTS)
def test_an_output_opens_verifies_and_replays(plait, folder, output):
    record = read_record(folder, output)
    opened = plait("info", output, "--json")
    assert not opened.stderr and holds(json.loads(opened.stdout), record["description"])
    plait("verify", output)
    plait("replay", f"{output}.plait.json", "again.dat", "--input=input.ap.bin")
    plait("run", output, "copy.dat")
    assert (folder / "again.dat").read_bytes() == (folder / "copy.dat").read_bytes()
    assert read_record(folder, "again.dat")["checksum"]["samples"] == record["checksum"]["samples"]


@pytest.mark.parametrize("output", ["clean.si", "clean.zarr", "clean.ap.bin"])
def test_our_own_keys_serve_without_the_record(plait, folder, output):
    stored = read_record(folder, output)["description"]
    (folder / f"{output}.plait.json").unlink()
    info = plait.json("info", output)
    assert info["may_be_shifted"] and info["exact_rate"] == stored["exact_rate"]
    facts = [
        {key: each[key] for key in ("name", "kind", "used")} for each in stored["channel_info"]
    ]
    assert holds(info["channel_info"], facts)


def test_the_spec_gives_its_outputs(plait, folder):
    """A spec takes today's defaults, so those that have changed are spelt out."""
    replace(folder / "spec.json", '"taps": "taps.txt"', '"taps": "taps.txt", "edges": "zero"')
    replace(folder / "spec.json", '"taps": {', '"edges": "zero", "taps": {')
    replace(folder / "spec.json", '"decimate:4"', '"decimate:4,filter=scipy"')
    (folder / "elsewhere").mkdir()
    plait.folder = folder / "elsewhere"
    plait("run", "../input.ap.bin", "--spec=../spec.json")
    for output in "band.dat", "slow.npy":
        assert (plait.folder / output).read_bytes() == (folder / output).read_bytes()


def rewrite_state(folder, change):
    path, digest, lines = folder / "long.dat.partial/plait-state", "0" * 32, []
    entries = [json.loads(line[33:]) for line in path.read_text().splitlines()]
    change(entries[0])
    for entry in entries:
        digest = xxhash.xxh3_128_hexdigest(f"{digest} {json.dumps(entry)}\n".encode())
        lines.append(f"{digest} {json.dumps(entry)}\n")
    path.write_text("".join(lines))


@pytest.fixture
def interrupted(folder):
    return unpack_interrupted(folder)


def unpack_interrupted(folder):
    """The input is made here, and the saved samples are packed, since each is over a MiB."""
    np.tile(np.fromfile(folder / "input.ap.bin", np.int16), 400).tofile(folder / "long.raw")
    os.utime(folder / "long.raw", (1_000_000_000, 1_000_000_000))
    (packed,) = folder.glob("long.dat.partial/*.xz")
    packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
    packed.unlink()
    return folder


def as_before_a_parameter_was_added(head):
    del head["outputs"][0]["spec"]["stages"][0]["design"]


@pytest.mark.parametrize("change", [None, as_before_a_parameter_was_added])
def test_an_interrupted_run_resumes(plait, interrupted, change):
    if change:
        rewrite_state(interrupted, change)
    summary = plait.json(*RESUMED, "--resume")
    assert 0 < summary["resumed"] < summary["samples"]
    plait("verify", "long.dat")
    resumed = (interrupted / "long.dat").read_bytes()
    plait(*RESUMED, "--force")
    assert (interrupted / "long.dat").read_bytes() == resumed


def test_a_later_state_is_refused_and_stays(plait, interrupted):
    rewrite_state(interrupted, lambda head: head.update(version=3))
    assert "version 3" in plait.refuses(*RESUMED, "--resume")


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    ("file", "key", "words"),
    [
        ("band.dat.plait.json", "version", "info band.dat"),
        ("slow.npy.plait.json", "version", "replay slow.npy again.dat --input=input.ap.bin"),
        ("clean.zarr.plait.json", "version", "verify clean.zarr"),
        ("spec.json", "version", "run input.ap.bin a.dat b.dat --spec=spec.json"),
        ("clean.zarr/.zattrs", "plait_format_version", "info clean.zarr"),
        ("clean.si/binary.json", "plait_format_version", "info clean.si"),
    ],
)
def test_a_later_version_is_refused(plait, folder, file, key, words):
    replace(folder / file, f'"{key}": 1', f'"{key}": 99')
    assert "this Plait reads version" in plait.refuses(*words.split(), status=1)


def test_a_records_unknown_members_are_ignored(plait, folder):
    record = read_record(folder, "band.dat")
    run, description = record["run"], record["description"]
    parts = [record, record["checksum"], description, description["channel_info"][0], run]
    for part in [*parts, run["input"], run["input"]["origin"], run["output"], run["stages"][0]]:
        part["later"] = [1]
    (folder / "band.dat.plait.json").write_text(json.dumps(record))
    plait("verify", "band.dat")
    plait("replay", "band.dat", "again.dat", "--input=input.ap.bin")


def test_a_record_of_other_arithmetic_opens_and_names_the_release_for_its_replay(plait, folder):
    record = read_record(folder, "band.dat")
    record["run"]["spec"]["stages"][0]["arithmetic"] = 0
    (folder / "band.dat.plait.json").write_text(json.dumps(record))
    plait("verify", "band.dat")
    assert "with plait 0.1.0" in plait.refuses("replay", "band.dat", "again.dat")


SECOND = ROOT / "tests/stored/2"


@pytest.mark.parametrize(
    "output",
    [
        "faint.ap.bin",
        "clean.si",
        "clean.zarr",
        "slow.npy",
        "packed.zarr",
        "packed.ap.cbin",
        "clean.edf",
    ],
)
def test_version_2_opens_verifies_and_replays_from_its_relative_path(plait, output):
    folder = shutil.copytree(SECOND, plait.folder / "moved")
    record = read_record(folder, output)
    assert record["version"] == 2
    assert holds(plait.json("info", folder / output), record["description"])
    plait("verify", folder / output)
    assert plait.json("replay", folder / output, "again.dat")["identical"]


def test_version_2_resumes_with_the_gain_that_it_had_chosen(plait):
    folder = unpack_interrupted(shutil.copytree(SECOND, plait.folder, dirs_exist_ok=True))
    summary = plait.json(*RESUMED, "scale:0.001", "--resume")
    assert 0 < summary["resumed"] < summary["samples"]
    plait("verify", "long.dat")
    assert plait.json("replay", "long.dat", "again.dat")["identical"]
    assert read_record(folder, "long.dat")["description"]["channel_info"][0]["gain"] < 1 / 200
