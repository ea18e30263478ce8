"""Reading a report back: its elements, the numbers in its figures, and how a browser shows it."""

import base64
import io
import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

SHADES = 63


class Element:
    def __init__(self, tag, attributes=(), parent=None):
        self.tag, self.attributes, self.parent, self.parts = tag, dict(attributes), parent, []

    def __getitem__(self, name):
        return self.attributes[name]

    @property
    def children(self):
        return [part for part in self.parts if isinstance(part, Element)]

    @property
    def text(self):
        return "".join(part if isinstance(part, str) else part.text for part in self.parts)

    def walk(self):
        for child in self.children:
            yield child
            yield from child.walk()

    def all(self, selector):
        """Takes a tag, classes or both, as in "path.curve.after"."""
        tag, *classes = selector.split(".")
        return [
            each
            for each in self.walk()
            if tag in ("", each.tag) and {*classes} <= {*each.attributes.get("class", "").split()}
        ]

    def one(self, selector):
        (found,) = self.all(selector)
        return found

    def panels(self, figure):
        return self.one(f"figure.{figure}").one("svg").children

    def table(self, name):
        rows = [row.all("td") for table in self.all(f"table.{name}") for row in table.all("tr")]
        return [[cell.text.strip() for cell in row] for row in rows if row]


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.root = self.open = Element("")

    def handle_starttag(self, tag, attrs):
        self.open.parts.append(Element(tag, attrs, self.open))
        if tag not in ("meta", "link"):
            self.open = self.open.parts[-1]

    def handle_endtag(self, tag):
        assert tag == self.open.tag, f"</{tag}> ends <{self.open.tag}>"
        self.open = self.open.parent

    def handle_data(self, data):
        self.open.parts.append(data)


def parse(html):
    parser = _Parser()
    parser.feed(html)
    assert parser.open is parser.root
    return parser.root


def number(text):
    return float(text.replace("\N{MINUS SIGN}", "-").replace(",", ""))


def scale(panel, axis, logarithmic=False, ticks=slice(None)):
    """From pixels to values, as someone would read them off the labels. "z" is the colour bar."""
    labels = panel.all(f"text.{axis}")[ticks]
    assert len(labels) >= 2
    pixels = [float(label["x" if axis == "x" else "y"]) for label in labels]
    values = np.array([number(label.text) for label in labels])
    line = np.polynomial.Polynomial.fit(pixels, np.log(values) if logarithmic else values, 1)
    return lambda at: np.exp(line(np.asarray(at))) if logarithmic else line(np.asarray(at))


def points(path):
    return np.array(re.findall(r"[-\d.]+", path["d"]), float).reshape(-1, 2).T


def decode(image):
    kind, digits = image["href"].split(",")
    assert kind == "data:image/png;base64"
    return Image.open(io.BytesIO(base64.b64decode(digits, validate=True)))


def levels(panel):
    """The value of each shade of the colour bar, from the lowest, and its colour."""
    bar = panel.all("image")[-1]
    rows = (np.arange(SHADES) + 0.5) / SHADES * float(bar["height"]) + float(bar["y"])
    return scale(panel, "z")(rows)[::-1], np.asarray(decode(bar).convert("RGB"))[::-1, 0]


def expect_colours(panel, colours, expected):
    """Each colour must stand, on the panel's bar, for the value or the nearest that the bar has."""
    values, known = levels(panel)
    lookup = dict(zip(known @ [65536, 256, 1], values, strict=True))
    found = np.vectorize(lambda colour: lookup.get(colour, np.nan))(colours)
    wanted = np.clip(expected, values[0], values[-1])
    np.testing.assert_allclose(found, wanted, rtol=0, atol=0.55 * (values[1] - values[0]))


def expect_picture(panel, expected):
    pixels = np.asarray(decode(panel.all("image")[0]).convert("RGB"))
    expect_colours(panel, pixels @ [65536, 256, 1], expected)


def browse(path, height=3000):
    """The document as Chromium holds it, a screenshot, and what went to its console."""
    browser = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if not browser:
        pytest.skip("Chromium is not installed")
    shot = path.parent / "screenshot.png"
    done = subprocess.run(
        [
            browser,
            "--headless",
            "--no-sandbox",  # which cannot run as root, or in most containers
            "--disable-gpu",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--enable-logging=stderr",
            f"--user-data-dir={path.parent / 'profile'}",
            f"--window-size=1280,{height}",
            f"--screenshot={shot}",
            "--dump-dom",
            path.as_uri(),
        ],
        capture_output=True,
        check=True,
        timeout=300,
    )
    console = [line for line in done.stderr.decode().splitlines() if ":CONSOLE" in line]
    return parse(done.stdout.decode()), np.asarray(Image.open(shot).convert("RGB")), console
