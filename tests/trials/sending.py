"""Each way out, and each way in which sending can fail."""

import json
import time
from pathlib import Path

from .harness import HOST, PASSWORD, Home, check, check_has, run, secret_command, turns, wait_for, write
from .servers import NEW_KEY, Site, Smtp, free_port

USER = "sam@example.com"


def letter(to: str = "dan@example.org") -> str:
    return f'(compose (to "{to}") (cc "kim@example.org") (subject "Café") (body "Naïve\\n.\\nend"))'


class Sender:
    """A server whose certificate an authority has signed, and a fresh home for each way of sending to it."""

    def __init__(self, site: Site) -> None:
        self.authority, self.homes = Path("ca.pem").absolute(), 0
        run(*NEW_KEY, "-subj", "/CN=authority", "-keyout", "ca.key", "-out", self.authority)
        leaf = ["-addext", f"subjectAltName=IP:{HOST}", "-addext", "basicConstraints=CA:FALSE", "-subj", f"/CN={HOST}"]
        run(*NEW_KEY, *leaf, "-CA", self.authority, "-CAkey", "ca.key", "-keyout", "leaf.key", "-out", "leaf.pem")
        self.server = Smtp(site.stack, Path("leaf.pem"), Path("leaf.key"))

    def home(self, table: str, delay: int = 2) -> Home:
        self.server.received.clear()
        self.homes += 1
        home = Home(f"sender{self.homes}")
        write(home.path / "config.toml", f'email = "{USER}"\n[send]\ndelay = {delay}\n{table}\n')
        return home

    def smtp(self, name: str = "starttls", password: str = PASSWORD, trust: str | None = None) -> str:
        mode, port = "implicit" if name == "implicit" else "starttls", self.server.ports.get(name) or free_port()
        trust = f'certificate = "{self.authority}"' if trust is None else trust
        command = json.dumps(["sh", "-c", secret_command(password)])
        return f'smtp = "{HOST}"\nport = {port}\ntls = "{mode}"\npassword_command = {command}\n{trust}'

    def msmtp(self, name: str = "starttls", password: str = PASSWORD) -> str:
        config = f"account default\nhost {HOST}\nport {self.server.ports.get(name) or free_port()}\nfrom {USER}\n"
        config += f"tls on\ntls_trust_file {self.authority}\nauth plain\nuser {USER}\n"
        config += f"passwordeval {secret_command(password)}\n"
        return f'command = "msmtp -C {write(f"msmtp/{time.time_ns()}", config)}"'


def count(home: Home, folder: str) -> int:
    return len(list(home.path.glob(f"mail/.{folder}/cur/*")))


def trial(site: Site) -> None:
    sender = Sender(site)
    successes(sender)
    failures(sender, site.certificate)
    retries(sender)


def successes(sender: Sender) -> None:
    received = sender.server.received
    for name, table in [("TLS", sender.smtp("implicit")), ("STARTTLS", sender.smtp()), ("msmtp", sender.msmtp())]:
        home = sender.home(table)
        home.run("doctor")
        home.do(letter())
        found = [(one.mechanism, one.recipients, one.message.get_payload(decode=True)) for one in received]
        wanted = ("PLAIN", ["dan@example.org", "kim@example.org"], "Naïve\n.\nend\n".encode())
        check(f"{name}: the message arrives once", found, [wanted])

    home = sender.home(sender.smtp(), delay=5)
    with home.chat() as ask:
        for program in (letter(), "(confirm)", "(undo)"):
            ask(program)
        time.sleep(6)
        check("undo stops a message in the outbox", received, [])
        if ask("(send)")["status"] == "confirm":
            ask("(confirm)")
        wait_for("the message to be filed", lambda: count(home, "Sent"))
        check_has("after the delay, undo says that it has gone", ask("(undo)")["reply"], "already gone")

    sender.home(sender.smtp()).do('(create (title "Tea") (with "dan@example.org") (on friday))', "(invite that)")
    check("our invitation arrives", [part.get_param("method") for part in received[0].message.walk()][-1], "REQUEST")


def failures(sender: Sender, other_certificate: Path) -> None:
    nobody, drop, unsure = letter("nobody@example.org"), letter("drop@example.org"), "may or may not have gone"
    logins = sender.server.logins
    for what, table, program, reason, arrivals in [
        ("an unknown authority", sender.smtp("implicit", trust=""), letter(), "certificate", 0),
        ("a wrong pin", sender.smtp(trust=f'pin = "{other_certificate}"'), letter(), "not the pinned one", 0),
        ("a server without TLS", sender.smtp("plain"), letter(), "STARTTLS", 0),
        ("a wrong password", sender.smtp(password="wrong"), letter(), "can't log in", 0),
        ("a refused recipient", sender.smtp(), nobody, "refused nobody@example.org (", 0),
        ("a line that drops", sender.smtp(), drop, unsure, 1),
        ("msmtp: a wrong password", sender.msmtp(password="wrong"), letter(), "was not sent", 0),
        ("msmtp: a refused recipient", sender.msmtp(), nobody, "recipient address nobody@example.org", 0),
        ("msmtp: a line that drops", sender.msmtp(), drop, unsure, 1),
    ]:
        if what == "a wrong password":
            check("none of these servers was given the password", sender.server.logins, logins)
        home = sender.home(table)
        check_has(f"{what} is reported", home.run("run", stdin=turns(program, "(confirm)"), status=1), reason)
        home.run("run")
        check(
            "and the message is a draft, not sent again",
            (len(sender.server.received), count(home, "Drafts")),
            (arrivals, 1),
        )


def retries(sender: Sender) -> None:
    for name, table in [("SMTP", sender.smtp), ("msmtp", sender.msmtp)]:
        home = sender.home(table(), delay=0)
        sender.server.replies.append("451 4.3.0 Try later")
        with home.chat() as ask:
            ask(letter())
            ask("(confirm)")
            wait_for("a second try", lambda: sender.server.received)
        check(f"{name}: a 451 is tried again", (len(sender.server.received), count(home, "Sent")), (1, 1))

        home = sender.home(table("unplugged"))
        said = home.run("run", stdin=turns(letter(), "(confirm)"), status=1)
        check_has(f"{name}: with the server down, the message waits", said, "will be tried again")
        write(home.path / "config.toml", f'email = "{USER}"\n[send]\n{table()}\n')
        home.run("outbox", "--send", home.run("outbox").split()[0])
        check("and `attendant outbox` sends it", (len(sender.server.received), count(home, "Drafts")), (1, 0))
