"""./dev run --modelled: the daemon, a service and a neighbour that comes and goes, in a guest."""

import contextlib
import shlex
import signal
import socket
import sys
import time

from modelled.guest import Guest
from modelled.machine import EXPORTER_PORT, Machine

MACHINE = Machine(port=EXPORTER_PORT, real_time=True, use="demo")
# A service is judged after 30 seconds of calm, and an incident opens within 30 more.
CALM_SECONDS, NEIGHBOUR_SECONDS = 45, 60


def say(text):
    print(f"== {text}", file=sys.stderr, flush=True)


def show(guest, flags):
    guest.spawn("llc-traffic -n web -k 10240 chase", "web.service", cpu=0)
    daemon = guest.daemon(flags=flags)
    print(daemon.log(), end="", file=sys.stderr)
    say("the cache is modelled by an emulator, and the figures describe no real CPU")
    say(f"serving on http://127.0.0.1:{EXPORTER_PORT} until Ctrl-C")
    while True:
        say("web.service runs alone, and its 10 MiB fit the cache")
        time.sleep(CALM_SECONDS)
        say("batch.service streams through 64 MiB on the other CPU, and evicts them")
        batch = guest.spawn("llc-traffic -n batch -k 65536 stream", "batch.service", cpu=1)
        time.sleep(NEIGHBOUR_SECONDS)
        batch.kill()


def main():
    try:
        socket.create_server(("127.0.0.1", EXPORTER_PORT)).close()
    except OSError as error:
        sys.exit(f"cannot listen on 127.0.0.1:{EXPORTER_PORT}: {error.strerror}")
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    say("starting a guest with a modelled cache; the first time, its kernel takes some minutes")
    # Nothing in the guest needs undoing, since it ends with the machine.
    with contextlib.suppress(KeyboardInterrupt):
        with MACHINE as machine:
            show(Guest(machine), shlex.join(sys.argv[1:]))


if __name__ == "__main__":
    main()
