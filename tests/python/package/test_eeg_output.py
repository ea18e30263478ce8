"""EDF+, BDF+ and BrainVision as outputs, opened in MNE and EDFlib."""

import mne
import numpy as np
import pyedflib
import pytest

import plait as package

EXTENSIONS = ["edf", "bdf", "vhdr"]
pytestmark = pytest.mark.filterwarnings("ignore::plait.PlaitWarning")


def read(path):
    return mne.io.read_raw(path, preload=True, verbose="error")


def make(frames=2000, rate=250, dtype="float32"):
    """Microvolts with offsets, a heart lead, and a trigger with a code beyond int16."""
    values = np.random.default_rng(0).normal(0, 20, (frames, 4)) * [1, 0.05, 30, 0]
    values += [0, 9000, -300, 0]
    values[100:105, 3], values[700:720, 3] = 7, 40000
    names, units = ["Fp1", "a,b", "ECG", "STI 014"], ["uV", "uV", "uV", ""]
    return package.from_numpy(values.astype(dtype), rate, name=names, unit=units)


def check_values(got, wanted):
    assert np.all((got - wanted).std(0) < 0.01 * wanted.std(0))
    assert np.all(np.abs(got - wanted).max(0) < 0.03 * wanted.std(0))


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
def test_mne_gets_the_values_and_triggers_of_any_type(tmp_path, extension, dtype):
    given, path = make(dtype=dtype), tmp_path / f"a.{extension}"
    given.save(path)
    raw = read(path)
    assert (raw.info["sfreq"], raw.n_times, raw.ch_names[:3]) == (250, 2000, ["Fp1", "a,b", "ECG"])
    check_values(raw.get_data()[:3].T * 1e6, np.asarray(given)[:, :3])
    assert raw.get_channel_types()[3] == "stim"
    assert mne.find_events(raw, verbose="error").tolist() == [[100, 0, 7], [700, 0, 40000]]
    package.verify(path)
    assert [each.name for each in package.open(path).channels][3] == "STI 014"


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("stages", [[], ["--preset=eeg"]])
@pytest.mark.parametrize("name", ["edf/mne/test.bdf", "edf/mne/test.edf", "brainvision/test.vhdr"])
def test_public_files_go_back_to_mne(plait, data, name, stages, extension):
    output = f"a.{extension}"
    plait("run", data / name, output, *stages)
    plait("run", data / name, "wanted.npy", "--dtype=float64", *stages)
    raw, original = read(plait.folder / output), read(data / name)
    wanted = np.load(plait.folder / "wanted.npy")
    channels = package.open(plait.folder / "wanted.npy").channels
    picks = [i for i, each in enumerate(channels) if each.unit == "uV" and wanted[:, i].std() > 0.1]
    assert (raw.info["sfreq"], raw.n_times) == (original.info["sfreq"], original.n_times)
    check_values(raw.get_data(picks).T * 1e6, wanted[:, picks])
    assert np.allclose(raw.annotations.onset, original.annotations.onset, atol=1 / 512)
    if name.endswith(".bdf"):
        codes = (each.get_data("stim").astype(int) & 0xFFFF for each in (raw, original))
        assert np.array_equal(*codes)
    plait("verify", output)
    plait("replay", output, f"again.{extension}")
    samples = "eeg" if extension == "vhdr" else extension
    assert (plait.folder / f"a.{samples}").read_bytes() == (
        plait.folder / f"again.{samples}"
    ).read_bytes()


@pytest.mark.parametrize("name", ["test.bdf", "test.edf"])
def test_a_copy_has_the_same_values_and_nothing_of_the_patient(plait, data, name):
    plait("run", data / "edf/mne" / name, name)
    copy, original = read(plait.folder / name), read(data / "edf/mne" / name)
    assert np.allclose(copy.get_data("eeg"), original.get_data("eeg"), rtol=0, atol=1e-12)
    header = (plait.folder / name).read_bytes()[8:184].split()
    assert header == b"X X X X Startdate X X X Plait 01.01.8500.00.00".split()
    with pyedflib.EdfReader(str(plait.folder / name)) as strict:
        assert np.allclose(strict.readSignal(0), original.get_data(0)[0] * 1e6)


