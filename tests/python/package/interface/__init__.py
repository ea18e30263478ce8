"""The public interface as lines of text, and their comparison with those in tests/interface.

Each line is one fact that a user may rely on. They are worded so that a compatible change only adds
lines, or makes a struct that may grow longer. Any other change is a break, which is recorded only
if CHANGELOG.md gives its upgrade step. docs/compatibility.md has the rules.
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
HEADING = "# Made by `make interface`. A line changes or goes only with an upgrade step.\n"

GROWING = re.compile(r"struct (\w+): (\d+) bytes, may grow")
FIELD = re.compile(r"field (\w+)\.\w+: at (\d+),")

# The name that users know a line by: in C, an option or variable, a preset, and any other.
SUBJECTS = [
    r"\b(plait_\w+)\(",
    r"\b(PLAIT_\w+|plait_\w+)",
    r"(?<= )(--[\w-]+)",
    r"^\w[\w ]*: preset ([\w-]+)",
    r"^\w[\w ]*: plait[\w.]*\.(\w+)",
    r"^\w[\w ]*: (?:plait )?([\w-]+)",
]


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


def read_upgrade_steps() -> str:
    """Those of the coming release, which is the changelog's first."""
    release = (ROOT / "CHANGELOG.md").read_text().split("\n## ")[1]
    return release.partition("### Upgrading")[2].partition("\n### ")[0]


def find_unexplained(breaks: list[str], steps: str) -> list[str]:
    """The breaks whose subject no upgrade step names as code."""
    named = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]*)`", steps))))

    def subject(line: str) -> str:
        return next(found[1] for each in SUBJECTS if (found := re.search(each, line)))

    return [line for line in breaks if subject(line) not in named]


def complain(part: str, difference: Difference) -> str:
    """Empty if there is no difference."""
    name = path_of(part).relative_to(ROOT)
    if difference.breaks:
        advice = (
            f"This BREAKS what {name} lists. If users gain by it, give the upgrade step in "
            "CHANGELOG.md and run `make interface`. Otherwise keep it working."
        )
    else:
        advice = f"These additions are not in {name}. If they are for good, run `make interface`."
    lines = [*difference.breaks, *(f"new: {line}" for line in difference.additions)]
    return "\n  ".join([advice, *lines]) if lines else ""
