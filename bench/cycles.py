"""Memory over thousands of cycles of opening a device, running a job and closing it."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, program
from results import Row

ROUNDS = [100, 2900]


def resident_bytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) * 1024


def card_bytes() -> float:
    """The memory in use on the whole GPU, since a container may hide which process holds it."""
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return int(subprocess.check_output(query).split()[0]) * 2**20


def watch(bench: Bench, device: str) -> Iterator[tuple[str, float]]:
    words, pipe = program("cycles", device), subprocess.PIPE
    with subprocess.Popen(words, cwd=bench.folder, stdin=pipe, stdout=pipe, text=True) as child:
        assert child.stdin and child.stdout
        for index, cycles in enumerate(ROUNDS):
            print(cycles, file=child.stdin, flush=True)
            if not child.stdout.readline():
                raise SystemExit(f"a cycle failed on {device}")
            after = f"After {sum(ROUNDS[: index + 1])} cycles"
            yield f"{after}, on the host", resident_bytes(child.pid)
            if device != "cpu" and shutil.which("nvidia-smi"):
                yield f"{after}, on the card", card_bytes()


def measure(bench: Bench) -> Iterator[Row]:
    found: dict[str, dict[str, float]] = {}
    for device in ["cpu", *bench.gpus[:1]]:
        for work, size in watch(bench, device):
            found.setdefault(work, {})[device] = size
    return (Row(work, sizes, unit="bytes") for work, sizes in found.items())
