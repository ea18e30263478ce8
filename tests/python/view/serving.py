"""What the viewer's tests share. They talk only to the server that they start."""

import http.client
import json
import runpy
from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

import numpy as np
from conftest import ROOT, Plait

DRIVER = runpy.run_path(str(ROOT / "bench/browser.py"))
CHAIN = ["bandpass:300,6000", "cmr"]


class Server:
    def __init__(self, address):
        self.address = address
        self.port, self.path = urlsplit(address).port, urlsplit(address).path
        assert self.port, "the viewer did not start"

    def request(self, path, headers=(), method="GET"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(method, path, headers=dict(headers))
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def ask(self, route, status=200, chain=(), **query):
        query = urlencode(query | {"chain": "\n".join(chain)})
        found, body = self.request(f"{self.path}{route}?{query}")
        assert found == status, body
        return body

    def json(self, route, **query):
        return json.loads(self.ask(route, **query))

    def picture(self, channels, **query):
        """Columns x (minimum, maximum) x channels."""
        return np.frombuffer(self.ask("picture", **query), np.float32).reshape(-1, 2, channels)


@contextmanager
def serve(*words):
    with DRIVER["serve"](Plait.command, "view", *words, "--device=cpu") as (address, _):
        yield Server(address)


def find_extremes(values, size):
    starts = range(0, len(values), size)
    return np.stack([np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)], 1)
