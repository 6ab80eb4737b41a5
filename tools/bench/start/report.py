"""The benchmark's results as medians with their spread: a table, JSON and bar charts."""

import json
import math
import statistics
from html import escape
from pathlib import Path

Samples = dict[str, dict[str, list[float]]]  # by figure, then by contender

LEFT, WIDTH, ROW = 150, 440, 20


def summary(values: list[float]) -> dict[str, float]:
    middle = statistics.median(values)
    return {"median": middle, "least": min(values), "most": max(values), "runs": len(values)}


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


def print_table(samples: Samples) -> None:
    for figure, contenders in samples.items():
        print(figure)
        for name, values in contenders.items():
            spread = f"{number(min(values))} to {number(max(values))}, {len(values)} runs"
            print(f"    {name:<28}{number(statistics.median(values)):>10}   ({spread})")


def chart(samples: Samples) -> str:
    """One bar a contender, on a logarithmic scale."""
    medians = {
        figure: {name: statistics.median(values) for name, values in contenders.items()}
        for figure, contenders in samples.items()
    }
    every = [value for bars in medians.values() for value in bars.values()]
    low, high = math.log10(min(every) / 2), math.log10(max(every))
    shapes, y = [], 0
    for figure, bars in medians.items():
        y += ROW + 8
        shapes.append(f'<text x="8" y="{y}" font-weight="bold">{escape(figure)}</text>')
        for name, value in bars.items():
            y += ROW
            end = WIDTH * (math.log10(value) - low) / (high - low)
            colour = "#0a7d5a" if name == "libgpurtc" else "#9aa5b1"
            shapes += [
                f'<text x="{LEFT - 6}" y="{y}" text-anchor="end">{escape(name)}</text>',
                f'<rect x="{LEFT}" y="{y - 12}" width="{end:.0f}" height="15" fill="{colour}"/>',
                f'<text x="{LEFT + end + 6:.0f}" y="{y}">{number(value)}</text>',
            ]
    note = f'<text x="{LEFT}" y="{y + ROW + 4}" fill="#616e7c">logarithmic; less is better</text>'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 70}" height="{y + 36}" '
        'font-family="sans-serif" font-size="13">\n<rect width="100%" height="100%" fill="#fff"/>\n'
        + "\n".join([*shapes, note, "</svg>\n"])
    )


def write(samples: Samples, machine: dict[str, str], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    figures = {
        figure: {name: summary(values) for name, values in contenders.items()}
        for figure, contenders in samples.items()
    }
    text = json.dumps({"machine": machine, "figures": figures}, indent=1)
    (folder / "start.json").write_text(text + "\n")
    for kind in ("Warm", "Cold"):
        chosen = {figure: bars for figure, bars in samples.items() if figure.startswith(kind)}
        if chosen:
            (folder / f"{kind.lower()}-start.svg").write_text(chart(chosen))
