"""Events from Python."""

import pickle

import numpy as np
import pytest

import plait


@pytest.fixture
def pulsed():
    frames = np.zeros((1000, 2), np.int16)
    frames[101:201, 1] = frames[502:512, 1] = 64
    return plait.from_numpy(frames, 1000)


def test_lines_are_on_the_frames_after_the_stages(pulsed, tmp_path):
    assert pulsed.events("1,bit=6").tolist() == [
        (101, 0.101, "1.6", 1, 0.1, ""),
        (502, 0.502, "1.6", 1, 0.01, ""),
    ]
    slower = pulsed.decimate(5)
    found = slower.events("1,bit=6")
    assert found["sample"].tolist() == [20, 100]
    assert found["seconds"] == pytest.approx([0.101, 0.502], abs=1e-12)
    assert slower.save_events(tmp_path / "e.npy", "1,bit=6") == 2
    np.testing.assert_array_equal(np.load(tmp_path / "e.npy"), found)
    assert np.flatnonzero(slower.subtract([1], found)[:, 0]).tolist() == [20, 100]
    with pytest.raises(ValueError, match="no sync line"):
        pulsed.events("sync")


@pytest.mark.filterwarnings("ignore:a .npy file cannot hold")
def test_given_events_are_saved_and_read_back(pulsed, tmp_path):
    texts = ["=1+1", "'=x", 'a,"b"\r\n-c;\'+d', " é "]
    noted = pulsed.with_events({"sample": [9, 5, 5, 999], "text": texts, "line": "notes"})
    noted = pickle.loads(pickle.dumps(noted))
    assert noted.stored_events()["text"].tolist() == [texts[i] for i in (1, 2, 0, 3)]
    noted.save(tmp_path / "out.npy")
    saved = plait.open(tmp_path / "out.npy")
    np.testing.assert_array_equal(saved.events(), noted.stored_events())
    with pytest.raises(FileExistsError):
        saved.with_events(None).save(tmp_path / "out.npy", force=True)
    saved.with_events(None).save(tmp_path / "bare.npy")
    assert not (tmp_path / "bare.npy.events.csv").exists()


@pytest.mark.parametrize(
    "contents",
    [
        "20\n300\n",
        "0.020000\n0.300000\n",
        "onset\tduration\ttrial_type\n0.02\tn/a\tgo\n0.3\t0.1\tstop\n",
        "sample,seconds\n600,0.02\n9000,0.3\n",
        np.array([[20], [300]], np.uint64),
        np.array([0.02, 0.3]),
        np.array([(300, 1), (20, 2)], [("sample", ">i4"), ("channel", "i1")]),
    ],
)
def test_files_of_other_tools_are_read(pulsed, tmp_path, contents):
    path = tmp_path / ("e.txt" if isinstance(contents, str) else "e.npy")
    path.write_text(contents) if isinstance(contents, str) else np.save(path, contents)
    assert pulsed.with_events(path).stored_events()["sample"].tolist() == [20, 300]


def test_a_save_writes_events_from_the_same_read(tmp_path):
    frames = np.zeros((400, 1), np.float32)
    frames[[100, 260]] = 9
    slow = plait.from_numpy(frames, 100).decimate(4)
    slow.save(tmp_path / "slow.dat", events=tmp_path / "e.npy", lines=["0,level=5"])
    events = np.load(tmp_path / "e.npy")
    assert events["sample"].tolist() == [25, 65] and events["seconds"].tolist() == [1, 2.6]
