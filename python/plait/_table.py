"""The library's table of stages, as the signatures and help of methods.

A wheel also gets them as a stub, for type checkers.
"""

import keyword
import numbers
import operator
import os
import textwrap
from collections.abc import Callable, Iterable, Iterator
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t
from dataclasses import dataclass
from enum import Enum
from inspect import Parameter, Signature
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from ._native import Struct, function
from ._pipeline import Pipeline

Channels = str | int | Iterable[str | int]


class Stage(Struct):
    _fields_ = (("name", c_char_p), ("help", c_char_p), ("example", c_char_p))


class StageParameter(Struct):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_int),
        ("required", c_bool),
        ("default_value", c_char_p),
        ("choices", POINTER(c_char_p)),
        ("help", c_char_p),
        ("positional", c_bool),
    )


_get_stage = function("plait_stage_get", POINTER(Stage), c_size_t)
_get_parameter = function(
    "plait_stage_get_parameter", POINTER(StageParameter), POINTER(Stage), c_size_t
)


class Takes(Enum):
    """plait_parameter_type"""

    POSITIVE = 0
    COUNT = 1
    CHOICE = 2
    ARRAY = 3
    REAL = 4
    CHANNELS = 5
    DURATION = 6


class _Annotation(str):
    """Shown in a signature without quotes."""

    __repr__ = str.__str__


def _to_identifier(name: str) -> str:
    return name.replace("-", "_") + "_" * keyword.iskeyword(name)


def _up_to_null(get: Callable[[int], Any]) -> Iterator[Any]:
    return takewhile(bool, map(get, count()))


def _check_word(word: str, forbidden: str) -> str:
    if not isinstance(word, str):
        raise TypeError(f"{word!r} is not a string")
    if any(mark in word for mark in forbidden):
        raise ValueError(f"{word!r} cannot be given, as it has {' or '.join(map(repr, forbidden))}")
    return word


def _quote(word: str) -> str:
    """Quotes a word that would otherwise be parsed as a number or as several values."""
    if word.isdigit() or "," in word or "=" in word:
        return '"' + _check_word(word, '"') + '"'
    return word


def format_channels(channels: Channels) -> str:
    """Text such as "0-63,SY0" as it is, or else indices and names joined into such text."""
    if isinstance(channels, str):
        return channels
    items = list(channels) if isinstance(channels, Iterable) else [channels]
    if any(isinstance(item, bool | np.bool_) for item in items):
        raise TypeError("channels are indices or names: for a mask, give np.flatnonzero(mask)")
    return ",".join(
        _quote(item) if isinstance(item, str) else str(operator.index(item)) for item in items
    )


@dataclass(frozen=True)
class Setting:
    """A parameter of a stage."""

    name: str
    takes: Takes
    required: bool
    default: str | None
    choices: tuple[str, ...]
    help: str
    positional: bool

    def annotate(self) -> _Annotation:
        text = {
            Takes.COUNT: "int",
            Takes.DURATION: "float | str",
            Takes.CHOICE: f"Literal{list(self.choices)}",
            Takes.ARRAY: "ArrayLike | PathLike[str]",
            Takes.CHANNELS: "str | int | Iterable[str | int]",
        }.get(self.takes, "float")
        optional = not self.required and self.default is None
        return _Annotation(f"{text} | None" if optional else text)

    def to_parameter(self) -> Parameter:
        name, annotation = _to_identifier(self.name), self.annotate()
        if self.required:
            return Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=annotation)
        kind = {Takes.COUNT: int, Takes.POSITIVE: float, Takes.REAL: float}.get(self.takes, str)
        default = None if self.default is None else kind(self.default)
        place = Parameter.POSITIONAL_OR_KEYWORD if self.positional else Parameter.KEYWORD_ONLY
        return Parameter(name, place, default=default, annotation=annotation)

    def format(self, value: Any) -> str:
        """Formats a value in command-line syntax. An array must be a path here."""
        if self.takes is Takes.CHANNELS:
            return _check_word(value, "=") if isinstance(value, str) else format_channels(value)
        if self.takes is Takes.ARRAY:
            return _quote(os.fspath(value))
        if self.takes is Takes.CHOICE or (self.takes is Takes.DURATION and isinstance(value, str)):
            return _check_word(value, ",=")
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise TypeError(f"{self.name} must be a number, not {value!r}")
        return repr(float(value)).removesuffix(".0")


@dataclass(frozen=True)
class Row:
    """One stage of the library's table."""

    name: str
    help: str
    settings: tuple[Setting, ...]

    @property
    def identifier(self) -> str:
        return _to_identifier(self.name)

    def signature(self) -> Signature:
        parameters = [setting.to_parameter() for setting in self.settings]
        receiver = Parameter("self", Parameter.POSITIONAL_ONLY)
        return Signature([receiver, *parameters], return_annotation=_Annotation("Self"))

    def document(self) -> str:
        lines = [f"\n{_to_identifier(each.name)}: {each.help}" for each in self.settings]
        return f"{self.help}.\n{''.join(lines)}".strip()

    def add_to(self, pipeline: Pipeline, arguments: dict[str, Any]) -> Pipeline:
        texts, labels, arrays = [self.name], [self.name], {}
        for setting in self.settings:
            value = arguments.get(_to_identifier(setting.name))
            if value is None:
                continue
            if setting.name == "events" and isinstance(value, np.ndarray) and value.dtype.names:
                timed = "seconds" in value.dtype.names
                if "duration" in value.dtype.names and arguments.get("durations") is None:
                    arguments = arguments | {"durations": value["duration"]}
                value = value["seconds" if timed else "sample"]
                arguments = arguments | {"unit": "seconds" if timed else "samples"}
            if setting.takes is Takes.ARRAY and not isinstance(value, str | os.PathLike):
                array = np.asarray(value).astype(np.float64, order="C", casting="same_kind")
                if array.ndim > 2:
                    raise ValueError(f"{self.name}: {setting.name} has more than two dimensions")
                arrays[setting.name] = np.atleast_2d(array)
                labels.append(f"{setting.name}=<{'x'.join(map(str, array.shape))}>")
            else:
                texts.append(f"{setting.name}={setting.format(value)}")
                labels.append(texts[-1])
        return pipeline.add(",".join(texts), arrays, ",".join(labels).replace(",", ":", 1))


def _read_setting(found: StageParameter) -> Setting:
    choices = _up_to_null(lambda index: found.choices and found.choices[index])
    return Setting(
        name=found.name.decode(),
        takes=Takes(found.type),
        required=found.required,
        default=found.default_value and found.default_value.decode(),
        choices=tuple(choice.decode() for choice in choices),
        help=found.help.decode(),
        positional=found.positional,
    )


def _read_row(stage: Any) -> Row:
    parameters = _up_to_null(lambda index: _get_parameter(stage, index))
    settings = tuple(_read_setting(parameter.contents) for parameter in parameters)
    return Row(stage.contents.name.decode(), stage.contents.help.decode(), settings)


ROWS = [_read_row(stage) for stage in _up_to_null(_get_stage)]

_STUB = """\
from collections.abc import Iterable
from os import PathLike
from typing import Literal, Self

from numpy.typing import ArrayLike

from ._pipeline import Pipeline

class Stages:
    _pipeline: Pipeline
    def _with_pipeline(self, pipeline: Pipeline) -> Self: ...
"""


def write_stub(path: str) -> None:
    methods = [
        f'def {row.identifier}{row.signature()}:\n    r"""{row.document()}\n"""\n' for row in ROWS
    ]
    Path(path).write_text(_STUB + textwrap.indent("".join(methods), "    "))
