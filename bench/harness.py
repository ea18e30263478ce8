"""Shared by all benchmarks: options, programs, the standard block, checking and timing."""

import importlib
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from results import Limit
from scipy import signal

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("PLAIT_BUILD", ROOT / "build")).resolve()
CORES = len(os.sched_getaffinity(0))
RATE = 30_000
CHANNELS = 384
SECONDS = 10
FRAMES = SECONDS * RATE
BANDPASS = "bandpass:300,6000"
SECTIONS = signal.butter(5, [300, 6000], "bandpass", fs=RATE, output="sos")
WHITE_GAIN = 200  # counts for each unit of whitened int16
ROUNDED = 0.51  # counts by which int16 output may differ from float64

# As in timing.h: rounds are repeated for TIME_LIMIT seconds, within these bounds on their count.
LEAST_ROUNDS, MOST_ROUNDS, TIME_LIMIT = 3, 15, 0.4

T = TypeVar("T")
Samples = NDArray[np.int16]
Values = NDArray[np.float64]


@dataclass
class Bench:
    folder: Path  # empty, and on a RAM disk
    gpus: list[str]  # the best comes first
    only: str
    peers: bool
    longest: int  # seconds of recording

    def wants(self, work: str) -> bool:
        return self.only.lower() in work.lower()

    def time_peer(
        self,
        name: str,
        work: Callable[[], T],
        check: Callable[[T], object] = lambda _: None,
        before: Callable[[], object] = lambda: None,
    ) -> dict[str, float]:
        return {name: median_seconds(work, check, before)} if self.peers else {}


@dataclass
class Rates:
    """A device's best rates: seconds for each byte read or written, and for each multiply-add."""

    byte: float
    multiply_add: float
    blas: str

    def limit(self, moved: float, fused: float = 0, values: int = FRAMES * CHANNELS) -> Limit:
        """The least time for work that needs `moved` bytes and `fused` multiply-adds a value."""
        copy = Limit("a copy", self.byte * moved * values)
        product = Limit(self.blas, self.multiply_add * fused * values)
        return max(copy, product, key=lambda limit: limit.seconds)


def median_seconds(
    work: Callable[[], T],
    check: Callable[[T], object] = lambda _: None,
    before: Callable[[], object] = lambda: None,
) -> float:
    """The first call warms up, and `check` gets its answer. `before` is not timed."""
    before()
    check(work())
    seconds: list[float] = []
    while len(seconds) < (MOST_ROUNDS if sum(seconds) < TIME_LIMIT else LEAST_ROUNDS):
        before()
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def command(*words: object) -> list[str]:
    return [str(BUILD / "plait"), *map(str, words)]


def program(name: str, *words: object) -> list[str]:
    """The command line of one of this folder's C programs."""
    return [str(BUILD / f"bench/plait-bench-{name}"), *map(str, words)]


def plait(*words: object) -> str:
    return subprocess.check_output(command(*words), text=True)


def import_package() -> Any:
    """The checkout's Python package."""
    sys.path.insert(0, str(ROOT / "python"))
    return importlib.import_module("plait")


def describe(samples: NDArray[Any]) -> str:
    """The description of these samples for --raw."""
    return f"channels={samples.shape[1]},rate={RATE},dtype={samples.dtype}"


def time_buffers(folder: Path, device: str, mode: str, raw: str, stages: list[str]) -> float:
    """Runs stages from the samples of in.raw to those of out.raw, and times them in memory."""
    words = program("buffers", device, mode, folder / "in.raw", raw, folder / "out.raw", *stages)
    return float(subprocess.check_output(words))


def make_block(frames: int = FRAMES, channels: int = CHANNELS) -> Samples:
    """Gaussian noise with a standard deviation of 100 counts."""
    noise = np.random.default_rng(0).standard_normal((frames, channels), np.float32)
    return np.multiply(noise, 100, out=noise).astype(np.int16)


def make_whitening(folder: Path) -> tuple[str, Values]:
    """The stage that multiplies by a given dense matrix, and that matrix."""
    matrix = (np.eye(CHANNELS) + np.random.default_rng(1).normal(0, 0.01, (CHANNELS,) * 2)) / 60
    np.save(folder / "matrix.npy", matrix)
    return f"whiten:matrix={folder / 'matrix.npy'}", matrix


def load(path: Path, channels: int = CHANNELS, dtype: str = "int16") -> NDArray[Any]:
    return np.memmap(path, dtype, "r").reshape(-1, channels)


def bandpass(values: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(signal.sosfiltfilt(SECTIONS, values, axis=0))


def reference(values: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(values - np.median(values, axis=1, keepdims=True))


def clean(values: NDArray[Any]) -> NDArray[Any]:
    return reference(bandpass(values))


def check(name: str, got: NDArray[Any], expected: NDArray[Any], tolerance: float) -> None:
    if got.shape != expected.shape:
        raise SystemExit(f"{name} gave the shape {got.shape} for {expected.shape}")
    error = np.abs(np.subtract(got, expected, dtype=np.float64)).max()
    if not error <= tolerance:
        raise SystemExit(f"{name} is wrong by {error:.3g}, more than {tolerance:.3g}")
