#!/usr/bin/env python3
"""Draws docs/history.svg from the results of models/papers/he-history.toml. Needs matplotlib.

Usage: python scripts/history.py [the experiment's --out folder]
"""

import json
import sys
import tomllib
from pathlib import Path
from statistics import mean

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parent.parent / "docs"
PAPERS = DOCS.parent / "models" / "papers"
SLICES = {"all": "All turns", "needs context": "Turns that need context"}


def accuracy(results: Path, system: str, split: str, part: str) -> float:
    """The mean over the system's seeds."""
    files = sorted(results.glob(f"{system}.*/result.json"))
    if not files:
        sys.exit(f"{results} has no finished run of {system}")
    return mean(float(json.loads(file.read_text())[split][part]) for file in files)


def main() -> None:
    results = Path(sys.argv[1]) if len(sys.argv) > 1 else PAPERS / "results"
    systems = tomllib.loads((PAPERS / "he-history.toml").read_text())["system"]
    sizes = [system["history"] for system in systems]
    # Text stays text, and the same results give the same file.
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "history", "font.family": "sans-serif"})
    figure, panels = plt.subplots(1, len(SLICES), figsize=(8, 3), layout="constrained")
    for panel, (part, title) in zip(panels, SLICES.items(), strict=True):
        for split, style in [("test", "o-"), ("dev", "s--")]:
            panel.plot(sizes, [accuracy(results, s["name"], split, part) for s in systems], style, label=split)
        panel.set(title=title, xlabel="earlier turns seen", ylabel="exact match, %", xticks=sizes)
        panel.grid(alpha=0.3)
    panels[0].legend()
    figure.savefig(DOCS / "history.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
