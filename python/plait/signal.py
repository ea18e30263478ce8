"""Stand-ins for functions of scipy.signal, with their signatures, types and shapes.

They compute in float64 on all of the CPU's cores. An argument that SciPy takes and these do not
raises NotImplementedError. docs/python/signal.md lists those, and how the results differ.
"""

import math
import operator
from collections.abc import Mapping
from ctypes import POINTER, byref, c_double, c_int, c_int64, c_size_t, c_void_p
from typing import Any, TypeVar, get_args, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._analysis import Scaling, Taper, WelchOptions
from ._native import Struct, fallible
from ._series import Lines, routine
from ._shape import to_integer
from ._task import warn

__all__ = ["decimate", "medfilt", "resample_poly", "sosfilt", "sosfiltfilt", "welch"]

T = TypeVar("T")
Values = NDArray[Any]
Window = str | tuple[Any, ...] | ArrayLike

# The values of the C enums, by SciPy's names.
_PADDINGS = {"odd": 0, "even": 1, "constant": 2, None: 0}
_FIR_WINDOWS = {
    "hamming": 0,
    "hann": 1,
    "blackman": 2,
    "blackmanharris": 3,
    "bartlett": 4,
    "boxcar": 5,
    "kaiser": 6,
}
_TAPERS = {name: number for number, name in enumerate(get_args(Taper))}
_DETRENDS = {"constant": 0, "linear": 1, False: 2, None: 2}
_SCALINGS = {name: number for number, name in enumerate(get_args(Scaling))}
_LOWPASS, _CHEBYSHEV_1, _MOST_ORDER = 0, 1, 16


class IirOptions(Struct):
    _fields_ = (("size", c_size_t), ("family", c_int), ("ripple", c_double))


class FirwinOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("low", c_double),
        ("high", c_double),
        ("window", c_int),
        ("beta", c_double),
    )


_sosfilt = routine("plait_series_sosfilt", c_void_p, c_int, c_void_p)
_sosfiltfilt = routine("plait_series_sosfiltfilt", c_void_p, c_int, c_int, c_int64)
_upfirdn = routine("plait_series_upfirdn", c_void_p, c_int64, c_int64, c_int64, c_int64)
_medfilt = routine("plait_series_medfilt", c_int64)
_welch = routine("plait_series_welch", c_double, POINTER(WelchOptions))
_design_fir = fallible("plait_firwin_design", c_double, POINTER(FirwinOptions), c_void_p, c_int64)
_design_iir = fallible(
    "plait_iir_design", c_int, c_int, c_void_p, c_double, POINTER(IirOptions), c_void_p, c_void_p
)


def _real(name: str, values: ArrayLike) -> Values:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise NotImplementedError(f"{name} of type {array.dtype} is not supported")
    return array


def _doubles(name: str, values: ArrayLike) -> Values:
    return np.require(_real(name, values), np.float64, ["C", "A"])


def _float_type(*types: Any) -> type:
    return np.float32 if np.result_type(*types) == np.float32 else np.float64


