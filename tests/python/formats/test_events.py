"""`plait events` beside MNE, neo and CatGT's rules, and the events that outputs carry."""

import csv
import io
import itertools
import json
import shutil

import mne
import numpy as np
import pytest
from neo.rawio import OpenEphysBinaryRawIO

HEADER = "sample,seconds,line,value,duration,text"


def parse(text):
    assert text.startswith(HEADER + "\n")
    kinds = (int, float, str, float, float, str)
    rows = list(csv.reader(io.StringIO(text, newline="")))[1:]
    return [tuple(kind(cell) for kind, cell in zip(kinds, row, strict=True)) for row in rows]


def find(plait, *words):
    plait("events", words[0], "found.csv", *words[1:], "--force")
    return parse((plait.folder / "found.csv").read_bytes().decode())


def column(rows, name):
    return [row[HEADER.split(",").index(name)] for row in rows]


def pulses(length, spans, high=1, dtype=np.int16):
    line = np.zeros((length, 1), dtype)
    for start, stop in spans:
        line[start:stop] = high
    return line


def write_card(path, frames, first=0, **more):
    """A SpikeGLX NI file at 1 kHz, of two analogue inputs and a digital word."""
    frames.astype(np.int16).tofile(path)
    meta = {
        "typeThis": "nidq", "niSampRate": 1000, "nSavedChans": 3, "fileSizeBytes": frames.size * 2,
        "firstSample": first, "niAiRangeMax": 5, "niAiRangeMin": -5, "niMNGain": 1, "niMAGain": 1,
        "acqMnMaXaDw": "0,0,2,1", "snsMnMaXaDw": "0,0,2,1", "snsSaveChanSubset": "all",
    }  # fmt: skip
    path.with_suffix(".meta").write_text("".join(f"{k}={v}\n" for k, v in (meta | more).items()))
    return path.name


def write_edf(path, records, kind="EDF+C"):
    """One signal at 100 Hz. Each record of a second is its start, and its lists of annotations."""

    def fields(width, *values):
        return b"".join(str(value).ljust(width).encode() for value in values)

    head = fields(8, 0) + fields(80, "X X X X", "Startdate X X X X")
    head += fields(8, "01.01.20", "00.00.00", 768) + fields(44, kind) + fields(8, len(records), 1)
    head += fields(4, 2) + fields(16, "EEG C3", "EDF Annotations") + fields(80, "", "")
    head += fields(8, "uV", "", -100, -1, 100, 1, -32768, -32768, 32767, 32767)
    head += fields(80, "", "") + fields(8, 100, 100) + fields(32, "", "")
    noise = np.random.default_rng(0).integers(-9000, 9000, (len(records), 100), np.int16)
    for samples, (start, lists) in zip(noise, records, strict=True):
        head += samples.tobytes() + f"+{start}\x14\x14\0{lists}".encode().ljust(200, b"\0")
    path.write_bytes(head)
    return path.name


@pytest.fixture
def annotated(plait):
    """Four seconds, with a gap of ten in the middle."""
    records = [
        (0.25, "+0.7531\x14lights off\x14\0+1.25\x1512\x14stage W\x14\0"),
        (1.25, "+5.25\x14in the gap\x14\0"),
        (12.25, "+12.75\x150.5\x14Müller\x14second text\x14\0"),
        (13.25, ""),
    ]
    return write_edf(plait.folder / "in.edf", records, "EDF+D")


def apply_catgt(high, inarow, shortest, longest):
    """The rises of whole pulses, by CatGT's rule."""
    changes = [0, *np.flatnonzero(np.diff(high)) + 1, len(high)]
    steps, level = [], high[0]
    for start, stop in itertools.pairwise(changes):
        if stop - start >= inarow and high[start] != level:
            level = high[start]
            steps.append((start, level))
    pairs = itertools.pairwise(steps)
    return [at for (at, up), (end, _) in pairs if up and shortest <= end - at <= longest]


