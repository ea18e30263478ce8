"""Each kind of output in each format, as SpikeInterface, neo, probeinterface and IBL read it."""

import json
from dataclasses import dataclass

import numpy as np
import probeinterface
import pytest
import spikeglx as ibl
import spikeinterface
import spikeinterface.extractors as extractors
from neo.rawio import SpikeGLXRawIO

pytestmark = pytest.mark.filterwarnings("ignore")

ONE = "ibl/sample3B_version202304.ap.meta"
ONE_LF = "ibl/sample3B_g0_t0.imec1.lf.meta"
FOUR_SHANKS = "ibl/sampleNP2.4_4shanks_appVersion20230905.ap.meta"
FRAMES = 3000


@dataclass
class Kind:
    meta: str
    words: str
    band: str = "ap"
    rate: float = 30000
    name: str = "x.imec0.ap.bin"
    kept: tuple = tuple(range(384))
    edit: tuple = ("", "")


HALF_GAIN = (" 500 250 1)(41 ", " 250 250 1)(41 ")
SUBSET = (*range(30, 50), 100)
KINDS = {
    "lfp": Kind(ONE, "decimate:12", "lf", 2500, "x.imec0.lf.bin"),
    "lfp, short name": Kind(ONE, "decimate:12", "lf", 2500, "clean.lf.bin"),
    "lfp, no band in the name": Kind(ONE, "decimate:12", "lf", 2500, "clean.bin"),
    "lfp, named ap": Kind(ONE, "decimate:12", "ap", 2500),
    "lfp, full rate": Kind(ONE, "lowpass:300", "lf", 30000, "clean.lf.bin"),
    "lfp of 2.0": Kind(FOUR_SHANKS, "decimate:12", "lf", 2500, "x.imec0.lf.bin"),
    "lfp of a subset": Kind(
        ONE, "select:30-49,100,SY0 decimate:12", "lf", 2500, "clean.lf.bin", SUBSET
    ),
    "lf band": Kind(ONE_LF, "lowpass:300", "lf", 2500, "clean.bin"),
    "lf band, named ap": Kind(ONE_LF, "lowpass:300", "ap", 2500),
    "narrow band": Kind(FOUR_SHANKS, "bandpass:150,250 scale:0.01"),
    "lfp preset": Kind(ONE, "--preset=lfp", "lf", 2500, "x.imec0.lf.bin"),
    "whitened 1.0": Kind(ONE, "whiten:nearest=4"),
    "whitened": Kind(FOUR_SHANKS, "whiten:nearest=4"),
    "whitened, two gains": Kind(
        ONE, "select:30-49,100,SY0 whiten:nearest=4", kept=SUBSET, edit=HALF_GAIN
    ),
    "subset": Kind(ONE, "select:30-49,100,SY0", kept=SUBSET),
    "subset, two gains": Kind(ONE, "select:30-49,100,SY0", kept=SUBSET, edit=HALF_GAIN),
    "reordered": Kind(
        FOUR_SHANKS, "shift select:300,60-70,0-9,SY0", kept=(300, *range(60, 71), *range(10))
    ),
    "four shanks": Kind(FOUR_SHANKS, "highpass:300"),
    "decimated": Kind(FOUR_SHANKS, "decimate:2", rate=15000),
    "shifted": Kind(ONE, "shift"),
}


