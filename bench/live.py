"""The live form's latency on 1 ms blocks, beside SciPy's sosfilt with carried states."""

import subprocess
import time
from collections.abc import Iterator

import numpy as np
from harness import (
    CHANNELS,
    RATE,
    ROUNDED,
    Bench,
    Samples,
    Values,
    check,
    load,
    make_block,
    program,
)
from results import Row
from scipy import signal

BLOCK = RATE // 1000
BANDS = [(300, 6000), (0.5, 300)]
RANKS = {"median": 50, "99th percentile": 99, "worst": 100}

Band = tuple[float, float]


def with_scipy(samples: Samples, band: Band) -> tuple[Values, Values]:
    sections = signal.butter(5, band, "bandpass", fs=RATE, output="sos")
    states = np.zeros((len(sections), 2, CHANNELS))
    blocks, seconds = [], []
    for block in samples.reshape(-1, BLOCK, CHANNELS):
        started = time.perf_counter()
        values, states = signal.sosfilt(sections, block, axis=0, zi=states)
        values -= np.median(values, axis=1, keepdims=True)
        seconds.append(time.perf_counter() - started)
        blocks.append(values)
    return np.vstack(blocks), np.array(seconds)


def with_plait(bench: Bench, device: str, samples: Samples, band: Band, expected: Values) -> Values:
    result = bench.folder / "live.bin"
    stage = f"bandpass:{band[0]},{band[1]},phase=causal,initial=rest"
    words = program("live", device, 1, result, stage, "cmr")
    times = subprocess.check_output(words, input=samples.tobytes())
    check(device, load(result), expected, ROUNDED)
    return np.array(times.split(), float)


def measure(bench: Bench) -> Iterator[Row]:
    samples = make_block(5 * RATE)
    for band in BANDS:
        if not bench.wants(work := f"{band[0]} to {band[1]} Hz"):
            continue
        expected, theirs = with_scipy(samples, band)
        devices = ["cpu", *bench.gpus[:1]]
        pushes = {device: with_plait(bench, device, samples, band, expected) for device in devices}
        for name, rank in RANKS.items():
            ours = {device: float(np.percentile(pushes[device], rank)) for device in devices}
            yield Row(f"{work}, {name}", ours, {"SciPy": float(np.percentile(theirs, rank))})
