"""The ways in: answers typed at a terminal, XOAUTH2, and secrets, certificates and programs that won't do."""

import os
import pty
import subprocess

from .harness import HOST, PASSWORD, TOKEN, Home, check, check_has, run, secret_command
from .servers import DAV_PASSWORD, Site, self_signed


def trial(site: Site) -> None:
    typed(site)
    token(site)
    refusals(site)


def typed(site: Site) -> None:
    user, home = "typed@example.com", Home("typed")
    site.imap.deliver(user, "apples")
    servers = [f"{HOST}:{site.imap.starttls_port}", f"smtps://{HOST}:{site.smtp.ports['implicit']}", "", ""]
    answers = ["Sam Rivera", *servers, str(site.certificate), secret_command(PASSWORD)]
    keyboard, terminal = pty.openpty()
    os.write(keyboard, "".join(f"{answer}\n" for answer in answers).encode())
    done = subprocess.run(home.words("connect", user), stdin=terminal, capture_output=True, text=True, check=False)
    check_has("connect asks for what it needs", done.stdout + done.stderr, "IMAP server", "inbox: 1 in", "logged in")
    home.do('(archive (mail (subject "apples")))')
    home.run("sync")
    check("a folder that the server lacks is made there", site.imap.contents(user), ["Archive: apples"])


def token(site: Site) -> None:
    user, home = "token@example.com", Home("token")
    site.imap.deliver(user, "apples")
    site.smtp.received.clear()
    command = secret_command(TOKEN)
    said = home.run("connect", user, *site.mail_flags(), "--pin", site.certificate, "--token-command", command)
    check_has("mail is fetched with a token", said, "inbox: 1 in")
    check_has("Dovecot saw XOAUTH2", (site.imap.here / "log").read_text(), f"user=<{user}>, method=XOAUTH2")
    home.do('(compose (to "dan@example.org") (body "Hello"))')
    check("mail is sent with XOAUTH2", [one.mechanism for one in site.smtp.received], ["XOAUTH2"])
    run("sh", "-c", command.replace("cat", "echo expired >"))
    check_has("SMTP's refusal of an expired token is reported", home.run("doctor", status=1), "refused the token")
    check_has("and so is IMAP's", home.run("sync", status=1), "the server refused the login")


def refusals(site: Site) -> None:
    user, home, other = "wrong@example.com", Home("wrong"), self_signed("other")[0]
    site.dav.make_calendar(user, "main/", "Personal")
    right, pin = ["--password-command", secret_command(PASSWORD)], ["--pin", site.certificate]
    dav = ["--caldav", site.dav.url, "--dav-password-command", secret_command(DAV_PASSWORD)]
    cases: list[tuple[str, list[object], str]] = [
        ("a wrong password", [*pin, "--password-command", secret_command("guess")], "mbsync: the server refused"),
        ("a wrong CalDAV password", [*pin, *right, *dav[:2]], "vdirsyncer: the server refused"),
        ("a certificate that is not pinned", [*right], "neither trusted nor pinned"),
        ("another certificate than the pinned", [*right, "--pin", other], "neither trusted nor pinned"),
        ("the same for CalDAV", [*right, *pin, *dav, "--dav-pin", other], "neither trusted nor pinned"),
        ("a command that fails", [*pin, "--password-command", "echo locked >&2; exit 3"], "locked"),
        ("a password in the command", [*pin, "--password-command", "echo hunter2"], "holds the secret itself"),
        ("no command", [*pin], "--password-command"),
    ]
    for what, flags, reason in cases:
        check_has(f"{what} is named", home.run("connect", user, *site.mail_flags(), *flags, status=1), reason)
    said = run("env", "PATH=", *home.words("connect", user, *site.mail_flags(), *pin, *right, *dav), status=1)
    check_has("missing programs are named, with their packages", said, "apt install isync", "apt install vdirsyncer")
    check("none of these wrote settings", (home.path / "config.toml").exists(), False)
    check("and the home can still be used", len(home.items("messages")) > 0)

    home.run("connect", user, *site.mail_flags(), *pin, *right, *dav)
    home.run("connect", user, *site.mail_flags(), *pin, "--password-command", secret_command("guess"), status=1)
    check_has("a failed change of password leaves the account working", home.run("sync"), "Synced")
