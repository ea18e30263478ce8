"""From file to file on more and more threads, beside SpikeInterface's recipe on every core."""

import multiprocessing
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from files import Source
from harness import (
    BANDPASS,
    CORES,
    RATE,
    SECONDS,
    Bench,
    bandpass,
    clean,
    load,
    make_block,
    reference,
)
from results import Row

CHUNK, MARGIN = RATE, RATE // 60  # a second, and five periods of the lower corner


def clean_chunk(source: Path, output: Path, start: int) -> None:
    samples, first = load(source), max(start - MARGIN, 0)
    values = bandpass(samples[first : start + CHUNK + MARGIN].astype(np.float32))
    values = reference(values[start - first :][:CHUNK].astype(np.float32, order="C"))
    np.memmap(output, np.int16, "r+", shape=samples.shape)[start:][:CHUNK] = values.round()


def clean_file(source: Source) -> None:
    with source.output.open("wb") as file:
        file.truncate(source.samples.nbytes)
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        starts = range(0, len(source.samples), CHUNK)
        pool.map(partial(clean_chunk, source.path, source.output), starts, chunksize=1)


def measure(bench: Bench) -> Iterator[Row]:
    times = max(min(CORES // 2, bench.longest // SECONDS), 1)  # five chunks for each process
    source = Source(bench.folder, make_block(), times)
    peers = bench.time_peer(
        f"SciPy on {CORES} cores",
        lambda: clean_file(source),
        lambda _: source.check("SciPy", source.output, clean, 0.6),
        source.remove_output,
    )
    limit = source.time_cp()
    for threads in sorted({2**power for power in range(CORES.bit_length())} | {CORES}):
        work = f"Band-pass, median, {times * SECONDS} s, {threads} thread{'s' * (threads > 1)}"
        if bench.wants(work):
            ours = source.time_plait(clean, BANDPASS, "cmr", "--device=cpu", f"--threads={threads}")
            yield Row(work, {"cpu": ours}, peers, limit, threads=threads)
