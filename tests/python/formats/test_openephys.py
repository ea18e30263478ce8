"""Open Ephys's binary format, beside neo and probeinterface."""

import json
import shutil

import numpy as np
import probeinterface
import pytest
from neo.rawio import OpenEphysBinaryRawIO
from spikeinterface.extractors.neuropixels_utils import get_neuropixels_sample_shifts_from_probe

PROBES = ["np_with_sync_v0.6", "OE_Neuropix-PXI-NP1-binary", "OE_Neuropix-PXI-NP2-4shank-binary"]
PROBES += ["OE_Neuropix-PXI-NP2-multishank-binary", "OE_OneBox-NP2014-binary"]


def complete(plait, data, name):
    """Copies a session and makes up any missing samples. Returns its first .oebin."""
    shutil.copytree(data / "openephys" / name, plait.folder / name, copy_function=shutil.copyfile)
    for folder in [plait.folder / name, *(plait.folder / name).rglob("*/")]:
        folder.chmod(0o755)
    structure = min((plait.folder / name).rglob("*.oebin"))
    for stream in json.loads(structure.read_text())["continuous"]:
        folder = structure.parent / "continuous" / stream["folder_name"]
        if not folder.exists():
            folder.mkdir(parents=True)
            shape = (100, stream["num_channels"])
            np.random.default_rng(0).integers(-99, 99, shape, np.int16).tofile(
                folder / "continuous.dat"
            )
            np.save(folder / "sample_numbers.npy", np.arange(100))
            np.save(folder / "timestamps.npy", np.arange(100) / stream["sample_rate"])
    return structure


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [*PROBES, "file_reader_v0.5", "v0.6.7_Binary"])
def test_values_are_those_of_neo(plait, data, name):
    structure = complete(plait, data, name)
    shutil.rmtree(structure.parent / "events", ignore_errors=True)
    structure.write_text(json.dumps(json.loads(structure.read_text()) | {"events": []}))
    reader = OpenEphysBinaryRawIO(structure.parents[2])
    reader.parse_header()
    channels = reader.header["signal_channels"]
    for index, stream in enumerate(reader.header["signal_streams"]):
        if "SYNC" in stream["name"]:
            continue
        words = ["--stream", stream["name"].split("#")[-1], "--dtype=float64", "--force"]
        plait("run", structure.parents[2], "out.raw", *words)
        info = plait.json("info", "out.raw")
        stored = reader.get_analogsignal_chunk(stream_index=index)
        theirs = reader.rescale_signal_raw_to_float(stored, "float64", stream_index=index)
        names = [channel["name"] for channel in info["channel_info"]]
        picks = [
            names.index(each) for each in channels[channels["stream_id"] == stream["id"]]["name"]
        ]
        assert np.allclose(plait.load("out.raw")[:, picks], theirs, rtol=1e-12, atol=0)
        assert info["rate"] == reader.get_signal_sampling_rate(index)


@pytest.mark.parametrize("name", PROBES)
def test_positions_and_shifts_are_those_of_probeinterface(plait, data, name):
    structure = complete(plait, data, name)
    stream = json.loads(structure.read_text())["continuous"][0]["folder_name"].strip("/")
    probe = probeinterface.read_openephys_neuropixels(structure.parents[2] / "settings.xml", stream)
    channels = plait.json("info", name)["channel_info"]
    assert [channel["kind"] for channel in channels[383:]] in (["signal"], ["signal", "digital"])
    offsets = [(c["x"], c["y"]) for c in channels[:384]] - probe.contact_positions
    assert np.ptp(offsets, axis=0).max() < 1e-9
    shifts = [channel["shift"] for channel in channels[:384]]
    # probeinterface gives shifts in the probe's order, even where a Channel Map changed the file's.
    numbers = [int(key[2:]) for key in probe.contact_annotations["settings_channel_key"]]
    assert np.allclose(shifts, get_neuropixels_sample_shifts_from_probe(probe)[numbers])


