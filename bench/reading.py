"""Reading compressed and record-by-record files, beside mtscomp and MNE."""

import resource
import time
from collections.abc import Callable
from pathlib import Path
from subprocess import DEVNULL, run

import mne
import mtscomp
import numpy as np
from harness import CHANNELS, RATE, Samples, check, command, load, median_seconds, plait, report

REPEATS = 3
EDF_CHANNELS, EDF_RATE, EDF_RECORDS = 64, 1000, 600


def processor_seconds(work: Callable[[], object]) -> float:
    def used() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    before = used()
    work()
    return used() - before


def compare(
    work: str, path: Path, words: list[str], peer: str, theirs: Callable[[], object]
) -> None:
    """Both sides decode the whole file, and neither writes to a disk."""

    def ours() -> None:
        run(command("run", path, "-", "--quiet", *words), check=True, stdout=DEVNULL)

    report(work, median_seconds(ours, REPEATS), peer, median_seconds(theirs, REPEATS))
    report(f"{work}, CPU time", processor_seconds(ours), peer, processor_seconds(theirs))


def time_mtscomp(folder: Path) -> None:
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
    check("Plait", load(folder / "back.raw"), load(plain).astype(np.float64), 0)
    check("mtscomp", np.vstack(theirs()), load(plain).astype(np.float64), 0)
    compare("read .cbin", stored, [], "mtscomp", theirs)
    reader.stop_thread_pool()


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


def time_edf(folder: Path) -> None:
    path = folder / "rec.edf"
    write_edf(path)

    def theirs() -> "mne.io.Raw":
        return mne.io.read_raw_edf(path, preload=True, verbose="error")

    plait("run", path, folder / "values.raw", "--dtype=float64", "--quiet")
    values = np.fromfile(folder / "values.raw").reshape(-1, EDF_CHANNELS)
    if not np.allclose(values, 1e6 * theirs().get_data().T, rtol=0, atol=1e-9):
        raise SystemExit("Plait and MNE disagree")
    compare("read EDF as float64", path, ["--dtype=float64"], "MNE", theirs)


def main(folder: Path) -> None:
    time_mtscomp(folder)
    time_edf(folder)