def _choose(name: str, value: Any, choices: Mapping[Any, T], error: type[Exception]) -> T:
    if not (value is None or isinstance(value, str | int)) or value not in choices:
        raise error(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices[value]


def _name_window(name: Any, suffix: str, choices: Mapping[str, int]) -> int:
    plain = name.removesuffix(suffix) if isinstance(name, str) else name
    return _choose("a window that is not an array", plain, choices, NotImplementedError)


def _check_sections(sos: ArrayLike) -> Values:
    sections = np.atleast_2d(_real("sos", sos))
    if sections.ndim != 2 or sections.shape[1] != 6:
        raise ValueError(f"sos must have the shape (n_sections, 6), not {sections.shape}")
    return sections


@overload
def sosfilt(sos: ArrayLike, x: ArrayLike, axis: int = -1, zi: None = None) -> Values: ...
@overload
def sosfilt(
    sos: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike = ...
) -> tuple[Values, Values]: ...
def sosfilt(
    sos: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike | None = None
) -> Values | tuple[Values, Values]:
    """Filters along an axis with second-order sections. Given `zi`, it also returns `zf`."""
    sections, signal = _check_sections(sos), _real("x", x)
    lines, count = Lines(signal, axis), len(sections)

    def apply(states: Values | None, dtype: type) -> Values:
        given = _doubles("sos", sections).ctypes, count, None if states is None else states.ctypes
        return lines.compute(_sosfilt, *given, length=lines.length, dtype=dtype, cost=9 * count)

    if zi is None:
        return apply(None, _float_type(sections, signal))
    initial = _real("zi", zi)
    shape = (count, *signal.shape[: lines.axis], 2, *signal.shape[lines.axis + 1 :])
    if initial.shape != shape:
        raise ValueError(f"zi must have the shape {shape}, not {initial.shape}")
    final: Values = initial.astype(_float_type(sections, signal, initial))
    arranged = lines.arrange(np.moveaxis(final, 0, -1)).swapaxes(-1, -2)
    states = np.array(arranged, np.float64, order="C")
    filtered = apply(states, final.dtype.type)
    arranged[...] = states
    return filtered, final


def _filter_both_ways(
    sections: Values, lines: Lines, dtype: type, padding: int = 0, padlen: int | None = None
) -> Values:
    if padlen is None:
        first_order = min(np.count_nonzero(sections[:, column] == 0) for column in (2, 5))
        padlen = 3 * (2 * len(sections) + 1 - int(first_order))
    given = _doubles("sos", sections).ctypes, len(sections), padding, to_integer(padlen)
    cost = 18 * len(sections)
    return lines.compute(_sosfiltfilt, *given, length=lines.length, dtype=dtype, cost=cost)


def sosfiltfilt(
    sos: ArrayLike,
    x: ArrayLike,
    axis: int = -1,
    padtype: str | None = "odd",
    padlen: int | None = None,
) -> Values:
    """Filters along an axis with second-order sections, forwards and then backwards."""
    sections, signal = _check_sections(sos), _real("x", x)
    padding = _choose("padtype", padtype, _PADDINGS, ValueError)
    lines, dtype = Lines(signal, axis), _float_type(sections, signal)
    return _filter_both_ways(sections, lines, dtype, padding, padlen if padtype else 0)


def _design_lowpass(length: int, cutoff: float, window: Any) -> Values:
    """Like scipy.signal.firwin. A `window` that is a number is the beta of a Kaiser window."""
    parts = window if isinstance(window, tuple) else (window,)
    name, *beta = parts if isinstance(parts[0], str) else ("kaiser", *parts)
    name, beta = ("boxcar", []) if (name, beta) == ("kaiser", [0]) else (name, beta)
    options = FirwinOptions(high=cutoff, window=_name_window(name, "_symmetric", _FIR_WINDOWS))
    (options.beta,) = beta or [0]
    taps = np.empty(length)
    _design_fir(2, options, taps.ctypes, length)
    return taps


def _resample(lines: Lines, taps: Values, up: int, down: int, first: int, dtype: type) -> Values:
    given = taps.ctypes, len(taps), up, down, first
    length, cost = -(-lines.length * up // down), len(taps) // max(up, down) + 1
    return lines.compute(_upfirdn, *given, length=length, dtype=dtype, cost=cost)


def resample_poly(
    x: ArrayLike,
    up: int,
    down: int,
    axis: int = 0,
    window: Window = ("kaiser", 5.0),
    padtype: str = "constant",
    cval: float | None = None,
) -> Values:
    """Changes the rate along an axis by up / down. `window` designs the filter, or is its taps."""
    signal = _real("x", x)
    if not all(factor == int(factor) and 1 <= factor < 2**31 for factor in (up, down)):
        raise ValueError(f"up and down must be whole numbers from 1, not {up} and {down}")
    if padtype != "constant" or cval:
        raise NotImplementedError("only zeros can pad the signal: leave out padtype and cval")
    common = math.gcd(int(up), int(down))
    up, down = int(up) // common, int(down) // common
    if up == down:
        return signal.copy()
    if isinstance(window, list | np.ndarray):
        taps = _real("window", window)
        if taps.ndim != 1:
            raise ValueError(f"window must have one axis, not the shape {taps.shape}")
        dtype = _float_type(taps, signal, np.float32)
    else:
        taps = _design_lowpass(20 * max(up, down) + 1, 1 / max(up, down), window)
        dtype = np.float32 if signal.dtype.char in "ef" else np.float64
    taps = up * _doubles("window", taps)
    return _resample(Lines(signal, axis), taps, up, down, (len(taps) - 1) // 2, dtype)


def _design_chebyshev(order: int, corner: float) -> Values:
    if order > _MOST_ORDER:
        raise NotImplementedError(f"a recursive filter's order is at most {_MOST_ORDER}")
    sections, count = np.empty((_MOST_ORDER, 6)), c_int()
    options = IirOptions(family=_CHEBYSHEV_1, ripple=0.05)
    _design_iir(_LOWPASS, order, byref(c_double(corner)), 2, options, sections.ctypes, byref(count))
    return sections[: count.value]


def decimate(
    x: ArrayLike,
    q: int,
    n: int | None = None,
    ftype: str = "iir",
    axis: int = -1,
    zero_phase: bool = True,
) -> Values:
    """Applies a low-pass filter of order `n` along an axis, and keeps every `q`th sample."""
    signal, q = _real("x", x), to_integer(q, 32)
    lines, dtype = Lines(signal, axis), _float_type(signal)
    error = ValueError if isinstance(ftype, str) else NotImplementedError
    usual = _choose("ftype", ftype, {"iir": 8, "fir": 20 * q}, error)
    order = usual if n is None else to_integer(n, 32)
    if q < 1 or order < 0:
        raise ValueError(f"q must be positive and n must not be negative: they are {q} and {n}")
    if ftype == "fir":
        taps = _design_lowpass(order + 1, 1 / q, "hamming")
        return _resample(lines, taps, 1, q, order // 2 if zero_phase else 0, dtype)
    sections = _design_chebyshev(order, 0.8 / q)
    filtered = (
        _filter_both_ways(sections, lines, dtype) if zero_phase else sosfilt(sections, signal, axis)
    )
    return filtered[(slice(None),) * lines.axis + (slice(None, None, q),)].astype(dtype)


def medfilt(volume: ArrayLike, kernel_size: ArrayLike | None = None) -> Values:
    """The running median along one axis: `kernel_size` is 1 for every other, as in (5, 1)."""
    signal = np.atleast_1d(_real("volume", volume))
    if signal.dtype.char in "?e":
        raise ValueError(f"medfilt does not take {signal.dtype}")
    sizes = np.asarray(3 if kernel_size is None else kernel_size)
    if sizes.shape not in [(), (signal.ndim,)] or np.any((sizes % 2 != 1) | (sizes < 1)):
        raise ValueError(f"kernel_size must be odd, for each of {signal.ndim} axes: {sizes}")
    sizes = np.broadcast_to(sizes, signal.ndim)
    if np.count_nonzero(sizes > 1) > 1:
        raise NotImplementedError("the median runs along one axis: give a kernel_size like (5, 1)")
    if np.any(sizes > signal.shape):
        warn("kernel_size exceeds the volume's extent: it will be padded with zeros")
    if signal.dtype.kind != "f" and signal.itemsize == 8 and np.any(abs(signal >> 52) > 1):
        raise NotImplementedError("integers of 2**53 or more in size are not supported")
    lines, width = Lines(signal, int(np.argmax(sizes))), to_integer(int(sizes.max()))
    dtype = _float_type(signal, np.float32)
    medians = lines.compute(_medfilt, width, length=lines.length, dtype=dtype, cost=4 * width)
    return medians.astype(signal.dtype, copy=False)


def _lay_out_windows(
    window: Window, nperseg: int | None, length: int
) -> tuple[WelchOptions, Values | None]:
    """Returns the options, and any array of weights that they point to, to keep it alive."""
    if not isinstance(window, str | tuple):
        weights = _doubles("window", window)
        if weights.ndim != 1 or not weights.size or nperseg not in (None, weights.size):
            raise ValueError(f"a window of shape {weights.shape} does not suit nperseg={nperseg}")
        return WelchOptions(length=len(weights), weights=weights.ctypes.data), weights
    size = 256 if nperseg is None else int(nperseg)
    if size < 1:
        raise ValueError(f"nperseg must be positive, not {nperseg}")
    if size > length:
        warn(f"nperseg={size} is greater than the signal's length: using nperseg={length}")
    taper = _name_window(window, "_periodic", _TAPERS)
    return WelchOptions(length=min(size, length), window=taper), None


def welch(
    x: ArrayLike,
    fs: float = 1.0,
    window: Window = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: str | bool = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[Values, Values]:
    """The frequencies, and the mean power spectrum of overlapping windows along an axis."""
    signal = _real("x", x)
    if not return_onesided or average != "mean":
        raise NotImplementedError("only return_onesided=True and average='mean' are supported")
    if signal.size == 0:
        return np.empty(signal.shape), np.empty(signal.shape)
    lines = Lines(signal, operator.index(axis))
    options, _weights = _lay_out_windows(window, nperseg, lines.length)
    overlap = options.length // 2 if noverlap is None else int(noverlap)
    options.padded = options.length if nfft is None else to_integer(int(nfft), 32)
    if not 0 <= overlap < options.length <= options.padded:
        sizes = f"{overlap}, {options.length} and {options.padded}"
        raise ValueError(f"0 <= noverlap < nperseg <= nfft must hold, but they are {sizes}")
    options.step = options.length - overlap
    error = NotImplementedError if callable(detrend) else ValueError
    options.detrend = _choose("detrend", detrend, _DETRENDS, error)
    options.scaling = _choose("scaling", scaling, _SCALINGS, ValueError)
    bins, cost = options.padded // 2 + 1, 50 * options.padded // options.step
    dtype = _float_type(signal, np.float32)
    power = lines.compute(_welch, float(fs), options, length=bins, dtype=dtype, cost=cost)
    return np.arange(bins) * (1 / (options.padded * (1 / fs))), power
