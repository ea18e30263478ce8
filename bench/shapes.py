"""Channel counts, bands and signals that might be unusually slow, and time against length."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import arrays
import numpy as np
from harness import CORES, RATE, Bench, make_block
from numpy.typing import NDArray
from results import Limit, Row, Target
from scipy import fft, signal

SECONDS = {1: 200, 4: 50, 64: 5, 385: 1, 1540: 0.5}  # by channels: enough to time, and no more
LOW_SECONDS = {1: 200, 64: 10, 385: 2}
USUAL = 64  # channels of the flat signal and of the long one
LONGER = 8
TAPS = signal.firwin(1025, [300, 6000], pass_zero=False, fs=RATE)
LOW_SECTIONS = signal.butter(5, [1, 300], "bandpass", fs=RATE, output="sos")


def convolve(values: NDArray[Any]) -> Any:
    with fft.set_workers(CORES):
        return signal.oaconvolve(values, TAPS[:, None].astype(values.dtype), "same", axes=0)


FIR = arrays.Work(
    f"FIR of {len(TAPS)} taps",
    f"firwin:{len(TAPS)},low=300,high=6000,edges=zero",
    "SciPy",
    convolve,
)
LOW = replace(
    arrays.FILTER,
    name="Band-pass of 1 to 300 Hz",
    stage="bandpass:1,300",
    recipe=lambda values: signal.sosfiltfilt(LOW_SECTIONS, values, axis=0),
)
WORKS = [arrays.FILTER, arrays.MEDIAN, arrays.RESAMPLE, FIR]


def make_signal(channels: int, seconds: float, flat: bool = False) -> NDArray[np.float32]:
    """A flat channel falls to zero, so that a recursive filter's states decay to subnormals."""
    values = make_block(int(seconds * RATE), channels).astype(np.float32)
    if flat:
        values[RATE // 100 :, ::2] = 0
    return values


def measure_shapes(bench: Bench) -> Iterator[Row]:
    cases = [(work, *shape, False) for work in WORKS for shape in SECONDS.items()]
    cases += [(LOW, *shape, False) for shape in LOW_SECONDS.items()]
    cases += [(work, USUAL, SECONDS[USUAL], True) for work in WORKS]
    rates = arrays.measure_rates()
    for work, channels, seconds, flat in cases:
        name = f"{work.name}, {seconds} s of {channels} channel{'s' * (channels > 1)}"
        if bench.wants(name := name + ", half flat" * flat):
            yield arrays.compare(bench, name, work, make_signal(channels, seconds, flat), rates, 1)


def measure_lengths(bench: Bench) -> Iterator[Row]:
    """Checks that time grows linearly: the limit is the short signal's time, scaled up."""
    seconds = SECONDS[USUAL]
    for work in WORKS:
        if bench.wants(name := f"{work.name}, {LONGER * seconds} s of {USUAL} channels"):
            values = make_signal(USUAL, seconds)
            short = arrays.time_plait(bench, work, values)
            long = arrays.time_plait(bench, work, np.tile(values, (LONGER, 1)))
            limit = Limit(f"{LONGER} times {seconds} s", LONGER * short)
            yield Row(name, {"cpu": long}, limit=limit, target=Target("share", 0.8))


def measure(bench: Bench) -> Iterator[Row]:
    yield from measure_shapes(bench)
    yield from measure_lengths(bench)
