"""Many outputs from many sessions."""

import os
from collections.abc import Iterable, Mapping, Sequence
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p, pointer
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from numpy.typing import DTypeLike

from ._description import dtype_name, dtype_number
from ._device import Device, open_device
from ._native import Struct, constructor, encode, fallible, function, releaser
from ._open import list_paths
from ._pipeline import Pipeline
from ._plan import Options, PlanOptions, WriteOptions, Writing
from ._progress import Progress, reporting
from ._source import OpenOptions, StrPath, encode_if_given
from ._table import Channels, format_channels
from ._task import OBSERVER, run, warn

State = Literal["planned", "written", "skipped", "failed"]


class BatchOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("open", POINTER(OpenOptions)),
        ("plan", POINTER(PlanOptions)),
        ("write", POINTER(WriteOptions)),
        ("channels", c_char_p),
        ("start", c_char_p),
        ("stop", c_char_p),
        ("lfp", c_bool),
        ("dry_run", c_bool),
    )


class BatchResultFacts(Struct):
    c_name = "plait_batch_result"
    _fields_ = (
        ("input", c_char_p),
        ("run", c_char_p),
        ("stream", c_char_p),
        ("path", c_char_p),
        ("error", c_char_p),
        ("state", c_int),
        ("shank", c_int),
        ("files", c_int),
        ("channels", c_int),
        ("frames", c_int64),
        ("duration", c_double),
    )


_create = constructor("plait_batch_create", releaser("plait_batch_release"))
_add_output = fallible("plait_batch_add_output", c_void_p, c_char_p, c_void_p, c_int)
_write = fallible("plait_batch_write", c_void_p, c_char_p, POINTER(BatchOptions))
_count = function("plait_batch_count", c_int, c_void_p)
_get = function("plait_batch_get", POINTER(BatchResultFacts), c_void_p, c_int)


@dataclass(frozen=True)
class BatchResult:
    """About one output of a batch, or about an input that failed before its outputs were known."""

    input: Path
    run: str
    stream: str
    shank: int | None
    path: Path | None
    state: State
    error: str  # why it failed
    files: int  # of the input, that were joined
    channels: int  # these three are 0 unless it was written or skipped
    samples: int  # of each channel, with those that fill gaps
    duration: float  # in seconds


def _read_result(facts: BatchResultFacts) -> BatchResult:
    return BatchResult(
        input=Path(os.fsdecode(facts.input)),
        run=os.fsdecode(facts.run),
        stream=os.fsdecode(facts.stream),
        shank=None if facts.shank < 0 else facts.shank,
        path=Path(os.fsdecode(facts.path)) if facts.path else None,
        state=get_args(State)[facts.state],
        error=facts.error.decode(),
        files=facts.files,
        channels=facts.channels,
        samples=facts.frames,
        duration=facts.duration,
    )


def _make_pipeline(stages: str | Sequence[str], preset: str | None) -> Pipeline:
    pipeline = Pipeline() if preset is None else Pipeline().add_preset(preset)
    for stage in stages.split() if isinstance(stages, str) else stages:
        pipeline = pipeline.add(stage)
    return pipeline


def batch(
    inputs: StrPath | Iterable[StrPath],
    pattern: StrPath | Mapping[StrPath, str | Sequence[str]],
    stages: str | Sequence[str] = (),
    *,
    preset: str | None = None,
    lfp: bool = False,
    stream: str | None = None,
    probe: StrPath | None = None,
    channels: Channels | None = None,
    contiguous: bool = False,
    dtype: DTypeLike | None = None,
    codec: str | None = None,
    max_gap: float | None = None,
    close_gaps: bool = False,
    device: Device | str | None = None,
    force: bool = False,
    resume: bool = False,
    dry_run: bool = False,
    progress: Progress = None,
) -> list[BatchResult]:
    """Writes every probe of each session, and skips the outputs that are already there and match.

    It goes on after a failure, which gives a warning and a result whose state is "failed".

    pattern: a path with any of {session}, {run}, {gate}, {stream}, {probe} and {shank}; or a dict
        that gives the stages of each of several
    stages: as on the command line, such as "highpass:300 shift cmr"; they follow the preset, and
        come before those of a dict
    lfp: also write each probe's LFP, to the first pattern
    stream: words from the names of the streams to take; by default each probe's AP band
    dry_run: only list the outputs

    The other options are those of `open` and `Recording.save`.
    """
    paths = list_paths(inputs)
    shared = _make_pipeline(stages, preset)
    outputs = pattern if isinstance(pattern, Mapping) else {pattern: ()}
    writing = Writing(
        force=force, resume=resume, codec=codec, max_gap=max_gap, close_gaps=close_gaps
    )

    def write() -> list[BatchResult]:
        handle = _create()
        number = 0 if dtype is None else dtype_number(dtype_name(dtype))
        for name, own in outputs.items():
            pipeline = shared.extend(_make_pipeline(own, None)) if own else shared
            _add_output(handle, encode(name), pipeline.handle, number)
        opening = OpenOptions(
            stream=encode_if_given(stream),
            probe=encode_if_given(probe),
            contiguous=contiguous,
            observer=OBSERVER,
        )
        opened = open_device(device)
        options = BatchOptions(
            open=pointer(opening),
            plan=pointer(PlanOptions(device=opened._as_parameter_, observer=OBSERVER)),
            write=pointer(writing.make_options(Options())),
            channels=None if channels is None else encode(format_channels(channels)),
            lfp=lfp,
            dry_run=dry_run,
        )
        for path in paths:
            _write(handle, encode(path), options)
        return [_read_result(_get(handle, index).contents) for index in range(_count(handle))]

    with reporting(progress) as report:
        results = run(write, report)
    for each in results:
        if each.state == "failed":
            warn(f"{each.path or each.input} failed: {each.error}")
    return results
