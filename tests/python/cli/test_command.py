"""The command as its users meet it: options, errors, what is left on disk, and the terminal."""

import os
import pty
import resource
import signal
import subprocess

import numpy as np
import pytest

MAIN_JOB = ["bandpass:300,6000", "cmr", "whiten"]


@pytest.fixture
def rec(plait):
    plait("synth", "rec.ap.bin", "--channels", 20, "--seconds", "0.5")
    return "rec.ap.bin"


def test_a_run_reports_itself_in_one_line_or_in_json(plait, rec):
    done = plait("run", rec, "a.ap.bin", *MAIN_JOB)
    assert done.stdout == "" and done.stderr.count("\n") == 1
    assert "0.5 s of 21 channels (630 kB)" in done.stderr and "on cpu" in done.stderr
    summary = plait.json("run", rec, "b.ap.bin", *MAIN_JOB)
    assert summary.pop("seconds") > 0
    assert summary == {
        "device": "cpu",
        "dtype": "int16",
        "samples": 15000,
        "clipped": 0,
        "filled": 0,
        "resumed": 0,
        "warnings": [],
    }
    assert plait("run", rec, "c.ap.bin", *MAIN_JOB, "--quiet").stderr == ""


@pytest.mark.parametrize(
    ("options", "part"),
    [
        ("--threads 1", slice(None)),
        ("--threads 7 --chunk 1237", slice(None)),
        ("--memory 2M", slice(None)),
        ("--start 4001 --stop 9000", slice(4001, 9000)),
        ("--start 0.25s", slice(7500, None)),
        ("--stop=1", slice(1)),
    ],
)
def test_options_that_never_change_the_bytes(plait, rec, options, part):
    plait("run", rec, "whole.bin", *MAIN_JOB)
    plait("run", rec, "part.bin", *MAIN_JOB, *options.split(), env={"PLAIT_ISA": "baseline"})
    np.testing.assert_array_equal(plait.load("part.bin"), plait.load("whole.bin")[part])


def test_channels_are_selected_before_the_stages(plait, rec):
    plait("run", rec, "out.bin", "cmr", "--channels", "2-4,SY0")
    frames = plait.load(rec)[:, [2, 3, 4, 20]]
    frames[:, :3] -= np.median(frames[:, :3], axis=1, keepdims=True).astype(np.int16)
    np.testing.assert_array_equal(plait.load("out.bin"), frames)


def test_clipped_samples_are_clamped_and_counted(plait):
    path, raw = plait.save(np.array([[-30000, -30000, 30000]] * 5, np.int16))
    assert plait.json("run", path, "out.bin", raw, "cmr", "--dtype=int16")["clipped"] == 5
    assert plait.load("out.bin").tolist() == [[0, 0, 32767]] * 5
    assert (
        "5 samples were clipped" in plait("run", path, "b.bin", raw, "cmr", "--dtype=int16").stderr
    )


@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_unsigned_samples_with_an_offset(plait, dtype):
    frames = np.array([[32767], [32768], [32769]], np.uint16)
    assert plait.process(frames, more=",offset=-32768", dtype=dtype).ravel().tolist() == [-1, 0, 1]


def test_unsigned_output_is_centred_once_the_offset_is_gone(plait):
    path, raw = plait.save(np.array([[10, 20, 40]], np.uint16), more=",gain=2")
    plait("run", path, "out.bin", raw, "cmr")
    assert plait.load("out.bin").tolist() == [[32758, 32768, 32788]]
    assert plait.json("info", "out.bin")["channel_info"][0]["offset"] == -65536


def test_floats_that_would_round_to_zero_get_a_gain_or_a_warning(plait):
    path, raw = plait.save(np.full((10, 2), 1e-4, np.float32))
    plait("run", path, "a.bin", raw, "--dtype=int16")
    gain = plait.json("info", "a.bin")["channel_info"][0]["gain"]
    np.testing.assert_allclose(plait.load("a.bin") * gain, 1e-4, rtol=0.01)
    with path.open("rb") as pipe:
        said = plait("run", "-", "c.bin", raw, "--dtype=int16", stdin=pipe).stderr
    assert "every sample rounds to 0" in said
    assert "warning" not in plait("run", path, "b.bin", raw + ",unit=FS", "--dtype=int16").stderr


