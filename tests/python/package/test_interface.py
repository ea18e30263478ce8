"""The public interface is the one that tests/interface records."""

import re
import subprocess

import pytest

from . import interface
from .conftest import ROOT
from .interface import of_c

HEADER = """
typedef struct plait_range { int64_t start, stop; } plait_range;
typedef struct plait_options { size_t size; int threads; } plait_options;
typedef enum plait_sign { PLAIT_DOWN = 0, PLAIT_UP = 1 } plait_sign;
PLAIT_API int plait_count(const char *name);
"""


@pytest.mark.parametrize("part", interface.FINDERS)
def test_the_interface_is_the_recorded_one(part):
    difference = interface.compare(interface.load(part), interface.FINDERS[part]())
    if complaint := interface.complain(part, difference):
        pytest.fail(complaint, pytrace=False)


def describe(header):
    code = "#include <stddef.h>\n#include <stdint.h>\n#define PLAIT_API\n" + header
    return of_c.fill_in([*of_c.describe_header(header, {"plait_count": "libplait"})], code)


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("int threads;", "int threads; int64_t chunk;", "additions are not in"),
        ("PLAIT_UP = 1", "PLAIT_UP = 1, PLAIT_BOTH = 2", "additions are not in"),
        ("int threads;", "int threads; int chunk;", "within the old size"),
        ("int threads;", "unsigned threads;", "BREAKS"),
        ("start, stop", "start, stop, step", "BREAKS"),
        ("PLAIT_UP = 1", "PLAIT_UP = 2", "BREAKS"),
        ("const char *name", "const char *name, int flags", "BREAKS"),
        ("PLAIT_API int plait_count(const char *name);", "", "BREAKS"),
    ],
)
def test_breaks_are_told_from_additions(old, new, verdict):
    difference = interface.compare(describe(HEADER), describe(HEADER.replace(old, new)))
    assert verdict in interface.complain("c", difference)
    assert bool(difference.breaks) != ("additions" in verdict)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("function of libplait: plait_status plait_count(const char *name)", "plait_count"),
        ("plait run --dtype VALUE", "--dtype"),
        ("preset lfp: bandpass:0.5,300", "lfp"),
        ("fir.edges: choice, by default zero", "fir"),
        ("plait.Recording.save(force): by name", "save"),
    ],
)
def test_a_break_needs_an_upgrade_step_that_names_it(line, name):
    breaks = [f"gone: {line}"]
    assert not interface.find_unexplained(breaks, f"Give `{name}` another value.")
    assert interface.find_unexplained(breaks, f"Give {name} or `plait_status run` another value.")


def test_the_macros_work_in_cpp():
    headers = "".join(path.read_text() for path in (ROOT / "include/plait").glob("*.h"))
    macros = re.findall(r"#define (\w+)\(\.\.\.\) +PLAIT_SIZED\(", headers.replace("\\\n", ""))
    assert len(macros) == headers.count(" size_t size;\n") - 1  # a kernel's argument has one too
    source = f"""
        extern "C" {{
        #include <plait/signal.h>
        }}
        plait_status use(plait_device **device, plait_array **array, size_t rows) {{
            {"".join(f"(void){macro}();" for macro in macros)}
            plait_device_open("cpu", PLAIT_DEVICE_OPTIONS(.threads = 2), device);
            return plait_array_create(*device, PLAIT_INT8, PLAIT_SHAPE(rows, 3), array);
        }}"""
    strict = "-std=c++20", "-Wall", "-Wpedantic", "-Werror"
    compiler = ["c++", *strict, "-fsyntax-only", "-I", ROOT / "include", "-x", "c++", "-"]
    done = subprocess.run(compiler, input=source, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
