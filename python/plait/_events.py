"""Events as NumPy's structured arrays, with the columns of the files that hold them."""

from collections.abc import Sequence
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int64, c_size_t, c_void_p, sizeof
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._description import Description, Fraction, Range, make_description
from ._native import Handle, Struct, constructor, encode, fallible, function, releaser
from ._plan import Plan, list_lines
from ._source import Recipe, Source, StrPath
from ._task import OBSERVER, Observer

EventArray = NDArray[np.void]


class Marker(Struct):
    _fields_ = (
        ("sample", c_int64),
        *((name, c_double) for name in ("remainder", "duration", "seconds", "value")),
        ("line", c_char_p),
        ("text", c_char_p),
    )


class ExtractOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("lines", POINTER(c_char_p)),
        ("range", POINTER(Range)),
        ("force", c_bool),
        ("observer", Observer),
    )


_release = releaser("plait_events_release")
_create = constructor("plait_events_create", _release, c_void_p)
_load = constructor("plait_events_load", _release, c_char_p, c_void_p)
_map = constructor("plait_plan_map_events", _release, c_void_p, c_void_p)
_stored = constructor("plait_recording_events", _release, c_void_p)
_extract = constructor(
    "plait_recording_extract_events", _release, c_void_p, POINTER(ExtractOptions)
)
_write = fallible(
    "plait_recording_write_events", c_void_p, POINTER(ExtractOptions), c_char_p, POINTER(c_int64)
)
_save = fallible("plait_events_save", c_void_p, c_char_p, c_bool)
_add = fallible("plait_events_add_sized", c_void_p, POINTER(Marker), c_size_t)
_locate = fallible("plait_events_locate", c_void_p, POINTER(Marker))
_count = function("plait_events_count", c_int64, c_void_p)
_get = function("plait_events_get", POINTER(Marker), c_void_p, c_int64)
_rate = function("plait_events_rate", Fraction, c_void_p)
_attach = constructor(
    "plait_recording_with_events", releaser("plait_recording_release"), c_void_p, c_void_p
)


def _to_array(events: Handle) -> EventArray:
    rate = _rate(events)
    hertz = rate.numerator / rate.denominator
    markers = (_get(events, index).contents for index in range(_count(events)))
    rows = [
        (at.sample, at.seconds, at.line.decode(), at.value, at.duration / hertz, at.text.decode())
        for at in markers
    ]
    line, text = (max([1, *(len(row[column]) for row in rows)]) for column in (2, 5))
    names = ("sample", "seconds", "line", "value", "duration", "text")
    return np.array(
        rows, list(zip(names, ("i8", "f8", f"U{line}", "f8", "f8", f"U{text}"), strict=True))
    )


def _from_columns(columns: Any, description: Description) -> Handle:
    """Takes a structured array, or anything else that gives columns by name, such as a dict."""
    names = columns.dtype.names or () if isinstance(columns, np.ndarray) else list(columns)
    key = "seconds" if "seconds" in names else "sample"
    if key not in names:
        raise ValueError("events need a column named 'seconds' or 'sample'")
    times = np.asarray(columns[key])
    if times.ndim != 1 or (key == "sample" and not np.all(times == np.round(times))):
        raise ValueError(f"'{key}' must be one column, and samples must be whole numbers")
    defaults: dict[str, Any] = {"duration": 0, "value": 0, "line": "", "text": ""}
    others = (
        np.broadcast_to(columns[name] if name in names else default, times.shape).tolist()
        for name, default in defaults.items()
    )
    events, hertz = _create(make_description(description)), float(description.rate)
    for time, duration, value, line, text in zip(times.tolist(), *others, strict=True):
        marker = Marker(
            duration=duration * hertz, value=value, line=encode(line), text=encode(text)
        )
        if key == "seconds":
            marker.seconds = time
            _locate(events, marker)
        else:
            marker.sample = int(time)
        _add(events, marker, sizeof(marker))
    return events


def find_seconds(samples: NDArray[np.int64], description: Description) -> NDArray[np.float64]:
    """The times of some frames after the first, with gaps counted."""
    starts = np.array([segment.start for segment in description.segments])
    events = _from_columns({"sample": starts}, description)
    times = np.array([_get(events, index).contents.seconds for index in range(len(starts))])
    within = np.searchsorted(starts, samples, side="right") - 1
    return np.asarray(times[within] + (samples - starts[within]) / float(description.rate))


def _find(source: Source, lines: Sequence[str] | None, plan: Plan) -> Handle:
    if lines is None:
        found = _stored(source.handle())
    else:
        found = _extract(
            source.handle(), ExtractOptions(lines=list_lines(lines), observer=OBSERVER)
        )
    return _map(plan.handle, found)


def find(source: Source, lines: Sequence[str] | None, plan: Plan) -> EventArray:
    """The events of some lines, on the plan's frames. None gives the stored events."""
    return _to_array(_find(source, lines, plan))


def save(source: Source, lines: Sequence[str], plan: Plan, path: StrPath, force: bool) -> int:
    """A .txt file has only seconds, which are the same at any rate of one clock."""
    only_seconds = Path(path).suffix.lower() == ".txt"
    if plan.is_retimed:
        lines = lines or (["sync"] if only_seconds else [])
    elif only_seconds or plan.describe().rate == source.description.rate:
        count = c_int64()
        options = ExtractOptions(lines=list_lines(lines), force=force, observer=OBSERVER)
        _write(source.handle(), options, encode(path), count)
        return count.value
    events = _find(source, lines, plan)
    _save(events, encode(path), force)
    return int(_count(events))


def load(events: Any, output: Description) -> Handle:
    """The events of a file, or of columns, on the frames of `output`."""
    if isinstance(events, str) or hasattr(events, "__fspath__"):
        return _load(encode(events), make_description(output))
    return _from_columns(events, output)


def convert(events: Any, output: Description) -> EventArray:
    return _to_array(load(events, output))


@dataclass(frozen=True)
class WithEvents(Recipe):
    source: Source
    events: EventArray | None

    def open(self, observer: Observer) -> Handle:
        events = (
            None if self.events is None else _from_columns(self.events, self.source.description)
        )
        handle = _attach(self.source.handle(), events)
        handle.borrowed = self.source.handle()
        return handle

    def find_inputs(self) -> list[Path]:
        return self.source.recipe.find_inputs()

    def __str__(self) -> str:
        return str(self.source.recipe)
