"""The charts in docs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from harness import Curve, Ratio

OURS, PEER = "#1f6fb4", "#9aa0a6"

# The same results give the same file.
matplotlib.rcParams.update({"svg.hashsalt": "uuidx", "svg.fonttype": "none", "font.size": 10})


def new_axes(title: str, height: float) -> Any:
    axes = Figure(figsize=(7.5, height), layout="constrained").subplots()
    axes.set_title(title, loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def save(axes: Any, path: Path) -> None:
    axes.figure.savefig(path, metadata={"Date": None, "Creator": None})


def draw_generators(ratios: Sequence[Ratio], path: Path) -> None:
    """The bare generators that have a target, each below its peer, at a million rows."""
    bars: dict[str, tuple[float, str, str]] = {}
    for r in ratios:
        if r.group == "Generators" and r.name.startswith("SELECT") and r.target:
            bars.setdefault(r.peer, (r.peer_ns, PEER, f"{r.peer_ns:.0f} ns"))
            bars[r.name] = (r.ours_ns, OURS, f"{r.ours_ns:.0f} ns, {r.speedup:.1f}x as fast")
    lengths, colours, notes = zip(*bars.values(), strict=True)

    axes = new_axes("Cost of one id, in a SELECT of a million (shorter is better)", 2.4)
    names = [name.removeprefix("SELECT ") for name in bars]
    axes.bar_label(axes.barh(names, lengths, color=colours), notes, padding=4)
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.xaxis.set_visible(False)
    axes.spines["bottom"].set_visible(False)
    save(axes, path)


def draw_insert_rates(curves: Sequence[Curve], path: Path) -> None:
    axes = new_axes("Insert rate as the primary key outgrows shared_buffers", 4)
    for curve in curves:
        parts = len(curve.rates)
        millions = [curve.rows * (n + 1) / parts / 1e6 for n in range(parts)]
        axes.plot(millions, [rate / 1e3 for rate in curve.rates], ".-", label=curve.subject)
    axes.set(xlabel="million rows in the table", ylabel="thousand rows a second", ylim=(0, None))
    axes.grid(axis="y", alpha=0.3)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    save(axes, path)
