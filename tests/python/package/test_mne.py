"""Recordings to and from MNE."""

import pickle

import mne
import numpy as np
import pytest

import plait

NAMES = ["Fp1", "Fp2", "Cz", "O1", "T7", "eye", "STI 014"]


@pytest.fixture
def raw():
    values = np.random.default_rng(0).normal(0, 2e-5, (7, 2000))
    values[6] = np.where(np.arange(2000) // 10 == 30, 5, 0)
    info = mne.create_info(NAMES, 250.5, ["eeg"] * 5 + ["eog", "stim"])
    raw = mne.io.RawArray(values, info, first_samp=123, verbose="error")
    raw.set_montage("biosemi64").info["bads"] = ["T7"]
    return raw.set_annotations(mne.Annotations([1.001, 3], [0, 0.5], ["go", "BAD_blink"]))


def test_from_mne_has_kinds_bad_channels_positions_and_annotations(raw):
    recording = plait.from_mne(raw)
    channels = recording.channels
    assert [each.kind for each in channels] == ["signal"] * 5 + ["aux", "digital"]
    assert [each.name for each in channels if not each.used] == ["T7"]
    assert channels[0].x < 0 < channels[1].x and channels[3].y < channels[2].y < channels[0].y
    assert np.allclose(recording[:, :6], raw.get_data()[:6].T * 1e6)
    events = recording.stored_events()
    assert np.allclose([events["seconds"], events["duration"]], [[1.001, 3], [0, 0.5]])


def test_there_and_back_is_mnes_own_reference(raw):
    back = plait.from_mne(raw).car().to_mne()
    assert not back.preload
    wanted = raw.copy().set_eeg_reference(verbose="error")
    good = [0, 1, 2, 3, 5, 6]
    assert np.allclose(back.get_data(good), wanted.get_data(good), rtol=0, atol=1e-10)
    assert back.get_channel_types() == raw.get_channel_types()
    assert (back.info["bads"], back.info["sfreq"]) == (["T7"], 250.5)
    assert back.get_montage() == raw.get_montage()
    assert np.allclose(back.annotations.onset, [1.001, 3])
    assert list(back.annotations.description) == ["go", "BAD_blink"]
    part = pickle.loads(pickle.dumps(back.copy().pick(["Cz"]).crop(1, 2)))
    assert np.array_equal(part.get_data(), back.get_data("Cz", 250, 502))


@pytest.mark.filterwarnings("ignore::plait.PlaitWarning")
def test_positions_survive_a_file(raw, tmp_path):
    plait.from_mne(raw).save(tmp_path / "a.nwb")
    back = plait.open(tmp_path / "a.nwb").to_mne()
    assert back.get_channel_types()[:5] == ["eeg"] * 5
    for ours, theirs in zip(back.info["chs"][:5], raw.info["chs"], strict=False):
        assert np.linalg.norm(ours["loc"][:3] - theirs["loc"][:3]) < 0.005


def test_joins_are_boundaries_both_ways(raw):
    joined = mne.concatenate_raws([raw, raw.copy()], verbose="error")
    recording = plait.from_mne(joined)
    assert [each.start for each in recording.segments] == [0, 2000]
    assert list(recording.to_mne().annotations.description).count("EDGE boundary") == 1
    assert "EDGE boundary" in recording.with_events(None).to_mne().annotations.description


@pytest.mark.parametrize("name", ["edf/mne/test.bdf", "brainvision/test.vhdr"])
def test_to_mne_is_what_mne_reads(data, name):
    ours, theirs = plait.open(data / name).to_mne(), mne.io.read_raw(data / name, verbose="error")
    picks = mne.pick_types(ours.info, eeg=True, stim=True)
    assert ours.ch_names == theirs.ch_names
    assert np.allclose(ours.get_data(picks), theirs.get_data(picks), rtol=1e-6, atol=1e-12)
    assert list(ours.annotations.description) == list(theirs.annotations.description)
