"""Operations on arrays, beside a copy on the same device and beside NumPy, PyTorch and CuPy."""

import importlib
import importlib.util
import subprocess
from collections.abc import Callable, Iterator
from typing import Any

from harness import CHANNELS, FRAMES, Bench, median_seconds, program
from results import Limit, Row, Target

LAUNCHES = 300
TINY = "x + y"
NAMES = {"numpy": "NumPy", "torch": "PyTorch", "cupy": "CuPy"}
NO_TARGET = ("copy", "transpose")

Operations = dict[str, Callable[[], object]]


def time_plait(device: str, rows: int, calls: int) -> dict[str, tuple[float, float]]:
    """The bytes and the seconds of each operation."""
    lines = subprocess.check_output(
        program("operations", device, rows, calls), text=True
    ).splitlines()
    fields = (line.split("\t") for line in lines)
    return {name: (float(moved), float(seconds)) for name, moved, seconds in fields}


def peer_operations(peer: Any, rows: int) -> Operations:
    """The peer's version of each operation, writing into an existing array where it can."""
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

    return median_seconds(run) / calls


def compare(bench: Bench, devices: list[str], modules: list[str], calls: int) -> Iterator[Row]:
    peers = {NAMES[name]: importlib.import_module(name) for name in modules if bench.peers}
    on_gpu = devices != ["cpu"]
    place = "" if on_gpu else ", on the CPU"

    def time_peers(operations: dict[str, Operations], work: str, calls: int) -> dict[str, float]:
        return {
            name: time_peer(peers[name], each[work], calls) for name, each in operations.items()
        }

    ours = {device: time_plait(device, FRAMES, calls) for device in devices}
    theirs = {name: peer_operations(peer, FRAMES) for name, peer in peers.items()}
    copied, copy_seconds = ours[devices[0]]["copy"]
    for work, (moved, _) in ours[devices[0]].items():
        if bench.wants(work + place):
            yield Row(
                (f"`{work}`" if {"+", "*"} & set(work) else work.capitalize()) + place,
                {device: times[work][1] for device, times in ours.items()},
                time_peers(theirs, work, calls),
                Limit("a copy", copy_seconds * moved / copied),
                Target("share", 0.85) if on_gpu and work not in NO_TARGET else None,
            )
    if bench.wants(work := f"`{TINY}` on one row{place}"):
        theirs = {name: peer_operations(peer, 1) for name, peer in peers.items()}
        yield Row(
            work,
            {device: time_plait(device, 1, LAUNCHES)[TINY][1] for device in devices},
            time_peers(theirs, TINY, LAUNCHES),
            target=Target("most", 4e-6) if on_gpu else None,
        )


def measure(bench: Bench) -> Iterator[Row]:
    if bench.gpus:
        installed = [*filter(importlib.util.find_spec, ["torch", "cupy"])]
        yield from compare(bench, bench.gpus, installed, 20)
    yield from compare(bench, ["cpu"], ["numpy"], 1)
