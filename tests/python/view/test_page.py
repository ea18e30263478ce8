"""The viewer's page, in Chromium."""

import base64
import io
import os
import shlex
import subprocess
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest
from conftest import Plait
from PIL import Image

from .serving import CHAIN, DRIVER, find_extremes, serve

NAME = "<img src=x> it's $HOME.ap.bin"
SIGNED = [(5, 48, 97), (67, 147, 195), (255, 255, 255), (214, 96, 77), (103, 0, 31)]
MAGNITUDE = [(68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37)]


class Page:
    def __init__(self, browser, address):
        self.browser, self.address = browser, address

    def open(self, **view):
        self.browser.open(f"{self.address}#{urlencode(view)}")

    def shown(self, part):
        return self.browser.evaluate(f"import('./main.js').then(({{shown}}) => shown.{part})")

    def get(self, name, member="textContent"):
        return self.browser.evaluate(f"document.getElementById('{name}').{member}")

    def mouse(self, name, x, y, kind, **more):
        corner = self.get(name, "getBoundingClientRect().toJSON()")
        place = {"x": corner["x"] + x, "y": corner["y"] + y}
        self.browser.call("Input.dispatchMouseEvent", type=kind, **place, **more)

    def click(self, name, x=5, y=5):
        for kind in "mousePressed", "mouseReleased":
            self.mouse(name, x, y, kind, button="left", clickCount=1)
        self.browser.settle()

    def press(self, key):
        self.browser.call("Input.dispatchKeyEvent", type="keyDown", key=key)
        self.browser.settle()

    def type_chain(self, text):
        self.get("chain", "focus()")
        self.get("chain", "select()")
        self.browser.call("Input.insertText", text=text)
        self.browser.settle()

    def pixels(self):
        png = base64.b64decode(self.get("signal", "toDataURL()").partition(",")[2])
        return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), int)

    def expect_image(self, values, size, stops, scale):
        """Compares the middle of every cell of the last panel."""
        box, frames = self.shown("panels.at(-1).box"), self.shown("panels.at(-1).range")
        rows = self.shown("panels.at(-1).rows.map(row => row.index)")
        assert self.shown("panels.at(-1).picture.bin") == size
        low, high = find_extremes(values[frames["start"] : frames["stop"], rows], size).swapaxes(
            0, 1
        )
        extreme = np.where(-low > high, low, high).T / scale
        share = (extreme + 1) / 2 if stops is SIGNED else abs(extreme)
        expected = np.dstack([np.interp(share, np.linspace(0, 1, 5), c) for c in np.array(stops).T])
        y = box["y"] + (np.arange(len(rows)) + 0.5) * box["height"] / len(rows)
        x = box["x"] + (np.arange(len(low)) + 0.5) * box["width"] / len(low)
        found = self.pixels()[np.ix_(y.astype(int), x.astype(int))]
        assert share.std() > 0.02
        np.testing.assert_allclose(found, expected, atol=2.5)  # the palette has 255 steps


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    plait = Plait(tmp_path_factory.mktemp("page"))
    plait("synth", NAME, "--channels", 24, "--seconds", 3)
    return plait


def run(command, *stages):
    command("run", NAME, "out.dat", *stages, "--dtype=float32", "--force")
    return command.load("out.dat")


@pytest.fixture(scope="module")
def page(command):
    if not DRIVER["CHROMIUM"]:
        pytest.skip("Chromium is not installed")
    with (
        serve(command.folder / NAME, *CHAIN) as server,
        closing(DRIVER["Browser"](command.folder / "profile")) as browser,
    ):
        yield Page(browser, server.address)
        assert browser.errors == []


def test_the_image_has_the_values_of_a_run(page, command):
    cleaned = run(command, *CHAIN)
    page.open(start=20000, stop=20200, scale=40, centre="false")
    depths = page.shown("panels[1].rows.map(row => row.channel.y)")
    assert len(depths) == 24 and depths == sorted(depths, reverse=True)
    page.expect_image(cleaned, 1, SIGNED, 40)
    page.open(start=0, stop=59904, scale=100, centre="false", show="cleaned")
    page.expect_image(cleaned, 64, MAGNITUDE, 100)


def test_traces_pass_through_the_values_of_a_run(page, command):
    page.open(start=500, stop=540, scale=200, centre="false", show="cleaned", style="traces")
    box, rows = page.shown("panels[0].box"), page.shown("panels[0].rows.map(row => row.index)")
    values = run(command, *CHAIN)[500:540, rows]
    y = box["y"] + (np.arange(24) + 0.5 - values / 200) * box["height"] / 24
    x = box["x"] + (np.arange(40)[:, None] + 0.5) * box["width"] / 40
    assert (page.pixels()[y.astype(int), x.astype(int), 0] < 80).all()


def test_editing_the_chain(page, command):
    page.open(start=1000, stop=1200, scale=60, centre="false")
    page.type_chain("highpass:500 car")
    expected = run(command, "highpass:500", "car")
    page.expect_image(expected, 1, SIGNED, 60)
    assert "mean" in page.get("help") and page.get("error") == ""

    page.type_chain("highpass:<b>")
    assert "'<b>'" in page.get("error")
    page.expect_image(expected, 1, SIGNED, 60)
    words = ["mkdir", "-p", "clean", "&&", "plait", "run", str(command.folder / NAME)]
    assert shlex.split(page.get("command")) == [*words, "clean/clean.ap.bin", "highpass:500", "car"]
    assert page.get("title") == NAME
    assert page.browser.evaluate("document.querySelector('img, b')") is None


