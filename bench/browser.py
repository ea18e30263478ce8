"""Drives headless Chromium through its DevTools pipe, for the viewer's benchmark and tests."""

import base64
import json
import os
import select
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
PATIENCE = 120  # seconds after which a step counts as hung


@contextmanager
def serve(*words: object) -> Iterator[tuple[str, int]]:
    """Runs `plait view`, gives its address and process id, and checks that Ctrl-C stops it."""
    command = [*map(str, words), "--no-open", "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout and select.select([server.stdout], [], [], PATIENCE)[0]
            yield server.stdout.readline().strip(), server.pid
            server.send_signal(signal.SIGINT)
            assert server.wait(PATIENCE) == 0
        finally:
            server.kill()


class Browser:
    """One tab, in a browser that can reach nothing but 127.0.0.1."""

    def __init__(self, profile: Path, width: int = 1400, height: int = 860) -> None:
        # Chromium reads from descriptor 3, and writes to 4.
        words = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", str(CHROMIUM)]
        words += ["--headless", "--disable-gpu", "--remote-debugging-pipe", "--no-proxy-server"]
        words += ["--no-sandbox"]  # which cannot run as root, or in most containers
        words += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        words += ["--disable-background-networking", f"--user-data-dir={profile}"]
        pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
        self.process = subprocess.Popen(
            words, stdin=pipe, stdout=pipe, stderr=nothing, bufsize=0, start_new_session=True
        )
        self.errors: list[Any] = []  # the page's uncaught exceptions
        self._unread, self._count = b"", 0
        self._session: dict[str, str] = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **tab, flatten=True)
        self.call("Runtime.enable")
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def close(self) -> None:
        with self.process, suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def call(self, method: str, **params: object) -> Any:
        assert self.process.stdin and self.process.stdout
        self._count += 1
        request = {"id": self._count, "method": method, "params": params} | self._session
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while True:
            while b"\0" not in self._unread:
                assert select.select([self.process.stdout], [], [], PATIENCE)[0], f"{method} hangs"
                more = self.process.stdout.read(1 << 20)
                assert more, "Chromium has ended"
                self._unread += more
            text, _, self._unread = self._unread.partition(b"\0")
            message = json.loads(text)
            if message.get("method") == "Runtime.exceptionThrown":
                self.errors.append(message["params"])
            if message.get("id") == self._count:
                if "error" in message:
                    raise RuntimeError(message["error"])
                return message["result"]

    def evaluate(self, script: str) -> Any:
        """The script's value. A promise is awaited."""
        answer = self.call(
            "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_for(self, condition: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline and not self.errors:
            with suppress(RuntimeError):  # a navigation has replaced the document
                if self.evaluate(condition):
                    return
            time.sleep(0.01)
        raise AssertionError(f"waiting for {condition}: {self.errors}")

    def settle(self) -> None:
        self.wait_for("document.body?.dataset.state === 'ready'")

    def open(self, address: str) -> None:
        self.call("Page.navigate", url="about:blank")
        self.wait_for("location.href === 'about:blank'")
        self.call("Page.navigate", url=address)
        self.settle()

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
