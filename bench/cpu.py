"""The block on the CPU: from array to array beside SciPy and NumPy, and from file to file beside
SpikeInterface. Importing does not count for the peers."""

import shutil
from collections.abc import Iterator
from typing import Any

import arrays
import numpy as np
import spikeinterface
from files import Source
from harness import (
    BANDPASS,
    CHANNELS,
    CORES,
    RATE,
    Bench,
    Samples,
    Values,
    clean,
    make_block,
    make_whitening,
)
from numpy.typing import NDArray
from results import Row, Target
from spikeinterface import preprocessing

SHIFTS = np.arange(CHANNELS) // 2 % 12 / 13  # in samples, as on Neuropixels 1.0
EDGE = 1000  # frames at each end of a file, where each way to shift pads differently


def measure_arrays(bench: Bench, block: Samples) -> Iterator[Row]:
    values = block.astype(np.float32)
    stage, matrix = make_whitening(bench.folder)
    weights, product = matrix.astype(np.float32), np.empty_like(values)

    def multiply(frames: NDArray[Any]) -> Any:
        return np.matmul(frames, weights, out=product if frames is values else None)

    whiten = arrays.Work("Whitening", stage, "OpenBLAS", multiply, across=True, fused=CHANNELS)
    ratios = [(arrays.FILTER, 12), (arrays.MEDIAN, 12), (whiten, 0.85), (arrays.RESAMPLE, 12)]
    if wanted := [(work, ratio) for work, ratio in ratios if bench.wants(work.name)]:
        rates = arrays.measure_rates()
        for work, ratio in wanted:
            yield arrays.compare(bench, work.name, work, values, rates, ratio)


def time_spikeinterface(bench: Bench, source: Source, shifted: bool) -> dict[str, float]:
    folder = bench.folder / "theirs"

    def run() -> None:
        chain = spikeinterface.read_binary(source.path, RATE, "int16", num_channels=CHANNELS)
        if shifted:
            chain = preprocessing.phase_shift(chain, inter_sample_shift=SHIFTS)
        chain = preprocessing.bandpass_filter(chain, freq_min=300, freq_max=6000)
        chain = preprocessing.common_reference(chain, operator="median")
        chain.save(folder=folder, n_jobs=CORES, progress_bar=False, verbose=False)

    def check(_: None) -> None:
        """It rounds after each stage."""
        output = next(folder.glob("*.raw"))
        if shifted:
            source.check("SpikeInterface", output, shift_and_clean, 3, edge=EDGE)
        else:
            source.check("SpikeInterface", output, clean, 1.6)

    return bench.time_peer(
        "SpikeInterface", run, check, lambda: shutil.rmtree(folder, ignore_errors=True)
    )


def shift_and_clean(values: Values) -> Values:
    turns = np.fft.rfftfreq(len(values))[:, None] * SHIFTS
    spectra = np.fft.rfft(values, axis=0) * np.exp(-2j * np.pi * turns)
    return clean(np.fft.irfft(spectra, len(values), axis=0))


def measure_files(bench: Bench, block: Samples) -> Iterator[Row]:
    source, words = Source(bench.folder, block), [BANDPASS, "cmr", "--device=cpu"]
    if bench.wants(work := "File to file: band-pass, median"):
        ours = source.time_plait(clean, *words)
        peers = time_spikeinterface(bench, source, shifted=False)
        yield Row(work, {"cpu": ours}, peers, source.time_cp(), Target("ratio", 8), headline=True)
    if bench.wants(work := "File to file: shift, band-pass, median"):
        np.save(shifts := bench.folder / "shifts.npy", SHIFTS)
        ours = source.time_plait(shift_and_clean, f"shift:shifts={shifts}", *words, edge=EDGE)
        peers = time_spikeinterface(bench, source, shifted=True)
        yield Row(work, {"cpu": ours}, peers, source.time_cp(), Target("ratio", 15))


def measure(bench: Bench) -> Iterator[Row]:
    block = make_block()
    yield from measure_arrays(bench, block)
    yield from measure_files(bench, block)
