"""A stored assignment and its receipt. The rest of tests/stored is the command's to test."""

import json

import pytest

import plait
from plait._assembly import Assembly, write_part
from plait._plan import Writing
from plait._task import run

from .conftest import ROOT

STORED = ROOT / "tests/stored/1"


def assemble(path, assignment, receipt):
    """The files' names and the plan's fingerprint belong to one assembly, so those are replaced."""
    plan = plait.open(STORED / "input.ap.bin").highpass(300).cmr()._make_plan("int16")
    assembly = Assembly(plan, path, Writing(), 0)
    (own,) = map(json.loads, assembly.list_assignments())
    assignment = assignment | {key: own[key] for key in ("path", "draft", "plan")}
    write_part(plan, json.dumps(assignment))
    assembly.finish([json.dumps(receipt | {"assignment": assignment})])


@pytest.fixture
def receipt():
    return json.loads((STORED / "receipt.json").read_text())


def test_they_make_an_output_that_verifies(tmp_path, receipt):
    run(lambda: assemble(tmp_path / "out.dat", receipt["assignment"], receipt))
    plait.verify(tmp_path / "out.dat")


def test_later_ones_are_refused(tmp_path, receipt):
    assignment, later = receipt["assignment"], {"version": 2}
    with pytest.raises(ValueError, match="not an assignment of this version"):
        run(lambda: assemble(tmp_path / "one.dat", assignment | later, receipt))
    with pytest.raises(ValueError, match="not a receipt of this version"):
        run(lambda: assemble(tmp_path / "other.dat", assignment, receipt | later))
