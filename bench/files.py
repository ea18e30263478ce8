"""File to file on the CPU, beside SpikeInterface on the same cores. Start-up counts for Plait, and
importing does not count for SpikeInterface."""

import os
import shutil
from pathlib import Path

import spikeinterface
import spikeinterface.preprocessing
from harness import (
    BANDPASS,
    CHANNELS,
    RATE,
    RAW,
    check,
    expected_start,
    load,
    make_block,
    median_seconds,
    plait,
    report,
)


def main(folder: Path) -> None:
    block = make_block()
    source, ours, theirs = folder / "block.raw", folder / "ours.raw", folder / "theirs"
    block.tofile(source)
    cores = len(os.sched_getaffinity(0))

    def run_plait() -> None:
        options = ["--raw", RAW, "--device", "cpu", "--force", "--quiet"]
        plait("run", source, ours, BANDPASS, "cmr", *options)

    def run_peer() -> None:
        chain = spikeinterface.read_binary(source, RATE, "int16", num_channels=CHANNELS)
        chain = spikeinterface.preprocessing.bandpass_filter(chain, freq_min=300, freq_max=6000)
        chain = spikeinterface.preprocessing.common_reference(chain, operator="median")
        chain.save(folder=theirs, n_jobs=cores, progress_bar=False, verbose=False)

    our_seconds = median_seconds(run_plait, 7, lambda: ours.unlink(missing_ok=True))
    their_seconds = median_seconds(run_peer, 3, lambda: shutil.rmtree(theirs, ignore_errors=True))
    expected = expected_start(block, median=True)
    check("Plait", load(ours), expected, 0.51)
    check("SpikeInterface", load(next(theirs.glob("*.raw"))), expected, 1.6)  # it rounds twice
    print(f"SpikeInterface {spikeinterface.__version__}")
    report(f"band-pass, median; {cores} cores", our_seconds, "SpikeInterface", their_seconds)
