"""SpikeInterface, both ways."""

import json
import pickle
import shutil

import numpy as np
import probeinterface
import pytest
import spikeinterface.core as si
import spikeinterface.extractors
import spikeinterface.preprocessing as spre
from formats.test_openephys import complete

import plait


def test_ours_has_the_gains_shifts_and_probe_of_their_own_reader(command, tmp_path):
    (tmp_path / "run_g0").mkdir()
    command("synth", "run_g0/run_g0_t0.imec0.ap.bin", "--seconds=0.1")
    expected = spikeinterface.extractors.read_spikeglx(tmp_path / "run_g0", stream_id="imec0.ap")
    recording = plait.open(tmp_path / "run_g0")
    stored, physical = recording.astype("int16").to_spikeinterface(), recording.to_spikeinterface()
    assert np.array_equal(stored.get_traces(), expected.get_traces())
    for ours in stored, physical:
        assert ours.sampling_frequency == expected.sampling_frequency
        microvolts = ours.get_traces(return_in_uV=True)
        np.testing.assert_allclose(microvolts, expected.get_traces(return_in_uV=True), rtol=1e-6)
        shifts = ours.get_property("inter_sample_shift")
        np.testing.assert_allclose(shifts, expected.get_property("inter_sample_shift"))
        apart = ours.get_channel_locations() - expected.get_channel_locations()
        assert (apart == apart[0]).all()  # they count from the first column, and we from the edge

    back = plait.from_spikeinterface(expected)
    assert back.bandpass(300, 6000).cmr()[:].tobytes() == (
        recording.bandpass(300, 6000).cmr()[:, :-1].tobytes()
    )


@pytest.mark.filterwarnings("ignore")  # both readers remark on these cut-down files
@pytest.mark.parametrize("name", ["np_with_sync_v0.6", "OE_Neuropix-PXI-NP2-4shank-binary"])
def test_a_real_session_is_the_same_through_their_reader(command, data, name):
    structure = complete(command, data, name)
    shutil.rmtree(structure.parent / "events", ignore_errors=True)
    structure.write_text(json.dumps(json.loads(structure.read_text()) | {"events": []}))
    ours = plait.open(structure, stream=plait.streams(structure)[0]).to_spikeinterface()
    streams, _ = spikeinterface.extractors.get_neo_streams("openephysbinary", command.folder / name)
    probe = next(stream for stream in streams if "Probe" in stream)
    theirs = spikeinterface.extractors.read_openephys(command.folder / name, stream_name=probe)
    back = plait.from_spikeinterface(theirs).to_spikeinterface()
    assert np.array_equal(back.get_traces(), ours.get_traces()) and back.get_traces().any()
    assert back.get_start_time() == pytest.approx(theirs.get_start_time(), abs=1 / 30_000)
    assert back.has_probe() == theirs.has_probe()
    if theirs.has_probe():
        assert np.array_equal(back.get_channel_locations(), theirs.get_channel_locations())
        assert np.array_equal(back.get_channel_groups(), theirs.get_channel_groups())


@pytest.mark.parametrize("context", ["fork", "spawn", "thread"])
def test_their_parallel_jobs_save_our_bytes(small, tmp_path, context):
    chain = plait.open(small).bandpass(300, 6000).whiten()
    theirs = chain.to_spikeinterface()
    assert theirs.is_filtered()
    engine = {"pool_engine": "thread"} if context == "thread" else {"mp_context": context}
    saved = theirs.save(
        folder=tmp_path / "out", n_jobs=2, chunk_size=7000, progress_bar=False, **engine
    )
    assert saved.get_traces().tobytes() == chain[:, :8].tobytes()
    assert np.array_equal(saved.get_channel_locations(), [(c.x, c.y) for c in chain.channels[:8]])
    ids = theirs.channel_ids[[5, 2, 3]]
    assert np.array_equal(theirs.get_traces(0, 10, 20, ids), chain[10:20, [5, 2, 3]])


def test_facts_survive_the_round_trip():
    frames = np.random.default_rng(0).integers(-99, 99, (500, 3), np.int16)
    facts = {"name": ["a", "b", "a"], "gain": [2, 3, 4], "offset": 1, "unit": ["mV", "uV", "FS"]}
    facts |= {"x": [0, 9, 250], "y": 5, "shank": [0, 0, 3], "used": [True, False, True]}
    ours = plait.from_numpy(frames, "30000/13", shift=[0, 0.5, 0], **facts).astype("int16")
    theirs = pickle.loads(pickle.dumps(ours.to_spikeinterface()))
    assert theirs.get_channel_gains().tolist() == [2000, 3, 4]
    back = plait.from_spikeinterface(theirs).astype("int16")
    assert (back.channels, back.exact_rate) == (ours.channels, ours.exact_rate)
    assert np.array_equal(back, frames)


