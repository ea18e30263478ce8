"""Recordings of arrays that are on a device."""

from ctypes import c_void_p
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from numpy.typing import ArrayLike

from ._array import Array, from_dlpack
from ._description import Description, Segment, exact_rate, make_description
from ._native import Handle, constructor, releaser
from ._open import from_recipe, make_channels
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
        return _from_array(make_description(self.description), self.array.handle)

    def __str__(self) -> str:
        return f"an array on {self.array.device}"


def from_array(array: Any, rate: float | Fraction, **channels: ArrayLike) -> Recording:
    """As `from_numpy`, for a plait.Array or whatever `from_dlpack` takes, such as a GPU's tensor.

    The recording computes on the array's device, where int16 and float32 are read without a copy.
    Do not change the array afterwards.
    """
    frames = from_dlpack(array)
    if frames.ndim not in (1, 2) or frames.size == 0 or frames.size > 65536 * len(frames):
        raise ValueError(f"an array of shape {frames.shape} is not frames x channels")
    facts = make_channels(frames.size // len(frames), **channels)
    segments = (Segment(0, len(frames), 0),)
    description = Description(exact_rate(rate), str(frames.dtype), facts, segments)
    return from_recipe(Resident(frames, description)).to(frames.device)
