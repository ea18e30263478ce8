"""Stages on a GPU, beside PyTorch or CuPy on the same card, and beside the card's own limits."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cupy
import numpy as np
import torch
from cupyx.scipy import ndimage as cupy_ndimage
from cupyx.scipy import signal as cupy_signal
from harness import (
    BANDPASS,
    BUILD,
    CHANNELS,
    FRAMES,
    RATE,
    RAW,
    SECTIONS,
    Samples,
    Values,
    check,
    expected_start,
    load,
    make_block,
    median_seconds,
)
from scipy import ndimage, signal

EDGE = 2000  # frames that the peer's circular filter gets wrong
TAPS = signal.firwin(129, [300, 6000], pass_zero=False, fs=RATE)
MATRIX = (np.eye(CHANNELS) + np.random.default_rng(1).normal(0, 0.01, (CHANNELS,) * 2)) / 60
WHITE_GAIN = 200
WINDOW = 1024
CHECKED = slice(0, CHANNELS, 48)  # the channels whose spectra are checked
SIDE = 8192  # of the product that measures the rate of arithmetic
VALUES = FRAMES * CHANNELS


@dataclass
class Row:
    work: str
    peer: str
    theirs: Callable[[], Any]
    expected: Values
    limit: float
    stages: list[str] = field(default_factory=list)
    mode: str = "device"  # of plait-bench-buffers
    alone: bool = False  # leave out decoding and encoding, as the peer does
    tolerance: float = 0.51  # of the peer's answer


def time_on_gpu(work: Callable[[], object]) -> float:
    def finish() -> None:
        work()
        torch.cuda.synchronize()

    return median_seconds(finish, 15)


class Limits:
    """What the card does at best, measured through PyTorch."""

    def __init__(self) -> None:
        source, target = (torch.rand(VALUES, device="cuda") for _ in range(2))
        self.copy = time_on_gpu(lambda: target.copy_(source))
        square = torch.randn(SIDE, SIDE, device="cuda")
        self.fma = time_on_gpu(lambda: square @ square) / SIDE**3
        hosts = [torch.zeros(VALUES, dtype=torch.int16).pin_memory() for _ in range(2)]
        up, down = (host.cuda() for host in hosts)
        other = torch.cuda.Stream()

        def both_ways() -> None:
            up.copy_(hosts[0], non_blocking=True)
            with torch.cuda.stream(other):
                hosts[1].copy_(down, non_blocking=True)

        self.bus = time_on_gpu(both_ways)

    def of(self, moved: float, fused: float = 0) -> float:
        """For so many bytes read and written, and multiply-adds, to each of the block's values."""
        return max(self.copy * moved / 8, self.fma * fused * VALUES)


