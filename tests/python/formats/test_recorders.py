"""Intan, BrainVision, Blackrock and Neuralynx, beside neo and MNE."""

import csv
import json
import os
import resource
import signal

import mne
import neo.rawio
import numpy as np
import pytest
import recorders as make
from numpy.testing import assert_allclose, assert_array_equal
from pipeline.test_resume import crawling

MICRO = {"uV": 1, "mV": 1e3, "V": 1e6, "A": 1e6}


def noise(rows, count, seed=0, low=0, high=65536):
    return np.random.default_rng(seed).integers(low, high, (rows, count))


def signed(rows, count, seed=0):
    return noise(rows, count, seed, -32768, 32768)


def put(folder, files):
    folder.mkdir(exist_ok=True)
    for name, contents in files.items():
        (folder / name).write_bytes(contents)
    return folder


def facts(info, key):
    return [channel[key] for channel in info["channel_info"]]


def read(plait, path, *words):
    """The description, and the physical values of a copy."""
    info, copy = plait.json("info", path, *words), f"copy{next(plait.numbers)}.dat"
    plait("run", path, copy, "--close-gaps", *words)
    stored = plait.json("info", copy)
    values = plait.load(copy).astype(float) * facts(stored, "gain") + facts(stored, "offset")
    assert make.PRIVATE not in json.dumps(info) + (plait.folder / f"{copy}.plait.json").read_text()
    return info, values


def segments(info):
    return [(segment["start"], segment["first_sample"]) for segment in info["segments"]]


def by_neo(reader, stream, segment=0):
    """A stream's values, in microvolts or microamperes."""
    index = next(
        i for i, name in enumerate(reader.header["signal_streams"]["name"]) if stream in name
    )
    channels = reader.header["signal_channels"]
    units = channels[channels["stream_id"] == reader.header["signal_streams"]["id"][index]]["units"]
    stored = reader.get_analogsignal_chunk(0, segment, stream_index=index)
    values = reader.rescale_signal_raw_to_float(stored, "float64", stream_index=index)
    return values * [MICRO.get(unit, 1) for unit in units]


def opened(reader):
    reader.parse_header()
    return reader


def check_lines(word, reader, stream, bits):
    assert_array_equal(word.astype(int)[:, None] >> bits & 1, by_neo(reader, stream))


@pytest.mark.parametrize(
    ("path", "header", "bits", "repeats"),
    [
        ("r4_210612_195804_part.rhd", "r4_210612_195804_part.rhd", [15], 1),
        ("sample_ofps", "sample_ofps/info.rhd", [12, 13, 14, 15], 4),
        ("sample_ofps/amplifier.dat", "sample_ofps/info.rhd", [12, 13, 14, 15], 4),
    ],
)
def test_public_intan(plait, data, path, header, bits, repeats):
    reader = opened(neo.rawio.IntanRawIO(data / "intan" / header))
    info, values = read(plait, data / "intan" / path)
    assert facts(info, "kind") == ["signal"] * 128 + ["digital"]
    assert facts(info, "name")[:128] == list(reader.header["signal_channels"]["name"][:128])
    assert float(info["rate"]) == reader.get_signal_sampling_rate(0)
    assert_allclose(info["channel_info"][0]["full_scale"], [-6389.76, 6389.565])
    assert_allclose(values[:, :128], by_neo(reader, "amplifier"), atol=1e-9)
    check_lines(values[:, 128], reader, "digital input", bits)
    slow, values = read(plait, data / "intan" / header, "--stream=auxiliary")
    assert float(slow["rate"]) == float(info["rate"]) / 4
    assert_allclose(values, by_neo(reader, "auxiliary")[::repeats])


AMPLIFIERS = [(f"A-{i:03}", 0, i) for i in range(9)]
RHD = [*AMPLIFIERS, ("A-AUX1", 1, 0), ("A-VDD1", 2, 0), ("ANALOG-IN-1", 3, 0)]
RHD += [("DIGITAL-IN-01", 4, 1), ("DIGITAL-IN-15", 4, 15), ("DIGITAL-OUT-02", 5, 2)]
RHS = [*AMPLIFIERS, ("ANALOG-IN-1", 3, 0), ("ANALOG-OUT-1", 4, 0)]
RHS += [("DIGITAL-IN-01", 5, 1), ("DIGITAL-IN-15", 5, 15), ("DIGITAL-OUT-02", 6, 2)]


