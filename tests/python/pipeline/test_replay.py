"""A run's record, and running again from it."""

import json
import shutil

import numpy as np
import pytest
import xxhash

JOB = ["bandpass:300,6000", "cmr", "whiten"]


@pytest.fixture
def rec(plait):
    plait("synth", "rec.ap.bin", "--channels=16", "--seconds=1.2")
    return "rec.ap.bin"


def read(plait, name):
    return (plait.folder / name).read_bytes()


def record(plait, name):
    return json.loads(read(plait, f"{name}.plait.json"))


def save_edited(plait, edited):
    (plait.folder / "edited.json").write_text(json.dumps(edited))
    return "edited.json"


def change_frame(plait, name, frame):
    samples = np.memmap(plait.folder / name, np.int16).reshape(-1, 17)
    samples[frame] += np.arange(17, dtype=np.int16) * 50
    samples.flush()
    (plait.folder / f"{name}.plait.json").unlink(missing_ok=True)


def test_the_record_says_how_the_output_was_made(plait, rec):
    plait("run", rec, "out.bin", "notch:50", "whiten", "--start=10", "--channels=1-3,7")
    run = record(plait, "out.bin")["run"]
    assert run["spec"]["stages"] == [
        {
            "stage": "notch",
            "frequency": 50,
            "q": 30,
            "phase": "zero",
            "initial": "steady",
            "harmonics": 1,
            "arithmetic": 1,
        },
        {"stage": "whiten", "offsets": "remove", "unused": "clear", "arithmetic": 1},
    ]
    notch, whiten = run["stages"]
    assert notch["fitted"] == [] and notch["arrays"]["coefficients"]["shape"] == [1, 6]
    assert whiten["fitted"] == ["matrix"] and whiten["arrays"]["matrix"]["shape"] == [5, 4]
    assert run["output"] == {"start": 10, "stop": 36000, "clipped": 0}
    assert run["device"]["id"] == "cpu" and run["pinned"]
    assert run["input"]["origin"]["files"][0]["path"] == rec
    assert run["input"]["origin"]["channels"] == [1, 2, 3, 7]
    assert run["input"]["description"] == plait.json("info", rec, "--channels=1-3,7")


@pytest.mark.parametrize(
    "words", ["", "cmr --chunk=777", "highpass:2 whiten --memory=8M", "resample:up=1,down=7"]
)
def test_the_inputs_checksum_is_of_its_range_however_that_was_read(plait, rec, words):
    plait("run", rec, "whole.dat", *words.split())
    whole = record(plait, "whole.dat")["run"]["input"]["checksum"]
    assert whole == record(plait, rec)["checksum"]["samples"]
    plait("run", rec, "part.dat", "--start=1003", "--stop=35001", *words.split())
    part = plait.load(rec)[1003:35001].tobytes()
    digests = [xxhash.xxh3_128_digest(part[at : at + 2**20]) for at in range(0, len(part), 2**20)]
    checksum = record(plait, "part.dat")["run"]["input"]["checksum"]
    assert len(digests) == 2 and checksum == xxhash.xxh3_128_hexdigest(b"".join(digests))


@pytest.mark.parametrize(
    "words",
    [
        "",
        "bandpass:300,6000 cmr whiten",
        "shift resample:up=2,down=7 whiten --channels=2-9,SY0 --start=1001 --stop=0.9s",
        "highpass:300 --then=rec.ap.bin --dtype=float32",
        "highpass:300 --then=rec.ap.bin --contiguous",
        "car --raw=channels=34,rate=1000,dtype=int16,gain=0.1,header=68,order=planar",
    ],
)
def test_a_replay_gives_the_same_bytes(plait, rec, words):
    plait("run", rec, "a.bin", *words.split())
    done = plait(
        "replay", "a.bin.plait.json", "b.bin", "--chunk=999", env={"PLAIT_ISA": "baseline"}
    )
    assert "the same as the recorded" in done.stderr and "warning: the input" not in done.stderr
    assert read(plait, "b.bin") == read(plait, "a.bin")
    assert record(plait, "b.bin")["description"] == record(plait, "a.bin")["description"]
    plait("replay", "b.bin", "c.zarr")
    assert (
        record(plait, "c.zarr")["checksum"]["samples"]
        == record(plait, "a.bin")["checksum"]["samples"]
    )


def test_a_replay_on_another_device(plait, rec):
    others = [
        each["id"] for each in plait.json("devices") if each["usable"] and each["same_bytes"]
    ][1:]
    if not others:
        pytest.skip("the CPU is the only device that gives the same bytes")
    plait("run", rec, "a.bin", "cmr", "whiten")
    summary = plait.json("replay", "a.bin", "b.bin", "--device", others[0])
    assert summary["device"] == others[0] and summary["identical"] is True
    assert read(plait, "b.bin") == read(plait, "a.bin")


