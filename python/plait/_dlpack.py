"""Exchanging arrays by DLPack. All deleters are in C, so any thread may call one at any time."""

import ctypes
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_int32, c_ssize_t, c_uint64, c_void_p, py_object
from typing import Any, NamedTuple

from ._device import open_device
from ._native import Handle, Struct, constructor, fallible, function, releaser
from ._shape import default_stream

# Plait's target for each DLPack device type. Page-locked memory counts as the CPU's, and managed
# memory as the GPU's.
_TARGETS = {
    1: "cpu",
    2: "cuda",
    3: "cpu",
    4: "opencl",
    10: "hip",
    11: "cpu",
    13: "cuda",
    15: "webgpu",
}
_FLAGS_OFFSET, _IS_COPIED = 24, 2  # in a versioned tensor


class DlpackDevice(Struct):
    _fields_ = (("type", c_int32), ("id", c_int32))


class _Form(NamedTuple):
    name: bytes
    used_name: bytes
    export_array: Callable[..., None]
    import_array: Callable[..., Handle]


def _python(name: str, result: Any, *parameters: Any) -> Any:
    """Binds a function of Python's C API. ctypes.pythonapi would share argtypes with other
    packages.
    """
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


_make_capsule = _python("PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)
_has_name = _python("PyCapsule_IsValid", c_int, py_object, c_char_p)
_get_tensor = _python("PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
_rename = _python("PyCapsule_SetName", c_int, py_object, c_char_p)
_keep_for_good = _python("Py_IncRef", None, py_object)

release_array = releaser("plait_array_release")
_destructor: Any = releaser("plait_private_release_capsule")
_device_of = function("plait_dlpack_device_of", DlpackDevice, c_void_p)
_native_stream = function("plait_stream_native", c_void_p, c_void_p)


def _declare(name: bytes, stem: str) -> _Form:
    form = _Form(
        name,
        b"used_" + name,
        fallible(f"plait_array_to_{stem}", c_void_p, c_ssize_t, POINTER(c_void_p)),
        constructor(f"plait_array_from_{stem}", release_array, c_void_p, c_void_p),
    )
    for text in form.name, form.used_name:  # a capsule does not copy its name, so never free it
        _keep_for_good(text)
    return form


_VERSIONED = _declare(b"dltensor_versioned", "dlpack")
_LEGACY = _declare(b"dltensor", "legacy_dlpack")


def number_device(device: int) -> tuple[int, int]:
    named = _device_of(device)
    return named.type, named.id


def name_device(device: tuple[int, int]) -> str:
    kind, index = map(int, device)
    if kind not in _TARGETS:
        raise BufferError(f"DLPack's device type {kind} is none of Plait's: move it to the CPU")
    return "cpu" if _TARGETS[kind] == "cpu" else f"{_TARGETS[kind]}:{index}"


def export_array(array: Handle, stream: int, versioned: bool, copied: bool) -> object:
    """Exports an array as a capsule, synchronised with the consumer's stream."""
    form, tensor = _VERSIONED if versioned else _LEGACY, c_void_p()
    try:
        form.export_array(array, stream, tensor)
    except NotImplementedError as error:
        raise BufferError(str(error)) from None
    if versioned and copied and tensor.value:
        c_uint64.from_address(tensor.value + _FLAGS_OFFSET).value |= _IS_COPIED
    return _make_capsule(tensor, form.name, _destructor)


def import_array(producer: Any) -> Handle:
    """Imports the producer's array without a copy, synchronised with the default stream."""
    if not hasattr(producer, "__dlpack_device__"):
        raise TypeError(f"a {type(producer).__name__} does not offer DLPack")
    device = open_device(name_device(producer.__dlpack_device__()))
    stream = _native_stream(default_stream(device))
    try:
        capsule = producer.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        capsule = producer.__dlpack__(stream=stream)
    form = _VERSIONED if _has_name(capsule, _VERSIONED.name) else _LEGACY
    tensor = _get_tensor(capsule, form.name)
    _rename(capsule, form.used_name)  # first, so that Ctrl-C cannot leave it with two owners
    try:
        return form.import_array(tensor, device)
    except Exception as error:
        _rename(capsule, form.name)
        if isinstance(error, NotImplementedError):
            raise BufferError(str(error)) from None
        raise
