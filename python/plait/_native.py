"""The C libraries, and the means to declare what is in them.

Each module declares the functions and structs that it uses, and the tests compile every declaration
against the headers. ctypes releases the GIL during each call.
"""

import ctypes
import operator
import os
from collections.abc import Callable
from ctypes import POINTER, byref, c_char_p, c_int, c_void_p
from pathlib import Path
from typing import Any, Generic, TypeVar

from ._errors import EXCEPTIONS

T = TypeVar("T")


def _load() -> ctypes.CDLL:
    """A wheel has its own libraries. A checkout uses those of PLAIT_BUILD, or else of build/."""
    package = Path(__file__).resolve().parent
    folder = package / "lib"
    if not folder.is_dir():
        folder = Path(os.environ.get("PLAIT_BUILD", package.parents[1] / "build"))
    try:
        return ctypes.CDLL(str(folder.resolve() / "libplait-signal.so"))
    except OSError as error:
        raise ImportError(f"{error}: install Plait with pip, or run `make` first") from None


_library = _load()  # which also finds the functions of libplait
declared: dict[str, Any] = {}


def function(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    """Binds a C function that cannot fail."""
    found = declared[name] = _library[name]
    found.restype, found.argtypes = result, parameters
    return found


_last_error = function("plait_last_error", c_char_p)


def fallible(name: str, *parameters: Any) -> Callable[..., None]:
    """Binds a C function that returns a plait_status, and raises an exception if it fails."""
    call = function(name, c_int, *parameters)

    def checked(*arguments: Any) -> None:
        if status := call(*arguments):
            raise EXCEPTIONS.get(status, RuntimeError)(_last_error().decode(errors="replace"))

    return checked


class Handle:
    """Owns an object of the library, and stands for its address in calls.

    It also keeps alive what was put in `borrowed`. The child of a fork releases nothing that it
    inherited, since another thread of its parent may have been using that.
    """

    def __init__(self, release: Callable[..., Any]) -> None:
        self._as_parameter_ = c_void_p()
        self._release = release
        self._process = os.getpid()
        self.borrowed: object = None

    def close(self, getpid: Callable[[], int] = os.getpid) -> None:  # `os` may be gone at exit
        if self._process == getpid():
            self._release(self)
        self._as_parameter_.value = None

    __del__ = close


def releaser(name: str) -> Callable[..., Any]:
    return function(name, None, c_void_p)


def constructor(name: str, release: Callable[..., Any], *parameters: Any) -> Callable[..., Handle]:
    """Binds a C constructor. Omit its last parameter, which receives the new object."""
    call = fallible(name, *parameters, POINTER(c_void_p))

    def construct(*arguments: Any) -> Handle:
        handle = Handle(release)
        call(*arguments, byref(handle._as_parameter_))
        return handle

    return construct


_release_json = releaser("plait_json_release")


def json_maker(name: str, *parameters: Any) -> Callable[..., str]:
    """Binds a C function that makes JSON text. Omit its last parameter, which receives that."""
    construct = constructor(name, _release_json, *parameters)

    def make(*arguments: Any) -> str:
        text = construct(*arguments)
        return ctypes.string_at(text._as_parameter_).decode()

    return make


class Struct(ctypes.Structure):
    """Mirrors a C struct, or its leading fields, and sets its `size`.

    The class FooBar mirrors plait_foo_bar, unless it has a `c_name`.
    """

    def __init__(self, *values: Any, **named: Any) -> None:
        super().__init__(*values, **named)
        if self._fields_[0][0] == "size":
            self.size = ctypes.sizeof(self)


def encode(text: str | os.PathLike[str]) -> bytes:
    """Encodes text or a path for C. A NUL is refused, since it would cut the string short."""
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} has a NUL character")
    return encoded


def check_count(name: str, count: int, least: int, limit: int = 2**63) -> int:
    """Checks least <= count < limit, because ctypes silently wraps a number that is too large."""
    if not least <= operator.index(count) < limit:
        raise ValueError(f"{name} must be from {least} to {limit - 1}, not {count}")
    return int(count)


class PerProcess(Generic[T]):
    """A value that no other process inherits, whether by a fork or by a pickle."""

    def __init__(self) -> None:
        self._values: dict[int, T] = {}

    def get(self, make: Callable[[], T]) -> T:
        """This process's value. Racing threads may each call `make`, but get the same result."""
        process = os.getpid()
        if process not in self._values:
            self._values.setdefault(process, make())
        return self._values[process]

    def __reduce__(self) -> tuple[Any, ...]:
        return PerProcess, ()


version: str = function("plait_version", c_char_p)().decode()