def test_lost_samples_start_segments_even_after_a_crash(plait, data):
    structure = complete(plait, data, PROBES[0])
    numbers = next(structure.parent.glob("continuous/*/sample_numbers.npy"))
    np.save(numbers, np.zeros(0, np.int64))
    with numbers.open("ab") as file:
        np.r_[5:306, 400:401, 900:1598].tofile(file)
    numbers.parent.rename(numbers.parent.with_name(numbers.parent.name.upper()))
    samples = next(structure.parent.glob("continuous/*/*.dat"))
    for path in [structure, structure.parent, samples, samples.parent]:
        segments = [tuple(each.values()) for each in plait.json("info", path)["segments"]]
        assert segments == [(0, 301, 5), (301, 1, 400), (302, 698, 900)]


def test_what_is_wrong_is_named(plait, data):
    assert "has samples" in plait.refuses("info", next(data.glob("openephys/OE_OneBox*")))
    structure = complete(plait, data, PROBES[0])
    for text, cause in [("<a>" * 65, "limit of 64"), ("<!DOCTYPE a []><a/>", "DOCTYPE")]:
        (structure.parents[2] / "settings.xml").write_text(text)
        assert cause in plait("info", structure).stderr
    structure.write_text(structure.read_text().replace('"Neuropix-PXI-100', '"../../x'))
    assert "not within" in plait.refuses("info", structure)


def record(plait, names, samples, numbers=None, channel=None, **members):
    """Writes a recording of one stream, and returns its folder."""
    folder = plait.folder / "node/experiment1/recording1"
    (folder / "continuous/s").mkdir(parents=True, exist_ok=True)
    samples.astype("<i2").tofile(folder / "continuous/s/continuous.dat")
    numbers = np.arange(len(samples)) if numbers is None else numbers
    np.save(folder / "continuous/s/sample_numbers.npy", numbers.astype(np.int64))
    channels = [{"channel_name": name, "bit_volts": 0.195} | (channel or {}) for name in names]
    stream = {"folder_name": "s/", "sample_rate": 30000, "num_channels": len(names)}
    stream |= {"channels": channels} | members
    text = json.dumps({"GUI version": "1.0.1", "continuous": [stream]})
    (folder / "structure.oebin").write_text(text)
    return folder


def record_probe(plait, settings, stream, numbers=range(384), rate=30000):
    """Returns the channels of a Neuropixels stream."""
    names = [f"CH{number}" for number in numbers]
    source = {"source_processor_name": "Neuropix-PXI", "source_processor_id": 100}
    samples = np.ones((4, len(names)))
    folder = record(plait, names, samples, stream_name=stream, sample_rate=rate, **source)
    (plait.folder / "node/settings.xml").write_text(settings)
    return plait.json("info", folder)["channel_info"]


def positions(channels):
    return [(c["x"], c["y"], c["shank"]) for c in channels if c["kind"] == "signal"]


@pytest.mark.parametrize(("listed", "saved", "padding"), [(40, 33, 0), (16, 24, 0), (40, 33, 16)])
def test_another_number_of_channels_is_refused(plait, listed, saved, padding):
    names = [f"CH{i + 1}" for i in range(listed)]
    folder = record(plait, names, np.ones((20000 + padding, saved)), np.arange(20000))
    message = plait("info", folder, status=1).stderr
    assert f"lists {listed} channels" in message and f"holds {saved}" in message


@pytest.mark.parametrize("count", [17001, 19999, 23456])
def test_numbers_and_frames_may_disagree_after_a_crash(plait, count):
    folder = record(plait, ["CH1", "CH2", "CH3", "CH4"], np.ones((20000, 4)), np.arange(count))
    assert plait.json("info", folder)["samples"] == 20000


def test_a_gap_that_is_filled_with_zeros_counts_once(plait):
    samples = np.ones((3000, 2))
    samples[1000:1500] = 0
    filled = [(0, 1000, 0), (1000, 500, 1000)]
    for numbers, segments in [
        (np.r_[0:1000, 1500:3000], [*filled, (1500, 1500, 1500)]),
        (np.r_[0:1000, 1500:2000, 2100:3100], [*filled, (1500, 500, 1500), (2000, 1000, 2100)]),
        (np.r_[0:1000, 1500:3500], [(0, 1000, 0), (1000, 2000, 1500)]),
    ]:
        info = plait.json("info", record(plait, ["CH1", "CH2"], samples, numbers))
        assert [tuple(each.values())[:3] for each in info["segments"]] == segments


