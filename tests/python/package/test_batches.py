"""plait.batch."""

import numpy as np
import pytest

import plait


@pytest.mark.filterwarnings("ignore::plait.PlaitWarning")
def test_a_batch_writes_each_pattern_and_reports_failures(tmp_path):
    plait.synthesize_session(tmp_path / "a_g0", channels=8, seconds=1)
    patterns = {
        tmp_path / "{probe}/spikes.dat": "highpass:300",
        tmp_path / "{probe}/slow.dat": ["decimate:10"],
    }
    with pytest.warns(plait.PlaitWarning, match="nowhere failed"):
        missing, *found = plait.batch([tmp_path / "nowhere", tmp_path / "a_g0"], patterns, "cmr")
    assert (missing.state, missing.path) == ("failed", None)
    assert [(each.run, each.files, each.state) for each in found] == [("a", 3, "written")] * 4
    plait.open(tmp_path / "a_g0", stream="imec1").cmr().highpass(300).save(tmp_path / "alone.dat")
    alone, written = plait.open(tmp_path / "alone.dat"), plait.open(found[2].path)
    assert np.array_equal(written[:], alone[:]) and found[2].samples == len(alone)
    assert [each.is_fill for each in written.segments] == [False, True, False, True, False]
    assert {each.state for each in plait.batch(tmp_path / "a_g0", patterns, "cmr")} == {"skipped"}