class Output:
    """A kind of output, beside the same run in float32 and the input's probe."""

    def __init__(self, plait, data, kind, name):
        text = (data / "spikeglx" / kind.meta).read_text()
        assert kind.edit[0] in text
        text = text.replace(*kind.edit)
        (plait.folder / "in.meta").write_text(text)
        frames = np.random.default_rng(0).integers(-200, 200, (FRAMES, 385), dtype=np.int16)
        frames[:, -1] = np.arange(FRAMES) // 600 % 2 * 64
        frames.tofile(plait.folder / "in.bin")

        self.path = plait.folder / "out" / name
        self.path.parent.mkdir()
        plait("run", "in.bin", self.path, *kind.words.split())
        plait("run", "in.bin", "exact.dat", *kind.words.split(), "--dtype=float32")
        exact = plait.load("exact.dat")
        self.values, self.sync = exact[:, :-1], exact[:, -1]
        self.info = plait.json("info", self.path)
        self.electrodes = [c for c in self.info["channel_info"] if c["kind"] == "signal"]

        # probeinterface knows electrodes by their AP channels.
        (plait.folder / "ap.meta").write_text(text.replace("Subset=384:768", "Subset=0:383"))
        probe = probeinterface.read_spikeglx(plait.folder / "ap.meta")
        self.positions = probe.contact_positions[list(kind.kept)]
        self.shanks = shanks_of(probe)[list(kind.kept)]
        turns = probe.contact_annotations["adc_sample_order"][list(kind.kept)]
        self.delays = (
            turns / {ONE: 13 * 30000, ONE_LF: 12 * 2500, FOUR_SHANKS: 16 * 30000}[kind.meta]
        )

    def column(self, member):
        return np.array([channel[member] for channel in self.electrodes])

    def check_values(self, values):
        """Within the rounding of the stored type."""
        error = np.abs(values - self.values) - 1e-6 * np.abs(self.values)
        assert (error <= 0.501 * self.column("gain")).all()


def shanks_of(probe):
    if probe.shank_ids is None:
        return np.zeros(probe.get_contact_count(), int)
    return np.array([int(shank or 0) for shank in probe.shank_ids])


def assert_same_groups(groups, shanks):
    np.testing.assert_array_equal(groups[:, None] == groups, shanks[:, None] == shanks)


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_a_bin(plait, data, kind):
    output = Output(plait, data, kind, kind.name)
    rate = output.info["rate"]
    assert rate == pytest.approx(kind.rate, rel=1e-4)

    neo = SpikeGLXRawIO(output.path.parent)
    neo.parse_header()
    stream = str(neo.header["signal_streams"]["id"][0])
    assert stream.endswith(f".{kind.band}") and neo.get_signal_sampling_rate(0) == rate
    stored = neo.get_analogsignal_chunk(stream_index=0)
    output.check_values(neo.rescale_signal_raw_to_float(stored, "float64", stream_index=0))
    np.testing.assert_array_equal(neo.get_analogsignal_chunk(stream_index=1)[:, 0], output.sync)

    probe = probeinterface.read_spikeglx(output.path.with_suffix(".meta"))
    np.testing.assert_array_equal(probe.contact_positions, output.positions)
    np.testing.assert_array_equal(shanks_of(probe), output.shanks)

    recording = extractors.read_spikeglx(output.path.parent, stream_id=stream)
    assert recording.sampling_frequency == rate
    output.check_values(recording.get_traces(return_in_uV=True))
    if ".lf" not in kind.name:  # or it looks for the probe in an AP file
        np.testing.assert_array_equal(recording.get_channel_locations(), output.positions)
        assert_same_groups(recording.get_channel_groups(), output.shanks)

    with ibl.Reader(output.path, sort=False) as reader:
        assert (reader.type, reader.fs) == (kind.band, rate)
        output.check_values(reader[:, :-1] * 1e6)
        if kind.meta != ONE_LF:  # which has no map
            np.testing.assert_array_equal(reader.geometry["shank"], output.shanks)
            assert np.ptp(reader.geometry["y"] - output.positions[:, 1]) == 0

    # Plait too reads the same from the .meta alone.
    output.path.with_name(f"{kind.name}.plait.json").unlink()
    alone = plait.json("info", output.path)["channel_info"][:-1]
    output.check_values(stored * np.array([channel["gain"] for channel in alone]))
    for member in "shift", "x", "y", "shank", "used":
        got = [channel[member] for channel in alone]
        np.testing.assert_allclose(got, output.column(member).astype(float), rtol=1e-4)


