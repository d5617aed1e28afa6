"""Draws the suite `calls` by size: `python3 benches/plot.py calls.txt docs/sizes.png`."""

import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt

LINE = re.compile(r"(?m)^(\w+) 2\^(\d+)\t([\d.]+)\tCUB ([\d.]+) \S+\tPyTorch ([\d.]+) \S+$")
LIBRARIES = (("wycl", "#0b7285"), ("CUB", "#5c940d"), ("PyTorch", "#e8590c"))


def main(report: Path, picture: Path) -> None:
    text = report.read_text()
    rows = LINE.findall(text)
    figure, panels = plt.subplots(1, 2, figsize=(11, 3.8), sharey=True, layout="constrained")
    for panel, operator in zip(panels, ("sum", "argmax"), strict=True):
        points = [row for row in rows if row[0] == operator]
        lengths = [2 ** int(point[1]) for point in points]
        for column, (name, colour) in enumerate(LIBRARIES, start=2):
            rates = [float(point[column]) for point in points]
            panel.plot(lengths, rates, ".-", color=colour, label=name)
        panel.set_xscale("log", base=2)
        panel.set(title=operator, xlabel="elements", yscale="log")
        panel.grid(alpha=0.25)
    panels[0].set(ylabel="GB/s of input")
    panels[0].legend(loc="lower right")
    figure.suptitle(f"Ordinary calls on f32, on an {text.split(' (')[0]}")
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
