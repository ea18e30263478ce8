"""The live form's latency on 1 ms blocks, beside SciPy's sosfilt with carried states."""

import subprocess
import time
from pathlib import Path

import numpy as np
from harness import BUILD, CHANNELS, RATE, Samples, Values, check, load, make_block
from scipy import signal

BLOCK = RATE // 1000
BANDS = [(300, 6000), (0.5, 300)]


def with_scipy(samples: Samples, band: tuple[float, float]) -> tuple[Values, Values]:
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


def describe(seconds: Values) -> str:
    median, late, worst = 1e6 * np.percentile(seconds, [50, 99, 100])
    return f"median {median:6.0f}, 99% {late:6.0f}, worst {worst:6.0f} us"


def main(folder: Path, devices: list[str]) -> None:
    samples, result = make_block()[: 5 * RATE], folder / "live.bin"
    for band in BANDS:
        expected, theirs = with_scipy(samples, band)
        stages = [f"bandpass:{band[0]},{band[1]},phase=causal", "cmr"]
        print(f"{' '.join(stages)}\n  {'SciPy':<10} {describe(theirs)}")
        for device in devices:
            words = [str(BUILD / "bench/plait-bench-live"), device, "1", str(result), *stages]
            times = subprocess.run(
                words, input=samples.tobytes(), check=True, stdout=subprocess.PIPE
            )
            check(device, load(result), expected, 0.51)
            print(f"  {device:<10} {describe(np.array(times.stdout.split(), float))}", flush=True)
