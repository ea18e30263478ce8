"""DLPack with NumPy. tests/dlpack_peers.py checks PyTorch, CuPy and the order of streams."""

import threading
import weakref

import numpy as np
import pytest

import plait


class Legacy:
    """A producer from before DLPack 1.0."""

    def __init__(self, producer):
        self.__dlpack_device__ = producer.__dlpack_device__
        self.__dlpack__ = lambda stream=None: producer.__dlpack__(stream=stream)


@pytest.mark.parametrize("wrap", [lambda producer: producer, Legacy])
@pytest.mark.parametrize("dtype", ["?", "i2", "u8", "f2", "f4", "c16"])
def test_memory_is_shared_both_ways(wrap, dtype):
    values = np.zeros((3, 4), dtype)
    ours = plait.from_dlpack(wrap(values[1:]))
    ours[1] = 1
    back = np.from_dlpack(wrap(ours))
    assert values.sum() == 4 and back.dtype == dtype
    assert (back.ctypes.data, back.shape) == (values[1:].ctypes.data, (2, 4))


def test_copies_are_made_when_asked_for():
    values = np.arange(4.0)
    ours = plait.from_dlpack(values, device="cpu", copy=False)
    copies = np.from_dlpack(ours, copy=True), plait.from_dlpack(values, copy=True)
    values[:] = 0
    assert ours.sum() == 0 and [float(copy.sum()) for copy in copies] == [6, 6]
    with pytest.raises(BufferError, match="copy"):
        ours.__dlpack__(dl_device=(2, 0), copy=False)


def test_read_only_stays_so():
    ours = plait.from_dlpack(np.frombuffer(bytes(8)))
    assert not np.from_dlpack(ours).flags.writeable
    with pytest.raises(ValueError, match="read"):
        ours += 1
    with pytest.raises(BufferError, match="read-only"):
        ours.__dlpack__()


@pytest.mark.parametrize(
    "hold",
    [
        lambda ours: ours[1:],
        np.from_dlpack,
        lambda ours: ours.__dlpack__(),
        lambda ours: ours.__dlpack__(max_version=(1, 0)),
    ],
)
def test_the_last_holder_frees_the_memory_on_any_thread(hold):
    values = np.arange(4.0)
    alive, held = weakref.ref(values), [hold(plait.from_dlpack(values))]
    del values
    assert alive() is not None
    other = threading.Thread(target=held.clear)
    other.start()
    other.join()
    assert alive() is None


def test_a_refusal_keeps_its_message_and_leaks_nothing():
    values = np.zeros((3, 4))
    alive = weakref.ref(values)
    with pytest.raises(BufferError, match="contiguous"):
        plait.from_dlpack(values.T)
    del values
    assert alive() is None
    used = plait.memory_stats("cpu").used
    with pytest.raises((RuntimeError, BufferError), match="dtype"):
        np.from_dlpack(plait.zeros(1000, "bfloat16"))
    assert plait.memory_stats("cpu").used <= used
    with pytest.raises(TypeError, match="list"):
        plait.from_dlpack([1])


def test_what_is_shared_may_last_until_exit(script):
    program = """
        import builtins, numpy as np, plait
        ours = plait.from_dlpack(np.arange(4.0))
        builtins.kept = np.kept = [ours, np.from_dlpack(ours), ours.__dlpack__()]
        np.kept += [plait.zeros(4, device="cuda").__dlpack__(stream=-1, max_version=(1, 0)), kept]
        print(len(kept))
        """
    assert script(program, "cuda-mock") == "5\n"
