"""The viewer's server: its values, its guards and its limits."""

import socket
from pathlib import Path

import numpy as np
import pytest
from conftest import Plait
from scipy import signal

from .serving import CHAIN, find_extremes, serve

FRAMES, CHANNELS = 30000, 200  # more samples than the server reads at a time
WHOLE = {"start": 0, "stop": FRAMES}


@pytest.fixture(scope="module")
def samples():
    values = np.random.default_rng(0).normal(0, 40, (FRAMES, CHANNELS)).astype(np.int16)
    values[[100, 101, 25000], 3] = 32767, 32767, -32768
    return values


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    return Plait(tmp_path_factory.mktemp("view"))


@pytest.fixture(scope="module")
def server(command, samples):
    np.savetxt(command.folder / "taps.txt", [0.25, 0.5, 0.25])
    words = command.save(samples, more=",gain=0.5,unit=uV")
    before = set(command.folder.iterdir())
    with serve(*words, f"fir:{command.folder}/taps.txt") as running:
        assert set(command.folder.iterdir()) == before
        yield running


def test_a_picture_has_the_extremes_of_a_run(server, command, samples):
    cleaned = command.process(samples, *CHAIN, more=",gain=0.5,unit=uV")
    raw = samples * np.float32(0.5)
    for what, values in {"raw": raw, "cleaned": cleaned, "difference": raw - cleaned}.items():
        for start, stop, size in (12345, 12400, 1), (7, FRAMES, 1000):
            found = server.picture(
                CHANNELS, what=what, chain=CHAIN, start=start, stop=stop, bin=size
            )
            np.testing.assert_array_equal(found, find_extremes(values[start:stop], size))


def test_a_lower_rate_keeps_the_inputs_time(server, command, samples):
    chain = ["decimate:4"]
    expected = command.process(samples, *chain, more=",gain=0.5,unit=uV")[100:110]
    found = server.picture(CHANNELS, what="cleaned", chain=chain, start=400, stop=440, bin=2)
    np.testing.assert_array_equal(found[::2], find_extremes(expected, 1))
    assert (found[1::2, 0] > found[1::2, 1]).all()
    assert b"the rate" in server.ask("picture", 400, chain, what="difference", bin=999, **WHOLE)


def test_the_spectrum_is_welchs(server, samples):
    found = np.frombuffer(server.ask("spectrum", what="raw", start=1000, stop=2024), np.float32)
    expected = signal.welch(samples[1000:2024] * 0.5, 30000, nperseg=512, axis=0)[1]
    np.testing.assert_allclose(found.reshape(-1, CHANNELS), expected, rtol=1e-3, atol=1e-7)


def test_saturation_is_marked_where_it_starts(server):
    def find(**frames):
        return [mark["frame"] for mark in server.json("marks", what="saturation", **frames)]

    assert find(**WHOLE) == [100, 25000]
    assert find(start=101, stop=25000) == []


def test_nothing_is_given_without_the_token(server):
    wrong = server.path[:-2] + "x/"
    for path in "/", "/main.js", "/recording", wrong, f"{wrong}recording", server.path[:-2]:
        assert server.request(path) == (403, b"")
    assert server.request(server.path + "../input0.raw") == (404, b"")
    assert server.request(server.path, method="POST") == (403, b"")


def test_a_foreign_host_or_origin_is_refused(server):
    path, own = server.path + "recording", f"127.0.0.1:{server.port}"
    for host in "example.test", f"localhost.example.test:{server.port}", f"{own}.test", "":
        assert server.request(path, {"Host": host}) == (403, b"")
    for origin in "http://example.test", "null", "http://127.0.0.1", f"https://{own}":
        assert server.request(path, {"Origin": origin}) == (403, b"")
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert server.request(path, tunnel)[0] == 200