def make_cleaning_rows(block: Samples, matrix_path: Path, limits: Limits) -> list[Row]:
    """PyTorch has no fast recursive filter, so it applies the same response by FFT. Its median is
    the lower of the middle two, which costs a few counts."""
    _, response = signal.sosfreqz(SECTIONS, np.fft.rfftfreq(FRAMES, 1 / RATE), fs=RATE)
    gains = torch.tensor(np.abs(response[:, None]) ** 2, dtype=torch.float32, device="cuda")
    weights = torch.tensor(WHITE_GAIN * MATRIX, dtype=torch.float32, device="cuda")
    host = torch.from_numpy(block).pin_memory()
    result = torch.empty_like(host).pin_memory()
    samples = host.cuda()
    floats = samples.float()

    def bandpass(values: torch.Tensor) -> Any:
        return torch.fft.irfft(torch.fft.rfft(values, dim=0) * gains, FRAMES, dim=0)

    def reference(values: torch.Tensor) -> torch.Tensor:
        return values - values.median(dim=1, keepdim=True).values

    def clean(counts: torch.Tensor) -> torch.Tensor:
        values = reference(bandpass(counts.float()).contiguous())
        return (values @ weights).round_().clamp_(-32768, 32767).to(torch.int16)

    def from_host() -> torch.Tensor:
        return result.copy_(clean(host.cuda(non_blocking=True)), non_blocking=True)

    start = block[: RATE // 2].astype(np.float64)
    whiten = f"whiten:matrix={matrix_path}"
    three = [BANDPASS, "cmr", whiten]
    filtered = expected_start(block, median=False)
    referenced = start - np.median(start, axis=1, keepdims=True)
    white = start @ MATRIX * WHITE_GAIN
    cleaned = expected_start(block, median=True) @ MATRIX * WHITE_GAIN
    copy, product = limits.of(8), limits.of(8, CHANNELS)
    return [
        Row(
            "band-pass alone",
            "PyTorch",
            lambda: bandpass(floats),
            filtered,
            copy,
            [BANDPASS],
            alone=True,
        ),
        Row(
            "median alone",
            "PyTorch",
            lambda: reference(floats),
            referenced,
            copy,
            ["cmr"],
            alone=True,
            tolerance=6,
        ),
        Row(
            "whitening alone",
            "PyTorch",
            lambda: floats @ weights,
            white,
            product,
            [whiten],
            alone=True,
        ),
        Row(
            "all three, on the device",
            "PyTorch",
            lambda: clean(samples),
            cleaned,
            product,
            three,
            tolerance=20,
        ),
        Row(
            "all three, host to host",
            "PyTorch",
            from_host,
            cleaned,
            limits.bus,
            three,
            "host",
            tolerance=20,
        ),
    ]


def make_other_rows(block: Samples, limits: Limits) -> list[Row]:
    floats, taps = cupy.asarray(block, "f4"), cupy.asarray(TAPS, "f4")
    start = block[:RATE].astype(np.float64)
    return [
        Row(
            "FIR of 129 taps alone",
            "CuPy",
            lambda: cupy_ndimage.convolve1d(floats, taps, axis=0, mode="constant"),
            ndimage.convolve1d(start, TAPS, axis=0, mode="constant")[: RATE // 2],
            limits.of(8, len(TAPS)),
            ["firwin:129,low=300,high=6000,edges=zero"],
            alone=True,
        ),
        Row(
            "resampling by 1/12, from int16",
            "CuPy",
            lambda: cupy_signal.resample_poly(floats, 1, 12, axis=0),
            signal.resample_poly(start, 1, 12, axis=0)[:-20],
            limits.of(2 + 2 / 12, 241 / 12),
            ["resample:down=12"],
        ),
        Row(
            f"Welch of {WINDOW}, from int16",
            "CuPy",
            lambda: cupy_signal.welch(floats, RATE, nperseg=WINDOW, axis=0)[1],
            signal.welch(block[:, CHECKED].astype(np.float64), RATE, nperseg=WINDOW, axis=0)[1],
            limits.of(2, 25),
            mode="welch",
        ),
    ]


def check_spectra(name: str, got: Values, expected: Values) -> None:
    if not np.allclose(got.reshape(-1, CHANNELS)[:, CHECKED], expected, rtol=1e-3, atol=0):
        raise SystemExit(f"{name}'s spectra are wrong")


def time_peer(row: Row) -> float:
    got = row.theirs()
    torch.cuda.synchronize()
    got = got.get() if row.peer == "CuPy" else got.cpu().numpy()
    if row.mode == "welch":
        check_spectra(row.peer, got, row.expected)
    else:
        check(row.peer, got[EDGE:], row.expected[EDGE:], row.tolerance)
    return time_on_gpu(row.theirs)


def time_plait(row: Row, device: str, folder: Path) -> float:
    """A stage's time alone is what a second one adds to the chain."""
    output = folder / "ours.raw"

    def run(stages: list[str]) -> float:
        words = [device, row.mode, folder / "block.raw", RAW, output, *stages]
        return float(
            subprocess.check_output([BUILD / "bench/plait-bench-buffers", *map(str, words)])
        )

    seconds = run(row.stages)
    if row.mode == "welch":
        check_spectra("Plait", np.fromfile(output), row.expected)
    else:
        check("Plait", load(output), row.expected, 0.51)
    return run(2 * row.stages) - seconds if row.alone else seconds


def main(folder: Path, devices: list[str]) -> None:
    block = make_block()
    block.tofile(folder / "block.raw")
    np.save(folder / "matrix.npy", MATRIX)
    torch.set_float32_matmul_precision("highest")
    limits = Limits()
    rows = make_cleaning_rows(block, folder / "matrix.npy", limits) + make_other_rows(block, limits)
    print(
        f"PyTorch {torch.__version__} and CuPy {cupy.__version__} on {torch.cuda.get_device_name()}"
    )
    peers = [time_peer(row) for row in rows]
    for device in devices:
        print(device)
        for row, theirs in zip(rows, peers, strict=True):
            ours = time_plait(row, device, folder)
            print(
                f"  {row.work:<32} Plait {1e3 * ours:6.2f} ms"
                f"   {row.peer:<8} {1e3 * theirs:6.2f} ms  {theirs / ours:5.1f}x"
                f"   limit {1e3 * row.limit:5.2f} ms  {row.limit / ours:4.0%}",
                flush=True,
            )