def test_a_replay_needs_only_the_record_and_the_samples(plait, rec):
    folder = plait.folder / "session"
    folder.mkdir()
    plait("synth", "session/other.ap.bin", "--channels=16", "--seconds=1.2", "--seed=1")
    plait("run", rec, "session/wanted.ap.bin")
    (plait.folder / "probe.csv").write_text("".join(f"0,{20 * i}\n" for i in range(16)))
    np.save(plait.folder / "w.npy", np.eye(16) / 7)
    words = ["cmr", "whiten:matrix=w.npy", "--probe=probe.csv", "--stream=wanted"]
    plait("run", "session", "a.dat", *words)
    (plait.folder / "probe.csv").unlink()
    (plait.folder / "w.npy").unlink()
    shutil.move(folder, plait.folder / "moved")
    assert "--input" in plait.refuses("replay", "a.dat", "b.dat", status=1)
    for moved in ["moved", "moved/wanted.ap.bin"]:
        plait("replay", "a.dat", "b.dat", "--input", moved, "--force")
        assert read(plait, "b.dat") == read(plait, "a.dat")
    assert "1 part" in plait.refuses("replay", "a.dat", "c.dat", "--input=moved", "--then=moved")
    assert "never replaced" in plait.refuses("replay", "a.dat", rec, "--input", rec, "--force")


def test_a_replay_does_not_fit_again(plait, rec):
    plait("run", rec, "a.dat", *JOB, "--stop=5000")
    change_frame(plait, rec, 30_000)
    plait("run", rec, "refitted.dat", *JOB, "--stop=5000")
    plait("replay", "a.dat", "b.dat")
    assert read(plait, "b.dat") == read(plait, "a.dat") != read(plait, "refitted.dat")


def test_a_changed_input_is_refused(plait, rec):
    plait("run", rec, "a.dat", *JOB, "--start=5000", "--stop=9000")
    plait("run", rec, "short.bin", "--stop=9000")
    assert "9000 samples, not 36000" in plait.refuses(
        "replay", "a.dat", "b.dat", "--input=short.bin"
    )
    change_frame(plait, rec, 4999)
    assert "outside the range" in plait.refuses("replay", "a.dat", "b.dat", status=1)
    change_frame(plait, rec, 8999)
    assert "its samples have changed" in plait.refuses("replay", "a.dat", "b.dat", status=1)


def test_changed_metadata_give_way_to_the_record(plait, rec):
    plait("run", rec, "a.dat", *JOB)
    (plait.folder / f"{rec}.plait.json").unlink()
    meta = plait.folder / "rec.ap.meta"
    meta.write_text(meta.read_text().replace("imSampRate=30000", "imSampRate=25000"))
    assert "the record's description is used" in plait("replay", "a.dat", "b.dat").stderr
    assert read(plait, "b.dat") == read(plait, "a.dat")


def test_a_pipe_is_replayed_from_a_file_and_a_file_from_a_pipe(plait, rec):
    raw = "--raw=channels=17,rate=30000,dtype=int16"
    with open(plait.folder / rec) as file:
        plait("run", "-", "a.dat", raw, "highpass:300", stdin=file)
    assert "standard input" in plait.refuses("replay", "a.dat", "b.dat")
    plait("replay", "a.dat", "b.dat", "--input", rec)
    plait("run", rec, "c.dat", raw, *JOB)
    with open(plait.folder / rec) as file:
        plait("replay", "c.dat", "d.dat", "--input=-", stdin=file)
    assert read(plait, "b.dat") == read(plait, "a.dat")
    assert read(plait, "d.dat") == read(plait, "c.dat")


def test_only_a_fast_record_may_come_out_otherwise(plait, rec):
    plait("run", rec, "a.dat", "cmr")
    edited = record(plait, "a.dat")
    edited["checksum"]["samples"] = "0" * 32
    assert "record's checksum" in plait.refuses("replay", save_edited(plait, edited), "b.dat")
    edited["run"]["pinned"] = False
    said = plait("replay", save_edited(plait, edited), "b.dat", "--quiet").stderr
    assert "made with --fast" in said and "not the same" in said


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("run", None, "did not come from a run"),
        ("run spec stages 0 arithmetic", 2, "version 2 of the arithmetic"),
        ("run spec stages 0 stage", "novelty", "unknown stage"),
        ("run stages 0 arrays", {}, "fitted values of stage 1"),
        ("run stages", [], "not those of its spec"),
        ("run output stop", 0, "ranges"),
        ("run output stop", 10**9, "not a range"),
        ("run input stop", 10**9, "36000"),
        ("run input origin", None, "no file"),
        ("run input origin channels", [99], "not the recorded one"),
        ("run input origin files 0", 5, "damaged"),
        ("run input description", 5, "description of its input"),
    ],
)
def test_a_record_that_cannot_be_replayed(plait, rec, path, value, cause):
    plait("run", rec, "a.dat", "whiten")
    edited = place = record(plait, "a.dat")
    *keys, last = (int(key) if key.isdigit() else key for key in path.split())
    for key in keys:
        place = place[key]
    place[last] = value
    said = plait("replay", save_edited(plait, edited), "b.dat", status=None).stderr
    assert cause in said and not (plait.folder / "b.dat").exists()
