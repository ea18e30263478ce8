"""NWB as an output, opened in pynwb, nwbinspector and SpikeInterface."""

import json
import resource

import numpy as np
import pynwb
import pytest
from nwbinspector import Importance, inspect_nwbfile
from spikeinterface.core import NumpyRecording
from spikeinterface.extractors import read_nwb_recording

import plait as package

pytestmark = pytest.mark.filterwarnings("ignore::plait.PlaitWarning", "ignore:.*timezone")

SESSION = {
    "session_description": "Secret maze",
    "session_start_time": "2024-05-31T14:30:00+02:00",
    "experimenter": "Secret, Name",
    "location": "CA1",
    "subject": {"subject_id": "Secret-7", "species": "Mus musculus", "sex": "F", "age": "P90D"},
}


def check_standard(path):
    assert pynwb.validate(path=str(path)) == []
    assert list(inspect_nwbfile(path, importance_threshold=Importance.CRITICAL)) == []


def check_values(path, given):
    """Those of Plait are equal, and SpikeInterface has the electrodes' microvolts."""
    back = package.open(path)
    assert np.array_equal(back, given)
    assert (back.channels, back.segments) == (given.channels, given.segments)
    assert back.exact_rate == given.exact_rate
    theirs = read_nwb_recording(path)
    names = [each.name for each in given.channels]
    picks = [names.index(name) for name in theirs.channel_ids]
    assert np.allclose(theirs.get_traces(return_in_uV=True), given[:, picks], atol=1e-3)
    package.verify(path)
    return theirs, picks


def test_a_probe_opens_everywhere(tmp_path):
    package.synthesize(130, 0.7).save(tmp_path / "in.ap.bin")
    given = package.open(tmp_path / "in.ap.bin")
    given.save(tmp_path / "a.nwb")
    check_standard(tmp_path / "a.nwb")
    theirs, picks = check_values(tmp_path / "a.nwb", given)
    assert picks == list(range(130))
    assert theirs.sampling_frequency == given.rate
    assert theirs.get_channel_locations().tolist() == [[c.x, c.y] for c in given.channels[:130]]
    with pynwb.NWBHDF5IO(tmp_path / "a.nwb") as io:
        assert np.array_equal(io.read().acquisition["channel130_SY0"].data, given[:, 130])
    given.with_options(threads=1, chunk=1000).save(tmp_path / "b.nwb")
    assert (tmp_path / "a.nwb").read_bytes() == (tmp_path / "b.nwb").read_bytes()


@pytest.mark.parametrize(
    ("dtype", "offset"), [("uint16", -100), ("int16", [1, 2, 3]), ("float64", 0), ("int8", 0)]
)
def test_any_type_and_scale_keeps_its_microvolts(tmp_path, dtype, offset):
    stored = np.random.default_rng(0).integers(0, 100, (500, 3)).astype(dtype)
    facts = {"name": ["A", "ECG/1", "B"], "gain": [0.5, 2, 0.25], "offset": offset, "unit": "uV"}
    given = package.from_numpy(stored, 1000, **facts)
    given.save(tmp_path / "a.nwb")
    check_standard(tmp_path / "a.nwb")
    assert np.array_equal(package.open(tmp_path / "a.nwb"), given)
    with pynwb.NWBHDF5IO(tmp_path / "a.nwb") as io:
        series = io.read().acquisition
        assert np.allclose(series["ElectricalSeries"].get_data_in_units() * 1e6, given[:, [0, 2]])
        assert np.allclose(series["channel1_ECG_1"].get_data_in_units() * 1e6, given[:, 1])


def test_gaps_and_events_keep_their_times(tmp_path):
    parts = [np.full((frames, 2), frames, np.int16) for frames in (300, 200)]
    theirs = NumpyRecording(parts, 1000, t_starts=[2, 10], channel_ids=["A", "Trigger"])
    events = {"seconds": [0.1, 8.05], "duration": [0, 0.1], "value": [7, 0], "text": ["", "é"]}
    given = package.from_spikeinterface(theirs).with_events(events)
    given.save(tmp_path / "a.nwb")
    check_standard(tmp_path / "a.nwb")
    with pynwb.NWBHDF5IO(tmp_path / "a.nwb") as io:
        file = io.read()
        for series in file.acquisition.values():
            assert np.allclose(series.timestamps, np.r_[2000:2300, 10000:10200] / 1000)
        table = file.intervals["events"].to_dataframe()
    assert np.allclose(
        table[["start_time", "stop_time", "value"]], [[2.1, 2.1, 7], [10.05, 10.15, 0]]
    )
    back = package.open(tmp_path / "a.nwb")
    assert back.segments == given.segments
    assert back.stored_events()[["sample", "text"]].tolist() == [(100, ""), (350, "é")]


def test_the_sessions_facts_go_only_into_the_file(plait):
    words = plait.save(np.ones((100, 2), np.int16), more=",unit=uV")
    (plait.folder / "Secret.json").write_text(json.dumps(SESSION))
    done = plait("run", *words, "a.nwb", "--metadata=Secret.json", "--json")
    check_standard(plait.folder / "a.nwb")
    with pynwb.NWBHDF5IO(plait.folder / "a.nwb") as io:
        file = io.read()
        assert file.session_start_time.isoformat() == SESSION["session_start_time"]
        assert (file.subject.subject_id, file.experimenter) == ("Secret-7", ("Secret, Name",))
    assert (
        "Secret" not in done.stdout + done.stderr + (plait.folder / "a.nwb.plait.json").read_text()
    )
    plait("replay", "a.nwb", "again.nwb")
    assert "only for an .nwb" in plait.refuses("run", *words, "b.npy", "--metadata=Secret.json")
    for wrong in ({"session_start_time": "Secret"}, {"subject": {"name": "Secret"}}, {"lab": 1}):
        (plait.folder / "wrong.json").write_text(json.dumps(wrong))
        assert "Secret" not in plait.refuses("run", *words, "b.nwb", "--metadata=wrong.json")


def test_the_start_is_the_recorders_or_is_marked_unknown(plait):
    package.synthesize(4, 0.01).save(plait.folder / "made.ap.bin")
    (plait.folder / "made.ap.bin.plait.json").unlink()
    meta = plait.folder / "made.ap.meta"
    lines = [line for line in meta.read_text().splitlines() if "fileCreateTime" not in line]
    for name, line, start in [
        ("a", "", "1970-01-01T00"),
        ("b", "fileCreateTime=2021-03-04T05:06:07", "2021-03-04T05"),
    ]:
        meta.write_text("\n".join([*lines, line]))
        warnings = plait("run", "made.ap.bin", f"{name}.nwb").stderr
        assert ("unknown start" in warnings) == (not line)
        check_standard(plait.folder / f"{name}.nwb")
        with pynwb.NWBHDF5IO(plait.folder / f"{name}.nwb") as io:
            assert io.read().session_start_time.isoformat().startswith(start)


@pytest.mark.parametrize("limit", [2_000, 20_000, 300_000])
def test_a_file_that_cannot_grow_fails_cleanly(plait, limit):
    words = plait.save(np.random.default_rng(0).integers(-900, 900, (100_000, 4), np.int16))
    before = set(plait.folder.iterdir())
    done = plait(
        "run",
        *words,
        "a.nwb",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert done.stderr.splitlines()[-1] == "plait: cannot write 'a.nwb': File too large"
    assert set(plait.folder.iterdir()) == before
