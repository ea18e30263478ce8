"""Memory over thousands of cycles of opening a device, running a job and closing it."""

import shutil
import subprocess
from pathlib import Path

from harness import BUILD

ROUNDS = [100, 900, 1000, 1000]


def resident_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) / 1000


def card_memory() -> str:
    """That of the whole card, since a container may hide which process holds it."""
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader"]
    return subprocess.check_output(query, text=True).strip() if shutil.which(query[0]) else ""


def main(folder: Path, devices: list[str]) -> None:
    for device in devices:
        words = [str(BUILD / "bench/plait-bench-cycles"), device]
        with subprocess.Popen(
            words, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as child:
            assert child.stdin and child.stdout
            for index, cycles in enumerate(ROUNDS):
                print(cycles, file=child.stdin, flush=True)
                if not child.stdout.readline():
                    raise SystemExit(f"a cycle failed on {device}")
                print(
                    f"{device:<10} after {sum(ROUNDS[: index + 1]):4} cycles:"
                    f" {resident_megabytes(child.pid):6.1f} MB resident   {card_memory()}",
                    flush=True,
                )
