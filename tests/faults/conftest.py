"""Faults that must not come back, each a check of the right behaviour: ATTENDANT=path/to/attendant pytest tests/faults

Needs requirements.txt and the openssl command. Mail goes only to a script or to 127.0.0.1.
"""

import email.policy
import json
import os
import shutil
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import icalendar
import pytest
from aiosmtpd.controller import Controller

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scenarios"))
import home as homes
import run

NOW, ZONE = "2027-03-10T10:00", "America/New_York"  # a Wednesday
SAM, KEN, DANA, PRIYA = "sam@example.com", "ken@example.org", "dana@example.org", "priya@example.org"
PEOPLE = [
    {"name": name, "email": address}
    for name, address in (("Ken Sato", KEN), ("Dana Whitfield", DANA), ("Priya Nair", PRIYA))
]
TELL_KEN = "email Ken saying the van is booked"


def binary():
    named = os.environ.get("ATTENDANT") or pytest.exit("set ATTENDANT to the binary", 2)
    return str(Path(shutil.which(named) or named).resolve())


def mail(key, sender=KEN, subject="Van hire", body="It comes at noon.", kind="text/plain", hour=8, more=""):
    """A raw message. `more` is further header lines; the body is Latin-1, so any bytes can be written."""
    name = next((one["name"] for one in PEOPLE if one["email"] == sender), "")
    head = f"Message-ID: <{key}@example.org>\nFrom: {name} <{sender}>\nTo: {SAM}\nSubject: {subject}\n"
    head += f"Date: Tue, 09 Mar 2027 {hour:02}:00:00 -0500\nMIME-Version: 1.0\n{more}Content-Type: {kind}\n"
    return f"{head}\n{body}\n".encode("latin-1")


def with_parts(key, *parts, sender=KEN, hour=8):
    """A message with a text and these parts, each its headers, a blank line and its content."""
    body = "".join(f"--cut\n{part}\n" for part in ("Content-Type: text/plain\n\nHere it is.", *parts)) + "--cut--"
    return mail(key, sender, body=body, kind="multipart/mixed; boundary=cut", hour=hour)


def event(uid, title, *lines, start="20270311T150000", end="20270311T160000", stamp="20270301T090000Z", zone=ZONE):
    """A VEVENT, by default tomorrow from 3 to 4."""
    kind = f"TZID={zone}" if "T" in start else "VALUE=DATE"
    times = [f"DTSTAMP:{stamp}", f"DTSTART;{kind}:{start}", f"DTEND;{kind}:{end}"]
    return "\r\n".join(["BEGIN:VEVENT", f"UID:{uid}", f"SUMMARY:{title}", *times, *lines, "END:VEVENT", ""])


def calendar(*events, method=None):
    head = "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//example//EN\r\n" + (f"METHOD:{method}\r\n" if method else "")
    return head + "".join(events) + "END:VCALENDAR\r\n"


def invitation(key, *events, method="REQUEST"):
    body = calendar(*events, method=method).replace("\r\n", "\n")
    return with_parts(key, f"Content-Type: text/calendar; method={method}\n\n{body}")


def card(name, *lines):
    return "\r\n".join(["BEGIN:VCARD", "VERSION:3.0", f"FN:{name}", *lines, "END:VCARD", ""])


def parsed(raw):
    return email.message_from_bytes(raw, policy=email.policy.default)


def contents(message):
    """The decoded bytes of each part."""
    return [part.get_payload(decode=True) for part in message.walk() if not part.is_multipart()]


def calendar_text(message):
    parts = (part for part in message.walk() if part.get_content_type() == "text/calendar")
    return "".join(part.get_content().replace("\r", "").replace("\n ", "") for part in parts)


def vevent(path):
    return icalendar.Calendar.from_ical(path.read_bytes()).walk("VEVENT")[0]


def propose(talk, line):
    answer = talk.say(line)
    assert answer["status"] == "confirm", f"set-up: {line!r} gave {answer['program']}: {answer['reply']}"
    return answer


def agree(talk, line):
    """Says a line that must be proposed, then yes."""
    propose(talk, line)
    return talk.say("yes")


def do(talk, line):
    """Says a line, and yes if that is asked for."""
    answer = talk.say(line)
    assert answer["status"] != "declined", f"set-up: {line!r} was not understood"
    return talk.say("yes") if answer["status"] == "confirm" else answer