def test_the_command_runs_and_names_its_band(page, tmp_path):
    page.open(chain="decimate:12")
    path = f"{Path(Plait.command).parent}:{os.environ['PATH']}"
    settings = os.environ | {"PATH": path, "PLAIT_DEVICE": "cpu"}
    subprocess.run(page.get("command"), shell=True, check=True, cwd=tmp_path, env=settings)
    assert "snsApLfSy=0,24,1" in (tmp_path / "clean/clean.lf.meta").read_text()


def test_names_stay_text(page, plait):
    """Depth electrodes on the left are commonly named with an apostrophe."""
    names = ["A1", "A2", "A'1", "A'2", "<b>$(id) `x`"]
    path, _ = plait.save(np.random.default_rng(0).normal(0, 40, (3000, 5)).astype(np.float32))
    header = ["Brain Vision Data Exchange Header File Version 1.0", "[Common Infos]"]
    header += [f"DataFile={Path(path).name}", "DataFormat=BINARY", "DataOrientation=MULTIPLEXED"]
    header += ["NumberOfChannels=5", "SamplingInterval=1000"]
    header += ["[Binary Infos]", "BinaryFormat=IEEE_FLOAT_32", "[Channel Infos]"]
    header += [f"Ch{i + 1}={name},,1,uV" for i, name in enumerate(names)]
    (plait.folder / "depth.vhdr").write_text("\n".join(header))
    stage = f"select:{','.join(names[2:4])}"
    with serve(plait.folder / "depth.vhdr", stage) as server:
        other = Page(page.browser, server.address)
        other.open()
        kept = "panels[1].picture.signal.channels.map(channel => channel.name)"
        assert other.shown(kept) == names[2:4]
        site = other.shown("sites.find(site => site.index === 4)")
        other.click("probe", site["x"], site["y"])
        marking = f'bad_channels:remove,channels="{names[4]}"'
        assert shlex.split(other.get("command"))[-2:] == [marking, stage]
        assert page.browser.evaluate("document.querySelector('b')") is None


def test_zooming_and_the_address(page):
    page.open(start=10000, stop=14000)
    page.press("+")
    assert page.shown("panels[0].range") == {"start": 11000, "stop": 13000}
    box = page.shown("panels[0].box")
    page.mouse("signal", box["x"], 100, "mouseWheel", deltaX=0, deltaY=-240)
    page.browser.wait_for("location.hash.includes('start=11000&stop=12000')")
    page.mouse("signal", box["x"] + box["width"], 100, "mousePressed", button="left", clickCount=1)
    for kind in "mouseMoved", "mouseReleased":
        page.mouse("signal", box["x"], 100, kind, button="left")
    page.browser.wait_for("location.hash.includes('start=12000&stop=13000')")
    page.browser.open(page.browser.evaluate("location.href"))
    assert page.shown("panels[0].range") == {"start": 12000, "stop": 13000}
    page.click("whole")
    assert page.shown("panels[0].range") == {"start": 0, "stop": 90000}


def test_a_click_marks_a_channel(page, command):
    page.open(start=1000, stop=1200, scale=60, centre="false")
    site = page.shown("sites.find(site => site.index === 7)")
    page.click("probe", site["x"], site["y"])
    stages = [CHAIN[0], "bad_channels:interpolate,channels=AP7", CHAIN[1]]
    assert page.get("chain", "value").split() == stages
    page.expect_image(run(command, *stages), 1, SIGNED, 60)
    page.click("probe", site["x"], site["y"])
    assert page.get("chain", "value").split() == CHAIN


def test_jumping_between_marks(page, command):
    edges = np.flatnonzero(np.diff(run(command)[:, -1]) > 0) + 1
    first, second = edges[edges > 50][:2]
    page.open(start=0, stop=100, marks="lines")
    for key, edge in ("n", first), ("n", second), ("p", first):
        page.press(key)
        assert page.shown("panels[0].range.start") == edge - 50
        assert page.shown("marks.map(mark => mark.frame)") == [edge]

    command("detect", NAME, "peaks.csv", *CHAIN, "--radius=75")
    peaks = np.loadtxt(command.folder / "peaks.csv", int, delimiter=",", skiprows=1, usecols=0)
    page.open(start=0, stop=30000, marks="peaks")
    assert page.shown("marks.map(mark => mark.frame)") == list(peaks[peaks < 30000]) != []


def test_the_picture_is_saved(page):
    page.open()
    script = """new Promise(resolve => {
        HTMLAnchorElement.prototype.click = function () { resolve(this.href); };
        document.getElementById('save').click();
    })"""
    png = base64.b64decode(page.browser.evaluate(script).partition(",")[2])
    saved, drawn = np.asarray(Image.open(io.BytesIO(png)).convert("RGB")), page.pixels()
    np.testing.assert_array_equal(saved[: len(drawn), : drawn.shape[1]], drawn)
