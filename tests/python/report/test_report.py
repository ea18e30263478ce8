"""The report's figures against NumPy and SciPy, as read off their own axes; and its files."""

import os
import re
import shlex
import subprocess
from itertools import pairwise

import numpy as np
import pytest
import scipy.signal
from conftest import Plait
from pages import browse, expect_colours, expect_picture, levels, number, parse, points, scale

RATE = 30_000
STAGE = "bandpass:300,6000"


def load(path):
    """Parses a page, in which no figure may have a number that is not one."""
    html = path.read_text()
    assert not re.search(r"[ 'Mlx>(-](nan|inf)\b", html)
    assert len(html) < 2_000_000
    return parse(html)


def report(plait, *words):
    plait("report", *words, "-o", "page.html", "--force")
    return load(plait.folder / "page.html")


def find_ranges(text):
    found = re.findall(r"amples ([\d,]+) to ([\d,]+)", text)
    return [slice(int(number(start)), int(number(stop))) for start, stop in found]


def find_windows(page):
    return [find_ranges(each.text)[0] for each in page.all("rect.window")]


def find_noise(panel):
    return {each.text.split(": ")[0]: each for each in panel.all("circle")}


def make_noise(frames, channels, size=50):
    return np.random.default_rng(0).normal(0, size, (frames, channels))


class Probe:
    """A run with a report, on 40 channels in two columns, and SciPy's result for both sides."""

    def __init__(self, plait):
        time = np.arange(600_000)[:, None] / RATE
        frames = make_noise(len(time), 40, 1) * np.linspace(8, 14, 40)
        frames += 90 * np.sin(2 * np.pi * 700 * time) * (1 + time / 40) + 500
        frames[:, 7] = 500
        frames[:, 30] += make_noise(len(time), 1, 200)[:, 0]
        path, raw = plait.save(frames.astype("int16"), RATE, ",gain=0.5,offset=3,unit=uV")
        rows = "".join(f"{i % 2 * 32},{i // 2 * 20}\n" for i in range(40))
        (plait.folder / "probe.csv").write_text(f"x,y\n{rows}")
        words = ["run", path, "out.bin", raw, "--probe=probe.csv", "--dtype=float32", STAGE]
        plait(*words, "--report", "run.html")
        self.path = plait.folder / "run.html"
        self.page = load(self.path)
        before = frames.astype("int16") * 0.5 + 3
        sections = scipy.signal.butter(5, (300, 6000), "bandpass", fs=RATE, output="sos")
        self.sides = before, scipy.signal.sosfiltfilt(sections, before, axis=0)
        self.good = np.delete(np.arange(40), [7, 30])
        self.windows = find_windows(self.page)
        (self.excerpt,) = find_ranges(self.page.one("figure.signal").one("figcaption").text)

    def centre(self, side):
        return side[self.excerpt] - side[self.excerpt].mean(axis=0)


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    return Probe(Plait(tmp_path_factory.mktemp("probe")))


def check_signal(probe):
    panels = probe.page.panels("signal"), probe.page.panels("traces")
    for side, picture, traces in zip(probe.sides, *panels, strict=True):
        expected = probe.centre(side)
        expect_picture(picture, expected.T[::-1])
        assert [each.text for each in picture.all("text.title")][::2] == [
            "Time (ms)",
            "Signal (µV)",
        ]
        length = -float(traces.one("path.ruler")["d"].split()[-1])
        unit = number(traces.one("text.size").text.removesuffix(" µV")) / length
        for label, path in zip(traces.all("text.y"), traces.all("path.trace"), strict=True):
            x, y = points(path)
            at = np.rint(scale(traces, "x")(x) / 1000 * RATE).astype(int)
            drawn, wanted = (float(label["y"]) - y) * unit, expected[:, int(label.text)]
            top = float(traces.one("rect.frame")["y"])
            inside = (y > top) & (y < top + float(traces.one("rect.frame")["height"]))
            assert inside.sum() > 500
            np.testing.assert_allclose(
                drawn[inside], wanted[at[inside]], atol=0.2 * unit, rtol=0.01
            )
    np.testing.assert_array_equal(*(levels(panel)[0] for panel in panels[0]))