def test_converting_keeps_wide_samples(plait):
    frames = np.array([[2**62 + 1, -(2**53) - 1]], np.int64)
    np.testing.assert_array_equal(plait.process(frames, dtype="int64"), frames)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "uint16", "int32", "int64", "float64"])
def test_stages_take_every_type(plait, dtype):
    frames = np.random.default_rng(5).integers(0, 100, (50, 3))
    expected = frames - np.median(frames, axis=1, keepdims=True)
    np.testing.assert_array_equal(
        plait.process(frames.astype(dtype), "cmr", dtype="int16"), expected
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("bandpas:300,6000", "did you mean 'bandpass'?"),
        ("whitten", "did you mean 'whiten'?"),
        ("frobnicate", "use one of lowpass, highpass"),
        ("bandpass:300,6000,oder=3", "did you mean 'order'?"),
        ("cmr:shank=1", "unknown option 'shank'"),
        ("lowpass:15000", "15000 Hz is not below the Nyquist frequency"),
        ("bandpass:300,20000", "20000 Hz is not below the Nyquist frequency"),
        ("notch:15000", "Nyquist"),
        ("notch:5000,q=0.1", "raise q"),
        ("bandpass:6000,300", "must be below the high cutoff"),
        ("bandpass:300", "high (the upper corner, in Hz) is missing"),
        ("highpass:1,5", "'5' is one value too many"),
        ("highpass:0", "a number above 0"),
        ("highpass:nan", "a number above 0"),
        ("highpass:1e-9", "rings for more than"),
        ("lowpass:14999", "float32 cannot compute this filter"),
        ("highpass:300,order=17", "at most 16"),
        ("highpass:300,order=2.5", "a whole number"),
        ("highpass:300,cutoff=200", "given twice"),
        ("highpass:300,phase=minimum", "not 'minimum'"),
        ("cmr --channels SY0", "every channel is digital"),
        ("cmr --frobnicate", "unknown option '--frobnicate'"),
        ("cmr --threads 0", "--threads must be"),
        ("cmr --chunk", "--chunk needs a value"),
        ("cmr --memory lots", "--memory must be a size"),
        ("cmr --memory 1K", "this run needs 1M"),
        ("cmr --dtype int12", "unknown dtype 'int12'"),
        ("cmr --device tpu", "tpu"),
        ("cmr --start 20 --stop 10", "sample 20, is after the stop, 10"),
        ("cmr --start 5 --stop 5", "empty"),
        ("cmr --stop 15001", "which has 15000"),
        ("cmr --start soon", "--start"),
        ("--preset=ibl --preset=lfp", "--preset is given twice"),
        ("--channels=0-3 --channels=4-9", "--channels is given twice"),
    ],
)
def test_wrong_usage(plait, rec, words, cause):
    assert cause in plait.refuses("run", rec, "out.bin", *words.split(), status=2)


def test_failures(plait, rec):
    assert "'absent.bin': No such file" in plait.refuses("run", "absent.bin", "out.bin", status=1)
    assert "No such file" in plait.refuses("run", rec, "absent/out.bin", status=1)
    (plait.folder / "short.raw").write_bytes(b"abc")
    raw = "--raw=channels=2,rate=1000,dtype=int16"
    assert "frame" in plait.refuses("run", "short.raw", "out.bin", raw, status=1)
    nowhere = {"PLAIT_CUDA_LIBRARY": "absent.so"}
    assert "absent.so" in plait.refuses("run", rec, "o.bin", "cmr", "--device=cuda", env=nowhere)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_a_sample_that_cannot_be_processed_is_named(plait, dtype, value):
    frames = np.zeros((30000, 3), dtype)
    frames[20000:, 2] = value
    path, raw = plait.save(frames)
    line = plait.refuses(
        "run", path, "out.bin", raw, "highpass:300", "cmr", "--chunk=999", status=1
    )
    assert "channel 2" in line and "sample 20000" in line


