"""The unpinned matrix product beside cuBLAS through PyTorch, and a pool beside one stream."""

import os
import subprocess
from pathlib import Path

import torch
from harness import BUILD, median_seconds, report

COUNTS = {64: 1000, 256: 1000, 512: 200, 1024: 100, 2048: 20, 4096: 5, 8192: 2}  # by side
SMALL = [(64, 16), (128, 1), (128, 16), (256, 1), (256, 16), (512, 16)]  # side, products a lease
SMALL_COUNT = 1024
THREADS = 4


def time_plait(cache: Path, device: str, *numbers: int) -> tuple[float, float]:
    """The first round, which tunes if `cache` is new, and the median of the rest."""
    words = [BUILD / "bench/plait-bench-products", device, *numbers]
    environment = {**os.environ, "PLAIT_CACHE_DIR": str(cache)}
    first, median = subprocess.check_output([*map(str, words)], env=environment).split()
    return float(first), float(median)


def time_peer(side: int, count: int) -> float:
    """On whole numbers of the same range as Plait's, since a card's speed depends on the values."""
    torch.set_float32_matmul_precision("highest")
    a, b, product = (torch.randint(-8, 9, (side, side), device="cuda").float() for _ in range(3))

    def multiply() -> None:
        for _ in range(count):
            torch.mm(a, b, out=product)
        torch.cuda.synchronize()

    seconds = median_seconds(multiply, 15)
    if not torch.equal(product[-1].double(), a[-1].double() @ b.double()):
        raise SystemExit("PyTorch's product is wrong")
    return seconds


def main(folder: Path, devices: list[str]) -> None:
    device = devices[0]
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
    for side, count in COUNTS.items():
        first, ours = time_plait(folder / f"cache-{side}", device, side, count, 0, count)
        work = f"{count} of side {side}; {device}; first use {first - ours:.2f} s"
        report(work, ours, "PyTorch", time_peer(side, count))
    for side, batch in SMALL:
        _, alone = time_plait(folder / "cache", device, side, SMALL_COUNT, 0, batch)
        _, pooled = time_plait(folder / "cache", device, side, SMALL_COUNT, THREADS, batch)
        report(f"pool: {SMALL_COUNT} of side {side}, {batch} a lease", pooled, "one stream", alone)
