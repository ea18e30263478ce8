"""The sources of a recording's samples. Each has a picklable recipe that opens it anywhere."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from ctypes import (
    CFUNCTYPE,
    POINTER,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
    memmove,
)
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._description import (
    Description,
    Fraction,
    Range,
    dtype_number,
    make_description,
    read_description,
    to_fraction,
)
from ._errors import DataError
from ._native import Handle, PerProcess, Struct, constructor, encode, fallible, function, releaser
from ._task import OBSERVER, Observer, run, shielded

StrPath = str | os.PathLike[str]
ReadCallback = CFUNCTYPE(c_int, c_void_p, Range, c_void_p)


class OpenOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("raw", c_char_p),
        ("observer", Observer),
        ("stream", c_char_p),
        ("threads", c_int),
        ("memory", c_int64),
        ("probe", c_char_p),
        ("unit", c_char_p),
        ("kind", c_char_p),
        ("bad", c_char_p),
        ("stored_codes", c_bool),
        ("contiguous", c_bool),
    )


class JoinOptions(Struct):
    _fields_ = (("size", c_size_t), ("contiguous", c_bool), ("observer", Observer))


class SynthOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("channels", c_int),
        ("seconds", Fraction),
        ("seed", c_uint64),
        ("observer", Observer),
    )


class Block(Struct):
    _fields_ = (
        ("data", c_void_p),
        ("dtype", c_int),
        ("frames", c_int64),
        ("channels", c_int),
        ("layout", c_int),
        ("stride", c_int64),
    )


class Reader(Struct):
    _fields_ = (("size", c_size_t), ("read", ReadCallback))


_release = releaser("plait_recording_release")
_open = constructor("plait_recording_open", _release, c_char_p, POINTER(OpenOptions))
_join = constructor(
    "plait_recording_join", _release, POINTER(c_void_p), c_int, POINTER(JoinOptions)
)
_select = constructor("plait_recording_select", _release, c_void_p, c_void_p)
_synthesize = constructor("plait_recording_synthesize", _release, POINTER(SynthOptions))
_from_memory = constructor("plait_recording_from_memory", _release, c_void_p, Block)
_from_reader = constructor("plait_recording_create", _release, c_void_p, POINTER(Reader))
_describe = function("plait_recording_describe", c_void_p, c_void_p)
_fingerprint = fallible("plait_recording_fingerprint", c_void_p, POINTER(c_uint64))
_estimate = function("plait_pipeline_estimate", c_double, c_void_p, c_void_p, c_int64)
_parse_mask = constructor("plait_mask_parse", releaser("plait_mask_release"), c_char_p, c_void_p)
_create_catalog = constructor("plait_catalog_create", releaser("plait_catalog_release"), c_char_p)
_count_streams = function("plait_catalog_count", c_int, c_void_p)
_name_stream = function("plait_catalog_name", c_char_p, c_void_p, c_int)


class Recipe(ABC):
    @abstractmethod
    def open(self, observer: Observer) -> Handle:
        """Makes a plait_recording."""

    def find_inputs(self) -> list[Path]:
        """The files and folders that it reads."""
        return []


def _take_fingerprint(handle: Handle) -> int:
    fingerprint = c_uint64()
    _fingerprint(handle, fingerprint)
    return fingerprint.value


class Source:
    """An opened recipe. Another process opens it again, and checks that it has not changed."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self._opened: PerProcess[Handle] = PerProcess()
        handle = self._opened.get(lambda: run(lambda: recipe.open(OBSERVER)))
        self.description = read_description(_describe(handle))
        self._fingerprint = _take_fingerprint(handle)

    def _reopen(self) -> Handle:
        handle = self.recipe.open(Observer())
        found = read_description(_describe(handle)), _take_fingerprint(handle)
        if found != (self.description, self._fingerprint):
            raise DataError(f"{self.recipe} has changed since it was opened")
        return handle

    def handle(self) -> Handle:
        return self._opened.get(self._reopen)

    def estimate(self, pipeline: Handle) -> float:
        """About how many seconds one CPU thread would take for all of it."""
        return float(_estimate(pipeline, _describe(self.handle()), self.description.shape[0]))

    def protect(self, path: StrPath) -> None:
        """Refuses to write over an input that the library cannot know of, such as a memory map."""
        if isinstance(self.recipe, Files):
            return
        target = Path(path).resolve()
        for hidden in map(Path.resolve, self.recipe.find_inputs()):
            if target.exists() and (target.is_relative_to(hidden) or hidden.is_relative_to(target)):
                raise FileExistsError(f"cannot write '{path}': the input is never replaced")


