"""Dovecot, Radicale and an SMTP server with one self-signed certificate, and clients to look into them."""

import base64
import contextlib
import email
import grp
import imaplib
import logging
import os
import pwd
import select
import signal
import socket
import ssl
import subprocess
import threading
import urllib.request
import warnings
from dataclasses import dataclass
from email.message import Message
from pathlib import Path
from typing import Any

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from .harness import HOST, PASSWORD, TOKEN, run, wait_for, write

NEW_KEY = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
# Each trial has accounts of its own. Those whose name starts with "token" take nothing but the token.
USERS = [f"{name}@example.com" for name in ("sam", "typed", "token", "wrong", "dotted", "plain")]
DAV_PASSWORD = "another secret"


def free_port() -> int:
    with socket.create_server((HOST, 0)) as server:
        return int(server.getsockname()[1])


def self_signed(name: str) -> tuple[Path, Path]:
    """As openssl makes one unless told otherwise: marked as an authority, and with no subjectAltName."""
    certificate, key = Path(f"{name}.pem").absolute(), Path(f"{name}.key").absolute()
    run(*NEW_KEY, "-subj", f"/CN={HOST}", "-keyout", key, "-out", certificate)
    return certificate, key


def trusting(certificate: Path) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=certificate)
    context.check_hostname = False
    return context


class Daemon:
    """A server behind a relay, which can kill it once it has sent so many bytes."""

    def __init__(self, stack: contextlib.ExitStack, own_port: int, *command: object) -> None:
        self.own_port, self.command = own_port, list(map(str, command))
        self.dies_after: int | None = None
        self.start()
        stack.callback(self.kill)
        self.listener = stack.enter_context(socket.create_server((HOST, 0)))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.own_port)) == 0

    def start(self) -> None:
        quiet = subprocess.DEVNULL
        self.process = subprocess.Popen(self.command, stdout=quiet, stderr=quiet, start_new_session=True)
        wait_for(self.command[0], self.listens)

    def kill(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.relay, args=[self.listener.accept()[0]], daemon=True).start()

    def relay(self, client: socket.socket) -> None:
        with client, contextlib.suppress(OSError), socket.create_connection((HOST, self.own_port)) as server:
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(4096)):
                    return
                if source is server and self.dies_after is not None:
                    self.dies_after -= len(data)
                    if self.dies_after < 0:
                        self.dies_after = None
                        return self.kill()
                (client if source is server else server).sendall(data)


class Dovecot(Daemon):
    def __init__(self, stack: contextlib.ExitStack, certificate: Path, key: Path) -> None:
        port, self.starttls_port, self.here = free_port(), free_port(), Path("dovecot").absolute()
        self.certificate, here = certificate, self.here
        owner = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
        (here / "mail").mkdir(parents=True)
        os.chown(here / "mail", owner.pw_uid, owner.pw_gid)
        write(here / "users", "".join(f"{user}:{{PLAIN}}{self.secret(user)}\n" for user in USERS), 0o644)
        config = f"""protocols = imap
listen = {HOST}
base_dir = {here}/run
state_dir = {here}/state
log_path = {here}/log
ssl_cert = <{certificate}
ssl_key = <{key}
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
default_internal_user = {owner.pw_name}
default_internal_group = {grp.getgrgid(owner.pw_gid).gr_name}
default_login_user = {owner.pw_name}
first_valid_uid = 1
mail_location = maildir:{here}/mail/%n
passdb {{\n driver = passwd-file\n args = {here}/users\n}}
userdb {{\n driver = static\n args = uid={owner.pw_uid} gid={owner.pw_gid} home={here}/mail\n}}
service anvil {{\n chroot =\n unix_listener anvil-auth-penalty {{\n mode = 0\n }}\n}}
service imap-login {{
 chroot =
 inet_listener imap {{\n port = {self.starttls_port}\n }}
 inet_listener imaps {{\n port = {port}\n }}
}}
"""
        super().__init__(stack, port, "/usr/sbin/dovecot", "-F", "-c", write(here / "conf", config, 0o644))

    @staticmethod
    def secret(user: str) -> str:
        return TOKEN if user.startswith("token") else PASSWORD

    def client(self, user: str) -> imaplib.IMAP4:
        client = imaplib.IMAP4_SSL(HOST, self.own_port, ssl_context=trusting(self.certificate))
        client.authenticate("PLAIN", lambda _: f"\0{user}\0{self.secret(user)}".encode())
        return client

    def create(self, user: str, *folders: str) -> None:
        with self.client(user) as client:
            for folder in folders:
                client.create(f'"{folder}"')

    def deliver(
        self, user: str, *subjects: str, flags: str = "", kind: str = "text/plain", text: str = "Hello\n"
    ) -> None:
        with self.client(user) as client:
            for subject in subjects:
                head = f"From: Dan <dan@example.org>\nTo: {user}\nSubject: {subject}\n"
                head += f"Message-ID: <{subject}@example.org>\nDate: 9 Mar 2027 09:15 -0500\nContent-Type: {kind}\n"
                client.append("INBOX", flags, "", f"{head}\n{text}".encode())

    def contents(self, user: str) -> list[str]:
        """Each message on the server, as `Folder: Subject Flags`."""
        found = []
        with self.client(user) as client:
            listed: Any = client.list()[1]
            for folder in (line.decode().split('"." ')[1].strip('"') for line in listed if b"Noselect" not in line):
                if client.select(f'"{folder}"', readonly=True)[1] == [b"0"]:
                    continue
                rows: Any = client.fetch("1:*", "(FLAGS BODY.PEEK[HEADER])")[1]
                for marks, header in rows[::2]:
                    flags = sorted(flag.decode()[1:] for flag in imaplib.ParseFlags(marks) if flag != b"\\Recent")
                    found.append(" ".join([f"{folder}:", email.message_from_bytes(header)["Subject"], *flags]))
        return sorted(found)


