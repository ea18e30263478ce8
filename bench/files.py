"""Helpers for the file-to-file benchmarks. Plait's times include start-up and checksums."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
from harness import RATE, ROUNDED, Samples, Values, check, describe, load, median_seconds, plait
from results import Limit

PIECE, MARGIN = RATE // 10, RATE // 10  # frames to check at a time, and their halo

Recipe = Callable[[Values], Values]


class Source:
    """A headerless file that holds a block of samples, repeated `times` times."""

    def __init__(self, folder: Path, block: Samples, times: int = 1) -> None:
        self.path, self.output, self.raw = folder / "in.raw", folder / "out.raw", describe(block)
        with self.path.open("wb") as file:
            for _ in range(times):
                file.write(block.data)
        self.samples = load(self.path, block.shape[1])

    def check(self, name: str, path: Path, recipe: Recipe, tolerance: float, edge: int = 0) -> None:
        """Compares the start, the middle and the end of an output with the recipe in float64."""
        got, frames = load(path, self.samples.shape[1]), len(self.samples)
        if len(got) != frames:
            raise SystemExit(f"{name} wrote {len(got)} frames for {frames}")
        for start in edge, (frames - PIECE) // 2, frames - PIECE - edge:
            first = max(start - MARGIN, 0)
            expected = recipe(self.samples[first : start + PIECE + MARGIN].astype(np.float64))
            check(name, got[start:][:PIECE], expected[start - first :][:PIECE], tolerance)

    def remove_output(self) -> None:
        self.output.unlink(missing_ok=True)

    def time_plait(self, recipe: Recipe, *words: object, edge: int = 0) -> float:
        options = "--raw", self.raw, "--force", "--quiet"
        return median_seconds(
            lambda: plait("run", self.path, self.output, *words, *options),
            lambda _: self.check("Plait", self.output, recipe, ROUNDED, edge),
            self.remove_output,
        )

    def time_cp(self) -> Limit:
        seconds = median_seconds(
            lambda: subprocess.check_call(["cp", "--reflink=never", self.path, self.output]),
            lambda _: self.check("cp", self.output, lambda values: values, 0),
            self.remove_output,
        )
        return Limit("`cp`", seconds)
