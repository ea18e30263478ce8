"""Reading a whole Zarr array into memory through the C library, beside zarr on the same cores."""

import ctypes
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from harness import BUILD, CHANNELS, FRAMES, RATE, Bench, Samples, make_block, median_seconds
from results import Row
from zarr.codecs import BloscCodec, GzipCodec, ZstdCodec

SECOND = (RATE, CHANNELS)
BLOSC = BloscCodec(cname="zstd", clevel=5, shuffle="bitshuffle")  # SpikeInterface's choice

LAYOUTS: dict[str, dict[str, Any]] = {
    "Blosc": {"chunks": SECOND, "compressors": BLOSC},
    "zstd": {"chunks": SECOND, "compressors": ZstdCodec()},
    "gzip": {"chunks": SECOND, "compressors": GzipCodec(level=1)},
    "zstd in shards": {"chunks": (RATE // 10, 64), "shards": SECOND, "compressors": ZstdCodec()},
}


class Range(ctypes.Structure):
    _fields_ = (("start", ctypes.c_int64), ("stop", ctypes.c_int64))


def read_with_plait(path: Path) -> Samples:
    library = ctypes.CDLL(str(BUILD / "libplait-signal.so"))
    recording, samples = ctypes.c_void_p(), np.empty((FRAMES, CHANNELS), np.int16)
    failed = library.plait_recording_open(bytes(path), None, ctypes.byref(recording))
    failed = failed or library.plait_recording_read(recording, Range(0, FRAMES), samples.ctypes)
    library.plait_recording_release(recording)
    if failed:
        raise SystemExit(f"Plait cannot read {path}")
    return samples


def measure(bench: Bench) -> Iterator[Row]:
    block, path = make_block(), bench.folder / "block.zarr"

    def check(got: Any) -> None:
        if not np.array_equal(got, block):
            raise SystemExit(f"the samples of '{work}' are wrong")

    for name, layout in LAYOUTS.items():
        if bench.wants(work := f"The block in Zarr, with {name}"):
            attributes: dict[str, Any] = {"sampling_frequency": RATE}
            zarr.create_array(path, data=block, attributes=attributes, overwrite=True, **layout)
            ours = median_seconds(lambda: read_with_plait(path), check)
            peers = bench.time_peer("zarr", lambda: zarr.open_array(path)[:], check)
            yield Row(work, {"cpu": ours}, peers)
