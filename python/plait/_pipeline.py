"""An immutable list of stages, and reading one from a spec."""

import json
from collections.abc import Mapping
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._description import dtype_of_number
from ._native import Handle, Struct, constructor, encode, fallible, function, json_maker, releaser
from ._source import StrPath

release_pipeline = releaser("plait_pipeline_release")
_create = constructor("plait_pipeline_create", release_pipeline)
copy_pipeline = constructor("plait_pipeline_copy", release_pipeline, c_void_p)
_from_json = constructor("plait_pipeline_from_json", release_pipeline, c_char_p)
_to_json = json_maker("plait_pipeline_to_json", c_void_p)
_add = fallible("plait_pipeline_add", c_void_p, c_char_p)
_add_preset = fallible("plait_pipeline_add_preset", c_void_p, c_char_p)
_set_array = fallible(
    "plait_pipeline_set_array", c_void_p, c_char_p, POINTER(c_double), c_int64, c_int64
)


class Pipeline:
    def __init__(self, handle: Handle | None = None, labels: tuple[str, ...] = ()) -> None:
        self.handle = handle or _create()
        self.labels = labels  # a short text for each stage, for repr()

    @staticmethod
    def from_json(spec: str) -> "Pipeline":
        return Pipeline(_from_json(spec.encode()))

    def add(
        self, text: str, arrays: Mapping[str, NDArray[np.float64]] = {}, label: str = ""
    ) -> "Pipeline":
        """Returns a copy with one more stage, in command-line syntax. `arrays` are 2-D and
        contiguous.
        """
        longer = copy_pipeline(self.handle)
        _add(longer, encode(text))
        for name, array in arrays.items():
            _set_array(longer, encode(name), array.ctypes.data_as(POINTER(c_double)), *array.shape)
        return Pipeline(longer, (*self.labels, label or text))

    def add_preset(self, name: str) -> "Pipeline":
        longer = copy_pipeline(self.handle)
        _add_preset(longer, encode(name))
        return Pipeline(longer, (*self.labels, f"preset {name}"))

    def extend(self, other: "Pipeline") -> "Pipeline":
        spec = self.to_spec()
        spec["stages"] += other.to_spec()["stages"]
        return _unpickle(json.dumps(spec), (*self.labels, *other.names()))

    def to_spec(self) -> dict[str, Any]:
        return dict(json.loads(_to_json(self.handle)))

    def names(self) -> list[str]:
        return [stage["stage"] for stage in self.to_spec()["stages"]]

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (_to_json(self.handle), self.labels)


def _unpickle(spec: str, labels: tuple[str, ...]) -> Pipeline:
    return Pipeline(_from_json(spec.encode()), labels)


_INPUT_FIELDS = ("raw", "stream", "probe", "channels", "start", "stop", "unit", "kind", "bad")


class SpecInput(Struct):
    _fields_ = tuple((name, c_char_p) for name in _INPUT_FIELDS)


class SpecOutput(Struct):
    _fields_ = (("path", c_char_p), ("pipeline", c_void_p), ("dtype", c_int))


_release_spec = releaser("plait_spec_release")
_parse_spec = constructor("plait_spec_parse", _release_spec, c_char_p)
_load_spec = constructor("plait_spec_load", _release_spec, c_char_p)
_get_input = function("plait_spec_get_input", POINTER(SpecInput), c_void_p)
_get_output = function("plait_spec_get_output", POINTER(SpecOutput), c_void_p, c_size_t)


def read_spec(given: Mapping[str, Any] | StrPath) -> tuple[Pipeline, str | None]:
    """Returns a spec's stages and dtype. A spec with an input or outputs is refused."""
    if isinstance(given, Mapping):
        spec = _parse_spec(json.dumps(dict(given)).encode())
    else:
        spec = _load_spec(encode(given))
    input, output = _get_input(spec).contents, _get_output(spec, 0).contents
    if any(getattr(input, name) is not None for name in _INPUT_FIELDS):
        raise ValueError("the spec has an `input`: give that to plait.open instead")
    if output.path is not None or _get_output(spec, 1):
        raise ValueError("the spec has `outputs`: give those to plait.save instead")
    dtype = dtype_of_number(output.dtype) if output.dtype else None
    return Pipeline(copy_pipeline(output.pipeline)), dtype
