"""Runs attendant and other programs, and stops at the first check that fails."""

import itertools
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

HOST, PASSWORD, TOKEN = "127.0.0.1", "open 'sesame' $é", "a-token-for-xoauth2"
# The binary and its flags.
COMMAND: list[str] = []
SECRETS = itertools.count()

Answer = dict[str, Any]


def check(what: str, found: object, wanted: object = True) -> None:
    if found != wanted:
        sys.exit(f"FAILED {what}: {found!r}, not {wanted!r}")
    print("ok", what, flush=True)


def check_has(what: str, text: str, *parts: str) -> None:
    check(what, all(part in text for part in parts) or text)


def run(*command: object, stdin: str = "", status: int = 0) -> str:
    """Returns all that it printed."""
    words = list(map(str, command))
    done = subprocess.run(words, input=stdin, text=True, capture_output=True, timeout=300, check=False)
    if done.returncode != status:
        sys.exit(f"FAILED {words} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr


def write(name: str | Path, text: str, mode: int = 0o600) -> Path:
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def secret_command(secret: str) -> str:
    """Like a password manager's, it prints more lines after the secret."""
    return f"cat '{write(f'secrets/my {next(SECRETS)}', secret + chr(10) + 'url: example.com' + chr(10))}'"


def wait_for(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"FAILED waiting for {what}")
        time.sleep(0.1)


def turns(*programs: str) -> str:
    return "".join(f"/run {program}\n" for program in programs)


class Home:
    def __init__(self, name: str) -> None:
        self.path = Path(name).absolute()

    def words(self, *arguments: object) -> list[str]:
        clock = ["--now", "2027-03-10T10:00", "--tz", "America/New_York"]
        return [*COMMAND, "--home", str(self.path), *clock, *map(str, arguments)]

    def run(self, *arguments: object, stdin: str = "", status: int = 0) -> str:
        return run(*self.words(*arguments), stdin=stdin, status=status)

    def items(self, *arguments: str) -> list[Answer]:
        return [json.loads(line) for line in self.run("list", *arguments, "--json").splitlines()]

    @contextmanager
    def chat(self) -> Iterator[Callable[[str], Answer]]:
        """Gives a function that runs a program as a turn."""
        words = self.words("run", "--json")
        with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as chat:

            def ask(program: str) -> Answer:
                assert chat.stdin and chat.stdout
                print(turns(program), end="", file=chat.stdin, flush=True)
                answer: Answer = json.loads(chat.stdout.readline())
                return answer

            yield ask

    def do(self, *programs: str) -> None:
        """Runs the programs in one chat, with a yes to each that asks for one. Each must end as done."""
        with self.chat() as ask:
            for program in programs:
                answer = ask(program)
                answer = ask("(confirm)") if answer["status"] == "confirm" else answer
                if answer["status"] != "done":
                    sys.exit(f"FAILED {program}: {answer['reply']}")
