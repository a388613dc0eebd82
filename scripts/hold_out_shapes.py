#!/usr/bin/env python3
"""Copies the written turns to OUT/written without the plans of a fifth of the shapes, which go to OUT/unseen.txt.

A plan's shape is its `do`, `if` or `each`, with the verbs of its steps in order.
"""

import argparse
import re
import zlib
from pathlib import Path

HOLDERS = {"do", "if", "then", "else", "each"}


def shape(line: str) -> list[str]:
    program = re.sub(r'"(?:[^"\\]|\\.)*"', "", line.rsplit(" => ", 1)[1])
    found: list[str] = []
    parents = ["do"]
    for opens, name, closes in re.findall(r"(\(?)([a-z-]+)|(\))", program):
        if closes:
            parents.pop()
            continue
        if all(parent in HOLDERS for parent in parents):
            found.append(name)
        if opens:
            parents.append(name)
    return found


def is_held_out(line: str) -> bool:
    heads = shape(line)
    return heads[0] in HOLDERS and zlib.crc32(" ".join(heads).encode()) % 5 == 0


def dialogues(file: Path) -> list[list[str]]:
    found: list[list[str]] = []
    for line in map(str.strip, file.read_text(encoding="utf-8").splitlines()):
        if line.startswith("@") and found:
            found[-1].append(line)
        elif line and not line.startswith("#"):
            found.append([line])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("written", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    (arguments.out / "written").mkdir(parents=True)
    unseen: list[str] = []
    for file in sorted(arguments.written.glob("*.txt")):
        user = dialogues(file)
        unseen += [turns[0] for turns in user if is_held_out(turns[0])]
        kept = [line for turns in user if not any(map(is_held_out, turns)) for line in turns]
        (arguments.out / "written" / file.name).write_text("\n".join(kept) + "\n", encoding="utf-8")
    (arguments.out / "unseen.txt").write_text("\n".join(unseen) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
