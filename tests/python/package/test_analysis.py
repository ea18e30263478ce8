"""A recording's measures, against NumPy and SciPy in float64."""

import numpy as np
import pytest
import scipy.signal
from pages import number, parse

import plait

RANGE = {"start": 1000, "stop": -500}


@pytest.fixture(scope="module")
def chain():
    mixed = np.random.default_rng(0).normal(0, 20, (9000, 4)) @ np.triu(np.ones((4, 4)))
    return plait.from_numpy(mixed, 10_000, x=0, y=[0, 20, 40, 900]).lowpass(3000)


@pytest.fixture(scope="module")
def values(chain):
    return chain[1000:-500].astype(np.float64)


def test_statistics(chain, values):
    found = chain.statistics(**RANGE)
    median = np.median(values, axis=0)
    expected = {
        "mean": values.mean(axis=0),
        "deviation": values.std(axis=0),
        "rms": np.sqrt((values**2).mean(axis=0)),
        "minimum": values.min(axis=0),
        "maximum": values.max(axis=0),
        "median": median,
        "noise": np.median(np.abs(values - median), axis=0) / 0.67449,
    }
    for name, each in vars(found).items():
        np.testing.assert_allclose(each, expected[name], rtol=1e-5, atol=1e-5, err_msg=name)
    assert np.array_equal(chain.noise(**RANGE), found.noise)


def test_covariance_and_components(chain, values):
    covariance = np.cov(values, rowvar=False)
    np.testing.assert_allclose(chain.covariance(**RANGE), covariance, rtol=1e-5)
    found, (variances, vectors) = chain.pca(2, **RANGE), np.linalg.eigh(covariance)
    np.testing.assert_allclose(found.variances, variances[:1:-1], rtol=1e-5)
    np.testing.assert_allclose(abs(found.components), abs(vectors.T[:1:-1]), atol=1e-5)
    scores = chain.project(np.asfortranarray(found.components), found.mean, **RANGE)
    np.testing.assert_allclose(scores, (values - found.mean) @ found.components.T, atol=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"nperseg": 101, "window": "blackman", "detrend": "linear", "scaling": "spectrum"},
        {"nperseg": 64, "noverlap": 0, "nfft": 125, "window": np.kaiser(64, 5)},
    ],
)
def test_welch(chain, values, options):
    frequencies, power = chain.welch(**options, **RANGE)
    expected = scipy.signal.welch(values, 10_000, axis=0, **options)
    np.testing.assert_allclose(frequencies, expected[0])
    np.testing.assert_allclose(power, expected[1], rtol=0, atol=1e-5 * power.max())


def test_detect(chain):
    values, levels = chain[:], 2.5 * chain.noise()
    over = values > levels
    frames, channels = np.nonzero(over[1:] & ~over[:-1])
    options = {"kind": "crossings", "sign": "positive", "exclusion": 1}
    for found in chain.detect(2.5, **options), chain.detect(levels=levels, **options):
        assert len(found) > 50
        assert found[["sample", "channel", "value"]].tolist() == [
            *zip(frames + 1, channels, values[frames + 1, channels], strict=True)
        ]
    assert 0 < len(chain.detect(2.5, radius=50)) < len(chain.detect(2.5))
    assert len(chain.detect(levels=1e6)) == 0


def test_quality_names_a_dead_channel():
    source = plait.synthesize(32, 1).select("0-31")
    frames = source[:]
    frames[:, 9] = 0
    places = {axis: [getattr(channel, axis) for channel in source.channels] for axis in "xy"}
    recording = plait.from_numpy(frames, source.rate, unit="uV", name=range(100, 132), **places)
    with pytest.warns(plait.PlaitWarning, match="dead .109"):
        qualities = recording.highpass(300).bad_channels("keep").quality()
    assert [(each.stage, each.index) for each in qualities] == [(1, i) for i in range(32)]
    assert (qualities[9].name, qualities[9].label, qualities[9].rms) == ("109", "dead", 0)
    assert recording.quality() == []


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda r: r.statistics(start=9, stop=3), "empty"),
        (lambda r: r.pca(5), "count"),
        (lambda r: r.project(np.ones((2, 3))), "shape"),
        (lambda r: r.welch(64, noverlap=64), "noverlap"),
        (lambda r: r.welch(window="tukey"), "tukey"),
        (lambda r: r.welch(window=np.ones(9)), "shape"),
        (lambda r: r.detect(0), "above 0"),
        (lambda r: r.detect(levels=[1, 2]), "shape"),
        (lambda r: r.detect(4, levels=50), "not both"),
    ],
)
def test_mistakes(chain, mistake, words):
    with pytest.raises(ValueError, match=words):
        mistake(chain)


def test_report(chain, tmp_path):
    path = tmp_path / "page.html"
    slow = chain.decimate(2)
    slow.report(path, start=500, stop=-500, title="<Mouse 7>")
    page = parse(path.read_text())
    assert page.one("h1").text == "<Mouse 7>"
    command = "plait run IN output.bin lowpass:3000 decimate:2 --start 1000 --stop 8000"
    assert page.one("pre").text == command
    dots = sorted(dot.text for dot in page.panels("noise")[1].all("circle"))
    noise = [number(dot.split()[1]) for dot in dots]
    np.testing.assert_allclose(noise, slow[500:-500].std(axis=0), rtol=1e-3)
    with pytest.raises(FileExistsError, match="option `force`"):
        slow.report(path)
