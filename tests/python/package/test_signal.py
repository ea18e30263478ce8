"""plait.signal against scipy.signal, which is given the same values as float64."""

import inspect
import signal as signals

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import signal as scipy

import plait
from plait import signal

SOS = scipy.butter(5, [300, 6000], "bandpass", fs=30_000, output="sos")
LOWPASS = scipy.butter(3, 0.1, output="sos")


def noise(*shape, dtype=np.float64):
    return np.random.default_rng(0).normal(40, 12, shape).astype(dtype)


def only_along(x, axis, width):
    return [width if other == axis % x.ndim else 1 for other in range(x.ndim)]


CALLS = {
    "sosfilt": lambda module, x, axis: module.sosfilt(SOS, x, axis),
    "sosfiltfilt": lambda module, x, axis: module.sosfiltfilt(LOWPASS, x, axis),
    "resample_poly": lambda module, x, axis: module.resample_poly(x, 2, 3, axis),
    "decimate": lambda module, x, axis: module.decimate(x, 3, axis=axis),
    "medfilt": lambda module, x, axis: module.medfilt(x, only_along(x, axis, 5)),
    "welch": lambda module, x, axis: module.welch(x, nperseg=32, axis=axis)[1],
}
each_function = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


def check(got, expected, tolerance=1e-12):
    assert got.shape == expected.shape
    assert np.abs(got - expected).max() <= tolerance * np.abs(expected).max()


@pytest.mark.parametrize("name", CALLS)
def test_the_signature_is_scipys(name):
    ours, theirs = (
        [
            (each.name, "hann" if each.default == "hann_periodic" else each.default)
            for each in inspect.signature(getattr(module, name)).parameters.values()
        ]
        for module in (signal, scipy)
    )
    assert ours == theirs


@each_function
def test_every_layout_gives_the_same_bytes(call):
    x = noise(2, 2503, 19)
    unaligned = np.empty(x.nbytes + 1, np.uint8)[1:].view(float).reshape(x.shape)
    unaligned[...] = x
    expected = call(signal, x, 1)
    check(expected, call(scipy, x, 1))
    for same in (
        np.asfortranarray(x),
        np.ascontiguousarray(x.swapaxes(1, 2)).swapaxes(1, 2),
        np.repeat(x, 2, axis=2)[..., ::2],
        np.flip(np.flip(x).copy()),
        x.astype(">f8"),
        unaligned,
    ):
        assert_array_equal(call(signal, same, -2), expected)
    assert_array_equal(x, noise(*x.shape))


@each_function
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((20_011,), 0), ((3, 9001), 1), ((70, 300), 0), ((50, 1), 0), ((2, 40, *[1] * 7, 3), 1)],
)
def test_shapes(call, shape, axis):
    check(call(signal, noise(*shape), axis), call(scipy, noise(*shape), axis))


@each_function
@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "i8", "f4"])
def test_types(call, dtype):
    for x, axis in (noise(203, 17, dtype=dtype), 0), (noise(17, 203, dtype=dtype), 1):
        got = call(signal, x, axis)
        assert got.dtype == call(scipy, x, axis).dtype
        check(got, call(scipy, x.astype(float), axis), 2e-7 if got.dtype == "f4" else 1e-12)


@each_function
def test_no_channels(call):
    x = np.empty((0, 100))
    with pytest.warns(UserWarning) if call is CALLS["medfilt"] else np.errstate():
        assert call(signal, x, 1).shape == call(scipy, x, 1).shape


def test_no_samples():
    assert signal.sosfilt(SOS, np.empty((3, 0))).shape == (3, 0)
    assert signal.resample_poly(np.empty((0, 3)), 2, 3).shape == (0, 3)


@each_function
def test_a_nan_stays_in_its_channel(call):
    x = noise(500, 9)
    expected = call(signal, x, 0)
    x[100, 3] = np.nan
    assert_array_equal(np.delete(call(signal, x, 0), 3, 1), np.delete(expected, 3, 1))


