"""The ways to get a recording, and to check or replay one that was saved."""

import json
import os
from collections.abc import Iterable, Mapping
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._array import Array, from_dlpack
from ._description import (
    MOST_CHANNELS,
    Description,
    Kind,
    describe_frames,
    dtype_name,
    make_description,
    to_fraction,
)
from ._device import Device, open_device
from ._native import (
    Handle,
    Struct,
    check_count,
    constructor,
    encode,
    fallible,
    function,
    json_maker,
    releaser,
)
from ._pipeline import Pipeline
from ._plan import Options, Summary, WriteOptions, summarize
from ._progress import Progress, reporting
from ._recording import Recording
from ._source import Files, Memory, Recipe, Source, StrPath, Synthetic, SynthOptions
from ._table import Channels, format_channels
from ._task import OBSERVER, Observer, run


class VerifyOptions(Struct):
    _fields_ = (("size", c_size_t), ("threads", c_int), ("observer", Observer))


class ReplayOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("paths", POINTER(c_char_p)),
        ("recording", c_void_p),
        ("threads", c_int),
        ("reader_memory", c_int64),
        ("device", c_void_p),
        ("chunk", c_int64),
        ("memory", c_int64),
        ("observer", Observer),
    )


_create_replay = constructor(
    "plait_replay_create", releaser("plait_replay_release"), c_char_p, POINTER(ReplayOptions)
)
_write_replay = fallible(
    "plait_replay_write", c_void_p, c_char_p, POINTER(WriteOptions), POINTER(c_bool)
)
_replay_plan = function("plait_replay_plan", c_void_p, c_void_p)
_synthesize_session = json_maker("plait_session_synthesize", c_char_p, POINTER(SynthOptions))
_from_array = constructor(
    "plait_recording_from_array", releaser("plait_recording_release"), c_void_p, c_void_p
)
_verify = fallible("plait_record_verify", c_char_p, POINTER(VerifyOptions))


@dataclass(frozen=True, kw_only=True)
class ReplaySummary(Summary):
    """The result of `replay`."""

    identical: bool  # its samples are the recorded ones


def from_recipe(recipe: Recipe) -> Recording:
    return Recording(Source(recipe), Pipeline(), Options())


def _format_raw(raw: Mapping[str, Any]) -> str:
    values = {key: dtype_name(value) if key == "dtype" else value for key, value in raw.items()}
    return ",".join(f"{key}={value}" for key, value in values.items())


def _format_groups(option: str, groups: Mapping[Any, Channels] | None) -> str | None:
    """Formats {value: channels} as "VALUE=LIST;...", leaving out groups without channels."""
    if groups is None:
        return None
    if not isinstance(groups, Mapping):
        raise TypeError(f"{option} must be a dict that gives the channels of each {option}")
    lists = {value: format_channels(channels) for value, channels in groups.items()}
    return ";".join(f"{value}={text}" for value, text in lists.items() if text) or None


def list_paths(given: StrPath | Iterable[StrPath]) -> list[Path]:
    paths = [given] if isinstance(given, str | bytes | os.PathLike) else list(given)
    if not paths or "" in paths:
        raise ValueError("there is no path to open")
    return [Path(os.fsdecode(each)).absolute() for each in paths]


def open(
    path: StrPath | Iterable[StrPath],
    *,
    stream: str | None = None,
    raw: Mapping[str, Any] | str | None = None,
    probe: StrPath | None = None,
    unit: Mapping[str, Channels] | None = None,
    kind: Mapping[Kind, Channels] | None = None,
    bad: Channels | None = None,
    channels: Channels | None = None,
    contiguous: bool = False,
) -> Recording:
    """Opens a file or a folder, or several that follow one another in time. It reads no sample.

    stream: one of `plait.streams(path)`, or words from its name
    raw: describes a headerless file: channels, rate and dtype, and perhaps order, gain, offset,
        unit and header
    probe: a file of the electrodes' positions
    unit: the units that channels are really in, such as {"uV": "0-18"}
    kind: what channels really are, such as {"aux": ["LA", "RA"], "digital": 32}
    bad: channels that feed no reference; these three count the channels of the whole stream
    channels: indices and names, or text such as "0-63,SY0"; they keep the recording's order
    contiguous: no sample was lost between the files, so filters run across the joins
    """
    files = Files(
        paths=list_paths(path),
        raw=_format_raw(raw) if isinstance(raw, Mapping) else raw,
        stream=stream,
        probe=None if probe is None else Path(probe).absolute(),
        channels=None if channels is None else format_channels(channels),
        contiguous=contiguous,
        unit=_format_groups("unit", unit),
        kind=_format_groups("kind", kind),
        bad=None if bad is None else format_channels(bad) or None,
    )
    return from_recipe(files)


