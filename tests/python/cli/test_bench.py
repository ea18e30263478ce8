"""`plait bench`, and the tables and chart that the benchmarks draw. No time is asserted."""

import json
import math
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from conftest import ROOT

SMALL = "--channels=7", "--seconds=0.2"


def test_bench_reports_each_job_consistently(plait):
    report = plait.json("bench", "--device=cpu", "--threads=1", *SMALL)
    assert (report["channels"], report["duration"]) == (8, 0.2)
    (device,) = report["devices"]
    assert device["id"] == "cpu"
    assert ["bandpass:300,6000", "cmr", "whiten"] in [job["stages"] for job in device["jobs"]]
    for job in device["jobs"]:
        moved = (
            6000 * 8 * 2 * (13 / 12 if job["stages"] == ["resample:down=12,filter=scipy"] else 2)
        )
        share = moved / job["seconds"] / device["copy_bytes_per_second"]
        assert job["same_bytes"]
        assert job["times_real_time"] == pytest.approx(0.2 / job["seconds"], rel=1e-4)
        assert job["copy_share"] == pytest.approx(share, rel=1e-4)


def test_bench_prints_a_table(plait):
    lines = plait("bench", "--device=cpu", *SMALL).stdout.splitlines()
    assert lines[0].startswith("0.2 s of 8 channels (96 kB)")
    assert lines[2].startswith("cpu: ")
    assert [line.split()[-1] for line in lines[3:]] == ["bytes"] + 6 * ["same"]


def test_bench_refuses_what_it_cannot_do(plait):
    assert "abacus" in plait.refuses("bench", "--device=abacus", status=2)
    assert "--seconds" in plait.refuses("bench", "--seconds=long", status=2)


def row(work, ours, peers=(), limit=None, target=None, **more):
    limit = limit and {"name": "a copy", "seconds": limit}
    target = target and {"kind": target[0], "value": target[1]}
    return {
        "work": work,
        "ours": ours,
        "peers": dict(peers),
        "limit": limit,
        "target": target,
    } | more


RESULTS = {
    "cpu": [
        row("Fast", {"cpu": 0.25}, {"A": 4, "B": 2.5}, 0.05, ("ratio", 10), headline=True),
        row("x < y | z", {"cpu": 2}, {"A": 1}, 1.5, ("share", 0.8)),
        row("Alone", {"cpu": 3e-6}, target=("ratio", 2)),
    ],
    "memory": [
        row("Large", {"cpu": 600e6, "cuda:0": 90e6}, target=("most", 512e6), unit="bytes"),
        row("Card", {"cuda:0": 512e6}, target=("most", 512e6), unit="bytes"),
    ],
    "cores": [row("", {"cpu": 1 / n}, {"A": 2}, 0.125, threads=n) for n in (1, 2, 4)],
}
PAGE = """Before.
<!-- results: cpu -->
{}<!-- end -->
<!-- results: gpu -->
Not measured again.
<!-- end -->
<!-- results: memory -->
{}<!-- end -->
<!-- results: headline -->
{}<!-- end -->
"""
TABLES = (
    """
`make` on a chip; plait 1; 2000-01-02.

| Work | Plait | Fastest peer | Ratio |
|---|---|---|---|
| Fast | 250 ms | B: 2.5 s | 10x |
| x < y \\| z | 2 s | A: 1 s | 0.5x |
| Alone | 3 µs |  |  |

""",
    """
`make` on a chip; plait 1; 2000-01-02.

| Work | CPU | CUDA |
|---|---|---|
| Large | 600 MB | 90 MB |
| Card |  | 512 MB |

""",
    """
| Work | Plait | Fastest peer | Ratio | On |
|---|---|---|---|---|
| Fast | 250 ms | B: 2.5 s | 10x | a chip |

""",
)


def draw(root):
    subprocess.run([sys.executable, "-B", "-S", ROOT / "bench/draw.py", root], check=True)


@pytest.fixture
def docs(tmp_path):
    results, docs = tmp_path / "bench/results/machine", tmp_path / "docs"
    results.mkdir(parents=True)
    docs.mkdir()
    about = {
        "hardware": "a chip",
        "versions": {"plait": "1"},
        "command": "make",
        "date": "2000-01-02",
    }
    for part, rows in RESULTS.items():
        (results / f"{part}.json").write_text(json.dumps({"part": part, "rows": rows} | about))
    (docs / "page.md").write_text(PAGE.format("Old.\n", "", "Old.\n"))
    draw(tmp_path)
    return docs


def test_marked_tables_are_rewritten(docs):
    assert (docs / "page.md").read_text("utf-8") == PAGE.format(*TABLES)


def test_a_summary_row_without_a_result_is_an_error(docs, capfd):
    (docs / "page.md").write_text("<!-- results: summary -->\n<!-- end -->\n")
    with pytest.raises(subprocess.CalledProcessError):
        draw(docs.parent)
    assert "the results of 'cpu' have no row 'Band-pass'" in capfd.readouterr().err


def test_the_terminal_shows_limits_and_targets(docs):
    script = """import pathlib, results, sys
for path in sys.argv[1:]:
    print(*map(results.format_row, results.Result.load(pathlib.Path(path)).rows), sep="\\n")"""
    saved = sorted(docs.parent.glob("bench/results/machine/*.json"))
    command = [sys.executable, "-B", "-c", script, *saved]
    shown = " ".join(subprocess.check_output(command, cwd=ROOT / "bench", text=True).split())
    assert "20% of a copy, 50 ms 10x, met" in shown
    assert "75% of a copy, 1.5 s 80%, missed" in shown
    assert "600 MB 512 MB, missed" in shown
    assert "Card cuda:0 512 MB 512 MB, met" in shown


def test_the_chart_is_to_scale(docs):
    chart = ElementTree.parse(docs / "performance.svg")

    def find(tag, *names):
        return [[float(each.get(name)) for name in names] for each in chart.iterfind("{*}" + tag)]

    (even, gain), (left, loss) = find("rect", "x", "width")
    assert left + loss == pytest.approx(even, abs=0.2)
    assert gain / loss == pytest.approx(math.log(10) / math.log(2), rel=0.01)

    (x1, y1), (x2, y2), (x4, y4) = find("circle", "cx", "cy")
    (base,), (peer,), (limit,) = find("line", "y1")[-3:]
    assert x4 - x2 == pytest.approx(x2 - x1, abs=0.2)
    heights = [(base - y) / (base - peer) for y in (y1, y2, y4, limit)]
    assert heights == pytest.approx([2, 4, 8, 16], rel=0.01)
    assert {"x < y | z", "10x", "8x", "4 threads"} <= {each.text for each in chart.iter()}


def test_the_pages_show_the_committed_results(tmp_path):
    for folder in "docs", "bench/results":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "README.md", tmp_path)
    draw(tmp_path)
    for path in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        assert path.read_bytes() == (ROOT / path.relative_to(tmp_path)).read_bytes(), "make figures"
