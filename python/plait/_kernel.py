"""Compiling and launching the user's own kernels."""

import ctypes
import re
from collections.abc import Iterable, Mapping
from ctypes import POINTER, Union, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._array import Array, DeviceLike
from ._device import Device, describe_device, open_device
from ._native import Struct, constructor, encode, fallible, function, releaser
from ._shape import ShapeLike, default_stream, to_integer

_SPAN, _INTEGER, _FLOAT, _STRUCT, _BITS = range(1, 6)
_WRONG_KIND = re.compile(r"must be made with plait_argument_(\w+)")
_KINDS = {
    "span": "a plait.Array",
    "integer": "an int",
    "float": "a float",
    "struct": "a NumPy record or a ctypes.Structure",
}


class Span(Struct):
    _fields_ = (("buffer", c_void_p), ("first", c_int64), ("count", c_int64))


class _ArgumentValue(Union):
    _fields_ = (("span", Span), ("integer", c_int64), ("real", c_double), ("bytes", c_size_t * 2))


class Argument(Struct):
    _fields_ = (("kind", c_int), ("as", _ArgumentValue))


class Constant(Struct):
    _fields_ = (("name", c_char_p), ("value", c_double))


class KernelOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("file_name", c_char_p),
        ("constants", POINTER(Constant)),
        ("constant_count", c_size_t),
    )


class Grid(Struct):
    _fields_ = (("x", c_int64), ("y", c_int64), ("z", c_int64))


_release = releaser("plait_kernel_release")
_create = constructor(
    "plait_kernel_create", _release, c_void_p, c_char_p, c_char_p, POINTER(KernelOptions)
)
_cover = function("plait_kernel_cover", Grid, c_void_p, c_int64, c_int64, c_int64)
_launch = fallible("plait_kernel_launch", c_void_p, c_void_p, Grid, POINTER(Argument), c_size_t)
_span_of = function("plait_array_span", Span, c_void_p)


@dataclass(frozen=True)
class Bits:
    """Passes an array to a pointer of any type whose size divides its own: float16 as ushort."""

    array: Array


def _describe(value: Any) -> Argument:
    """Converts a kernel argument. The result points into `value`, so keep that alive."""
    if isinstance(value, Array):
        return Argument(_SPAN, _ArgumentValue(span=_span_of(value._handle)))
    if isinstance(value, Bits):
        return Argument(_BITS, _ArgumentValue(span=_span_of(value.array._handle)))
    if isinstance(value, int | np.integer | np.bool_):
        return Argument(_INTEGER, _ArgumentValue(integer=to_integer(int(value))))
    if isinstance(value, float | np.floating):
        return Argument(_FLOAT, _ArgumentValue(real=value))
    if isinstance(value, ctypes.Structure):
        place = ctypes.addressof(value), ctypes.sizeof(value)
    elif isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
        place = value.ctypes.data, value.nbytes
    else:
        kinds = ", ".join(_KINDS.values())
        raise TypeError(f"a kernel's argument is {kinds}, not a {type(value).__name__}")
    return Argument(_STRUCT, _ArgumentValue(bytes=place))


def _to_three(counts: ShapeLike) -> list[int]:
    given = [*map(to_integer, counts if isinstance(counts, Iterable) else [counts])]
    if not 1 <= len(given) <= 3 or min(given) < 0:
        raise ValueError(f"a launch takes one to three counts that are not negative, not {counts}")
    return [*given, 1, 1][:3]


class Kernel:
    """The kernel called `name` in `source`, compiled for a device. Threads may share it.

    constants: new values for the source's `constant` declarations
    file_name: for the message of a KernelError
    """

    def __init__(
        self,
        source: str,
        name: str,
        device: DeviceLike = "cpu",
        *,
        constants: Mapping[str, float] | None = None,
        file_name: str = "kernel",
    ) -> None:
        given = [Constant(encode(key), value) for key, value in (constants or {}).items()]
        options = KernelOptions(
            file_name=encode(file_name),
            constants=(Constant * len(given))(*given),
            constant_count=len(given),
        )
        self._device = open_device(device)
        self._handle = _create(self._device, encode(source), encode(name), options)

    @property
    def device(self) -> Device:
        return describe_device(self._device)

    def __call__(
        self, *arguments: Any, items: ShapeLike | None = None, groups: ShapeLike | None = None
    ) -> None:
        """Queues a launch, after checking the arguments against the kernel's signature.

        items: how many work items to cover, in up to three dimensions; whole groups may have more
        groups: or else how many groups to run
        """
        if items is not None and groups is None:
            grid = _cover(self._handle, *_to_three(items))
        elif groups is not None and items is None:
            grid = Grid(*_to_three(groups))
        else:
            raise TypeError("a launch takes either items or groups")
        held = [np.asarray(each) if isinstance(each, np.void) else each for each in arguments]
        described = (Argument * len(held))(*map(_describe, held))
        try:
            _launch(self._handle, default_stream(self._device), grid, described, len(described))
        except ValueError as error:
            text, wrong = _WRONG_KIND.subn(lambda kind: f"must be {_KINDS[kind[1]]}", str(error))
            text = text.replace("plait_argument_bits", "plait.Bits")
            raise (TypeError if wrong else ValueError)(text) from None
