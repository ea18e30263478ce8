"""Standard input and output, and files joined in time."""

import subprocess

import numpy as np
import pytest

RAW = "--raw=channels=5,rate=30000,dtype=int16"


def noise(frames):
    return np.random.default_rng(frames).normal(500, 100, (frames, 5)).astype(np.int16)


def pipe(plait, given, *words):
    command = [plait.command, "run", "-", *map(str, words), "--device=cpu", "--quiet"]
    return subprocess.run(command, input=given, capture_output=True, cwd=plait.folder, timeout=600)


@pytest.mark.parametrize("frames", [1, 20, 4096, 4097, 70_001, 400_000])
@pytest.mark.parametrize(
    "words",
    [
        "",
        "bandpass:300,6000 cmr",
        "bandpass:300,6000 --chunk=256 --channels=1-3",
        "highpass:20 notch:1000 lowpass:3000 --chunk=1000",
        "mute:share=0.1 median:9 decimate:12 teager --chunk=100",
        "highpass:10,phase=causal car highpass:300 --chunk=512",
    ],
)
def test_a_pipe_gives_the_bytes_of_a_file(plait, frames, words):
    given, words = noise(frames), [RAW, "--dtype=float32", *words.split()]
    given.tofile(plait.folder / "in.raw")
    plait("run", "in.raw", "out.raw", *words)
    done = pipe(plait, given.tobytes(), "-", *words)
    assert done.returncode == 0, done.stderr
    assert done.stdout == (plait.folder / "out.raw").read_bytes()


def test_a_range_of_a_pipe_goes_to_a_described_file(plait):
    given = noise(200_000)
    whole = plait.process(given, "highpass:30", dtype="int16")
    words = [RAW + ",header=7", "highpass:30", "--chunk=1024", "--start=150000"]
    done = pipe(plait, b"heading" + given.tobytes() + b"abc", "part.bin", *words)
    assert b"3 spare bytes" in done.stderr
    assert np.array_equal(plait.load("part.bin"), whole[150_000:])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (f"{RAW} whiten", b"whiten is fitted"),
        (f"{RAW} --stop=101", b"ended after 100 samples"),
        (f"{RAW},order=planar", b"interleaved"),
        ("", b"needs --raw"),
        ("--raw=channels=385,rate=30000,dtype=int16 highpass:0.5", b"M on a pipe"),
    ],
)
def test_what_a_pipe_cannot_do_is_refused(plait, words, cause):
    done = pipe(plait, noise(100).tobytes(), "out.raw", *words.split())
    assert done.returncode != 0 and cause in done.stderr
    assert not list(plait.folder.iterdir())


def test_headerless_parts_are_apart_unless_called_contiguous(plait):
    given = noise(9000)
    parts = np.split(given, [2000, 7001])
    first, *rest = (plait.save(part)[0] for part in parts)
    words = [RAW, "highpass:300", *(f"--then={path}" for path in rest)]
    assert "do not continue" in plait("run", first, "apart.raw", *words).stderr
    apart = np.vstack([plait.process(part, "highpass:300", dtype="int16") for part in parts])
    assert np.array_equal(plait.load("apart.raw"), apart)
    plait("run", first, "one.raw", *words, "--contiguous")
    whole = plait.process(given, "highpass:300", dtype="int16")
    assert np.array_equal(plait.load("one.raw"), whole)
    assert "never replaced" in plait.refuses(
        "run", first, rest[1], *words, "--contiguous", "--force"
    )


def test_numbered_parts_join_by_their_numbers(plait):
    plait("synth", "all.ap.bin", "--channels=8", "--seconds=0.3")
    for name, start, stop in [("a", 0, 3000), ("b", 3000, 5000), ("c", 6000, 9000)]:
        plait("run", "all.ap.bin", f"{name}.ap.bin", f"--start={start}", f"--stop={stop}")
    words = ["--then=b.ap.bin", "--then=c.ap.bin"]
    segments = plait.json("info", "a.ap.bin", *words)["segments"]
    assert [(each["start"], each["samples"]) for each in segments] == [(0, 5000), (5000, 3000)]
    assert "is filled" in plait("run", "a.ap.bin", "out.ap.bin", *words).stderr
    plait("run", "all.ap.bin", "few.ap.bin", "--channels=0-3")
    assert "number of channels" in plait.refuses("info", "a.ap.bin", "--then=few.ap.bin")
