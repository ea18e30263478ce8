"""Peak resident memory of the command, for 385 channels at two lengths."""

import subprocess
import sys
from pathlib import Path

from harness import BANDPASS, command, plait

LENGTHS = (10, 100)
CHAINS = (
    f"{BANDPASS} cmr whiten",
    "bandpass:0.5,300",
    "highpass:0.5 lowpass:300",
    "highpass:0.5 notch:50",
)

# A child's peak starts from its parent's, so a small interpreter starts the command.
MEASURE = """
import os, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
_, status, usage = os.wait4(child, 0)
print(usage.ru_maxrss)
sys.exit(status != 0)
"""


def peak_megabytes(words: list[str]) -> float:
    kilobytes = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *words])
    return int(kilobytes) * 1024 / 1e6


def main(folder: Path, devices: list[str]) -> None:
    output = folder / "out.ap.bin"
    for seconds in LENGTHS:
        plait("synth", folder / f"{seconds}.ap.bin", "--seconds", seconds, "--quiet")
    for device in devices:
        for chain in CHAINS:
            line = f"{chain + '; ' + device:<52}"
            for seconds in LENGTHS:
                words = [folder / f"{seconds}.ap.bin", output, *chain.split(), "--device", device]
                peak = peak_megabytes(command("run", *words, "--force", "--quiet"))
                output.unlink()
                line += f" {peak:5.0f} MB at {seconds:3} s  "
            print(line.rstrip(), flush=True)
