#!/usr/bin/python3
"""Tries attendant with real programs, all on 127.0.0.1 and in a scratch folder.

    tests/loopback.py [--install] BINARY [FLAG...]

mbsync syncs with Dovecot and vdirsyncer with Radicale, aiosmtpd takes the mail that we and msmtp send, and khal reads
our events. --install gets them from Debian with apt-get. Flags, such as --model DIR, are passed to each run. Programs
are given with /correct, so that nothing depends on how well the model parses.
"""

import contextlib
import email
import grp
import imaplib
import itertools
import json
import logging
import os
import pwd
import socket
import ssl
import subprocess
import sys
import tempfile
import time
import urllib.request
import warnings
from pathlib import Path

PACKAGES = ["isync", "dovecot-imapd", "vdirsyncer", "radicale", "khal", "python3-aiosmtpd", "msmtp", "openssl"]
HOST, USER, PASSWORD = "127.0.0.1", "sam@example.com", "open sesame"
TURNS = itertools.count()
EVENT = """BEGIN:VCALENDAR
VERSION:2.0
PRODID:-//example.org//test//EN
{method}BEGIN:VEVENT
UID:{uid}
DTSTAMP:20270201T120000Z
SUMMARY:{title}
DTSTART:{day}T180000Z
DTEND:{day}T190000Z
{more}
END:VEVENT
END:VCALENDAR
"""


def check(what, found, wanted=True):
    if found != wanted:
        sys.exit(f"FAILED {what}: {found!r}, not {wanted!r}")
    print("ok", what, flush=True)


def run(*command, stdin="", status=0):
    done = subprocess.run(
        list(map(str, command)), input=stdin, text=True, capture_output=True, timeout=120, check=False
    )
    if done.returncode != status:
        sys.exit(f"FAILED {command} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done


def write(name, text):
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o600)
    return path


def free_port():
    with socket.create_server((HOST, 0)) as server:
        return server.getsockname()[1]


def wait_for(what, condition):
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"FAILED waiting for {what}")
        time.sleep(0.1)


def serve(stack, port, *command):
    server = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    stack.callback(server.wait)
    stack.callback(server.terminate)

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex((HOST, port)) == 0

    wait_for(command[0], listens)


def attendant(*arguments, **options):
    return run(*ATTENDANT, *arguments, **options)


def turns(*programs):
    """A correction is remembered, so each is of other words."""
    return "".join(f"thanks {next(TURNS)}\n/correct {program}\n" for program in programs)


def say(*programs):
    """Runs the programs in one conversation. None may fail."""
    for line in attendant("run", "--json", stdin=turns(*programs)).stdout.splitlines()[1::2]:
        if json.loads(line)["status"] == "failed":
            sys.exit(f"FAILED {line}")


class Imap:
    """Dovecot, and mbsync with plain folders or a Maildir++."""

    def __init__(self, stack):
        self.port, here = free_port(), Path("dovecot").absolute()
        owner = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
        (here / "mail").mkdir(parents=True)
        os.chown(here / "mail", owner.pw_uid, owner.pw_gid)
        group = grp.getgrgid(owner.pw_gid).gr_name
        config = f"""protocols = imap
listen = {HOST}
base_dir = {here}/run
state_dir = {here}/state
log_path = {here}/log
ssl = no
disable_plaintext_auth = no
default_internal_user = {owner.pw_name}
default_internal_group = {group}
default_login_user = {owner.pw_name}
first_valid_uid = 1
mail_location = maildir:{here}/mail/%n
passdb {{\n driver = static\n args = password=secret\n}}
userdb {{\n driver = static\n args = uid={owner.pw_uid} gid={owner.pw_gid} home={here}/mail\n}}
service anvil {{\n chroot =\n}}
service imap-login {{\n chroot =\n inet_listener imap {{\n port = {self.port}\n }}\n inet_listener imaps {{\n port = 0\n }}\n}}
"""
        write("dovecot/conf", config).chmod(0o644)
        serve(stack, self.port, "/usr/sbin/dovecot", "-F", "-c", here / "conf")

    def open(self, account, layout):
        self.client, self.root = imaplib.IMAP4(HOST, self.port), Path(account).absolute()
        self.client.login(account, "secret")
        for folder in ["Archive", "Trash", "Sent", "Drafts"]:
            self.client.create(folder)
        self.root.mkdir()
        place = f"Path {self.root}/\nInbox {self.root}/INBOX" if layout == "Verbatim" else f"Inbox {self.root}"
        far = (
            f"IMAPStore far\nHost {HOST}\nPort {self.port}\nUser {account}\nPass secret\nSSLType None\nAuthMechs LOGIN"
        )
        channel = "Channel all\nFar :far:\nNear :near:\nPatterns *\nCreate Both\nExpunge Both\nSyncState *"
        write("mbsyncrc", f"{far}\n\nMaildirStore near\n{place}\nSubFolders {layout}\n\n{channel}\n")

    def deliver(self, subject, flags="", kind="text/plain", text="Hello\n"):
        head = f"From: Dan <dan@example.org>\nTo: {USER}\nSubject: {subject}\nMessage-ID: <{subject}@example.org>\n"
        self.client.append(
            "INBOX", flags, None, f"{head}Date: 9 Mar 2027 09:15 -0500\nContent-Type: {kind}\n\n{text}".encode()
        )

    def sync(self):
        check("mbsync has no complaint about UIDs", "UID" in run("mbsync", "-q", "-c", "mbsyncrc", "-a").stderr, False)

    def contents(self):
        """Each message on the server, as `Folder Subject Flags`."""
        found = []
        for folder in ["INBOX", "Archive", "Trash", "Sent"]:
            self.client.select(folder)
            for number in self.client.search(None, "ALL")[1][0].split():
                marks, header = self.client.fetch(number, "(FLAGS BODY.PEEK[HEADER])")[1][0]
                flags = sorted(flag.decode()[1:] for flag in imaplib.ParseFlags(marks) if flag != b"\\Recent")
                found.append(" ".join([folder, email.message_from_bytes(header)["Subject"], *flags]))
        return sorted(found)


