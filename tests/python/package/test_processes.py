"""Reading in the child of a fork, and in a process that is spawned."""

import datetime

import numpy as np
import pynwb
import pytest

PROGRAM = """
import multiprocessing, warnings, plait

def read(recording):
    try:
        with warnings.catch_warnings(record=True) as caught:
            print(recording[5000:6000].tobytes().hex()[-64:], *(each.message for each in caught))
    except plait.DeviceError as error:
        print(error)

if __name__ == "__main__":
    warnings.simplefilter("ignore", DeprecationWarning)  # newer Pythons frown on any fork
    plait.zeros(1, device={device!r})  # which starts a GPU, where so short a chain would not
    chain = plait.open({path!r}).bandpass(300, 6000).with_options(threads=2).to({device!r})
    read(chain)
    for method, recording in ("fork", chain), ("fork", chain.to("cpu")), ("spawn", chain):
        child = multiprocessing.get_context(method).Process(target=read, args=[recording])
        child.start()
        child.join()
    read(chain)
"""


def run(script, path, device, stand_in=None):
    return script(PROGRAM.format(path=str(path), device=device), stand_in).splitlines()


@pytest.fixture
def nwb(tmp_path):
    start = datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)
    file = pynwb.NWBFile("test", "test", start)
    group = file.create_electrode_group("shank", "", "unknown", file.create_device("probe"))
    file.add_electrode(group=group, location="unknown")
    electrodes = file.create_electrode_table_region([0], "all")
    frames = np.random.default_rng(0).integers(-99, 99, (9000, 1), np.int16)
    series = pynwb.ecephys.ElectricalSeries(name="ap", data=frames, electrodes=electrodes, rate=3e4)
    file.add_acquisition(series)
    with pynwb.NWBHDF5IO(tmp_path / "in.nwb", "w") as io:
        io.write(file)
    return tmp_path / "in.nwb"


@pytest.mark.parametrize("source", ["small", "nwb"])
def test_the_cpu_gives_the_right_data_in_any_child(script, request, source):
    lines = run(script, request.getfixturevalue(source), "cpu")
    assert lines == lines[:1] * 5 and len(lines[0]) == 64


def test_a_gpu_is_refused_after_a_fork_but_not_after_a_spawn(script, small):
    first, forked, *others = run(script, small, "cuda", "cuda-mock")
    assert "before a fork" in forked
    assert others == [first] * 3 and len(first) == 64


def test_auto_says_that_a_fork_cost_it_the_gpu(script, small):
    first, forked, *others = run(script, small, "auto", "cuda-mock")
    assert forked == f"{first} cuda:0 does not survive a fork, so this process uses cpu"
    assert others == [first] * 3