def test_it_listens_on_loopback_alone(server):
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    listening = [row[1] for row in rows if row[3] == "0A" and row[1][-4:] == f"{server.port:04X}"]
    assert listening == [f"0100007F:{server.port:04X}"]


def test_only_the_command_line_names_files(server, command):
    taps = command.folder / "taps.txt"
    server.ask("chain", chain=["cmr", f"fir:{taps}", "fir:0.5,0.5,0"])
    for stage in f"fir:taps={taps}", f'fir:"{taps}"', f"whiten:matrix={taps}", "sos:absent.txt":
        assert b"a file cannot be named here" in server.ask("chain", 400, [stage])


def test_requests_are_limited(server):
    for query in {"bin": 1}, {"bin": 0}, {"bin": "x"}, {"start": -1}, {"stop": 1 << 70}:
        server.ask("picture", 400, **({"what": "raw", "bin": 1000} | WHOLE | query))
    server.ask("chain", 414, ["cmr"] * 10000)
    assert b"at most 64 stages" in server.ask("chain", 400, ["rectify"] * 65)


def test_long_work_is_cancelled(tmp_path):
    """Either request would take hours."""
    with (tmp_path / "long.raw").open("wb") as sparse:
        sparse.truncate(1 << 38)
    query = f"picture?what=cleaned&chain=median:99&start=0&stop={1 << 34}&bin={1 << 34}"
    with (
        socket.socket() as waiting,
        serve(tmp_path / "long.raw", "--raw=channels=8,rate=30000,dtype=int16") as server,
    ):
        request = f"GET {server.path}{query} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
        with socket.create_connection(("127.0.0.1", server.port)) as leaving:
            leaving.sendall(request)
            server.request(server.path)
        assert server.json("recording")["signal"]["frames"] == 1 << 34
        waiting.connect(("127.0.0.1", server.port))
        waiting.sendall(request)
        server.request(server.path)
    (tmp_path / "long.raw").unlink()


def test_what_cannot_be_served_is_refused(server, plait):
    words = plait.save(np.zeros((100, 2), np.int16))
    assert "bandpas" in plait.refuses("view", *words, "bandpas:1,2", "--no-open")
    assert "in use" in plait.refuses("view", *words, "--port", server.port, "--no-open")


@pytest.mark.parametrize(
    ("home", "start", "expected"),
    [("raw", ".", "clean"), ("raw", "raw", "raw-clean"), ("clean", ".", "clean-clean")],
)
def test_the_command_writes_outside_the_inputs_folder(plait, monkeypatch, home, start, expected):
    source = plait.folder / home / "rec.ap.bin"
    source.parent.mkdir()
    plait("synth", source, "--channels", 4, "--seconds", 1)
    monkeypatch.chdir(plait.folder / start)
    with serve(source) as running:
        output = Path(running.json("recording")["command"][3])
    assert output.resolve() == plait.folder.resolve() / expected / "clean.ap.bin"


def test_gaps_and_events_are_marks(plait):
    plait("synth", "whole.ap.bin", "--channels", 4, "--seconds", 1)
    plait("run", "whole.ap.bin", "a.ap.bin", "--stop", 9000)
    plait("run", "whole.ap.bin", "b.ap.bin", "--start", 15000)
    with serve(plait.folder / "a.ap.bin", "--then", plait.folder / "b.ap.bin") as joined:
        gaps = joined.json("marks", what="gaps", start=0, stop=24000)
        assert [mark["frame"] for mark in gaps] == [9000]
        assert [each["seconds"] for each in joined.json("recording")["segments"]] == [0, 0.5]

    samples = np.zeros((1000, 8), np.int16)
    samples[500] = 5000
    path, raw = plait.save(samples, more=",unit=uV")
    plait("run", path, "muted.dat", raw, "mute:level=1000", "--dtype=int16")
    with serve(plait.folder / "muted.dat") as muted:
        (event,) = muted.json("marks", what="events", start=0, stop=1000)
        assert 490 < event["frame"] <= 500