def from_numpy(
    array: ArrayLike,
    rate: float | Fraction,
    *,
    name: ArrayLike | None = None,
    kind: ArrayLike | None = None,
    gain: ArrayLike = 1.0,
    offset: ArrayLike = 0.0,
    unit: ArrayLike = "",
    shift: ArrayLike = 0.0,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    shank: ArrayLike = 0,
    used: ArrayLike = True,
) -> Recording:
    """A recording of frames x channels, or of one channel, at `rate` Hz.

    The array is not copied if either of its axes is contiguous, so do not change it afterwards. The
    keywords are the fields of `Channel`: one value for all, or one for each channel. Without
    `kind`, each channel is a signal unless its name says otherwise, as "ECG1" and "STI 014" do.
    """
    if np.ma.isMaskedArray(array):
        raise TypeError(
            "a recording cannot hold a mask: give array.filled(value), and `used` for bad channels"
        )
    frames = np.asarray(array)
    facts = {"name": name, "kind": kind, "gain": gain, "offset": offset, "unit": unit}
    facts |= {"shift": shift, "x": x, "y": y, "shank": shank, "used": used}
    description = describe_frames(frames.shape, dtype_name(frames.dtype.name), rate, **facts)
    return from_recipe(Memory(frames.reshape(description.shape), description))


@dataclass(frozen=True, eq=False)
class Resident(Recipe):
    """An array that is already on a device."""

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


def from_mne(raw: Any) -> Recording:
    """Any of MNE's Raw objects, with its kinds, bad channels, positions and annotations.

    It is read when samples are needed, so do not change it afterwards.
    """
    from ._mne import from_raw

    return from_raw(raw)


def from_spikeinterface(recording: Any) -> Recording:
    """Any of SpikeInterface's recordings, with its gains, shifts, probe and segments."""
    from .spikeinterface import _Foreign

    return from_recipe(_Foreign(recording))


def synthesize(channels: int = 384, seconds: float = 10, *, seed: int = 0) -> Recording:
    """A synthetic Neuropixels recording at 30 kHz, with a sync channel after the electrodes."""
    channels, seed = (
        check_count("channels", channels, 1, MOST_CHANNELS),
        check_count("seed", seed, 0),
    )
    return from_recipe(Synthetic(channels, seconds, seed))


def synthesize_session(
    folder: StrPath,
    channels: int = 384,
    seconds: float = 10,
    *,
    seed: int = 0,
    progress: Progress = None,
) -> dict[str, Any]:
    """Writes a made-up SpikeGLX run folder, and returns what is in its truth.json.

    It has two probes and an NI card on drifting clocks, with a sync wave, stimuli and gaps.
    """
    options = SynthOptions(
        channels=check_count("channels", channels, 1, MOST_CHANNELS),
        seconds=to_fraction(seconds),
        seed=check_count("seed", seed, 0),
        observer=OBSERVER,
    )
    with reporting(progress) as report:
        return dict(json.loads(run(lambda: _synthesize_session(encode(folder), options), report)))


def verify(path: StrPath, *, progress: Progress = None) -> None:
    """Reads a whole output, and raises DataError unless it matches its record."""
    with reporting(progress) as report:
        run(lambda: _verify(encode(path), VerifyOptions(observer=OBSERVER)), report)


def replay(
    record: StrPath,
    path: StrPath,
    *,
    input: StrPath | Iterable[StrPath] | Recording | None = None,
    device: Device | str | None = None,
    force: bool = False,
    progress: Progress = None,
) -> ReplaySummary:
    """Writes a recorded run again, and raises DataError unless its samples are the same.

    If the recorded run was not pinned, a different result is kept, and `identical` is false.

    record: an output, or its PATH.plait.json
    input: where the run's input is now, with a path for each part that it joined; or, if that was
        no file, a recording of it without any stage
    """
    paths = None
    if isinstance(input, Recording):
        if input._pipeline.labels:
            raise ValueError("the input must have no stage, as the record has those")
        input._source.protect(path)
    elif input is not None:
        names = [*map(encode, list_paths(input)), None]
        paths = (c_char_p * len(names))(*names)

    def write() -> ReplaySummary:
        source = input._source.handle()._as_parameter_ if isinstance(input, Recording) else None
        options = ReplayOptions(
            paths=paths,
            recording=source,
            device=open_device(device)._as_parameter_,
            observer=OBSERVER,
        )
        identical, replaying = c_bool(), _create_replay(encode(record), options)
        _write_replay(replaying, encode(path), WriteOptions(force=force), identical)
        return ReplaySummary(**vars(summarize(_replay_plan(replaying))), identical=identical.value)

    with reporting(progress) as report:
        return run(write, report)
