"""The chart, as SVG. It has no background, and its colours read on both light and dark pages."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from html import escape

from results import Result, Row, say_number

INK, AHEAD, BEHIND = "#747c86", "#2f81d6", "#d2601a"
WIDTH, LEFT, RIGHT = 860, 350, 690  # the bars lie between LEFT and RIGHT
LINE = 22
PLOT_HEIGHT, PLOT_LEFT = 220, 50
TITLES = {"gpu": "On a GPU", "cpu": "On the CPU", "shapes": "The least favourable shapes"}
WORST = 4  # how many of the worst shapes are shown

Scale = Callable[[float], float]


@dataclass
class Canvas:
    """An SVG drawing that grows downwards, a line at a time."""

    shapes: list[str] = field(default_factory=list)
    bottom: float = 0

    def add(self, tag: str, text: str = "", /, **attributes: object) -> None:
        values = {key: round(v, 1) if isinstance(v, float) else v for key, v in attributes.items()}
        listed = "".join(f' {key.replace("_", "-")}="{value}"' for key, value in values.items())
        self.shapes.append(f"<{tag}{listed}>{escape(text)}</{tag}>")

    def text(
        self, x: float, middle: float, words: str, anchor: str = "start", **more: object
    ) -> None:
        self.add("text", words.replace("`", ""), x=x, y=middle + 4.5, text_anchor=anchor, **more)

    def rule(self, x1: float, y1: float, x2: float, y2: float, **more: object) -> None:
        self.add("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=INK, **more)

    def next_line(self) -> float:
        """Adds a line, and returns the y of its middle."""
        self.bottom += LINE
        return self.bottom - LINE / 2

    def heading(self, title: str, hardware: str) -> None:
        self.bottom += LINE / 2
        self.text(0, self.next_line(), title, font_weight="bold", font_size=15)
        self.text(0, self.next_line(), hardware, font_size=12)

    def finish(self) -> str:
        height = round(self.bottom + LINE / 2)
        start = (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" '
            f'width="{WIDTH}" height="{height}" font-family="Helvetica, Arial, sans-serif" '
            f'font-size="13" fill="{INK}">'
        )
        title = "<title>Plait's speed as a multiple of its fastest peer's</title>"
        return "\n".join([start, title, *self.shapes, "</svg>\n"])


def logarithmic(least: float, most: float, start: float, end: float) -> Scale:
    return lambda value: start + (end - start) * math.log(value / least) / math.log(most / least)


def round_numbers() -> Iterator[float]:
    return (digit * 10.0**power for power in range(-3, 6) for digit in (1, 2, 5))


def draw_bar(canvas: Canvas, row: Row, ratio: float, place: Scale) -> None:
    """Draws a bar from 1x to the ratio, so that a loss points to the left."""
    middle, (left, right) = canvas.next_line(), sorted([place(1), place(ratio)])
    colour = AHEAD if ratio >= 1 else BEHIND
    canvas.text(LEFT - 10, middle, row.work, "end")
    canvas.add("rect", x=left, y=middle - 7, width=max(right - left, 1), height=14, fill=colour)
    canvas.text(RIGHT + 55, middle, f"{say_number(ratio)}x", "end", fill=colour, font_weight="bold")
    canvas.text(RIGHT + 63, middle, row.peer or "")


def choose_rows(result: Result) -> list[tuple[Row, float]]:
    rows = [(row, row.ratio) for row in result.rows if row.ratio]
    return sorted(rows, key=lambda pair: pair[1])[:WORST] if result.part == "shapes" else rows


def draw_ratios(canvas: Canvas, results: list[Result]) -> None:
    """Draws the bars of every group, on one scale."""
    ratios = [ratio for result in results for _, ratio in choose_rows(result)]
    least = max(tick for tick in round_numbers() if tick <= min(1, *ratios))
    most = min(tick for tick in round_numbers() if tick >= max(2, *ratios))
    place = logarithmic(least, most, LEFT, RIGHT)
    for result in results:
        canvas.heading(f"{TITLES[result.part]}: times the fastest peer's speed", result.hardware)
        rows = choose_rows(result)
        top, bottom = canvas.bottom, canvas.bottom + LINE * len(rows)
        for tick in (tick for tick in round_numbers() if least <= tick <= most):
            canvas.rule(place(tick), top, place(tick), bottom, opacity=1 if tick == 1 else 0.3)
            canvas.text(place(tick), bottom + LINE / 2, f"{tick:g}x", "middle", font_size=11)
        for row, ratio in rows:
            draw_bar(canvas, row, ratio, place)
        canvas.next_line()


def draw_cores(canvas: Canvas, result: Result) -> None:
    """Plots speed against threads, relative to the peer on every core, with the I/O limit."""
    points = {row.threads: row.ratio for row in result.rows if row.threads and row.ratio}
    first = result.rows[0]
    levels = {str(first.peer): 1.0}
    if first.limit and first.peer:
        levels[first.limit.name] = first.peers[first.peer] / first.limit.seconds
    canvas.heading("From file to file, by threads: times the peer's speed", result.hardware)
    top, base = canvas.bottom + LINE, canvas.bottom + LINE + PLOT_HEIGHT
    highest = max(*points.values(), *levels.values())
    across = logarithmic(1, max(2, *points), PLOT_LEFT, RIGHT - PLOT_LEFT)

    def up(ratio: float) -> float:
        return base - (base - top) * ratio / highest

    canvas.rule(0, base, RIGHT, base)
    for name, level in levels.items():
        canvas.rule(0, up(level), RIGHT, up(level), stroke_dasharray="5 4")
        canvas.text(RIGHT + 8, up(level), f"{say_number(level)}x {name}")
    corners = " ".join(
        f"{across(threads):.1f},{up(ratio):.1f}" for threads, ratio in points.items()
    )
    canvas.add("polyline", points=corners, fill="none", stroke=AHEAD, stroke_width=2)
    for threads, ratio in points.items():
        x, label = across(threads), f"{say_number(ratio)}x"
        canvas.add("circle", cx=x, cy=up(ratio), r=4, fill=AHEAD)
        canvas.text(x, base + 1.4 * LINE, label, "middle", fill=AHEAD, font_weight="bold")
        canvas.text(x, base + LINE / 2, f"{threads} thread{'s' * (threads > 1)}", "middle")
    canvas.bottom = base + 2 * LINE


def draw_chart(results: list[Result]) -> str:
    """Returns the SVG. Its scaling curve comes from the machine with the most cores."""
    canvas, compared = Canvas(), [result for result in results if choose_rows(result)]
    if groups := [result for part in TITLES for result in compared if result.part == part]:
        draw_ratios(canvas, groups)
    if curves := [result for result in compared if result.part == "cores"]:
        draw_cores(canvas, max(curves, key=lambda result: result.rows[-1].threads or 0))
    return canvas.finish()
