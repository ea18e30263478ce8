"""The whole job on a long file, start-up included, beside `cp` of that file."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from files import Source
from harness import BANDPASS, SECONDS, WHITE_GAIN, Bench, clean, make_block, make_whitening
from results import Row, Target


def room_for_one_file(bench: Bench) -> int:
    """The largest input that fits the RAM disk and the free memory, with room for the output."""
    memory = 1024 * int(Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0])
    return int(0.4 * min(shutil.disk_usage(bench.folder).free, memory))


def measure(bench: Bench) -> Iterator[Row]:
    block = make_block()
    times = max(min(bench.longest // SECONDS, room_for_one_file(bench) // block.nbytes), 1)
    source = Source(bench.folder, block, times)
    whiten, matrix = make_whitening(bench.folder)
    limit = source.time_cp()
    for device in [*bench.gpus[:1], "cpu"]:
        place = "the CPU" if device == "cpu" else "the GPU"
        if bench.wants(work := f"Band-pass, median, whitening, {times * SECONDS} s, on {place}"):
            ours = source.time_plait(
                lambda values: clean(values) @ matrix * WHITE_GAIN,
                *(BANDPASS, "cmr", whiten, f"--device={device}"),
            )
            yield Row(work, {device: ours}, limit=limit, target=Target("share", 0.8))
