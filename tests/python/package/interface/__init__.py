"""The public interface as lines of text, and their comparison with those in tests/interface.

Each line is one fact that a user may rely on. They are worded so that a compatible change only adds
lines, or makes a struct that may grow longer. docs/compatibility.md has the rules.
"""

import re
from pathlib import Path
from typing import NamedTuple

from ..conftest import ROOT
from . import of_c, of_command, of_python

FINDERS = {
    "c": of_c.find,
    "command": of_command.find_options,
    "json": of_command.find_fields,
    "python": of_python.find,
    "stages": of_command.find_stages,
}
HEADING = "# Made by `make interface`. A line that was released never changes, and never goes.\n"

GROWING = re.compile(r"struct (\w+): (\d+) bytes, may grow")
FIELD = re.compile(r"field (\w+)\.\w+: at (\d+),")


class Difference(NamedTuple):
    breaks: list[str]
    additions: list[str]


def path_of(part: str) -> Path:
    return ROOT / "tests/interface" / f"{part}.txt"


def load(part: str) -> list[str]:
    return [line for line in path_of(part).read_text().splitlines() if not line.startswith("#")]


def store(part: str, facts: list[str]) -> None:
    path_of(part).write_text(HEADING + "".join(f"{line}\n" for line in facts))


def find_sizes(facts: list[str]) -> dict[str, int]:
    return {found[1]: int(found[2]) for found in map(GROWING.fullmatch, facts) if found}


def compare(recorded: list[str], present: list[str]) -> Difference:
    before, now = find_sizes(recorded), find_sizes(present)

    def has_grown(line: str) -> bool:
        found = GROWING.fullmatch(line)
        return bool(found and now.get(found[1], 0) > int(found[2]))

    def is_in_padding(line: str) -> bool:
        found = FIELD.match(line)
        return bool(found and int(found[2]) < before.get(found[1], 0))

    added = [line for line in present if line not in recorded]
    breaks = [f"gone: {line}" for line in recorded if line not in present and not has_grown(line)]
    breaks += [f"within the old size: {line}" for line in added if is_in_padding(line)]
    return Difference(breaks, added)


def complain(part: str, difference: Difference) -> str:
    """Empty if there is no difference."""
    name = path_of(part).relative_to(ROOT)
    if difference.breaks:
        advice = f"This BREAKS what {name} promises. Keep it working: see docs/compatibility.md."
    else:
        advice = f"These additions are not in {name}. If they are for good, run `make interface`."
    lines = [*difference.breaks, *(f"new: {line}" for line in difference.additions)]
    return "\n  ".join([advice, *lines]) if lines else ""
