"""The progress bar."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ._task import Reporter

Progress = bool | Reporter | None

_WIDTH = 30
_SECONDS_BETWEEN_DRAWINGS = 0.1


class _Bar:
    def __init__(self) -> None:
        self.activity = self.line = ""
        self.started = self.drawn = 0.0

    def __call__(self, activity: str, done: int, total: int) -> None:
        now = time.monotonic()
        if activity != self.activity:
            self.activity, self.started = activity, now
        elif done < total and now - self.drawn < _SECONDS_BETWEEN_DRAWINGS:
            return
        share, spent = done / max(total, 1), now - self.started
        left = f"  {spent / share - spent:.0f} s left" if 0 < share < 1 and spent > 1 else ""
        line = f"{activity} [{'#' * int(_WIDTH * share):<{_WIDTH}}] {share:4.0%}{left}"
        print(f"\r{line:<{len(self.line)}}", end="", file=sys.stderr, flush=True)
        self.line, self.drawn = line, now


@contextmanager
def reporting(progress: Progress) -> Iterator[Reporter | None]:
    """Yields the reporter for `progress`. With None, a bar shows on a terminal or in a notebook."""
    if progress is None:
        progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if callable(progress) or not progress:
        yield progress or None
        return
    bar = _Bar()
    try:
        yield bar
    finally:
        if bar.line:
            print(file=sys.stderr)
