"""plait.signal beside scipy.signal, from NumPy array to NumPy array."""

import importlib
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import RATE, SECTIONS, make_block, median_seconds, report
from numpy.typing import NDArray
from scipy import signal as scipy

Work = Callable[[Any, NDArray[Any], int], Any]  # of a module, a signal and its axis of time

WORK: dict[str, Work] = {
    "sosfiltfilt": lambda module, x, axis: module.sosfiltfilt(SECTIONS, x, axis),
    "sosfilt": lambda module, x, axis: module.sosfilt(SECTIONS, x, axis),
    "resample_poly 1/12": lambda module, x, axis: module.resample_poly(x, 1, 12, axis),
    "decimate 12": lambda module, x, axis: module.decimate(x, 12, axis=axis),
    "medfilt 5": lambda module, x, axis: module.medfilt(x, np.roll([5, 1][: x.ndim], axis)),
    "welch 1024": lambda module, x, axis: module.welch(x, RATE, nperseg=1024, axis=axis)[1],
}


def compare(name: str, x: NDArray[Any], axis: int, repeats: int) -> None:
    modules = importlib.import_module("plait.signal"), scipy
    ours, theirs = (partial(WORK[name], module, x, axis) for module in modules)
    got, expected = ours(), theirs()
    if got.dtype != expected.dtype or not np.abs(got - expected).max() <= 1e-3 * expected.max():
        raise SystemExit(f"{name} differs from SciPy's")
    del got, expected
    work = f"{name}, {x.dtype} {x.shape}"
    report(work, median_seconds(ours, 3 * repeats), "SciPy", median_seconds(theirs, repeats))


def main(folder: Path) -> None:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))
    block = make_block()
    for dtype in np.int16, np.float32, np.float64:
        compare("sosfiltfilt", block.astype(dtype), 0, 3)
        compare("sosfiltfilt", block.T.astype(dtype, order="C"), 1, 3)
    for name in list(WORK)[1:]:
        compare(name, block.astype(np.float32), 0, 1)
    for name in WORK:
        for length in 3000, 1_000_000:
            compare(name, block.ravel()[:length].astype(np.float64), 0, 15)
