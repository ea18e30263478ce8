"""Reading compressed and record-by-record files, beside mtscomp and MNE."""

from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL, run

import mne
import mtscomp
import numpy as np
from harness import CHANNELS, RATE, Bench, Samples, check, command, load, median_seconds, plait
from results import Row

EDF_CHANNELS, EDF_RATE, EDF_RECORDS = 64, 1000, 600


def time_plait(path: Path, *words: str) -> dict[str, float]:
    """Both sides decode the whole file, and neither writes to a disk."""
    reading = command("run", path, "-", "--quiet", *words)
    return {"cpu": median_seconds(lambda: run(reading, check=True, stdout=DEVNULL))}


def compare_cbin(bench: Bench, work: str) -> Row:
    folder = bench.folder
    plain, stored, index = (folder / f"rec.ap.{end}" for end in ("bin", "cbin", "ch"))
    plait("synth", plain, f"--channels={CHANNELS - 1}", "--seconds=6", "--quiet")
    mtscomp.compress(
        plain, stored, index, RATE, CHANNELS, np.int16, check_after_compress=False, quiet=True
    )
    reader = mtscomp.decompress(stored, index)
    pool = reader.start_thread_pool()

    def theirs() -> list[Samples]:
        return list(
            pool.map(lambda chunk: reader.read_chunk.__wrapped__(*chunk), reader.iter_chunks())
        )

    plait("run", stored, folder / "back.raw", "--quiet")
    check("Plait", load(folder / "back.raw"), load(plain), 0)
    peers = bench.time_peer(
        "mtscomp", theirs, lambda chunks: check("mtscomp", np.vstack(chunks), load(plain), 0)
    )
    reader.stop_thread_pool()
    return Row(work, time_plait(stored), peers)


def write_edf(path: Path) -> None:
    fixed = [("0", 168), ("01.01.00", 8), ("00.00.00", 8), (256 * (EDF_CHANNELS + 1), 52)]
    fixed += [(EDF_RECORDS, 8), (1, 8), (EDF_CHANNELS, 4)]
    fixed += [(f"E{index}", 16) for index in range(EDF_CHANNELS)]
    fields = [
        ("", 80),
        ("uV", 8),
        (-500, 8),
        (500, 8),
        (-32768, 8),
        (32767, 8),
        ("", 80),
        (EDF_RATE, 8),
        ("", 32),
    ]
    fixed += [field for field in fields for _ in range(EDF_CHANNELS)]
    count = EDF_CHANNELS * EDF_RATE * EDF_RECORDS
    samples = np.random.default_rng(0).integers(-9999, 9999, count, np.int16)
    path.write_bytes(
        "".join(str(text).ljust(width) for text, width in fixed).encode() + samples.tobytes()
    )


def compare_edf(bench: Bench, work: str) -> Row:
    folder = bench.folder
    path = folder / "rec.edf"
    write_edf(path)

    def theirs() -> "mne.io.Raw":
        return mne.io.read_raw_edf(path, preload=True, verbose="error")

    plait("run", path, folder / "values.raw", "--dtype=float64", "--quiet")
    values = load(folder / "values.raw", EDF_CHANNELS, "float64")
    check("Plait, beside MNE,", values, 1e6 * theirs().get_data().T, 1e-9)
    return Row(work, time_plait(path, "--dtype=float64"), bench.time_peer("MNE", theirs))


def measure(bench: Bench) -> Iterator[Row]:
    if bench.wants(work := f"`.cbin`, 6 s of {CHANNELS} channels"):
        yield compare_cbin(bench, work)
    if bench.wants(work := f"EDF as float64, {EDF_RECORDS} s of {EDF_CHANNELS} channels"):
        yield compare_edf(bench, work)
