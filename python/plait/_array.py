"""Arrays on a device, and the operations on them."""

import math
from collections.abc import Callable, Iterator, Sequence
from ctypes import (
    POINTER,
    Union,
    byref,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_void_p,
)
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _dlpack
from ._description import dtype_number, dtype_of_number
from ._device import Device, describe_device, open_device
from ._dlpack import release_array
from ._native import Handle, Struct, constructor, encode, fallible, function
from ._shape import Shape, ShapeLike, default_stream, to_integer, to_shape

DeviceLike = Device | str | None

_NOT_IN_NUMPY = ("bfloat16", "int24", "int128", "uint128")
_REDUCTIONS = ("sum", "mean", "min", "max", "argmin", "argmax")  # plait_reduction, from 1
_RESERVED = {"device", "dtype", "stream"}  # kept free for future options of `evaluate`
_ALL_AXES = -(2**31)
_MOST_EXPONENT = 64  # the largest power that is done by multiplying, which keeps the type


class _OperandValue(Union):
    _fields_ = (("array", c_void_p), ("integer", c_int64), ("parts", c_double * 2))


class Operand(Struct):
    _fields_ = (("name", c_char_p), ("kind", c_int), ("as", _OperandValue))


def _maker(name: str, *parameters: Any) -> Callable[..., Handle]:
    return constructor(f"plait_array_{name}", release_array, *parameters)


def _operation(name: str, *parameters: Any) -> Callable[..., "Array"]:
    """Wraps a C function that writes to `out`, or allocates its result if `out` is None."""
    call = fallible(f"plait_array_{name}", c_void_p, POINTER(c_void_p), *parameters)

    def operate(out: "Array | None", *arguments: Any) -> "Array":
        handle = Handle(release_array) if out is None else _check(out)._handle
        call(None, byref(handle._as_parameter_), *arguments)
        return Array(handle) if out is None else out

    return operate


_create = _maker("create", c_void_p, c_int, Shape)
_create_zeroed = _maker("create_zeroed", c_void_p, c_int, Shape)
_create_from = _maker("create_from", c_void_p, c_int, Shape, c_void_p)
_clone = _maker("clone", c_void_p)
_slice = _maker("slice", c_void_p, c_int64, c_int64)
_index = _maker("index", c_void_p, c_int64)
_reshape = _maker("reshape", c_void_p, Shape)
_evaluate = _operation("evaluate", c_char_p, POINTER(Operand), c_size_t)
_transpose = _operation("transpose", c_void_p, POINTER(c_int))
_reduce = _operation("reduce", c_int, c_void_p, c_int)
_matmul = _operation("matmul", c_void_p, c_void_p, c_void_p)
_convert = fallible("plait_array_convert", c_void_p, c_void_p, c_void_p)
_copy = fallible("plait_array_copy", c_void_p, c_void_p, c_void_p)
_read = fallible("plait_array_read", c_void_p, c_void_p, c_size_t)
_wait = fallible("plait_stream_wait", c_void_p)
_device_of = function("plait_array_device", c_void_p, c_void_p)
_dtype_of = function("plait_array_dtype", c_int, c_void_p)
_shape_of = function("plait_array_shape", Shape, c_void_p)
_bytes_of = function("plait_array_bytes", c_size_t, c_void_p)


def _number_dtype(dtype: DTypeLike) -> int:
    named = isinstance(dtype, str) and dtype in _NOT_IN_NUMPY
    return dtype_number(str(dtype) if named else np.dtype(dtype).name)


def _check(value: object) -> "Array":
    if not isinstance(value, Array):
        raise TypeError(f"a plait.Array is needed, not a {type(value).__name__}")
    return value


def _apply(expression: str, a: "Array", b: Any, out: "Array | None" = None) -> "Array":
    if expression == "a ** b" and type(b) is int and 0 <= b <= _MOST_EXPONENT:
        return evaluate(f"a ** {b}", a=a, out=out)
    return evaluate(expression, a=a, b=b, out=out)


