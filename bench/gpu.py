"""Band-pass, median and whitening on a GPU, int16 to int16, beside PyTorch on the same card."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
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
    report,
)
from scipy import signal

EDGE = 2000  # frames that the peer's circular filter gets wrong


def make_peer(matrix: Values) -> Callable[[torch.Tensor], torch.Tensor]:
    """PyTorch has no fast recursive filter, so it applies the same response by FFT."""
    _, response = signal.sosfreqz(SECTIONS, np.fft.rfftfreq(FRAMES, 1 / RATE), fs=RATE)
    gains = torch.tensor(np.abs(response[:, None]) ** 2, dtype=torch.float32, device="cuda")
    weights = torch.tensor(200 * matrix, dtype=torch.float32, device="cuda")

    def clean(samples: torch.Tensor) -> torch.Tensor:
        values = torch.fft.irfft(torch.fft.rfft(samples.float(), dim=0) * gains, FRAMES, dim=0)
        values = values.contiguous()
        values -= values.median(dim=1, keepdim=True).values
        return (values @ weights).round_().clamp_(-32768, 32767).to(torch.int16)

    return clean


def time_peer(block: Samples, matrix: Values, expected: Values) -> dict[str, float]:
    clean = make_peer(matrix)
    host = torch.from_numpy(block).pin_memory()
    result = torch.empty_like(host).pin_memory()
    resident = host.cuda()

    def on_device() -> None:
        clean(resident)
        torch.cuda.synchronize()

    def from_host() -> None:
        result.copy_(clean(host.cuda(non_blocking=True)), non_blocking=True)
        torch.cuda.synchronize()

    seconds = {"device": median_seconds(on_device, 15), "host": median_seconds(from_host, 15)}
    # Its median is the lower of the middle two, which costs a few counts.
    check("PyTorch", result.numpy()[EDGE:], expected[EDGE:], 20)
    return seconds


def main(folder: Path, devices: list[str]) -> None:
    block = make_block()
    block.tofile(folder / "block.raw")
    matrix = (np.eye(CHANNELS) + np.random.default_rng(1).normal(0, 0.01, (CHANNELS,) * 2)) / 60
    np.save(folder / "matrix.npy", matrix)
    stages = [BANDPASS, "cmr", f"whiten:matrix={folder / 'matrix.npy'}"]
    expected = expected_start(block, median=True) @ matrix * 200

    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
    theirs = time_peer(block, matrix, expected)
    for device in devices:
        for place, work in ("device", "on the device"), ("host", "pinned host to pinned host"):
            words = [device, place, folder / "block.raw", RAW, folder / "ours.raw", *stages]
            ours = subprocess.check_output([BUILD / "bench/plait-bench-buffers", *map(str, words)])
            check("Plait", load(folder / "ours.raw"), expected, 0.51)
            report(f"all three, {work}; {device}", float(ours), "PyTorch", theirs[place])
