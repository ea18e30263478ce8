"""The made-up session agrees with its truth.json, as neo reads it."""

import json

import numpy as np
from neo.rawio import SpikeGLXRawIO


def test_files_agree_with_the_truth(plait):
    truth = plait.json("synth", "demo_g0", "--session", "--channels", 8, "--seconds", 5)
    folder = plait.folder / "demo_g0"
    assert truth == json.loads((folder / "truth.json").read_text())
    reader = SpikeGLXRawIO(dirname=folder)
    reader.parse_header()
    assert reader.segment_count(0) == 3
    assert set(truth["streams"]) <= set(reader.header["signal_streams"]["name"])
    stimuli = np.array([-1, *truth["stimuli"]])
    for name, stream in truth["streams"].items():
        for file in stream["files"]:
            frames = np.fromfile(folder / file["path"], np.int16).reshape(file["samples"], -1)
            numbers = file["first_sample"] + np.arange(len(frames))
            times = stream["start"] + numbers / stream["true_rate"] + 1e-10
            since = times - stimuli[np.searchsorted(stimuli, times) - 1]
            sync = frames[:, -1] >> (3 if name == "nidq" else 6) & 1
            assert np.array_equal(sync, times % 1 < 0.5)
            if name == "nidq":
                assert np.array_equal(frames[:, -1] & 1, since < truth["stimulus_length"])
            else:
                large = abs(frames[:, :-1].mean(axis=1)) > 130
                assert np.array_equal(large, since < truth["artefact_length"])


def test_a_folder_is_never_replaced(plait):
    (plait.folder / "mine").mkdir()
    assert "needs a new folder" in plait.refuses("synth", "mine", "--session")
    assert "from 1 to" in plait.refuses("synth", "new", "--session", "--seconds", 0.1)
