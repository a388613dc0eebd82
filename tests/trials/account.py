"""From `attendant connect` through a day's work, to servers that die in the middle of a sync."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from .harness import PASSWORD, Home, check, check_has, run, secret_command, write
from .servers import DAV_PASSWORD, Site

SAM = "sam@example.com"
CARD = "BEGIN:VCARD\nVERSION:3.0\nUID:dan\nFN:Dan\nN:;Dan;;;\nEMAIL:dan@example.org\nX-OWN:kept\nEND:VCARD\n"
MARCH = ["events", "--from", "2027-03-10", "--to", "2027-03-31"]


def event(uid: str, day: str, *more: str, method: str = "") -> str:
    times = ["DTSTAMP:20270201T120000Z", f"DTSTART:{day}T180000Z", f"DTEND:{day}T190000Z"]
    head = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//example.org//test//EN", *([f"METHOD:{method}"] * bool(method))]
    body = ["BEGIN:VEVENT", f"UID:{uid}", f"SUMMARY:{uid.title()}", *times, *more, "END:VEVENT"]
    return "\n".join([*head, *body, "END:VCALENDAR", ""])


def trial(site: Site) -> None:
    home = Home("sam's home")
    connect(site, home)
    mail(site, home)
    calendar(site, home)
    disagreements(site, home)
    deaths(site, home)


def connect(site: Site, home: Home) -> None:
    site.imap.create(SAM, "Archiv", "Papierkorb", "Gesendet", "Entw&APw-rfe")
    site.imap.deliver(SAM, "apples", "bread", "cheese", "dates")
    people = ["ORGANIZER:mailto:dan@example.org", f"ATTENDEE;RSVP=TRUE:mailto:{SAM}"]
    invitation = event("orchard", "20270317", *people, method="REQUEST")
    site.imap.deliver(SAM, "orchard", flags="(\\Seen)", kind="text/calendar; method=REQUEST", text=invitation)
    site.dav.make_calendar(SAM, "club/", "Club")
    site.dav.make_calendar(SAM, "main/", "Personal")
    site.dav.make_address_book(SAM, "people/")
    site.dav.ask(SAM, "PUT", "people/dan.vcf", CARD)
    site.dav.ask(SAM, "PUT", "club/choir.ics", event("choir", "20270311", "RRULE:FREQ=WEEKLY", "X-OWN:kept"))
    before = site.imap.contents(SAM)

    own = [write(name, "my own\n") for name in (".mbsyncrc", ".config/vdirsyncer/config")]
    check("the home starts with the mock mail", len(home.items("messages")) > 10)
    flags = [*site.mail_flags(), "--caldav", site.dav.url, "--carddav", site.dav.url, "--pin", site.certificate]
    flags += ["--password-command", secret_command(PASSWORD), "--dav-password-command", secret_command(DAV_PASSWORD)]
    said = home.run("connect", SAM, "--name", "Sam Rivera", *flags)
    check_has("connect syncs, and ends with doctor", said, "Syncing mail", "inbox: 5 in", f"logged in as {SAM}")
    check("doctor finds nothing wrong", [line for line in said.splitlines() if line[:5] in ("warni", "error")], [])
    check("no mock mail is uploaded", site.imap.contents(SAM), before)
    check("the user's own configurations are untouched", [path.read_text() for path in own], ["my own\n"] * 2)
    written = [home.path / "config.toml", *(home.path / "accounts").rglob("*")]
    holders = [one for one in written if one.is_file() and re.search(b"sesame|another secret", one.read_bytes())]
    check("no file holds a secret", holders, [])
    ours = [home.path / "config.toml", home.path / "accounts", *(home.path / "accounts" / SAM).glob("*.*")]
    check("our files are private", [path for path in ours if path.stat().st_mode & 0o077], [])

    with (home.path / "config.toml").open("r+") as file:
        settings = file.read()
        file.seek(0)
        file.write("day_first = true\n" + settings)
    home.run("connect", SAM, *flags)
    settings = (home.path / "config.toml").read_text()
    check_has("connecting again keeps the user's settings", settings, "day_first = true", "Sam Rivera")
    check_has("another account needs --force", home.run("connect", "typed@example.com", *flags, status=1), "--force")


def mail(site: Site, home: Home) -> None:
    with home.chat() as ask:
        check_has("a synced message can be read", ask('(read (mail (subject "dates")))')["reply"], "Hello")
    home.do(
        '(archive (mail (subject "apples")))',
        '(delete (mail (subject "bread")))',
        '(flag (mail (subject "cheese")))',
        '(reply (mail (subject "dates")) (body "Six, please."))',
    )
    [reply] = site.smtp.received
    found = (reply.mechanism, reply.recipients, reply.message["In-Reply-To"])
    check("the reply arrives, in its thread", found, ("PLAIN", ["dan@example.org"], "<dates@example.org>"))
    wanted = ["Archiv: apples", "Gesendet: Re: dates Seen", "INBOX: cheese Flagged", "INBOX: dates Answered Seen"]
    wanted += ["INBOX: orchard Seen", "Papierkorb: bread"]
    for _ in range(2):
        check_has("sync says when it ran", home.run("sync"), "Synced")
        check("the server has each message once, where we put it", site.imap.contents(SAM), wanted)


def calendar(site: Site, home: Home) -> None:
    site.smtp.received.clear()
    home.do(
        '(create (title "Tea; with, cake é") (with "Dan") (on friday) (at (pm 4)) (every week) (ending 3))',
        '(change (event (title "choir") (on (date 18))) (at (pm 6)))',
        '(delete (event (title "choir") (on (date 25))))',
        '(accept (event (title "orchard")))',
        '(save-contact (of "Dan") (phone "555 0100"))',
    )
    home.run("sync")
    for path, parts in [
        ("main/", ["SUMMARY:Tea\\; with\\, cake é", "PARTSTAT=ACCEPTED"]),
        ("club/choir.ics", ["RECURRENCE-ID", "EXDATE", "X-OWN:kept"]),
        ("people/dan.vcf", ["555 0100", "X-OWN:kept"]),
    ]:
        check_has(f"Radicale has our changes in {path}", site.dav.ask(SAM, "GET", path), *parts)
    told = [
        (one.recipients, [part.get_param("method") for part in one.message.walk()][-1]) for one in site.smtp.received
    ]
    check("the organiser gets our answer, and nobody else is mailed", told, [(["dan@example.org"], "REPLY")])

    calendars = shutil.copytree(home.path / "accounts" / SAM / "calendar", Path("khal/calendars").absolute())
    config = f"[calendars]\n[[all]]\npath = {calendars}/*\ntype = discover\n[sqlite]\npath = {calendars.parent}/db\n"
    config += "[locale]\nlocal_timezone = America/New_York\ndefault_timezone = America/New_York\ntimeformat = %H:%M\n"
    for length in ("", "long"):
        config += f"{length}dateformat = %Y-%m-%d\n{length}datetimeformat = %Y-%m-%dT%H:%M\n"
    khal = ["khal", "-c", write("khal/conf", config), "list", "-df", "", "-f", "{start} {title}", *MARCH[2::2]]
    ours = [f"{one['start']} {one['title']}" for one in home.items(*MARCH)]
    check(
        "khal reads the same six events, across a change of the clocks", (run(*khal).splitlines(), len(ours)), (ours, 6)
    )


def disagreements(site: Site, home: Home) -> None:
    home.do('(save-contact (of "Dan") (phone "555 0111"))')
    site.dav.ask(SAM, "PUT", "people/dan.vcf", CARD.replace("X-OWN:kept", "TEL:555 0122"))
    check_has(
        "a card that changed on both sides is reported", home.run("sync", status=1), "both here and on the server"
    )
    [kept] = (home.path / "accounts" / SAM / "conflicts").iterdir()
    check_has("our version is kept aside", kept.read_text(), "555 0111")
    check_has("the server's version stands", home.run("sync") + home.run("list", "people", "--json"), "555 0122")

    home.do('(delete (event (title "choir") series))')
    check_has("emptying a calendar is questioned", home.run("sync", status=1), "attendant sync --force-delete")
    home.run("sync", "--force-delete")
    check("and then reaches the server", "Choir" in site.dav.ask(SAM, "GET", "club/"), False)

    site.dav.make_calendar(SAM, "late/", "Allotment")
    site.dav.ask(SAM, "PUT", "late/digging.ics", event("digging", "20270320"))
    site.dav.ask(SAM, "DELETE", "club/")
    check_has("a calendar that has gone is reported", home.run("sync", status=1), "attendant sync --discover")
    home.run("sync", "--discover")
    check("a new calendar is discovered", "Digging" in [one["title"] for one in home.items(*MARCH)])


def deaths(site: Site, home: Home) -> None:
    before = len(home.items("messages"))
    site.imap.deliver(SAM, *(f"bulk{number}" for number in range(200)), text=("x" * 70 + "\n") * 100)
    home.do('(archive (mail (subject "cheese")))')
    site.imap.dies_after = 500_000
    said = home.run("sync", status=1)
    check("Dovecot dies with a part of the mail sent", before < len(home.items("messages")) < before + 199)
    check_has("sync says so", said, "mbsync", "the line dropped")
    check_has("and so does doctor, later", home.run("doctor"), "Sync failed")
    site.imap.start()
    home.run("sync")
    subjects = [one["subject"] for one in home.items("messages")]
    check("the next sync fetches the rest, and nothing twice", [len(subjects), len(set(subjects))], [before + 199] * 2)
    check("and makes our move", [one for one in site.imap.contents(SAM) if "cheese" in one], ["Archiv: cheese Flagged"])

    for number in range(40):
        site.dav.ask(
            SAM, "PUT", f"late/{number}.ics", event(f"row{number}", "20270330", f"DESCRIPTION:{os.urandom(6000).hex()}")
        )
    home.do('(create (title "Pruning") (on (date 29)) (at (pm 2)))')
    site.dav.dies_after = 150_000
    check_has("Radicale dies, and sync says so", home.run("sync", status=1), "vdirsyncer: the line dropped")
    site.dav.start()
    home.run("sync")
    rows = [one for one in home.items(*MARCH) if one["title"].startswith("Row")]
    found = (len(rows), site.dav.ask(SAM, "GET", "main/").count("SUMMARY:Pruning"))
    check("the next sync brings both sides each event once", found, (40, 1))

    with subprocess.Popen(home.words("sync"), stdout=subprocess.DEVNULL) as other:
        home.run("sync")
    check("two syncs at once both succeed", other.returncode, 0)
