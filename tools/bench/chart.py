"""Draws each workload's speed-up over its fastest peer. Usage: chart.py FIGURES.json CHART.svg"""

import json
import sys
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from peers import CALL_BOUND


def speedups(figures: Path) -> list[tuple[float, str, str]]:
    bars = []
    for workload, row in json.loads(figures.read_text()).items():
        times = row["us"]
        if workload in CALL_BOUND or "smelt" not in times:
            continue
        best = min(times.keys() - {"smelt", "floor"}, key=times.get)
        bars.append((times[best] / times["smelt"], workload, best))
    return sorted(bars)


def draw(bars: list[tuple[float, str, str]], chart: Path) -> None:
    figure = Figure(figsize=(7.5, 1 + 0.25 * len(bars)), layout="constrained")
    axes = figure.subplots()
    drawn = axes.barh(
        [workload for _, workload, _ in bars],
        [ratio - 1 for ratio, _, _ in bars],
        left=1,
        color=["tab:blue" if ratio >= 1 else "tab:red" for ratio, _, _ in bars],
    )
    axes.bar_label(drawn, [f"{ratio:.2f} ({peer})" for ratio, _, peer in bars], padding=3, size=8)
    axes.set_xscale("log", base=2)
    axes.set_xlim(min(0.8, bars[0][0] / 2), bars[-1][0] * 2.5)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xlabel("fastest peer's time / smelt's time")
    axes.margins(y=0.01)
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(chart, metadata={"Date": None})


if __name__ == "__main__":
    draw(speedups(Path(sys.argv[1])), Path(sys.argv[2]))