@pytest.mark.parametrize("dtype", [np.int16, np.uint16, np.int32, np.float32])
def test_a_bit_follows_catgt(plait, dtype):
    rng = np.random.default_rng(1)
    high = np.repeat(np.arange(1, 3001) % 2, rng.integers(1, 16, 3000))
    words = np.stack([high * 0, high << 6 | rng.integers(0, 64, len(high))], axis=1)
    source = plait.save(words.astype(dtype), rate=1000)
    rows = find(plait, *source, "--line", "1,bit=6,debounce=5,width=10ms")
    assert column(rows, "sample") == apply_catgt(high, 5, 8, 12) != []
    rows = find(plait, *source, "--line", "1,bit=6,edge=falling,debounce=3,width=9,tolerance=1ms")
    assert column(rows, "sample") == apply_catgt(1 - high, 3, 8, 10) != []
    rows = find(plait, *source, "--line", "1,bit=6,edge=both")
    edges = np.flatnonzero(np.diff(high)) + 1
    assert column(rows, "sample") == edges.tolist()
    assert column(rows, "value") == high[edges].tolist()
    assert column(rows, "duration") == pytest.approx(np.diff([*edges, len(high)]) / 1000)


def test_many_events_of_several_lines_are_in_order(plait):
    words = np.random.default_rng(2).integers(0, 4, (150_000, 1), np.int16)
    words[1:90_000] |= 4
    lines = [f"--line=0,bit={bit}" for bit in range(3)]
    source, raw = plait.save(words)
    plait("events", source, "all.npy", raw, *lines)
    found = np.load(plait.folder / "all.npy")
    samples, bits = np.nonzero(np.diff(words >> np.arange(3) & 1, axis=0) == 1)
    np.testing.assert_array_equal(found["sample"], samples + 1)
    np.testing.assert_array_equal(found["line"], np.array(["0.0", "0.1", "0.2"])[bits])
    with source.open("rb") as pipe:
        plait("events", "-", "piped.npy", raw, *lines, stdin=pipe)
    np.testing.assert_array_equal(np.load(plait.folder / "piped.npy"), found)


def test_a_level_is_in_the_channels_unit(plait):
    volts = pulses(900, [(0, 20), (100, 110), (500, 530)], 2.0, float) + pulses(
        900, [(510, 512)], 2
    )
    name = write_card(
        plait.folder / "a.nidq.bin", np.hstack([volts * 32768 / 5, volts * 0, volts * 0])
    )
    assert find(plait, name, "--line", "XA0,level=1.5,name=laser") == [
        (100, 0.1, "laser", 1, 0.01, ""),
        (500, 0.5, "laser", 1, 0.03, ""),
    ]
    assert column(find(plait, name, "--line", "XA0,level=1.5,peak=3"), "sample") == [500]
    assert column(
        find(plait, name, "--line", "XA0,level=1.5", "--start=100", "--stop=101"), "duration"
    ) == [0.01]
    assert "give a level in V" in plait.refuses("events", name, "x.csv", "--line", "XA0", status=2)


@pytest.mark.parametrize(
    ("sync", "expected"),
    [
        ({"syncNiChanType": 0, "syncNiChan": 3}, [(50, "XD0.15"), (200, "sync")]),
        (
            {"syncNiChanType": 1, "syncNiChan": 1, "syncNiThresh": 1.1},
            [(50, "XD0.15"), (200, "XD0.3"), (300, "sync")],
        ),
    ],
)
def test_a_cards_own_lines(plait, sync, expected):
    word = pulses(900, [(200, 700)], 8) | pulses(900, [(50, 51)], -32768)
    frames = np.hstack([word * 0, pulses(900, [(300, 800)], 9000), word])
    name = write_card(plait.folder / "a.nidq.bin", frames, **sync)
    assert [(row[0], row[2]) for row in find(plait, name)] == expected
    plait("events", name, "sync.txt")
    assert (plait.folder / "sync.txt").read_text() == f"{expected[-1][0] / 1000:.6f}\n"


def test_seconds_count_gaps(plait):
    frames = np.hstack([pulses(200, [(100, 101)], -9000)] * 2 + [pulses(200, [(0, 9), (100, 200)])])
    first = write_card(plait.folder / "a_t0.nidq.bin", frames, first=5000)
    second = write_card(plait.folder / "a_t1.nidq.bin", frames, first=6200)
    assert [row[:2] for row in find(plait, first, "--then", second)] == [(100, 0.1), (300, 1.3)]
    spikes = plait("detect", first, "-", "--then", second, "--level=1", "--channels=0").stdout
    assert [line.split(",")[:2] for line in spikes.split()[1:]] == [
        ["100", "0.100000000"],
        ["300", "1.300000000"],
    ]


