"""Real .meta files against neo, probeinterface and IBL's reader, and our outputs opened by them."""

import json
import os
import re
from pathlib import Path

import numpy as np
import probeinterface
import pytest
import spikeglx as ibl
import spikeinterface.extractors as extractors
from neo.rawio import spikeglxrawio as neo
from spikeinterface.extractors.neuropixels_utils import get_neuropixels_sample_shifts_from_probe

FRAMES = 1000
FOLDER = Path(os.environ.get("PLAIT_TEST_DATA", "absent")) / "spikeglx"
METAS = sorted(str(path.relative_to(FOLDER)) for path in FOLDER.rglob("*.meta"))

pytestmark = pytest.mark.filterwarnings("ignore")


def read_meta(path):
    lines = (line.split("=", 1) for line in Path(path).read_text().splitlines())
    return {key.lstrip("~"): value.strip() for key, value in lines}


def make_pair(plait, text, spare=0):
    """Writes a .meta, with the marks that neo needs, and random samples of its width."""
    meta = plait.folder / "in.meta"
    meta.write_text(re.sub(r"(?m)^(imroTbl|sns\w+Map)=", r"~\1=", text))
    shape = (FRAMES, int(read_meta(meta)["nSavedChans"]))
    frames = np.random.default_rng(0).integers(-500, 500, shape, dtype=np.int16)
    meta.with_suffix(".bin").write_bytes(frames.tobytes() + bytes(spare))
    return meta, frames


def electrodes_of(info, member):
    return np.array([c[member] for c in info["channel_info"] if c["kind"] == "signal"])


def real(test):
    """Runs a test on each real file. Without them, the `data` fixture reports the skip."""
    return pytest.mark.parametrize("name", METAS or ["absent"])(test)


@pytest.fixture
def text(data, name):
    return (data / "spikeglx" / name).read_text()


@real
def test_rate_names_kinds_and_gains(plait, data, name, text):
    meta, frames = make_pair(plait, text)
    info, keys = plait.json("info", meta), read_meta(meta)
    channels = info["channel_info"]
    assert (info["format"], info["dtype"]) == ("spikeglx", "int16")
    assert (info["samples"], info["channels"]) == frames.shape
    assert info["exact_rate"] == keys.get("imSampRate", keys.get("niSampRate"))
    digital = int(keys.get("snsApLfSy", keys.get("snsMnMaXaDw")).split(",")[-1])
    assert [c["kind"] == "digital" for c in channels[::-1]] == [
        i < digital for i in range(len(channels))
    ]

    gains = [c["gain"] for c in channels[:-digital]]
    parsed = neo.read_meta_file(meta) | {"fileName": f"a_g0_t0.{stream_of(keys)}.bin"}
    if keys.get("imDatPrb_type") == "1110":  # neo looks for a row that this type does not have
        assert gains == [2.34375] * 384
    else:
        theirs = neo.extract_stream_info(meta, parsed)
        np.testing.assert_allclose(gains, theirs["channel_gains"][:-digital], rtol=1e-15)
        assert [c["name"] for c in channels] == theirs["channel_names"]
        assert (info["rate"], channels[0]["unit"]) == (theirs["sampling_rate"], theirs["units"])

    # The file just as it is, and then without the keys that newer files add.
    meta.write_bytes((data / "spikeglx" / name).read_bytes())
    assert plait.json("info", meta) == info
    meta.write_text(re.sub(r"(?m)^(imChan0apGain|imMaxInt|~muxTbl)=.*\n", "", text))
    assert plait.json("info", meta) == info


def stream_of(keys):
    if keys["typeThis"] == "nidq":
        return "nidq"
    return "imec0.lf" if keys["snsApLfSy"].startswith("0,") else "imec0.ap"


@real
def test_positions_and_shifts(plait, text):
    meta, _ = make_pair(plait, text)
    info, keys = plait.json("info", meta), read_meta(meta)
    if stream_of(keys) == "nidq":
        assert [(c["kind"], c["x"], c["shift"]) for c in info["channel_info"]] == [
            ("aux", None, 0),
            ("digital", None, 0),
        ]
        return
    lf = stream_of(keys) == "imec0.lf"
    if lf:  # probeinterface knows electrodes by their AP channels
        meta.write_text(re.sub(r"snsSaveChanSubset=.*", "snsSaveChanSubset=0:383", text))
    probe = probeinterface.read_spikeglx(meta)

    # probeinterface measures x from the leftmost electrode, and not from the shank's edge.
    offsets = np.c_[electrodes_of(info, "x"), electrodes_of(info, "y")] - probe.contact_positions
    assert len(np.unique(offsets, axis=0)) == 1
    assert offsets[0, 0] in (11, 14, 15.5, 27) and offsets[0, 1] == 0
    if probe.shank_ids is not None:
        assert electrodes_of(info, "shank").tolist() == [int(s or 0) for s in probe.shank_ids]

    has_lf = keys["acqApLfSy"].split(",")[1] != "0"
    turns = probe.annotations["num_channels_per_adc"] + (has_lf and not lf)
    order = probe.contact_annotations["adc_sample_order"]
    shifted = "catGTCmdline" in keys
    assert info["may_be_shifted"] == shifted
    np.testing.assert_array_equal(electrodes_of(info, "shift"), order / turns * (not shifted))


