"""SpikeInterface, both ways."""

import json
import pickle
import shutil

import numpy as np
import pytest
import spikeinterface.core as si
import spikeinterface.extractors
import spikeinterface.preprocessing
from test_openephys import complete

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
    theirs = spikeinterface.preprocessing.scale(si.read_binary(path, 1000, "int16", 2), gain=2)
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
    ours = plait.from_spikeinterface(spikeinterface.preprocessing.highpass_filter(theirs, 200))
    with pytest.raises(FileExistsError, match="never replaced"):
        ours.save(tmp_path / "in.dat", force=True)
    assert ours.car().to_spikeinterface().is_filtered() and not theirs.is_filtered()