def intan_files(layout, rhs, length=128, **settings):
    """A recording of three blocks, with every type of signal."""
    count, channels = 3 * length, RHS if rhs else RHD
    amplifiers = [name for name, _, _ in AMPLIFIERS]
    signals = [("amplifier", "amp", amplifiers, noise(9, count))]
    if rhs:
        signals += [("dcamplifier", "dc", amplifiers, noise(9, count, 1, high=1024))]
        signals += [("stim", "stim", amplifiers, noise(9, count, 2))]
    else:
        signals += [("auxiliary", "aux", ["A-AUX1"], noise(1, count // 4, 3))]
        signals += [("supply", "vdd", ["A-VDD1"], noise(1, 3, 4))]
    signals += [("analogin", "board", ["ANALOG-IN-1"], noise(1, count, 5))]
    signals += [("analogout", "board", ["ANALOG-OUT-1"], noise(1, count, 6))] * rhs
    signals += [
        ("digitalin", "board", ["DIGITAL-IN-01", "DIGITAL-IN-15"], noise(1, count, 7) & 0x8002)
    ]
    signals += [("digitalout", "board", ["DIGITAL-OUT-02"], noise(1, count, 8) & 4)]
    name, numbers = "info.rhs" if rhs else "info.rhd", np.arange(count) - 60
    header = make.intan_header(channels, rhs, **settings)
    if layout == "blocks":
        rows = [row for *_, rows in signals for row in rows]
        return {"a" + name[4:]: header + make.intan_blocks(numbers, rows, length)}
    files = {name: header, "time.dat": numbers.astype("<i4").tobytes()}
    for file, prefix, names, stored in signals:
        rows = np.repeat(stored, count // stored.shape[1], axis=1) - 32768 * (prefix == "amp")
        if layout == "signals":
            files[f"{file}.dat"] = make.interleave(rows)
            continue
        if "digital" in file:
            rows = [rows[0] >> int(line[-2:]) & 1 for line in names]
        files |= {f"{prefix}-{n}.dat": make.shorts(row) for n, row in zip(names, rows, strict=True)}
    return files


@pytest.mark.parametrize("layout", ["blocks", "signals", "channels"])
@pytest.mark.parametrize("rhs", [False, True])
def test_intan_layouts(plait, layout, rhs):
    files = intan_files(layout, rhs)
    folder = put(plait.folder / "in", files)
    reader = opened(neo.rawio.IntanRawIO(folder / next(iter(files))))
    info, values = read(plait, folder)
    assert facts(info, "kind") == ["signal"] * 9 + ["aux"] * (1 + rhs) + ["digital"] * 2
    assert segments(info) == [(0, -60)]
    analogue = ["2000 amplifier", "ADC input"] + ["ADC output"] * rhs
    assert_allclose(values[:, :-2], np.hstack([by_neo(reader, s) for s in analogue]), atol=1e-6)
    check_lines(values[:, -2], reader, "digital input", [1, 15])
    check_lines(values[:, -1], reader, "digital output", [2])
    plait("run", folder, "whole.dat")
    plait("run", folder, "part.dat", "--start=131", "--stop=300")
    assert_array_equal(plait.load("part.dat"), plait.load("whole.dat")[131:300])
    # Outside blocks, neo keeps the repeats of slow signals, and does not sort the DC files.
    ((name, contents),) = intan_files("blocks", rhs).items()
    reader = opened(neo.rawio.IntanRawIO(put(plait.folder, {name: contents}) / name))
    others = {"dc": "DC Amp", "stim": "Stim"} if rhs else {"auxiliary": "aux", "supply": "supply"}
    for stream, name in others.items():
        # The DC amplifier inverts. Intan's own readers undo that, and neo does not.
        expected = by_neo(reader, name) * (-1 if stream == "dc" else 1)
        assert_allclose(read(plait, folder, "--stream", stream)[1], expected, 1e-6, 1e-6)


@pytest.mark.parametrize(("version", "mode"), [((1, 0), 0), ((1, 2), 0), ((1, 5), 1)])
def test_old_intan_versions(plait, version, mode):
    path = put(plait.folder / "in", intan_files("blocks", False, 60, version=version, mode=mode))
    reader = opened(neo.rawio.IntanRawIO(path / "a.rhd", ignore_integrity_checks=True))
    expected = np.hstack([by_neo(reader, "amplifier"), by_neo(reader, "ADC")])
    assert_allclose(read(plait, path / "a.rhd")[1][:, :10], expected, atol=1e-6)


def test_intan_samples_can_still_be_described(plait):
    put(plait.folder, intan_files("signals", False))
    assert (
        plait.json("info", "amplifier.dat", "--raw=channels=3,rate=1,dtype=int16")["channels"] == 3
    )


def test_intan_temperatures_come_before_the_board(plait):
    rows = [*noise(1, 128), [3712], *noise(1, 128, 1)]
    header = make.intan_header([AMPLIFIERS[0], ("IN", 3, 0)], sensors=1)
    put(plait.folder, {"a.rhd": header + make.intan_blocks(range(128), rows)})
    assert_allclose(read(plait, "a.rhd")[1][:, 1], (rows[2] - 32768) * 312.5)
    assert_allclose(read(plait, "a.rhd", "--stream=temperature")[1], [[37.12]])


def rhd(numbers, rows):
    return make.intan_header(AMPLIFIERS[: len(rows)]) + make.intan_blocks(numbers, rows)


def test_intan_folder_is_one_recording(plait):
    """There are more files than the process may open, and the numbers wrap and have two gaps."""
    rows, numbers = noise(2, 128 * 150), np.arange(128 * 150) + 2**31 - 1000
    numbers[300:] += 7
    numbers[128 * 90 :] += 128
    files = {
        f"rat_210612_1{i:05}.rhd": rhd(numbers[128 * i :][:128], rows[:, 128 * i :][:, :128])
        for i in range(150)
    }
    folder = put(plait.folder / "in", files | {"rat_210612_200000.rhd": rhd([], rows[:, :0])})
    plait(
        "run",
        folder,
        "a.dat",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100)),
    )
    assert_array_equal(plait.load("a.dat")[numbers - numbers[0]], rows.T - 32768)
    assert segments(plait.json("info", folder)) == [(i, numbers[i]) for i in (0, 300, 128 * 90)]


def test_intan_sessions_are_streams(plait):
    rows = noise(2, 128)
    starts = {"a_210612_100000.rhd": 0, "a_210612_100100.rhd": 128, "a_210612_110000.rhd": 0}
    put(plait.folder / "in", {name: rhd(range(n, n + 128), rows) for name, n in starts.items()})
    assert "a_210612_110000.rhd/amplifier" in plait.refuses("run", "in", "a.dat")
    assert plait.json("info", "in", "--stream=100000")["samples"] == 256
    assert plait.json("info", "in", "--stream=110000")["samples"] == 128


@pytest.mark.parametrize("changes", [False, True])
def test_resume_looks_at_every_file(plait, changes):
    rows, header = noise(256, 128), make.intan_header([(f"A-{i}", 0, i) for i in range(256)])
    blocks = np.zeros(400, [("numbers", "<i4", 128), ("samples", "<u2", rows.shape)])
    blocks["numbers"], blocks["samples"] = np.arange(400 * 128).reshape(-1, 128), rows
    files = {f"{i}.rhd": header + half.tobytes() for i, half in enumerate(np.split(blocks, 2))}
    folder, run = put(plait.folder / "in", files), ("run", "in", "out.dat", "highpass:300")
    with crawling(plait, run=run) as process:
        process.send_signal(signal.SIGINT)
        process.wait()
    if changes:
        put(folder, {"1.rhd": files["1.rhd"][:-2] + b"ab"})
        assert "input" in plait.refuses(*run, "--resume")
    else:
        assert plait.json(*run, "--resume")["resumed"] > 0
        plait("run", "in", "whole.dat", "highpass:300")
        assert_array_equal(plait.load("out.dat"), plait.load("whole.dat"))


def check_brainvision(plait, path):
    raw = mne.io.read_raw_brainvision(path, verbose="error")
    info, values = read(plait, path)
    assert facts(info, "name") == raw.ch_names
    assert float(info["rate"]) == pytest.approx(raw.info["sfreq"])
    volts = np.array(facts(info, "unit")) == "uV"
    assert_allclose(values[:, volts], raw.get_data().T[:, volts] * 1e6, 1e-6)
    return raw, info, values


@pytest.mark.parametrize(
    "name", ["test", "testv2", "test_units", "test_old_layout_latin1_software_filter"]
)
def test_public_brainvision(plait, data, name):
    path = data / "brainvision" / f"{name}.vhdr"
    raw, info, _ = check_brainvision(plait, path)
    pairs = zip(raw.ch_names, raw.get_channel_types(), strict=True)
    assert facts(info, "kind") == [
        "aux" if t != "eeg" or "EOG" in n else "signal" for n, t in pairs
    ]
    plait("run", path, "clean.npy", "--preset=eeg")


def brainvision(rows, markers=(), dtype="<i2", channels=("Fz,,0.5,µV", "C\\1z,,2,mV"), **header):
    stored = rows if header.get("orientation") == "VECTORIZED" else rows.T
    files = {"a.vhdr": make.vhdr(channels, **header), "a.vmrk": make.vmrk(markers)}
    return files | {"a.eeg": stored.astype(dtype).tobytes()}


@pytest.mark.parametrize("orientation", ["MULTIPLEXED", "VECTORIZED"])
@pytest.mark.parametrize(
    ("binary", "dtype"), [("INT_16", "<i2"), ("INT_32", "<i4"), ("IEEE_FLOAT_32", "<f4")]
)
def test_brainvision_storage(plait, orientation, binary, dtype):
    header = {"binary": binary, "orientation": orientation, "interval": "3333.3333"}
    put(plait.folder, brainvision(signed(2, 50), dtype=dtype, **header))
    _, info, _ = check_brainvision(plait, plait.folder / "a.vhdr")
    assert float(info["rate"]) == 300
    for other in "a.eeg", "a.vmrk":
        assert plait.json("info", other)["channel_info"] == info["channel_info"]


@pytest.mark.parametrize(("binary", "dtype"), [("INT_16", "<i2"), ("IEEE_FLOAT_32", "<f4")])
def test_brainvision_triggers_keep_their_codes(plait, binary, dtype):
    rows, channels = signed(2, 400), ["Fz,,0.1,µV", "STI 014,,0.1,n/a"]
    codes = np.repeat([0, 3, 0, 255], 100)
    rows[1] = 10 * codes
    put(plait.folder, brainvision(rows, dtype=dtype, channels=channels, binary=binary))
    plait("run", "a.vhdr", "b.dat", "highpass:20")
    assert_array_equal(plait.load("b.dat")[:, 1], codes)
    assert_allclose(read(plait, "a.vhdr", "--kind=aux=1")[1][:, 1], codes)


def test_unsigned_big_endian_brainvision(plait):
    binary = "UINT_16\nUseBigEndianOrder=YES"
    put(plait.folder, brainvision(noise(2, 50), dtype=">u2", binary=binary))
    assert_array_equal(read(plait, "a.vhdr")[1], noise(2, 50).T * [0.5, 2000])


def test_brainvision_segments(plait):
    markers = [
        "New Segment,,1,1,0,20200229235959000000",
        "New Segment,,21,1,0,20200301000001000000",
    ]
    put(plait.folder, brainvision(signed(2, 50), [*markers, "New Segment,,31,1,0"]))
    assert segments(plait.json("info", "a.vhdr")) == [(0, 0), (20, 1000), (30, 1010)]


def test_renamed_brainvision_files(plait):
    files = brainvision(signed(2, 50), ["New Segment,,31,1,0"])
    put(plait.folder, {"b" + name[1:]: contents for name, contents in files.items()})
    info, values = read(plait, "b.vhdr")
    assert_array_equal(values, signed(2, 50).T * [0.5, 2000])
    assert len(info["segments"]) == 2


def test_an_output_outlives_the_brainvision_files_of_its_name(plait):
    put(plait.folder, brainvision(signed(2, 50)))
    plait("run", "a.vhdr", "a.dat")
    (plait.folder / "a.eeg").unlink()
    assert_array_equal(plait.load("a.dat"), signed(2, 50).T)


def test_public_blackrock(plait, data):
    with pytest.warns(UserWarning, match="rescale"):
        reader = opened(neo.rawio.BlackrockRawIO(str(data / "blackrock/example_2")))
    info, values = read(plait, data / "blackrock/example_2.ns2")
    assert facts(info, "name") == list(reader.header["signal_channels"]["name"])
    assert (float(info["rate"]), set(facts(info, "kind"))) == (1000, {"aux"})
    assert_array_equal(values[:-1], by_neo(reader, "nsx2"))  # neo leaves out the last frame


NSX = [("chan1", 8191, "uV"), ("chan2", 8191, "uV"), ("lever", 5000, "mV")]


@pytest.mark.parametrize("version", [(2, 2), (2, 3), (3, 0)])
def test_blackrock_pauses(plait, version):
    packets = [(90, signed(3, 40)), (6000, signed(3, 30, 1))]
    put(plait.folder, {"a.ns3": make.nsx(NSX, packets, version, period=15)})
    reader = opened(neo.rawio.BlackrockRawIO(str(plait.folder / "a")))
    info, values = read(plait, "a.ns3")
    assert_allclose(values, np.vstack([by_neo(reader, "nsx3", i) for i in (0, 1)]), atol=1e-6)
    assert segments(info) == [(0, 6), (40, 400)]
    assert facts(info, "kind") == ["signal", "signal", "aux"]
    assert info["channel_info"][0]["full_scale"] == [-8191, 8191]


def test_old_blackrock_takes_its_gains_from_the_nev(plait):
    channels = [*NSX[:2], ("ainp1", 0, "")]
    files = {"a.ns5": make.nsx(channels, [(0, signed(3, 40))], (2, 1))}
    put(plait.folder, files | {"a.nev": make.blackrock_nev([(3, 1)], (2, 1))})
    reader = opened(neo.rawio.BlackrockRawIO(str(plait.folder / "a")))
    assert_allclose(read(plait, "a.ns5")[1][:-1], by_neo(reader, "nsx5"), atol=1e-6)


def ptp_times():
    """A clock that gains 40 ppm, and one lost sample."""
    frames = np.arange(40000)
    return 1_700_000_000 * 10**9 + ((frames + (frames >= 30001)) * 1.00004e9 / 30000).astype(int)


def ptp_file(times, rows):
    packets = [(time, rows[:, i : i + 1]) for i, time in enumerate(times)]
    return make.nsx(NSX[: len(rows)], packets, (3, 0), clock=10**9)


def test_blackrock_ptp(plait):
    put(plait.folder, {"a.ns6": ptp_file(ptp_times(), signed(2, 40000))})
    reader = opened(neo.rawio.BlackrockRawIO(str(plait.folder / "a"), gap_tolerance_ms=1))
    info, values = read(plait, "a.ns6")
    assert_allclose(values, by_neo(reader, "nsx6"), atol=1e-6)
    assert segments(info) == [(0, 51 * 10**12), (30001, 51 * 10**12 + 30003)]


def test_blackrock_after_a_crash(plait):
    """The last packet's length was never filled in."""
    rows = signed(3, 40)
    contents = make.nsx(NSX, [(0, rows), (900, rows[:, :0])]) + make.interleave(rows)
    put(plait.folder, {"a.ns5": contents, "a.ns2": make.nsx(NSX, [(0, rows)], period=30)})
    assert "cut short" in plait("run", "a.ns5", "a.dat", "--close-gaps").stderr
    assert_array_equal(plait.load("a.dat"), np.vstack([rows.T, rows.T]))


def neuralynx(times=(10**6, 1016000, 1032000, 2 * 10**6, 2016000), lengths=(512, 512, 100, 512, 7)):
    files = {}
    for i in range(10):
        records = [(t, signed(1, n, t + i)[0]) for t, n in zip(times, lengths, strict=True)]
        files[f"CSC{i + 1}.ncs"] = make.ncs(f"CSC{i + 1}", records, i, inverted=i != 2)
    return files


def test_neuralynx(plait):
    folder = put(plait.folder / "in", neuralynx())
    reader = opened(neo.rawio.NeuralynxRawIO(folder, gap_tolerance_ms=0.01))
    slow = make.ncs("EMG1", [(10**6, range(512))], rate=2000)
    put(folder, {"EMG1.ncs": slow, "CSC11.ncs": make.ncs("CSC11", [])})
    info, values = read(plait, folder)
    assert facts(info, "name") == [f"CSC{i + 1}" for i in range(10)]
    assert segments(info) == [(0, 32000), (1124, 64000)]
    order = [facts(info, "name").index(name) for name in reader.header["signal_channels"]["name"]]
    # neo gives the last record of each segment whole.
    expected = [by_neo(reader, "", i)[:count] for i, count in enumerate((1124, 519))]
    assert_allclose(values[:, order], np.vstack(expected))
    assert_array_equal(read(plait, folder / "CSC3.ncs")[1][:, 0], values[:, 2])
    assert facts(plait.json("info", folder, "--stream=2000Hz"), "kind") == ["aux"]


def test_neuralynx_after_a_crash(plait):
    files = neuralynx()
    put(plait.folder / "whole", files)
    put(plait.folder / "cut", files | {"CSC4.ncs": files["CSC4.ncs"][:-1500]})
    assert "CSC4.ncs' is 0.032 s shorter" in plait("info", "cut").stderr
    assert_array_equal(read(plait, "cut")[1], read(plait, "whole")[1][:1124])


def test_neuralynx_jitter_is_no_gap(plait):
    times = 10**6 + 16000 * np.arange(40) + noise(1, 40, 0, -25, 25)[0]
    times[30:] += 1000
    put(plait.folder, {"a.ncs": make.ncs("a", [(time, range(512)) for time in times])})
    assert [start for start, _ in segments(plait.json("info", "a.ncs"))] == [0, 30 * 512]


def events(plait, path, *columns):
    rows = csv.DictReader(plait("events", path, "-").stdout.splitlines())
    return [
        tuple(row[name] if name in ("line", "text") else float(row[name]) for name in columns)
        for row in rows
    ]


@pytest.mark.parametrize("name", ["test", "testv2"])
def test_public_brainvision_markers(plait, data, name):
    path = data / "brainvision" / f"{name}.vhdr"
    expected = mne.io.read_raw_brainvision(path, verbose="error").annotations
    warned = "past the end of the recording, which are left out (3)" in plait("info", path).stderr
    assert warned == (name == "testv2")
    onsets, durations, texts, values = zip(
        *events(plait, path, "seconds", "duration", "text", "value"), strict=True
    )
    assert list(texts) == list(expected.description)
    assert_allclose([onsets, durations], [expected.onset, expected.duration])
    assert values[:2] == (253, 255)


def test_brainvision_markers_after_a_gap(plait):
    markers = ["New Segment,,1,1,0,20200101000000000000", "Comment,a\\1 b,3,10,0"]
    markers += ["New Segment,,21,1,0,20200101000002000000", "Stimulus,S  7,26,1,0"]
    put(plait.folder, brainvision(signed(2, 50), markers))
    assert events(plait, "a.vhdr", "sample", "seconds", "value", "text") == [
        (2, 0.004, 0, "Comment/a, b"),
        (20, 2, 0, "New Segment/"),
        (25, 2.01, 7, "Stimulus/S  7"),
    ]


@pytest.mark.parametrize("version", [(2, 3), (3, 0)])
def test_blackrock_events(plait, version):
    files = {"a.ns3": make.nsx(NSX, [(90, signed(3, 400))], version, period=15)}
    marks = [(120, 5), (300, "a comment"), (3001, 65535)]
    put(plait.folder, files | {"a.nev": make.blackrock_nev(marks, version)})
    reader, expected = opened(neo.rawio.BlackrockRawIO(str(plait.folder / "a"))), []
    for i, line in enumerate(reader.header["event_channels"]["name"]):
        times, _, labels = reader.get_event_timestamps(0, 0, i)
        expected += [
            (int(time) - 90, line, label) for time, label in zip(times, labels, strict=True)
        ]
    found = events(plait, "a.nev", "seconds", "line", "text", "value")
    assert [(round(s * 30000), line, t or f"{v:g}") for s, line, t, v in found] == sorted(expected)


def test_blackrock_events_across_a_pause_and_a_reset(plait):
    rows = signed(3, 1000)
    packets = [(7, rows[:, :1]), (0, rows), (90000, rows), (0, rows)]
    marks = [(300, 1), (90600, 2), (900, 3)]
    put(
        plait.folder,
        {"a.ns2": make.nsx(NSX, packets, period=30), "a.nev": make.blackrock_nev(marks)},
    )
    assert events(plait, "a.ns2", "sample", "value") == [(10, 1), (1020, 2), (2030, 3)]


def test_blackrock_events_follow_a_drifting_clock(plait):
    times, frames = ptp_times(), [5, 29000, 39990]
    marks = make.blackrock_nev([(times[frame], 1) for frame in frames], (3, 0), 10**9)
    put(plait.folder, {"a.ns6": ptp_file(times, signed(1, 40000)), "a.nev": marks})
    assert events(plait, "a.ns6", "sample") == [(frame,) for frame in frames]


def test_neuralynx_events(plait):
    marks = [(1001000, 4, "TTL Input"), (2002000, 0, "a note"), (9 * 10**6, 1, "another session")]
    folder = put(plait.folder / "in", neuralynx() | {"Events.nev": make.neuralynx_nev(marks)})
    assert events(plait, folder, "sample", "seconds", "value", "text") == [
        (32, 0.001, 4, "TTL Input"),
        (1124 + 64, 1.002, 0, "a note"),
    ]
    reader = opened(neo.rawio.NeuralynxRawIO(folder, gap_tolerance_ms=0.01))
    channel = reader.internal_event_ids.index((11, 4))
    times, _, labels = reader.get_event_timestamps(0, 0, channel)
    assert (list(times), list(labels)) == ([1001000], ["TTL Input"])


RECORDINGS = {
    "Intan's series": lambda: {
        f"a_210612_10{i}000.rhd": rhd(range(256 * i, 256 * i + 256), noise(2, 256, i))
        for i in (0, 1)
    },
    "Intan's signals": lambda: {
        name: contents
        for name, contents in intan_files("signals", False).items()
        if name not in ("auxiliary.dat", "supply.dat")
    },
    "BrainVision": lambda: brainvision(signed(2, 500)),
    "Blackrock": lambda: {
        "a.ns5": make.nsx(NSX, [(0, signed(3, 500))]),
        "a.nev": make.blackrock_nev([(3, 1)]),
    },
    "Neuralynx": lambda: neuralynx() | {"Events.nev": make.neuralynx_nev([])},
}


@pytest.mark.parametrize("kind", RECORDINGS)
def test_replay_and_protection(plait, kind):
    folder = put(plait.folder / "in", files := RECORDINGS[kind]())
    plait("run", "in", "a.dat", "scale:0.5")
    plait("replay", "a.dat", "b.dat")
    assert_array_equal(plait.load("a.dat"), plait.load("b.dat"))
    for name in files:
        os.link(folder / name, plait.folder / "link.dat")
        assert (
            "file of the input" in plait("run", "in", "link.dat", "--force", status=None).stderr
        ), name
        assert (plait.folder / "link.dat").read_bytes() == files[name]
        (plait.folder / "link.dat").unlink()


@pytest.mark.parametrize("kind", RECORDINGS)
@pytest.mark.imports_package
def test_a_change_to_any_file_is_noticed(tmp_path, kind):
    import plait as package

    folder = put(tmp_path / "in", files := RECORDINGS[kind]())
    for name in files:
        if name.endswith((".nev", ".vhdr", ".vmrk", "info.rhd", "time.dat")):
            continue
        recording = package.open(folder)
        (folder / name).write_bytes(files[name][::-1])
        with pytest.raises(Exception, match="has changed"):
            recording[:]
        (folder / name).write_bytes(files[name])


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("Intan's series", "a_210612_100000.rhd"),
        ("BrainVision", "a.vhdr"),
        ("Blackrock", "a.ns5"),
        ("Neuralynx", "CSC1.ncs"),
    ],
)
def test_signatures(plait, kind, name):
    folder = put(plait.folder / "in", RECORDINGS[kind]())
    expected = read(plait, folder / name)[1]
    assert_array_equal(read(plait, (folder / name).rename(folder / "other"))[1], expected)


