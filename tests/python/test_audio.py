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
