"""Redraws the chart, and rewrites the pages' tables, from bench/results/MACHINE/PART.json.

A table stands between `<!-- results: PART -->` and `<!-- end -->`, and stays as it is while that
part has no results. The PART `headline` gathers the rows that are marked so.
"""

import argparse
import re
from pathlib import Path

from chart import draw_chart
from results import HEADINGS, Result, compare_cells, say_amount

MARKED = re.compile(r"(<!-- results: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
TARGETS = {"cpu": "CPU", "cuda": "CUDA", "hip": "HIP", "opencl": "OpenCL", "webgpu": "WebGPU"}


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
        lines.append([row.work, *ours, *compare_cells(row)])
    work, plait, *others = HEADINGS
    headings = [work, *(map(name_device, devices) if several else [plait]), *others]
    return f"{result.caption}\n\n{format_table(headings, lines)}"


def format_part(part: str, results: list[Result]) -> str:
    if part != "headline":
        return "\n".join(format_result(result) for result in results if result.part == part)
    lines = [
        [row.work, say_amount(row.value), *compare_cells(row)[:2], result.hardware.split(" (")[0]]
        for result in results
        for row in result.rows
        if row.headline
    ]
    return format_table([*HEADINGS[:4], "On"], lines) if lines else ""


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