def _unary(expression: str) -> Callable[["Array"], "Array"]:
    return lambda self: evaluate(expression, a=self)


def _binary(symbol: str, left: str = "a", right: str = "b") -> Callable[["Array", Any], "Array"]:
    def operate(self: "Array", other: Any) -> Any:
        if not isinstance(other, Array | np.ndarray | np.generic | int | float | complex):
            return NotImplemented
        return _apply(f"{left} {symbol} {right}", self, other)

    return operate


def _in_place(symbol: str) -> Callable[["Array", Any], "Array"]:
    return lambda self, other: _apply(f"a {symbol} b", self, other, self)


def _arithmetic(symbol: str) -> tuple[Callable[["Array", Any], "Array"], ...]:
    return _binary(symbol), _binary(symbol, "b", "a"), _in_place(symbol)


def _reduction(name: str) -> Callable[..., "Array"]:
    def reduce(
        self: "Array", axis: int | None = None, *, dtype: None = None, out: "Array | None" = None
    ) -> "Array":
        if dtype is not None:  # numpy.mean passes it
            raise NotImplementedError(f"{name} takes no dtype: use astype, or give `out`")
        along = _ALL_AXES if axis is None else to_integer(axis, 32)
        return _reduce(out, 1 + _REDUCTIONS.index(name), self._handle, along)

    reduce.__name__, reduce.__qualname__ = name, f"Array.{name}"
    reduce.__doc__ = f"NumPy's {name}, along an axis or of all the values."
    return reduce