@pytest.mark.parametrize("order", [1, 2, 3, 4, 6, 7, 13])
def test_sosfilt_carries_its_state(order):
    sos = scipy.butter(order, [0.1, 0.4], "bandpass", output="sos")
    x, zi = np.asfortranarray(noise(3, 200, 5)), noise(order, 3, 2, 5)
    for got, expected in zip(*(m.sosfilt(sos, x, 1, zi) for m in (signal, scipy)), strict=True):
        check(got, expected)
    assert_array_equal(zi, noise(*zi.shape))


def test_float32_sections_give_float32():
    sos, x = LOWPASS.astype("f4"), noise(300, dtype="f4")
    got = signal.sosfiltfilt(sos, x)
    assert got.dtype == np.float32 == signal.sosfilt(sos, x, zi=np.ones((2, 2), "f4"))[1].dtype
    check(got, scipy.sosfiltfilt(sos.astype(float), x.astype(float)), 2e-7)


@pytest.mark.parametrize("padtype", ["odd", "even", "constant", None])
@pytest.mark.parametrize("padlen", [None, 0, 1, 149])
def test_padding(padtype, padlen):
    x = noise(150, 3)
    check(*(module.sosfiltfilt(SOS, x, 0, padtype, padlen) for module in (signal, scipy)))


def test_a_block_that_takes_many_rounds():
    x = noise(9000, 1100, dtype=np.int16)
    check(signal.sosfiltfilt(SOS, x, 0)[:, ::97], scipy.sosfiltfilt(SOS, x[:, ::97], 0))


@pytest.mark.parametrize(("up", "down"), [(1, 12), (5, 1), (160, 147), (4, 6), (3, 3), (1, 3001)])
@pytest.mark.parametrize("length", [1, 7001])
def test_ratios(up, down, length):
    check(*(module.resample_poly(noise(length), up, down) for module in (signal, scipy)))


@pytest.mark.parametrize(
    "window", ["hann", "bartlett", ("kaiser", 9), 3.0, ("kaiser", 0), [1.0, 2, 3, 1], noise(51)]
)
def test_resampling_windows(window):
    check(*(module.resample_poly(noise(300), 7, 2, 0, window) for module in (signal, scipy)))


@pytest.mark.parametrize("ftype", ["iir", "fir"])
@pytest.mark.parametrize("n", [None, 5, 12])
@pytest.mark.parametrize("zero_phase", [False, True])
def test_decimating(ftype, n, zero_phase):
    check(*(m.decimate(noise(2, 501), 4, n, ftype, 1, zero_phase) for m in (signal, scipy)))


@pytest.mark.parametrize("width", [None, 1, 23, 49, 97, 1001])
def test_medians(width):
    x = noise(9000).round() - 40
    x[::50], x[7::60] = np.inf, -np.inf
    assert_array_equal(signal.medfilt(x, width), scipy.medfilt(x, width))


def test_a_median_recovers_from_a_nan():
    assert signal.medfilt([1, 2, np.nan, 4, 5, 6, 7]).tolist() == [1, 2, 4, 5, 5, 6, 6]


def test_windows_longer_than_the_signal_warn():
    with pytest.warns(plait.PlaitWarning):
        assert signal.medfilt([1.0, 2, 3], 99).tolist() == [0, 0, 0]
    with pytest.warns(plait.PlaitWarning):
        check(signal.welch(noise(101))[1], scipy.welch(noise(101), nperseg=101)[1])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"fs": 30_000, "nperseg": 1000, "noverlap": 0, "scaling": "spectrum"},
        {"nperseg": 251, "noverlap": 240, "detrend": "linear", "window": "hamming"},
        {"nperseg": 100, "nfft": 128, "detrend": False, "window": "blackman"},
        {"nperseg": 64, "nfft": 99, "window": "boxcar"},
        {"window": scipy.get_window(("tukey", 0.3), 77)},
        {"nperseg": 2},
        {"nperseg": 1, "detrend": False},
    ],
)
def test_spectra(options):
    for got, expected in zip(
        *(m.welch(noise(3001), **options) for m in (signal, scipy)), strict=True
    ):
        check(got, expected)


