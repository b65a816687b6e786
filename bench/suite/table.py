"""The one table: a row for each case and interface, with the worst ratios last."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from harness import print_table

from suite.bench import FACTORS, Case
from suite.results import Entry, Result, Results

FIGURES = ["seconds", "speed", "peak MiB"]
HEADER = ["work", "interface", "against", "input"]
HEADER += [*(f"{size}: {figure}" for size in FACTORS for figure in FIGURES), "check"]
LEGEND = """
Pairs of figures are Tandem / rival, on {cores} cores, and speed is the rival's time over Tandem's. Of several rivals
or settings the fastest counts. Times are those of whole processes unless the row says otherwise, and memory is
that of the largest process. Rows with a baseline come first, and then those with a peer; each part ends with its worst."""


class Row(NamedTuple):
    """Rows sort into those without a figure, those with a baseline and those with a peer, each from the fastest."""

    part: int
    slowness: float
    cells: list[str]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def figures(entry: Entry | None) -> list[str]:
    if not (entry and entry.ours and entry.theirs):
        return [""] * len(FIGURES)
    ours, theirs = entry.ours, entry.theirs
    return [
        f"{number(ours.wall)} / {number(theirs.wall)}",
        f"{number(theirs.wall / ours.wall)}x",
        f"{ours.peak_mib:,.0f} / {theirs.peak_mib:,.0f}",
    ]


def excerpt(message: str) -> str:
    """Fit a message into a cell. The file of results has all of it."""
    return textwrap.shorten(message, 160).replace("|", "\\|")


def distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


def row(case: Case, interface: str, by_size: dict[str, Result]) -> Row:
    results = by_size.values()
    entries = {size: r.entries[interface] for size, r in by_size.items() if interface in r.entries}
    speeds = [speed for entry in entries.values() if (speed := entry.speed())]
    baseline = any(r.baseline for r in results)
    against = "baseline: " * baseline + "; ".join(distinct(r.rival for r in results))
    units = " and ".join(f"{r.units:,}" for r in results) + f" {case.unit}" if case.units else "none"
    problems = distinct(f"{e.state}: {excerpt(e.note)}" for e in entries.values() if e.state != "measured")
    note = "; ".join(problems) or list(entries.values())[-1].note
    cells = [case.name, interface, against, units]
    cells += [*(cell for size in FACTORS for cell in figures(entries.get(size))), note]
    return Row(0 if not speeds else 1 if baseline else 2, -min(speeds, default=0), cells)


def show(cases: Sequence[Case], results: Results) -> bool:
    """Print what is known of the cases, and return whether nothing has failed."""
    rows, stale, failed = [], [], False
    for case in cases:
        by_size = {size: r for size in FACTORS if (r := results.latest.get((case.name, size)))}
        for interface in distinct(name for r in by_size.values() for name in r.entries):
            rows.append(row(case, interface, by_size))
        failed |= any(e.state == "failed" for r in by_size.values() for e in r.entries.values())
        if any(results.programs[case.name, size] != results.program for size in by_size):
            stale.append(case.name)
    print_table(HEADER, [r.cells for r in sorted(rows)])
    print(LEGEND.format(**results.setting))
    if stale:
        print(f"\nMeasured with another build of tandem: {', '.join(stale)}.")
    return not failed
