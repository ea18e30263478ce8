"""Shapes and streams, which arrays and series have in common."""

import operator
from collections.abc import Iterable
from ctypes import c_int, c_int64, c_void_p

from ._native import Struct, function

MAX_RANK = 8
ShapeLike = int | Iterable[int]


class Shape(Struct):
    _fields_ = (("rank", c_int), ("extents", c_int64 * MAX_RANK))


default_stream = function("plait_device_stream", c_void_p, c_void_p)


def to_integer(value: int, bits: int = 64) -> int:
    """Checks that a number fits, because ctypes silently wraps one that is too large."""
    whole = operator.index(value)
    if not -(2 ** (bits - 1)) <= whole < 2 ** (bits - 1):
        raise ValueError(f"{whole} is too large")
    return whole


def to_shape(shape: ShapeLike) -> Shape:
    extents = tuple(map(to_integer, shape if isinstance(shape, Iterable) else [shape]))
    if len(extents) > MAX_RANK:
        raise ValueError(f"an array has at most {MAX_RANK} axes, not {len(extents)}")
    return Shape(len(extents), extents)
