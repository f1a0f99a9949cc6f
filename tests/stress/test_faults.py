"""Each system call of start-up, hotplug and reload fails in turn, under strace."""

import collections
import os
import random
import re
import signal
from pathlib import Path

import pytest
from harness import CPUS, EXPORTER, eventually, hosts
from harness.daemon import EXACT, Listener
from harness.rig import FaultsRig

# The kernel never refuses these, or only for a fault of the caller.
CANNOT_FAIL = re.compile("exit|rt_sig|get[a-z]*id|set_|rseq|arch_prctl|futex|clock_|uname|close|"
                         "munmap|madvise|execve|sched_|restart|brk|wait4|umask")
ERRORS = {"perf_event_open": "EBUSY", "openat": "EMFILE", "clone": "EAGAIN", "clone3": "EAGAIN"}


class Traced(Listener):
    def __init__(self, rig, *tracing):
        self.folder = rig.folder()
        sysfs = hosts.skylake(rig)["flags"][1]
        self.online = sysfs / "devices/system/cpu/online"
        self.online.write_text("0")
        self.config = self.folder / "config.yaml"
        self.config.write_text("interval: 100ms\n" + EXACT["auto"])
        with (self.folder / "log").open("w") as log:
            self.process = rig.spawn(
                "strace", "-fqq", "-o", self.folder / "trace", *tracing, EXPORTER, *rig.FLAGS,
                "--web.listen-address=127.0.0.1:0", "--path.sysfs", sysfs, "--config.file",
                self.config, stderr=log)

    def log(self):
        return (self.folder / "log").read_text()

    def until(self, probe):
        """Returns nothing if the daemon exits first."""
        def either():
            return self.process.poll() is not None or probe()
        found = eventually(either, 25)
        return None if self.process.poll() is not None else found

    def go_through_everything(self, rig):
        listening = self.until(lambda: re.search(r"listening on \S+:(\d+)", self.log()))
        if not listening:
            return
        self.port = int(listening[1])
        self.online.write_text(f"0-{CPUS[-1]}")
        self.config.write_text("interval: 100ms\nwindows: [7s]\n" + EXACT["auto"])
        children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children")
        cgroup = rig.cgroup("late.service")

        def recovered():
            if self.page().series("llc_exporter_window_seconds", window="7s") == []:
                os.kill(int(children.read_text()), signal.SIGHUP)
                return False
            rig.spawn("true", cgroup=cgroup, cpu=CPUS[-1]).wait()
            page = self.page()
            return page.series("llc_cgroup_misses_total", cgroup=cgroup) and page.value(
                "llc_cpus_attached") == len(CPUS)
        self.until(recovered)


def calls_made():
    """Counts the calls of the main process and the helper. strace counts for each thread alone."""
    with FaultsRig() as rig:
        daemon = Traced(rig)
        daemon.go_through_everything(rig)
        assert daemon.process.poll() is None, daemon.log()
        calls = re.findall(r"^(\d+) +(\w+)\(", (daemon.folder / "trace").read_text(), re.M)
    most = collections.Counter()
    for (_, name), count in collections.Counter(calls).items():
        most[name] = max(most[name], count)
    return {name: count for name, count in most.items() if not CANNOT_FAIL.match(name)}


def test_it_recovers_or_exits_with_the_cause(sized):
    rng = random.Random(1)
    failures = []
    for name, count in sorted(calls_made().items()):
        for number in sorted(rng.sample(range(1, count + 1), sized(count, 1))):
            error = ERRORS.get(name, "ENOMEM")
            with FaultsRig() as rig:
                daemon = Traced(rig, "--seccomp-bpf", f"--trace={name}",
                                f"--inject={name}:error={error}:when={number}")
                try:
                    daemon.go_through_everything(rig)
                    assert daemon.process.poll() is None or names_a_cause(daemon)
                except (AssertionError, OSError):
                    injected = re.findall(".*INJECTED", (daemon.folder / "trace").read_text())
                    failures.append(f"{name} {number} {injected}\n{daemon.log()}")
                    print(failures[-1], flush=True)
    if failures:
        pytest.fail("\n".join(failures))


def names_a_cause(daemon):
    causes = ("Cannot allocate memory|Too many open files|busy|Raise the limit|"
              "can be opened now|error while loading shared libraries|cannot allocate")
    return daemon.process.returncode > 0 and re.search(causes, daemon.log())