def changed(name, change):
    return lambda files: files | {name: change(files[name])}


def replaced(name, old, new):
    return changed(name, lambda contents: contents.replace(old, new, 1))


def without(name):
    return lambda files: {other: files[other] for other in files if other != name}


@pytest.mark.parametrize(
    ("kind", "damage", "message"),
    [
        ("Intan's series", changed("a_210612_101000.rhd", lambda c: c[:99]), "within its header"),
        ("Intan's signals", replaced("info.rhd", b"\xc6\x03", b"\xc6\x04"), "version 4.0"),
        ("Intan's signals", without("amplifier.dat"), "amp-A-000.dat"),
        ("Intan's signals", changed("time.dat", lambda c: c * 200), "shorter than other files"),
        ("BrainVision", replaced("a.vhdr", b"=BINARY", b"=ASCII"), "DataFormat=ASCII"),
        ("BrainVision", replaced("a.vhdr", b"Ch2=", b"Ch1="), "Ch1 comes twice"),
        ("BrainVision", replaced("a.vhdr", b"0.5", b"0,5"), "decimal point"),
        (
            "BrainVision",
            replaced("a.vhdr", b"MULTIPLEXED", b"VECTORIZED\nDataPoints=600"),
            "do not fit",
        ),
        ("BrainVision", changed("a.vmrk", lambda c: c + b"Mk1=Comment,a,b,1,1"), "line 6"),
        ("BrainVision", without("a.eeg"), "'a.eeg', is not beside it"),
        ("Blackrock", replaced("a.ns5", b"CD\x02", b"CD\x04"), "NSx 4.3"),
        ("Blackrock", changed("a.ns5", lambda c: c + bytes(20)), "no packet starts"),
        ("Neuralynx", replaced("CSC2.ncs", b"NCS", b"NTT"), "type 'NTT'"),
        ("Neuralynx", replaced("CSC2.ncs", b"\x80\x84\x1e\0", b"\x80\x94\x1e\0"), "another time"),
    ],
)
def test_refusals(plait, kind, damage, message):
    put(plait.folder / "in", damage(RECORDINGS[kind]()))
    assert message in plait.refuses("run", "in", "a.dat")


