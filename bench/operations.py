"""Operations on arrays, beside a copy on the same device and beside NumPy, PyTorch and CuPy."""

import importlib
import importlib.util
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import BUILD, CHANNELS, FRAMES, median_seconds

LAUNCHES = 300
TINY = "x + y"

Operations = dict[str, Callable[[], object]]


def time_plait(device: str, rows: int, calls: int) -> dict[str, tuple[float, float]]:
    """The bytes and the seconds of each operation."""
    words = [BUILD / "bench/plait-bench-operations", device, rows, calls]
    lines = subprocess.check_output([*map(str, words)], text=True).splitlines()
    fields = (line.split("\t") for line in lines)
    return {name: (float(moved), float(seconds)) for name, moved, seconds in fields}


def peer_operations(peer: Any, rows: int) -> Operations:
    """Each writes into an array that exists, where the peer can."""
    if peer.__name__ == "torch":
        x, y = (peer.randint(-8, 9, (rows, CHANNELS), device="cuda").float() for _ in range(2))
        counts, turned, copy = x.short(), x.T.contiguous(), peer.Tensor.copy_
    else:
        x, y = (peer.random.randint(-8, 9, (rows, CHANNELS)).astype("f4") for _ in range(2))
        counts, turned = x.astype("i2"), x.T.copy()

        def copy(to: Any, source: Any) -> None:
            peer.copyto(to, source, casting="unsafe")

    out, row = peer.empty_like(x), y[0]
    return {
        "copy": lambda: copy(out, x),
        "x + y": lambda: peer.add(x, y, out=out),
        "a * x + tanh(y)": lambda: peer.add(2.5 * x, peer.tanh(y, out=out), out=out),
        "x * row": lambda: peer.multiply(x, row, out=out),
        "int16 to float32": lambda: copy(out, counts),
        "float32 to int16": lambda: copy(counts, x),
        "transpose": lambda: copy(turned, x.T),
        "sum of all": x.sum,
        "sum of each column": lambda: x.sum(0),
        "sum of each row": lambda: x.sum(1),
        "argmax of each row": lambda: x.argmax(1),
    }


def time_peer(peer: Any, operation: Callable[[], object], calls: int) -> float:
    def run() -> None:
        for _ in range(calls):
            operation()
        if peer.__name__ == "torch":
            peer.cuda.synchronize()
        elif peer.__name__ == "cupy":
            peer.cuda.Device().synchronize()

    return median_seconds(run, 5) / calls


def compare(devices: list[str], peers: list[Any], calls: int) -> None:
    ours = {device: time_plait(device, FRAMES, calls) for device in devices}
    theirs = {peer: peer_operations(peer, FRAMES) for peer in peers}
    names = [*devices, *(f"{peer.__name__} {peer.__version__}" for peer in peers)]
    print(f"{'ms, and share of a copy':<24}", *(f"{name:>20}" for name in names))
    for name in ours[devices[0]]:
        cells = []
        for times in ours.values():
            (moved, seconds), (copied, copy_seconds) = times[name], times["copy"]
            cells.append(f"{1e3 * seconds:.3f} ({moved / seconds * copy_seconds / copied:4.0%})")
        cells += [f"{1e3 * time_peer(peer, theirs[peer][name], calls):.3f}" for peer in peers]
        print(f"{name:<24}", *(f"{cell:>20}" for cell in cells), flush=True)
    tiny = [time_plait(device, 1, LAUNCHES)[TINY][1] for device in devices]
    tiny += [time_peer(peer, peer_operations(peer, 1)[TINY], LAUNCHES) for peer in peers]
    print(f"{'us, for one row of ' + TINY:<24}", *(f"{1e6 * seconds:>20.2f}" for seconds in tiny))


def main(_folder: Path, gpus: list[str]) -> None:
    compare(["cpu"], [importlib.import_module("numpy")], 1)
    if gpus:
        installed = filter(importlib.util.find_spec, ["torch", "cupy"])
        compare(gpus, [*map(importlib.import_module, installed)], 20)
