"""plait.signal beside scipy.signal, from NumPy array to NumPy array."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from harness import RATE, SECTIONS, Bench, check, import_package, make_block, median_seconds
from numpy.typing import NDArray
from results import Row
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
HEADLINE = "`sosfiltfilt`, 300000 x 384 float32"


def compare(bench: Bench, name: str, x: NDArray[Any], axis: int) -> Iterator[Row]:
    function, *arguments = name.split()
    shape = " x ".join(map(str, x.shape))
    if not bench.wants(work := " ".join([f"`{function}`", *arguments]) + f", {shape} {x.dtype}"):
        return
    ours, theirs = (partial(WORK[name], each, x, axis) for each in (import_package().signal, scipy))
    got, expected = ours(), theirs()
    if got.dtype != expected.dtype:
        raise SystemExit(f"{name} gives {got.dtype}, and SciPy's {expected.dtype}")
    check(name, got, expected, 1e-3 * expected.max())
    del got, expected
    yield Row(
        work,
        {"cpu": median_seconds(ours)},
        bench.time_peer("SciPy", theirs),
        headline=work == HEADLINE,
    )


def measure(bench: Bench) -> Iterator[Row]:
    block = make_block()
    for dtype in np.int16, np.float32, np.float64:
        yield from compare(bench, "sosfiltfilt", block.astype(dtype), 0)
        yield from compare(bench, "sosfiltfilt", block.T.astype(dtype, order="C"), 1)
    for name in list(WORK)[1:]:
        yield from compare(bench, name, block.astype(np.float32), 0)
    for name in WORK:
        for length in 3000, 1_000_000:
            yield from compare(bench, name, block.ravel()[:length].astype(np.float64), 0)
