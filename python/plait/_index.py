"""NumPy's indexing, of an array that is computed a range of frames at a time.

Only the rows and columns that an index names are gathered. NumPy then applies what is left of it.
"""

import operator
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Positions = range | NDArray[np.intp]  # ascending
Read = Callable[[int, NDArray[Any]], None]  # fills an array with the frames from there on

_SCRATCH_BYTES = 32 << 20


def _expand(items: tuple[Any, ...]) -> Iterator[Any]:
    """Normalises each item to an int, a slice, an integer array, or one that indexes no axis."""
    for item in items:
        if item is None or item is Ellipsis or isinstance(item, slice):
            yield item
        elif (array := np.asarray(item)).dtype == bool:
            yield from array.nonzero() if array.ndim else [bool(array)]
        else:
            yield array.astype(np.intp) if array.ndim else operator.index(item)


def _narrow(item: Any, length: int) -> tuple[Positions, Any]:
    """Splits an index into the sorted positions that it selects, and an index into those."""
    if isinstance(item, slice):
        named = range(length)[item]
        way = slice(None, None, 1 if named.step > 0 else -1)
        return named[way], way
    if isinstance(item, int):
        return range(item % length, item % length + 1), 0
    positions, inverse = np.unique(item % length, return_inverse=True)
    return positions, inverse.reshape(item.shape)


def split(key: Any, shape: tuple[int, int]) -> tuple[Positions, Positions, tuple[Any, ...]]:
    """The rows and the columns to gather, and the index to apply to them."""
    np.broadcast_to(False, shape)[key]  # raises NumPy's own error for a bad index
    items = list(_expand(key if isinstance(key, tuple) else (key,)))
    places = [
        i
        for i, item in enumerate(items)
        if isinstance(item, slice | np.ndarray) or type(item) is int
    ]
    ellipsis = next((i for i, item in enumerate(items) if item is Ellipsis), len(items))
    wanted: list[Positions] = [range(shape[0]), range(shape[1])]
    for order, place in enumerate(places):
        axis = order if place < ellipsis else order - len(places)
        wanted[axis], items[place] = _narrow(items[place], shape[axis])
    return wanted[0], wanted[1], tuple(items)


def _as_index(positions: Positions, origin: int = 0) -> slice | NDArray[np.intp]:
    if isinstance(positions, range):
        return slice(positions[0] - origin, positions[-1] - origin + 1, positions.step)
    return positions - origin


def gather(
    read: Read, channels: int, rows: Positions, columns: Positions, out: NDArray[Any]
) -> None:
    """Fills `out` with those rows and columns, in memory that does not grow with the recording."""
    if out.size == 0:
        return
    span = int(rows[-1] - rows[0]) + 1
    if (span, channels) == out.shape:
        read(int(rows[0]), out)
        return
    length = min(span, max(1, _SCRATCH_BYTES // (channels * out.itemsize)))
    scratch = np.empty((length, channels), out.dtype)
    done = 0
    while done < len(rows):
        start = int(rows[done])
        near = rows[done : bisect_left(rows, start + length)]
        read(start, scratch[: near[-1] - start + 1])
        out[done : done + len(near)] = scratch[_as_index(near, start)][:, _as_index(columns)]
        done += len(near)
