"""Arrays, operations, kernels and the allocator, against NumPy."""

import ctypes
import itertools
import operator
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import plait

VALUES = np.arange(1, 25, dtype=np.int32).reshape(2, 3, 4)
SOURCE = """
constant int REPEATS = 1;
struct Line { float slope; int offset; };
kernel void scale(const float *in, float *out, Line line, float gain, int n) {
    int i = global_id(0);
    if (i < n) out[i] = (in[i] * line.slope + (float)line.offset) * gain * (float)REPEATS;
}
"""
LINE = np.array((2, 3), [("slope", "f4"), ("offset", "i4")])


class Line(ctypes.Structure):
    _fields_ = (("slope", ctypes.c_float), ("offset", ctypes.c_int))


def same(got, expected):
    assert isinstance(got, plait.Array)
    assert_array_equal(got.numpy(), expected, strict=True)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f2", "f4", "f8", "c8"])
def test_values_come_back(dtype):
    values = VALUES.astype(dtype)
    swapped = values.astype(values.dtype.newbyteorder())
    for given in values, values.T, values[:, ::-2], values[:0], values[0, 0, 0], swapped:
        made = plait.array(given)
        assert (made.shape, made.dtype, made.nbytes) == (given.shape, dtype, given.nbytes)
        same(pickle.loads(pickle.dumps(made)), given.astype(dtype))


def test_a_type_that_numpy_lacks():
    made = pickle.loads(pickle.dumps(plait.array([1.0, 257.0], "bfloat16")))
    same(made.astype("f4"), np.float32([1, 256]))
    assert repr(made) == "<plait.Array (2,) of bfloat16 on cpu>" and made[1].item() == 256
    with pytest.raises(TypeError, match="astype"):
        made.numpy()


def test_views_share_and_copies_do_not():
    made, expected = plait.array(VALUES), VALUES.copy()
    copies = made.copy(), plait.array(made)
    for each in made, expected:
        each[-1][1:] = [9, 8, 7, 6]
        each.reshape(-1, 2)[0] = 0
        each[1:] += 1
        each.reshape(-1)[1:] = each.reshape(-1)[:-1]
    same(made, expected)
    for copy in copies:
        same(copy, VALUES)
    assert [row.shape for row in made] == [(3, 4)] * 2 and made[5:1].shape == (0, 3, 4)
    for key in 2, (0, 0), slice(None, None, 2):
        with pytest.raises(IndexError):
            made[key]


@pytest.mark.parametrize(
    "name",
    [
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "and_",
        "or_",
        "xor",
        "lt",
        "le",
        "gt",
        "ge",
        "eq",
        "ne",
    ],
)
def test_operators(name):
    apply, made, row = getattr(operator, name), plait.array(VALUES), VALUES[1, 0]
    same(apply(made, plait.array(row)), apply(VALUES, row))
    same(apply(row, made), apply(row, VALUES))
    same(apply(7, made), apply(7, VALUES))


def test_other_operations():
    made = plait.array(VALUES)
    same(abs(-made) + ~made + made**2, VALUES + ~VALUES + VALUES**2)
    assert_allclose(made**0.5 + 2.0**made, VALUES**0.5 + 2.0**VALUES, rtol=1e-14)
    same(made.T, VALUES.T)
    same(made.transpose((1, -1, 0)), VALUES.transpose(1, 2, 0))
    same(made.astype("f4") @ made[0].T.astype("f4"), (VALUES @ VALUES[0].T).astype("f4"))
    assert float(made.mean()) == 12.5 and made.max() == 24 and made != "text"


@pytest.mark.parametrize("name", ["sum", "mean", "min", "max", "argmin", "argmax"])
@pytest.mark.parametrize("axis", [None, 0, -1])
def test_reductions(name, axis):
    values = VALUES * 7 % 11
    same(getattr(plait.array(values), name)(axis), getattr(values, name)(axis))


def test_expressions():
    x = np.linspace(-2, 2, 9, dtype="f4")
    got = plait.evaluate("a * x + tanh(y)", a=2.5, x=plait.array(x), y=x[:, None])
    assert got.dtype == np.float32
    assert_allclose(got, 2.5 * x + np.tanh(x[:, None]), atol=1e-6)
    out = plait.zeros(9, "i2")
    assert plait.evaluate("x * 2", x=x, out=out) is out
    same(out, np.arange(-4, 5, dtype="i2"))
    same(plait.evaluate("x * z", x=x, z=1j), x * 1j)
    with pytest.raises(ValueError, match="column 5"):
        plait.evaluate("x + nothing", x=x)
    with pytest.raises(ValueError, match="too large"):
        plait.evaluate("x + n", x=x, n=2**64)


@pytest.mark.parametrize("line", [LINE, LINE[()], Line(2, 3)])
def test_a_kernel(line):
    kernel = plait.Kernel(SOURCE, "scale", constants={"REPEATS": 10})
    x, out = np.arange(300, dtype="f4"), plait.zeros(300, "f4")
    kernel(plait.array(x), out, line, 0.5, 300, groups=1)
    same(out, (2 * x + 3) * 5 * (x < 256))
    kernel(plait.Bits(plait.array(x.view("u8"))), out, line, 0.5, np.int16(300), items=300)
    same(out, (2 * x + 3) * 5)


