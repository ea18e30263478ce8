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
