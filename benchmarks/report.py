"""What a measure finds, and how that is written into the docs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from gateway import ROOT

PAGE = ROOT / "docs" / "performance.md"
CHART = ROOT / "docs" / "tpch.svg"
COLOURS = ("#1a7f37", "#bf8700", "#0969da", "#8250df", "#cf222e")


@dataclass
class Finding:
    markdown: str
    chart: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # Ratios, by engine and then by query.
    page: Path = PAGE


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (heads, *rows)]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]])


def _chart(ratios: Mapping[str, Mapping[str, float]]) -> str:
    """A dot for each engine and query, on a logarithmic scale."""
    queries = list(next(iter(ratios.values())))
    logs = [math.log10(ratio) for each in ratios.values() for ratio in each.values()]
    powers = range(math.floor(min(logs)), math.ceil(max(logs)) + 1)
    width, height = 70 + 34 * len(queries), 20 + 80 * len(powers)

    def y(log: float) -> float:
        return round(60 + 80 * (powers[-1] - log), 1)

    def text(x: float, at: float, words: str, anchor: str) -> str:
        return f'<text x="{x}" y="{at + 4}" text-anchor="{anchor}">{escape(words)}</text>'

    shapes = [f'<rect width="{width}" height="{height}" fill="white"/>']
    shapes.append(text(10, 14, "TPC-H: time over that of one Postgres holding everything. Lower is better.", "start"))
    for power in powers:
        shapes.append(f'<path d="M50 {y(power)}H{width - 10}" stroke="{"black" if power == 0 else "#ddd"}"/>')
        shapes.append(text(44, y(power), f"{10**power:g}", "end"))
    shapes += [text(70 + 34 * n, height - 20, query, "middle") for n, query in enumerate(queries)]
    for n, ((engine, each), colour) in enumerate(zip(ratios.items(), COLOURS, strict=False)):
        dots = [(70 + 34 * queries.index(query), y(math.log10(ratio))) for query, ratio in each.items()]
        shapes += [f'<circle cx="{x}" cy="{at}" r="4" fill="{colour}"/>' for x, at in [(60 + 110 * n, 38), *dots]]
        shapes.append(text(70 + 110 * n, 38, engine, "start"))
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" '
    return "\n".join([svg + 'font-size="12">', *shapes, "</svg>\n"])


def write(measure: str, finding: Finding) -> None:
    """Replaces what stands between the measure's two comments. If the page lacks them, they go at its end."""
    start, end = f"<!-- {measure} -->", f"<!-- /{measure} -->"
    before, _, rest = finding.page.read_text().partition(start)
    after = rest.partition(end)[2] or "\n\n"
    finding.page.write_text(f"{before}{start}\n{finding.markdown}\n{end}{after}")
    if finding.chart:
        CHART.write_text(_chart(finding.chart))