class Radicale(Daemon):
    def __init__(self, stack: contextlib.ExitStack, certificate: Path, key: Path) -> None:
        port, users = free_port(), write("radicale.users", "".join(f"{user}:{DAV_PASSWORD}\n" for user in USERS))
        config = f"[server]\nhosts = {HOST}:{port}\nssl = True\ncertificate = {certificate}\nkey = {key}\n"
        config += f"[auth]\ntype = htpasswd\nhtpasswd_filename = {users}\nhtpasswd_encryption = plain\ndelay = 0\n"
        config += f"[rights]\ntype = owner_only\n[storage]\nfilesystem_folder = {Path('radicale').absolute()}\n"
        super().__init__(stack, port, "radicale", "--config", write("radicale.conf", config))
        self.url = f"https://{HOST}:{self.port}/"
        secure = urllib.request.HTTPSHandler(context=trusting(certificate))
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), secure)

    def ask(self, user: str, method: str, path: str, body: str = "") -> str:
        login = {"Authorization": "Basic " + base64.b64encode(f"{user}:{DAV_PASSWORD}".encode()).decode()}
        url = f"https://{HOST}:{self.own_port}/{user}/{path}"
        with self.opener.open(urllib.request.Request(url, body.encode(), login, method=method)) as response:
            return str(response.read().decode().replace("\r\n ", ""))

    def make_calendar(self, user: str, path: str, name: str) -> None:
        body = f'<set xmlns="DAV:"><prop><displayname>{name}</displayname></prop></set>'
        self.ask(user, "MKCALENDAR", path, f'<mkcalendar xmlns="urn:ietf:params:xml:ns:caldav">{body}</mkcalendar>')

    def make_address_book(self, user: str, path: str) -> None:
        kind = '<resourcetype><collection/><addressbook xmlns="urn:ietf:params:xml:ns:carddav"/></resourcetype>'
        self.ask(user, "MKCOL", path, f'<mkcol xmlns="DAV:"><set><prop>{kind}</prop></set></mkcol>')


@dataclass
class Delivery:
    mechanism: str
    recipients: list[str]
    message: Message


class Smtp:
    """Knows no "nobody", drops the line on "drop", and gives each of `replies` to one message."""

    def __init__(self, stack: contextlib.ExitStack, certificate: Path, key: Path) -> None:
        logging.disable()
        warnings.simplefilter("ignore")
        self.received: list[Delivery] = []
        self.replies: list[str] = []
        self.logins = 0
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(certificate, key)
        self.ports = {name: free_port() for name in ("implicit", "starttls", "plain")}
        kinds: dict[str, dict[str, Any]] = {
            "implicit": {"ssl_context": tls},
            "starttls": {"tls_context": tls},
            "plain": {},
        }
        for name, options in kinds.items():
            options |= {"server_hostname": "localhost", "authenticator": self.authenticate, "auth_require_tls": False}
            server = Controller(self, HOST, self.ports[name], **options)
            server.start()
            stack.callback(server.stop)

    def authenticate(self, server: Any, session: Any, envelope: Any, mechanism: str, login: Any) -> Any:
        self.logins += 1
        return AuthResult(success=login.password == PASSWORD.encode(), handled=False, auth_data=mechanism)

    async def auth_XOAUTH2(self, server: Any, arguments: list[str]) -> Any:
        if base64.b64decode(arguments[1]) == f"user=token@example.com\1auth=Bearer {TOKEN}\1\1".encode():
            return AuthResult(success=True, auth_data="XOAUTH2")
        await server.challenge_auth('{"status":"401"}')
        return AuthResult(success=False, handled=False)

    async def handle_RCPT(self, server: Any, session: Any, envelope: Any, address: str, options: Any) -> str:
        envelope.rcpt_tos.append(address)
        return "550 no such user" if address.startswith("nobody") else "250 OK"

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        if self.replies:
            return self.replies.pop(0)
        self.received.append(Delivery(session.auth_data, envelope.rcpt_tos, email.message_from_bytes(envelope.content)))
        if "drop@example.org" in envelope.rcpt_tos:
            server.transport.abort()
        return "250 OK"


class Site:
    def __init__(self, stack: contextlib.ExitStack) -> None:
        self.stack = stack
        self.certificate, key = self_signed("server")
        self.imap = Dovecot(stack, self.certificate, key)
        self.dav = Radicale(stack, self.certificate, key)
        self.smtp = Smtp(stack, self.certificate, key)

    def mail_flags(self) -> list[object]:
        """For `attendant connect`."""
        imap, smtp = f"imaps://{HOST}:{self.imap.port}", f"{HOST}:{self.smtp.ports['starttls']}"
        return ["--imap", imap, "--smtp", smtp]
