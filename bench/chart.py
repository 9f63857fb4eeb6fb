"""Our warm lead over the fastest peer of each workload, as an SVG bar chart on a logarithmic axis."""

import math
from collections.abc import Sequence
from xml.etree import ElementTree

from bench.report import figure
from bench.results import Outcome

WIDTH, LEFT, RIGHT, TOP, ROW = 860, 340, 790, 56, 22
WIN, LOSS, GRID = "#2a6fbb", "#c9622b", "#d8d8d8"


def svg(outcomes: Sequence[Outcome]) -> str:
    bars = [(each.workload, *min((each.ratio(peer, "warm_ms"), peer) for peer in each.peers)) for each in outcomes]
    decades = [0, *(math.log10(ratio) for _, ratio, _ in bars)]
    low, high = math.floor(min(decades)), max(math.ceil(max(decades)), 1)
    bottom = TOP + ROW * len(bars)
    style = {"font-family": "sans-serif", "font-size": "12", "viewBox": f"0 0 {WIDTH} {bottom + 12}"}
    root = ElementTree.Element("svg", style, xmlns="http://www.w3.org/2000/svg")

    def position(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log10(ratio) - low) / (high - low)

    def box(x: float, y: float, width: float, height: float, fill: str) -> None:
        sizes = {"x": x, "y": y, "width": width, "height": height}
        ElementTree.SubElement(root, "rect", {name: f"{size:.1f}" for name, size in sizes.items()}, fill=fill)

    def text(words: str, x: float, y: float, anchor: str = "start") -> None:
        ElementTree.SubElement(root, "text", {"text-anchor": anchor}, x=f"{x:.1f}", y=f"{y:.1f}").text = words

    # An opaque ground keeps the text legible on a dark page.
    box(0, 0, WIDTH, bottom + 12, "white")
    text("Warm speed of tl over that of the fastest peer", (LEFT + RIGHT) / 2, 20, "middle")
    for decade in range(low, high + 1):
        tick = position(10**decade)
        box(tick - 0.5, TOP - 4, 1, bottom - TOP + 4, GRID if decade else "black")
        text(f"{10**decade:g}x", tick, TOP - 10, "middle")
    for row, (workload, ratio, peer) in enumerate(bars):
        y = TOP + ROW * row
        start, end = sorted([position(1), position(ratio)])
        text(f"{workload}, against {peer}", LEFT - 10, y + 15, "end")
        box(start, y + 4, end - start, ROW - 8, WIN if ratio >= 1 else LOSS)
        text(f"{figure(ratio)}x", end + 5, y + 15)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode") + "\n"
