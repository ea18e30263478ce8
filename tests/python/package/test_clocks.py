"""Clocks from Python."""

import pickle

import numpy as np
import pytest

import plait

pytestmark = pytest.mark.filterwarnings("ignore::plait.PlaitWarning")


@pytest.fixture
def session(tmp_path):
    truth = plait.synthesize_session(tmp_path / "s_g0", 4, 12)
    return truth, *(plait.open(tmp_path / "s_g0", stream=name) for name in ("imec0.ap", "nidq"))


def test_times_and_events_follow_the_clock(session, tmp_path):
    truth, probe, card = session
    expected = np.array(truth["stimuli"]) - truth["streams"]["imec0.ap"]["files"][0]["start"]
    alignment = plait.align(card, probe)
    assert alignment.drift_ppm == pytest.approx(-40, abs=2)
    stimuli = card.events("XD0,bit=0")
    assert alignment.map(stimuli["seconds"]) == pytest.approx(expected, abs=2 / 30000)

    aligned = card.with_events(stimuli).on_clock(alignment)
    assert (aligned.segments, aligned.rate) == (probe.segments, probe.rate)
    aligned.save(tmp_path / "out.zarr")
    aligned.save_events(tmp_path / "out.txt", "XD0,bit=0")
    assert np.loadtxt(tmp_path / "out.txt") == pytest.approx(expected, abs=2 / 30000)
    rises = np.flatnonzero(np.diff(aligned[:, 2].astype(int) & 1) > 0) + 1
    for found in (aligned.events("XD0,bit=0"), plait.open(tmp_path / "out.zarr").stored_events()):
        assert found["seconds"] == pytest.approx(expected, abs=2 / 30000)
        assert abs(found["sample"] - rises).max() <= 1
    assert np.array_equal(pickle.loads(pickle.dumps(aligned))[9000:9100], aligned[:9100][9000:])


def test_the_other_recording_is_never_replaced(session, tmp_path):
    _, probe, card = session
    probe.save(tmp_path / "probe.ap.bin")
    with pytest.raises(FileExistsError, match="input"):
        card.on_clock(plait.open(tmp_path / "probe.ap.bin")).save(
            tmp_path / "probe.ap.bin", force=True
        )


def test_an_alignment_belongs_to_its_recording(session):
    _, probe, card = session
    edges = np.arange(1.0, 9)
    assert plait.align(edges, edges + 0.1).offset == pytest.approx(0.1)
    for alignment in (plait.align(probe, card), plait.align(edges, edges)):
        with pytest.raises(ValueError, match="not made from this recording"):
            card.on_clock(alignment)
    with pytest.raises(TypeError, match="two recordings"):
        plait.align(probe, edges)
