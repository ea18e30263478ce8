"""Reading a spec."""

import json
from collections.abc import Mapping
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_void_p
from typing import Any

from ._description import dtype_of_number
from ._native import Struct, constructor, encode, function, releaser
from ._pipeline import Pipeline, copy_pipeline
from ._source import StrPath

_INPUT_FIELDS = ("raw", "stream", "probe", "channels", "start", "stop", "unit", "kind", "bad")


class SpecInput(Struct):
    _fields_ = tuple((name, c_char_p) for name in _INPUT_FIELDS)


class SpecOutput(Struct):
    _fields_ = (("path", c_char_p), ("pipeline", c_void_p), ("dtype", c_int))


_release = releaser("plait_spec_release")
_parse = constructor("plait_spec_parse", _release, c_char_p)
_load = constructor("plait_spec_load", _release, c_char_p)
_get_input = function("plait_spec_get_input", POINTER(SpecInput), c_void_p)
_get_output = function("plait_spec_get_output", POINTER(SpecOutput), c_void_p, c_size_t)


def read_spec(given: Mapping[str, Any] | StrPath) -> tuple[Pipeline, str | None]:
    """Returns a spec's stages and dtype. A spec with an input or outputs is refused."""
    if isinstance(given, Mapping):
        spec = _parse(json.dumps(dict(given)).encode())
    else:
        spec = _load(encode(given))
    input, output = _get_input(spec).contents, _get_output(spec, 0).contents
    if any(getattr(input, name) is not None for name in _INPUT_FIELDS):
        raise ValueError("the spec has an `input`: give that to plait.open instead")
    if output.path is not None or _get_output(spec, 1):
        raise ValueError("the spec has `outputs`: give those to plait.save instead")
    dtype = dtype_of_number(output.dtype) if output.dtype else None
    return Pipeline(copy_pipeline(output.pipeline)), dtype