X = noise(100)
REFUSALS = {
    NotImplementedError: {
        "complex": lambda: signal.sosfilt(SOS, X * 1j),
        "padtype": lambda: signal.resample_poly(X, 1, 2, padtype="line"),
        "cval": lambda: signal.resample_poly(X, 1, 2, cval=1),
        "'tukey'": lambda: signal.resample_poly(X, 1, 2, window=("tukey", 0.5)),
        "'hann_symmetric'": lambda: signal.welch(X, window="hann_symmetric", nperseg=8),
        "ftype": lambda: signal.decimate(X, 2, ftype=scipy.dlti([1], [1])),
        "at most 16": lambda: signal.decimate(X, 2, 17),
        "one axis": lambda: signal.medfilt(X.reshape(10, 10)),
        "integers": lambda: signal.medfilt([1, 2**53 + 1, 3]),
        "average": lambda: signal.welch(X, average="median"),
        "onesided": lambda: signal.welch(X, return_onesided=False),
        "detrend": lambda: signal.welch(X, nperseg=8, detrend=abs),
    },
    ValueError: {
        "n_sections": lambda: signal.sosfilt(SOS[:, :5], X),
        "a0": lambda: signal.sosfilt(2 * SOS, X),
        "zi must": lambda: signal.sosfilt(SOS, X, zi=np.zeros(2)),
        "no axis 1": lambda: signal.sosfilt(SOS, X, 1),
        "longer than": lambda: signal.sosfiltfilt(SOS, X[:33]),
        "'wrap'": lambda: signal.sosfiltfilt(SOS, X, padtype="wrap"),
        "steady": lambda: signal.sosfiltfilt([1, 0, 0, 1, -1, 0], X),
        "whole": lambda: signal.resample_poly(X, 1.5, 2),
        "positive": lambda: signal.decimate(X, 0),
        "odd": lambda: signal.medfilt(X, 4),
        "noverlap": lambda: signal.welch(X, nperseg=8, noverlap=8),
        "shorter": lambda: signal.welch(X, window=np.ones(101)),
        "rate": lambda: signal.welch(X, 0, nperseg=8),
    },
}


@pytest.mark.parametrize(
    ("error", "words"), [(error, words) for error in REFUSALS for words in REFUSALS[error]]
)
def test_refusals(error, words):
    with pytest.raises(error, match=words):
        REFUSALS[error][words]()


def test_instruction_sets_give_the_same_bytes(script, monkeypatch):
    program = """
        import hashlib, numpy as np
        from plait import signal
        x = np.random.default_rng(0).integers(-999, 999, (5003, 21), np.int16)
        for each in x, np.asfortranarray(x, "f4"), np.asfortranarray(x, "f8"):
            for y in (signal.decimate(each, 3, axis=0), signal.resample_poly(each, 3, 2),
                      signal.medfilt(each, (31, 1)), signal.welch(each, nperseg=99, axis=0)[1]):
                print(hashlib.sha1(y.tobytes()).hexdigest())
        """
    best = script(program)
    monkeypatch.setenv("PLAIT_ISA", "baseline")
    assert script(program) == best and len(best.split()) == 12


@pytest.mark.parametrize(
    "endless",
    [
        lambda: signal.sosfilt(np.tile(LOWPASS, (50, 1)), np.broadcast_to(1.0, 10**8)),
        lambda: signal.resample_poly(np.broadcast_to(1.0, 10**12), 1, 10**4),
    ],
)
def test_a_signal_stops_the_work(endless):
    """Either would run on for long."""
    before = signals.signal(signals.SIGALRM, signals.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signals.setitimer(signals.ITIMER_REAL, 0.1)
            endless()
    finally:
        signals.signal(signals.SIGALRM, before)
