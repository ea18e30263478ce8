"""What --force may replace, and records and parts that do not fit their files."""

import json
import shutil

import numpy as np
import pytest

NOISE = np.random.default_rng(0).integers(-999, 999, (3000, 2), np.int16)


@pytest.fixture
def probe(plait):
    plait("synth", "in.ap.bin", "--channels=8", "--seconds=0.3")
    return "in.ap.bin"


def expect_spared(plait, name, *words):
    before = (plait.folder / name).read_bytes()
    assert name in plait.refuses(*words, "--force", status=1)
    assert (plait.folder / name).read_bytes() == before


@pytest.mark.parametrize("older", [False, True])
def test_force_spares_the_meta_of_another_file(plait, probe, older):
    path, raw = plait.save(NOISE)
    if older:
        plait("run", path, "c.bin", raw)
    shutil.copy(plait.folder / "in.ap.meta", plait.folder / "c.meta")
    shutil.copy(plait.folder / probe, plait.folder / "c.dat")
    expect_spared(plait, "c.meta", "run", path, "c.bin", raw)
    expect_spared(plait, "c.meta", "run", probe, "c.bin")


@pytest.mark.parametrize("name", ["c.meta", "c.bin.plait.json", "c.bin.kilosort.json"])
def test_force_spares_a_foreign_file_that_has_a_name_it_needs(plait, probe, name):
    (plait.folder / name).write_text('{"mine": true}\n')
    expect_spared(plait, name, "run", probe, "c.bin")


def test_force_spares_a_probe_that_was_edited(plait, probe):
    plait("run", probe, "c.bin")
    path = plait.folder / "c.bin.kilosort.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"kcoords": [1] * 8}))
    expect_spared(plait, path.name, "run", probe, "c.bin")
    assert "kilosort.json' has changed" in plait.refuses("verify", "c.bin", status=1)


@pytest.mark.parametrize("deleted", ["nothing", "c.ap.bin", "c.ap.bin*"])
def test_force_replaces_all_that_is_left_of_an_older_output(plait, probe, deleted):
    plait("run", probe, "c.ap.bin")
    for path in list(plait.folder.glob(deleted)):
        path.unlink()
    path, raw = plait.save(NOISE)
    plait("run", path, "c.ap.bin", raw, "--force")
    assert {path.name for path in plait.folder.glob("c.*")} == {"c.ap.bin", "c.ap.bin.plait.json"}


def test_force_spares_the_files_that_the_stages_come_from(plait, probe):
    np.save(plait.folder / "taps.npy", [0.25, 0.5, 0.25])
    for name in "taps.csv", "taps.html":
        (plait.folder / name).write_text("0.25\n0.5\n0.25\n")
    (plait.folder / "spec.dat").write_text('{"version": 1, "stages": ["car"]}')
    (plait.folder / "probe.csv").write_text("".join(f"0,{20 * i}\n" for i in range(8)))
    expect_spared(plait, "taps.npy", "run", probe, "taps.npy", "fir:taps.npy")
    expect_spared(plait, "taps.npy", "run", probe, "./taps.npy", "fir:taps.npy", "--dry-run")
    expect_spared(plait, "taps.csv", "detect", probe, "taps.csv", "fir:taps.csv")
    expect_spared(plait, "taps.html", "report", probe, "fir:taps.html", "-o", "taps.html")
    expect_spared(plait, "spec.dat", "run", probe, "spec.dat", "--spec=spec.dat")
    expect_spared(plait, "probe.csv", "detect", probe, "probe.csv", "--probe=probe.csv")


def cut(path):
    path.write_bytes(path.read_bytes()[:-36])


def spoil_the_start(path):
    contents = bytearray(path.read_bytes())
    contents[200] ^= 1
    path.write_bytes(contents)


def spoil_the_record(path):
    cut(path.with_name(f"{path.name}.plait.json"))


@pytest.mark.parametrize("damage", [cut, spoil_the_start, spoil_the_record])
def test_a_record_with_the_only_true_gain_is_never_ignored(plait, damage):
    path, raw = plait.save(NOISE, more=",gain=0.195,unit=uV")
    plait("run", path, "a.wav", raw, "--dtype=int16")
    damage(plait.folder / "a.wav")
    assert "delete the record" in plait("run", "a.wav", "b.npy", status=1).stderr
    (plait.folder / "a.wav.plait.json").unlink()
    assert plait.json("info", "a.wav")["channel_info"][0]["unit"] == "FS"


def test_a_record_that_adds_nothing_is_ignored(plait, probe):
    cut(plait.folder / probe)
    assert "the record is ignored" in plait("run", probe, "b.dat").stderr
    assert len(plait.load("b.dat")) == 8998


def test_a_changed_rate_in_a_wav_header_is_found(plait):
    path, raw = plait.save(NOISE, rate=32000)
    plait("run", path, "a.wav", raw)
    wav = plait.folder / "a.wav"
    wav.write_bytes(wav.read_bytes().replace(b"\x00\x7d\0\0", b"\x80\x3e\0\0", 1))
    for command in "verify", "info":
        assert "whose rate has changed" in plait.refuses(command, "a.wav", status=1)


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([(4000, 9000), (0, 4000)], "part 2: it ends where part 1 starts"),
        ([(0, 4000), (4000, 9000), (0, 4000)], "part 3: it is part 1 again"),
    ],
)
def test_parts_that_are_repeated_or_out_of_order_are_refused(plait, probe, parts, cause):
    for start, stop in set(parts):
        plait("run", probe, f"t{start}.ap.bin", f"--start={start}", f"--stop={stop}")
    first = f"t{parts[0][0]}.ap.bin"
    others = [f"--then=t{start}.ap.bin" for start, _ in parts[1:]]
    for more in [], ["--contiguous"]:
        assert cause in plait.refuses("run", first, "all.dat", *others, *more, status=1)


def test_separate_recordings_may_have_the_same_numbers(plait, probe):
    plait("synth", "other.ap.bin", "--channels=8", "--seconds=0.3", "--seed=7")
    plait("run", "other.ap.bin", "late.ap.bin", "--start=1000")
    plait("run", probe, "all.dat", "--then=late.ap.bin")
    assert len(plait.load("all.dat")) == 17000
