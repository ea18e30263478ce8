"""Plans: a pipeline bound to a source and a device. Use them from within `_task.run`."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from numpy.typing import NDArray

from ._array import Array
from ._description import Description, Range, dtype_number, read_description
from ._device import is_pinned, open_device, suggest_device
from ._dlpack import release_array
from ._native import (
    Handle,
    PerProcess,
    Struct,
    constructor,
    encode,
    fallible,
    function,
    json_maker,
    releaser,
)
from ._pipeline import Pipeline, release_pipeline
from ._source import Source, StrPath
from ._task import OBSERVER, Observer, check_cancelled

_MOST_KEPT = 8  # plans in a process: each holds buffers of some hundred megabytes


class PlanOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("device", c_void_p),
        ("dtype", c_int),
        ("chunk", c_int64),
        ("memory", c_int64),
        ("fast", c_bool),
        ("observer", Observer),
    )


class WriteOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("force", c_bool),
        ("threads", c_int),
        ("memory", c_int64),
        ("resume", c_bool),
        ("codec", c_char_p),
        ("max_gap", c_double),
        ("close_gaps", c_bool),
        ("events", c_char_p),
        ("lines", POINTER(c_char_p)),
        ("metadata", c_char_p),
    )


class ReportOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("force", c_bool),
        ("title", c_char_p),
        ("outputs", POINTER(c_char_p)),
        ("writing", POINTER(WriteOptions)),
    )


class SummaryFacts(Struct):
    c_name = "plait_summary"
    _fields_ = (
        ("device", c_char_p),
        ("frames", c_int64),
        ("clipped", c_int64),
        ("seconds", c_double),
        ("resumed", c_int64),
        ("stored", c_void_p),
        ("filled", c_int64),
    )


_create = constructor(
    "plait_plan_create", releaser("plait_plan_release"), c_void_p, c_void_p, POINTER(PlanOptions)
)
_describe = function("plait_plan_describe", c_void_p, c_void_p)
_get_pipeline = constructor("plait_plan_get_pipeline", release_pipeline, c_void_p)
_read = fallible("plait_plan_read", c_void_p, Range, c_void_p)
_read_array = constructor("plait_plan_read_array", release_array, c_void_p, Range)
_write = fallible("plait_plan_write", c_void_p, Range, c_char_p, POINTER(WriteOptions))
_report = fallible(
    "plait_plans_report", POINTER(c_void_p), c_int, Range, c_char_p, POINTER(ReportOptions)
)
_SEVERAL = POINTER(c_void_p), POINTER(c_char_p), c_int, Range, POINTER(WriteOptions)
_write_several = fallible("plait_plans_write", *_SEVERAL)
_explain = json_maker("plait_plans_explain", *_SEVERAL)
_summarize = function("plait_plan_summary", POINTER(SummaryFacts), c_void_p)


@dataclass(frozen=True)
class Summary:
    """The result of saving a recording."""

    device: str
    samples: int  # of each channel
    clipped: int  # samples that were clamped to the output's type
    seconds: float
    resumed: int = 0  # those of the samples that an interrupted save had computed
    dtype: str = ""  # in which they were stored
    filled: int = 0  # samples that were added to those, to fill gaps


@dataclass(frozen=True)
class Options:
    """Execution options. A number that is 0 is chosen to suit the machine."""

    device: str | None = None
    threads: int = 0
    chunk: int = 0
    memory: int = 0
    fast: bool = False


def list_lines(lines: Sequence[str]) -> Any:
    """A list for C, which ends with NULL."""
    return (c_char_p * (len(lines) + 1))(*map(encode, lines))


@dataclass(frozen=True)
class Writing:
    """The options of a save."""

    force: bool = False
    resume: bool = False
    codec: str | None = None
    max_gap: float | None = None
    close_gaps: bool = False
    metadata: StrPath | None = None
    events: StrPath | None = None
    lines: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.max_gap is not None and not self.max_gap > 0:
            raise ValueError(f"max_gap must be a positive number of seconds, not {self.max_gap}")

    def make_options(self, options: Options) -> WriteOptions:
        return WriteOptions(
            force=self.force,
            threads=options.threads,
            memory=options.memory,
            resume=self.resume,
            codec=None if self.codec is None else encode(self.codec),
            max_gap=self.max_gap or 0,
            close_gaps=self.close_gaps,
            events=None if self.events is None else encode(self.events),
            lines=list_lines([self.lines] if isinstance(self.lines, str) else self.lines),
            metadata=None if self.metadata is None else encode(self.metadata),
        )


class Plan:
    """A plait_plan, for one thread at a time. An empty `dtype` lets the library choose."""

    def __init__(self, source: Source, pipeline: Pipeline, dtype: str, options: Options) -> None:
        # Converting needs no device, but one that was asked for must still exist.
        device = None
        if pipeline.labels or options.device:
            name = suggest_device(
                options.device, options.threads, lambda: source.estimate(pipeline.handle)
            )
            device = open_device(name, options.threads)
        settings = PlanOptions(
            device=device and device._as_parameter_,
            dtype=dtype_number(dtype) if dtype else 0,
            chunk=options.chunk,
            memory=options.memory,
            fast=options.fast,
            observer=OBSERVER,
        )
        self.handle = _create(pipeline.handle, source.handle(), settings)
        self.handle.borrowed = source.handle()
        self.pinned = is_pinned() or not options.fast
        self._input_frames = source.description.shape[0]
        self._labels, self._options = pipeline.labels, options
        self._pipeline = pipeline

    @property
    def is_retimed(self) -> bool:
        """Whether its output is on another clock than its input."""
        return "clock" in self._pipeline.names()

    def describe(self) -> Description:
        return read_description(_describe(self.handle))

    def fit(self) -> Pipeline:
        return Pipeline(_get_pipeline(self.handle), self._labels)

    def read(self, start: int, frames: NDArray[Any]) -> None:
        """`frames` is contiguous, and of the plan's type and channels."""
        _read(self.handle, Range(start, start + len(frames)), frames.ctypes.data)

    def read_array(self, frames: range) -> Array:
        return Array(_read_array(self.handle, Range(frames.start, frames.start + len(frames))))

    def write_options(self, writing: Writing) -> WriteOptions:
        return writing.make_options(self._options)

    def write(self, frames: range, path: StrPath, writing: Writing) -> Summary:
        options = self.write_options(writing)
        _write(self.handle, Range(frames.start, frames.stop), encode(path), options)
        return self.summarize()

    def report(self, frames: slice, path: StrPath, title: str | None, force: bool) -> None:
        """Writes a report. The library takes a range of input frames, so `frames` is scaled to
        that.
        """
        count = self.describe().shape[0]
        part = range(count)[frames]
        ends = (end * self._input_frames // count for end in (part.start, part.start + len(part)))
        options = ReportOptions(force=force, title=None if title is None else encode(title))
        _report(self.handle._as_parameter_, 1, Range(*ends), encode(path), options)

    def summarize(self) -> Summary:
        return summarize(self.handle)


def summarize(plan: Handle | int) -> Summary:
    facts = _summarize(plan).contents
    dtype = read_description(facts.stored).dtype
    return Summary(
        facts.device.decode(),
        facts.frames,
        facts.clipped,
        facts.seconds,
        facts.resumed,
        dtype,
        facts.filled,
    )


def _list_addresses(plans: Sequence[Plan]) -> Any:
    return (c_void_p * len(plans))(*(plan.handle._as_parameter_ for plan in plans))


def write_plans(
    plans: Sequence[Plan], paths: Sequence[StrPath], frames: int, writing: Writing
) -> list[Summary]:
    """`frames` is the length of the input that they share."""
    names = (c_char_p * len(paths))(*map(encode, paths))
    options = plans[0].write_options(writing)
    _write_several(_list_addresses(plans), names, len(plans), Range(0, frames), options)
    return [plan.summarize() for plan in plans]


def explain_plan(plan: Plan, path: StrPath | None, frames: int) -> dict[str, Any]:
    names = None if path is None else (c_char_p * 1)(encode(path))
    text = _explain(
        _list_addresses([plan]), names, 1, Range(0, frames), plan.write_options(Writing(force=True))
    )
    return dict(json.loads(text))


class PlanCache:
    """Keeps one plan between calls, and lets one thread at a time use it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._owner: threading.Thread | None = None
        self.plan: Plan | None = None

    @contextmanager
    def use(self, make: Callable[[], Plan]) -> Iterator[Plan]:
        if self._owner is threading.current_thread():
            raise RuntimeError("a recording cannot be read by its own progress function")
        while not self._lock.acquire(timeout=0.05):
            check_cancelled()
        try:
            self._owner = threading.current_thread()
            _note_use(self)
            plan = self.plan
            if not plan or (is_pinned() and not plan.pinned):
                plan = self.plan = make()
            yield plan
        finally:
            self._owner = None
            self._lock.release()


_recent: "PerProcess[tuple[threading.Lock, WeakKeyDictionary[PlanCache, None]]]" = PerProcess()


def _note_use(cache: PlanCache) -> None:
    """Marks `cache` as just used, and frees the least recently used plans beyond _MOST_KEPT."""
    lock, caches = _recent.get(lambda: (threading.Lock(), WeakKeyDictionary()))
    with lock:
        caches[cache] = caches.pop(cache, None)
        for idle in list(caches)[:-_MOST_KEPT]:
            idle.plan = caches.pop(idle)
