"""A window of one second from a lazy chain, on the CPU, beside SpikeInterface's."""

import itertools
import sys
from pathlib import Path

import numpy as np
import spikeinterface
import spikeinterface.preprocessing
from harness import (
    BANDPASS,
    CHANNELS,
    RATE,
    RAW,
    SECTIONS,
    check,
    make_block,
    median_seconds,
    report,
)
from scipy import signal

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))
import plait


def main(folder: Path) -> None:
    block, source = make_block(), folder / "block.raw"
    block.tofile(source)
    ours = plait.open(source, raw=RAW).to("cpu").apply(BANDPASS, "cmr")
    theirs = spikeinterface.read_binary(source, RATE, "int16", num_channels=CHANNELS)
    theirs = spikeinterface.preprocessing.bandpass_filter(theirs, 300, 6000, dtype="float32")
    theirs = spikeinterface.preprocessing.common_reference(theirs, operator="median")

    expected = signal.sosfiltfilt(SECTIONS, block[: 3 * RATE].astype(float), axis=0)[
        RATE : 2 * RATE
    ]
    expected -= np.median(expected, axis=1, keepdims=True)
    check("Plait", ours[RATE : 2 * RATE], expected, 0.01)
    check("SpikeInterface", theirs.get_traces(0, RATE, 2 * RATE), expected, 1)  # a short margin

    # No window follows on from the one before, so nothing that was kept of that can help.
    starts = itertools.cycle(second * RATE + 1234 for second in (4, 7, 1, 5, 8, 2, 6, 3))
    our_seconds = median_seconds(lambda: ours[(at := next(starts)) : at + RATE], 15)
    their_seconds = median_seconds(lambda: theirs.get_traces(0, at := next(starts), at + RATE), 7)
    print(f"SpikeInterface {spikeinterface.__version__}")
    report("band-pass, median; 1 s as float32", our_seconds, "SpikeInterface", their_seconds)
