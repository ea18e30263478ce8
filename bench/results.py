"""Benchmark results, as JSON and as table cells. It needs only the standard library."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

HEADINGS = ("Work", "Plait", "Fastest peer", "Ratio", "Share of the limit", "Target")
UNITS = {"seconds": [(1, "s"), (1e-3, "ms"), (1e-6, "µs")], "bytes": [(1e6, "MB")]}


@dataclass
class Target:
    """The most seconds or bytes, the least ratio to the peer, or the least share of the limit."""

    kind: Literal["most", "ratio", "share"]
    value: float


@dataclass
class Limit:
    name: str
    seconds: float


@dataclass
class Row:
    work: str
    ours: dict[str, float]  # by device; the ratio, the share and the target are the first one's
    peers: dict[str, float] = field(default_factory=dict)
    limit: Limit | None = None
    target: Target | None = None
    unit: str = "seconds"
    threads: int | None = None  # of a point on the curve over cores
    headline: bool = False

    @property
    def value(self) -> float:
        return next(iter(self.ours.values()))

    @property
    def peer(self) -> str | None:
        return min(self.peers, key=self.peers.__getitem__, default=None)

    @property
    def ratio(self) -> float | None:
        return self.peers[self.peer] / self.value if self.peer else None

    @property
    def share(self) -> float | None:
        return self.limit.seconds / self.value if self.limit else None

    @property
    def met(self) -> bool | None:
        """Whether the target is met; None if there is none, or its figure was not measured."""
        if not self.target:
            return None
        if self.target.kind == "most":
            return self.value <= self.target.value
        reached = self.ratio if self.target.kind == "ratio" else self.share
        return None if reached is None else reached >= self.target.value


@dataclass
class Result:
    part: str
    hardware: str
    versions: dict[str, str]
    command: str
    date: str
    rows: list[Row]

    @property
    def caption(self) -> str:
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        return f"`{self.command}` on {self.hardware}; {versions}; {self.date}."

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{self.part}.json").write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "Result":
        result = Result(**json.loads(path.read_text()))
        result.rows = [Row(**fields) for fields in vars(result)["rows"]]
        for row in result.rows:
            row.limit = row.limit and Limit(**vars(row)["limit"])
            row.target = row.target and Target(**vars(row)["target"])
        return result


def say_number(value: float) -> str:
    """Three digits, and no exponent."""
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def say_amount(value: float, unit: str = "seconds") -> str:
    size, name = next((each for each in UNITS[unit] if value >= each[0]), UNITS[unit][-1])
    return f"{say_number(value / size)} {name}"


def say_target(row: Row) -> str:
    if not row.target:
        return ""
    value = row.target.value
    goal = {"most": say_amount(value, row.unit), "ratio": f"{value:g}x", "share": f"{value:.0%}"}
    return goal[row.target.kind] + {True: ", met", False: ", missed", None: ""}[row.met]


def compare_cells(row: Row) -> list[str]:
    """The cells after Plait's own: the peer, the ratio, the share of the limit and the target."""
    return [
        f"{row.peer}: {say_amount(row.peers[row.peer], row.unit)}" if row.peer else "",
        f"{say_number(row.ratio)}x" if row.ratio else "",
        f"{row.share:.0%} of {row.limit.name}, {say_amount(row.limit.seconds)}"
        if row.limit
        else "",
        say_target(row),
    ]


def format_line(cells: list[str] | tuple[str, ...]) -> str:
    """For a terminal, where rows appear as they are measured, so the widths are fixed."""
    widths = (52, 17, 26, 6, 28, 0)
    line = "  ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=False))
    return line.rstrip()


def format_row(row: Row) -> str:
    """Each further device has a line of its own."""
    first, *others = (f"{name} {say_amount(value, row.unit)}" for name, value in row.ours.items())
    lines = [[row.work, first, *compare_cells(row)], *(["", other] for other in others)]
    return "\n".join(map(format_line, lines))
