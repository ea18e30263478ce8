"""Reads the manual's pages, and runs their examples as docs/architecture/testing.md describes."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from .conftest import BUILD, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
HEADERS = "".join(path.read_text() for path in (ROOT / "include/plait").glob("*.h"))
FENCE = re.compile(r"^ *```(.*)\n((?s:.*?))^ *```$", re.MULTILINE)
EXEMPTIONS = {"install", "gpu", "cluster", "slow"}


class Block(NamedTuple):
    language: str
    mark: str
    code: str


def blocks(text):
    return [Block(*info.partition(" ")[::2], code) for info, code in FENCE.findall(text)]


def prose(text):
    return FENCE.sub("", text)


def anchors(text):
    """The headings' anchors, as GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(text), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", each).lower().replace(" ", "-") for each in headings}


def broken_links(page):
    broken = []
    for link in re.findall(r"\]\(([^)]*)\)", prose(page.read_text())):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        found = target.exists() and (not anchor or anchor in anchors(target.read_text()))
        if not found and not link.startswith("https://"):
            broken.append(link)
    return broken


def execute(*words):
    environment = os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    done = subprocess.run(
        words, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=300
    )
    assert done.returncode == 0, done.stderr.decode(errors="replace")


def complete_program(fragment):
    fallible = "|".join(re.findall(r"plait_status\s+(plait_\w+)\(", HEADERS))
    statement = rf"^( *)((?:{fallible}|PLAIT_ARRAY_\w+)\([^;]*\));"
    checked = re.sub(statement, r"\1check(\2);", fragment, flags=re.MULTILINE)
    frame = Path(__file__).with_name("fragment.c").read_text()
    return frame.replace("/* FRAGMENT */", "{\n" + checked + "}")


def run_c(code):
    Path("example.c").write_text(code if "int main(" in code else complete_program(code))
    compiler = ["cc", "-std=c11", "-Wall", "-Werror", "-Wno-unused", f"-I{ROOT}/include"]
    libraries = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lplait-signal", "-lplait"]
    execute(*compiler, "example.c", *libraries, "-o", "example")
    execute("./example")


def run_block(block, names):
    exempt = block.mark in EXEMPTIONS
    if block.mark.startswith("file="):
        Path(block.mark.removeprefix("file=")).write_text(block.code)
    elif block.mark and not exempt:
        raise AssertionError(f"'{block.mark}' is no reason to leave an example out")
    elif block.language == "sh":
        execute("bash", "-n" if exempt else "-x", "-euo", "pipefail", "-c", block.code)
    elif block.language == "python":
        compiled = compile(block.code, "<example>", "exec")
        if not exempt:
            exec(compiled, names)
    elif block.language == "c":
        if not exempt:
            run_c(block.code)
    elif block.language == "json":
        json.loads(block.code)
    else:
        assert block.language == "text", "a block needs a language: sh, python, c, json or text"


def run_blocks(examples):
    """Runs them in the working directory."""
    names = {"__name__": "__main__"}
    for block in examples:
        try:
            run_block(block, names)
        except Exception as error:
            raise AssertionError(f"{error!r} in this example:\n{block.code}") from error
