"""Dither and channel layouts, in audio files as libsndfile and the WAV header have them."""

import struct

import numpy as np
import pytest
import soundfile


@pytest.mark.parametrize(("bits", "level"), [(16, 0), (16, 0.25), (16, 30000.5), (24, 0.5)])
def test_the_error_is_white_and_does_not_depend_on_the_signal(plait, bits, level):
    steps = 2 ** (bits - 1)
    soundfile.write(plait.folder / "in.wav", np.full((50_000, 2), level / steps), 48000, "FLOAT")
    words = [f"dither:{bits}", f"--dtype=int{bits}"]
    plait("run", "in.wav", "out.wav", words[0])
    assert soundfile.info(plait.folder / "out.wav").subtype == f"PCM_{bits}"
    error = soundfile.read(plait.folder / "out.wav")[0] * steps - level
    assert np.abs(error).max() <= 1.5
    np.testing.assert_allclose(error.mean(axis=0), 0, atol=0.01)
    neighbours = np.hstack([error[1:], error[:-1]])
    np.testing.assert_allclose(np.cov(neighbours.T), np.eye(4) / 4, atol=0.01)

    plait("run", "in.wav", "part.wav", *words, "--start=777", "--chunk=100")
    part = soundfile.read(plait.folder / "part.wav")[0] * steps - level
    np.testing.assert_array_equal(part, error[777:])


def test_dither_alone_never_clips(plait):
    soundfile.write(plait.folder / "in.wav", np.tile([32767 / 32768, -1], 500), 48000, "PCM_24")
    assert "clip" not in plait("run", "in.wav", "out.wav", "dither:16", "--dtype=int16").stderr


def test_other_signals_need_a_full_scale(plait):
    path, raw = plait.save(np.zeros((9, 1), np.int16))
    assert "not audio" in plait.refuses("run", path, "out.dat", raw, "dither:16")
    output = plait.process(np.full((20_000, 1), 3, np.int16), "dither:8,full_scale=1024")
    assert set(output.flat) == {-8, 0, 8} and output.mean() == pytest.approx(3, abs=0.1)


def read_mask(path):
    contents = path.read_bytes()
    at = contents.index(b"fmt ")
    tag, mask = struct.unpack_from("<8xH18xI", contents, at)
    return mask if tag == 0xFFFE else None


@pytest.mark.parametrize(
    ("output", "words", "mask"),
    [
        ("out.wav", [], 0x60F),
        ("out.rf64", [], 0x60F),
        ("out.wav", ["resample:rate=44100", "--dtype=float32"], 0x60F),
        ("out.wav", ["--channels=2,4,5"], 0x604),
        ("out.wav", ["select:1,0"], None),
        ("out.wav", ["mix:1,0,0.7,0,0.7,0"], None),
    ],
)
def test_the_layout_survives(plait, output, words, mask):
    path = plait.folder / "in.wav"
    values = np.random.default_rng(0).normal(0, 0.05, (900, 6))
    soundfile.write(path, values, 48000, "PCM_24", format="WAVEX")
    contents = bytearray(path.read_bytes())
    struct.pack_into("<I", contents, contents.index(b"fmt ") + 28, 0x60F)
    path.write_bytes(contents)
    warnings = plait("run", path, output, *words).stderr
    assert read_mask(plait.folder / output) == mask
    assert ("loudspeakers" in warnings) == (words == ["select:1,0"])
    plait("verify", output)
    plait("run", output, "between.npy", "--dtype=float32")
    plait("run", "between.npy", "back.wav")
    assert read_mask(plait.folder / "back.wav") == mask
