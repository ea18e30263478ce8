"""Checks DLPack with PyTorch and CuPy on a CUDA GPU: `python tests/dlpack_peers.py`.

It needs only NumPy, those two, and a build, which PLAIT_BUILD may name. Each check of order is also
run without its ordering, and fails unless stale values are then seen.
"""

import gc
import subprocess
import sys
import threading
import traceback
from pathlib import Path

import cupy
import numpy as np
import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))

import plait

COUNT = 1 << 16
SPINS = 50_000_000  # about a tenth of a second
SLOW_FILL = """
kernel void slow_fill(float *out, float value, int spins) {
    float x = out[global_id(0)];
    for (int i = 0; i < spins; i++) x = fma(x, 0.5f, 0.5f * value);
    out[global_id(0)] = x;
}
"""
CUPY_SLOW_FILL = cupy.RawKernel(
    """extern "C" __global__ void slow_fill(float *out, float value, int spins) {
        float *place = out + blockIdx.x * blockDim.x + threadIdx.x, x = *place;
        for (int i = 0; i < spins; i++) x = fmaf(x, 0.5f, 0.5f * value);
        *place = x;
    }""",
    "slow_fill",
)


class Torch:
    take = staticmethod(torch.from_dlpack)
    upload = staticmethod(lambda values: torch.tensor(values, device="cuda"))
    download = staticmethod(lambda tensor: tensor.cpu().numpy())
    address = staticmethod(lambda tensor: tensor.data_ptr())
    side_stream = staticmethod(lambda: torch.cuda.stream(torch.cuda.Stream()))
    default_stream = staticmethod(lambda: torch.cuda.stream(torch.cuda.default_stream()))
    allocated = staticmethod(torch.cuda.memory_allocated)

    @staticmethod
    def slow_fill(tensor, value, spins):
        torch.cuda._sleep(4 * spins)
        tensor.fill_(value)


