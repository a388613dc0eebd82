"""The first release's model still chats, named by --model or installed in a home as `learn` installs one."""

import subprocess
from pathlib import Path

import pytest
from conftest import KEN, TELL_KEN

RELEASE = "8a990884d2078b0161db174578a15b6a67828649"


def fetch_model(folder):
    folder.mkdir(parents=True)
    for name in ("model.json", "vocab.txt", "weights.safetensors"):
        command = ["git", "show", f"{RELEASE}:models/assistant/{name}"]
        shown = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, check=False)
        if shown.returncode:
            pytest.skip("this checkout lacks the history that holds the first release's model")
        (folder / name).write_bytes(shown.stdout)
    return folder


@pytest.mark.parametrize("is_learned", [False, True])
def test_the_first_releases_model_parses_as_it_did(home, is_learned):
    model = fetch_model(home.path / "models/1" if is_learned else home.scratch / "model")
    script = home.put("../script.txt", f"{TELL_KEN}\nyes\n")
    draft, yes = home.lines("run", script, *([] if is_learned else ["--model", model]))
    assert draft["program"] == '(compose (to "Ken") (body "the van is booked"))'
    # In language 1 `body` is the last slot of `compose`, so no closing step follows it.
    assert [step["token"] for step in draft["steps"]] == ["compose", "to", '"Ken', 'Ken"', "body", '"the', 'booked"']
    assert yes["status"] == "done" and KEN in home.sent()[0]["To"]
