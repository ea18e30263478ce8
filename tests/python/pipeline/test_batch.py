"""plait batch: every probe of many sessions."""

import re
import shutil

import numpy as np
import pytest
from scipy import signal

PATTERN = "out/{run}/sh{shank}.{stream}.bin"


def make_session(plait, name, seed=0):
    plait("synth", f"{name}_g0", "--session", "--channels=8", "--seconds=1", f"--seed={seed}")


def list_states(plait, *words, status=0):
    rows = plait.json("batch", *words, status=status)["outputs"]
    return {each["path"] or each["input"]: each["state"] for each in rows}


def test_every_probe_gets_the_bytes_of_a_run(plait):
    make_session(plait, "a")
    states = list_states(plait, "a_g0", PATTERN, "highpass:300", "cmr", "--lfp")
    names = [f"out/a/sh0.imec{probe}.{band}.bin" for probe in "01" for band in ("ap", "lf")]
    assert states == dict.fromkeys(names, "written")
    for name, stages in (names[2], ["highpass:300", "cmr"]), (names[3], ["decimate:12"]):
        plait("run", "a_g0", "alone.bin", "--stream=imec1.ap", *stages, "--force")
        assert np.array_equal(plait.load(name), plait.load("alone.bin"))


def test_it_goes_on_after_a_failure_and_skips_what_matches(plait):
    for seed, name in enumerate("abc"):
        make_session(plait, name, seed)
    meta = next((plait.folder / "b_g0").rglob("*t1.imec0.ap.meta"))
    text = meta.read_text()
    meta.write_text(re.sub("firstSample=.*", "firstSample=x", text))
    words = ["a_g0", "b_g0", "nowhere", "c_g0", "out/{run}.{stream}.bin", "highpass:300"]
    table = plait("batch", *words, status=1).stdout.splitlines()
    states = "state written written failed written failed written written"
    assert [line.split()[0] for line in table] == states.split() and "firstSample" in table[3]
    meta.write_text(text)
    words.remove("nowhere")
    found = list_states(plait, *words)
    assert found.pop("out/b.imec0.ap.bin") == "written" and set(found.values()) == {"skipped"}
    assert set(list_states(plait, *words, "cmr", status=1).values()) == {"failed"}
    assert set(list_states(plait, *words, "--force", "--resume").values()) == {"skipped"}
    assert set(list_states(plait, *words, "cmr", "--force", "--resume").values()) == {"written"}


def test_two_outputs_never_share_a_name(plait):
    make_session(plait, "a")
    done = plait("batch", "a_g0", "{run}.bin", "--force", status=1)
    assert "add {stream}" in done.stdout
    assert "no field '{band}'" in plait.refuses("batch", "a_g0", "{band}.bin", status=2)
    assert "inside the input" in plait("batch", "a_g0", "a_g0/x/{stream}.bin", status=1).stdout
    assert not (plait.folder / "a_g0/x").exists()


def test_a_dry_run_lists_gates_and_other_streams(plait):
    make_session(plait, "a")
    for path in (plait.folder / "a_g0").glob("*_t2.nidq.*"):
        path.rename(path.with_name(path.name.replace("g0_t2", "g1_t0")))
    states = list_states(
        plait, "a_g0", "o/{session}_{gate}.{probe}.bin", "--stream=nidq", "--dry-run"
    )
    assert states == {"o/a_g0_0.nidq.bin": "planned", "o/a_g0_1.nidq.bin": "planned"}
    assert not (plait.folder / "o").exists()


def test_the_lfp_is_the_lf_band_if_the_probe_has_one(plait):
    (plait.folder / "raw").mkdir()
    plait("synth", "raw/r_g0_t0.imec0.ap.bin", "--channels=8", "--seconds=0.3")
    plait("synth", "other.ap.bin", "--channels=8", "--seconds=0.3", "--seed=5")
    plait("run", "other.ap.bin", "raw/r_g0_t0.imec0.lf.bin", "decimate:12")
    plait("batch", "raw", "{stream}.bin", "--lfp", "--start=1200")
    assert np.array_equal(plait.load("imec0.lf.bin"), plait.load("raw/r_g0_t0.imec0.lf.bin")[100:])
    for path in [*plait.folder.glob("raw/*.lf.*"), *plait.folder.glob("raw/*.json")]:
        path.unlink(missing_ok=True)
    meta = plait.folder / "raw/r_g0_t0.imec0.ap.meta"
    meta.write_text(meta.read_text().replace("500 250 0)", "500 250 1)"))
    assert (
        "filtered the LFP out" in plait("batch", "raw", "x{stream}.bin", "--lfp", status=1).stdout
    )


def test_shanks_open_in_spikeinterface(plait, data):
    extractors = pytest.importorskip("spikeinterface.extractors")
    shutil.copytree(
        data / "spikeglx/spikewrap", plait.folder / "raw", copy_function=shutil.copyfile
    )
    whole = extractors.read_spikeglx(plait.folder / "raw", stream_id="imec0.ap")
    rows = plait.json("batch", "raw", "sh{shank}/{run}_g0_t0.{stream}.bin", "--lfp")["outputs"]
    shanks = whole.get_probe().shank_ids
    assert len(rows) == 2 * len(set(shanks)) > 2
    for shank in set(shanks):
        expected = whole.select_channels(whole.channel_ids[shanks == shank])
        microvolts = expected.get_traces(return_in_uV=True)
        ap, lf = (
            extractors.read_spikeglx(plait.folder / f"sh{shank}", stream_id=f"imec0.{band}")
            for band in ("ap", "lf")
        )
        assert np.array_equal(ap.get_traces(return_in_uV=True), microvolts)
        for found in ap, lf:
            assert np.array_equal(found.get_channel_locations(), expected.get_channel_locations())
        slow = signal.decimate(microvolts.astype(float), 12, axis=0)
        assert np.abs(lf.get_traces(return_in_uV=True) - slow)[20:-20].mean() < 3
