#!/usr/bin/env python3
"""Draws docs/screen.svg and docs/week.svg from the real screen, run in tmux. Usage: scripts/screen.py BINARY [FLAG...]"""

import html
import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

COLUMNS, ROWS = 124, 38
# The keys that lead to each picture, and words that show when it is there.
PICTURES = {
    "screen": ("\tj forward it to Mei saying see row two", "Reads as"),
    "week": ("\t\tj move it to Friday at 2pm\r", "clashes"),
}
CELL, LINE, MARGIN = 8.4, 18, 14
TEXT, BACKGROUND = "#dcdfe4", "#16181d"
SHADES = {"░": 0.3, "▒": 0.55, "▓": 0.8, "█": 1}
# Each from the middle of its cell. Fonts leave gaps between rows, so the borders are drawn.
BORDERS = {
    "─": "m-4.2 0h8.4",
    "│": "m0-9v18",
    "╭": "m0 9v-5q0-4 4.2-4",
    "╮": "m0 9v-5q0-4-4.2-4",
    "╰": "m0-9v5q0 4 4.2 4",
    "╯": "m0-9v5q0 4-4.2 4",
}


def capture(command: list[str], folder: str, keys: str, awaited: str) -> str:
    def tmux(*arguments: str) -> str:
        environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        command = ["tmux", "-u", "-f", os.devnull, "-S", f"{folder}/socket", *arguments]
        return subprocess.run(command, check=True, capture_output=True, encoding="utf-8", env=environment).stdout

    def wait_for(words: str) -> None:
        for _ in range(300):
            if words in tmux("capture-pane", "-p"):
                return time.sleep(4)
            time.sleep(0.1)
        sys.exit(f"the screen never showed {words!r}")

    flags = ["--home", f"{folder}/home", "--now", "2027-03-10T10:00", "--tz", "America/New_York"]
    tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), *command, *flags)
    try:
        wait_for("F1 help")
        tmux("send-keys", "-l", keys)
        wait_for(awaited)
        return tmux("capture-pane", "-p", "-e", "-N")
    finally:
        tmux("kill-server")


def colour(index: int) -> str:
    if index >= 232:
        return "#" + f"{8 + 10 * (index - 232):02x}" * 3
    levels = [(index - 16) // step % 6 for step in (36, 6, 1)]
    return "#" + "".join(f"{level and 55 + 40 * level:02x}" for level in levels)


def rows(screen: str) -> Iterator[list[tuple[str, str, bool, bool]]]:
    """Each row as a list of (character, colour, bold, reversed)."""
    fill, bold, reverse = TEXT, False, False
    for line in screen.splitlines():
        row = []
        for codes, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            row += [(character, fill, bold, reverse)] if character else []
            for index, code in re.findall(r"38;5;(\d+)|(\d+)", codes):
                fill = colour(int(index)) if index else TEXT if code in ("0", "39") else fill
                bold = code == "1" or bold and code not in ("0", "22")
                reverse = code == "7" or reverse and code not in ("0", "27")
        yield row


def svg(screen: str) -> Iterator[str]:
    width, height = COLUMNS * CELL + 2 * MARGIN, ROWS * LINE + 2 * MARGIN
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height}" font-size="14" '
        'font-family="ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace">'
    )
    yield f'<rect width="100%" height="100%" rx="8" fill="{BACKGROUND}"/>'
    drawn = {" ", *SHADES, *BORDERS}
    for number, row in enumerate(rows(screen)):
        x, y = float(MARGIN), MARGIN + number * LINE
        for (kind, fill, bold, reverse), run in itertools.groupby(
            row, lambda c: (c[0] if c[0] in drawn else "", *c[1:])
        ):
            text = "".join(cell[0] for cell in run)
            length = len(text) * CELL
            if kind in SHADES or reverse:
                opacity = SHADES.get(kind, 1)
                yield f'<rect x="{x:.1f}" y="{y + 1}" width="{length:.1f}" height="{LINE - 2}" fill="{fill}" opacity="{opacity}" shape-rendering="crispEdges"/>'
            elif kind in BORDERS:
                stroke = f"m-4.2 0h{length:.1f}" if kind == "─" else "m8.4-9".join([BORDERS[kind]] * len(text))
                yield f'<path d="M{x + CELL / 2:.1f} {y + LINE // 2}{stroke}" fill="none" stroke="{fill}"/>'
            if not kind:
                places = " ".join(f"{x + at * CELL:.1f}" for at in range(len(text)))
                weight = ' font-weight="bold"' if bold else ""
                yield f'<text x="{places}" y="{y + 14}" fill="{BACKGROUND if reverse else fill}"{weight}>{html.escape(text)}</text>'
            x += length
    yield "</svg>\n"


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for name, (keys, awaited) in PICTURES.items():
        with tempfile.TemporaryDirectory() as scratch:
            picture = "\n".join(svg(capture(sys.argv[1:], scratch, keys, awaited)))
        (Path(__file__).resolve().parent.parent / "docs" / f"{name}.svg").write_text(picture, encoding="utf-8")