class Cupy:
    take = staticmethod(cupy.from_dlpack)
    upload = staticmethod(cupy.asarray)
    download = staticmethod(cupy.asnumpy)
    address = staticmethod(lambda array: array.data.ptr)
    side_stream = staticmethod(lambda: cupy.cuda.Stream(non_blocking=True))
    default_stream = staticmethod(lambda: cupy.cuda.Stream.null)
    allocated = staticmethod(lambda: cupy.get_default_memory_pool().used_bytes())

    @staticmethod
    def slow_fill(array, value, spins):
        CUPY_SLOW_FILL((COUNT // 256,), (256,), (array, np.float32(value), np.int32(spins)))


class Unordered:
    """A producer that is never told the consumer's stream."""

    def __init__(self, producer):
        self.producer = producer

    def __dlpack_device__(self):
        return self.producer.__dlpack_device__()

    def __dlpack__(self, stream=None, **options):
        return self.producer.__dlpack__(stream=-1, **options)


def expect(condition, failure):
    if not condition:
        raise AssertionError(failure)


def shares_memory_both_ways(peer):
    for dtype in ["bool", "uint8", "int16", "int64", "float16", "float32", "float64", "complex64"]:
        values = (np.arange(60).reshape(3, 4, 5) % 7).astype(dtype)
        theirs = peer.upload(values)[1:]
        ours = plait.from_dlpack(theirs)
        expect(ours.device.id == "cuda:0" and ours.dtype == dtype, f"{dtype} came as {ours}")
        expect(np.array_equal(ours.numpy(), values[1:]), f"{dtype} came with other values")
        expect(peer.address(peer.take(ours)) == peer.address(theirs), f"{dtype} was copied")
    ours = plait.zeros((4, 5), "float32", device="cuda")
    theirs = peer.take(ours[1:])
    theirs += 3
    cupy.cuda.runtime.deviceSynchronize()
    ours *= 2
    ours.wait()
    expect(ours.sum().item() == 90 == peer.download(theirs).sum(), "a write was not shared")


def keeps_and_frees_memory(peer):
    before = peer.allocated(), plait.memory_stats("cuda").used
    values = np.arange(COUNT, dtype="float32")
    held = [plait.from_dlpack(peer.upload(values)), peer.take(plait.array(values, device="cuda"))]
    gc.collect()
    during = peer.allocated(), plait.memory_stats("cuda").used
    expect(min(np.subtract(during, before)) >= values.nbytes, "memory went while it was shared")
    expect(np.array_equal(held[0].numpy(), peer.download(held[1])), "the values changed")
    other = threading.Thread(target=held.clear)
    other.start()
    other.join()
    expect((peer.allocated(), plait.memory_stats("cuda").used) == before, "memory was kept")


def check_order(sees_new_values):
    for _ in range(2):  # compiling and allocating may wait for the whole device
        sees_new_values(lambda producer: producer, 100)
    expect(sees_new_values(lambda producer: producer, SPINS), "stale values were read")
    expect(not sees_new_values(Unordered, SPINS), "the check passes without the ordering too")


def import_follows(peer, stream):
    def sees_new_values(wrap, spins):
        theirs = peer.upload(np.zeros(COUNT, "float32"))
        seen = plait.zeros(COUNT, "float32", device="cuda")
        cupy.cuda.runtime.deviceSynchronize()
        with stream():
            peer.slow_fill(theirs, 8, spins)
            ours = plait.from_dlpack(wrap(theirs))
        plait.evaluate("x + 1", x=ours, out=seen)
        cupy.cuda.runtime.deviceSynchronize()
        return (seen.numpy() == 9).all()

    check_order(sees_new_values)


def export_precedes(peer, stream):
    slow_fill = plait.Kernel(SLOW_FILL, "slow_fill", "cuda")

    def sees_new_values(wrap, spins):
        ours = plait.zeros(COUNT, "float32", device="cuda")
        seen = peer.upload(np.ones(COUNT, "float32"))
        cupy.cuda.runtime.deviceSynchronize()
        with stream():
            slow_fill(ours, 8.0, spins, items=COUNT)
            theirs = peer.take(wrap(ours))
            seen += theirs
        cupy.cuda.runtime.deviceSynchronize()
        return (peer.download(seen) == 9).all()

    check_order(sees_new_values)


def import_follows_a_side_stream(peer):
    import_follows(peer, peer.side_stream)


def import_follows_the_default_stream(peer):
    import_follows(peer, peer.default_stream)


def export_precedes_a_side_stream(peer):
    export_precedes(peer, peer.side_stream)


def export_precedes_the_default_stream(peer):
    export_precedes(peer, peer.default_stream)


def filters_on_the_device(peer):
    frames = np.random.default_rng(0).integers(-500, 500, (20_000, 33), np.int16)
    on_gpu = plait.from_array(peer.upload(frames), 30_000).bandpass(300, 6000).cmr()
    on_cpu = plait.from_numpy(frames, 30_000).bandpass(300, 6000).cmr().to("cpu")
    got = peer.download(peer.take(on_gpu.to_array(100, 15_000)))
    expect(got.tobytes() == on_cpu[100:15_000].tobytes(), "the bytes are not the CPU's")


def bfloat16_and_the_host(peer):
    if peer is Torch:
        ours = plait.from_dlpack(torch.arange(5, device="cuda", dtype=torch.bfloat16))
        expect(torch.from_dlpack(ours * 2).tolist() == [0, 2, 4, 6, 8], "bfloat16 is wrong")
        for host in torch.arange(5.0), torch.arange(5.0).pin_memory():
            back = torch.from_dlpack(plait.from_dlpack(host))
            expect(back.data_ptr() == host.data_ptr(), "the host's memory was copied")
    ours = plait.from_dlpack(peer.upload(np.arange(5)))
    expect(np.from_dlpack(ours, device="cpu").tolist() == [*range(5)], "NumPy's copy is wrong")


def exits_cleanly():
    program = """
import plait, torch, cupy
ours = plait.zeros(1000, "float32", device="cuda")
kept = [torch.from_dlpack(ours), cupy.from_dlpack(ours), ours.__dlpack__()]
kept += [plait.from_dlpack(torch.ones(9, device="cuda")), plait.from_dlpack(cupy.ones(9))]
kept += [torch.from_dlpack(kept[-1]), cupy.from_dlpack(kept[-2]), kept]
"""
    words = [sys.executable, "-c", f"import sys; sys.path[:] = {sys.path!r}{program}"]
    done = subprocess.run(words, capture_output=True, text=True, timeout=120)
    expect(done.returncode == 0 and not done.stderr, f"status {done.returncode}: {done.stderr}")


def passes(check, *peers):
    name = " ".join([check.__name__, *(peer.__name__ for peer in peers)])
    try:
        check(*peers)
    except Exception:
        print(f"FAILED {name}\n{traceback.format_exc()}", flush=True)
        return False
    print(f"passed {name}", flush=True)
    return True


def main():
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CuPy {cupy.__version__}")
    checks = [
        shares_memory_both_ways,
        keeps_and_frees_memory,
        import_follows_a_side_stream,
        import_follows_the_default_stream,
        export_precedes_a_side_stream,
        export_precedes_the_default_stream,
        filters_on_the_device,
        bfloat16_and_the_host,
    ]
    results = [passes(check, peer) for peer in (Torch, Cupy) for check in checks]
    sys.exit(not all([*results, passes(exits_cleanly)]))


if __name__ == "__main__":
    main()
