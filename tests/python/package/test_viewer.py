"""Recording.view. The server and its page are tested in tests/python/view."""

import numpy as np
import pytest
from view.serving import Server, find_extremes

import plait
from plait import _viewer

SAMPLES = np.random.default_rng(0).normal(0, 40, (3000, 4)).astype(np.float32)


def test_the_page_has_the_recordings_values(capsys):
    fixed = plait.from_numpy(SAMPLES, 30000).fir(np.array([0.25, 0.5, 0.25]))
    clean = fixed.bandpass(300, 6000, order=3).cmr()
    with clean.view(open_browser=False) as viewer:
        assert capsys.readouterr().out == viewer.address + "\n"
        server = Server(viewer.address)
        facts = server.json("recording")
        assert facts["hasFixed"] and facts["chain"] == ["bandpass:low=300,high=6000,order=3", "cmr"]
        found = server.picture(4, what="cleaned", chain=facts["chain"], start=0, stop=3000, bin=1)
        np.testing.assert_array_equal(found, find_extremes(clean[:], 1))
    viewer.wait()
    viewer.close()


def test_the_browser_gets_an_address_that_works_once(monkeypatch):
    opened = []
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(_viewer.webbrowser, "open", opened.append)
    with plait.from_numpy(SAMPLES, 30000).view() as viewer:
        assert len(opened) == 1 and opened != [viewer.address]
        server = Server(opened[0])
        assert [server.request(server.path)[0] for _ in range(2)] == [303, 403]


def test_a_port_is_checked():
    with pytest.raises(ValueError, match="port"):
        plait.from_numpy(SAMPLES, 30000).view(port=1 << 32)
