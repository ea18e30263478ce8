"""A device's allocator."""

from ctypes import c_int, c_uint64, c_void_p
from dataclasses import dataclass, fields

from ._array import DeviceLike
from ._device import open_device
from ._native import check_count, function

_ON_DEVICE = 0

_figure = function("plait_device_memory", c_uint64, c_void_p, c_int, c_int)
_limit = function("plait_device_limit_memory", None, c_void_p, c_uint64)
_trim = function("plait_device_trim_memory", None, c_void_p)


@dataclass(frozen=True)
class MemoryStats:
    """The first four are in bytes. They leave out memory that was borrowed through DLPack."""

    used: int  # the fields are in the order of plait_memory_figure
    cached: int  # kept for reuse
    peak: int  # the most that was used at once, since the last trim
    limit: int  # on the used and the cached together; 0 without one
    allocations: int  # buffers that were allocated from the driver
    reuses: int  # buffers that were taken from the cache


def memory_stats(device: DeviceLike) -> MemoryStats:
    """What this process's arrays and recordings hold on a device."""
    handle, count = open_device(device), len(fields(MemoryStats))
    return MemoryStats(*(_figure(handle, _ON_DEVICE, figure) for figure in range(count)))


def limit_memory(device: DeviceLike, limit: int) -> None:
    """Limits a device's memory: exceeding `limit` bytes raises MemoryError. 0 resets it."""
    _limit(open_device(device), check_count("limit", limit, 0))


def trim_memory(device: DeviceLike) -> None:
    """Gives the cached memory back to the driver, for other libraries to use."""
    _trim(open_device(device))
