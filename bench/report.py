"""Writes the results into docs/benchmarks.md, below its marker."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import charts
from harness import Curve, Figure, Ratio, Result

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


def ratio_table(ratios: Sequence[Ratio]) -> str:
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


def write(results: Sequence[Result], server_version: str, docs: Path) -> None:
    cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or ["unknown CPU"]
    parts = [f"Measured on PostgreSQL {server_version} and {os.cpu_count()} cores ({cpu[0]})."]

    charts.draw_generators([r for r in results if isinstance(r, Ratio)], docs / "generators.svg")
    for title, group in grouped(results, lambda r: r.group).items():
        parts.append(f"### {title}")
        figures = [r for r in group if isinstance(r, Figure)]
        if ratios := [r for r in group if isinstance(r, Ratio)]:
            parts.append(ratio_table(ratios))
        if plain := [f for f in figures if not f.subject]:
            parts.append(figure_table(plain))
        if compared := [f for f in figures if f.subject]:
            parts.append(subject_table(compared))
        if curves := [r for r in group if isinstance(r, Curve)]:
            charts.draw_insert_rates(curves, docs / "insert-rates.svg")
            parts.append("![Insert rate of each key as the table grows](insert-rates.svg)")

    page = docs / "benchmarks.md"
    head = page.read_text().partition(MARKER)[0]
    page.write_text(head + "\n\n".join([MARKER, *parts]) + "\n")
    print(f"wrote {page} and its charts")
