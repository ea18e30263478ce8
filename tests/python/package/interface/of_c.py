"""What the headers declare and the libraries export. The compiler gives each number."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..conftest import BUILD, ROOT

LIBRARIES = "libplait", "libplait-signal"
LIMIT = re.compile(r"PLAIT_MAX_(?!RANK)")
UNPROMISED = re.compile(r"plait_private_|PLAIT_(\w+_H|VERSION_\w+|LINKAGE|API|PRINTF)$")

# The library returns these one at a time, by pointer. Like those that have a size, they may grow.
BY_POINTER = {
    "plait_channel",
    "plait_device_info",
    "plait_preset",
    "plait_progress",
    "plait_quality",
    "plait_segment",
    "plait_spec_input",
    "plait_spec_output",
    "plait_stage",
    "plait_stage_parameter",
    "plait_summary",
    "plait_window",
}

BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
DECLARATION = re.compile(rf"\s*static inline [^{{]*{BRACES}|(?:[^;{{]|{BRACES})+;")


def ask(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def tidy(code: str) -> str:
    return " ".join(code.split()).replace("( ", "(")


def split_fields(body: str) -> Iterator[tuple[str, str]]:
    """The name and the declaration of each, with `double x, y` as two."""
    for member in DECLARATION.findall(body):
        member = tidy(member).removesuffix(";")
        if pointer := re.search(r"\(\*(\w+)\)", member):
            yield pointer[1], member
            continue
        kind, declarators = re.fullmatch(
            r"(.*?) ?((?:\**\b\w+(?:\[\w+\])?(?:, |$))+)", member
        ).groups()
        for declarator in declarators.split(", "):
            yield re.search(r"\w+", declarator)[0], f"{kind} {declarator}"


def describe_struct(name: str, body: str) -> Iterator[str]:
    fields = dict(split_fields(body))
    places = {field: f"at @offsetof({name}, {field})@, {text}" for field, text in fields.items()}
    if name in BY_POINTER or next(iter(fields)) == "size":
        yield f"struct {name}: @sizeof({name})@ bytes, may grow"
        yield from (f"field {name}.{field}: {place}" for field, place in places.items())
    else:
        layout = f"@sizeof({name})@ bytes, aligned to @_Alignof({name})@"
        yield f"struct {name}: {layout}; {'; '.join(places.values())}"


def describe(declaration: str, exports: dict[str, str]) -> Iterator[str]:
    """Lines in which C between two @ stands for its value. It takes functions out of `exports`."""
    text = tidy(declaration).removesuffix(";")
    if found := re.fullmatch(r"PLAIT_API (.*?(\w+)\(.*?)( PLAIT_PRINTF.*)?", text):
        library = exports.pop(found[2], "NO LIBRARY")
        yield from [] if UNPROMISED.match(found[2]) else [f"function of {library}: {found[1]}"]
    elif found := re.fullmatch(r"typedef struct (\w+) \{(.*)\} \w+", text):
        yield from describe_struct(*found.groups())
    elif found := re.fullmatch(r"(?:typedef )?enum ?(\w*) \{(.*)\}.*", text):
        for name in re.findall(r"(?:^|,) (\w+)", found[2]):
            yield f"{found[1] or 'constant'}: {name} = @{name}@"
    else:
        yield text.partition(" {")[0]


def describe_header(text: str, exports: dict[str, str]) -> Iterator[str]:
    text = re.sub(r"/\*.*?\*/|\\\n|#ifdef __cplusplus.*?#else", " ", text, flags=re.DOTALL)
    for name, parameters in re.findall(r"#define (\w+)(\(.*?\))?", text):
        if LIMIT.match(name):
            yield f"limit, which may rise: {name}"
        elif not UNPROMISED.match(name):
            yield f"macro {name}{parameters}" if parameters else f"constant: {name} = @{name}@"
    for declaration in DECLARATION.findall(re.sub(r"(?m)^ *#.*", "", text).replace("\n", " ")):
        yield from describe(declaration, exports)


def fill_in(lines: list[str], declarations: str = "#include <plait/signal.h>") -> list[str]:
    text = "\n".join(lines)
    prints = "".join(f'printf("%lld ", (long long){each});' for each in text.split("@")[1::2])
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "facts.c"), Path(folder, "facts")
        source.write_text(f"{declarations}\n#include <stdio.h>\nint main() {{{prints}}}")
        ask("cc", "-I", ROOT / "include", source, "-o", program)
        values = iter(ask(program).split())
    return re.sub("@.*?@", lambda _: next(values), text).splitlines()


def find() -> list[str]:
    lines, exports = [], {}
    for library in LIBRARIES:
        path = BUILD / f"{library}.so"
        soname = re.search(r"\(SONAME\).*\[(.*)\]", ask("readelf", "--dynamic", path))[1]
        lines.append(f"soname {soname}")
        exports |= dict.fromkeys(ask("nm", "-Dj", "--defined-only", path).split(), library)
    for header in sorted((ROOT / "include/plait").glob("*.h")):
        lines += [f"header plait/{header.name}", *describe_header(header.read_text(), exports)]
    lines += [f"export of {exports[name]} that NO HEADER declares: {name}" for name in exports]
    return list(dict.fromkeys(fill_in(lines)))
