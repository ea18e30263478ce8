"""Runs the test suites and three jobs on every device of this machine, and prints one table.

Each job is run with several thread counts, chunks and slices, all of which must give the bytes of
the CPU. PLAIT_TEST_TARGETS names the targets that must be usable, and PLAIT_BUILD the build folder.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

BUILD = Path(os.environ.get("PLAIT_BUILD", Path(__file__).resolve().parents[1] / "build"))
FAILED = "FAILED"
FRAMES = 30_000

SUITES = {
    "conformance": [
        "runtime/*_stream_test",
        "runtime/*_kernel_test",
        "runtime/*_array_test",
        "runtime/*_dlpack_test",
        "runtime/*_memory_test",
        "runtime/*_order_test",
        "lang/*_wide_test",
        "lang/*_launch_test",
        "lang/*_rows_test",
        "lang/*_corners_test",
    ],
    "operations": ["array/*_test", "dsp/*_test", "pipeline/*_test"],
}
JOBS = {
    "main job": "bandpass:300,6000 cmr whiten",
    "probe chain": "shift highpass:300 bad_channels:interpolate destripe mute whiten:nearest=32",
    "0.5 Hz chain": "bandpass:0.5,300 notch:50,phase=causal car --dtype float32",
}
VARIANTS = ["--threads 1", "--threads 2 --chunk 9973", "--threads 7 --chunk 1001"]
SLICES = [(0, 1), (12_345, 20_011), (FRAMES - 1, FRAMES)]
ISAS = {"avx512": ["avx512", "avx2"], "avx2": ["avx2"], "neon": ["neon"], "baseline": []}

Device = dict[str, Any]


def plait(*words: object, isa: str = "") -> bytes:
    environment = os.environ | ({"PLAIT_ISA": isa} if isa else {})
    done = subprocess.run([BUILD / "plait", *map(str, words)], env=environment, capture_output=True)
    if done.returncode != 0:
        sys.stderr.buffer.write(done.stderr)
    done.check_returncode()
    return done.stdout


def run_job(source: Path, words: str, isa: str = "") -> bytes:
    with tempfile.TemporaryDirectory(dir=source.parent) as folder:
        output = Path(folder) / "out.dat"
        plait("run", source, output, *words.split(), "--quiet", isa=isa)
        return output.read_bytes()


def check_job(source: Path, stages: str, expected: bytes, device: Device, isa: str) -> str:
    words = f"{stages} --device {device['id']}"
    try:
        whole = run_job(source, words, isa)
        size = len(whole) // FRAMES
        good = whole == expected or not device["same_bytes"]
        good &= all(run_job(source, f"{words} {more}", isa) == whole for more in VARIANTS)
        for start, stop in SLICES:
            part = run_job(source, f"{words} --start {start} --stop {stop}", isa)
            good &= part == whole[start * size : stop * size]
    except subprocess.CalledProcessError:
        return FAILED
    return hashlib.sha256(whole).hexdigest()[:12] if good else FAILED


def check_suite(patterns: list[str], target: str) -> str:
    groups = [sorted((BUILD / "tests").glob(pattern)) for pattern in patterns]
    good = all(groups)
    for program in (program for group in groups for program in group):
        environment = os.environ | {"PLAIT_TEST_TARGETS": target}
        done = subprocess.run([program], env=environment, capture_output=True)
        if done.returncode != 0:
            sys.stderr.buffer.write(done.stderr)
            good = False
    return "passed" if good else FAILED


def check_devices(devices: list[Device], source: Path) -> list[list[str]]:
    """A suite covers all the devices of a target at once."""
    plait("synth", source, "--seconds", FRAMES // 30_000, "--quiet")
    expected = {stages: run_job(source, f"{stages} --device cpu") for stages in JOBS.values()}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        suites = {
            target: [pool.submit(check_suite, patterns, target) for patterns in SUITES.values()]
            for target in {device["target"] for device in devices}
        }
        rows: list[tuple[list[str], list[Future[str]]]] = []
        for device in devices:
            for isa in [*ISAS[device["isa"]], "baseline"] if device["isa"] else [""]:
                jobs = [
                    pool.submit(check_job, source, *job, device, isa) for job in expected.items()
                ]
                names = [f"{device['id']} {isa}".strip(), device["name"]]
                rows.append((names, suites[device["target"]] + jobs))
    return [names + [cell.result() for cell in cells] for names, cells in rows]


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |")


def main() -> str | None:
    named = set(filter(None, os.environ.get("PLAIT_TEST_TARGETS", "").lower().split(",")))
    devices = json.loads(plait("devices", "--json"))
    devices = [device for device in devices if not named or device["target"] in named]
    usable = [device for device in devices if device["usable"]]
    if missing := named - {device["target"] for device in usable}:
        return f"PLAIT_TEST_TARGETS names what is unknown or unusable: {', '.join(sorted(missing))}"
    with tempfile.TemporaryDirectory() as folder:
        rows = check_devices(usable, Path(folder) / "rec.ap.bin")
    print_table([["Device", "Hardware", *SUITES, *JOBS], *rows])
    for device in devices:
        if not device["usable"]:
            print(f"skipped {device['id']}: {device['reason']}")
    return "the matrix failed" if any(FAILED in row for row in rows) else None


if __name__ == "__main__":
    sys.exit(main())
