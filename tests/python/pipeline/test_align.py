"""Alignment of clocks, against the true times from which the edges were made."""

import json

import numpy as np
import pytest

SAMPLE = 1 / 30000


def clock(ppm=0, start=0, wander=0):
    """From true seconds to a stream's own. Its rate wanders by so many ppm over twenty minutes."""
    turn = 2 * np.pi / 1200
    return lambda t: (t - start) * (1 + ppm * 1e-6) + wander * 1e-6 / turn * np.sin(turn * t)


def see(pulses, own, rng, missing=0.1, spurious=0.05, rate=30000):
    kept = own(pulses[rng.random(len(pulses)) >= missing])
    extra = rng.uniform(kept[0], kept[-1], int(spurious * len(pulses)))
    return np.ceil(np.sort([*kept, *extra]) * rate) / rate


def save_lists(plait, first, second):
    for name, edges in (("from.txt", first), ("to.txt", second)):
        np.savetxt(plait.folder / name, edges, "%.6f")
    return "align", "from.txt", "to.txt"


def map_times(plait, words, times):
    np.save(plait.folder / "times.npy", times)
    found = plait.json(*words, "--times", "times.npy", "-o", "mapped.npy", "--force")
    return found, np.load(plait.folder / "mapped.npy")


def write_wave(path, rises, rate, seconds):
    """A sparse SpikeGLX file of one electrode, with pulses of 8 samples."""
    with path.open("wb") as file:
        file.truncate(4 * seconds * rate)
        for rise in np.round(rises * rate).astype(int):
            file.seek(4 * rise)
            file.write(np.array([0, 64] * 8, np.int16).tobytes())
    path.with_suffix(".meta").write_text(
        f"typeThis=imec\nimSampRate={rate}\nnSavedChans=2\nsnsApLfSy=1,0,1\nacqApLfSy=1,0,1\n"
        "imAiRangeMax=0.6\nimDatPrb_type=0\nimMaxInt=512\n~imroTbl=(0,1)(0 0 0 500 250 0)\n"
        f"fileSizeBytes={path.stat().st_size}\n"
    )


def test_an_hour_of_recordings_is_mapped_within_two_samples(plait):
    rng, pulses = np.random.default_rng(0), np.arange(1, 3599.0)
    fast, true = clock(100, 0.012), clock()
    for name, own in (("a.ap.bin", fast), ("b.ap.bin", true)):
        write_wave(plait.folder / name, see(pulses, own, rng), 30000, 3600)
    spikes = rng.integers(0, 3599 * 30000, 5000)
    found, mapped = map_times(plait, ("align", "a.ap.bin", "b.ap.bin"), spikes)
    assert mapped.dtype == np.int64
    assert abs(mapped - (spikes / 1.0001 + 0.012 * 30000)).max() < 2
    assert found["drift_ppm"] == pytest.approx(100, abs=0.02)
    assert found["pairs"] == pytest.approx(0.81 * 3600, rel=0.03)
    assert found["max_residual"] < 4 * SAMPLE


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("ppm", "wander", "missing", "spurious"),
    [(100, 0, 0.1, 0), (-100, 5, 0.1, 0.1), (900, 2, 0.3, 0.5)],
)
def test_drift_wander_and_wrong_pulses(plait, seed, ppm, wander, missing, spurious):
    rng, pulses = np.random.default_rng(seed), np.arange(0.3, 3600)
    pulses = pulses[(pulses < 500) | (pulses > 560)]
    first, second = clock(ppm, rng.uniform(-0.2, 0.2), wander), clock()
    words = save_lists(
        plait, *(see(pulses, own, rng, missing, spurious) for own in (first, second))
    )
    times = rng.uniform(0, 3600, 2000)
    assert abs(map_times(plait, words, first(times))[1] - times).max() < 2 * SAMPLE


def test_irregular_pulses_need_no_common_start(plait):
    rng = np.random.default_rng(1)
    pulses = np.cumsum(rng.uniform(0.2, 2, 600))
    late = clock(50, 123.4)
    words = save_lists(plait, see(pulses[pulses > 124], late, rng), see(pulses, clock(), rng))
    times = np.linspace(130, 600, 100)
    assert abs(map_times(plait, words, late(times))[1] - times).max() < 2 * SAMPLE


