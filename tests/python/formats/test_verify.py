"""Checking outputs against their records."""

import pytest

NAMES = ["a.ap.bin", "a.dat", "a.npy", "a.wav", "a.rf64", "a.flac", "a.aiff", "a.zarr", "a.si"]


def write(plait, name):
    """Longer than the first block of the checksum, which opening compares anyway."""
    plait("synth", "in.ap.bin", "--channels=7", "--seconds=3")
    plait("run", "in.ap.bin", name)
    return plait.folder / name


def flip(path, share):
    contents = bytearray(path.read_bytes())
    contents[int(len(contents) * share)] ^= 1
    path.write_bytes(contents)


@pytest.mark.parametrize("name", NAMES)
def test_one_changed_bit_or_lost_byte_is_found(plait, name):
    path = write(plait, name)
    assert "matches" in plait("verify", name).stderr
    assert plait("verify", f"{name}.plait.json", "--quiet").stderr == ""
    if path.is_dir():
        plait("verify", f"{name}/")
        path = max(path.rglob("*"), key=lambda each: each.is_file() and each.stat().st_size)
    flip(path, 0.95)
    plait.refuses("verify", name, status=1)
    flip(path, 0.95)
    plait("verify", name)
    path.write_bytes(path.read_bytes()[:-1])
    assert "bytes, and was written with" in plait.refuses("verify", name, status=1)


@pytest.mark.parametrize(
    ("name", "member"),
    [("a.ap.bin", "a.ap.meta"), ("a.zarr", "a.zarr/.zattrs"), ("a.si", "a.si/binary.json")],
)
def test_changed_metadata_are_found(plait, name, member):
    write(plait, name)
    path = plait.folder / member
    path.write_bytes(path.read_bytes().replace(b"30000", b"30001"))
    assert "has changed" in plait.refuses("verify", name, status=1)


def test_a_scrap_that_readers_ignore_is_found(plait):
    write(plait, "a.ap.bin")
    with (plait.folder / "a.ap.meta").open("a") as meta:
        meta.write("scrap")
    assert ".meta has changed" in plait.refuses("verify", "a.ap.bin", status=1)


def test_a_missing_file_is_named(plait):
    path = write(plait, "a.ap.bin")
    (plait.folder / "a.ap.meta").unlink()
    assert ".meta has changed, or is missing" in plait.refuses("verify", path, status=1)
    path.unlink()
    assert "no output" in plait.refuses("verify", path, status=1)
    assert "no record 'b.bin.plait.json'" in plait.refuses("verify", "b.bin", status=1)
