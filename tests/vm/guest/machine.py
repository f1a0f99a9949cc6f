"""What only a guest may do to itself."""

import subprocess
from pathlib import Path

from harness import MISSES, REFERENCES, eventually, output
from harness.daemon import Listener

UNIT = "llc-exporter.service"
CONFIG = Path("/etc/llc-exporter/config.yaml")
PACKAGE = "/mnt/llc-exporter.deb"


def set_online(cpu, online):
    Path(f"/sys/devices/system/cpu/cpu{cpu}/online").write_text(str(int(online)))


def apt(*words):
    output("apt-get", "-qy", "-o", "Dpkg::Options::=--force-confold", *words, timeout=300,
           stdin=subprocess.DEVNULL)


def leftovers():
    return output("find", "/etc", "/usr/bin", "/usr/share", "/lib/systemd/", "/var/lib", "/run",
                  "-name", "*llc-exporter*", "-not", "-path", "/run/lock/*")


class Service(Listener):
    port = 10047

    def show(self, name):
        return output("systemctl", "show", "--value", "-p", name, UNIT).strip()

    @property
    def pid(self):
        return int(self.show("MainPID"))

    def log(self):
        return output("journalctl", "-u", UNIT, "-o", "cat", "--no-pager")

    def restart(self, config=""):
        CONFIG.write_text(f"interval: 200ms\n{config}\n"
                          f"events: {{references: '{REFERENCES}', misses: '{MISSES}'}}\n")
        output("systemctl", "restart", UNIT)
        self.await_ready()

    def await_restart(self, old_pid):
        eventually(lambda: self.pid not in (0, old_pid), 90, pause=1)
        self.await_ready()
