"""EDF and BDF, beside MNE."""

import mne
import numpy as np
import pytest

PATIENT = "Secret-Name"


def make(path, onsets, kind="EDF+D", stated=None, most="100"):
    """Two signals of ten samples a second, and annotations."""
    fixed = [("0", 8), (PATIENT, 80), (PATIENT, 80), ("01.02.03", 8), ("04.05.06", 8), (1024, 8)]
    fixed += [(kind, 44), (stated or len(onsets), 8), (1, 8), (3, 4)]
    fields = [(["A", "Bé", "EDF Annotations"], 16), ([""] * 3, 80), (["µV", "mV", ""], 8)]
    fields += [([-100] * 3, 8), ([most] * 3, 8), ([-1000] * 3, 8), ([1000] * 3, 8), ([""] * 3, 80)]
    fields += [([10, 10, 20], 8), ([""] * 3, 32)]
    fixed += [(value, width) for values, width in fields for value in values]
    samples = np.random.default_rng(0).integers(-900, 900, (len(onsets), 2, 10), np.int16)
    with path.open("wb") as file:
        file.write("".join(str(value).ljust(width) for value, width in fixed).encode("latin-1"))
        for onset, record in zip(onsets, samples, strict=True):
            file.write(record.tobytes() + f"+{onset}\x14\x14{PATIENT}".encode().ljust(40, b"\0"))
    return samples.transpose(0, 2, 1).reshape(-1, 2)


@pytest.mark.filterwarnings("ignore")
def test_every_public_file_gives_the_values_of_mne(plait, data):
    paths = sorted(data.glob("edf/*/*.?df"))
    assert paths
    for path in paths:
        listing, seen = plait.json("info", path), 0
        for words in [[f"--stream={s['name']}"] for s in listing.get("streams", [])] or [[]]:
            plait("run", path, "out.raw", "--dtype=float64", "--force", "--chunk=777", *words)
            info, ours = plait.json("info", "out.raw"), plait.load("out.raw")
            names = [channel["name"] for channel in info["channel_info"]]
            raw = mne.io.read_raw(path, include=names if words else None, verbose="error")
            assert info["rate"] == pytest.approx(raw.info["sfreq"], rel=1e-12)
            digital = np.array([channel["kind"] == "digital" for channel in info["channel_info"]])
            theirs = raw.get_data().T
            assert np.allclose(ours[:, ~digital], 1e6 * theirs[:, ~digital], rtol=1e-9, atol=1e-7)
            assert np.array_equal(ours[:, digital].astype(int) & 0x1FFFF, theirs[:, digital])
            seen += len(names)
        assert seen == len(mne.io.read_raw(path, verbose="error").ch_names)


def test_mixed_rates_are_streams(plait, data):
    path = data / "edf/mne/test_uneven_samp.edf"
    assert [stream["rate"] for stream in plait.json("info", path)["streams"]] == [100, 12.8]
    assert "'100Hz', '12.8Hz'" in plait.refuses("run", path, "out.raw")
    assert "no stream" in plait.refuses("run", path, "out.raw", "--stream=8Hz")


def test_gaps_are_segments_and_the_patient_stays_unnamed(plait):
    stored = make(plait.folder / "a.EDF", [0.5, 1.5, 2.5, 10, 11], most="100,0")
    said = plait("run", "a.EDF", "out.raw").stderr + plait("info", "a.EDF", "--json").stdout
    assert PATIENT not in said + (plait.folder / "out.raw.plait.json").read_text()
    info = plait.json("info", "out.raw")
    assert [tuple(each.values()) for each in info["segments"]] == [(0, 30, 5), (30, 20, 100)]
    assert [(c["name"], c["gain"]) for c in info["channel_info"]] == [("A", 0.1), ("Bé", 100)]
    assert np.array_equal(plait.load("out.raw"), stored)


@pytest.mark.parametrize("stated", [-1, 2, 9])
def test_a_crashed_file_gives_its_whole_records(plait, stated):
    path = plait.folder / "a.edf"
    stored = make(path, range(5), "EDF+C", stated)
    path.write_bytes(path.read_bytes()[:-3])
    assert "4 whole records" in plait("run", path, "out.raw").stderr
    assert np.array_equal(plait.load("out.raw"), stored[:40])
