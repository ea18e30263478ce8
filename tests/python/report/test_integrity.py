"""The report's saturation, flags, lines, gaps and activity, on a recording where they are known."""

import re

import numpy as np
import pytest
import scipy.signal
from conftest import Plait
from pages import number, scale

from .test_report import RATE, find_noise, find_windows, load, report

CHANNELS, FRAMES, GAP = 16, 330_000, 15_000
FLAGS = "imErrFlags0_IS_CT_SR_LK_PP_SY_MS=1 7 0 1234 0 0 3"
GAIN, RAIL = 2.34375, 512  # of a Neuropixels 1.0 probe
SPIKE = -60 * np.hanning(11)


class Session:
    """Two SpikeGLX files with a gap. Channel 3k has 10k spikes a second, for k from 1 to 3."""

    def __init__(self, plait):
        self.plait = plait
        plait("synth", "seed.ap.bin", f"--channels={CHANNELS}", "--seconds=0.1")
        time = np.arange(2 * FRAMES)
        signal = np.random.default_rng(0).normal(0, 3, (len(time), CHANNELS))
        signal += np.sin(2 * np.pi * 60 * time / RATE)[:, None] * np.linspace(20, 50, CHANNELS)
        self.spikes = {k: time[100 + 37 * k : -20 : 9000 // k] for k in (3, 6, 9)}
        for k, times in self.spikes.items():
            signal[times[:, None] + np.arange(-5, 6), k] += SPIKE
        signal[1000:4000] = RAIL - 1  # before the first window
        signal[40_000:40_007, 12] = -RAIL
        word = (time % RATE >= RATE // 2) << 6
        word[[500, 501, 41_000]] |= 1 << 4
        self.frames = np.column_stack([signal.round(), word]).astype(np.int16)
        meta = (plait.folder / "seed.ap.meta").read_text()
        meta = re.sub(r"(?m)^(fileS\w+|fileTimeSecs|firstSample|imErrFlags\w+)=.*\n", "", meta)
        (plait.folder / "private").mkdir()
        for i, part in enumerate(np.split(self.frames, 2)):
            path = plait.folder / "private" / f"a_g0_t{i}.imec0.ap.bin"
            part.tofile(path)
            more = f"firstSample={i * (FRAMES + GAP)}\nfileSizeBytes={part.nbytes}\n{FLAGS}\n"
            path.with_suffix(".meta").write_text(meta + more)
        self.input = "private/a_g0_t0.imec0.ap.bin", "--then=private/a_g0_t1.imec0.ap.bin"
        self.sampled = report(plait, *self.input, "bandpass:300,6000", "--dtype=float32")
        self.windows = find_windows(self.sampled)

    def run(self, *words):
        self.plait("run", *self.input, "out.bin", "mute", "--report=run.html", *words)
        return load(self.plait.folder / "run.html")


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return Session(Plait(tmp_path_factory.mktemp("session")))


def tile(page, name):
    (found,) = [each for each in page.one("dl.summary").children if each.one("dt").text == name]
    return [each.text for each in found.all("dd")]


def find_dots(panel):
    return [number(dot.text.split()[1]) for dot in find_noise(panel).values()][::-1]


def test_a_run_counts_every_sample(session):
    page = session.run("--force")
    assert tile(page, "Saturated input") == ["48,007 samples", "in the whole run"]
    assert "Channel AP12 has the most: 3,007" in page.one("p.saturation").text
    (panel,) = page.panels("timeline")
    starts = [scale(panel, "x")(float(bar["x"])) for bar in panel.all("rect.saturated")]
    np.testing.assert_allclose(starts, [1000 / RATE, 40_000 / RATE], atol=22 / 500)
    assert page.table("lines") == [["SY0.6", "22", "50%"]]
    assert page.table("flags") == [
        ["COUNT", "7", "0"],
        ["SERDES", "0", "0"],
        ["LOCK", "1,234", "3"],
        ["POP", "0", "0"],
        ["SYNC", "0", "0"],
        ["MISS", "3", "0"],
    ]
    found = re.fullmatch(
        r"In the whole run, the stage mute muted 1 period: (\S+) ms.*", page.one("p.replaced").text
    )
    assert 100 <= float(found[1]) < 102

    (session.plait.folder / "run.html").unlink()
    again = session.run("--resume")
    for part in "p.saturation", "p.replaced", "table.lines", "table.flags":
        assert again.one(part).text == page.one(part).text


def test_windows_count_only_their_own_samples(session):
    assert session.windows[0].start > 4000
    assert tile(session.sampled, "Saturated input") == ["7 samples", "in the sampled windows"]
    bits = [session.frames[at, -1] >> 6 & 1 for at in session.windows]
    ((_, rises, high),) = session.sampled.table("lines")
    assert int(rises) == sum((np.diff(each) > 0).sum() for each in bits)
    assert float(high[:-1]) == pytest.approx(100 * np.concatenate(bits).mean(), abs=0.05)
    assert session.sampled.table("flags")[2] == ["LOCK", "1,234", "1"]


def test_blanked_periods_are_known_without_a_run(session):
    page = report(session.plait, *session.input, "blank:events=10,200000,before=0,after=300")
    assert "whole run, the stage blank blanked 2 periods: 20" in page.one("p.replaced").text


def test_files_and_gaps(session):
    assert session.sampled.table("files") == [
        ["a_g0_t0.imec0.ap.bin", "0", "0 s"],
        ["a_g0_t1.imec0.ap.bin", "330,000", "11.5 s"],
    ]
    assert session.sampled.table("gaps") == [["330,000", "11 s", "500 ms"]]
    assert "private" not in session.sampled.text


def band_power(session, signal, low, high):
    each = [scipy.signal.welch(signal[at], RATE, nperseg=4096, axis=0) for at in session.windows]
    hertz, power = each[0][0], np.mean([found[1] for found in each], axis=0)
    half = hertz[1] / 2
    return (np.minimum(hertz + half, high) - np.maximum(hertz - half, low)).clip(0) @ power


def test_activity_by_depth(session):
    rates, powers = map(find_dots, session.sampled.panels("depth"))
    expected = [k / 9000 * RATE if k in session.spikes else 0 for k in range(CHANNELS)]
    np.testing.assert_allclose(rates, expected, atol=0.3)
    wanted = band_power(session, session.frames[:, :-1] * GAIN, 10, 300)
    np.testing.assert_allclose(powers, 10 * np.log10(wanted), atol=0.01)


def test_the_noise_is_compared_in_one_band_and_one_unit(session):
    figure, note = tile(session.sampled, "Noise")
    low, high = map(number, re.match(r"RMS from (\S+) to (\S+) Hz", note).groups())
    assert 300 < low < 450 and 5000 < high < 6500
    before = session.frames[:, :-1] * GAIN
    sections = scipy.signal.butter(5, (300, 6000), "bandpass", fs=RATE, output="sos")
    sides = before, scipy.signal.sosfiltfilt(sections, before, axis=0)
    expected = [np.median(band_power(session, side, low, high) ** 0.5) for side in sides]
    np.testing.assert_allclose([number(word) for word in figure.split()[::3]], expected, rtol=0.01)

    figure, note = tile(report(session.plait, "seed.ap.bin", "highpass:300", "whiten"), "Noise")
    assert re.fullmatch(r"\S+ µV", figure) and note.endswith("before the stages")


def test_the_error_counts_of_a_public_meta(plait, data):
    key = b"imErrFlags_IS_CT_SR_LK_PP_SY=1 0 11361693 0 0 1"
    (text,) = [text for path in data.rglob("*.meta") if key in (text := path.read_bytes())]
    (plait.folder / "a.ap.meta").write_bytes(text)
    np.zeros((100, int(re.search(rb"nSavedChans=(\d+)", text)[1])), np.int16).tofile(
        plait.folder / "a.ap.bin"
    )
    counts = [row[1] for row in report(plait, "a.ap.bin").table("flags")]
    assert counts == ["0", "11,361,693", "0", "0", "1", "not given"]
