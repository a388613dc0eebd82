#!/usr/bin/env python3
"""Draws SMCalFlow-CS's few-shot sets as Yin et al.'s Appendix A does: again, until one covers the common phrases."""

import argparse
import json
import random
import re
from pathlib import Path

BOSS = "(manager|boss|supervisor)"
PHRASES = [
    rf"\bmy {BOSS}",
    r"\bmy team",
    rf"\b(his|her) {BOSS}",
    r"\b(his|her) team",
    rf"'s {BOSS}",
    r"'s team",
    r"\breports\b",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="train-compositional.jsonl")
    lines = parser.parse_args().file.read_text(encoding="utf-8").splitlines()
    said = dict(enumerate((json.loads(line)["utterance"].lower() for line in lines), 1))
    generator = random.Random(1)
    for _ in range(6):
        rows: list[int] = []
        while not all(any(re.search(phrase, said[row]) for row in rows) for phrase in PHRASES):
            rows = generator.sample(list(said), 16)
        print(",".join(map(str, sorted(rows))))


if __name__ == "__main__":
    main()
