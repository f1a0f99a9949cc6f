"""Headless Chromium, kept from reaching anything but loopback."""

from . import output


def chromium(rig, url, *flags):
    return output("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-quic",
                  "--no-first-run", "--disable-background-networking", "--disable-component-update",
                  "--disable-sync", "--no-proxy-server", "--hide-scrollbars",
                  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                  f"--user-data-dir={rig.folder()}", *flags, url)