@pytest.mark.parametrize(
    ("rate", "frames", "padding"),
    [(1000, 1009, 0), (256, 1001, 3), (2048, 1000, 24), (1000 / 3, 1000, 0), (600.615, 1500, None)],
)
def test_rate_and_length_survive_whole_records(tmp_path, rate, frames, padding):
    given, path = make(frames, rate), tmp_path / "a.edf"
    given.save(path)
    raw = read(path)
    assert raw.info["sfreq"] == pytest.approx(rate, rel=1e-7 if padding is None else 1e-14)
    assert padding is None or raw.n_times == frames + padding
    marked = sum(note["duration"] for note in raw.annotations if "BAD" in note["description"])
    assert round(marked * rate) == raw.n_times - frames
    pyedflib.EdfReader(str(path)).close()
    (tmp_path / "a.edf.plait.json").unlink()
    back = package.open(path)
    check_values(np.asarray(back), np.asarray(given))
    assert len(back.stored_events()) == 0


def test_a_peak_outside_the_sampled_windows_is_not_clipped(tmp_path):
    values = np.random.default_rng(0).normal(0, 10, (1_500_000, 2)).astype(np.float32)
    values[23_456::400_001, 0] = 4000
    assert package.from_numpy(values, 1000, unit="uV").save(tmp_path / "a.edf").clipped == 0
    check_values(np.asarray(package.open(tmp_path / "a.edf")), values)
    values = np.tile(values[:1000, 0], 6000)
    values[5] = 2e5
    with pytest.raises(ValueError, match=r"write a \.bdf"):
        package.from_numpy(values, 1000, unit="uV").save(tmp_path / "b.edf")


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_annotations_reach_mne(tmp_path, extension):
    texts, path = ["Stimulus/S  1", "BAD_blink", "é, and\nmore"], tmp_path / f"a.{extension}"
    events = {"seconds": [0.5, 1, 7.9], "duration": [0, 0.2, 0], "text": texts}
    make().with_events(events).save(path)
    notes = read(path).annotations
    assert np.allclose([notes.onset, notes.duration], [events["seconds"], events["duration"]])
    assert notes.description[0] == texts[0]
    assert notes.description[1].lower().startswith("bad")
    assert notes.description[2].endswith("é, and more")
    assert not list(tmp_path.glob("*.csv"))


def make_paused():
    from spikeinterface.core import NumpyRecording

    parts = [np.asarray(make(frames))[:, :2] for frames in (1001, 803)]
    given = package.from_spikeinterface(NumpyRecording(parts, 256, t_starts=[0, 100]))
    return given.with_events({"seconds": [101], "text": ["late"]}), np.concatenate(parts)


def list_notes(raw):
    rate = raw.info["sfreq"]
    return sorted(
        (round(note["onset"] * rate), round(note["duration"] * rate), note["description"])
        for note in raw.annotations
    )


def test_gaps_keep_their_length_in_brainvision(tmp_path):
    (given, values), path = make_paused(), tmp_path / "a.vhdr"
    given.save(path)
    package.verify(path)
    next(tmp_path.glob("*.plait.json")).unlink()
    back = package.open(path)
    assert back.segments == given.segments
    check_values(np.asarray(back), values)
    assert back.stored_events()["sample"][-1] == 1001 + 256


@pytest.mark.parametrize("extension", ["edf", "bdf"])
def test_a_gap_is_filled_and_marked_so_that_annotations_keep_their_samples(plait, extension):
    given, values = make_paused()
    first, second, third = (plait.folder / f"{name}.{extension}" for name in "abc")
    given.save(first)
    plait("run", first, second)
    plait("replay", second, third)
    wanted = [(1001, 25600 - 1001, "BAD_acq_skip"), (25600 + 256, 0, "late")]
    for path in first, second, third:
        package.verify(path)
        raw = read(path)
        assert list_notes(raw) == [*wanted, (25600 + 803, 1, "BAD_ACQ_SKIP")]
        recorded = np.delete(raw.get_data().T[:-1], np.s_[1001:25600], 0)
        check_values(recorded / raw._raw_extras[0]["units"], values)
        pyedflib.EdfReader(str(path)).close()
    given.save(plait.folder / "a.npy", max_gap=100)
    for path in first, plait.folder / "a.npy":
        notes = list_notes(package.open(path).to_mne())
        assert [note for note in notes if "boundary" not in note[2]] == wanted