def test_their_segments_and_gaps_are_never_filtered_across():
    theirs = si.generate_recording(
        num_channels=3, sampling_frequency=1000, durations=[1, 2], seed=0
    )
    theirs.set_times(np.r_[5000:5500, 7000:8500] / 1000, segment_index=1)
    ours = pickle.loads(pickle.dumps(plait.from_spikeinterface(theirs)))
    segments = [(0, 1000, 0), (1000, 1500, 5000), (1500, 3000, 7000)]
    assert ours.segments == tuple(plait.Segment(*segment) for segment in segments)
    whole = np.concatenate([theirs.get_traces(0), theirs.get_traces(1)])
    assert np.array_equal(ours, whole)
    again = ours.highpass(20).to_spikeinterface()
    for index, (start, stop, first) in enumerate(segments):
        alone = plait.from_numpy(whole[start:stop], 1000).highpass(20)
        assert np.array_equal(again.get_traces(index), alone)
        assert again.get_start_time(index) == first / 1000


def test_their_failure_is_an_exception_and_their_file_is_never_replaced(tmp_path):
    path = tmp_path / "in.dat"
    np.arange(100, dtype=np.int16).tofile(path)
    theirs = spre.scale(si.read_binary(path, 1000, "int16", 2), gain=2)
    ours = plait.from_spikeinterface(theirs)
    with pytest.raises(FileExistsError, match="never replaced"):
        ours.save(path, force=True)

    def fail(*arguments):
        raise OSError("100%s unplugged")

    theirs.get_traces = fail
    with pytest.raises(OSError, match="100%s unplugged"):
        ours.save(tmp_path / "out.dat")
    assert list(tmp_path.iterdir()) == [path]


def test_our_own_input_is_protected_through_their_steps(tmp_path):
    plait.from_numpy(np.ones((999, 2)), 1000).save(tmp_path / "in.dat")
    theirs = plait.open(tmp_path / "in.dat").to_spikeinterface()
    ours = plait.from_spikeinterface(spre.highpass_filter(theirs, 200))
    with pytest.raises(FileExistsError, match="never replaced"):
        ours.save(tmp_path / "in.dat", force=True)
    assert ours.car().to_spikeinterface().is_filtered() and not theirs.is_filtered()


def each_way_in(theirs, folder, formats=("binary", "zarr")):
    """Through their code, as each kind of folder, and through their code again."""
    yield plait.from_spikeinterface(theirs)
    for format in formats:
        saved = theirs.save(folder=folder / f"saved.{format}", format=format, progress_bar=False)
        yield plait.open(folder / f"saved.{format}")
        yield plait.from_spikeinterface(saved)


def make_source(folder, shifts, rate=30000):
    np.random.default_rng(0).integers(-99, 99, (6000, 4), np.int16).tofile(folder / "in.dat")
    source = si.read_binary(folder / "in.dat", rate, "int16", 4)
    source.set_property("inter_sample_shift", shifts)
    return source


@pytest.mark.parametrize("saved_between", [None, "binary", "zarr"])
def test_shifts_that_they_made_up_for_are_not_applied_again(tmp_path, saved_between):
    theirs = spre.phase_shift(make_source(tmp_path, np.arange(4) / 13))
    if saved_between:
        folder = tmp_path / f"first.{saved_between}"
        theirs = theirs.save(folder=folder, format=saved_between, progress_bar=False)
    for ours in each_way_in(spre.highpass_filter(theirs, 300), tmp_path):
        assert [channel.shift for channel in ours.channels] == [0] * 4
        assert ours._description.may_be_shifted and ours.to_spikeinterface().is_filtered()


def test_their_shift_of_ours_is_seen_in_a_pickled_provenance(small, tmp_path):
    theirs = spre.phase_shift(plait.open(small).to_spikeinterface())
    assert theirs.get_property("inter_sample_shift").any()
    for ours in each_way_in(theirs, tmp_path, ["binary"]):
        assert not any(channel.shift for channel in ours.channels)


