"""Text from a file stays text: on a page, in a spreadsheet and on a terminal."""

import csv
import io
import os
import unicodedata

import numpy as np
import pytest
from pages import browse, parse

# Each name as an EDF file has it, in Latin-1, and as it is to be shown.
NAMES = {
    b"<script>a</x>": "<script>a</x>",
    b"</svg><b>'\"&amp;": "</svg><b>'\"&amp;",
    b"]]><!--%s%n": "]]><!--%s%n",
    b"=1+1": "=1+1",
    b'@a,"b";-2+3': '@a,"b";-2+3',
    b"\x1b[31ma\x07\r\nb": "?[31ma???b",
    b"\xb5\x9b2J\x7f": "µ??2J?",
    b" +1": "+1",
}
FILE = os.fsdecode(b"<i>\x1b]0;a\x07\xff'.edf")
UNIT = os.fsdecode(b"<u>\x1b[2J\xc0\xaf\xc2\x9b" + "\N{RIGHT-TO-LEFT OVERRIDE}µ".encode())
SHOWN_UNIT = "<u>?[2J???????µ"


@pytest.fixture
def source(plait):
    """Some channels are loud, so that their names also come in warnings and tables."""
    count = len(NAMES)
    head = f"{0:<168}01.01.0000.00.00{256 * (count + 1):<52}{1:<8}{1:<8}{count:<4}".encode()
    fields = [(b"", 80), (b"uV", 8), (b"-1", 8), (b"1", 8), (b"-32768", 8), (b"32767", 8)]
    fields += [(b"", 80), (b"2000", 8), (b"", 32)]
    head += b"".join(name.ljust(16) for name in NAMES)
    head += b"".join(text.ljust(width) * count for text, width in fields)
    samples = np.random.default_rng(0).normal(0, 100, (count, 2000))
    samples[:, 1000] = -1000
    samples[[0, 1, 5]] *= 20
    (plait.folder / FILE).write_bytes(head + samples.astype("<i2").tobytes())
    return FILE


def is_plain(text):
    return all(c == "\n" or unicodedata.category(c) not in ("Cc", "Cf", "Cs", "Zl") for c in text)


def test_on_a_page(plait, source):
    stages = ["scale:9", "bad_channels:keep", "drop:3"]
    plait("run", source, "<q>.bin", *stages, "--report=a.html")
    assert is_plain((plait.folder / "a.html").read_bytes().decode())
    document, _, console = browse(plait.folder / "a.html", 200)
    assert not console
    assert not {"script", "b", "i", "u", "q", "x"} & {each.tag for each in document.walk()}
    assert document.one("h1").text == "<i>?]0;a??'.edf" and document.all("footer")
    dots = document.panels("noise")[0].all("circle")
    assert {dot.text.rsplit(": ", 1)[0] for dot in dots} == {*NAMES.values()}
    assert [row[0] for row in document.table("bad")] == [[*NAMES.values()][i] for i in (0, 1, 5)]
    assert "'<q>.bin'" in document.one("pre").text


def test_a_unit_and_a_title(plait):
    path, raw = plait.save(np.arange(400, dtype="int16").reshape(-1, 2), more=f",unit={UNIT}")
    html = plait("report", path, raw, "car", "-o", "-", f"--title=</title>{UNIT}").stdout
    page = parse(html)
    assert is_plain(html) and not page.all("u") and page.one("h1").text == f"</title>{SHOWN_UNIT}"
    assert f"Signal ({SHOWN_UNIT})" in page.one("figure.signal").text
    for command in "info", "measure":
        said = plait(command, path, raw).stdout
        assert is_plain(said) and SHOWN_UNIT in said


def test_in_a_spreadsheet(plait, source):
    text = plait("detect", source, "-").stdout
    assert is_plain(text)
    names = {int(row["channel"]): row["name"] for row in csv.DictReader(io.StringIO(text))}
    guarded = {"=1+1": "'=1+1", "+1": "'+1", '@a,"b";-2+3': "'@a,\"b\";'-2+3"}
    assert names == {i: guarded.get(name, name) for i, name in enumerate(NAMES.values())}
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=";") for cell in row]
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    assert plait("spectrum", source).stdout.splitlines()[0] == "Hz,0,1,2,3,4,5,6,7"


def test_on_a_terminal(plait, source):
    output, page = "\x1b[2J\u202e.bin", "\x1b[2J\n.html"
    for words, shown in [
        (["info", source], "<script>"),
        (["info", source, "--json"], "+1"),
        (["measure", source], "?[31ma???b"),
        (["measure", source, "--json"], "µ??2J?"),
        (["spectrum", source, "--json"], "?[31ma???b"),
        (["run", source, output, "bad_channels:keep", "--dry-run"], "?[2J???.bin"),
        (["run", source, output, "bad_channels:keep"], "?[31ma???b"),
        (["run", source, output], "?[2J???.bin"),
        (["report", source, "-o", page], "?[2J?.html"),
        (["measure", source, "select:\x1b[2J"], "?[2J"),
        (["verify", source], "<i>?]0;a??"),
    ]:
        done = plait(*words, status=None)
        assert is_plain(done.stdout + done.stderr) and shown in done.stdout + done.stderr, words
