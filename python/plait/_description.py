"""A recording's metadata as Python values, converted to and from plait_description."""

import json
import math
from collections.abc import Iterable
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p, sizeof
from dataclasses import dataclass
from fractions import Fraction as Exact
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import DTypeLike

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

MOST_CHANNELS = 65536
Kind = Literal["signal", "aux", "digital"]  # in the order of plait_channel_kind


@dataclass(frozen=True)
class Channel:
    """One column of a recording. Its physical value is sample x gain + offset."""

    name: str
    kind: Kind = "signal"  # aux is filtered but never mixed; digital is never changed
    gain: float = 1.0
    offset: float = 0.0
    unit: str = ""
    shift: float = 0.0  # how late it is sampled within its frame, in samples
    x: float | None = None  # micrometres
    y: float | None = None
    shank: int = 0
    used: bool = True  # false for a reference site, which stays out of spatial stages
    full_scale: tuple[float, float] | None = None  # the recorder's limits, in the unit


@dataclass(frozen=True)
class Segment:
    """Frames that were recorded without a gap. Nothing is filtered across one."""

    start: int
    stop: int
    first_sample: int  # the recorder's own number for the first of them
    remainder: Exact = Exact(0)  # it starts exactly at first_sample + remainder, in samples
    is_fill: bool = False  # not recorded: it fills a gap, in a file whose format cannot hold one


@dataclass(frozen=True)
class Description:
    rate: Exact
    dtype: str
    channels: tuple[Channel, ...]
    segments: tuple[Segment, ...]
    may_be_shifted: bool = False
    is_filtered: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.segments[-1].stop, len(self.channels)


class Range(Struct):
    _fields_ = (("start", c_int64), ("stop", c_int64))


class Fraction(Struct):
    _fields_ = (("numerator", c_int64), ("denominator", c_int64))


class ChannelFacts(Struct):
    c_name = "plait_channel"
    _fields_ = (
        ("name", c_char_p),
        ("kind", c_int),
        ("gain", c_double),
        ("offset", c_double),
        ("unit", c_char_p),
        ("shift", c_double),
        ("x", c_double),
        ("y", c_double),
        ("shank", c_int),
        ("used", c_bool),
        ("full_scale", c_double * 2),
    )


_parse_dtype = fallible("plait_dtype_parse", c_char_p, POINTER(c_int))
_name_dtype = function("plait_dtype_name", c_char_p, c_int)
_size_dtype = function("plait_dtype_size", c_size_t, c_int)
_parse_fraction = fallible("plait_fraction_parse", c_char_p, POINTER(Fraction))
_release = releaser("plait_description_release")
_create = constructor("plait_description_create", _release, c_int, c_int64, Fraction, c_int)
_set_channel = fallible(
    "plait_description_set_channel_sized", c_void_p, c_int, POINTER(ChannelFacts), c_size_t
)
_start_segment = fallible("plait_description_start_segment", c_void_p, c_int64, c_int64)
_set_fill = fallible("plait_description_set_fill", c_void_p, c_int64, c_bool)
_set_remainder = fallible("plait_description_set_remainder", c_void_p, c_int64, Fraction)
_set_may_be_shifted = function("plait_description_set_may_be_shifted", None, c_void_p, c_bool)
_set_is_filtered = function("plait_description_set_is_filtered", None, c_void_p, c_bool)
_kind_from_name = function("plait_channel_kind_from_name", c_int, c_char_p)
_to_json = json_maker("plait_description_to_json", c_void_p)


def dtype_name(dtype: DTypeLike) -> str:
    """The name of a type that the library knows. NumPy has all but "int24"."""
    if isinstance(dtype, str) and dtype == "int24":
        return dtype
    found = np.dtype(dtype)
    name = found.name if found.isnative else found.str
    dtype_number(name)
    return name


def dtype_number(name: str) -> int:
    number = c_int()
    _parse_dtype(encode(name), number)
    return number.value


def dtype_of_number(number: int) -> str:
    return str(_name_dtype(number).decode())


def dtype_size(name: str) -> int:
    return int(_size_dtype(dtype_number(name)))


def to_fraction(number: float | Exact | str) -> Fraction:
    """Converts a float by its printed decimals, so that 30000.12 is exactly 3000012/100."""
    fraction = Fraction()
    _parse_fraction(encode(str(number)), fraction)
    return fraction


