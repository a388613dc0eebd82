"""Mail that the user's own mbsync configuration syncs, with plain folders or as a Maildir++."""

from pathlib import Path

from .harness import HOST, PASSWORD, Home, check, run, secret_command, write
from .servers import Site


def trial(site: Site) -> None:
    layout(site, "dotted", "Maildir++")
    layout(site, "plain", "Verbatim")


def layout(site: Site, name: str, kind: str) -> None:
    user, home, root = f"{name}@example.com", Home(f"{name} home"), Path(name).absolute()
    site.imap.create(user, "[Gmail].All Mail", "[Gmail].Trash", "[Gmail].Sent Mail", "[Gmail].Drafts")
    site.imap.deliver(user, "apples", flags="(\\Seen \\Answered)")
    site.imap.deliver(user, "bread", "cheese", "dates")
    root.mkdir()
    far = f'Host {HOST}\nPort {site.imap.port}\nUser {user}\nPassCmd "{secret_command(PASSWORD)} | head -n 1"\n'
    far += f"AuthMechs PLAIN\nSSLType IMAPS\nCertificateFile {site.certificate}"
    near = f"Path {root}/\nInbox {root}/INBOX" if kind == "Verbatim" else f"Inbox {root}"
    channel = "Channel all\nFar :far:\nNear :near:\nPatterns *\nCreate Both\nExpunge Both\nSyncState *"
    config = write(f"{name}.rc", f"IMAPStore far\n{far}\n\nMaildirStore near\n{near}\nSubFolders {kind}\n\n{channel}\n")

    def sync() -> None:
        check("mbsync has no complaint about UIDs", "UID" in run("mbsync", "-q", "-c", config, "-a"), False)

    sync()
    home.run("init", "--email", user, "--mail", root)
    check(f"{kind}: doctor finds nothing wrong", {line.split()[0] for line in home.run("doctor").splitlines()}, {"ok"})
    home.do(
        '(archive (mail (subject "apples")))',
        '(delete (mail (subject "bread")))',
        '(flag (mail (subject "cheese")))',
        '(archive (mail (subject "dates")))',
        "(undo)",
        '(compose (to "dan@example.org") (subject "eggs") (body "Six, please."))',
    )
    wanted = ["INBOX: cheese Flagged", "INBOX: dates", "[Gmail].All Mail: apples Answered Seen"]
    wanted += ["[Gmail].Sent Mail: eggs Seen", "[Gmail].Trash: bread"]
    for _ in range(2):
        sync()
        check(f"{kind}: the server has each message once, where we put it", site.imap.contents(user), wanted)

    with home.chat() as ask:
        ask('(archive (mail (subject "cheese")))')
        site.imap.deliver(user, "figs")
        sync()
        check(f"{kind}: new mail appears while running", len(ask('(show (mail (subject "figs")))')["shown"]), 1)
        check(f"{kind}: undo takes back a move that has been synced", ask("(undo)")["status"], "done")
    for _ in range(2):
        sync()
        check(f"{kind}: and the server follows", site.imap.contents(user), sorted([*wanted, "INBOX: figs"]))
