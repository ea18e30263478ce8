"""What the tests of NumPy, Zarr, SpikeInterface and NWB files share."""

import numpy as np


def noise(frames=1000, channels=7, dtype="int16"):
    random = np.random.default_rng(frames)
    if np.dtype(dtype).kind == "f":
        return random.normal(0, 100, (frames, channels)).astype(dtype)
    native = np.dtype(dtype).newbyteorder("=")
    limits = np.iinfo(native)
    return random.integers(limits.min, limits.max, (frames, channels), native, True).astype(dtype)


def read(plait, path, *words):
    """The stored frames that the command finds in a recording."""
    plait("run", path, "read.dat", "--force", "--close-gaps", *words)
    return plait.load("read.dat")


def assert_reads(plait, path, expected, *words):
    got = read(plait, path, *words)
    assert got.dtype == expected.dtype.newbyteorder("=")
    np.testing.assert_array_equal(got, expected)


def column(info, member):
    return [channel[member] for channel in info["channel_info"]]


def segments(info):
    return [(each["start"], each["samples"], each["first_sample"]) for each in info["segments"]]