PROBE_TABLE = json.loads(
    (Path(probeinterface.__file__).parent / "resources/neuropixels_probe_features.json").read_text()
)["neuropixels_probes"]


def made_up_meta(part):
    """The least that a .meta could say of a part: no type, map, gain or order of sampling."""
    facts = PROBE_TABLE[part]
    count, shanks = int(facts["channels_per_bank"]), int(facts["num_shanks"])
    has_lf = facts["lf_sample_frequency_hz"] != "0"
    if has_lf:
        rows = [f"({c} 0 0 500 250 1)" for c in range(count)]
    elif shanks == 1:
        rows = [f"({c} 1 0 {c + 5})" for c in range(count)]
    else:
        rows = [f"({c} {c % shanks} 0 0 {c + 5})" for c in range(count)]
    return (
        f"typeThis=imec\nimDatPrb_pn={part}\nimSampRate=30000\nnSavedChans={count}\n"
        f"imAiRangeMax={float(facts['adc_range_vpp']) / 2}\nsnsSaveChanSubset=0:{count - 1}\n"
        f"acqApLfSy={count},{count * has_lf},1\nsnsApLfSy={count},0,0\n"
        f"~imroTbl=({part},{count}){''.join(rows)}\n"
    )


@pytest.mark.parametrize("part", sorted(set(PROBE_TABLE) - {"NP1110"}))  # which has real files
def test_each_part_is_as_the_probe_table_has_it(plait, part):
    facts = PROBE_TABLE[part]
    meta, _ = make_pair(plait, made_up_meta(part))
    info, probe = plait.json("info", meta), probeinterface.read_spikeglx(meta)
    microvolts = float(facts["adc_range_vpp"]) * 1e6 / 2 ** int(facts["adc_bit_depth"])
    np.testing.assert_allclose(
        electrodes_of(info, "gain"), microvolts / probe.annotations["ap_gain"]
    )
    edge = float(facts["odd_row_horz_offset_left_edge_to_leftmost_electrode_center_um"])
    positions = np.c_[electrodes_of(info, "x") - edge, electrodes_of(info, "y")]
    np.testing.assert_allclose(positions, probe.contact_positions, atol=1e-9)
    shifts = get_neuropixels_sample_shifts_from_probe(probe)
    np.testing.assert_array_equal(electrodes_of(info, "shift"), shifts)
    unused = np.flatnonzero(~electrodes_of(info, "used")).tolist()
    assert (unused or [-1]) == [int(facts["on_shank_ref_chan"])]


@pytest.mark.parametrize("name", ["ibl/sampleNP2.4_4shanks_appVersion20230905.ap.meta"])
@pytest.mark.parametrize("number", [2022, 3010, 3022, 9999])
def test_a_type_tells_the_gain_of_an_unknown_part(plait, text, number):
    text = re.sub(r"imDatPrb_pn=.*", "imDatPrb_pn=NEW", text)
    meta, _ = make_pair(plait, re.sub(r"imDatPrb_type=.*", f"imDatPrb_type={number}", text))
    assert set(electrodes_of(plait.json("info", meta), "gain")) == {3.02734375}


@pytest.mark.parametrize("name", ["ibl/sample3B_version202304.ap.meta"])
@pytest.mark.parametrize("changes", ["~svySBTT=(0 1 900000 960000)\n", ""])
def test_a_survey_is_refused(plait, text, changes):
    meta, _ = make_pair(plait, changes + text.replace("imIsSvyRun=false", "imIsSvyRun=true"))
    assert "probe survey (~svySBTT)" in plait.refuses("info", meta)