def test_filters_do_not_ring_at_the_zeros_of_a_gap(plait):
    samples = np.full((3000, 2), 2000)
    samples[1001:1499] = 0
    folder = record(plait, ["CH1", "CH2"], samples, np.r_[0:1001, 1499:3000])
    plait("run", folder, "out.dat", "highpass:300", "--dtype=float32")
    assert plait.load("out.dat").shape == (3000, 2) and abs(plait.load("out.dat")).max() < 0.1


@pytest.mark.parametrize(
    ("name", "step", "stated", "unit"),
    [
        ("AUX1", 3.74e-5, "mV", "V"),
        ("ADC1", 0.00015258789, "uV", "V"),
        ("AUX1", 0.0374, "mV", "mV"),
    ],
)
def test_inputs_are_in_volts(plait, name, step, stated, unit):
    folder = record(plait, [name], np.ones((9, 1)), channel={"bit_volts": step, "units": stated})
    [channel] = plait.json("info", folder)["channel_info"]
    assert (channel["gain"], channel["unit"]) == (step, unit)


@pytest.mark.parametrize("name", PROBES[1:])
def test_some_channels_are_where_they_are_among_all(plait, data, name):
    structure = complete(plait, data, name)
    whole = plait.json("info", structure)["channel_info"]
    kept = [i for i, c in enumerate(whole[:384]) if 100 < int(c["name"].lstrip("CHAP")) < 197]
    oebin = json.loads(structure.read_text())
    stream = oebin["continuous"][0]
    stream |= {"num_channels": 96, "channels": [stream["channels"][i] for i in kept]}
    structure.write_text(json.dumps(oebin))
    samples = structure.parent / "continuous" / stream["folder_name"] / "continuous.dat"
    np.ones((100, 96), np.int16).tofile(samples)
    some = plait.json("info", structure)["channel_info"]
    assert positions(some) == positions(whole[i] for i in kept)
    assert [c["shift"] for c in some] == [whole[i]["shift"] for i in kept]


@pytest.mark.parametrize("shank", range(4))
def test_each_shank_of_a_quad_base_is_a_stream(plait, data, shank):
    settings = data / "openephys/OE_Neuropix-PXI-QuadBase/settings.xml"
    channels = record_probe(plait, settings.read_text(), f"ProbeC-{shank + 1}")
    probe = probeinterface.read_openephys_neuropixels(settings, f"ProbeC-{shank + 1}")
    offsets = [(c["x"], c["y"]) for c in channels] - probe.contact_positions
    assert np.allclose(offsets, (8, 0)) and {c["shank"] for c in channels} == {shank}
    shifts = get_neuropixels_sample_shifts_from_probe(probe)
    assert np.allclose([c["shift"] for c in channels], shifts)


def test_an_lf_stream_is_told_by_its_rate(plait):
    rates = [30000, 2500] * 3
    settings = '<S><PROCESSOR nodeId="100">'
    settings += "".join(f'<STREAM name="{i}" sample_rate="{r}.0"/>' for i, r in enumerate(rates))
    for probe in range(3):
        settings += '<NP_PROBE probe_part_number="NP1010"><ELECTRODE_XPOS CH0="1" CH1="2" CH2="3"/>'
        settings += f'<ELECTRODE_YPOS CH0="{probe}" CH1="0" CH2="0"/></NP_PROBE>'
    for stream, rate in enumerate(rates):
        channels = record_probe(plait, settings + "</PROCESSOR></S>", str(stream), range(3), rate)
        assert channels[0]["y"] == stream // 2
        assert channels[2]["shift"] == pytest.approx(1 / 13 if rate == 30000 else 1 / 12)


def test_settings_of_another_experiment_are_checked(plait, data):
    structure = complete(plait, data, PROBES[2])
    assert "settings" not in plait("info", structure).stderr.replace(str(plait.folder), "")
    oebin = json.loads(structure.read_text())
    oebin["continuous"][0]["channels"][5]["channel_metadata"][0]["value"][0] += 384
    structure.write_text(json.dumps(oebin))
    assert "is for other electrodes" in plait("info", structure).stderr
    channels = plait.json("info", structure)["channel_info"]
    assert {c["y"] for c in channels} == {None} and channels[2]["shift"] == 1 / 13
