"""Reading a whole Zarr array into memory through the C library, beside zarr on the same cores."""

import ctypes
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from harness import BUILD, CHANNELS, FRAMES, RATE, Samples, make_block, median_seconds, report
from zarr.codecs import BloscCodec, GzipCodec, ZstdCodec

REPEATS = 5
SECOND = (RATE, CHANNELS)
BLOSC = BloscCodec(cname="zstd", clevel=5, shuffle="bitshuffle")  # SpikeInterface's choice

LAYOUTS: dict[str, dict[str, Any]] = {
    "blosc": {"chunks": SECOND, "compressors": BLOSC},
    "zstd": {"chunks": SECOND, "compressors": ZstdCodec()},
    "gzip": {"chunks": SECOND, "compressors": GzipCodec(level=1)},
    "zstd in shards": {"chunks": (RATE // 10, 64), "shards": SECOND, "compressors": ZstdCodec()},
}


class Range(ctypes.Structure):
    _fields_ = (("start", ctypes.c_int64), ("stop", ctypes.c_int64))


def measure(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of all processors together."""
    before = time.process_time()
    seconds = median_seconds(work, REPEATS)
    return seconds, (time.process_time() - before) / (1 + REPEATS)


def read_with_plait(path: Path) -> Samples:
    library = ctypes.CDLL(str(BUILD / "libplait-signal.so"))
    recording, samples = ctypes.c_void_p(), np.empty((FRAMES, CHANNELS), np.int16)
    failed = library.plait_recording_open(bytes(path), None, ctypes.byref(recording))
    failed = failed or library.plait_recording_read(recording, Range(0, FRAMES), samples.ctypes)
    library.plait_recording_release(recording)
    if failed:
        raise SystemExit(f"Plait cannot read {path}")
    return samples


def read_with_zarr(path: Path) -> Samples:
    return np.asarray(zarr.open_array(path)[:])


def compare(path: Path, name: str, block: Samples) -> None:
    zarr.create_array(
        path, data=block, attributes={"sampling_frequency": RATE}, overwrite=True, **LAYOUTS[name]
    )
    for read in read_with_plait, read_with_zarr:
        if not np.array_equal(read(path), block):
            raise SystemExit(f"{read.__name__} is wrong for {name}")
    ours, theirs = measure(lambda: read_with_plait(path)), measure(lambda: read_with_zarr(path))
    report(f"read Zarr, {name}; {len(os.sched_getaffinity(0))} cores", ours[0], "zarr", theirs[0])
    report("  processor time", ours[1], "zarr", theirs[1])


def main(folder: Path) -> None:
    print(f"zarr {zarr.__version__}")
    block = make_block()
    for name in LAYOUTS:
        compare(folder / "block.zarr", name, block)
