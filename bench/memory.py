"""Peak resident memory of the command, for 385 channels at two lengths."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import BANDPASS, Bench, command, plait
from results import Row, Target

LENGTHS = (10, 100)
CHAINS = (
    f"{BANDPASS} cmr whiten",
    "bandpass:0.5,300",
    "highpass:0.5 lowpass:300",
    "highpass:0.5 notch:50",
)

# A child inherits its parent's peak memory, so start the command from a small interpreter.
MEASURE = """
import os, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
_, status, usage = os.wait4(child, 0)
print(usage.ru_maxrss)
sys.exit(status != 0)
"""


def peak_bytes(source: Path, chain: str, device: str) -> float:
    output = source.with_name("out.ap.bin")
    words = command("run", source, output, *chain.split(), "--device", device, "--force", "--quiet")
    kilobytes = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *words])
    output.unlink()
    return int(kilobytes) * 1024


def measure(bench: Bench) -> Iterator[Row]:
    sources = {seconds: bench.folder / f"{seconds}.ap.bin" for seconds in LENGTHS}
    for seconds, source in sources.items():
        plait("synth", source, "--seconds", seconds, "--quiet")
    for chain in CHAINS:
        for seconds, source in sources.items():
            if bench.wants(work := f"`{chain}`, {seconds} s"):
                ours = {name: peak_bytes(source, chain, name) for name in ["cpu", *bench.gpus[:1]]}
                yield Row(work, ours, target=Target("most", 512e6), unit="bytes")
