"""Records and reports tell of every warning, and of no folder."""

import html
import json
import shutil

import pytest

FOLDER = "Jane O'Neil 1970"


@pytest.fixture
def patient(plait):
    """A folder with a recording that is cut short, and files that stages read."""
    folder = plait.folder / FOLDER
    (folder / "out").mkdir(parents=True)
    plait("synth", folder / "rec.ap.bin", "--channels=4", "--seconds=0.5")
    (folder / "rec.ap.bin.plait.json").unlink()
    with (folder / "rec.ap.bin").open("r+b") as file:
        file.truncate(6450 * 10)
    (folder / "taps.txt").write_text("0.5 0.5\n")
    (folder / "probe.csv").write_text("x,y\n0,0\n0,20\n0,40\n0,60\n")
    return folder


def run(plait, folder):
    return plait.json(
        "run",
        folder / "rec.ap.bin",
        folder / "out/clean.npy",
        f"fir:{folder}/taps.txt",
        f"--probe={folder}/probe.csv",
        f"--report={folder}/out/report.html",
    )


def test_warnings_reach_the_json_the_record_and_the_report(plait, patient):
    shown = run(plait, patient)["warnings"]
    record = json.loads((patient / "out/clean.npy.plait.json").read_text())
    page = html.unescape((patient / "out/report.html").read_text())
    assert any("6450 samples" in warning for warning in shown)
    assert any(".npy file" in warning for warning in shown)
    expected = [each.replace(f"{patient}/out/", "").replace(f"{patient}/", "") for each in shown]
    assert record["run"]["warnings"] == expected
    assert all(warning in page for warning in expected)
    assert "6450 samples" in plait.json("measure", patient / "rec.ap.bin")["warnings"][0]


def test_no_folder_is_named(plait, patient):
    run(plait, patient)
    for file in (patient / "out").glob("*.*"):
        text = html.unescape(file.read_text(errors="replace"))
        assert "Neil" not in text and plait.folder.name not in text, file.name
    assert "rec.ap.bin" in (patient / "out/report.html").read_text()


def test_a_folder_that_was_moved_whole_still_replays(plait, patient):
    run(plait, patient)
    record = json.loads((patient / "out/clean.npy.plait.json").read_text())
    assert record["run"]["input"]["origin"]["files"][0]["path"] == "../rec.ap.bin"
    shutil.move(patient, plait.folder / "moved")
    assert plait.json("replay", "moved/out/clean.npy.plait.json", "again.npy")["identical"]