def try_mail(imap, account, layout):
    imap.open(account, layout)
    for subject, flags in [("apples", "(\\Seen \\Answered)"), ("bread", ""), ("cheese", ""), ("dates", "(\\Seen)")]:
        imap.deliver(subject, flags)
    imap.sync()
    attendant("init", "--force", "--email", USER, "--mail", imap.root)
    check(
        f"{layout}: doctor finds nothing wrong",
        {line.split()[0] for line in attendant("doctor").stdout.splitlines()},
        {"ok"},
    )
    say(
        '(archive (mail (subject "apples")))',
        '(delete (mail (subject "bread")))',
        '(flag (mail (subject "cheese")))',
        '(archive (mail (subject "dates")))',
        "(undo)",
        '(compose (to "dan@example.org") (subject "eggs") (body "Six, please."))',
        "(confirm)",
    )
    wanted = [
        "Archive apples Answered Seen",
        "INBOX cheese Flagged",
        "INBOX dates Seen",
        "Sent eggs Seen",
        "Trash bread",
    ]
    for _ in range(2):
        imap.sync()
        check(f"{layout}: the server has each message once, where we put it", imap.contents(), wanted)

    with subprocess.Popen(
        [*ATTENDANT, "run", "--json"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as chat:

        def ask(program):
            print(turns(program), end="", file=chat.stdin, flush=True)
            return [json.loads(chat.stdout.readline()) for _ in range(2)][1]

        ask('(archive (mail (subject "cheese")))')
        imap.deliver("figs")
        imap.sync()
        check(f"{layout}: new mail appears while running", len(ask('(show (mail (subject "figs")))')["shown"]), 1)
        check(f"{layout}: undo leaves a move that has been synced", ask("(undo)")["status"], "failed")


def try_calendar(stack, imap):
    port = free_port()
    url, opener = f"http://{HOST}:{port}/sam/", urllib.request.build_opener(urllib.request.ProxyHandler({}))
    config = f"[server]\nhosts = {HOST}:{port}\n[auth]\ntype = none\n[rights]\ntype = owner_only\n"
    config += f"[storage]\nfilesystem_folder = {Path('radicale').absolute()}\n[logging]\nlevel = error\n"
    serve(stack, port, "radicale", "--config", write("radicale.conf", config))

    def dav(method, path, body=""):
        request = urllib.request.Request(url + path, body.encode(), {"Authorization": "Basic c2FtOng="}, method=method)
        return opener.open(request).read().decode().replace("\r\n ", "")

    for name in ["home/", "work/"]:
        dav("MKCALENDAR", name)
    kind = '<resourcetype><collection/><addressbook xmlns="urn:ietf:params:xml:ns:carddav"/></resourcetype>'
    dav("MKCOL", "people/", f'<mkcol xmlns="DAV:"><set><prop>{kind}</prop></set></mkcol>')
    dav(
        "PUT",
        "people/dan.vcf",
        "BEGIN:VCARD\nVERSION:3.0\nUID:dan\nFN:Dan\nN:;Dan;;;\nEMAIL:dan@example.org\nX-OWN:kept\nEND:VCARD\n",
    )
    dav(
        "PUT",
        "work/choir.ics",
        EVENT.format(method="", uid="choir", title="Choir", day="20270311", more="RRULE:FREQ=WEEKLY\nX-OWN:kept"),
    )
    config = f'[general]\nstatus_path = "{Path("status").absolute()}"\n'
    for name, kind, ending in [("calendars", "caldav", "ics"), ("contacts", "carddav", "vcf")]:
        config += f'[pair {name}]\na = "{name}_near"\nb = "{name}_far"\ncollections = ["from b"]\n'
        config += (
            f'[storage {name}_near]\ntype = "filesystem"\npath = "{Path(name).absolute()}"\nfileext = ".{ending}"\n'
        )
        config += f'[storage {name}_far]\ntype = "{kind}"\nurl = "{url}"\nusername = "sam"\npassword = "x"\n'
    vdirsyncer = ["vdirsyncer", "-c", write("vdirsyncer.conf", config)]
    run(*vdirsyncer, "discover", stdin="y\n" * 9)
    run(*vdirsyncer, "sync")
    people = f"ORGANIZER:mailto:dan@example.org\nATTENDEE;RSVP=TRUE:mailto:{USER}"
    invitation = EVENT.format(method="METHOD:REQUEST\n", uid="orchard", title="Orchard", day="20270317", more=people)
    imap.deliver("orchard", kind="text/calendar; method=REQUEST", text=invitation)
    imap.sync()

    attendant(
        "init", "--force", "--email", USER, "--mail", imap.root, "--calendar", "calendars", "--contacts", "contacts"
    )
    requests = [
        '(create (title "Tea; with, cake é") (with "Dan") (on friday) (at (pm 4)) (every week) (ending 3))',
        '(change (event (title "choir") (on (date 18))) (at (pm 6)))',
        '(delete (event (title "choir") (on (date 25))))',
        '(accept (event (title "orchard")))',
        '(save-contact (of "Dan") (phone "555 0100"))',
    ]
    say(*[program for request in requests for program in [request, "(confirm)"]])
    run(*vdirsyncer, "sync")
    for path, parts in [
        ("home/", ["SUMMARY:Tea\\; with\\, cake é", "PARTSTAT=ACCEPTED"]),
        ("work/choir.ics", ["RECURRENCE-ID", "EXDATE", "X-OWN:kept"]),
        ("people/dan.vcf", ["555 0100", "X-OWN:kept"]),
    ]:
        check(f"Radicale has our changes in {path}", [part for part in parts if part in dav("GET", path)], parts)

    config = f"[calendars]\n[[all]]\npath = {Path('calendars').absolute()}/*\ntype = discover\n[sqlite]\npath = {Path('khal.db').absolute()}\n"
    config += "[locale]\nlocal_timezone = America/New_York\ndefault_timezone = America/New_York\ntimeformat = %H:%M\n"
    config += "dateformat = %Y-%m-%d\nlongdateformat = %Y-%m-%d\ndatetimeformat = %Y-%m-%dT%H:%M\nlongdatetimeformat = %Y-%m-%dT%H:%M\n"
    khal = run(
        "khal", "-c", write("khal.conf", config), "list", "-df", "", "-f", "{start} {title}", "2027-03-10", "2027-03-31"
    )
    ours = map(
        json.loads,
        attendant("list", "events", "--from", "2027-03-10", "--to", "2027-03-31", "--json").stdout.splitlines(),
    )
    ours = [f"{event['start']} {event['title']}" for event in ours]
    check(
        "khal reads the same six events, across a change of the clocks",
        (khal.stdout.splitlines(), len(ours)),
        (ours, 6),
    )


def try_sending(stack):
    from aiosmtpd.controller import Controller
    from aiosmtpd.smtp import AuthResult

    logging.disable()
    warnings.simplefilter("ignore")
    key = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    run(*key, "-subj", "/CN=authority", "-keyout", "ca.key", "-out", "ca.pem")
    leaf = ["-addext", f"subjectAltName=IP:{HOST}", "-addext", "basicConstraints=CA:FALSE"]
    run(
        *key,
        *leaf,
        "-subj",
        f"/CN={HOST}",
        "-CA",
        "ca.pem",
        "-CAkey",
        "ca.key",
        "-keyout",
        "key.pem",
        "-out",
        "cert.pem",
    )
    tls, received = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    tls.load_cert_chain("cert.pem", "key.pem")

    class Handler:
        async def handle_RCPT(self, server, session, envelope, address, options):
            envelope.rcpt_tos.append(address)
            return "550 no such user" if address.startswith("nobody") else "250 OK"

        async def handle_DATA(self, server, session, envelope):
            received.append((session.authenticated, envelope.rcpt_tos, email.message_from_bytes(envelope.content)))
            if envelope.rcpt_tos == ["drop@example.org"]:
                server.transport.abort()
            return "250 OK"

    def authenticator(server, session, envelope, mechanism, login):
        return AuthResult(success=(login.login, login.password) == (USER.encode(), PASSWORD.encode()), handled=False)

    ports = {}
    for name, options in [("implicit", {"ssl_context": tls}), ("starttls", {"tls_context": tls}), ("plain", {})]:
        ports[name] = free_port()
        server = Controller(
            Handler(),
            HOST,
            ports[name],
            server_hostname="localhost",
            authenticator=authenticator,
            auth_require_tls=False,
            **options,
        )
        server.start()
        stack.callback(server.stop)

    def configure(table):
        received.clear()
        write("home/config.toml", f'email = "{USER}"\n[send]\ndelay = 2\n{table}\n')

    def smtp(name, password=PASSWORD, more='certificate = "../ca.pem"'):
        mode = "implicit" if name == "implicit" else "starttls"
        return f'smtp = "{HOST}"\nport = {ports[name]}\ntls = "{mode}"\npassword_command = "echo {password}"\n{more}'

    def letter(to="dan@example.org"):
        return f'(compose (to "{to}") (cc "kim@example.org") (subject "Café") (body "Naïve\\n.\\nend"))', "(confirm)"

    msmtp = f"account default\nhost {HOST}\nport {ports['starttls']}\nfrom {USER}\ntls on\ntls_trust_file ca.pem\n"
    msmtp = write("msmtprc", f"{msmtp}auth plain\nuser {USER}\npassword {PASSWORD}\n")
    for name, table in [
        ("TLS", smtp("implicit")),
        ("STARTTLS", smtp("starttls")),
        ("msmtp", f'command = "msmtp -C {msmtp}"'),
    ]:
        configure(table)
        attendant("doctor")
        say(*letter())
        found = [(login, to, message.get_payload(decode=True).decode().split()) for login, to, message in received]
        check(
            f"{name}: the message arrives once",
            found,
            [(True, ["dan@example.org", "kim@example.org"], ["Naïve", ".", "end"])],
        )

    configure(smtp("starttls"))
    with subprocess.Popen([*ATTENDANT, "run"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as chat:
        print(turns(*letter(), "(undo)"), end="", file=chat.stdin, flush=True)
        time.sleep(5)
        check("undo stops a message in the outbox", received, [])
        print(turns("(send)"), end="", file=chat.stdin, flush=True)
        wait_for("the message to be filed", lambda: len(list(Path("home/mail/.Sent/cur").iterdir())) == 4)
        check("after the delay, undo says that it has gone", "already gone" in chat.communicate(turns("(undo)"))[0])

    configure(smtp("starttls"))
    say('(create (title "Tea") (with "dan@example.org") (on friday))', "(confirm)", "(invite that)", "(confirm)")
    check(
        "our invitation arrives", [part.get_param("method") for part in received[0][2].walk()], [None, None, "REQUEST"]
    )

    dropped = '(compose (to "drop@example.org") (body "Hello"))', "(confirm)"
    for drafts, (what, table, programs, reason, arrivals) in enumerate(
        [
            ("a wrong password", smtp("starttls", password="wrong"), letter(), "can't log in", 0),
            ("an unknown authority", smtp("implicit", more=""), letter(), "certificate", 0),
            ("a server without TLS", smtp("plain"), letter(), "STARTTLS", 0),
            ("a refused recipient", smtp("starttls"), letter("nobody@example.org"), "no such user", 0),
            ("a line that drops", smtp("starttls"), dropped, "may or may not have gone", 1),
        ],
        start=1,
    ):
        configure(table)
        complaint = attendant("run", stdin=turns(*programs), status=1).stderr
        say()
        found = (reason in complaint or complaint, len(received), len(list(Path("home/mail/.Drafts/cur").iterdir())))
        check(f"{what} is reported, and the message is kept and not sent again", found, (True, arrivals, drafts))


if __name__ == "__main__":
    arguments = sys.argv[1:]
    if arguments[:1] == ["--install"]:
        sudo = [] if os.getuid() == 0 else ["sudo"]
        subprocess.run([*sudo, "apt-get", "install", "-y", "--no-install-recommends", *PACKAGES], check=True)
        arguments.pop(0)
    if not arguments:
        sys.exit(__doc__)
    arguments = [str(Path(one).absolute()) if Path(one).exists() else one for one in arguments]
    ATTENDANT = [*arguments, "--home", "home", "--now", "2027-03-10T10:00", "--tz", "America/New_York"]
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        # Dovecot's workers run as another user.
        os.chmod(scratch, 0o755)
        os.chdir(scratch)
        os.environ.update(HOME=scratch, no_proxy=HOST)
        imap = Imap(stack)
        try_mail(imap, "dotted", "Maildir++")
        try_mail(imap, "plain", "Verbatim")
        try_calendar(stack, imap)
        try_sending(stack)
    print("All passed.")
