"""Passing NumPy arrays to the routines of plait/series.h, which work along one axis."""

import math
from collections.abc import Callable
from ctypes import POINTER, c_int, c_int64, c_size_t, c_void_p
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._description import dtype_number
from ._device import open_device
from ._native import Struct, fallible
from ._shape import MAX_RANK, Shape, default_stream, to_shape
from ._task import OBSERVER, Observer, run

_NUMBERS = {np.dtype(name): dtype_number(name) for name in ("int16", "float32", "float64")}
_ALIGNMENT = 64
_BRIEF = 20_000_000  # multiplications; less work runs inline, and Ctrl-C waits for it


class Series(Struct):
    _fields_ = (
        ("data", c_void_p),
        ("dtype", c_int),
        ("shape", Shape),
        ("strides", c_int64 * MAX_RANK),
    )


class SeriesOptions(Struct):
    _fields_ = (("size", c_size_t), ("observer", Observer))


def routine(name: str, *parameters: Any) -> Callable[..., None]:
    return fallible(name, c_void_p, Series, Series, *parameters, POINTER(SeriesOptions))


def _to_series(array: NDArray[Any]) -> Series:
    return Series(array.ctypes.data, _NUMBERS[array.dtype], to_shape(array.shape), array.strides)


def _allocate(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Allocates an aligned array, so that no SIMD vector straddles two cache lines."""
    size = math.prod(shape) * dtype.itemsize
    room = np.empty(size + _ALIGNMENT, np.uint8)
    return room[-room.ctypes.data % _ALIGNMENT :][:size].view(dtype).reshape(shape)


def _invert(order: list[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


class Lines:
    """An array as 1-D lines along one axis, with the other axes sorted into memory order."""

    def __init__(self, array: NDArray[Any], axis: int) -> None:
        if not -array.ndim <= axis < array.ndim:
            raise ValueError(f"an array of shape {array.shape} has no axis {axis}")
        self.axis, self.length = axis % array.ndim, array.shape[axis]
        if array.dtype not in _NUMBERS:
            exact = (dtype for dtype in _NUMBERS if np.can_cast(array.dtype, dtype))
            array = array.astype(next(exact))
        others = [other for other in range(array.ndim) if other != self.axis]
        self._order = [*sorted(others, key=lambda other: -abs(array.strides[other])), self.axis]
        self._input = self.arrange(array)

    def arrange(self, array: NDArray[Any]) -> NDArray[Any]:
        """Permutes the leading axes of another array in the same way as the input's."""
        return array.transpose(*self._order, *range(len(self._order), array.ndim))

    def _make_output(self, lines: NDArray[Any], length: int, dtype: DTypeLike) -> NDArray[Any]:
        """Allocates the output with the same memory order as the input."""
        order = sorted(range(lines.ndim), key=lambda axis: -abs(lines.strides[axis]))
        extents = (*lines.shape[:-1], length)
        made = _allocate(tuple(extents[axis] for axis in order), np.dtype(dtype))
        return made.transpose(_invert(order))

    def compute(
        self, call: Callable[..., None], *arguments: Any, length: int, dtype: DTypeLike, cost: int
    ) -> NDArray[Any]:
        """Runs a routine whose result has `length` along the axis. `cost`: multiplications a
        sample.
        """
        lines, channels = self._input, self._input.shape[:-1]
        if lines.ndim > MAX_RANK:
            lines = lines.reshape(math.prod(channels), self.length)
        output = self._make_output(lines, length, dtype)
        given = default_stream(open_device("cpu")), _to_series(output), _to_series(lines)
        if max(lines.size, output.size) * cost < _BRIEF:
            call(*given, *arguments, None)
        else:
            run(lambda: call(*given, *arguments, SeriesOptions(observer=OBSERVER)))
        return output.reshape(*channels, length).transpose(_invert(self._order))
