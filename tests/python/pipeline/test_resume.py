"""What is left after a run is stopped, and what --resume makes of it."""

import contextlib
import json
import os
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest

RAW = "--raw=channels=256,rate=30000,dtype=int16"
RUN = ("run", "in.raw", "out.dat", "highpass:300", "--dtype=int16", RAW)
FRAMES = 60_000


@pytest.fixture
def source(plait):
    path = plait.folder / "in.raw"
    np.random.default_rng(0).integers(-30000, 30000, (FRAMES, 256), np.int16).tofile(path)
    return path


def names(plait):
    return sorted(path.name for path in plait.folder.iterdir())


def wait_for(process, condition):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)


@contextlib.contextmanager
def crawling(plait, *words, run=RUN):
    """A run that takes one sample at a time, once it has written more than a checksum's block."""

    def written():
        return sum(path.stat().st_size for path in plait.folder.glob("out.*/*.partial"))

    with subprocess.Popen(
        [plait.command, *run, *words, "--chunk=1", "--device=cpu", "--threads=1"],
        cwd=plait.folder,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in the foreground
    ) as process:
        try:
            wait_for(process, lambda: written() > 1_100_000)
            yield process
        finally:
            process.kill()


def await_checkpoint(plait, process, output="out.dat"):
    """The second until it is due passes without work."""
    state = plait.folder / f"{output}.partial" / "plait-state"
    process.send_signal(signal.SIGSTOP)
    time.sleep(1)
    process.send_signal(signal.SIGCONT)
    wait_for(process, lambda: state.exists() and state.read_bytes().count(b"\n") > 1)


def interrupt(plait):
    with crawling(plait) as process:
        process.send_signal(signal.SIGINT)
        assert "--resume" in process.stderr.read()
        assert process.wait() == -signal.SIGINT


def expect_resumed(plait, *words):
    assert 0 < plait.json(*RUN, "--resume", *words)["resumed"] < FRAMES
    plait("run", "in.raw", "whole.dat", *RUN[3:])
    ours, whole = (plait.folder / name for name in ("out.dat", "whole.dat"))
    assert ours.read_bytes() == whole.read_bytes()
    records = [
        json.loads(path.with_suffix(".dat.plait.json").read_text()) for path in (ours, whole)
    ]
    assert records[0] == records[1] and records[0]["run"]["output"]["clipped"] > 0
    assert not list(plait.folder.glob("*.partial"))


def limit_size(process):
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1000_000, 1000_000))


STOPS = {
    "cancelled": lambda process: process.terminate(),
    "too large": limit_size,
    "": lambda process: process.kill(),
}


@pytest.mark.parametrize("cause", STOPS)
def test_a_stopped_run_spares_the_older_output_and_resumes(plait, source, cause):
    older = plait.folder / "out.dat"
    older.write_text("older")
    with crawling(plait, "--force") as process:
        await_checkpoint(plait, process)
        STOPS[cause](process)
        said = process.stderr.read()
    assert not cause or (cause in said and "--resume" in said and said.count("\n") == 1)
    assert names(plait) == ["in.raw", "out.dat", "out.dat.partial"]
    assert older.read_text() == "older"
    assert "already exists" in plait.refuses(*RUN, "--resume")
    expect_resumed(plait, "--force", "--threads=2", "--memory=20M")


def test_a_sound_file_that_fails_says_how_to_resume(plait, source):
    run = ("run", "in.raw", "out.wav", *RUN[3:])
    with crawling(plait, run=run) as process:
        await_checkpoint(plait, process, "out.wav")
        limit_size(process)
        assert "--resume" in process.stderr.read()
    assert plait.json(*run, "--resume")["resumed"] > 0
    plait("verify", "out.wav")


def test_the_report_of_a_resumed_run_covers_all_of_it(plait, source):
    interrupt(plait)
    assert plait.json(*RUN, "--resume", "--report=resumed.html")["resumed"] > 0
    plait(*RUN, "--force", "--report=whole.html")
    resumed, whole = ((plait.folder / f"{name}.html").read_text() for name in ("resumed", "whole"))
    assert resumed == whole and "this run clamped" in whole


def test_another_run_is_refused_and_costs_nothing(plait, source):
    interrupt(plait)
    for words, reason in [
        ((*RUN, "car"), "other stages"),
        ((*RUN, "--dtype=float32"), "--dtype"),
        ((*RUN, "--stop=10000"), "--stop"),
        ((*RUN, "--channels=0-31"), "other options"),
        ((*RUN, "--bad=3"), "other options"),
        ((*RUN[:-1], RAW + ",order=planar"), "other options"),
        ((*RUN, "--fast"), "--fast"),
    ]:
        assert reason in plait.refuses(*words, "--resume", status=1)
    expect_resumed(plait)