@pytest.mark.parametrize(("pause", "frames"), [(0, 3072), (500_000, 3072), (-3_000_000, 2048)])
def test_neuralynx_files_with_a_number_continue_the_stream(plait, pause, frames):
    values = np.random.default_rng(0).integers(-900, 900, (6, 512, 3))
    times = 5_000_000 + 256_000 * np.arange(6) + pause * (np.arange(6) >= 4)
    folder = plait.folder / "session"
    folder.mkdir()
    for channel, name in enumerate(["CSC1", "CSC2", "CSC10"]):
        for number, part in ("", (0, 1)), ("_0001", (2, 3)), ("_0002", (4, 5)):
            records = [(int(times[i]), values[i, :, channel].tolist()) for i in part]
            (folder / f"{name}{number}.ncs").write_bytes(make.ncs(name, records, channel, 2000))
    stream = "2000Hz" if pause >= 0 else "2000Hz/CSC1.ncs"
    plait("run", "session", "a.npy", "--close-gaps", f"--stream={stream}")
    assert np.array_equal(np.load(plait.folder / "a.npy"), values.reshape(-1, 3)[:frames])
    plait("run", "session", "b.npy", f"--stream={stream}")
    assert len(np.load(plait.folder / "b.npy")) == frames + max(pause, 0) // 500