def check_spectra(probe):
    (panel,) = probe.page.panels("spectrum")
    pictures = probe.page.panels("spectra")
    for side, name, picture in zip(probe.sides, ["before", "after"], pictures, strict=True):
        each = [scipy.signal.welch(side[at], RATE, nperseg=4096, axis=0) for at in probe.windows]
        hertz, power = each[0][0], np.mean([found[1] for found in each], axis=0)
        spread = 10 * np.log10(np.percentile(power[:, probe.good], [5, 50, 95], axis=1))
        for path, rows in (f"path.curve.{name}", [1]), (f"path.band.{name}", [0, 2]):
            x, y = points(panel.one(path))
            at, drawn = scale(panel, "x", True)(x) / hertz[1], scale(panel, "y")(y)
            clear = (at > 20) & (at < 500)  # where a point's bin can be told from its place
            wanted = spread[rows][:, np.rint(at[clear]).astype(int)]
            assert clear.sum() > 400 and np.abs(drawn[clear] - wanted).min(axis=0).max() < 0.06
        edges = np.rint(np.geomspace(1, 2048, 401)).astype(int)
        means = [power[a : max(b, a + 1)].mean(axis=0) for a, b in pairwise(edges)]
        with np.errstate(divide="ignore"):
            expect_picture(picture, 10 * np.log10(means).T[::-1])