@pytest.mark.parametrize("extension", ["si", "zarr"])
@pytest.mark.parametrize("name", [name for name in KINDS if "name" not in name])
def test_a_folder(plait, data, name, extension):
    """Only SpikeInterface reads these, and probeinterface holds their probe."""
    kind = KINDS[name]
    output = Output(plait, data, kind, f"x.{extension}")
    recording = spikeinterface.load(output.path)
    assert recording.sampling_frequency == output.info["rate"] == pytest.approx(kind.rate, rel=1e-4)
    output.check_values(recording.get_traces(return_in_uV=True))
    assert_same_groups(recording.get_channel_groups(), output.shanks)
    # probeinterface measures x from the leftmost electrode, and not from the shank's edge.
    offsets = recording.get_probe().contact_positions - output.positions
    assert np.unique(offsets, axis=0).tolist() in ([[11, 0]], [[27, 0]])

    shifts = recording.get_property("inter_sample_shift")
    if "shift" in kind.words or "preset" in kind.words:
        assert shifts is None or not shifts.any()
    else:
        np.testing.assert_allclose(shifts / kind.rate, output.delays, rtol=1e-4)
    sync = spikeinterface.load(output.path / f"auxiliary.{extension}")
    np.testing.assert_array_equal(sync.get_traces()[:, 0], output.sync)


def test_a_new_gain_of_an_ni_card(plait, data):
    text = (data / "spikeglx/ibl/sample3B_g0_t0.nidq.meta").read_text()
    (plait.folder / "in.meta").write_text(text)
    np.arange(2000, dtype=np.int16).tofile(plait.folder / "in.bin")
    plait("run", "in.bin", "once.bin")
    record = plait.folder / "once.bin.plait.json"
    facts = json.loads(record.read_text())
    facts["description"]["channel_info"][0]["gain"] = gain = 5 / 2**35
    record.write_text(json.dumps(facts))
    (plait.folder / "out").mkdir()
    assert "cannot hold" not in plait("run", "once.bin", "out/x.nidq.bin").stderr
    recording = extractors.read_spikeglx(plait.folder / "out", stream_id="nidq")
    assert recording.get_channel_gains()[0] == pytest.approx(gain * 1e6)
    with ibl.Reader(plait.folder / "out/x.nidq.bin") as reader:
        assert reader.sample2volts[0] == pytest.approx(gain)


def test_a_shifted_bin_has_one_turn(plait, data):
    output = Output(plait, data, KINDS["shifted"], "x.ap.bin")
    table = ibl.read_meta_data(output.path.with_suffix(".meta"))["muxTbl"]
    assert table == f"(384,1)({' '.join(map(str, range(384)))})"


def test_new_positions_reach_the_meta(plait):
    plait("synth", "in.ap.bin", "--channels=4", "--seconds=0.01")
    (plait.folder / "probe.csv").write_text("x,y,shank\n0,90,0\n0,60,0\n200,30,1\n200,0,1\n")
    done = plait("run", "in.ap.bin", "out.ap.bin", "--probe=probe.csv")
    assert "SpikeInterface takes them from the probe's part number" in done.stderr
    ours = plait.json("info", "out.ap.bin")
    geometry = ibl.read_geometry(plait.folder / "out.ap.meta")
    assert geometry["y"][np.argsort(geometry["ind"])].tolist() == [110, 80, 50, 20]
    (plait.folder / "out.ap.bin.plait.json").unlink()
    assert plait.json("info", "out.ap.bin")["channel_info"] == ours["channel_info"]


@pytest.mark.parametrize(
    ("words", "warning"),
    [
        ("--channels=0-3", "no sync channel: it is valid, but neo"),
        ("decimate:12", "unless its name ends in .lf.bin"),
        ("select:1,0,SY0", "the wrong ADC shifts"),
        ("select:SY0,0", "gets no .meta"),
        ("select:0,0,SY0", "gets no .meta"),
        ("--dtype=float32", "gets no .meta"),
    ],
)
def test_what_the_next_tool_will_get_wrong_is_told(plait, words, warning):
    plait("synth", "in.ap.bin", "--channels=4", "--seconds=0.01")
    assert warning in plait("run", "in.ap.bin", "out.ap.bin", words).stderr
