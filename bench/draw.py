"""Redraws the chart, and rewrites the pages' tables, from bench/results/MACHINE/PART.json.

A table is between `<!-- results: PART -->` and `<!-- end -->`, and is left unchanged while that
part has no results. Two other names select rows from several parts: `headline`, for the rows that
are marked so, and `summary`, for those in SUMMARY. Targets and limits are left out of the pages;
`make bench` prints them.
"""

import argparse
import re
from pathlib import Path

from chart import draw_chart
from results import HEADINGS, Result, Row, compare_cells, say_amount

MARKED = re.compile(r"(<!-- results: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
TARGETS = {"cpu": "CPU", "cuda": "CUDA", "hip": "HIP", "opencl": "OpenCL", "webgpu": "WebGPU"}
COLUMNS = HEADINGS[:4]  # the work, Plait, the fastest peer and the ratio

# The rows of the performance page: each one's label there, its part, and its work in that part.
SUMMARY = {
    "Band-pass": ("cpu", "Band-pass"),
    "Median reference": ("cpu", "Median reference"),
    "Whitening": ("cpu", "Whitening"),
    "Resampling by 1/12": ("cpu", "Resampling by 1/12"),
    "File to file: band-pass, median": ("cpu", "File to file: band-pass, median"),
    "File to file: shift, band-pass, median": ("cpu", "File to file: shift, band-pass, median"),
    "Python: `plait.signal.sosfiltfilt`": ("stand_in", "`sosfiltfilt`, 300000 x 384 float32"),
    "Python: reading 1 s after band-pass, median": ("window", "Band-pass, median; 1 s as float32"),
    "GPU: band-pass, median, whitening": ("gpu", "Band-pass, median, whitening, on the device"),
    "GPU: the same, with upload and download": (
        "gpu",
        "The same from pinned host memory, and back",
    ),
    "Live: median latency of a 1 ms block": ("live", "300 to 6000 Hz, median"),
}


def name_device(device: str) -> str:
    return TARGETS.get(device.removesuffix(":0"), f"`{device}`")


def format_table(headings: list[str], lines: list[list[str]]) -> str:
    """Leaves out the columns that are empty."""
    kept = [index for index in range(len(headings)) if any(line[index] for line in lines)]
    cells = [[line[index].replace("|", "\\|") for index in kept] for line in (headings, *lines)]
    first, *others = ("| " + " | ".join(line) + " |\n" for line in cells)
    return "".join([first, "|---" * len(kept) + "|\n", *others])


def format_result(result: Result) -> str:
    """Formats a result as a table, with a column for each device if any row has several."""
    devices = list(dict.fromkeys(device for row in result.rows for device in row.ours))
    several = any(len(row.ours) > 1 for row in result.rows)
    lines = []
    for row in result.rows:
        values = [row.ours.get(device) for device in devices] if several else [row.value]
        ours = ["" if value is None else say_amount(value, row.unit) for value in values]
        lines.append([row.work, *ours, *compare_cells(row)[:2]])
    work, plait, *others = COLUMNS
    headings = [work, *(map(name_device, devices) if several else [plait]), *others]
    return f"{result.caption}\n\n{format_table(headings, lines)}"


def format_selection(selection: list[tuple[str, Row, Result]]) -> str:
    """Formats labelled rows of several results as one table, with the hardware of each."""
    lines = [
        [label, say_amount(row.value), *compare_cells(row)[:2], name_hardware(row, result)]
        for label, row, result in selection
    ]
    return format_table([*COLUMNS, "On"], lines) if lines else ""


def name_hardware(row: Row, result: Result) -> str:
    """A machine with a GPU is described as "GPU (driver), with CPU (instruction set)"."""
    processors = result.hardware.split(", with ")
    return processors[-1 if next(iter(row.ours)) == "cpu" else 0].split(" (")[0]


def format_summary(results: list[Result]) -> str:
    """Formats the rows of SUMMARY, and then the command, versions and date of their results."""
    selection = []
    for label, (part, work) in SUMMARY.items():
        found = [
            (label, row, result)
            for result in results
            for row in result.rows
            if (result.part, row.work) == (part, work)
        ]
        if not found:
            raise SystemExit(f"the results of '{part}' have no row '{work}'")
        selection += found
    captions = dict.fromkeys(f"- {result.caption}\n" for _, _, result in selection)
    return f"{format_selection(selection)}\n{''.join(captions)}"


def format_part(part: str, results: list[Result]) -> str:
    if part == "summary":
        return format_summary(results)
    if part == "headline":
        rows = [(row, result) for result in results for row in result.rows if row.headline]
        return format_selection([(row.work, row, result) for row, result in rows])
    return "\n".join(format_result(result) for result in results if result.part == part)


def rewrite(page: str, results: list[Result]) -> str:
    def replace(found: re.Match[str]) -> str:
        tables = format_part(found[2], results)
        return f"{found[1]}\n{tables}\n{found[3]}" if tables else found[0]

    return MARKED.sub(replace, page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).resolve().parents[1])
    root = parser.parse_args().root
    results = [Result.load(path) for path in sorted(root.glob("bench/results/*/*.json"))]
    (root / "docs/performance.svg").write_text(draw_chart(results), "utf-8")
    for path in [*root.glob("README.md"), *root.glob("docs/**/*.md")]:
        if (new := rewrite(old := path.read_text("utf-8"), results)) != old:
            path.write_text(new, "utf-8")


if __name__ == "__main__":
    main()
