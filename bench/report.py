"""Writes a run's figures into docs/performance.md, and draws its chart."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from bench.table import Table, number
from tools.simulated import ROOT

PAGE, CHART = ROOT / "docs/performance.md", ROOT / "docs/performance.svg"
NAMES = {"zeppole": "Zeppole", "intel": "Intel", "rusticl": "Rusticl"}
COLOURS = {"intel": "#0969da", "rusticl": "#bc4c00"}


def markdown(rows: Sequence[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in rows]
    return "\n".join([lines[0], "|---" + "|--:" * (len(rows[0]) - 1) + "|", *lines[1:]])


def mean_cells(table: Table, names: Sequence[str]) -> Iterator[str]:
    """Each driver's figure, with the ratio beside a peer's; of several rows, geometric means."""
    for measure in range(len(table.measures)):
        for driver in table.drivers:
            ratios = table.ratios(measure, driver, names) if driver != table.drivers[0] else []
            value = table.mean(measure, driver, names)
            yield value + (f" ({number(geometric_mean(ratios))}x)" if ratios else "")


def tabulate(table: Table) -> str:
    heading = [table.title, *(f"{NAMES.get(driver, driver)} {measure}".strip()
                              for measure in table.measures for driver in table.drivers)]
    if not table.summarised:
        return markdown([heading, *([name, *mean_cells(table, [name])] for name in table.rows)])
    common = table.common_rows()
    groups: dict[str, list[str]] = {}
    for name in common:
        groups.setdefault(name.partition("/")[0], []).append(name)
    rows = [[f"{title} ({len(names)})", *mean_cells(table, names)]
            for title, names in [*groups.items(), ("**all**", common)]]

    def worst(measure: int, driver: str) -> str:
        ratios = [(ratio, name) for name in table.rows
                  for ratio in table.ratios(measure, driver, [name])]
        shown = ratios and driver != table.drivers[0]
        return f"{number(min(ratios)[0])}x, {min(ratios)[1]}" if shown else ""
    rows.append(["worst", *(worst(measure, driver) for measure in range(len(table.measures))
                            for driver in table.drivers)])
    missing = [f"{name} ({', '.join(NAMES.get(d, d) for d in table.drivers if d not in row)})"
               for name, row in table.rows.items() if name not in common]
    note = f"\n\nLeft out of the means, because a driver failed: {', '.join(missing)}."
    return markdown([heading, *rows]) + (note if missing else "")


@dataclass
class Bar:
    """A line of the chart: one row of a table, or all its rows."""
    label: str
    table: str
    target: float
    row: str = ""
    measure: int = 0


BARS = [Bar("Platform to ready queue", "start", 5, "platform to ready queue"),
        Bar("Start-up and first build", "start", 4, "both"),
        Bar("Building real programs", "compile", 5),
        Bar("Set an argument and enqueue", "host", 3, "set an argument and enqueue"),
        Bar("The application's memory", "memory", 5, "the application"),
        Bar("Modelled cycles", "tuned", 1.1, measure=3),
        Bar("Modelled cycles, held out", "held-out", 1.1, measure=3)]


def chart(tables: Mapping[str, Table]) -> str:
    left, step, top, bottom = 200, 40, 50, 50 + 40 * len(BARS)

    def x(ratio: float) -> int:
        return round(left + 64 * (math.log2(min(max(ratio, 0.5), 128)) + 1))
    parts = [f'<rect width="740" height="{bottom + 30}" fill="white"/>',
             '<text x="10" y="20">Times better than '
             + " and ".join(f'<tspan fill="{colour}">{NAMES[driver]}</tspan>'
                            for driver, colour in COLOURS.items()) + ", cut off at 128</text>",
             '<text x="10" y="38" fill="#57606a">A small dot is one program, a large one the '
             'geometric mean, and a black bar the target.</text>']
    for ratio in (2.0 ** n for n in range(-1, 8)):
        grey = "#888" if ratio == 1 else "#ddd"
        parts += [f'<path d="M{x(ratio)} {top}V{bottom}" stroke="{grey}"/>',
                  f'<text x="{x(ratio)}" y="{bottom + 18}" text-anchor="middle">{ratio:g}x</text>']
    for line, bar in enumerate(BARS):
        table, y = tables[bar.table], top + step * line + step // 2
        parts += [f'<text x="10" y="{y + 4}">{bar.label}</text>',
                  f'<path d="M{x(bar.target)} {y - 15}v30" stroke="black" stroke-width="2"/>']
        for down, (driver, colour) in zip((-7, 7), COLOURS.items()):
            ratios = table.ratios(bar.measure, driver, [bar.row] if bar.row else list(table.rows))
            dots = [(ratio, 2.5, 0.35) for ratio in ratios]
            dots += [(geometric_mean(ratios), 6, 1)] if ratios else []
            parts += [f'<circle cx="{x(ratio)}" cy="{y + down}" r="{radius}" fill="{colour}" '
                      f'opacity="{opacity}"/>' for ratio, radius, opacity in dots]
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 740 {bottom + 30}" '
                      'font-family="sans-serif" font-size="13">', *parts, "</svg>\n"])


def write(tables: Mapping[str, Table], machine: str) -> None:
    """Fills each pair of <!-- NAME --> and <!-- end --> in the page."""
    texts = {"machine": machine, **{key: tabulate(table) for key, table in tables.items()}}
    PAGE.write_text(re.sub(r"(?s)<!-- ([\w-]+) -->.*?<!-- end -->",
                           lambda m: f"<!-- {m[1]} -->\n\n{texts[m[1]]}\n\n<!-- end -->",
                           PAGE.read_text()))
    CHART.write_text(chart(tables))