def test_an_output_is_replaced_only_by_force_and_the_input_never(plait, rec):
    plait("run", rec, "out.ap.bin", "cmr")
    files = {path: path.read_bytes() for path in plait.folder.iterdir()}
    assert "--force" in plait.refuses("run", rec, "out.ap.bin", "car", status=1)
    (plait.folder / "link.bin").symlink_to(rec)
    for name in rec, "link.bin":
        assert "input" in plait.refuses("run", rec, name, "car", "--force")
    assert {path: path.read_bytes() for path in files} == files
    plait("run", rec, "out.ap.bin", "car", "--force")
    assert (plait.folder / "out.ap.bin").read_bytes() != files[plait.folder / "out.ap.bin"]


def test_a_failed_write_leaves_nothing(plait, rec):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    assert "too large" in plait.refuses("run", rec, "out.bin", "cmr", preexec_fn=limit, status=1)


def start_endless_run(plait, **more):
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell ignores it for background jobs
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))  # so that a fault cannot hang the tests

    with (plait.folder / "long.raw").open("wb") as file:
        file.truncate(1 << 28)
    words = "run long.raw out.bin highpass:300 --chunk 1 --raw channels=4,rate=30000,dtype=int16"
    command = [plait.command, *words.split(), "--dtype=int16", "--device=cpu"]
    return subprocess.Popen(command, cwd=plait.folder, preexec_fn=prepare, **more)


def test_a_terminal_gets_a_bar_with_speed_and_time_left(plait):
    ours, theirs = pty.openpty()
    with start_endless_run(plait, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        shown = b""
        while b"left" not in shown:
            shown += os.read(ours, 1000)
        process.terminate()
    os.close(ours)
    assert b"\rrunning [---" in shown and b"B/s, " in shown


def test_devices_lists_every_target(plait):
    devices = plait.json("devices")
    assert {device["target"] for device in devices} == {"cpu", "cuda", "hip", "opencl", "webgpu"}
    assert devices[0]["id"] == "cpu" and devices[0]["usable"] and devices[0]["same_bytes"]
    text = plait("devices").stdout
    for device in devices:
        assert device["usable"] or device["reason"]
        assert device["id"] in text and device["reason"] in text


def test_every_listed_stage_runs_as_its_example_says(plait, rec):
    stages = plait.json("stages")
    assert {"bandpass", "select"} < {stage["name"] for stage in stages}
    for stage in stages:
        plait("run", rec, "out.bin", stage["example"], "--force")
    assert all(stage["help"] in plait("stages").stdout for stage in stages)


def test_help_and_version(plait):
    overview = plait("--help").stdout
    for command in "run", "info", "synth", "devices", "stages", "tune":
        assert command in overview
        assert plait(command, "--help").stdout.startswith(f"Usage: plait {command} ")
    assert plait("--version").stdout == "plait 0.2.0\n"
    assert plait(status=2).stderr == overview
    assert "unknown command 'clean'" in plait.refuses("clean", status=2)
    assert "too few arguments" in plait.refuses("run", "only-one", status=2)


def test_control_characters_never_reach_the_terminal(plait):
    assert "\x1b" not in plait.refuses("info", "\x1b[2Jname\n.bin")


def test_the_list_of_stages_names_every_choice(plait):
    for stage in plait.json("stages"):
        for parameter in stage["parameters"]:
            for choice in parameter["choices"]:
                assert choice in parameter["help"], (stage["name"], parameter["name"])


def test_the_help_gives_both_limits_on_gaps(plait):
    assert "10s; 3600s for EDF and BDF" in " ".join(plait("run", "--help").stdout.split())
