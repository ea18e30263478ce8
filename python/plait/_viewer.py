"""The viewer: a recording before and after its stages, in a browser."""

import atexit
import json
import os
import threading
import webbrowser
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from typing import Any, Self

from ._device import open_device, suggest_device
from ._native import Struct, constructor, encode, function, releaser
from ._pipeline import Pipeline
from ._plan import Options, list_lines
from ._source import Source


class ViewerOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("device", c_void_p),
        ("memory", c_int64),
        ("port", c_int),
        ("title", c_char_p),
        ("fixed", c_void_p),
        ("stages", POINTER(c_char_p)),
        ("command", POINTER(c_char_p)),
    )


_start = constructor(
    "plait_viewer_start", releaser("plait_viewer_release"), c_void_p, POINTER(ViewerOptions)
)
_address = function("plait_viewer_address", c_char_p, c_void_p)
_single_use_address = function("plait_viewer_single_use_address", c_char_p, c_void_p)


def _spell(stage: dict[str, Any]) -> str | None:
    """The shortest text that gives exactly this stage of a spec, or None if it holds an array."""

    def write(settings: dict[str, Any]) -> str:
        items = ",".join(f"{key}={value}" for key, value in settings.items())
        return f"{stage['stage']}:{items}" if items else str(stage["stage"])

    def is_same(settings: dict[str, Any]) -> bool:
        try:
            return bool(Pipeline().add(write(settings)).to_spec()["stages"] == [stage])
        except ValueError:
            return False

    kept = {key: value for key, value in stage.items() if key not in ("stage", "arithmetic")}
    if any(isinstance(value, list | dict) for value in kept.values()) or not is_same(kept):
        return None
    for key in list(kept):
        if is_same(fewer := {name: value for name, value in kept.items() if name != key}):
            kept = fewer
    return write(kept)


def _split(pipeline: Pipeline) -> tuple[Pipeline | None, list[str]]:
    """The stages up to the last one that has no text, and the texts of the rest."""
    spec = pipeline.to_spec()
    texts: list[str] = []
    while spec["stages"] and (text := _spell(spec["stages"][-1])):
        texts.insert(0, text)
        spec["stages"].pop()
    return Pipeline.from_json(json.dumps(spec)) if spec["stages"] else None, texts


class Viewer:
    """Serves a recording's page until it is closed or Python exits. `Recording.view` makes one."""

    address: str  # whoever has it can read the recording

    def __init__(
        self, source: Source, pipeline: Pipeline, options: Options, port: int, open_browser: bool
    ) -> None:
        fixed, stages = _split(pipeline)
        name = suggest_device(options.device, options.threads, lambda: 0.0)
        device = open_device(name, options.threads)
        settings = ViewerOptions(
            device=device._as_parameter_,
            memory=options.memory,
            port=port,
            title=encode(str(source.recipe)),
            fixed=fixed and fixed.handle._as_parameter_,
            stages=list_lines(stages),
        )
        self._handle = _start(source.handle(), settings)
        self._handle.borrowed = source.handle()
        self._closed = threading.Event()
        self.address = _address(self._handle).decode()
        atexit.register(self.close)
        if open_browser and (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            webbrowser.open(_single_use_address(self._handle).decode())

    def wait(self) -> None:
        """Blocks until another thread closes it, or until Ctrl-C. A script ends with this."""
        self._closed.wait()

    def close(self) -> None:
        """Stops serving."""
        atexit.unregister(self.close)
        self._handle.close()
        self._closed.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<plait.Viewer at {self.address}>"
