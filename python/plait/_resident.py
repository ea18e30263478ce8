"""Recordings of arrays that are on a device."""

from ctypes import c_void_p
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from numpy.typing import ArrayLike

from ._array import Array, from_dlpack
from ._description import Description, make_description
from ._native import Handle, constructor, releaser
from ._open import describe_frames, from_recipe
from ._recording import Recording
from ._source import Recipe
from ._task import Observer

_from_array = constructor(
    "plait_recording_from_array", releaser("plait_recording_release"), c_void_p, c_void_p
)


@dataclass(frozen=True, eq=False)
class Resident(Recipe):
    array: Array
    description: Description

    def open(self, observer: Observer) -> Handle:
        return _from_array(make_description(self.description), self.array._handle)

    def __str__(self) -> str:
        return f"an array on {self.array.device}"


def from_array(array: Any, rate: float | Fraction, **channels: ArrayLike) -> Recording:
    """As `from_numpy`, for a plait.Array or whatever `from_dlpack` takes, such as a GPU's tensor.

    The recording computes on the array's device, where int16 and float32 are read without a copy.
    Do not change the array afterwards.
    """
    frames = from_dlpack(array)
    description = describe_frames(frames.shape, str(frames.dtype), rate, **channels)
    return from_recipe(Resident(frames, description)).to(frames.device)
