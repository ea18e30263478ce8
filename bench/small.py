"""Jobs so small that starting is most of their time."""

import json
from collections.abc import Iterator
from pathlib import Path

from files import Source
from harness import BANDPASS, CHANNELS, RATE, Bench, clean, make_block, median_seconds, plait
from results import Limit, Row, Target


def time_info(path: Path) -> float:
    if json.loads(plait("info", path, "--json"))["channels"] != CHANNELS + 1:
        raise SystemExit("plait info gives the wrong number of channels")
    return median_seconds(lambda: plait("info", path))


def measure(bench: Bench) -> Iterator[Row]:
    limit = Limit("`--version`", median_seconds(lambda: plait("--version")))
    recording, white = bench.folder / "rec.ap.bin", bench.folder / "white.ap.bin"
    plait("synth", recording, "--seconds=1", "--quiet")
    plait("run", recording, white, BANDPASS, "cmr", "whiten", "--device=cpu", "--quiet")
    for name, path in ("a SpikeGLX file", recording), ("a whitened output", white):
        if bench.wants(work := f"`plait info` on {name}"):
            yield Row(work, {"cpu": time_info(path)}, limit=limit, target=Target("most", 0.02))
    for seconds, channels in (10, 4), (1, CHANNELS):
        source = Source(bench.folder, make_block(seconds * RATE, channels))
        for device in "cpu", "auto":
            work = f"Band-pass, median, {seconds} s of {channels} channels, `{device}`"
            if bench.wants(work):
                ours = source.time_plait(clean, BANDPASS, "cmr", f"--device={device}")
                yield Row(work, {device: ours}, limit=limit, target=Target("most", 0.05))