@pytest.mark.parametrize("name", ["ibl/sample3B_version202304.ap.meta"])
@pytest.mark.parametrize(
    ("commands", "shifted"),
    [
        (["-ap -gblcar"], True),
        (["-ap -no_tshift"], False),
        (["-ap -aphipass=300 -gbldmx"], False),
        (["-ap -aphipass=300 -tshift"], True),
        (["-ap", "-ap -supercat={a,b_g0}"], True),
        (["-ap -no_tshift", "-ap -supercat={a,b_g0}"], False),
    ],
)
def test_catgt_tells_whether_it_shifted(plait, text, commands, shifted):
    lines = [f"catGTCmdline{i}=<CatGT {command}>\n" for i, command in enumerate(commands)]
    info = plait.json("info", make_pair(plait, "".join(lines) + text)[0])
    assert info["may_be_shifted"] == shifted != electrodes_of(info, "shift").any()


@pytest.mark.parametrize(
    ("name", "turns"),
    [("ibl/sample3B_version202304.ap.meta", 13), ("ibl/sampleNP2.1_g0_t0.imec.ap.meta", 16)],
)
def test_the_shifts_of_an_ap_group_follow_its_rate(plait, text, turns):
    meta, _ = make_pair(plait, re.sub(r"imSampRate=.*", "imSampRate=2500", text))
    assert electrodes_of(plait.json("info", meta), "shift")[6] == pytest.approx(3 / turns / 12)


@pytest.mark.parametrize(
    "name",
    [
        "ibl/np2split/_spikeglx_ephysData_g0_t0.imec0.ap.meta",
        "ibl/sampleNP2.4_4shanks_appVersion20230905.ap.meta",
    ],
)
def test_one_shank_from_the_converter_of_ibl(plait, text):
    from neuropixel import NP2Converter

    whole = plait.folder / "probe00" / "a.imec0.ap.bin"
    whole.parent.mkdir()
    whole.with_suffix(".meta").write_text(text)
    np.zeros((1200, 385), np.int16).tofile(whole)
    channels = plait.json("info", whole)["channel_info"]
    converter = NP2Converter(whole, post_check=False, compress=False)
    converter.init_params(nshank=[1])
    converter.process()

    expected = [c for c in channels[:-1] if c["shank"] == 1]
    split = plait.folder / "probe00b" / whole.name
    assert "snsSaveChanSubset_orig" in read_meta(split.with_suffix(".meta"))
    assert plait.json("info", split)["channel_info"] == [*expected, channels[-1]]
    lf = plait.json("info", split.with_name("a.imec0.lf.bin"))
    for member, scale in ("x", 1), ("y", 1), ("shift", 1 / 12):
        np.testing.assert_allclose(electrodes_of(lf, member), [c[member] * scale for c in expected])

    plait("run", split, "out.ap.bin")
    positions = probeinterface.read_spikeglx(plait.folder / "out.ap.meta").contact_positions
    np.testing.assert_array_equal(positions, [(c["x"] - 27, c["y"]) for c in expected])


@pytest.mark.parametrize(
    ("name", "unused"),
    [
        ("ibl/sample3A_g0_t0.imec.ap.meta", [36, 75, 112, 151, 188, 227, 264, 303, 340, 379]),
        ("ibl/sample3A_g0_t0.imec.lf.meta", [36, 75, 112, 151, 188, 227, 264, 303, 340, 379]),
        ("ibl/sample3B_g0_t0.imec1.lf.meta", [191]),
        ("ibl/sample3B_version202304.ap.meta", [191]),
        ("ibl/sampleNP2.1_g0_t0.imec.ap.meta", [127]),
        ("probeinterface/NP2_2013_all_channels.imec0.ap.meta", []),
    ],
)
def test_reference_sites(plait, text, unused):
    meta, _ = make_pair(plait, text)
    assert np.flatnonzero(~electrodes_of(plait.json("info", meta), "used")).tolist() == unused


@pytest.mark.parametrize("name", ["ibl/sampleNP2.4_4shanks_while_acquiring_incomplete.ap.meta"])
def test_a_crashed_recording_keeps_its_whole_frames(plait, text):
    meta, frames = make_pair(plait, text, spare=3)
    assert "3 spare bytes" in plait("run", meta.with_suffix(".bin"), "out.ap.bin").stderr
    np.testing.assert_array_equal(plait.load("out.ap.bin"), frames)