def test_an_ambiguous_pairing_is_refused_until_an_offset_is_given(plait):
    rng, pulses = np.random.default_rng(2), np.arange(10.0, 200)
    words = save_lists(plait, see(pulses, clock(20, 7.5), rng), see(pulses, clock(), rng))
    assert "ambiguous" in plait.refuses(*words, status=1)
    assert plait.json(*words, "--offset", "7.4s")["offset"] == pytest.approx(7.5, abs=SAMPLE)


def test_unrelated_pulses_and_jumps_are_refused(plait):
    rng, pulses = np.random.default_rng(3), np.arange(1.0, 400)
    unrelated = np.cumsum(rng.uniform(0.2, 2, (2, 300)), axis=1)
    assert "not those of one signal" in plait.refuses(*save_lists(plait, *unrelated), status=1)
    assert "two edges or more" in plait.refuses(*save_lists(plait, [1.0], pulses), status=1)
    for lost in (0.002, 0.2):
        words = save_lists(plait, pulses - lost * (pulses > 300), pulses)
        assert "jump apart near 300" in plait.refuses(*words, status=1)


def test_files_that_start_apart_are_placed_by_their_sample_numbers(plait):
    truth = plait.json("synth", "s_g0", "--session", "--channels", 1, "--seconds", 30)
    card, probe = (truth["streams"][name]["files"][0] for name in ("nidq", "imec1.ap"))
    plait("run", f"s_g0/{card['path']}", "late.nidq.bin", "--start", "3.6s")
    plait("events", "late.nidq.bin", "stimuli.csv", "--line", "XD0,bit=0")
    found = plait.json(
        "align", "late.nidq.bin", f"s_g0/{probe['path']}", "--times", "stimuli.csv", "-o", "out.npy"
    )
    assert found["drift_ppm"] == pytest.approx(-140, abs=6)
    mapped = np.load(plait.folder / "out.npy")
    stimuli = np.array([t for t in truth["stimuli"] if t > card["start"] + 3.6][: len(mapped)])
    assert len(mapped) > 8 and set(mapped["line"]) == {"XD0.0"}
    assert abs(mapped["sample"] - (stimuli - probe["start"]) * 30003).max() < 2


def write_open_ephys(folder, clocks):
    """One stream for each (name, rate, true rate, true time of the first sample)."""
    streams = []
    for name, rate, true_rate, start in clocks:
        place = folder / "continuous" / name
        place.mkdir(parents=True)
        times = start + np.arange(4 * rate) / true_rate
        (3000 * np.sin(2 * np.pi * 50 * times)).round().astype(np.int16).tofile(
            place / "continuous.dat"
        )
        np.save(place / "sample_numbers.npy", 1000 + np.arange(len(times)))
        np.save(place / "timestamps.npy", np.where(times < start + 0.5, -1, times))
        channels = [{"channel_name": "CH1", "bit_volts": 1.0, "units": "uV"}]
        streams.append(
            {
                "folder_name": f"{name}/",
                "sample_rate": rate,
                "num_channels": 1,
                "channels": channels,
            }
        )
    (folder / "structure.oebin").write_text(json.dumps({"continuous": streams}))


def test_open_ephys_timestamps_are_a_clock(plait):
    write_open_ephys(
        plait.folder / "oe", [("A", 30000, 29997.17, 700), ("B", 2500, 2500.1, 700.25)]
    )
    found, mapped = map_times(
        plait, ("align", "oe", "timestamps", "--stream", "A"), np.array([0.0, 3])
    )
    assert found["method"] == "timestamps"
    assert found["drift_ppm"] == pytest.approx(-2.83 / 0.03, abs=1e-3)
    assert mapped == pytest.approx([700, 700 + 90000 / 29997.17], abs=1e-8)
    _, mapped = map_times(plait, ("align", "oe", "B", "--stream", "A"), np.array([3.0]))
    assert mapped == pytest.approx([(90000 / 29997.17 - 0.25) * 2500.1 / 2500], abs=1e-8)