def encode_if_given(text: StrPath | None) -> bytes | None:
    return None if text is None else encode(text)


@dataclass(frozen=True)
class Files(Recipe):
    paths: Sequence[Path]  # absolute, for a process that is in another folder
    raw: str | None
    stream: str | None
    probe: Path | None
    channels: str | None
    contiguous: bool
    unit: str | None = None
    kind: str | None = None
    bad: str | None = None

    def open(self, observer: Observer) -> Handle:
        options = OpenOptions(
            raw=encode_if_given(self.raw),
            stream=encode_if_given(self.stream),
            probe=encode_if_given(self.probe),
            unit=encode_if_given(self.unit),
            kind=encode_if_given(self.kind),
            bad=encode_if_given(self.bad),
            contiguous=self.contiguous,
            observer=observer,
        )
        whole, *others = parts = [_open(encode(path), options) for path in self.paths]
        if others:
            addresses = (c_void_p * len(parts))(*(part._as_parameter_ for part in parts))
            joining = JoinOptions(contiguous=self.contiguous, observer=observer)
            whole = _join(addresses, len(parts), joining)
        if self.channels is None:
            return whole
        return _select(whole, _parse_mask(encode(self.channels), _describe(whole)))

    def find_inputs(self) -> list[Path]:
        return list(self.paths)

    def __str__(self) -> str:
        return " + ".join(repr(str(path)) for path in self.paths)


@dataclass(frozen=True)
class Synthetic(Recipe):
    channels: int
    seconds: float
    seed: int

    def open(self, observer: Observer) -> Handle:
        seconds = to_fraction(self.seconds)
        return _synthesize(SynthOptions(channels=self.channels, seconds=seconds, seed=self.seed))


def _find_rows(array: NDArray[Any]) -> tuple[int, int] | None:
    """The plait_layout and stride with which the library can read `array` in place, or None."""
    for layout, rows in enumerate((array, array.T)):
        stride, spare = divmod(rows.strides[0], rows.itemsize)
        if rows.flags.c_contiguous:
            return layout, 0
        if rows[0].flags.c_contiguous and not spare and stride >= rows.shape[1]:
            return layout, stride
    return None


@dataclass(frozen=True)
class Memory(Recipe):
    array: NDArray[Any]
    description: Description

    def open(self, observer: Observer) -> Handle:
        array = np.require(self.array, self.description.dtype, "A")
        array = array if _find_rows(array) else np.ascontiguousarray(array)
        dtype = dtype_number(self.description.dtype)
        block = Block(array.ctypes.data, dtype, *array.shape, *_find_rows(array) or ())
        handle = _from_memory(make_description(self.description), block)
        handle.borrowed = array
        return handle

    def find_inputs(self) -> list[Path]:
        owner: Any = self.array
        while isinstance(owner, np.ndarray) and not isinstance(owner, np.memmap):
            owner = owner.base
        return [Path(owner.filename)] if getattr(owner, "filename", None) else []

    def __str__(self) -> str:
        return "an array"


def open_reader(description: Description, read: Callable[[int, int], NDArray[Any]]) -> Handle:
    """A plait_recording that gets its frames from `read`, on a thread of the library's."""

    def on_read(context: object, wanted: Range, address: int) -> None:
        frames = np.ascontiguousarray(read(wanted.start, wanted.stop), description.dtype)
        shape = (wanted.stop - wanted.start, len(description.channels))
        if frames.shape != shape:
            raise DataError(f"the input gave an array of shape {frames.shape}, not {shape}")
        memmove(address, frames.ctypes.data, frames.nbytes)

    reader = Reader(read=ReadCallback(shielded(on_read)))
    handle = _from_reader(make_description(description), reader)
    handle.borrowed = reader
    return handle


def streams(path: StrPath) -> list[str]:
    """The names of the recordings in a file or a folder, such as a probe's two bands."""
    catalog = run(lambda: _create_catalog(encode(path)))
    return [_name_stream(catalog, index).decode() for index in range(_count_streams(catalog))]
