"""Writes the results into docs/benchmarks.md, at its markers."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import charts
import summary
from harness import TARGET_ROWS, Curve, Figure, Ratio, Result

SUMMARY_MARKER = "<!-- make bench-report writes the table between these two lines -->"
MARKER = "<!-- make bench-report writes the rest of this page -->"

T = TypeVar("T")
Key = TypeVar("Key")


def grouped(items: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def number(amount: float) -> str:
    return f"{amount:,.0f}" if amount >= 100 else f"{amount:.3g}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def size_headers(sizes: Sequence[int]) -> list[str]:
    return [f"{rows:,} rows" for rows in sizes] if len(sizes) > 1 else ["Result"]


def cell(ratio: Ratio) -> str:
    ns = ratio.ours_ns
    cost = (
        f"{number(ns)} ns"
        if ns < 1e4
        else f"{number(ns / 1e3)} µs"
        if ns < 1e7
        else f"{number(ns / 1e6)} ms"
    )
    return f"{ratio.speedup:.2f}x, {cost}" + (" **missed**" if ratio.missed else "")


def ratio_table(ratios: Sequence[Ratio]) -> str:
    sizes = sorted({r.rows for r in ratios})
    rows = []
    for (name, peer), runs in grouped(ratios, lambda r: (r.name, r.peer)).items():
        cells = {r.rows: cell(r) for r in runs}
        target = next((f"{r.target:.3g}x" for r in runs if r.target), "")
        rows.append([name, peer, target, *(cells.get(size, "") for size in sizes)])
    return table(["What", "Beside", "Target", *size_headers(sizes)], rows)


def figure_table(figures: Sequence[Figure]) -> str:
    sizes = sorted({f.rows for f in figures})
    rows = []
    for name, runs in grouped(figures, lambda f: f.name).items():
        cells = {f.rows: f"{number(f.amount)} {f.unit}" for f in runs}
        rows.append([name, *(cells.get(size, "") for size in sizes)])
    return table(["What", *size_headers(sizes)], rows)


def subject_table(figures: Sequence[Figure]) -> str:
    subjects = grouped(figures, lambda f: f.subject)
    rows = [
        [f"{name}, {unit}", *(number(f.amount) for f in runs)]
        for (name, unit), runs in grouped(figures, lambda f: (f.name, f.unit)).items()
    ]
    return table([f"{figures[0].rows:,} rows", *subjects], rows)


def summary_table(ratios: Sequence[Ratio]) -> str:
    """Each feature beside its best alternative, at the size that the targets are set for."""
    runs = grouped(ratios, lambda r: (r.name, r.peer))
    rows = []
    for row in summary.ROWS:
        ratio = min(runs[row.name, row.peer], key=lambda r: abs(r.rows - TARGET_ROWS))
        rows.append([row.feature, row.alternative, cell(ratio)])
    return table(["Feature", "Beside", "Speed, and our cost"], rows)


def section(results: Sequence[Result], docs: Path) -> str:
    parts = []
    figures = [r for r in results if isinstance(r, Figure)]
    if ratios := [r for r in results if isinstance(r, Ratio)]:
        parts.append(ratio_table(ratios))
    if plain := [f for f in figures if not f.subject]:
        parts.append(figure_table(plain))
    if compared := [f for f in figures if f.subject]:
        parts.append(subject_table(compared))
    if curves := [r for r in results if isinstance(r, Curve)]:
        charts.draw_insert_rates(curves, docs / "insert-rates.svg")
        parts.append("![Insert rate of each key as the table grows](insert-rates.svg)")
    return "\n\n".join(parts)


def write(
    results: Sequence[Result], titles: Sequence[str], server_version: str, docs: Path
) -> None:
    """Writes a section for each title. A title that has no results keeps its present section."""
    page = docs / "benchmarks.md"
    head, _, tail = page.read_text().partition(MARKER)
    sections = dict(re.findall(r"^### ([^\n]*)\n\n(.*?)\s*(?=^### |\Z)", tail, re.M | re.S))
    for title, group in grouped(results, lambda r: r.group).items():
        sections[title] = section(group, docs)

    ratios = [r for r in results if isinstance(r, Ratio)]
    charts.draw_generators(ratios, docs / "generators.svg")
    cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or ["unknown CPU"]
    machine = f"Measured on PostgreSQL {server_version} and {os.cpu_count()} cores ({cpu[0]})."
    before, _, after = head.split(SUMMARY_MARKER)
    parts = [
        before + SUMMARY_MARKER,
        summary_table(ratios),
        machine,
        SUMMARY_MARKER + after + MARKER,
        *(f"### {title}\n\n{sections[title]}" for title in titles),
    ]
    page.write_text("\n\n".join(parts) + "\n")
    print(f"wrote {page} and its charts")
