"""EDF and BDF, beside MNE."""

import json
import shutil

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


def write(path, signals, seconds=2):
    """Each signal is its label and stored samples, and perhaps its unit and physical range."""
    defaults = (b"uV", (-3276.8, 3276.7))
    labels, samples, units, ranges = zip(
        *[(*s, *defaults[len(s) - 2 :]) for s in signals], strict=True
    )
    count = len(signals)
    fields = [(["0"], 8), ([""], 160), (["01.02.03", "04.05.06", 256 * (count + 1)], 8), ([""], 44)]
    fields += [([seconds, 1], 8), ([count], 4), (labels, 16), ([""] * count, 80), (units, 8)]
    fields += [
        (ends, 8) for ends in [*zip(*ranges, strict=True), [-32768] * count, [32767] * count]
    ]
    fields += [([""] * count, 80), ([len(s) // seconds for s in samples], 8), ([""] * count, 32)]
    with path.open("wb") as file:
        for values, width in fields:
            for value in values:
                file.write(
                    (value if isinstance(value, bytes) else str(value).encode()).ljust(width)
                )
        np.hstack([np.reshape(s, (seconds, -1)) for s in samples]).astype("<i2").tofile(file)
    return path


def noise(seed, count=200):
    return np.random.default_rng(seed).integers(-900, 900, count)


def facts(plait, key, *words):
    return [channel[key] for channel in plait.json("info", *words)["channel_info"]]


def check_events(raw, codes):
    events = mne.find_events(raw, consecutive=True, shortest_event=1, verbose="error")
    codes = codes.astype(int) & 0x1FFFF
    onsets = 1 + np.flatnonzero((np.diff(codes) != 0) & (codes[1:] != 0))
    assert np.array_equal(events[:, [0, 2]], np.c_[onsets, codes[onsets]])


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
            stim = "DIG DTRIG" if "DIG DTRIG" in names else "auto"
            raw = mne.io.read_raw(
                path, include=names if words else None, stim_channel=stim, verbose="error"
            )
            assert info["rate"] == pytest.approx(raw.info["sfreq"], rel=1e-12)
            digital = np.array([channel["kind"] == "digital" for channel in info["channel_info"]])
            theirs = raw.get_data().T
            assert np.allclose(ours[:, ~digital], 1e6 * theirs[:, ~digital], rtol=1e-9, atol=1e-7)
            assert np.array_equal(ours[:, digital].astype(int) & 0x1FFFF, theirs[:, digital])
            if digital.any():
                check_events(raw, ours[:, digital][:, 0])
            seen += len(names)
        assert seen == len(mne.io.read_raw(path, verbose="error").ch_names)


def test_mixed_rates_are_streams(plait, data):
    path = data / "edf/mne/test_uneven_samp.edf"
    assert [stream["rate"] for stream in plait.json("info", path)["streams"]] == [100, 12.8]
    assert "'100Hz', '12.8Hz'" in plait.refuses("run", path, "out.raw")
    assert "no stream" in plait.refuses("run", path, "out.raw", "--stream=8Hz")


def test_gaps_are_segments_and_the_patient_stays_unnamed(plait):
    stored = make(plait.folder / "a.EDF", [0.5, 1.5, 2.5, 10, 11], most="100,0")
    said = plait("run", "a.EDF", "out.raw", "--close-gaps").stderr
    said += plait("info", "a.EDF", "--json").stdout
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


def test_a_continuous_file_keeps_its_start(plait):
    make(plait.folder / "a.edf", [0.5, 1.5], "EDF+C")
    assert [each["first_sample"] for each in plait.json("info", "a.edf")["segments"]] == [5]


NAMES = {
    "signal": "Fp1;EEG Fp1-REF;T3;E1;E2;E256;E1-E2;C3-M2;A1;M2;ECoG;ECoG 12;LECOG3;Trigeminal;LOC1;"
    "ROC 2;LOC1-LOC2;LAT3;LTemp4;Temp Pole 1;ACC1;EEG Fpz-Cz;POL LA1;Digit 2;Ch 1;AP0;Stria3",
    "aux": "ECG1;ecg;EKG;ECGII;EEG EKG1-REF;POL EKG;EOG(L);HEOG;REOG;lowerVEOG;EOG E1-M2;E2-M1;LOC;"
    "ROC-A1;EEG LOC-REF;Left Eye;EMG1;ChinEMG;Chin;CHIN1-CHIN2;LeftLeg;RAT;EXG1;Resp oro-nasal;"
    "RESP1;Thorax;ABDO RES;AIRFLOW;Snore;Pleth;SpO2;Temp rectal;GSR1;Erg1;POL DC01;PHOTIC-REF",
    "digital": "STI 014;STI101;STIM;TRIG;Trig1;TrigIn;DIG DTRIG;Trigger;TRIGGERS;Status;Marker;"
    "MKR+;Event;Event marker;Events/Markers;TTL 1;DIN1;Sync",
}


def test_only_electrodes_enter_the_reference(plait):
    kinds = {name: kind for kind, names in NAMES.items() for name in names.split(";")}
    stored = np.array([noise(seed) // 10 * 10 for seed in range(len(kinds))])
    path = write(plait.folder / "a.edf", list(zip(kinds, stored, strict=True)))
    assert dict(zip(kinds, facts(plait, "kind", path), strict=True)) == kinds
    plait("run", path, "out.raw", "car", "--dtype=float32")
    expected, signal = stored.T / 10, np.array([kind == "signal" for kind in kinds.values()])
    expected[:, signal] -= expected[:, signal].mean(axis=1, keepdims=True)
    np.testing.assert_allclose(plait.load("out.raw"), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("physical", "stored", "codes"),
    [
        ((0, 255), [-32768, -32511, -30969, 32767], [0, 1, 7, 255]),
        ((0, 65535), [-32768, -32767, -32761, 32767], [0, 1, 7, 65535]),
        ((-3276.8, 3276.7), [0, 10, 70, 2550], [0, 1, 7, 255]),
        ((-32768, 32767), [0, 1, 7, 255], [0, 1, 7, 255]),
        # The range is that of the EEG, and scaling would merge the codes 0 and 1.
        ((-3276.8, 3276.7), [0, 1, 7, 255], [0, 1, 7, 255]),
    ],
)
def test_trigger_codes_keep_their_values(plait, physical, stored, codes):
    signals = [
        ("Cz", noise(0)),
        ("Trigger", np.repeat(stored, 50), b"", physical),
        ("Pz", noise(1)),
    ]
    path = write(plait.folder / "a.edf", signals)
    plait("run", path, "out.raw", "highpass:1", "car", "--dtype=float32", "--chunk=33")
    assert np.array_equal(plait.load("out.raw")[:, 1], np.repeat(codes, 50))
    plait("replay", "out.raw", "again.raw")
    plait("run", path, "stored.raw")
    assert np.array_equal(plait.load("stored.raw"), np.c_[noise(0), np.repeat(codes, 50), noise(1)])


def test_a_record_of_stored_codes_replays(plait):
    """Records without `codes` were made from the stored numbers."""
    stored = np.repeat([-32768, 32767], 100)
    write(plait.folder / "a.edf", [("Trigger", stored, b"", (-32768, 32767))])
    plait("run", "a.edf", "out.raw")
    path = plait.folder / "out.raw.plait.json"
    record = json.loads(path.read_text())
    del record["run"]["input"]["origin"]["files"][0]["codes"]
    path.write_text(json.dumps(record))
    write(plait.folder / "a.edf", [("Trigger", stored, b"", (0, 255))])
    plait("replay", "out.raw", "again.raw")
    assert np.array_equal(plait.load("again.raw")[:, 0], stored)


@pytest.mark.parametrize(
    "unit", [b"\x83\xcaV", b"\xb5V", b"\xce\xbcV", b"\xe6V", b"microV", b"uVolt"]
)
def test_each_spelling_of_microvolts(plait, unit):
    path = write(plait.folder / "a.edf", [("A", noise(0), unit), ("B", noise(1), unit)])
    assert facts(plait, "unit", path) == ["uV", "uV"]
    assert facts(plait, "gain", path) == pytest.approx([0.1, 0.1])
    assert facts(plait, "kind", path) == ["signal", "signal"]


def test_a_damaged_unit_is_named_and_can_be_set(plait):
    names = ["Cz", "Pz", "ECG"]
    path = write(plait.folder / "a.edf", [(name, noise(i), b".V") for i, name in enumerate(names)])
    refusal = plait("run", path, "out.raw", "car", status=2).stderr.splitlines()[-1]
    assert "'.V'" in refusal and "uV=" in refusal
    done = plait("run", path, "out.raw", "car", "--unit", "mV=0-2", "--dtype=float32", "--quiet")
    assert done.stderr == ""
    half = 50 * (noise(0) - noise(1))
    np.testing.assert_allclose(plait.load("out.raw"), np.c_[half, -half, 100 * noise(2)], atol=0.05)


def test_the_user_has_the_last_word(plait):
    """The file wrongly says V, and its names say nothing, or mislead."""
    signals = [(name, noise(i), b"V") for i, name in enumerate(["A", "LOC", "B", "LA"])]
    signals += [("Box", np.repeat([-32768, -30969], 100), b"", (0, 255))]
    path = write(plait.folder / "a.edf", signals)
    words = ["--unit=uV=0-3", "--kind=signal=LOC", "--kind=aux=LA;digital=4", "--bad=B"]
    assert facts(plait, "kind", path, *words) == ["signal", "signal", "signal", "aux", "digital"]
    assert facts(plait, "used", path, *words) == [True, True, False, True, True]
    plait("run", path, "out.raw", "car", "--dtype=float32", *words)
    half = (noise(0) - noise(1)) / 20
    expected = np.c_[half, -half, noise(3) / 10, np.repeat([0, 7], 100)]
    np.testing.assert_allclose(plait.load("out.raw")[:, [0, 1, 3, 4]], expected, atol=1e-3)
    assert plait("replay", "out.raw", "again.raw", "--quiet").stderr == ""

    given = {"unit": {"uV": "0-3"}, "kind": {"signal": "LOC", "aux": ["LA"]}, "bad": ["B"]}
    (plait.folder / "spec.json").write_text(json.dumps({"version": 1, "input": given}))
    plait("run", path, "spec.raw", "car", "--dtype=float32", "--spec=spec.json", "--kind=digital=4")
    assert np.array_equal(plait.load("spec.raw"), plait.load("out.raw"))

    (plait.folder / "spec.json").write_text(json.dumps({"version": 1, "input": {"bad": []}}))
    plait("run", path, "none.raw", "--spec=spec.json")

    assert "not 'eog'" in plait.refuses("info", path, "--kind=eog=LA", status=2)
    assert "aux=32" in plait.refuses("info", path, "--kind=aux", status=2)
    assert "bad: no channel is named 'Q'" in plait.refuses("info", path, "--bad=Q", status=2)


@pytest.mark.parametrize(
    ("fast", "slow", "rate"),
    [
        ("EEG Fpz-Cz;EEG Pz-Oz;EOG horizontal", "Resp;EMG;Temp;Event marker", 1),
        ("A;B;C", "D;E;F;G", 1),
        ("C3", "D;E;F;G", 50),
        ("A", "ECG;EMG1;EMG2", 200),
    ],
)
def test_the_obvious_stream_has_the_eeg(plait, fast, slow, rate):
    signals = [(name, noise(0, 2 * rate)) for name in slow.split(";")]
    path = write(plait.folder / "a.edf", signals + [(name, noise(0)) for name in fast.split(";")])
    assert facts(plait, "name", path) == fast.split(";")


@pytest.mark.parametrize("name", ["a.rec", "a", "a.bin", "a.wav", "a.npy", "a.nwb"])
def test_it_is_known_under_any_name(plait, name):
    path = write(plait.folder / name, [("Cz", noise(0))])
    plait("run", path, "out.raw")
    assert np.array_equal(plait.load("out.raw")[:, 0], noise(0))


def test_samples_that_start_with_a_signature_are_samples(plait):
    np.save(plait.folder / "a.npy", np.ones((10, 2), np.int16))
    for source in (write(plait.folder / "a.edf", [("Cz", noise(0))]), plait.folder / "a.npy"):
        shutil.copy(source, plait.folder / "in.dat")
        plait("run", "in.dat", "out.dat", "--raw=channels=1,rate=100,dtype=int16", "--force")
        assert (plait.folder / "out.dat").read_bytes() == source.read_bytes()
        assert plait.json("info", "out.dat")["samples"] == source.stat().st_size // 2
    assert plait.json("info", "in.dat", "--raw=rate=100")["samples"] == 10