@pytest.mark.filterwarnings("ignore:The extractor is not serializable")
@pytest.mark.parametrize(
    ("parts", "rate", "step", "factor"),
    [
        (7, 20000, lambda source: spre.decimate(source, 8), 1 / 8),
        (7, 20000, lambda source: spre.resample(source, 1000), 1 / 20),
        (16, 20000, lambda source: source, 1),
        (13, 30000.12, lambda source: source, 1),
        (13, 2500.01, lambda source: source, 1 / 12),
        (12, 2500, lambda source: source, 1),
    ],
)
def test_shifts_are_scaled_with_the_rate(tmp_path, parts, rate, step, factor):
    shifts = np.arange(4) / parts
    for ours in each_way_in(step(make_source(tmp_path, shifts, rate)), tmp_path):
        assert [channel.shift for channel in ours.channels] == pytest.approx(shifts * factor)


@pytest.mark.parametrize("own_reader", [True, False])
def test_a_probes_shifts_are_scaled_though_its_rate_is_not_stated(command, tmp_path, own_reader):
    (tmp_path / "run_g0").mkdir()
    command("synth", "run_g0/run_g0_t0.imec0.ap.bin", "--seconds=0.1")
    theirs = plait.open(tmp_path / "run_g0").to_spikeinterface()
    if own_reader:
        theirs = spikeinterface.extractors.read_spikeglx(tmp_path / "run_g0", stream_id="imec0.ap")
    expected = theirs.get_property("inter_sample_shift") / 12
    for ours in each_way_in(spre.resample(theirs, 2500), tmp_path, ["binary"]):
        assert [channel.shift for channel in ours.channels] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("groups", "shanks"),
    [
        ([0, 0, 0, 0], [2, 0, 2, 0]),  # by probe, which says nothing of shanks
        ([5, 5, 7, 7], [5, 5, 7, 7]),
        (["v1", "ca1", "ca1", "dg"], [0, 1, 1, 2]),
    ],
)
def test_groups_beside_a_probe_follow_one_rule(tmp_path, groups, shanks):
    theirs, probe = make_source(tmp_path, np.zeros(4)), probeinterface.Probe()
    probe.set_contacts([[0, 0], [0, 20], [250, 0], [250, 20]], shank_ids=list("0022"))
    probe.set_device_channel_indices([1, 3, 0, 2])
    theirs.set_probe(probe)
    theirs.set_property("group", groups)
    for ours in each_way_in(theirs, tmp_path):
        assert [(each.shank, each.x) for each in ours.channels] == [
            *zip(shanks, [250, 0, 250, 0], strict=True)
        ]


def test_annotations_survive_their_saving(tmp_path):
    theirs = make_source(tmp_path, np.zeros(4), 30000 / 13)
    theirs.annotate(plait_exact_rate="30000/13", plait_may_be_shifted=True)
    for ours in each_way_in(theirs, tmp_path):
        assert str(ours.exact_rate) == "30000/13" and ours._description.may_be_shifted


def test_a_gap_is_found_among_times_that_jitter(tmp_path):
    theirs = make_source(tmp_path, np.zeros(4), 1000)
    jitter = np.random.default_rng(0).normal(0, 0.3, 6000)
    theirs.set_times((np.r_[0:2500, 2600:6100] + jitter) / 1000)
    for ours in each_way_in(theirs, tmp_path):
        assert [(each.start, each.stop) for each in ours.segments] == [(0, 2500), (2500, 6000)]


@pytest.mark.parametrize("kind", ["si", "zarr"])
@pytest.mark.parametrize("stages", [(), ("notch:50",), ("highpass:300", "whiten")])
def test_ours_in_memory_agrees_with_our_folders(small, tmp_path, kind, stages):
    chain = plait.open(small).apply(*stages).astype("int16")
    chain.save(tmp_path / f"out.{kind}")
    direct, saved = chain.to_spikeinterface(), si.load(tmp_path / f"out.{kind}")
    assert direct.is_filtered() == saved.is_filtered() == bool(stages)
    assert np.array_equal(direct.channel_ids, saved.channel_ids)
    assert np.array_equal(direct.get_channel_locations(), saved.get_channel_locations())
    for key in {*direct.get_property_keys(), *saved.get_property_keys()} - {"location"}:
        assert np.array_equal(direct.get_property(key), saved.get_property(key)), key
    values = saved.get_traces(return_in_uV=True)
    assert np.array_equal(direct.get_traces(return_in_uV=True), values)
    if "whiten" in stages:
        assert values.std() == pytest.approx(1, abs=0.1)
        assert "uV" not in saved.get_property("physical_unit")


def test_their_names_give_kinds(tmp_path):
    theirs = make_source(tmp_path, np.zeros(4)).rename_channels(["Fp1", "ECG1", "Cz", "STI 014"])
    for ours in each_way_in(theirs, tmp_path):
        assert [each.kind for each in ours.channels] == ["signal", "aux", "signal", "digital"]
