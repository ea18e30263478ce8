"""Runs the test suites and the main job on every device of this machine, and prints one table.

Each job is run with several thread counts, chunks and slices, all of which must give the bytes of
the first device. PLAIT_TEST_TARGETS names the targets that must be usable.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SUITES = {
    "conformance": ["runtime/*_test", "lang/lang_launch_test", "lang/lang_rows_test"],
    "operations": ["array/*_test", "dsp/*_test", "pipeline/*_test"],
}
JOBS = {
    "main job": "bandpass:300,6000 cmr whiten",
    "0.5 Hz": "bandpass:0.5,300 notch:50,phase=causal car --dtype float32",
}
VARIANTS = ["--threads 1", "--threads 2 --chunk 9973", "--threads 7 --chunk 1001"]
SLICES = [(0, 1), (12345, 20011), (29999, 30000)]
ISAS = {"avx512": ["avx512", "avx2"], "avx2": ["avx2"], "neon": ["neon"], "baseline": []}


class Matrix:
    def __init__(self, build: Path, folder: Path, seconds: int) -> None:
        self.build = build
        self.source, self.output = folder / "rec.ap.bin", folder / "out.dat"
        self.frames = 30000 * seconds
        self.plait("synth", str(self.source), "--seconds", str(seconds), "--quiet")
        self.first: dict[str, bytes] = {}
        self.failed = False

    def plait(self, *words: str, isa: str | None = None) -> bytes:
        environment = os.environ | ({"PLAIT_ISA": isa} if isa else {})
        return subprocess.check_output([self.build / "plait", *words], env=environment)

    def verdict(self, good: bool, text: str) -> str:
        self.failed |= not good
        return text if good else "FAILED"

    def suite(self, patterns: list[str], target: str) -> str:
        groups = [sorted((self.build / "tests").glob(pattern)) for pattern in patterns]
        good = all(groups)
        for program in (program for group in groups for program in group):
            done = subprocess.run(
                [program], env=os.environ | {"PLAIT_TEST_TARGETS": target}, capture_output=True
            )
            if done.returncode != 0:
                sys.stderr.buffer.write(done.stderr)
                good = False
        return self.verdict(good, "passed")

    def job(self, stages: str, device: dict[str, Any], isa: str | None) -> str:
        def run(options: str) -> bytes:
            words = f"{stages} {options} --device {device['id']} --force --quiet".split()
            self.plait("run", str(self.source), str(self.output), *words, isa=isa)
            return self.output.read_bytes()

        whole = run("")
        size = len(whole) // self.frames
        good = whole == self.first.setdefault(stages, whole) or not device["same_bytes"]
        good &= all(run(options) == whole for options in VARIANTS)
        for start, stop in SLICES:
            good &= run(f"--start {start} --stop {stop}") == whole[start * size : stop * size]
        return self.verdict(good, hashlib.sha256(whole).hexdigest()[:12])

    def rows(self, device: dict[str, Any]) -> list[list[str]]:
        suites = [self.suite(patterns, device["target"]) for patterns in SUITES.values()]
        isas = [*ISAS[device["isa"]], "baseline"] if device["isa"] else [None]
        return [
            [
                f"{device['id']} {isa or ''}".strip(),
                device["name"],
                *suites,
                *(self.job(stages, device, isa) for stages in JOBS.values()),
            ]
            for isa in isas
        ]


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[1] / "build")
    parser.add_argument("--seconds", type=int, default=1, help="the recording's length")
    arguments = parser.parse_args()
    named = set(filter(None, os.environ.get("PLAIT_TEST_TARGETS", "").lower().split(",")))
    with tempfile.TemporaryDirectory() as folder:
        matrix = Matrix(arguments.build, Path(folder), arguments.seconds)
        devices = json.loads(matrix.plait("devices", "--json"))
        devices = [device for device in devices if not named or device["target"] in named]
        usable = [device for device in devices if device["usable"]]
        rows = [row for device in usable for row in matrix.rows(device)]
    print_table([["Device", "Hardware", *SUITES, *JOBS], *rows])
    for device in devices:
        if not device["usable"]:
            print(f"skipped {device['id']}: {device['reason']}")
    missing = named - {device["target"] for device in usable}
    if missing:
        print(f"FAILED: PLAIT_TEST_TARGETS names {', '.join(sorted(missing))}: unknown or unusable")
    return 1 if matrix.failed or missing else 0


if __name__ == "__main__":
    sys.exit(main())
