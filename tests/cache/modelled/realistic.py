"""A host with ordinary programs: four busy services, nine light ones, and a backup job.

The busy ones share CPU 0, and the load on each rises and falls threefold in 60 to 90 seconds.
"""

import collections
import functools
import operator
import shlex

from .guest import CGROUPS
from .machine import CPU_MODELS, MIB

SERVICES = "/tests/cache/services"
KEYS = 15_000
# These are the names that redis-benchmark asks for.
FILL_REDIS = (f"for i = 0, {KEYS - 1} do "
              "redis.call('set', string.format('key:%012d', i), string.rep('x', 100)) end")
FILL_SQLITE = ("create table orders as select value as id, value * 7919 % 1000 as price "
               "from generate_series(1, 5000)")
NGINX = """daemon off; master_process off; user root root; pid /tmp/nginx.pid; events {}
http {
  access_log off;
  client_body_temp_path /tmp; proxy_temp_path /tmp; fastcgi_temp_path /tmp;
  uwsgi_temp_path /tmp; scgi_temp_path /tmp;
  server { listen 127.0.0.1:80; root /tmp; }
}"""
ARCHIVE_MIB = 64
WARM_UP_SECONDS = 5


def every(seconds, command):
    """The loop ends if the command fails, so that a test can see it."""
    return "sh -c " + shlex.quote(f"while {command} >/dev/null; do sleep {seconds}; done")


LIGHT = {
    "nginx": "nginx -e stderr -c /tmp/nginx.conf",
    "syslog": "syslogd -n -O /tmp/messages",
    "agent": f"python3 {SERVICES}/agent.py",
    "health": every(2, "wget -qO- http://127.0.0.1/nginx.conf"),
    "logger": every(1, "logger all is well"),
    "ps": every(10, "ps"),
    "report": every(20, "sqlite3 /tmp/orders.db 'select price, count(*) from orders group by 1'"),
    # The shell has a gzip of its own, so this one is named by path.
    "rotate": every(30, "/usr/bin/gzip -c /tmp/old.log"),
    "cron": every(45, "python3 -c 'import json'"),
}
# It reads 4 MiB at a time, and rests in between.
BACKUP = "sh -c " + shlex.quote(
    f"while :; do for part in $(seq 0 {ARCHIVE_MIB // 4 - 1}); do "
    "dd if=/tmp/archive of=/dev/null bs=64k count=64 skip=$((part * 64)) 2>/dev/null; "
    "sleep 0.05; done; done")


class RealisticHost:
    def __init__(self, guest):
        self.guest = guest
        self.busy, self.light = {}, {}
        self._pids = collections.defaultdict(set)
        guest.ledger.resize_caches(1 * MIB, CPU_MODELS[guest.machine.cpu].llc_bytes)
        self._write_files()
        self._start_busy("redis", "redis-server --bind 127.0.0.1 --save ''")
        guest.output("until redis-cli ping; do sleep 0.1; done")
        guest.output(f"redis-cli -e eval {shlex.quote(FILL_REDIS)} 0")
        for name, command in LIGHT.items():
            self.light[name] = guest.spawn(command, f"{name}.service")
            guest.sleep(0.3)
        self._start_busy("frontend", f"python3 {SERVICES}/frontend.py redis-benchmark "
                                     f"-t get -P 32 -c 2 -r {KEYS} -n 1000000 -l -q")
        self._start_busy("checkout", f"python3 {SERVICES}/checkout.py")
        self._start_busy("search", "llc-search 2048")
        guest.sleep(WARM_UP_SECONDS)
        self._note_processes()

    def _write_files(self):
        guest = self.guest
        guest.write("nginx.conf", NGINX)
        guest.callback(guest.output, "rm -f /tmp/archive /tmp/orders.db")
        guest.output("mkdir -p /etc && echo root:x:0:0::/: >/etc/passwd && "
                     "echo root:x:0: >/etc/group && head -c 100000 /usr/bin/perf >/tmp/old.log && "
                     f"dd if=/dev/zero of=/tmp/archive bs=1M count={ARCHIVE_MIB} && "
                     f"sqlite3 /tmp/orders.db {shlex.quote(FILL_SQLITE)}")

    def _start_busy(self, name, command):
        self.busy[name] = self.guest.spawn(command, f"{name}.service", cpu=0)

    def start_backup(self):
        self.guest.spawn(BACKUP, "backup.service", cpu=1)

    def freeze_backup(self):
        self.guest.output(f"echo 1 >{CGROUPS}/backup.service/cgroup.freeze")

    def thaw_backup(self):
        self.guest.output(f"echo 0 >{CGROUPS}/backup.service/cgroup.freeze")

    def stop_backup(self):
        self.guest.output(f"echo 1 >{CGROUPS}/backup.service/cgroup.kill")

    def release_bad_search(self):
        self.busy["search"].kill()
        self._start_busy("search", "llc-search 32768")
        self._note_processes()

    def truth(self):
        """What the ledger has for each busy service, by its cgroup."""
        return {cgroup: functools.reduce(operator.add, map(self.guest.ledger.process, pids))
                for cgroup, pids in self._pids.items()}

    def stopped_services(self):
        """Maps each service that should run and does not to what it wrote."""
        return {name: process.text() for name, process in {**self.busy, **self.light}.items()
                if not self._running_in(process.cgroup)}

    def _running_in(self, cgroup):
        return set(map(int, self.guest.output(f"cat {CGROUPS}{cgroup}/cgroup.procs").split()))

    def _note_processes(self):
        """The ledger is kept by process, and it keeps those that have ended."""
        for process in self.busy.values():
            self._pids[process.cgroup] |= {process.pid} | self._running_in(process.cgroup)
