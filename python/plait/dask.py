"""Many machines, through Dask."""

import uuid

import numpy as np
from dask.array.core import Array, from_array

from ._recording import Recording, check_count

_CHUNK_BYTES = 64 << 20


def to_array(recording: Recording, frames: int | None = None) -> Array:
    """What `Recording.to_dask` gives."""
    fitted = recording.fit()
    if frames is None:
        frames = max(1, _CHUNK_BYTES // (fitted.shape[1] * fitted.dtype.itemsize))
    chunks, name = (check_count("frames", frames, 1), -1), f"plait-{uuid.uuid4().hex}"
    meta = np.empty((0, 0), fitted.dtype)
    array: Array = from_array(fitted, chunks, name, asarray=False, meta=meta)
    return array
