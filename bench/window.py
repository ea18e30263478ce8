"""A window of one second from a lazy chain, on the CPU, beside SpikeInterface's."""

import itertools
from collections.abc import Iterator

import spikeinterface
from files import Source
from harness import (
    BANDPASS,
    CHANNELS,
    RATE,
    Bench,
    check,
    clean,
    import_package,
    make_block,
    median_seconds,
)
from results import Row
from spikeinterface import preprocessing


def measure(bench: Bench) -> Iterator[Row]:
    source = Source(bench.folder, make_block())
    ours = import_package().open(source.path, raw=source.raw).to("cpu").apply(BANDPASS, "cmr")
    theirs = spikeinterface.read_binary(source.path, RATE, "int16", num_channels=CHANNELS)
    theirs = preprocessing.bandpass_filter(theirs, 300, 6000, dtype="float32")
    theirs = preprocessing.common_reference(theirs, operator="median")

    expected = clean(source.samples[: 3 * RATE].astype(float))[RATE : 2 * RATE]
    check("Plait", ours[RATE : 2 * RATE], expected, 0.01)
    check("SpikeInterface", theirs.get_traces(0, RATE, 2 * RATE), expected, 1)  # a short margin

    # No window follows its predecessor, so no cached state can help.
    starts = itertools.cycle(second * RATE + 1234 for second in (4, 7, 1, 5, 8, 2, 6, 3))
    yield Row(
        "Band-pass, median; 1 s as float32",
        {"cpu": median_seconds(lambda: ours[(at := next(starts)) : at + RATE])},
        bench.time_peer(
            "SpikeInterface", lambda: theirs.get_traces(0, at := next(starts), at + RATE)
        ),
    )
