"""The binding itself: declarations, errors, devices and pins."""

import ctypes
import dataclasses
import importlib
import pkgutil
import re
import subprocess
import threading

import pytest

import plait
from plait import _device, _errors, _native, _task

from .conftest import ROOT

# Says how a C type is passed, as `code` does for ctypes.
PRELUDE = """
#include <plait/signal.h>
#include <cstddef>
#include <type_traits>
template <class T> constexpr long code() {
    if constexpr (std::is_void_v<T>) return 0;
    else return 8 * sizeof(T) + (std::is_pointer_v<T> ? 1 : std::is_floating_point_v<T> ? 2
                                 : std::is_class_v<T> || std::is_array_v<T> ? 3 : 4);
}
template <long...> struct codes {};
template <class R, class... P> codes<code<R>(), code<P>()...> of(R (*)(P...));
template <class R, class... P> codes<code<R>(), code<P>()...> of(R (*)(P..., ...));
"""


def code(ctype):
    if ctype is None:
        return 0
    pointers = (ctypes._Pointer, ctypes._CFuncPtr, ctypes.c_void_p, ctypes.c_char_p)
    kinds = [pointers, (ctypes.c_float, ctypes.c_double), (ctypes.Structure, ctypes.Array), object]
    return 8 * ctypes.sizeof(ctype) + 1 + [issubclass(ctype, kind) for kind in kinds].index(True)


def claim_signature(pointer, result, parameters):
    codes = ", ".join(str(code(each)) for each in [result, *parameters])
    return f"std::is_same_v<decltype(of({pointer})), codes<{codes}>>"


def claims():
    for name, function in _native.declared.items():
        yield claim_signature(name, function.restype, function.argtypes)
    for struct in _native.Struct.__subclasses__():
        usual = "plait" + re.sub("([A-Z])", r"_\1", struct.__name__).lower()
        name = getattr(struct, "c_name", usual)
        for field, ctype in struct._fields_:
            yield f"offsetof({name}, {field}) == {getattr(struct, field).offset}"
            yield f"code<decltype({name}::{field})>() == {code(ctype)}"
            if issubclass(ctype, ctypes._CFuncPtr):
                yield claim_signature(f"{name}().{field}", ctype._restype_, ctype._argtypes_)


def test_declarations_match_the_headers():
    for module in pkgutil.walk_packages(plait.__path__, "plait."):
        importlib.import_module(module.name)
    source = PRELUDE + "".join(f"static_assert({claim});\n" for claim in claims())
    assert "plait_device_open" in source and "plait_observer" in source
    compiler = ["c++", "-std=c++17", "-fsyntax-only", "-I", ROOT / "include", "-x", "c++", "-"]
    done = subprocess.run(compiler, input=source, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_each_status_has_an_exception():
    header = (ROOT / "include/plait/status.h").read_text()
    assert {*map(int, re.findall(r"PLAIT_ERROR_\w+ = (\d+)", header))} == {*_errors.EXCEPTIONS}


def test_version_and_devices_are_the_commands(command):
    assert plait.__version__ in command("--version").stdout
    ours = [dataclasses.asdict(device) | {"memory": 0} for device in plait.devices()]
    assert ours == [device | {"memory": 0} for device in command.json("devices")]


def test_a_wrong_device_is_an_ordinary_exception():
    with pytest.raises(ValueError, match="quantum"):
        _device.open_device("quantum")
    with pytest.raises(plait.DeviceError, match="cuda:99"):
        _device.open_device("cuda:99")


def test_importing_loads_no_driver_and_no_optional_package(script):
    printed = script(
        """
        import sys, plait
        def loaded(): return "driver-mock" in open("/proc/self/maps").read()
        print(loaded(), {"scipy", "dask", "spikeinterface"} & set(sys.modules))
        plait.devices()
        print(loaded())
        """,
        "cuda-mock",
    )
    assert printed.split() == ["False", "set()", "True"]


def test_pins_nest_and_belong_to_their_thread():
    seen = []
    with pytest.raises(KeyError), plait.pinned():
        with plait.pinned():
            other = threading.Thread(target=lambda: seen.append(plait.is_pinned()))
            other.start()
            other.join()
        seen += [plait.is_pinned(), _task.run(plait.is_pinned)]
        raise KeyError
    assert [*seen, plait.is_pinned()] == [False, True, True, False]