def test_a_changed_input_is_refused_but_a_copy_is_not(plait, source):
    interrupt(plait)
    shutil.copy2(source, plait.folder / "copy")
    times = source.stat().st_atime_ns, source.stat().st_mtime_ns
    with source.open("r+b") as file:
        file.seek(1000)
        file.write(b"changed")
    assert "files have changed" in plait.refuses(*RUN, "--resume", status=1)
    os.utime(source, ns=times)
    assert "samples have changed" in plait.refuses(*RUN, "--resume", status=1)
    (plait.folder / "copy").replace(source)
    expect_resumed(plait)


def zero_a_page(path):
    with path.open("r+b") as file:
        file.seek(8192)
        file.write(bytes(4096))


@pytest.mark.parametrize("damage", [zero_a_page, lambda path: os.truncate(path, 1000)])
def test_saved_samples_that_are_damaged_are_computed_again(plait, source, damage):
    interrupt(plait)
    damage(*plait.folder.glob("out.dat.partial/*.partial"))
    expect_resumed(plait)


def test_a_plain_run_clears_up(plait, source):
    interrupt(plait)
    assert "afresh" in plait(*RUN).stderr
    assert names(plait) == ["in.raw", "out.dat", "out.dat.plait.json"]
    plait("verify", "out.dat")


def test_a_second_run_of_one_output_is_refused(plait, source):
    with crawling(plait) as process:
        process.send_signal(signal.SIGSTOP)
        for more in [], ["--force"], ["--resume"]:
            assert "another run" in plait.refuses(*RUN, *more, status=1)
        process.send_signal(signal.SIGCONT)
        process.terminate()
        process.wait()
    expect_resumed(plait)


def test_an_input_that_shrinks_gives_no_output(plait, source):
    with crawling(plait) as process:
        os.truncate(source, 1000)
        assert "shorter" in process.stderr.read() and process.wait() == 1
    assert not (plait.folder / "out.dat").exists()


def test_an_input_that_is_overwritten_leaves_nothing(plait, source):
    with crawling(plait) as process:
        zero_a_page(source)
        assert "has changed since it was opened" in process.stderr.read() and process.wait() == 1
    assert names(plait) == ["in.raw"]


def test_bad_samples_leave_nothing_even_of_a_resumed_run(plait):
    frames = np.ones((FRAMES, 128), np.float32)
    frames[-1, 3] = np.nan
    frames.tofile(plait.folder / "in.raw")
    floats = "--raw=channels=128,rate=30000,dtype=float32"
    with crawling(plait, floats) as process:
        process.terminate()
        assert "--resume" in process.stderr.read()
        process.wait()
    assert "NaN" in plait(*RUN, floats, "--resume", status=1).stderr
    assert names(plait) == ["in.raw"]


def test_what_cannot_be_resumed_says_so_at_once(plait):
    path, raw = plait.save(np.ones((100, 2), np.int16))
    assert "one go" in plait.refuses("run", path, "-", raw, "--resume", status=2)
    assert "one go" in plait.refuses("run", path, "out.flac", raw, "--resume", status=2)
    assert "not a file" in plait.refuses("run", "-", "out.dat", raw, "--resume", input="", status=2)
    assert plait.json("run", path, "out.dat", raw, "--resume")["resumed"] == 0


@pytest.mark.parametrize("name", ["out.dat", "out.si", "out.wav"])
def test_a_lack_of_space_is_reported_before_the_work(plait, name):
    with (plait.folder / "in.raw").open("wb") as file:
        file.truncate(shutil.disk_usage(plait.folder).free // 1024 * 512)
    assert "no space" in plait.refuses("run", "in.raw", name, RAW, "--dtype=float64", status=1)


@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize("name", ["out.dat", "out.dat.plait.json", "out.dat.partial"])
def test_a_link_to_the_input_is_never_written(plait, link, name):
    frames = np.arange(200, dtype=np.int16).reshape(-1, 2)
    path, raw = plait.save(frames)
    link(path, plait.folder / name)
    assert "input" in plait.refuses("run", path, "out.dat", raw, "car", "--force")
    assert path.read_bytes() == frames.tobytes()


@pytest.mark.parametrize("ends", [("-", "out.dat"), ("in.raw", "-")])
def test_a_signal_stops_a_run_that_waits_for_a_pipe(plait, source, ends):
    with subprocess.Popen(
        [plait.command, "run", *ends, RAW],
        cwd=plait.folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        if ends[0] == "-":
            process.stdin.write(bytes(1 << 20))  # more than the pipe holds, so it has been read
            process.stdin.flush()
        else:
            process.stdout.read(1)
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert names(plait) == ["in.raw"]


def test_a_resumed_run_finds_all_the_events(plait, source):
    lines = "--line=0,bit=3,width=4,tolerance=0", "--line=1,level=29000"
    with crawling(plait, "--events=resumed.csv", *lines) as process:
        await_checkpoint(plait, process)
    assert plait.json(*RUN, "--resume", "--events=resumed.csv", *lines)["resumed"] > 0
    plait("events", "in.raw", "alone.csv", RAW, *lines)
    assert (plait.folder / "resumed.csv").read_text() == (plait.folder / "alone.csv").read_text()
