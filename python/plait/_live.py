"""A recording's stages, for samples as they are acquired."""

import threading
from ctypes import POINTER, c_int64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._description import Description, dtype_number, make_description
from ._device import open_device
from ._native import constructor, fallible, function, releaser
from ._pipeline import Pipeline
from ._plan import Options, PlanOptions

_create = constructor(
    "plait_live_create", releaser("plait_live_release"), c_void_p, c_void_p, POINTER(PlanOptions)
)
_count = function("plait_live_count", c_int64, c_void_p, c_int64)
_push = fallible("plait_live_push", c_void_p, c_void_p, c_int64, c_void_p)
_restart = function("plait_live_restart", None, c_void_p)


class Live:
    """Processes samples block by block, to the same bytes as offline. See `Recording.live`."""

    def __init__(
        self, pipeline: Pipeline, given: Description, made: Description, options: Options
    ) -> None:
        settings = PlanOptions(
            device=open_device(options.device, options.threads)._as_parameter_,
            dtype=dtype_number(made.dtype),
            chunk=options.chunk,
            memory=options.memory,
            fast=options.fast,
        )
        self._given, self._made = np.dtype(given.dtype), np.dtype(made.dtype)
        self._inputs, self._outputs = len(given.channels), len(made.channels)
        self._handle = _create(pipeline.handle, make_description(given), settings)
        self._lock = threading.Lock()

    def push(self, frames: ArrayLike) -> NDArray[Any]:
        """Takes any number of frames x channels of stored values, and gives their results.

        After a failure, such as a sample that is not finite, it needs `restart`.
        """
        block = np.asarray(frames).astype(self._given, "C", "safe", copy=False)
        if block.shape[1:] != (self._inputs,) and (block.ndim, self._inputs) != (1, 1):
            raise ValueError(f"a block of shape {block.shape} is not frames x {self._inputs}")
        with self._lock:
            results = np.empty((_count(self._handle, len(block)), self._outputs), self._made)
            _push(self._handle, block.ctypes, len(block), results.ctypes)
        return results

    def restart(self) -> None:
        """Resets the filters' state, as after a gap in the recording."""
        with self._lock:
            _restart(self._handle)
