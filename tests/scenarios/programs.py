"""Reads `NAME.programs`: the program for each turn of the scenarios in `NAME.jsonl`. README.md gives the format."""

from __future__ import annotations

import json
import re
from pathlib import Path

from home import Json

SPAN = re.compile(r'"(?:[^"\\]|\\.)*"|@(\d+):(\d+)')


def read(path: Path) -> dict[tuple[str, int], str]:
    """Programs by scenario id and turn, counted from 1."""
    lines = path.read_text(encoding="utf-8").splitlines()
    rows = (line.split(maxsplit=2) for line in lines if line and not line.startswith("#"))
    return {(name, int(number)): program for name, number, program in rows}


def filled(program: str, said: str) -> str:
    """The program with each `@START:END` replaced by those characters of what was said, as a string."""

    def text(span: re.Match[str]) -> str:
        return json.dumps(said[int(span[1]) : int(span[2])], ensure_ascii=False) if span[1] else span[0]

    return SPAN.sub(text, program)


def labelled(scenario: Json, programs: dict[tuple[str, int], str]) -> Json:
    """The scenario with a `program` in each turn. One that only answers a proposal needs no entry: it is a yes."""
    turns = []
    for number, turn in enumerate(scenario["turns"], 1):
        program = programs.get((scenario["id"], number), "(confirm)" if turn.get("if") == "confirm" else None)
        if program is None:
            raise ValueError(f"no program for turn {number} of {scenario['id']}")
        turns.append(turn | {"program": filled(program, turn["say"])})
    return scenario | {"turns": turns}
