"""Listing and opening devices, and pinned (deterministic) mode."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass, field
from typing import Any

from ._errors import PlaitWarning
from ._native import Handle, PerProcess, Struct, constructor, encode, fallible, function, releaser


class DeviceInfo(Struct):
    _fields_ = (
        ("id", c_char_p),
        ("target", c_int),
        ("name", c_char_p),
        ("driver", c_char_p),
        ("usable", c_bool),
        ("reason", c_char_p),
        ("same_bytes", c_bool),
        ("gpu", c_bool),
        ("memory_bytes", c_uint64),
        ("max_buffer_bytes", c_uint64),
        ("isa", c_int),
        ("threads", c_int),
    )


class DeviceOptions(Struct):
    _fields_ = (("size", c_size_t), ("threads", c_int))


_create_list = constructor("plait_device_list_create", releaser("plait_device_list_release"))
_count_listed = function("plait_device_list_count", c_size_t, c_void_p)
_get_listed = function("plait_device_list_get", POINTER(DeviceInfo), c_void_p, c_size_t)
_open = constructor(
    "plait_device_open", releaser("plait_device_release"), c_char_p, POINTER(DeviceOptions)
)
_suggest = function("plait_device_suggest", c_char_p, c_char_p, c_double, c_int)
_describe = function("plait_device_describe", POINTER(DeviceInfo), c_void_p)
_target_name = function("plait_target_name", c_char_p, c_int)
_isa_name = function("plait_isa_name", c_char_p, c_int)
_take_pin = function("plait_pin_take", None)
_drop_pin = fallible("plait_pin_drop")
_pin_is_held = function("plait_pin_is_held", c_bool)


@dataclass(frozen=True)
class Device:
    """Information about a device. A function that takes a Device also takes its `id`."""

    id: str  # such as "cpu" or "cuda:0"
    target: str
    name: str
    usable: bool
    reason: str = field(repr=False)  # why it is not usable, or lacks `same_bytes`
    same_bytes: bool = field(repr=False)
    gpu: bool = field(repr=False)  # false for a GPU interface that runs on the CPU
    driver: str = field(repr=False)
    memory: int = field(repr=False)  # in bytes; 0 if the driver does not say
    isa: str | None = field(repr=False)  # isa and threads are None except for the CPU
    threads: int | None = field(repr=False)

    def __str__(self) -> str:
        return self.id


def _from_info(info: Any) -> Device:
    target = _target_name(info.target).decode()
    return Device(
        id=info.id.decode(),
        target=target,
        name=info.name.decode(),
        usable=info.usable,
        reason=info.reason.decode(),
        same_bytes=info.same_bytes,
        gpu=info.gpu,
        driver=info.driver.decode(),
        memory=info.memory_bytes,
        isa=_isa_name(info.isa).decode() if target == "cpu" else None,
        threads=info.threads if target == "cpu" else None,
    )


def devices() -> list[Device]:
    """Every device of every target. A target without one has an entry that says why.

    This starts the GPUs' drivers, which the child of a later fork then cannot use.
    """
    listed = _create_list()
    return [_from_info(_get_listed(listed, i).contents) for i in range(_count_listed(listed))]


def describe_device(handle: Handle | int) -> Device:
    return _from_info(_describe(handle).contents)


_opened: PerProcess[dict[tuple[str, int], Handle]] = PerProcess()
_best_so_far: list[Device] = []  # what "auto" has chosen; a forked child inherits it


def _note_best(best: Device) -> None:
    if _best_so_far and _best_so_far[-1].gpu and not best.gpu:
        message = f"{_best_so_far[-1]} does not survive a fork, so this process uses {best}"
        warnings.warn(message, PlaitWarning, stacklevel=1)
    _best_so_far.append(best)


def suggest_device(device: str | None, threads: int, estimate: Callable[[], float]) -> str | None:
    """Resolves "auto" from the estimated CPU time of the work, unless it was resolved before."""
    if _best_so_far or _name(device) != "auto":
        return device
    suggested: bytes = _suggest(b"auto", estimate(), threads)
    return suggested.decode()


def _name(device: Device | str | None) -> str:
    return str(device or os.environ.get("PLAIT_DEVICE") or "auto").lower()


def open_device(device: Device | str | None = None, threads: int = 0) -> Handle:
    """Opens a device, or reuses this process's handle. None means PLAIT_DEVICE, or else "auto"."""
    wanted = _name(device)
    opened = _opened.get(dict)
    if (wanted, threads) not in opened:
        handle = _open(encode(wanted) if device else None, DeviceOptions(threads=threads))
        found = describe_device(handle)
        opened[wanted, threads] = opened.setdefault((found.id, threads), handle)
        if wanted == "auto":
            _note_best(found)
    return opened[wanted, threads]


@contextmanager
def pinned() -> Iterator[None]:
    """Within this block, the thread's calls give the same bytes on every device. It nests."""
    _take_pin()
    try:
        yield
    finally:
        _drop_pin()


def is_pinned() -> bool:
    """Whether this thread is within `pinned()`."""
    return bool(_pin_is_held())
