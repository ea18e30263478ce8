"""What the benchmarks share: the command, the standard block, timing and printing."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import signal

BUILD = Path(os.environ.get("PLAIT_BUILD", Path(__file__).resolve().parents[1] / "build"))
RATE = 30_000
CHANNELS = 384
FRAMES = 10 * RATE
RAW = f"channels={CHANNELS},rate={RATE},dtype=int16"
BANDPASS = "bandpass:300,6000"
SECTIONS = signal.butter(5, [300, 6000], "bandpass", fs=RATE, output="sos")

Samples = NDArray[np.int16]
Values = NDArray[np.float64]


def command(*words: object) -> list[str]:
    return [str(BUILD / "plait"), *map(str, words)]


def plait(*words: object) -> str:
    return subprocess.run(command(*words), check=True, stdout=subprocess.PIPE, text=True).stdout


def make_block() -> Samples:
    """Ten seconds of noise on 384 channels."""
    noise = np.random.default_rng(0).standard_normal((FRAMES, CHANNELS), np.float32)
    return (100 * noise).astype(np.int16)


def load(path: Path) -> Samples:
    return np.fromfile(path, np.int16).reshape(-1, CHANNELS)


def expected_start(block: Samples, median: bool) -> Values:
    """The first half second after the band-pass, and perhaps the median, in float64."""
    values: Values = signal.sosfiltfilt(SECTIONS, block[:RATE].astype(np.float64), axis=0)
    values = values[: RATE // 2]
    return values - np.median(values, axis=1, keepdims=True) if median else values


def check(name: str, got: Samples, expected: Values, tolerance: float) -> None:
    error = np.abs(got[: len(expected)] - expected).max()
    if not error <= tolerance:
        raise SystemExit(f"{name} is wrong by {error:.3g} counts, more than {tolerance}")


def median_seconds(
    work: Callable[[], object], repeats: int, before: Callable[[], object] = lambda: None
) -> float:
    """Warms up first. `before` is not timed."""
    seconds = []
    for _ in range(1 + repeats):
        before()
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds[1:])


def report(work: str, ours: float, peer: str, theirs: float) -> None:
    print(
        f"{work:<52} Plait {1e3 * ours:8.2f} ms   {peer:<15} {1e3 * theirs:8.2f} ms"
        f"   {theirs / ours:5.1f}x",
        flush=True,
    )