def wait_for(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)


class Home:
    """A home with three contacts, in a scratch folder that also takes files from outside it."""

    def __init__(self, scratch):
        self.scratch, self.path = scratch, scratch / "home"
        homes.write(self.path, {"people": PEOPLE}, ZoneInfo(ZONE))

    def put(self, name, content):
        """Writes a file, named from the home, by renaming as sync programs do."""
        path, temporary = Path(os.path.normpath(self.path / name)), self.scratch / "incoming"
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)
        return temporary.replace(path)

    def maildir(self, name):
        for part in ("cur", "new", "tmp"):
            (self.path / name / part).mkdir(parents=True, exist_ok=True)
        return self.path / name

    def deliver(self, raw, flags="S", folder="mail"):
        return self.put(self.maildir(folder) / f"cur/{time.time_ns()}.example:2,{flags}", raw)

    def configure(self, table, **settings):
        with (self.path / "config.toml").open("a") as file:
            print(
                f"[{table}]", *(f"{key} = {json.dumps(value)}" for key, value in settings.items()), sep="\n", file=file
            )

    def send_by_script(self, delay=0):
        """Returns a function that gives the messages which the script has been handed."""
        wire = self.scratch / "wire"
        wire.mkdir()
        script = self.put("../sendmail", f'#!/bin/sh\ncat > "$(mktemp "{wire}/XXXXXX")"\n')
        script.chmod(0o700)
        self.configure("send", command=[str(script)], delay=delay)
        return lambda: [parsed(path.read_bytes()) for path in wire.iterdir()]

    def chat(self, now=NOW):
        return run.chat(binary(), self.path, now, ZONE)

    def arguments(self, *words):
        return [binary(), "--home", str(self.path), "--now", NOW, "--tz", ZONE, *map(str, words)]

    def command(self, *words):
        return subprocess.run(
            self.arguments(*words), input="", capture_output=True, encoding="utf-8", timeout=40, check=False
        )

    def lines(self, *words):
        done = self.command(*words, "--json")
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def imports(self, *paths):
        done = self.command("import", *paths)
        assert done.returncode == 0, done.stderr

    def peak(self, *words, patience=40):
        """The megabytes that a command takes."""
        process = subprocess.Popen(self.arguments(*words), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        watchdog = threading.Timer(patience, process.kill)
        watchdog.start()
        _, status, usage = os.wait4(process.pid, 0)
        watchdog.cancel()
        assert status == 0, f"it failed, or was still running after {patience} s"
        return usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)

    def inbox(self):
        return [one["subject"] for one in self.lines("list", "messages")]

    def messages(self):
        return [one for one in homes.messages(self.path) if one["folder"] != "Drafts"]

    def sent(self):
        return [parsed(path.read_bytes()) for path in self.path.glob("mail/.Sent/*/*")]

    def events(self):
        """The coming occurrences as (title, start)."""
        now = datetime.fromisoformat(NOW).replace(tzinfo=ZoneInfo(ZONE))
        return sorted((one["title"], one["start"]) for one in homes.occurrences(self.path, now, 30, ZoneInfo(ZONE)))

    def people(self):
        return {one["name"]: one["emails"] for one in homes.people(self.path)}


class Server:
    """Takes all mail, but for the addresses in `unknown` and the replies in `replies`, each given once."""

    def __init__(self):
        self.unknown, self.replies, self.taken = [], {"RCPT": [], "DATA": []}, []

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.replies["RCPT"]:
            return self.replies["RCPT"].pop(0)
        if address in self.unknown:
            return "550 5.1.1 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.replies["DATA"]:
            return self.replies["DATA"].pop(0)
        self.taken.append(parsed(envelope.content))
        return "250 OK"


@contextmanager
def smtp(home):
    key, certificate = home.scratch / "key.pem", home.scratch / "certificate.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=loopback -addext subjectAltName=IP:127.0.0.1"
    make += " -addext basicConstraints=critical,CA:FALSE"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    controller = Controller(Server(), "127.0.0.1", port, server_hostname="loopback", tls_context=context)
    controller.start()
    home.configure("send", smtp="127.0.0.1", port=port, tls="starttls", certificate=str(certificate), delay=0)
    try:
        yield controller.handler
    finally:
        controller.stop()


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)
