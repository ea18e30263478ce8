"""Helpers for the array-to-array benchmarks on the CPU. Plait and its peers all get float32."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from harness import (
    BANDPASS,
    CHANNELS,
    CORES,
    FRAMES,
    Bench,
    Rates,
    bandpass,
    check,
    describe,
    load,
    median_seconds,
    reference,
    time_buffers,
)
from numpy.typing import NDArray
from results import Row, Target
from scipy import signal

SIDE = 3072  # of the matrix product that measures the arithmetic rate
TOLERANCE = 0.01  # absolute, on values of about 100


@dataclass
class Work:
    name: str
    stage: str
    peer: str
    recipe: Callable[[NDArray[Any]], NDArray[Any]]  # the peer's call; on float64, the reference
    across: bool = False  # works across channels, on each frame alone
    moved: float = 8  # bytes read and written for each value
    fused: float = 0  # multiply-adds for each value

    def sample(self, values: NDArray[Any]) -> NDArray[Any]:
        """A subset of the values on which the recipe gives the same results, for checking."""
        if self.across:
            return values[::97]
        return values[:, np.unique(np.linspace(0, values.shape[1] - 1, 4, dtype=int))]


FILTER = Work("Band-pass", BANDPASS, "SciPy", bandpass)
MEDIAN = Work("Median reference", "cmr", "NumPy", reference, across=True)
RESAMPLE = Work(
    "Resampling by 1/12",
    "resample:down=12,filter=scipy",
    "SciPy",
    lambda values: signal.resample_poly(values, 1, 12, axis=0),
    moved=4 + 4 / 12,
    fused=241 / 12,
)


def measure_rates() -> Rates:
    """Measures the machine's limits: a memory copy and a large matrix product, on every core."""
    source, target = (np.array_split(np.ones(FRAMES * CHANNELS, "f4"), CORES) for _ in range(2))
    with ThreadPoolExecutor(CORES) as pool:
        copy = median_seconds(lambda: list(pool.map(np.copyto, target, source)))
    a, b, product = np.ones((3, SIDE, SIDE), "f4")
    multiply = median_seconds(lambda: np.matmul(a, b, out=product))
    return Rates(copy / (8 * FRAMES * CHANNELS), multiply / SIDE**3, "OpenBLAS")


def make_check(work: Work, values: NDArray[Any], name: str) -> Callable[[NDArray[Any]], None]:
    expected = work.recipe(work.sample(values).astype(np.float64))
    return lambda got: check(f"{name}'s '{work.name}'", work.sample(got), expected, TOLERANCE)


def time_plait(bench: Bench, work: Work, values: NDArray[Any]) -> float:
    values.tofile(bench.folder / "in.raw")
    seconds = time_buffers(bench.folder, "cpu", "device", describe(values), [work.stage])
    make_check(work, values, "Plait")(load(bench.folder / "out.raw", values.shape[1], "float32"))
    return seconds


def compare(
    bench: Bench, name: str, work: Work, values: NDArray[Any], rates: Rates, ratio: float
) -> Row:
    ours = time_plait(bench, work, values)
    check_peer = make_check(work, values, work.peer)
    peers = bench.time_peer(work.peer, lambda: work.recipe(values), check_peer)
    limit = rates.limit(work.moved, work.fused, values.size)
    return Row(name, {"cpu": ours}, peers, limit, Target("ratio", ratio))
