"""The unpinned matrix product beside cuBLAS through PyTorch, and a pool beside one stream."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import torch
from harness import Bench, program
from results import Row

COUNTS = {64: 1000, 256: 1000, 512: 200, 1024: 100, 2048: 20, 4096: 5, 8192: 2}  # by side
SMALL = [(64, 16), (128, 1), (128, 16), (256, 1), (256, 16), (512, 16)]  # side, products a lease
FIRST_USE = 1024  # the side whose first round is shown
SMALL_COUNT = 1024
THREADS = 4


def time_plait(cache: Path, device: str, *numbers: int) -> tuple[float, float]:
    """Times the first round, which tunes if `cache` is new, and the median of the rest."""
    words = program("products", device, *numbers)
    environment = {**os.environ, "PLAIT_CACHE_DIR": str(cache)}
    first, median = subprocess.check_output(words, env=environment).split()
    return float(first), float(median)


def time_peer(bench: Bench, side: int, count: int) -> dict[str, float]:
    """Uses integers in the same range as Plait's, since a GPU's speed depends on the values."""
    torch.set_float32_matmul_precision("highest")
    a, b, product = (torch.randint(-8, 9, (side, side), device="cuda").float() for _ in range(3))

    def multiply() -> None:
        for _ in range(count):
            torch.mm(a, b, out=product)
        torch.cuda.synchronize()

    def check(_: None) -> None:
        if not torch.equal(product[-1].double(), a[-1].double() @ b.double()):
            raise SystemExit("PyTorch's product is wrong")

    return bench.time_peer("PyTorch", multiply, check)


def measure(bench: Bench) -> Iterator[Row]:
    device, cache = bench.gpus[0], bench.folder / "cache"
    for side, count in COUNTS.items():
        if bench.wants(work := f"{count} products of side {side}"):
            first, ours = time_plait(bench.folder / f"cache-{side}", device, side, count, 0, count)
            yield Row(work, {device: ours}, time_peer(bench, side, count))
            if side == FIRST_USE:
                yield Row(f"{work}, with loading and tuning", {device: first})
    for side, batch in SMALL:
        if bench.wants(work := f"{SMALL_COUNT} of side {side} in a pool, {batch} a lease"):
            _, alone = time_plait(cache, device, side, SMALL_COUNT, 0, batch)
            _, pooled = time_plait(cache, device, side, SMALL_COUNT, THREADS, batch)
            yield Row(work, {device: pooled}, {"One stream": alone})
