"""What `auto` takes on a machine with a GPU, for which the driver's double stands in."""

import json
import subprocess
from pathlib import Path

import pytest

RAW = "channels=64,rate=30000,dtype=int16"


@pytest.fixture
def hours(tmp_path):
    """Ten hours of silence, in a file that takes no room."""
    with open(tmp_path / "hours.dat", "wb") as file:
        file.truncate(10 * 3600 * 30000 * 64 * 2)
    return tmp_path / "hours.dat"


@pytest.mark.parametrize(
    ("words", "device"),
    [
        (["cmr"], "cuda:0"),
        (["cmr", "--start=5s", "--stop=10s"], "cpu"),
        (["cmr", "--stop=1s", "--device=cuda"], "cuda:0"),
        (["cmr", "--stop=60s", "--threads=1"], "cpu"),
        (["median:101", "--stop=60s", "--threads=1"], "cuda:0"),
    ],
)
def test_the_command_starts_a_gpu_only_for_enough_work(command, hours, words, device):
    stand_in = [Path(command.command).parent / "tests/run-on", "cuda-mock"]
    run = [command.command, "run", hours, hours.with_name("out.dat"), "--raw", RAW, *words]
    done = subprocess.run(
        [*stand_in, "env", "PLAIT_DEVICE=auto", *run, "--dry-run", "--json"],
        capture_output=True,
        check=True,
    )
    assert json.loads(done.stdout)["outputs"][0]["device"] == device


def test_python_keeps_to_a_gpu_that_has_started(script, hours):
    printed = script(
        f"""
        import numpy, plait
        long = plait.open({str(hours)!r}, raw={RAW!r}).to("auto")
        short = plait.from_numpy(numpy.zeros((100, 4), "int16"), 30000).to("auto").cmr()
        print(short.save("a.dat").device)
        long.cmr()[:100]
        print(short.car().save("b.dat").device)
        """,
        "cuda-mock",
    )
    assert printed.split() == ["cpu", "cuda:0"]
