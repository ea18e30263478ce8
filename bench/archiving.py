"""Compressing a recording, beside mtscomp and SpikeInterface on the same cores.

The recording is the public Neuropixels 2.0 file if PLAIT_TEST_DATA names the folder of public
recordings, and otherwise a synthetic one.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import mtscomp
import numpy as np
import spikeinterface
from harness import CORES, RATE, Bench, Samples, check, load, median_seconds, plait
from results import Row, Target
from wavpack_numcodecs import WavPack

PUBLIC = "spikeglx/spikewrap/run-001_g0_t0.imec0.ap.bin"
CHANNELS = 385
ELECTRODES = 384
SECONDS = max(8, 2 * CORES)  # the peers give each core a second at a time


def make_recording(path: Path) -> str:
    """Returns its name. The public file is short, and is repeated with its electrodes in another
    order each time, so that no compressor finds a repeat."""
    if not (data := os.environ.get("PLAIT_TEST_DATA")):
        plait("synth", path, f"--channels={ELECTRODES}", f"--seconds={SECONDS}", "--quiet")
        return f"{SECONDS} s of synthetic signal"
    source = Path(data) / PUBLIC
    frames = np.array(load(source, CHANNELS))
    with path.open("wb") as file:
        for _ in range(SECONDS * RATE // len(frames)):
            frames.tofile(file)
            frames[:, :ELECTRODES] = np.roll(frames[:, :ELECTRODES], 8, axis=1)
    lines = source.with_suffix(".meta").read_text().splitlines(keepends=True)
    stale = "fileSizeBytes", "fileSHA1"
    path.with_suffix(".meta").write_text("".join(x for x in lines if not x.startswith(stale)))
    return f"{SECONDS} s of Neuropixels 2.0"


def count_bytes(path: Path) -> int:
    """The size on disk of the electrodes' samples."""
    return sum(file.stat().st_size for file in [*path.glob("traces_seg0/**/*"), path])


class Archiving:
    def __init__(self, bench: Bench) -> None:
        self.bench, self.source, self.out = bench, bench.folder / "rec.ap.bin", bench.folder / "out"
        self.name = make_recording(self.source)
        self.frames: Samples = load(self.source, CHANNELS)

    def clear(self) -> None:
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()

    def check_cbin(self, path: Path) -> None:
        reader = mtscomp.decompress(path, path.with_suffix(".ch"))
        check(path.name, reader[-RATE:], self.frames[-RATE:], 0)

    def check_zarr(self, path: Path) -> None:
        traces = spikeinterface.load(path).get_traces(start_frame=len(self.frames) - RATE)
        check(path.name, traces, self.frames[-RATE:, :ELECTRODES], 0)

    def write_mtscomp(self, path: Path) -> None:
        options = {"n_threads": CORES, "check_after_compress": False, "quiet": True}
        mtscomp.compress(
            self.source, path, path.with_suffix(".ch"), RATE, CHANNELS, np.int16, **options
        )

    def write_spikeinterface(self, path: Path, **codec: object) -> None:
        whole = spikeinterface.read_binary(self.source, RATE, "int16", CHANNELS)
        electrodes = whole.select_channels(whole.channel_ids[:ELECTRODES])
        electrodes.save(format="zarr", folder=path, n_jobs=CORES, progress_bar=False, **codec)

    def compare(
        self,
        label: str,
        words: list[str],
        peer: tuple[str, Callable[[Path], None]],
        ratio: float,
    ) -> Iterator[Row]:
        """Yields a row for the time, whose target is `ratio` times faster, and one for the size."""
        if not self.bench.wants(work := f"Writing {label}, {self.name}"):
            return
        path = self.out / words[0]
        check_output = self.check_cbin if path.suffix == ".cbin" else self.check_zarr
        ours = median_seconds(
            lambda: plait("run", self.source, path, *words[1:], "--quiet"),
            lambda _: check_output(path),
            self.clear,
        )
        size = count_bytes(path)
        name, write = peer
        peers = self.bench.time_peer(
            name, lambda: write(path), lambda _: check_output(path), self.clear
        )
        yield Row(work, {"cpu": ours}, peers, target=Target("ratio", ratio))
        sizes = {name: float(count_bytes(path)) for name in peers}
        work = f"Its size, of {self.frames.nbytes / 1e6:.0f} MB"
        yield Row(work, {"cpu": size}, sizes, target=Target("ratio", 0.99), unit="bytes")


def measure(bench: Bench) -> Iterator[Row]:
    job = Archiving(bench)

    def write_wavpack(path: Path) -> None:
        job.write_spikeinterface(path, compressors=WavPack(level=2, num_decoding_threads=1))

    yield from job.compare("a `.cbin`", ["rec.ap.cbin"], ("mtscomp", job.write_mtscomp), 3)
    wavpack = ["rec.zarr", "--codec=wavpack"]
    yield from job.compare("Zarr with WavPack", wavpack, ("SpikeInterface", write_wavpack), 1)
    blosc = "SpikeInterface", job.write_spikeinterface
    yield from job.compare("the default Zarr", ["rec.zarr"], blosc, 1)