def exact_rate(rate: float | Exact | str) -> Exact:
    fraction = to_fraction(rate)
    return Exact(fraction.numerator, fraction.denominator)


def read_description(address: int) -> Description:
    facts = json.loads(_to_json(address))
    return Description(
        rate=Exact(facts["exact_rate"]),
        dtype=facts["dtype"],
        channels=tuple(_read_channel(channel) for channel in facts["channel_info"]),
        segments=tuple(_read_segment(segment) for segment in facts["segments"]),
        may_be_shifted=facts["may_be_shifted"],
        is_filtered=facts.get("is_filtered", False),
    )


def _read_segment(facts: dict[str, Any]) -> Segment:
    start, remainder = facts["start"], Exact(facts.get("remainder", 0))
    stop, is_fill = start + facts["samples"], facts.get("is_fill", False)
    return Segment(start, stop, facts["first_sample"], remainder, is_fill)


def _read_channel(facts: dict[str, Any]) -> Channel:
    """Forces floats: JSON writes 1.0 as 1, and NumPy would then make an integer array."""
    reals = [name for name in ("gain", "offset", "shift", "x", "y") if facts[name] is not None]
    facts = facts | {name: float(facts[name]) for name in reals}
    scale = facts.get("full_scale")
    facts["full_scale"] = (float(scale[0]), float(scale[1])) if scale else None
    return Channel(**{name: facts[name] for name in Channel.__dataclass_fields__})


def _channel_facts(channel: Channel) -> ChannelFacts:
    if channel.kind not in get_args(Kind):
        raise ValueError(f"a channel's kind is one of {get_args(Kind)}, not {channel.kind!r}")
    converted = {
        "name": encode(channel.name),
        "kind": get_args(Kind).index(channel.kind),
        "unit": encode(channel.unit),
        "shank": check_count("shank", channel.shank, 0, 2**31),
        "x": math.nan if channel.x is None else channel.x,
        "y": math.nan if channel.y is None else channel.y,
        "full_scale": tuple(channel.full_scale or (0, 0)),
    }
    return ChannelFacts(**vars(channel) | converted)


def make_description(description: Description) -> Handle:
    frames, channels = description.shape
    made = _create(channels, frames, to_fraction(description.rate), dtype_number(description.dtype))
    for index, channel in enumerate(description.channels):
        _set_channel(made, index, _channel_facts(channel), sizeof(ChannelFacts))
    for segment in description.segments:
        if segment.start < segment.stop:
            _start_segment(made, segment.start, segment.first_sample)
            _set_remainder(made, segment.start, to_fraction(segment.remainder))
            _set_fill(made, segment.start, segment.is_fill)
    _set_may_be_shifted(made, description.may_be_shifted)
    _set_is_filtered(made, description.is_filtered)
    return made


def find_kinds(names: Iterable[Any]) -> list[str]:
    """Guesses each channel's kind from its name."""
    return [get_args(Kind)[_kind_from_name(encode(str(name)))] for name in names]


def make_channels(count: int, **facts: Any) -> tuple[Channel, ...]:
    """Builds channels. Each field is None, one value for all, or one for each channel."""
    columns = {"name": [str(index) for index in range(count)]}
    for key, values in facts.items():
        if np.shape(values) not in [(), (count,)]:
            raise ValueError(f"{key} has shape {np.shape(values)}, but there are {count} channels")
        if values is not None:
            columns[key] = np.broadcast_to(values, count).tolist()
    columns["name"] = [str(name) for name in columns["name"]]
    if "kind" not in columns:
        columns["kind"] = find_kinds(columns["name"])
    rows: list[dict[str, Any]] = [{key: columns[key][i] for key in columns} for i in range(count)]
    return tuple(Channel(**row) for row in rows)


def describe_frames(
    shape: tuple[int, ...], dtype: str, rate: float | Exact, **facts: Any
) -> Description:
    """Describes an array of frames x channels, or a 1-D array as one channel."""
    if len(shape) not in (1, 2) or 0 in shape:
        raise ValueError(f"an array of shape {shape} is not frames x channels")
    frames, channels = (*shape, 1)[:2]
    if channels > MOST_CHANNELS:
        raise ValueError(f"{channels} channels are too many: time runs along the first axis")
    segments = (Segment(0, frames, 0),)
    return Description(exact_rate(rate), dtype, make_channels(channels, **facts), segments)