def check_noise(probe):
    for side, panel in zip(probe.sides, probe.page.panels("noise"), strict=True):
        noise = np.median([side[at].std(axis=0) for at in probe.windows], axis=0)
        edge = float(panel.all("rect.frame")[-1]["x"])
        first = sum(float(each["x"]) < edge for each in panel.all("text.x"))
        across, dots = scale(panel, "x", ticks=slice(first)), slice(first, None)
        height = scale(panel, "y")
        for channel in probe.good:
            dot = find_noise(panel)[str(channel)]
            assert number(dot.text.split()[1]) == pytest.approx(noise[channel], rel=1e-3)
            assert scale(panel, "x", True, dots)(float(dot["cx"])) == pytest.approx(
                noise[channel], rel=0.01
            )
            assert height(float(dot["cy"])) == pytest.approx(channel // 2 * 20, abs=0.5)
        sites = panel.all("rect.site")
        x = across([float(site["x"]) + float(site["width"]) / 2 for site in sites])
        y = height([float(site["y"]) + float(site["height"]) / 2 for site in sites])
        channels = (np.rint(y / 20) * 2 + np.rint(x / 32)).astype(int)
        assert sorted(channels) == list(range(40))
        expect_colours(panel, [int(site["fill"][1:], 16) for site in sites], noise[channels])


def check_history(probe):
    rms = np.sqrt((probe.sides[1] ** 2).reshape(500, -1, 40).mean(axis=1))
    expect_picture(probe.page.panels("history")[0], rms.T[::-1])
    (panel,) = probe.page.panels("rms")
    x, y = points(panel.one("path.curve"))
    np.testing.assert_allclose(scale(panel, "x")(x), (np.arange(500) + 0.5) / 25, atol=0.003)
    np.testing.assert_allclose(
        scale(panel, "y")(y), np.median(rms[:, probe.good], axis=1), atol=0.05
    )


def check_verdicts(probe):
    noisy, dead = probe.page.table("bad")
    assert noisy[:3] == ["30", "0, 300 µm", "noisy"] and "times the power" in noisy[3]
    assert dead == ["7", "32, 60 µm", "dead", "It is flat.", "kept"]
    for panel in probe.page.panels("signal"):
        top, height = (float(panel.all("image")[0][key]) for key in ("y", "height"))
        for label, channel in ("dead", 7), ("noisy", 30):
            y = float(re.match(r"M\S+ ([\d.]+)", panel.one(f"path.mark.{label}")["d"])[1])
            assert int((y - top) / height * 40) == 39 - channel


def check_colours_brighten_evenly(probe):
    for figure, slopes in ("spectra", [1, 1]), ("signal", [1, -1]):
        colours = levels(probe.page.panels(figure)[0])[1] / 255
        light = np.where(colours < 0.04045, colours / 12.92, ((colours + 0.055) / 1.055) ** 2.4)
        steps = np.diff(np.cbrt(light @ [0.2126, 0.7152, 0.0722])) * np.repeat(slopes, 31)
        assert 0 < steps.max() < 2 * steps.min()


def check_in_a_browser(probe):
    document, screen, console = browse(probe.path, 4800)
    assert not console
    links = [value for each in document.walk() for key, value in each.attributes.items()
             if key in ("href", "src", "xlink:href", "srcset", "action", "data")]  # fmt: skip
    assert len(links) > 10 and all(link.startswith("data:") for link in links)
    assert not document.all("script") and not re.search(
        r"url\(|@import", document.one("style").text
    )
    shown = screen @ [65536, 256, 1]
    for figure in "signal", "spectra":
        colours = levels(document.panels(figure)[0])[1] @ [65536, 256, 1]
        assert np.isin(shown, colours).sum() > 0.9 * 2 * 404 * 384
    assert (np.abs(screen.astype(int) - [0x12, 0x63, 0xB5]).max(axis=2) < 60)[1100:].sum() > 5000

    # The page's own policy refuses any other file, and says so: silence above meant something.
    spoilt = probe.path.with_name("spoilt.html")
    spoilt.write_text(
        probe.path.read_text().replace("<body>", "<body><svg><image href='a.png'/></svg>")
    )
    assert any("Content Security Policy" in line for line in browse(spoilt, 200)[2])


def test_a_run_on_a_probe(probe):
    """One test, so that parallel workers do not each make the recording."""
    assert len(probe.windows) == 8 and probe.windows[-1].start > 500_000
    check_signal(probe)
    check_spectra(probe)
    check_noise(probe)
    check_history(probe)
    check_verdicts(probe)
    check_colours_brighten_evenly(probe)
    check_in_a_browser(probe)


def test_clipping_is_counted_where_it_happens(plait):
    frames = make_noise(50_000, 3).astype("int16")
    frames[20_000:20_060, 1], frames[40_000:40_020, 2], frames[7, 0] = 20_000, -20_000, -16_384
    path, raw = plait.save(frames, 1000)
    said = plait.json("run", path, "a.bin", raw, "scale:2", "--dtype=int16", "--report=a.html")
    assert (said["samples"], said["clipped"]) == (50_000, 80)
    page = load(plait.folder / "a.html")
    caption = page.one("figure.clipping").one("figcaption").text
    assert (
        "81 in all, of which this run clamped 80" in caption and "1 (60), 2 (20), 0 (1)" in caption
    )
    (panel,) = page.panels("clipping")
    left, _, top, _, _ = np.array(
        [re.findall(r"[\d.]+", bar["d"]) for bar in panel.all(".clipped")], float
    ).T
    np.testing.assert_allclose(scale(panel, "x")(left), [0, 20, 40], atol=0.01)
    np.testing.assert_allclose(scale(panel, "y")(top), [1, 60, 20], atol=0.1)
    plait("run", path, "b.bin", raw, "scale:2", "--dtype=int16")
    assert np.array_equal(plait.load("a.bin"), plait.load("b.bin"))


def test_the_command_on_the_page_writes_the_same_bytes(plait):
    path, raw = plait.save(make_noise(3000, 8).astype("int16"))
    odd = path.rename(plait.folder / "it's a $(touch x) `b`; *.raw")
    np.save(plait.folder / "w,1.npy", np.eye(5) / 50)
    stages = ["highpass:300.1,order=3", "drop:2,3", "fir:1,-2,1,phase=causal", "whiten"]
    stages += ['whiten:matrix="w,1.npy"', "bad_channels:keep,channels=0,1,sigma=9"]
    words = [raw, "--channels=0-3,5-7", "--start=100", "--stop=0.15s", "--dtype=float32", *stages]
    plait("run", odd, "a b.bin", "--then", odd, "--contiguous", *words, "--report", "a.html")
    first = (plait.folder / "a b.bin").read_bytes()
    command = load(plait.folder / "a.html").one("pre").text
    elsewhere = plait.folder / "elsewhere"
    elsewhere.mkdir()
    for given in odd, plait.folder / "w,1.npy":  # the page names them without their folders
        (elsewhere / given.name).symlink_to(given)
    line = f"{shlex.quote(plait.command)}{command.removeprefix('plait')} --device cpu"
    subprocess.run(["sh", "-c", line], cwd=elsewhere, check=True, capture_output=True)
    assert (elsewhere / "a b.bin").read_bytes() == first and not (elsewhere / "x").exists()


def test_stages_that_change_the_rate_the_unit_and_the_channels(plait):
    frames = make_noise(6000, 6) * [1, 1.2, 1.4, 1.6, 1.8, 2]
    path, raw = plait.save(frames.astype("float32"), 2000, ",unit=mV")
    page = report(plait, path, raw, "select:4,0,1,3", "decimate:4,filter=scipy")
    expected = scipy.signal.decimate(frames, 4, axis=0)
    dots = find_noise(page.panels("noise")[1])
    assert sorted(dots) == ["0", "1", "3", "4"]
    for name, dot in dots.items():
        assert number(dot.text.split()[1]) == pytest.approx(expected[:, int(name)].std(), rel=1e-3)
    expected[:, [2, 5]] = np.nan
    expected -= expected.mean(axis=0)
    edges = np.arange(901) * 1500 // 900
    means = np.add.reduceat(expected, edges[:-1]) / np.diff(edges)[:, None]
    expect_picture(page.panels("signal")[1], means.T)
    assert page.table("stages")[-1][2] == "4 channels at 500 Hz"

    page = report(plait, path, raw, "whiten")
    titles = [panel.all("text.title")[1].text for panel in page.panels("spectrum")]
    assert titles == ["Power (dB re 1 mV²/Hz)", "Power (dB re 1 σ²/Hz)"]


def test_four_shanks_and_the_labels_of_the_pipeline(plait):
    plait("synth", "rec.ap.bin", "--channels=128", "--seconds=0.3")
    rows = "".join(f"{i % 4 * 250},{i // 4 * 15},{i % 4}\n" for i in range(128))
    (plait.folder / "four.csv").write_text(f"x,y,shank\n{rows}")
    words = [
        "rec.ap.bin",
        "--probe=four.csv",
        "bandpass:300,6000",
        "bad_channels:remove,channels=5",
    ]
    page = report(plait, *words)
    panel = page.panels("signal")[0]
    assert [each.text for each in panel.all("text.name")] == [f"Shank {i}" for i in range(4)]
    (excerpt,) = find_ranges(page.one("figure.signal").text)
    stored = plait.load("rec.ap.bin")[excerpt, :128]
    values = (stored - stored.mean(axis=0)) * plait.json("info", "rec.ap.bin")["channel_info"][0][
        "gain"
    ]
    expect_picture(panel, values.T[sorted(range(128), key=lambda i: (i % 4, -i))])
    table = {row[0]: row[2:] for row in page.table("bad")}
    assert table.pop("AP5") == ["listed", "The pipeline says so.", "removed"]
    assert {row[0] for row in table.values()} == {"dead", "noisy"}
    assert all("stage did not label it" in row[1] and row[2] == "kept" for row in table.values())


def test_one_channel_gets_a_spectrogram(plait):
    tone = 1000 * np.sin(2 * np.pi * np.cumsum(np.linspace(0.05, 0.4, 9000)))
    frames = (tone[:, None] + make_noise(9000, 1)).astype("float32")
    page = report(plait, *plait.save(frames, 8000))
    *_, power = scipy.signal.spectrogram(frames[:, 0].astype(float), 8000, "hann", 512, 512 - 19)
    expect_picture(page.panels("spectrogram")[0], 10 * np.log10(power)[::-1])
    assert not page.all("figure.signal") and len(page.panels("traces")) == 1


def test_windows_stay_within_the_range_and_the_segments(plait):
    path, raw = plait.save(make_noise(70_001, 2).astype("int16"))
    page = report(plait, path, raw, *["--then", path] * 8, "--start=1000", "--stop=600000", "car")
    windows = find_windows(page)
    assert len(windows) == 8 and len(page.all("path.gap")) == 8
    assert all(at.start // 70_001 == (at.stop - 1) // 70_001 for at in windows)
    ends = [1000, *(end for at in windows for end in (at.start, at.stop)), 600_000]
    assert ends == sorted(ends)


def test_a_day_is_only_sampled(plait):
    path, raw = plait.save(np.zeros((1, 4), "int16"))
    os.truncate(path, 8 * RATE * 86_400)
    page = report(plait, path, raw, STAGE)
    assert sum(at.stop - at.start for at in find_windows(page)) == 8 * 65_536
    assert page.panels("windows")[0].one("text.title").text == "Time (h)"
    assert "There is no spectrum" in page.text and "4 of 4" in page.text


@pytest.mark.parametrize("frames", [1, 2, 17, 70])
def test_a_few_samples_still_make_a_page(plait, frames):
    path, raw = plait.save(make_noise(frames, 3).astype("int16"))
    plait("run", path, "a.bin", raw, "highpass:300", "decimate:2", "--report=a.html")
    page = load(plait.folder / "a.html")
    assert len(page.panels("traces")) == 2
    assert ("too few samples" in page.text) == (frames < 70)


def test_samples_that_are_not_finite(plait):
    frames = make_noise(1000, 5).astype("float32")
    frames[100:200, 1], frames[5, 3] = np.nan, np.inf
    frames[:, 4] *= 8
    path, raw = plait.save(frames, 250)
    warning = plait("report", path, raw, "highpass:1").stderr
    page = load(plait.folder / "report.html")
    assert "channel 3 is not finite" in warning and "channel 3" in page.one("p.alert").text
    assert len(page.panels("signal")) == 1
    finite = np.where(np.isfinite(frames), frames, np.nan)
    assert [row[:2] for row in page.table("bad")] == [
        ["1", "non-finite"], ["3", "non-finite"], ["4", "noisy"]
    ]  # fmt: skip
    dots = find_noise(page.panels("noise")[0])
    found = [number(dots[str(i)].text.split()[1]) for i in range(5)]
    np.testing.assert_allclose(found, np.nanstd(finite, axis=0), rtol=1e-3)
    assert page.panels("traces")[0].all("path.trace")[1]["d"].count("M") == 2
    assert "not finite" in plait.refuses("run", path, "a.bin", raw, "car", "--report=a.html")


def test_each_output_has_its_article(plait):
    path, raw = plait.save(make_noise(4000, 2).astype("int16"))
    outputs = '[{"path": "a.bin", "stages": ["car"]}, {"path": "b.bin", "stages": ["decimate:2"]}]'
    (plait.folder / "spec.json").write_text(f'{{"version": 1, "outputs": {outputs}}}')
    plait("run", path, raw, "--spec=spec.json", "--report=both.html")
    articles = load(plait.folder / "both.html").all("article")
    for article, name in zip(articles, ["a.bin", "b.bin"], strict=True):
        rms = np.sqrt((plait.load(name).astype(float) ** 2).reshape(-1, 16, 2).mean(axis=1))
        expect_picture(article.panels("history")[0], rms.T)


def test_nothing_is_lost_and_nothing_is_left(plait):
    path, raw = plait.save(make_noise(500, 2).astype("int16"))
    (plait.folder / "link.html").symlink_to(path)
    (plait.folder / "old.html").write_text("old")
    assert "already exists" in plait.refuses("report", path, raw, "-o", "old.html", status=1)
    assert "already exists" in plait.refuses("run", path, "a.bin", raw, "--report=old.html")
    assert "input" in plait.refuses("report", path, raw, "-o", "link.html", "--force")
    assert ".html" in plait.refuses("report", path, raw, "-o", "a.bin", status=2)
    assert "no sample" in plait.refuses("report", path, raw, "--start=9", "--stop=9", status=2)
    assert "both" in plait.refuses("run", path, "-", raw, "--report=-", status=2)
    assert "both" in plait.refuses("run", path, "a.bin", raw, "--report=-", "--json", status=2)
    assert "pipe" in plait.refuses("run", "-", "a.bin", raw, "--report=a.html", input="abcd")
    plait.refuses("run", path, "a.bin", raw, "--report=nowhere/a.html", status=1)
    assert (plait.folder / "old.html").read_text() == "old" and path.stat().st_size == 2000

    done = plait("report", path, raw, "-o", "old.html", "--force", "--title=Mouse 7")
    assert done.stderr == "Wrote a report: old.html\n"
    page = plait("report", path, raw, "-o", "-", "--title=Mouse 7", "--threads=1").stdout
    assert (
        page == (plait.folder / "old.html").read_text() and parse(page).one("h1").text == "Mouse 7"
    )


def test_public_recordings(plait, data):
    page = report(plait, data / "openephys/np_with_sync_v0.6", "--preset=spikes")
    assert [(row[0], row[2], row[4]) for row in page.table("bad")] == [
        ("AP192", "unused", "removed")
    ]
    page = report(plait, data / "edf/mne/test.bdf", "--preset=eeg")
    assert {"F3", "FT7"} <= {row[0] for row in page.table("bad") if row[1] == "noisy"}
    assert "Status (digital)" in page.one("dl.facts").text


@pytest.mark.parametrize("channels", [4, 96])
def test_the_least_memory_gives_the_same_page(plait, channels):
    plait("synth", "in.ap.bin", f"--channels={channels}", "--seconds=1")
    words = ["report", "in.ap.bin", STAGE, "-o", "page.html", "--force"]
    refusal = plait.refuses("run", "in.ap.bin", "out.dat", STAGE, "--report=a.html", "--memory=4M")
    least = int(re.search(r"needs (\d+)M", refusal)[1])
    assert "needs" in plait.refuses(*words, f"--memory={least - 1}M")
    plait(*words, f"--memory={least}M")
    capped = (plait.folder / "page.html").read_text()
    plait(*words)
    assert capped == (plait.folder / "page.html").read_text()
