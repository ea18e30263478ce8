"""Audio files against SciPy, and the record's checksum against xxHash."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import soundfile
import xxhash
from scipy.io import wavfile

FOLDER = Path(os.environ.get("PLAIT_TEST_DATA", "absent")) / "wav"
FILES = sorted(path.name for path in FOLDER.glob("*.wav"))


def full_scale(stored):
    if stored.dtype.kind == "f":
        return stored
    return stored / 2.0 ** (8 * stored.itemsize - 1) - (stored.dtype.kind == "u")


@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
@pytest.mark.parametrize("name", FILES or ["absent"])
def test_public_files_give_scipys_values_or_a_reason(plait, data, name):
    path = data / "wav" / name
    if "ulaw" in name:  # which SciPy does not read
        stored, rate = soundfile.read(path, dtype="int16")
    else:
        rate, stored = wavfile.read(path)
    if stored.dtype == np.int64:
        assert "more than 32 bits" in plait.refuses("run", path, "out.dat")
        return
    done = plait("run", path, "out.dat", "--dtype", "float64", "--quiet")
    assert done.stderr == ""
    assert plait.json("info", path)["rate"] == rate
    expected = full_scale(stored).reshape(len(stored), -1)
    np.testing.assert_array_equal(plait.load("out.dat"), expected)


@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
@pytest.mark.parametrize("extension", ["wav", "rf64"])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "float32", "float64"])
def test_scipy_reads_our_files(plait, dtype, extension):
    frames = np.random.default_rng(0).uniform(0, 255, (1001, 3)).astype(dtype)
    path, raw = plait.save(frames, rate=44100)
    plait("run", path, f"out.{extension}", raw)
    rate, stored = wavfile.read(plait.folder / f"out.{extension}")
    assert (rate, stored.dtype) == (44100, frames.dtype)
    np.testing.assert_array_equal(stored, frames)


def test_the_checksum_is_of_the_samples_in_any_format(plait):
    frames = np.random.default_rng(0).integers(-999, 999, (400_000, 3), dtype=np.int16)
    stored, block = frames.tobytes(), 1 << 20
    digests = [xxhash.xxh3_128_digest(stored[i : i + block]) for i in range(0, len(stored), block)]
    path, raw = plait.save(frames)
    for name in ("out.dat", "out.wav", "out.flac"):
        plait("run", path, name, raw)
        record = json.loads((plait.folder / f"{name}.plait.json").read_text())
        assert record["checksum"]["samples"] == xxhash.xxh3_128_hexdigest(b"".join(digests))
        assert record["bytes"] == (plait.folder / name).stat().st_size
        assert record["description"] == plait.json("info", name)


@pytest.mark.parametrize("stated", [0, 600])
@pytest.mark.parametrize(("kind", "endian"), [("WAV", "LITTLE"), ("WAV", "BIG"), ("RF64", "FILE")])
def test_a_crashed_file_is_read_to_its_end(plait, kind, endian, stated):
    frames = np.random.default_rng(0).integers(-999, 999, (1000, 3), dtype=np.int16)
    path = plait.folder / "in.wav"
    soundfile.write(path, frames, 8000, format=kind, endian=endian)
    stored = bytearray(path.read_bytes())
    start, order = stored.index(b"data") + 8, "big" if endian == "BIG" else "little"
    whole_at, data_at, width = (20, 28, 8) if kind == "RF64" else (4, start - 4, 4)
    stored[whole_at : whole_at + width] = (start - 8 + stated).to_bytes(width, order)
    stored[data_at : data_at + width] = stated.to_bytes(width, order)
    path.write_bytes(stored)
    assert "longer than its header says" in plait("run", path, "out.dat").stderr
    np.testing.assert_array_equal(plait.load("out.dat"), frames)


@pytest.mark.parametrize("tail", [b"note\x64\0\0\0" + bytes(100), b"TAG" + bytes(125), bytes(9)])
def test_what_follows_the_samples_is_not_taken_for_more(plait, tail):
    path = plait.folder / "in.wav"
    wavfile.write(path, 8000, np.ones(1000, np.int16))
    path.write_bytes(path.read_bytes() + tail)
    assert plait("run", path, "out.dat", "--quiet").stderr == ""
    assert plait.load("out.dat").shape == (1000, 1)


def test_room_left_in_a_finished_file_is_no_samples(plait):
    path = plait.folder / "in.wav"
    wavfile.write(path, 8000, np.ones(1000, np.int16))
    rest = path.read_bytes()[8:] + bytes(500)
    path.write_bytes(b"RIFF" + len(rest).to_bytes(4, "little") + rest)
    assert plait.json("info", path)["samples"] == 1000


def test_a_plain_wav_beyond_4_gib_is_not_cut_silently(plait):
    path = plait.folder / "in.wav"
    wavfile.write(path, 8000, np.ones(1000, np.int16))
    os.truncate(path, path.stat().st_size + 2**32)
    assert "header=44" in plait.refuses("info", path)


@pytest.mark.parametrize("stated", [0, 100])
@pytest.mark.parametrize("ending", ["aiff", "caf", "au", "w64"])
def test_other_containers_are_read_to_their_end_too(plait, ending, stated):
    frames = np.random.default_rng(0).integers(-999, 999, (1000, 2), dtype=np.int16)
    path, whole = plait.folder / f"crashed.{ending}", plait.folder / f"whole.{ending}"
    soundfile.write(whole, frames, 8000)
    assert plait("info", whole).stderr == ""
    soundfile.write(path, frames[:stated], 8000)
    header = path.read_bytes()
    path.write_bytes(header + whole.read_bytes()[len(header) :])
    assert "longer than its header says" in plait("run", path, "out.dat").stderr
    np.testing.assert_array_equal(plait.load("out.dat"), frames)


@pytest.mark.parametrize("ending", ["wav", "rf64", "w64", "aiff", "caf", "au"])
def test_a_file_that_was_cut_says_so(plait, ending):
    frames, path = np.arange(2000, dtype=np.int16).reshape(-1, 2), plait.folder / f"in.{ending}"
    soundfile.write(path, frames, 8000)
    path.write_bytes(path.read_bytes()[:-1601])
    assert "not as long as its header says" in plait("run", path, "out.dat").stderr
    np.testing.assert_array_equal(plait.load("out.dat"), frames[:599])


@pytest.mark.parametrize("ending", ["caf", "au"])
def test_a_size_that_is_left_open_is_no_crash(plait, ending):
    frames, path = np.arange(2000, dtype=np.int16).reshape(-1, 2), plait.folder / f"in.{ending}"
    soundfile.write(path, frames, 8000)
    stored = bytearray(path.read_bytes())
    at, width = (stored.index(b"data") + 4, 8) if ending == "caf" else (8, 4)
    stored[at : at + width] = b"\xff" * width
    path.write_bytes(stored)
    assert plait("run", path, "out.dat", "--quiet").stderr == ""
    np.testing.assert_array_equal(plait.load("out.dat"), frames)


def test_a_flac_of_unstated_length_gives_every_sample(plait):
    frames = np.random.default_rng(0).integers(-999, 999, (50_001, 3), dtype=np.int16)
    path = plait.folder / "in.flac"
    soundfile.write(path, frames, 8000)
    stored = bytearray(path.read_bytes())
    stored[22:42] = bytes(20)  # the length, and the MD5
    for tag in (b"", b"ID3\3\0\0\0\0\1\2" + bytes(130)):
        path.write_bytes(tag + stored)
        assert plait("run", path, "out.dat", "--start=9000", "--quiet", "--force").stderr == ""
        np.testing.assert_array_equal(plait.load("out.dat"), frames[9000:])

    path.write_bytes(stored[:-500])
    assert "as after a crash" in plait("run", path, "cut.dat").stderr
    np.testing.assert_array_equal(plait.load("cut.dat"), frames[:49152])

    for at in (100_000, len(stored) - 6000):
        path.write_bytes(stored[:at] + bytes(50) + stored[at + 50 :])
        assert "damaged" in plait.refuses("run", path, "damaged.dat")


@pytest.mark.parametrize("kind", ["WAV", "RF64", "W64", "FLAC", "AIFF", "CAF", "AU"])
def test_it_is_known_under_any_name(plait, kind):
    frames = np.arange(2000, dtype=np.int16).reshape(-1, 2)
    soundfile.write(plait.folder / "in.edf", frames, 8000, format=kind)
    plait("run", "in.edf", "out.dat")
    np.testing.assert_array_equal(plait.load("out.dat"), frames)


@pytest.mark.parametrize("tag", [b"", b"ID3\3\0\0\0\0\1\2" + bytes(130)], ids=["bare", "tagged"])
def test_a_damaged_mp3_gets_one_line(plait, tag):
    (plait.folder / "in.mp3").write_bytes(tag + b"\xff\xfb\x90\0" + bytes(range(200)) * 40)
    assert "MPEG, is not supported" in plait.refuses("info", "in.mp3")
