#!/usr/bin/python3
"""Tries attendant with real programs, all on 127.0.0.1 and in a scratch folder.

Dovecot and Radicale are the servers, mbsync and vdirsyncer sync with them, aiosmtpd takes the mail that we and msmtp
send, and khal reads our events. Each result is checked on the server, with Python's own IMAP and HTTP clients. Chats
are given programs, so that nothing depends on how well the model parses.
"""

import argparse
import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

PACKAGES = ["isync", "dovecot-imapd", "vdirsyncer", "radicale", "khal", "python3-aiosmtpd", "msmtp", "openssl"]
PACKAGES += ["libsasl2-modules", "libsasl2-modules-kdexoauth2"]
TRIALS = ["account", "logins", "layouts", "sending"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--install", action="store_true", help="first get the programs from Debian, with apt-get")
    parser.add_argument("--only", choices=TRIALS, action="append", help="run just this trial; may be repeated")
    parser.add_argument("binary", type=Path)
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="passed to each run, such as --model DIR")
    options = parser.parse_args()
    if options.install:
        sudo = [] if os.getuid() == 0 else ["sudo"]
        subprocess.run([*sudo, "apt-get", "install", "-y", "--no-install-recommends", *PACKAGES], check=True)

    # These need what has just been installed.
    from trials import account, harness, layouts, logins, sending, servers

    flags = [str(Path(one).absolute()) if Path(one).exists() else one for one in options.flags]
    harness.COMMAND[:] = [str(options.binary.absolute()), *flags]
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        # Dovecot's workers run as another user.
        os.chmod(scratch, 0o755)
        os.chdir(scratch)
        os.environ.update(HOME=scratch, no_proxy=harness.HOST)
        site = servers.Site(stack)
        trials = {"account": account.trial, "logins": logins.trial, "layouts": layouts.trial, "sending": sending.trial}
        for name in options.only or TRIALS:
            print(f"\n{name}", flush=True)
            trials[name](site)
    print("All passed.")


if __name__ == "__main__":
    main()
