"""What channels are: by their names, and as the user says."""

import pickle

import numpy as np
import pytest
import spikeinterface.core as si

import plait

FRAMES = np.random.default_rng(0).integers(-900, 900, (500, 5), np.int16)


def test_corrections_reach_other_processes_and_replays(tmp_path):
    FRAMES.tofile(tmp_path / "in.dat")
    recording = plait.open(
        tmp_path / "in.dat",
        raw={"channels": 5, "rate": 100, "dtype": "int16", "gain": 0.5},
        unit={"mV": range(4)},
        kind={"aux": 3, "digital": [4], "signal": []},
        bad=[2],
    ).car()
    assert [each.unit for each in recording.channels] == ["uV", "uV", "uV", "mV", ""]
    assert [each.used for each in recording.channels] == [True, True, False, True, True]
    half = 250.0 * (FRAMES[:, 0] - FRAMES[:, 1])
    expected = np.c_[half, -half, FRAMES[:, 3] / 2, FRAMES[:, 4]]
    np.testing.assert_allclose(recording[:][:, [0, 1, 3, 4]], expected, atol=0.05)
    assert np.array_equal(pickle.loads(pickle.dumps(recording))[:], recording[:])
    assert np.array_equal(recording.to_dask(frames=200).compute(), recording[:])
    recording.save(tmp_path / "out.dat", dtype="float32")
    assert plait.replay(tmp_path / "out.dat", tmp_path / "again.dat").identical


def test_the_names_of_an_array_give_its_kinds():
    names = ["Cz", "Pz", "ECG1", "EOG(L)", "STI 014"]
    kinds = [each.kind for each in plait.from_numpy(FRAMES, 100, name=names).channels]
    assert kinds == ["signal", "signal", "aux", "aux", "digital"]
    given = plait.from_numpy(FRAMES, 100, name=names, kind="signal")
    assert {each.kind for each in given.channels} == {"signal"}


@pytest.mark.filterwarnings("ignore:The extractor is not serializable")
@pytest.mark.parametrize("as_ids", [True, False])
def test_so_do_those_of_spikeinterface(tmp_path, as_ids):
    names = ["Cz", "Pz", "ECG1", "EOG(L)", "STI 014"]
    theirs = si.NumpyRecording(FRAMES, 100, channel_ids=names if as_ids else None)
    if not as_ids:
        theirs.set_property("channel_name", names)
    theirs.save(folder=tmp_path / "saved", progress_bar=False)
    for ours in (plait.from_spikeinterface(theirs), plait.open(tmp_path / "saved")):
        assert [each.kind for each in ours.channels] == ["signal"] * 2 + ["aux"] * 2 + ["digital"]


def test_a_masked_array_is_refused():
    with pytest.raises(TypeError, match="cannot hold a mask"):
        plait.from_numpy(np.ma.masked_greater(FRAMES, 800), 100)