@real
def test_ibl_reads_a_slice_as_it_reads_the_input(plait, text):
    meta, frames = make_pair(plait, text)
    output = plait.folder / f"out.{stream_of(read_meta(meta))}.bin"
    plait("run", meta, output, "--start", 100, "--stop", 101)
    keys = read_meta(output.with_suffix(".meta"))
    assert int(keys["firstSample"]) == int(read_meta(meta).get("firstSample", 0)) + 100
    assert int(keys["fileSizeBytes"]) == frames[0].nbytes
    changed = {"fileName", "fileSHA1", "fileSizeBytes", "fileTimeSecs", "firstSample"}
    if "catGTCmdline" in "".join(keys):
        changed.add("plaitMayBeShifted")
    assert {key for key, _ in keys.items() ^ read_meta(meta).items()} <= changed
    if keys.get("imDatPrb_type") == "1110":  # a type that IBL's reader does not know
        return
    with ibl.Reader(output, sort=False) as reader:
        assert reader.shape == (1, frames.shape[1])
        # Its own gains, since it takes 100 for type 21, where neo and Plait take 80.
        gains = ibl.Reader(meta, open=False, sort=False).sample2volts
        np.testing.assert_allclose(reader[0, :], frames[100] * gains, rtol=1e-6)


@pytest.mark.parametrize(
    "name",
    [
        "ibl/sample3A_g0_t0.imec.ap.meta",
        "ibl/sample3B_catgt.ap.meta",
        "ibl/sampleNP2.4_4shanks_g0_t0.imec.ap.meta",
        "probeinterface/NP2_2013_subset_channels.imec0.ap.meta",
        "spikewrap/run-001_g0_t0.imec0.ap.meta",
    ],
)
def test_the_peers_open_some_channels_of_an_output(plait, text):
    meta, frames = make_pair(plait, text)
    kept = [*range(30, 50), 100]
    output = plait.folder / "out" / "clean.ap.bin"
    output.parent.mkdir()
    plait("run", meta, output, "--channels", "30-49,100,SY0")
    ours = plait.json("info", output)

    recording = extractors.read_spikeglx(output.parent, stream_id=ap_stream(output))
    np.testing.assert_array_equal(recording.get_traces(), frames[:, kept])
    np.testing.assert_allclose(recording.get_channel_gains(), electrodes_of(ours, "gain"))
    positions = probeinterface.read_spikeglx(meta).contact_positions[kept]
    np.testing.assert_array_equal(recording.get_channel_locations(), positions)
    with ibl.Reader(output, sort=False) as reader:
        assert reader.shape == (FRAMES, len(kept) + 1)
        assert len(reader.geometry["y"]) == len(kept)

    Path(f"{output}.plait.json").unlink()
    assert plait.json("info", output) == ours


def ap_stream(path):
    return re.search(r"imec\d*\.ap", read_meta(path.with_suffix(".meta"))["fileName"])[0]


@pytest.mark.parametrize("channels", [1, 32, 384, 385, 1536])
def test_the_peers_open_a_made_up_recording(plait, channels):
    plait("synth", "x.ap.bin", "--channels", channels, "--seconds", 0.01)
    ours, frames = plait.json("info", "x.ap.bin"), plait.load("x.ap.bin")
    recording = extractors.read_spikeglx(plait.folder, stream_id="imec0.ap")
    np.testing.assert_array_equal(recording.get_traces(), frames[:, :-1])
    np.testing.assert_allclose(recording.get_channel_gains(), electrodes_of(ours, "gain"))
    offsets = np.c_[electrodes_of(ours, "x"), electrodes_of(ours, "y")]
    assert len(np.unique(offsets - recording.get_channel_locations(), axis=0)) == 1
    with ibl.Reader(plait.folder / "x.ap.bin", sort=False) as reader:
        volts = frames[:, :-1] * electrodes_of(ours, "gain") * 1e-6
        np.testing.assert_allclose(reader[:, :-1], volts, rtol=1e-6)


@pytest.mark.parametrize(("text", "rate"), [("30000,125", 30000.125), ("30,000", None)])
def test_a_decimal_comma_is_read_unless_it_could_part_thousands(plait, text, rate):
    plait("synth", "rec.ap.bin", "--channels=4", "--seconds=0.01")
    expected = plait.json("info", "rec.ap.bin")["channel_info"]
    (plait.folder / "rec.ap.bin.plait.json").unlink()
    meta = plait.folder / "rec.ap.meta"
    changed = meta.read_text().replace("imSampRate=30000", f"imSampRate={text}")
    meta.write_text(changed.replace("=0.6", "=0,6"))
    if rate:
        info = plait.json("info", "rec.ap.bin")
        assert (info["rate"], info["channel_info"]) == (rate, expected)
    else:
        assert "imSampRate=30,000" in plait.refuses("info", "rec.ap.bin")
