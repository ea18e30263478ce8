"""Mixing by a matrix and bipolar montages, against NumPy and MNE in float64."""

import numpy as np
import pytest

import plait

NAMES = ["A-REF", "B-REF", "C-REF", "ECG", "Status"]


@pytest.fixture(scope="module")
def frames():
    values = np.random.default_rng(0).normal(0, 50, (700, 5)).astype(np.float32)
    values[:, 4] = np.arange(700) // 100
    return values


@pytest.fixture(scope="module")
def leads(frames):
    kinds = ["signal", "signal", "signal", "aux", "digital"]
    return plait.from_numpy(
        frames, 250, name=NAMES, kind=kinds, unit="uV", x=0, y=[0, 20, 60, 0, 0]
    )


def names(recording):
    return [channel.name for channel in recording.channels]


@pytest.mark.parametrize("outputs", [1, 3, 40])
def test_a_row_for_each_output(leads, frames, outputs):
    weights = np.random.default_rng(1).normal(size=(outputs, 3))
    mixed = leads.mix(weights)
    assert names(mixed) == [f"mix{i}" for i in range(outputs)] + ["ECG", "Status"]
    assert {channel.unit for channel in mixed.channels[:-1]} == {"uV"}
    np.testing.assert_allclose(mixed[:][:, :-2], frames[:, :3] @ weights.T, atol=1e-4)
    np.testing.assert_array_equal(mixed[:][:, -2:], frames[:, 3:])


def test_same_outputs_keep_their_names_and_places(leads, frames):
    mixed = leads.mix([[1, -1], [0, 2]], channels=["C-REF", "A-REF"], outputs="same")
    expected = frames.copy()
    expected[:, 2], expected[:, 0] = frames[:, 2] - frames[:, 0], 2 * frames[:, 0]
    assert names(mixed) == NAMES and mixed.channels[2].y == 60
    np.testing.assert_array_equal(mixed[:], expected)


def test_pairs_of_names_with_hyphens(leads, frames):
    montage = leads.bipolar(["A-REF-B-REF", "A-REF-C-REF"])
    assert names(montage) == ["A-REF-B-REF", "A-REF-C-REF", "ECG", "Status"]
    assert [channel.y for channel in montage.channels[:2]] == [10, 30]
    np.testing.assert_array_equal(montage[:][:, :2], frames[:, :1] - frames[:, 1:3])


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        (lambda leads: leads.mix(np.ones((3, 2))), "a column for each of the 3 signal channels"),
        (lambda leads: leads.mix([1, 1, 1], names="a,b"), "a name for each"),
        (lambda leads: leads.mix([1, 1], channels="0,Status"), "'Status' is digital"),
        (lambda leads: leads.mix([1, 1], channels="0,0"), "listed twice"),
        (lambda leads: leads.mix([1, 1, 1], outputs="same"), "square matrix"),
        (lambda leads: leads.bipolar("A-B"), "not the names of two channels"),
    ],
)
def test_refusals(leads, stage, message):
    with pytest.raises(ValueError, match=message):
        stage(leads)[:]


def test_units_must_agree(frames):
    with pytest.raises(ValueError, match="cannot be added"):
        plait.from_numpy(frames[:, :2], 250, unit=["uV", "g"]).mix([1, 1])[:]


def test_a_public_file_as_mne_has_it(command, data):
    mne = pytest.importorskip("mne")
    path = data / "edf/mne/test_bdf_stim_channel.bdf"
    command("run", path, "montage.npy", "bipolar:C3-Cz,C4-Cz")
    command("replay", "montage.npy", "again.npy")
    raw = mne.io.read_raw_bdf(path, preload=True, verbose="error")
    raw = mne.set_bipolar_reference(raw, ["C3", "C4"], ["Cz", "Cz"], verbose="error")
    found = plait.open(command.folder / "again.npy")
    assert names(found) == ["C3-Cz", "C4-Cz", "Status"]
    expected = raw.get_data(["C3-Cz", "C4-Cz"], units="uV").T
    np.testing.assert_allclose(found[:][:, :2], expected, atol=0.01)
    np.testing.assert_array_equal(found.events(), plait.open(path).events())
