"""Draws the sweep: `python3 benches/plot.py sweep.txt docs/sweep.png`."""

import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt

LINE = re.compile(r"sweep (\w+) \[\d+, (\d+)\] \[(\d)\]\t([\d.]+)\tPyTorch ([\d.]+)")


def main(report: Path, picture: Path) -> None:
    text = report.read_text()
    rows = LINE.findall(text)
    figure, panels = plt.subplots(1, 2, figsize=(11, 3.8), sharey=True, layout="constrained")
    for panel, axis, title in zip(panels, "10", ("along rows", "down columns"), strict=True):
        for operator, style in (("sum", "-"), ("argmax", "--")):
            points = [row for row in rows if (row[0], row[2]) == (operator, axis)]
            for column, name, colour in ((3, "wycl", "#0b7285"), (4, "PyTorch", "#e8590c")):
                lengths, rates = [int(p[1]) for p in points], [float(p[column]) for p in points]
                panel.plot(lengths, rates, style, color=colour, label=f"{name} {operator}")
        panel.set_xscale("log", base=2)
        panel.set(title=title, xlabel="elements in a row", ylim=(0, None))
        panel.grid(alpha=0.25)
    panels[0].set(ylabel="GB/s of input")
    panels[0].legend(loc="lower right")
    figure.suptitle(f"2²⁸ f32 as a matrix, on an {text.split(' (')[0]}")
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
