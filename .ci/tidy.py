"""tidy.py BUILD runs clang-tidy on every C file, with the flags that it is built with.

Vector code is built for each instruction set, and the intrinsics' headers take seconds to read. So
a file is checked for the baseline alone, unless it has a branch of its own for some set. One more
is checked for every set, which covers the branches of base/vector.h.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FOR_EVERY_SET = "codec_vector.c"
WIDE_SET = re.compile(r"PLAIT_VECTOR_(AVX|NEON)")

# The analyser's usual budget of paths for a function, 225000, is spent mostly in unrolled loops.
BUDGET = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=50000"]


def is_needed(entry: dict[str, str]) -> bool:
    path = Path(entry["file"])
    if not WIDE_SET.search(entry["command"]) or path.name == FOR_EVERY_SET:
        return True
    return bool(WIDE_SET.search(path.read_text()))


def check(database: str, name: str) -> str:
    extras = [f"--extra-arg={word}" for word in BUDGET]
    command = ["clang-tidy", "--quiet", "-p", database, *extras, name]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return f"{name}:\n{done.stdout}{done.stderr}" if done.returncode else ""


def find_faults(build: Path) -> Iterator[str]:
    entries = json.loads((build / "compile_commands.json").read_text())
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.c"]
    names = subprocess.check_output(listing, text=True).splitlines()
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(cores) as pool:
        needed = json.dumps(list(filter(is_needed, entries)))
        Path(database, "compile_commands.json").write_text(needed)
        yield from filter(None, pool.map(lambda name: check(database, name), names))


if __name__ == "__main__":
    sys.exit("\n".join(find_faults(Path(sys.argv[1]))) or None)