def test_codes_are_those_of_mne(plait):
    rng = np.random.default_rng(3)
    codes = np.repeat(rng.choice([0, 0, 1, 5, -7, 300, 70000], 300), rng.integers(2, 9, 300))
    raw = mne.io.RawArray([codes], mne.create_info(["STI"], 1000, "stim"), verbose="error")
    source = plait.save(codes[:, None].astype(np.int32), rate=1000)
    for line, options in [
        ("0", {}),
        ("0,initial=true", {"initial_event": True}),
        ("0,edge=both", {"consecutive": True, "output": "step"}),
    ]:
        expected = mne.find_events(raw, verbose="error", **options)[:, [0, 2]].tolist()
        found = [[row[0], row[3]] for row in find(plait, *source, "--line", line)]
        # MNE adds a step to 0 after the end, and drops one that ends the first value.
        assert [pair for pair in found if pair[1]] == [pair for pair in expected if pair[1]]


@pytest.mark.parametrize("name", ["test.edf", "test.bdf", "test_bdf_stim_channel.bdf"])
def test_public_edf_files_agree_with_mne(plait, data, name):
    raw = mne.io.read_raw(data / "edf/mne" / name, verbose="error")
    rows = find(plait, data / "edf/mne" / name)
    codes = [[row[0], row[3]] for row in rows if row[2] == "Status"]
    assert codes == mne.find_events(raw, verbose="error")[:, [0, 2]].tolist()
    notes = sorted((row[1], row[4], row[5]) for row in rows if row[2] == "annotations")
    assert notes == sorted(
        (at["onset"], at["duration"], at["description"]) for at in raw.annotations
    )


@pytest.mark.filterwarnings("ignore")
def test_public_ttls_agree_with_neo(plait, data):
    folder = shutil.copytree(
        data / "openephys/np_with_sync_v0.6",
        plait.folder / "session",
        copy_function=shutil.copyfile,
    )
    structure = next(folder.rglob("*.oebin"))
    contents = json.loads(structure.read_text())
    structure.write_text(
        json.dumps(contents | {key: contents[key][:1] for key in ("continuous", "events")})
    )
    reader = OpenEphysBinaryRawIO(folder)
    reader.parse_header()
    times, durations, _ = reader.get_event_timestamps()
    rows = find(plait, structure)
    # neo gives times on the synchronised clock, to which the file maps each edge's number.
    clock = [
        np.load(next(folder.rglob(f"TTL/{name}.npy"))) for name in ("sample_numbers", "timestamps")
    ]
    rises = np.array(column(rows, "sample")) + 21836244
    falls = rises + np.round(np.array(column(rows, "duration")) * 30000)
    np.testing.assert_array_equal(np.interp(rises, *clock), times)
    np.testing.assert_array_equal(np.interp(falls, *clock) - times, durations)


def write_session(folder, old=False):
    """Two streams of Open Ephys. The first has TTLs, and messages count the second's samples."""
    numbers = "timestamps.npy" if old else "sample_numbers.npy"
    streams = [("A-100.0/", 1000, np.r_[500:600, 900:1000]), ("B-101.0/", 2000, np.r_[40:1040])]
    streams = streams[: 1 if old else 2]
    arrays = {
        f"events/A-100.0/TTL/{numbers}": [510, 520, 525, 530, 910, 950, 990],
        f"events/A-100.0/TTL/{'channel_' * old}states.npy": np.int16([-1, 2, 1, -2, -1, 0, 2]),
        "events/Messages/text.npy": np.array([b"go", "stöp".encode()], "S513"),
        f"events/Messages/{numbers}": [550, 920] if old else [140, 880],
    }
    for name, rate, counted in streams:
        arrays[f"continuous/{name}{numbers}"] = counted
        if not old:
            arrays[f"continuous/{name}timestamps.npy"] = 7 + (counted - counted[0]) / rate
            arrays["events/Messages/timestamps.npy"] = [7.05, 7.42]
    for name, array in arrays.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(folder / name, array)
    for name, _, counted in streams:
        np.zeros(len(counted), np.int16).tofile(folder / "continuous" / name / "continuous.dat")
    channels = {"num_channels": 1, "channels": [{"channel_name": "CH1", "bit_volts": 0.195}]}
    structure = {
        "continuous": [
            {"folder_name": name, "sample_rate": rate} | channels for name, rate, _ in streams
        ],
        "events": [
            {"folder_name": "A-100.0/TTL/", "type": "int16"},
            {"folder_name": "Messages/", "type": "string"},
        ],
    }
    (folder / "structure.oebin").write_text(json.dumps(structure))
    return folder


