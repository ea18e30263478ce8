"""`plait view` on an hour of 384 channels, from a user's action until the picture is drawn.

The file is sparse, and has noise only around the places that are timed. That noise is in memory, so
the times leave out the disk.
"""

import re
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from browser import CHROMIUM, Browser, serve
from harness import BANDPASS, RATE, Bench, command, describe, make_block
from results import Row, Target

HOUR = 3600 * RATE
PLACES = range(0, HOUR, HOUR // 10)
WINDOW = RATE // 10
OVERVIEW_SECONDS = 5

NOTE_FIRST_PICTURE = "document.addEventListener('picture', () => (window.drawnAt ??= Date.now()))"
CHANGE_CHAIN = "chain.value = 'bandpass:{},6000 cmr'; chain.dispatchEvent(new Event('input'))"


def write_hour(path: Path) -> str:
    """Returns its description."""
    noise = make_block(RATE)
    with path.open("wb") as file:
        file.truncate(HOUR * noise[0].nbytes)
        for place in PLACES:
            file.seek(place * noise[0].nbytes)
            file.write(noise.tobytes())
    return describe(noise)


def time_action(browser: Browser, script: str) -> float:
    browser.settle()
    milliseconds = browser.evaluate(f"""new Promise(resolve => {{
        const start = performance.now();
        document.addEventListener('picture', () => resolve(performance.now() - start));
        {script};
    }})""")
    assert browser.evaluate("import('./main.js').then(m => m.shown.panels.every(p => !p.error))")
    return float(milliseconds) / 1000


def measure(bench: Bench) -> Iterator[Row]:
    if not CHROMIUM:
        raise FileNotFoundError("the viewer's benchmark needs chromium-headless-shell")
    path = bench.folder / "hour.raw"
    words = command("view", path, "--raw", write_hour(path), BANDPASS, "cmr", "--device", "cpu")
    with closing(Browser(bench.folder / "profile")) as browser:
        browser.call("Page.enable")
        browser.call("Page.addScriptToEvaluateOnNewDocument", source=NOTE_FIRST_PICTURE)
        started = time.time()
        with serve(*words) as (address, process):
            browser.open(address)
            first = browser.evaluate("drawnAt") / 1000 - started
            starts = (place + RATE // 2 for place in PLACES[1:])
            scripts = (f"location.hash = 'start={at}&stop={at + WINDOW}'" for at in starts)
            jumps = [time_action(browser, script) for script in scripts]
            edits = [time_action(browser, CHANGE_CHAIN.format(low)) for low in range(310, 400, 10)]
            time_action(browser, "whole.click()")
            time.sleep(OVERVIEW_SECONDS)
            status = Path(f"/proc/{process}/status").read_text()

    for work, seconds, most in (
        ("From the command to the first picture", first, 1.0),
        ("A jump, with 100 ms shown", statistics.median(jumps), 0.15),
        ("A changed filter, with 100 ms shown", statistics.median(edits), 0.15),
    ):
        yield Row(work, {"cpu": seconds}, target=Target("most", most))
    peak = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024
    yield Row("The server's peak memory", {"cpu": peak}, target=Target("most", 500e6), unit="bytes")
