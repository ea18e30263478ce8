"""Checks that each folder includes only what docs/architecture.md allows it, and that the
library's messages name no command-line flag."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')
FLAG = re.compile(r"(?<![\w-])--[a-z]+")
# These pass options to a GPU's compiler, and show the command that repeats a report's run.
MAY_NAME_FLAGS = ("src/backend/cuda/compiler.c", "src/report/page/")

# The folders of src/ that each may include, besides itself and base.
BELOW = {
    "base": set(),
    "lang": set(),
    "backend": {"lang"},
    "runtime": {"lang", "backend"},
    "array": {"lang", "backend", "runtime"},
    "recording": set(),
    "formats": {"recording"},
    "dsp": {"recording"},
    "pipeline": {"recording", "formats", "dsp"},
    "report": {"recording", "formats", "dsp", "pipeline"},
    "view": set(),
}
RUNTIME_LAYERS = {"base", "lang", "backend", "runtime", "array"}
DEVICES = {"plait/device.h", "plait/buffer.h", "plait/stream.h", "plait/kernel.h"}
FILES = {"plait/file.h", "base/file.h", "base/draft.h"}
UNKNOWN_TO = {"recording": DEVICES, "formats": DEVICES, "dsp": FILES}


def includes(path: Path) -> list[str]:
    return INCLUDE.findall(path.read_text())


RUNTIME_HEADERS = {*includes(ROOT / "include/plait/plait.h"), "plait/export.h", "plait/plait.h"}


def is_allowed(layer: str, header: str) -> bool:
    """`layer` is a folder of src/, or anything else for code that sees only the public headers."""
    folder = header.split("/")[0]
    if header in UNKNOWN_TO.get(layer, ()) or ".." in header:
        return False
    if folder == "plait":
        return layer not in RUNTIME_LAYERS or header in RUNTIME_HEADERS
    if folder in BELOW:
        return layer in BELOW and folder in {layer, "base", *BELOW[layer]}
    return True


def circles(layer: Path) -> Iterator[str]:
    """Reports a cycle of includes between the subfolders of a layer."""
    uses: defaultdict[str, set[str]] = defaultdict(set)
    for path in layer.glob("*/**/*.[ch]"):
        user = path.relative_to(layer).parts[0]
        for top, *rest in (header.split("/") for header in includes(path)):
            if top == layer.name and len(rest) > 1 and rest[0] != user:
                uses[user].add(rest[0])
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        yield f"src/{layer.name} has a cycle of includes: {' <- '.join(error.args[1])}"


def flags(layer: Path) -> Iterator[str]:
    for path in sorted(layer.rglob("*.[ch]")):
        name = str(path.relative_to(ROOT))
        if not name.startswith(MAY_NAME_FLAGS):
            for flag in FLAG.findall(" ".join(STRING.findall(path.read_text()))):
                yield f"{name} names the flag {flag}: write option `{flag[2:]}` instead"


def faults() -> Iterator[str]:
    folders = [folder for folder in (ROOT / "src").iterdir() if folder.is_dir()]
    yield from (f"src/{each.name} is not a layer" for each in folders if each.name not in BELOW)
    for folder in folders:
        yield from circles(folder)
        yield from flags(folder)
    for folder in [*folders, ROOT / "include", ROOT / "cli", ROOT / "bench", ROOT / "examples"]:
        for path in sorted(folder.rglob("*.[ch]")):
            for header in includes(path):
                if not is_allowed(folder.name, header):
                    yield f"{path.relative_to(ROOT)} may not include {header}"
    listed = RUNTIME_HEADERS | {*includes(ROOT / "include/plait/signal.h"), "plait/signal.h"}
    for path in (ROOT / "include/plait").iterdir():
        if f"plait/{path.name}" not in listed:
            yield f"include/plait/{path.name} is in neither plait.h nor signal.h"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
