"""Aligning two streams that were recorded on clocks of their own."""

from ctypes import POINTER, c_bool, c_char_p, c_double, c_int64, c_size_t, c_void_p, pointer
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import Handle, Struct, constructor, encode, fallible, function, releaser
from ._pipeline import Pipeline, copy_pipeline
from ._progress import Progress, reporting
from ._source import Source, StrPath
from ._task import OBSERVER, Observer, run


class Recorded(Protocol):
    """What is needed of a plait.Recording."""

    _source: Source


class AlignOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("sync", c_char_p),
        ("to_sync", c_char_p),
        ("offset", POINTER(c_double)),
        ("observer", Observer),
    )


class AlignmentSummary(Struct):
    _fields_ = (
        ("method", c_char_p),
        *((name, c_int64) for name in ("from_count", "to_count", "pairs")),
        *((name, c_double) for name in ("drift_ppm", "offset", "rms_residual", "max_residual")),
    )


_DOUBLES = POINTER(c_double)
_release = releaser("plait_alignment_release")
_create = constructor("plait_alignment_create", _release, c_void_p, c_void_p, POINTER(AlignOptions))
_from_edges = constructor(
    "plait_alignment_from_edges",
    _release,
    _DOUBLES,
    c_int64,
    _DOUBLES,
    c_int64,
    POINTER(AlignOptions),
)
_summarize = function("plait_alignment_summarize", POINTER(AlignmentSummary), c_void_p)
_map = function("plait_alignment_map", None, c_void_p, _DOUBLES, c_int64)
_map_file = fallible(
    "plait_alignment_map_file", c_void_p, c_char_p, c_char_p, c_bool, POINTER(c_int64)
)


_add_clock = fallible("plait_pipeline_add_clock", c_void_p, c_void_p)


def _timing(source: Source) -> object:
    return source.description.rate, source.description.segments


def _span(seconds: NDArray[np.float64]) -> tuple[Any, int]:
    return seconds.ctypes.data_as(_DOUBLES), seconds.size


class Alignment:
    """A map from one stream's clock to another's. `plait.align` makes one.

    method: "edges" or "timestamps"
    pairs: how many of those were paired
    drift_ppm: by which the first clock runs faster, on average
    offset: when the first stream starts on the other's clock, in seconds
    rms_residual, max_residual: between the pairs and the map, in seconds
    """

    def __init__(self, handle: Handle, source: Source | None) -> None:
        self._handle, self._source = handle, source
        summary = _summarize(handle).contents
        self.method: str = summary.method.decode()
        self.pairs: int = summary.pairs
        self.drift_ppm: float = summary.drift_ppm
        self.offset: float = summary.offset
        self.rms_residual: float = summary.rms_residual
        self.max_residual: float = summary.max_residual

    def __repr__(self) -> str:
        fit = f"{self.drift_ppm:+.2f} ppm, residual {self.rms_residual * 1e6:.1f} us"
        return f"<plait.Alignment of {self.pairs} {self.method}, {fit}>"

    def map(self, seconds: ArrayLike) -> NDArray[np.float64]:
        """Those times on the other clock. Both count from the first sample, gaps included."""
        mapped = np.array(seconds, np.float64, order="C")
        _map(self._handle, *_span(mapped))
        return mapped

    def _add_to(self, pipeline: Pipeline, source: Source) -> Pipeline:
        if not self._source or _timing(self._source) != _timing(source):
            raise ValueError("the alignment was not made from this recording")
        longer = copy_pipeline(pipeline.handle)
        _add_clock(longer, self._handle)
        return Pipeline(longer, (*pipeline.labels, "clock"))

    def map_file(self, path: StrPath, output: StrPath, *, force: bool = False) -> int:
        """Maps a file of events or spike times to a .csv, .npy or .txt file, and counts them."""
        count = c_int64()
        _map_file(self._handle, encode(path), encode(output), force, count)
        return count.value


def align(
    source: Recorded | ArrayLike,
    target: Recorded | ArrayLike | None = None,
    *,
    sync: str | None = None,
    to_sync: str | None = None,
    offset: float | None = None,
    progress: Progress = None,
) -> Alignment:
    """Pairs the sync edges of two recordings, or two arrays of edges in seconds.

    Raises DataError if they cannot be paired, or can be in more than one way. Stages play no part.

    target: None for the synchronised timestamps of an Open Ephys stream
    sync: the line with the common pulses, such as "XD0,bit=3", or "timestamps"
    to_sync: the same for the target, if it differs
    offset: about when the source starts on the target's clock, in seconds
    """
    options = AlignOptions(
        sync=None if sync is None else encode(sync),
        to_sync=None if to_sync is None else encode(to_sync),
        offset=None if offset is None else pointer(c_double(offset)),
        observer=OBSERVER,
    )
    first, second = (getattr(each, "_source", None) for each in (source, target))
    if first and (second or target is None):
        with reporting(progress) as report:
            made = run(lambda: _create(first.handle(), second and second.handle(), options), report)
        return Alignment(made, first)
    if first or second or target is None:
        raise TypeError("give two recordings, or two arrays of edges")
    one, other = (np.ascontiguousarray(each, np.float64) for each in (source, target))
    return Alignment(run(lambda: _from_edges(*_span(one), *_span(other), options)), None)