class Array:
    """Values of one type on a device, in C's order. Work on them is queued, and stays in order.

    `plait.array`, `plait.empty`, `plait.zeros` and `plait.from_dlpack` make one. Its operators
    are NumPy's, and each makes one pass: `plait.evaluate` does a whole expression in one.
    """

    __array_priority__ = 100  # so that `ndarray + Array` calls Array.__radd__

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    @property
    def shape(self) -> tuple[int, ...]:
        shape = _shape_of(self._handle)
        return tuple(shape.extents[: shape.rank])

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return int(_bytes_of(self._handle))

    @property
    def dtype(self) -> np.dtype[Any] | str:
        """A NumPy dtype, or the name of a type that NumPy lacks, such as "bfloat16"."""
        name = dtype_of_number(_dtype_of(self._handle))
        return name if name in _NOT_IN_NUMPY else np.dtype(name)

    @property
    def device(self) -> Device:
        return describe_device(_device_of(self._handle))

    def __repr__(self) -> str:
        return f"<plait.Array {self.shape} of {self.dtype} on {self.device}>"

    def to(self, device: DeviceLike) -> "Array":
        """A copy on that device, such as "cuda"; or the array itself, if it is there."""
        target = open_device(device)
        if target._as_parameter_.value == _device_of(self._handle):
            return self
        moved = _create(target, _dtype_of(self._handle), _shape_of(self._handle))
        _copy(None, moved, self._handle)
        return Array(moved)

    def copy(self) -> "Array":
        return Array(_clone(self._handle))

    def astype(self, dtype: DTypeLike) -> "Array":
        """A copy in another type. Floats become integers by truncating and clamping."""
        converted = _create(_device_of(self._handle), _number_dtype(dtype), _shape_of(self._handle))
        _convert(None, converted, self._handle)
        return Array(converted)

    def numpy(self) -> NDArray[Any]:
        """A copy on the host. `numpy.from_dlpack` shares the memory of an array on the CPU."""
        if isinstance(self.dtype, str):
            raise TypeError(f"NumPy has no {self.dtype}: convert it with astype")
        values = np.empty(self.shape, self.dtype)
        _read(self._handle, values.ctypes, values.nbytes)
        return values

    def item(self) -> Any:
        """Its only value, as a Python number."""
        return (self.astype(np.float32) if isinstance(self.dtype, str) else self).numpy().item()

    def wait(self) -> None:
        """Blocks until the work that is queued on its device is done."""
        _wait(default_stream(_device_of(self._handle)))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("this always copies: numpy.from_dlpack shares memory")
        return np.asarray(self.numpy(), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        values = (self.astype(np.float32) if self.dtype == "bfloat16" else self).numpy()
        return partial(array, device=self.device.id), (values, self.dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.number_device(_device_of(self._handle))

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        exported = self
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            if copy is False:
                raise BufferError(f"an array on {self.device} reaches {dl_device} only as a copy")
            exported = self.to(_dlpack.name_device(dl_device))
        exported = self.copy() if copy and exported is self else exported
        if stream is None:  # CUDA's legacy default stream; elsewhere, this blocks
            stream = 1 if exported.device.target == "cuda" else 0
        versioned = max_version is not None and max_version[0] >= 1
        return _dlpack.export_array(
            exported._handle, to_integer(stream), versioned, exported is not self
        )

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array without axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator["Array"]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: int | slice) -> "Array":
        """A view of one position, or of consecutive ones, along the first axis."""
        step = key.step if isinstance(key, slice) else None
        if (
            type(key) is bool
            or not isinstance(key, int | np.integer | slice)
            or step not in (None, 1)
        ):
            raise IndexError(f"only an integer or a slice without a step will do, not {key!r}")
        if not isinstance(key, slice) and not -len(self) <= key < len(self):
            raise IndexError(f"an array of shape {self.shape} has no index {key}")
        rows = range(len(self))[key]
        if isinstance(rows, int):
            return Array(_index(self._handle, rows))
        return Array(_slice(self._handle, rows.start, rows.start + len(rows)))

    def __setitem__(self, key: int | slice, values: "Array | ArrayLike") -> None:
        """Broadcasts the values, and converts them as `astype` does."""
        view = self[key]
        given = (
            values if isinstance(values, Array) else np.asarray(values, _numpy_dtype(view.dtype))
        )
        _convert(None, view._handle, array(given, device=self.device)._handle)

    def reshape(self, *shape: ShapeLike) -> "Array":
        """A view, in which one extent may be -1."""
        extents: Any = shape[0] if len(shape) == 1 else shape
        return Array(_reshape(self._handle, to_shape(extents)))

    def transpose(self, *order: int | Sequence[int] | None) -> "Array":
        """A copy with its axes in that order; by default, reversed."""
        axes: Any = order[0] if len(order) == 1 and not np.isscalar(order[0]) else order or None
        if axes is None:
            return _transpose(None, self._handle, None)
        if len(axes) != self.ndim:
            raise ValueError(f"{axes} are not the axes of an array of shape {self.shape}")
        return _transpose(
            None, self._handle, (c_int * len(axes))(*(to_integer(a, 32) for a in axes))
        )

    T = property(transpose)

    sum, mean, min, max, argmin, argmax = map(_reduction, _REDUCTIONS)

    def __matmul__(self, other: "Array | NDArray[Any]") -> "Array":
        return matmul(self, _to_operand(other, self))

    def __rmatmul__(self, other: NDArray[Any]) -> "Array":
        return matmul(_to_operand(other, self), self)

    def __bool__(self) -> bool:
        return bool(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    __neg__, __abs__, __invert__ = _unary("-a"), _unary("abs(a)"), _unary("~a")
    __add__, __radd__, __iadd__ = _arithmetic("+")
    __sub__, __rsub__, __isub__ = _arithmetic("-")
    __mul__, __rmul__, __imul__ = _arithmetic("*")
    __truediv__, __rtruediv__, __itruediv__ = _arithmetic("/")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _arithmetic("//")
    __mod__, __rmod__, __imod__ = _arithmetic("%")
    __pow__, __rpow__, __ipow__ = _arithmetic("**")
    __and__, __rand__, __iand__ = _arithmetic("&")
    __or__, __ror__, __ior__ = _arithmetic("|")
    __xor__, __rxor__, __ixor__ = _arithmetic("^")
    __lt__, __le__, __gt__, __ge__ = _binary("<"), _binary("<="), _binary(">"), _binary(">=")
    __eq__, __ne__ = _binary("=="), _binary("!=")  # type: ignore[assignment]


def _numpy_dtype(dtype: DTypeLike | None) -> DTypeLike | None:
    """The dtype to give NumPy: this one, or None if NumPy lacks it."""
    return None if isinstance(dtype, str) and dtype in _NOT_IN_NUMPY else dtype


def empty(shape: ShapeLike, dtype: DTypeLike = "float64", *, device: DeviceLike = "cpu") -> Array:
    """An array whose values are undefined."""
    return Array(_create(open_device(device), _number_dtype(dtype), to_shape(shape)))


def zeros(shape: ShapeLike, dtype: DTypeLike = "float64", *, device: DeviceLike = "cpu") -> Array:
    """An array of zeros."""
    return Array(_create_zeroed(open_device(device), _number_dtype(dtype), to_shape(shape)))


def array(
    values: Array | ArrayLike, dtype: DTypeLike | None = None, *, device: DeviceLike = "cpu"
) -> Array:
    """A copy of an array, or of whatever NumPy makes one of, on a device."""
    if isinstance(values, Array):
        made = values.to(device)
    else:
        host = np.asarray(values, _numpy_dtype(dtype))
        host = np.require(host, host.dtype.newbyteorder("="), "C")
        number, shape = _number_dtype(host.dtype), to_shape(host.shape)
        made = Array(_create_from(open_device(device), number, shape, host.ctypes))
    if dtype is not None and _number_dtype(dtype) != _dtype_of(made._handle):
        return made.astype(dtype)
    return made.copy() if made is values else made


def from_dlpack(x: Any, /, *, device: DeviceLike = None, copy: bool | None = None) -> Array:
    """An array that shares the memory of NumPy's, PyTorch's, CuPy's or any other's, in C's order.

    Plait's work on it follows what is queued on the producer's current stream.

    device: where to copy it, if it is not there; by default it stays where it is
    copy: True always copies, and False raises a BufferError rather than do so
    """
    shared = x if isinstance(x, Array) else Array(_dlpack.import_array(x))
    if device is not None and describe_device(open_device(device)) != shared.device:
        if copy is False:
            raise BufferError(f"an array on {shared.device} reaches {device} only as a copy")
        return shared.to(device)
    return shared.copy() if copy else shared


def _describe_operand(name: str, value: Array | complex) -> Operand:
    if isinstance(value, Array):
        return Operand(encode(name), 1, _OperandValue(array=value._handle._as_parameter_))
    if isinstance(value, int):
        return Operand(encode(name), 2, _OperandValue(integer=to_integer(value)))
    kind = 3 if isinstance(value, float) else 4
    return Operand(encode(name), kind, _OperandValue(parts=(value.real, value.imag)))


def _to_operand(value: Any, beside: Array | None) -> Any:
    """Copies an operand to the device of `beside`. Python numbers stay as they are."""
    if isinstance(value, Array) or type(value) in (int, float, complex):
        return value
    return array(value, device="cpu" if beside is None else beside.device)


def evaluate(expression: str, /, *, out: Array | None = None, **operands: Any) -> Array:
    """Computes an expression such as "a * x + tanh(y)" in one pass, as NumPy would.

    The keywords give its names: numbers, arrays of one device, or NumPy's, which are copied there.
    `out` receives the result, converted to its type, and may be one of them. No name may be
    `device`, `dtype` or `stream`.
    """
    if taken := _RESERVED & operands.keys():
        raise TypeError(f"an operand cannot be called {min(taken)!r}")
    first = next((each for each in (out, *operands.values()) if isinstance(each, Array)), None)
    converted = {name: _to_operand(value, first) for name, value in operands.items()}
    described = (Operand * len(converted))(*map(_describe_operand, converted, converted.values()))
    return _evaluate(out, encode(expression), described, len(described))


def matmul(a: Array, b: Array, /, *, out: Array | None = None) -> Array:
    """The products of the matrices in the last two axes. The axes before them are broadcast."""
    return _matmul(out, _check(a)._handle, _check(b)._handle, None)