def test_brainvision_marks_an_earlier_fill_once(plait):
    make_paused()[0].save(plait.folder / "a.npy", max_gap=100)
    for given, output in ("a.npy", "b.vhdr"), ("b.vhdr", "c.vhdr"):
        plait("run", given, output)
        notes = [note for note in list_notes(read(plait.folder / output)) if "Bad" in note[2]]
        assert notes == [(1001, 25600 - 1001, "Bad Interval/BAD_acq_skip")]


def test_a_closed_gap_is_a_boundary(tmp_path):
    given, path = make_paused()[0], tmp_path / "a.edf"
    given.save(path, close_gaps=True)
    wanted = [(1001, 0, "BAD boundary"), (1001, 0, "EDGE boundary"), (1001 + 256, 0, "late")]
    assert list_notes(read(path)) == wanted
    assert list_notes(package.open(path).to_mne()) == wanted


@pytest.mark.parametrize("archive", ["a.zarr", "a.cbin"])
def test_biosemis_triggers_survive_an_archive(plait, data, archive):
    original = data / "edf/mne/test.bdf"
    plait("run", original, archive)
    wanted = read(original).get_data("stim").astype(int)
    assert np.array_equal(package.open(plait.folder / archive).to_mne().get_data("stim"), wanted)
    for output in "b.edf", "b.vhdr":
        plait("run", archive, output)
        assert np.array_equal(read(plait.folder / output).get_data("stim"), wanted & 0xFFFF)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_pipe_is_written(plait, extension):
    frames = np.random.default_rng(0).integers(-900, 900, (1001, 3), np.int16)
    path, raw = plait.save(frames, 256, ",gain=0.1,unit=uV")
    with path.open("rb") as file:
        plait("run", "-", f"a.{extension}", raw, stdin=file)
    assert np.allclose(
        read(plait.folder / f"a.{extension}").get_data().T[:1001], frames * 1e-7, atol=1e-12
    )
    plait("verify", f"a.{extension}")


def test_force_replaces_only_brainvisions_own_files(plait):
    words = plait.save(np.ones((100, 2), np.int16), 500)
    plait("run", *words, "a.vhdr")
    assert "exists" in plait.refuses("run", *words, "a.vhdr")
    plait("run", *words, "a.vhdr", "--force")
    with (plait.folder / "a.vmrk").open("a") as file:
        file.write("Mk2=Comment,added,5,1,0\n")
    assert "'.vmrk' has changed" in plait.refuses("verify", "a.vhdr")
    for other in ("b.eeg", "c.vmrk"):
        (plait.folder / other).write_text("another program's")
        assert "in the way" in plait.refuses("run", *words, f"{other[0]}.vhdr", "--force")


def test_a_type_that_the_format_lacks_is_refused(plait):
    words = plait.save(np.ones((100, 2), np.int16), 500, ",offset=3")
    assert "holds int16" in plait.refuses("run", *words, "a.edf", "--dtype=float32")
    assert "offsets" in plait.refuses("run", *words, "a.vhdr", "--dtype=int16")


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_mne_opens_channels_of_the_same_name(tmp_path, extension):
    values = np.asarray(make())[:, :3]
    package.from_numpy(values, 250, name="Cz", unit="uV").save(tmp_path / f"a.{extension}")
    check_values(read(tmp_path / f"a.{extension}").get_data().T * 1e6, values)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_biosemis_flags_are_no_part_of_its_codes(plait, data, extension):
    given = data / "edf/mne/test_bdf_stim_channel.bdf"
    plait("run", given, f"a.{extension}", "--preset=eeg")
    ours, theirs = (
        mne.find_events(read(path), verbose="error")
        for path in (plait.folder / f"a.{extension}", given)
    )
    assert len(theirs) > 0 and np.array_equal(ours, theirs)