def test_a_kernels_arguments_are_checked():
    kernel = plait.Kernel(SOURCE, "scale")
    x, out = plait.zeros(4, "f4"), plait.zeros(4, "f4")
    for error, words, arguments in (
        (ValueError, "takes 5", (x, out)),
        (ValueError, "'in'.*float64", (x.astype("f8"), out, LINE, 1.0, 4)),
        (ValueError, "overlaps", (x, x, LINE, 1.0, 4)),
        (ValueError, "8 bytes", (x, out, np.zeros((), [("slope", "f4")]), 1.0, 4)),
        (ValueError, "cannot hold", (x, out, LINE, 1.0, 2**31)),
        (TypeError, "'n'.*an int", (x, out, LINE, 1.0, 4.0)),
        (TypeError, "not a ndarray", (x.numpy(), out, LINE, 1.0, 4)),
    ):
        with pytest.raises(error, match=words):
            kernel(*arguments, items=4)
    with pytest.raises(plait.KernelError, match=r"mine\.plk:1:"):
        plait.Kernel("kernel void f( {", "f", file_name="mine.plk")


def test_another_device(script):
    printed = script(
        """
        import numpy as np, plait
        x = plait.array([1, 2, 3], "f4").to("cuda")
        print(x.device, x.to("cuda:0") is x, (x * x.numpy()).to("cpu").numpy().tolist())
        print(x.__dlpack_device__(), np.from_dlpack(x, device="cpu").tolist())
        del x
        plait.trim_memory("cuda")
        for _ in range(2):
            plait.empty(1 << 20, "u1", device="cuda")
        stats = plait.memory_stats("cuda")
        print(stats.used, stats.cached >> 20, stats.peak >> 20, stats.reuses > 0)
        plait.limit_memory("cuda", 1 << 20)
        try:
            plait.empty(2 << 20, "u1", device="cuda")
        except MemoryError:
            print(plait.memory_stats("cuda").limit >> 20)
        """,
        "cuda-mock",
    )
    assert printed.splitlines() == [
        "cuda:0 True [1.0, 4.0, 9.0]",
        "(2, 0) [1.0, 2.0, 3.0]",
        "0 1 1 True",
        "1",
    ]


FRAMES = np.random.default_rng(0).integers(-500, 500, (5000, 5), np.int16)


def test_a_recording_from_an_array_to_an_array():
    ours, expected = (
        make(FRAMES, 30_000, gain=0.5).bandpass(300, 6000).cmr()
        for make in (plait.from_array, plait.from_numpy)
    )
    same(ours.to_array(100, -100) + plait.zeros(5, "f4"), expected[100:-100])
    same(pickle.loads(pickle.dumps(ours)).with_options(threads=1).to_array(), expected[:])
    same(expected.astype("i2").to_array(9, 3), np.empty((0, 5), "i2"))
    same(plait.from_array(plait.array([1.0, 2.0]), 10).to_array(), np.float32([[1], [2]]))


def test_live_blocks_give_the_recordings_bytes():
    recording = plait.from_numpy(FRAMES, 30_000).decimate(3, phase="causal").whiten()
    live = recording.live()
    for _ in range(2):
        blocks = [live.push(block) for block in np.split(np.asfortranarray(FRAMES), [1, 1, 3001])]
        assert_array_equal(np.concatenate(blocks), recording[:], strict=True)
        live.restart()
    with pytest.raises(ValueError, match="frames x 5"):
        live.push(FRAMES[:, :4])
    with pytest.raises(TypeError, match="float64"):
        live.push(FRAMES / 2)
    with pytest.raises(ValueError, match="causal"):
        recording.lowpass(300).live()


def test_numpys_habits_carry_over():
    values = VALUES[0].astype(np.float32)
    made = plait.array(values)
    same(np.mean(made, axis=0), values.mean(0))
    same(made.transpose(1, 0), values.T)
    same(made[0].transpose(0), values[0])
    same(made @ values.T, values @ values.T)
    same(values.T @ made, values.T @ values)
    for key, words in (True, "only an integer"), (3, "has no index 3"):
        with pytest.raises(IndexError, match=words):
            made[key]


@pytest.mark.parametrize("symbol", ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^"])
def test_arithmetic_among_numbers_is_pythons(symbol):
    whole = symbol in ("<<", ">>", "&", "|", "^")
    numbers = [0, 1, -1, 7, -3, 62, -(2**63), *([] if whole else [0.1, -2.5, 1e200, 2 - 0.5j, 3j])]
    x = np.array([False])
    for a, b in itertools.product(numbers, repeat=2):
        if symbol == "**" and (type(b) is not int or max(abs(a), abs(b)) > 62):
            continue
        text = f"x + (-a {symbol} b)" if a == 7 else f"x + (a {symbol} b)"
        try:
            expected = eval(text, {"x": x, "a": a, "b": b})
        except (ArithmeticError, TypeError, ValueError):
            with pytest.raises(ValueError, match="column"):
                plait.evaluate(text, x=plait.array(x), a=a, b=b)
        else:
            got = plait.evaluate(text, x=plait.array(x), a=a, b=b).numpy()
            assert got.dtype == expected.dtype, (a, b)
            assert_allclose(got, expected, rtol=1e-14 if symbol == "**" else 0, err_msg=f"{a, b}")


def test_some_names_are_kept_for_keywords():
    with pytest.raises(TypeError, match="stream"):
        plait.evaluate("stream + 1", stream=plait.zeros(1))