@pytest.mark.parametrize("old", [False, True])
def test_ttls_and_messages_are_on_the_streams_frames(plait, old):
    source = write_session(plait.folder / "session", old), "--stream=A-100.0"
    assert find(plait, *source) == [
        (20, 0.02, "TTL2", 1, 0.01, ""),
        (25, 0.025, "TTL1", 1, 0.385, ""),
        (50, 0.05, "messages", 0, 0, "go"),
        (120, 0.42, "messages", 0, 0, "stöp"),
        (190, 0.49, "TTL2", 1, 0.01, ""),
    ]
    assert column(find(plait, *source, "--line=TTL1,edge=both"), "sample") == [25, 110]
    assert "would mix them" in plait("events", source[0], "x.txt", source[1], status=2).stderr
    if not old:
        assert column(find(plait, source[0], "--stream=B-101.0"), "sample") == [100, 840]


def test_annotations_keep_their_exact_time(plait, annotated):
    assert find(plait, annotated) == [
        (50, 0.5031, "annotations", 0, 0, "lights off"),
        (100, 1, "annotations", 0, 12, "stage W"),
        (199, 5, "annotations", 0, 0, "in the gap"),
        (250, 12.5, "annotations", 0, 0.5, "Müller"),
        (250, 12.5, "annotations", 0, 0.5, "second text"),
    ]
    plait("events", annotated, "all.npy")
    assert np.load(plait.folder / "all.npy").tolist() == find(plait, annotated)


def test_text_is_no_formula(plait):
    texts = ["=1+1", 'a "b", c', "x;@SUM(A1)", " -2", "two\n+lines"]
    name = write_edf(plait.folder / "in.edf", [(0, "+0.5\x14" + "\x14".join(texts) + "\x14\0")])
    safe = ["'=1+1", 'a "b", c', "x;'@SUM(A1)", "' -2", "two\n'+lines"]
    assert column(find(plait, name), "text") == safe
    name = write_edf(plait.folder / "in.edf", [(0, "+0.5\x14\x1b[2J\x14\0")])
    assert column(parse(plait("events", name, "-").stdout), "text") == ["?[2J"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("SY9", "SY9"),
        ("0-1", "2 channels"),
        ("0,bit=16", "from 0 to 15"),
        ("0,bit=1,level=2", "only one of"),
        ("0,edge=up", "rising, falling or both"),
        ("0,width=1.5", "samples or a time"),
        ("0,colour=red", "'colour' is not an option"),
        ("0,bit", "needs a value"),
        ("sync", "no sync line"),
    ],
)
def test_a_wrong_line_is_refused(plait, line, cause):
    source, raw = plait.save(np.zeros((9, 2), np.int16))
    assert cause in plait.refuses("events", source, "x.csv", raw, "--line", line, status=2)


def test_no_file_is_replaced_unasked(plait, annotated):
    plait("events", annotated, "x.csv")
    assert "already exists" in plait.refuses("events", annotated, "x.csv", status=1)
    assert ".csv, .npy or .txt" in plait.refuses("events", annotated, "x.bin", status=2)


@pytest.mark.parametrize("name", ["e.csv", "e.npy", "e.txt", "peaks.csv", "peaks.npy"])
@pytest.mark.parametrize("starts", [(100, 257), (100, 200)])
def test_subtract_reads_what_events_and_detect_write(plait, name, starts):
    source, raw = plait.save(pulses(400, [(at, at + 1) for at in starts], 9, np.float32), rate=100)
    if name.startswith("peaks"):
        plait("detect", source, name, raw, "--level=5", "--sign=positive")
    else:
        plait("events", source, name, raw, "--line=0,level=5")
    plait("run", source, "out.dat", raw, f"subtract:template=9,events={name}")
    assert not plait.load("out.dat").any()
    plait("replay", "out.dat", "again.dat")


def test_samples_with_six_decimals_are_still_samples(plait):
    np.savetxt(plait.folder / "e.txt", [100, 257], fmt="%f")
    frames = pulses(400, [(100, 101), (257, 258)], 9, np.float32)
    assert not plait.process(frames, "subtract:template=9,events=e.txt", rate=100).any()


def times_of(rows):
    return [
        (pytest.approx(row[1], abs=2e-9), pytest.approx(row[4], abs=2e-9), row[5]) for row in rows
    ]


