"""Headless Chromium, kept from reaching anything but loopback."""

import os

from . import output


def chromium(rig, url, *flags):
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []  # it will not start otherwise
    return output("chromium", "--headless", *as_root, "--disable-gpu", "--disable-quic",
                  "--no-first-run", "--disable-background-networking", "--disable-component-update",
                  "--disable-sync", "--no-proxy-server", "--hide-scrollbars",
                  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                  f"--user-data-dir={rig.folder()}", *flags, url)
