"""Owns the processes and settings of one test in a running guest, and undoes them after it."""

import contextlib
import itertools
import json
import shlex

from harness import eventually
from harness.daemon import Listener

from .ledger import CPUS
from .machine import EXPORTER_PORT, PATIENCE, PMUS

EVENTS = ("references", "misses", "instructions", "cycles")
STAMP = "llc_exporter_last_collection_timestamp_seconds"
CGROUPS = "/sys/fs/cgroup"
_numbers = itertools.count()


class Process:
    def __init__(self, guest, command, cgroup, cpu):
        self.guest = guest
        self.cgroup = f"/{cgroup}"
        self.file = f"/tmp/output-{next(_numbers)}"
        pin = "" if cpu is None else f"taskset -c {cpu}"
        # The file must exist before the child has had its first turn.
        guest.output(f": >{self.file}; "
                     f"(echo 0 >{CGROUPS}/{cgroup}/cgroup.procs && exec {pin} {command}) "
                     f">{self.file} 2>&1 &")
        self.pid = int(guest.machine.value("$!"))

    def text(self):
        """What it has written so far."""
        return self.guest.output(f"cat {self.file}")

    def wait(self):
        status = self.guest.run(f"wait {self.pid}").status
        assert status == 0, self.text()

    def signal(self, name):
        self.guest.output(f"kill -{name} {self.pid}")

    def kill(self):
        self.guest.run(f"kill -KILL {self.pid}; wait {self.pid}")

    def truth(self, code="both"):
        return self.guest.ledger.process(self.pid, code)

    def await_instructions(self, count):
        """Waits until it has run that many more. The guest does no work for this."""
        goal = self.truth().instructions + count
        eventually(lambda: self.truth().instructions >= goal, PATIENCE)


class Daemon(Listener):
    """Without `config` and `flags`, only the address to listen on differs from the defaults."""

    def __init__(self, guest, config, flags, ready, before):
        self.guest = guest
        self.port = guest.machine.port
        if config:
            flags += f" --config.file {guest.write('config.yaml', config)}"
        self.process = guest.spawn(
            f"{before} llc-exporter --web.listen-address :{EXPORTER_PORT} {flags}",
            "llc-exporter.service")
        self.pid = self.process.pid
        self._until(lambda: "listening on" in self.log())
        if ready:
            self._until(lambda: self.get("/-/ready")[0] == 200)

    def _until(self, probe, seconds=30):
        """Asks seldom, since each question is work for the guest, and by the guest's clock."""
        for _ in range(seconds * 4):
            if result := probe():
                return result
            self.guest.sleep(0.25)
        raise AssertionError(f"not within {seconds} s of the guest's:\n{self.log()}")

    def await_page(self, condition, seconds=30):
        return self._until(lambda: condition(page := self.page()) and page, seconds)

    def _page_after(self, old):
        return self.await_page(lambda page: page.value(STAMP) != old.value(STAMP))

    def incidents(self):
        status, text = self.get("/api/v1/incidents")
        assert status == 200, text
        return json.loads(text)["incidents"]

    def await_incident(self, condition, seconds=45):
        return self._until(lambda: next(filter(condition, self.incidents()), None), seconds)

    def log(self):
        return self.process.text()

    def stop(self):
        self.process.signal("TERM")
        self.process.wait()


class Guest(contextlib.ExitStack):
    def __init__(self, machine):
        super().__init__()
        self.machine, self.ledger = machine, machine.ledger
        self.run, self.output, self.sleep = machine.run, machine.output, machine.sleep
        self.now = machine.now
        self._cgroups = set()
        self.callback(machine.restore_caches)

    def write(self, name, text):
        self.output(f"printf '%s\\n' {shlex.quote(text)} >/tmp/{name}")
        return f"/tmp/{name}"

    def set_file(self, file, value):
        old = self.output(f"cat {file} && echo {value} >{file}").strip()
        self.callback(self.output, f"echo {old} >{file}")

    def limit_samples(self, per_second):
        self.set_file("/proc/sys/kernel/perf_event_max_sample_rate", per_second)

    def change_pmu(self, like=None, **parameters):
        """`like` is one of PMUS. Call it before anything has events open."""
        self.callback(self.machine.restore_pmu)
        self.machine.set_pmu(**{**(PMUS[like]._asdict() if like else {}), **parameters})

    def limit_counters(self, per_cpu):
        """Leaves the CPUs that many counters, which are all alike and all free."""
        self.change_pmu(general_counters=per_cpu, fixed_counters=0, watchdog=0, free_running=0)

    def spawn(self, command, cgroup="test.service", cpu=None):
        if cgroup not in self._cgroups:
            self._cgroups.add(cgroup)
            folder = f"{CGROUPS}/{cgroup}"
            self.output(f"mkdir {folder}")
            self.callback(self.output, f"echo 1 >{folder}/cgroup.kill; "
                                       f"until rmdir {folder}; do sleep 0.05; done")
        return Process(self, command, cgroup, cpu)

    def daemon(self, config="", flags="", ready=True, before=""):
        return Daemon(self, config, flags, ready, before)

    def findings(self, flags=""):
        """The lines of `llc-exporter check`, by name."""
        return {finding["name"]: finding for finding in self.check(flags)[1]["checks"]}

    def check(self, flags=""):
        """Returns the exit status and the report of `llc-exporter check`."""
        done = self.run(f"llc-exporter check --json {flags}")
        assert done.stdout, done
        return done.status, json.loads(done.stdout)


def exact_cpus(page):
    return {cpu for cpu in CPUS if page.value("llc_cpu_exact", cpu=cpu) == 1}


def served(page, scope, events=EVENTS, **labels):
    return {event: page.total(f"llc_{scope}_{event}_total", **labels) for event in events}