@pytest.mark.parametrize("name", ["out.dat", "out.npy", "out.wav", "out.zarr"])
def test_an_output_keeps_the_events(plait, annotated, name):
    plait("run", annotated, name, "resample:up=5,down=2")
    rows = find(plait, name)
    assert times_of(find(plait, annotated)) == [(row[1], row[4], row[5]) for row in rows]
    # Only Zarr has segments. In the others, the gap is filled.
    assert column(rows, "sample") == [
        126,
        250,
        *([499, 625, 625] if name == "out.zarr" else [1250, 3125, 3125]),
    ]
    plait("verify", name)
    assert "stage W" not in (plait.folder / f"{name}.plait.json").read_text()


def test_events_follow_a_range_and_a_join(plait, annotated):
    plait("run", annotated, "a.dat", "--stop=150")
    plait("run", annotated, "b.dat", "--start=150")
    assert find(plait, "a.dat")[1:] == [(100, 1, "annotations", 0, 0.5, "stage W")]
    assert find(plait, "b.dat")[:3] == [
        (0, 0, "annotations", 0, 11.5, "stage W"),
        (350, 3.5, "annotations", 0, 0, "in the gap"),
        (1100, 11, "annotations", 0, 0.5, "Müller"),
    ]
    plait("run", annotated, "whole.dat")
    joined = find(plait, "a.dat", "--then=b.dat")
    assert [row for row in joined if row[5] != "stage W"] == [
        row for row in find(plait, "whole.dat") if row[5] != "stage W"
    ]


def test_the_file_beside_an_output_is_part_of_it(plait, annotated):
    beside = plait.folder / "out.dat.events.csv"
    plait("run", annotated, "out.dat", "decimate:2", "--report=page.html")
    written = beside.read_text()
    assert (
        "stage W" not in (plait.folder / "page.html").read_text() + plait("info", "out.dat").stdout
    )
    plait("replay", "out.dat", "again.dat")
    assert (plait.folder / "again.dat.events.csv").read_text() == written
    assert "never replaced" in plait.refuses("events", "out.dat", beside, "--force")

    beside.write_text(written + '7,,"mine",0,0,"added"\n')
    assert find(plait, "out.dat")[0] == (7, 0.14, "mine", 0, 0, "added")
    assert "events.csv' has changed" in plait.refuses("verify", "out.dat")
    assert "in the way" in plait("run", annotated, "out.dat", "--force", status=1).stderr
    beside.unlink()
    assert "events.csv" in plait.refuses("verify", "out.dat")
    assert "lost its events" in plait("info", "out.dat").stderr

    plait("run", annotated, "out.dat", "--force")
    plait("run", annotated, "out.dat", "--force", "--stop=10")
    assert not beside.exists()
    beside.write_text("the user's own")
    plait("run", annotated, "out.dat", "--force", "--stop=10")
    assert beside.read_text() == "the user's own" and find(plait, "out.dat") == []


def test_damaged_events_do_not_stop_a_run(plait):
    folder = write_session(plait.folder / "session")
    (folder / "events/A-100.0/TTL/states.npy").write_text("damaged")
    assert "states.npy" in plait("events", folder, "x.csv", "--stream=A-100.0", status=1).stderr
    assert "states.npy" in plait("run", folder, "out.dat", "--stream=A-100.0").stderr


@pytest.mark.parametrize("piped", [False, True])
def test_a_run_finds_events_as_it_reads(plait, piped):
    spans = [(5, 50), (1004, 1104), (2001, 2500), (39_990, 40_020), (50_000, 50_001)]
    source, raw = plait.save(pulses(60_000, spans, 64), rate=1000)
    with source.open("rb") as pipe:
        words = "--events=e.csv", "--line=0,bit=6", "--start=1000", "--stop=40000", "--chunk=4096"
        plait(
            "run",
            "-" if piped else source,
            "out.dat",
            raw,
            "decimate:4",
            "--dtype=float32",
            *words,
            stdin=pipe,
        )
    rows = parse((plait.folder / "e.csv").read_text())
    assert [row[:2] for row in rows] == [(1, 0.004), (250, 1.001), (9748, 38.99)]
    assert column(rows, "duration") == [0.1, 0.499, 0.01 if piped else 0.03]
    assert "--events" in plait.refuses("run", source, "x.dat", raw, "--line=0", status=2)
    assert "e.csv' already exists" in plait.refuses("run", source, "x.dat", raw, *words)
