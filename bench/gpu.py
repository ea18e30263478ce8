"""Stages on a GPU, beside PyTorch or CuPy on the same card, and beside the card's own limits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import cupy
import harness
import numpy as np
import torch
from cupyx.scipy import ndimage as cupy_ndimage
from cupyx.scipy import signal as cupy_signal
from harness import (
    BANDPASS,
    CHANNELS,
    FRAMES,
    RATE,
    ROUNDED,
    SECTIONS,
    WHITE_GAIN,
    Bench,
    Rates,
    Samples,
    Values,
    median_seconds,
)
from results import Limit, Row, Target
from scipy import ndimage, signal

EDGE = 2000  # frames that the peer's circular filter gets wrong
CHECKED_FRAMES = RATE // 2  # checked against a reference made from the first second
CHECKED_CHANNELS = slice(0, CHANNELS, 48)  # of spectra
TAPS = signal.firwin(129, [300, 6000], pass_zero=False, fs=RATE)
WINDOW = 1024
SIDE = 8192  # of the matrix product that measures the arithmetic rate
VALUES = FRAMES * CHANNELS
SLOWER = {"opencl": 1.5, "webgpu": 3}  # the most times slower than CUDA


@dataclass
class Case:
    work: str
    peer: str
    theirs: Callable[[], Any]
    expected: Values
    limit: Limit
    milliseconds: float  # the target
    stages: list[str] = field(default_factory=list)
    mode: str = "device"  # of plait-bench-buffers
    alone: bool = False  # leave out decoding and encoding, as the peer does
    tolerance: float = ROUNDED  # of the peer's answer
    portable: bool = False  # has targets for OpenCL and WebGPU too
    headline: bool = False


def finishing(work: Callable[[], Any]) -> Callable[[], Any]:
    def finish() -> Any:
        answer = work()
        torch.cuda.synchronize()
        return answer

    return finish


def measure_rates() -> Rates:
    source, target = (torch.rand(VALUES, device="cuda") for _ in range(2))
    copy = median_seconds(finishing(lambda: target.copy_(source)))
    square = torch.randn(SIDE, SIDE, device="cuda")
    multiply = median_seconds(finishing(lambda: square @ square))
    return Rates(copy / (8 * VALUES), multiply / SIDE**3, "cuBLAS")


def measure_bus() -> Limit:
    """Measures the bus, by uploading and downloading the block at once."""
    hosts = [torch.zeros(VALUES, dtype=torch.int16).pin_memory() for _ in range(2)]
    up, down = (host.cuda() for host in hosts)
    other = torch.cuda.Stream()

    def both_ways() -> None:
        up.copy_(hosts[0], non_blocking=True)
        with torch.cuda.stream(other):
            hosts[1].copy_(down, non_blocking=True)

    return Limit("the bus", median_seconds(finishing(both_ways)))


class Torch:
    """PyTorch has no fast recursive filter, so it applies the same response by FFT. Its median is
    the lower of the middle two, which costs a few counts."""

    def __init__(self, block: Samples, weights: Values) -> None:
        _, response = signal.sosfreqz(SECTIONS, np.fft.rfftfreq(FRAMES, 1 / RATE), fs=RATE)
        gains = np.abs(response[:, None]) ** 2
        self.gains = torch.tensor(gains, dtype=torch.float32, device="cuda")
        self.weights = torch.tensor(weights, dtype=torch.float32, device="cuda")
        self.host = torch.from_numpy(block).pin_memory()
        self.result = torch.empty_like(self.host).pin_memory()
        self.samples = self.host.cuda()
        self.floats = self.samples.float()

    def bandpass(self, values: Any) -> Any:
        return torch.fft.irfft(torch.fft.rfft(values, dim=0) * self.gains, FRAMES, dim=0)

    def reference(self, values: Any) -> Any:
        return values - values.median(dim=1, keepdim=True).values

    def clean(self, counts: Any) -> Any:
        values = self.reference(self.bandpass(counts.float()).contiguous())
        return (values @ self.weights).round_().clamp_(-32768, 32767).to(torch.int16)

    def clean_from_host(self) -> Any:
        return self.result.copy_(self.clean(self.host.cuda(non_blocking=True)), non_blocking=True)


def make_cleaning_cases(bench: Bench, block: Samples, rates: Rates) -> Iterator[Case]:
    whiten, matrix = harness.make_whitening(bench.folder)
    weights, start = WHITE_GAIN * matrix, block[:RATE].astype(np.float64)
    peer = Torch(block, weights)
    copy, product = rates.limit(8), rates.limit(8, CHANNELS)

    def case(work: str, theirs: Callable[[], Any], answer: Values, *rest: Any, **more: Any) -> Case:
        return Case(work, "PyTorch", theirs, answer[:CHECKED_FRAMES], *rest, **more)

    yield case(
        "Band-pass alone",
        lambda: peer.bandpass(peer.floats),
        *(harness.bandpass(start), copy, 1.0, [BANDPASS]),
        alone=True,
        portable=True,
    )
    yield case(
        "Median reference alone",
        lambda: peer.reference(peer.floats),
        *(harness.reference(start), copy, 0.4, ["cmr"]),
        alone=True,
        portable=True,
        tolerance=6,
    )
    yield case(
        "Whitening alone",
        lambda: peer.floats @ peer.weights,
        *(start @ weights, product, 2.3, [whiten]),
        alone=True,
    )
    three, cleaned = [BANDPASS, "cmr", whiten], harness.clean(start) @ weights
    yield case(
        "Band-pass, median, whitening, on the device",
        lambda: peer.clean(peer.samples),
        *(cleaned, product, 3.6, three),
        tolerance=20,
        headline=True,
    )
    yield case(
        "The same from pinned host memory, and back",
        peer.clean_from_host,
        *(cleaned, measure_bus(), 8.3, three, "host"),
        tolerance=20,
    )


def make_other_cases(block: Samples, rates: Rates) -> Iterator[Case]:
    floats, taps = cupy.asarray(block, "f4"), cupy.asarray(TAPS, "f4")
    start = block[:RATE].astype(np.float64)
    yield Case(
        "FIR of 129 taps alone",
        "CuPy",
        lambda: cupy_ndimage.convolve1d(floats, taps, axis=0, mode="constant"),
        ndimage.convolve1d(start, TAPS, axis=0, mode="constant")[:CHECKED_FRAMES],
        rates.limit(8, len(TAPS)),
        1.0,
        ["firwin:129,low=300,high=6000,edges=zero"],
        alone=True,
    )
    yield Case(
        "Resampling by 1/12, from int16",
        "CuPy",
        lambda: cupy_signal.resample_poly(floats, 1, 12, axis=0),
        signal.resample_poly(start, 1, 12, axis=0)[:-20],
        rates.limit(2 + 2 / 12, 241 / 12),
        0.8,
        ["resample:down=12,filter=scipy"],
    )
    checked = block[:, CHECKED_CHANNELS].astype(np.float64)
    yield Case(
        f"Welch of {WINDOW}, from int16",
        "CuPy",
        lambda: cupy_signal.welch(floats, RATE, nperseg=WINDOW, axis=0)[1],
        signal.welch(checked, RATE, nperseg=WINDOW, axis=0)[1],
        rates.limit(2, 25),
        2.0,
        mode="welch",
    )


def check(case: Case, name: str, got: Any, tolerance: float, edge: int = 0) -> None:
    name = f"{name}'s '{case.work}'"
    if case.mode == "welch":
        harness.check(
            name, got[:, CHECKED_CHANNELS] / case.expected, np.ones_like(case.expected), 1e-3
        )
    else:
        harness.check(name, got[edge : len(case.expected)], case.expected[edge:], tolerance)


def time_peer(bench: Bench, case: Case) -> dict[str, float]:
    def check_answer(got: Any) -> None:
        got = got.get() if case.peer == "CuPy" else got.cpu().numpy()
        check(case, case.peer, got, case.tolerance, EDGE)

    return bench.time_peer(case.peer, finishing(case.theirs), check_answer)


def time_plait(bench: Bench, case: Case, device: str, raw: str) -> float:
    """Times a case. A stage's time alone is measured as what a second copy adds to the chain."""
    seconds = harness.time_buffers(bench.folder, device, case.mode, raw, case.stages)
    dtype = "float64" if case.mode == "welch" else "int16"
    check(case, device, harness.load(bench.folder / "out.raw", dtype=dtype), ROUNDED)
    if not case.alone:
        return seconds
    twice = harness.time_buffers(bench.folder, device, case.mode, raw, 2 * case.stages)
    if twice <= seconds:
        print(f"{device} is too unsteady to tell a stage alone, so the next row has its whole time")
        return seconds
    return twice - seconds


def compare(bench: Bench, case: Case, raw: str) -> Iterator[Row]:
    peers = time_peer(bench, case)
    ours = {device: time_plait(bench, case, device, raw) for device in bench.gpus}
    target = Target("most", case.milliseconds / 1000)
    yield Row(case.work, ours, peers, case.limit, target, headline=case.headline)
    for device in ours:
        times = SLOWER.get(device.partition(":")[0])
        if times and case.portable and "cuda:0" in ours:
            target = Target("most", times * ours["cuda:0"])
            work = f"{case.work}, within {times} times CUDA's"
            yield Row(work, {device: ours[device]}, target=target)


def measure(bench: Bench) -> Iterator[Row]:
    block = harness.make_block()
    block.tofile(bench.folder / "in.raw")
    torch.set_float32_matmul_precision("highest")
    rates = measure_rates()
    for case in (*make_cleaning_cases(bench, block, rates), *make_other_cases(block, rates)):
        if bench.wants(case.work):
            yield from compare(bench, case, harness.describe(block))
