#!/usr/bin/env python3
"""Copies a folder of written turns, with each dialogue 1 to 6 times: the rarer its forms, the more often.

Train on the copy with a `written_weight` under 1, and a short run spends its steps on what is least known.
"""

import argparse
import math
import re
from collections import Counter
from pathlib import Path

# A turn whose rarest form is used this often stands twice, and one with a form a quarter as common four times.
COMMON = 400
# The same for a form under one parent.
COMMON_PAIR = 40
MOST_COPIES = 6


def forms(line: str) -> set[str]:
    """Each form of a line's program, alone and as PARENT/FORM."""
    program = re.sub(r'"(?:[^"\\]|\\.)*"', "", line.rsplit(" => ", 1)[1])
    found: set[str] = set()
    parents = [""]
    for opens, name, closes in re.findall(r"(\(?)([a-z-]+)|(\))", program):
        if closes:
            parents.pop()
            continue
        found |= {name, f"{parents[-1]}/{name}"}
        if opens:
            parents.append(name)
    return found


def dialogues(file: Path) -> list[list[str]]:
    found: list[list[str]] = []
    for line in map(str.strip, file.read_text(encoding="utf-8").splitlines()):
        if line.startswith("@") and found:
            found[-1].append(line)
        elif line and not line.startswith("#"):
            found.append([line])
    return found


def need(line: str, uses: Counter[str]) -> float:
    rarity = max((COMMON_PAIR if "/" in form else COMMON) / uses[form] for form in forms(line))
    return min(MOST_COPIES, 2 * math.sqrt(rarity))


def copies(dialogue: list[str], uses: Counter[str]) -> int:
    """Halfway between the need of its neediest turn and that of its average one."""
    needs = [need(line, uses) for line in dialogue]
    return max(1, round((max(needs) + sum(needs) / len(needs)) / 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("written", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--once", nargs="*", default=[], metavar="USER", help="users to copy as they are")
    parser.add_argument("--favour", default="", metavar="LETTERS", help="the initials of users to copy more often")
    parser.add_argument("--least", type=int, default=4, metavar="N", help="the fewest copies of their dialogues")
    arguments = parser.parse_args()
    users = {file: dialogues(file) for file in sorted(arguments.written.glob("*.txt"))}
    uses = Counter(form for user in users.values() for dialogue in user for line in dialogue for form in forms(line))
    arguments.out.mkdir(parents=True)
    for file, user in users.items():
        once = file.stem in arguments.once
        least = arguments.least if file.stem[0] in arguments.favour else 1
        lines = [line for turns in user for line in turns * (1 if once else max(least, copies(turns, uses)))]
        (arguments.out / file.name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    main()
