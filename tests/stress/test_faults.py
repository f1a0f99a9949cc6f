"""Each system call of start-up, hotplug and reload fails in turn, under strace."""

import collections
import contextlib
import http.client
import os
import re
import signal
from pathlib import Path

from harness import CPUS, EXPORTER, eventually, hosts
from harness.daemon import EXACT, Listener
from harness.rig import FaultsRig

# The kernel never refuses these, or only for a fault of the caller.
CANNOT_FAIL = re.compile("exit|rt_sig|get[a-z]*id|set_|rseq|arch_prctl|futex|clock_|uname|close|"
                         "munmap|madvise|execve|sched_|restart|brk|wait4|umask|capget")
ERRORS = {"perf_event_open": "EBUSY", "openat": "EMFILE", "clone": "EAGAIN", "clone3": "EAGAIN"}
CAUSES = re.compile("Cannot allocate memory|Too many open files|busy|Raise the limit|"
                    "can be opened now|cannot keep just the capabilities")
LIBBPF_PROBE = re.compile("libbpf_|SOCKET_FILTER")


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
            # A send that fails leaves a broken response, and the next request must work.
            with contextlib.suppress(http.client.HTTPException):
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
    """The numbers of each system call after those of the loader. strace counts by thread."""
    with FaultsRig() as rig:
        daemon = Traced(rig)
        daemon.go_through_everything(rig)
        assert daemon.process.poll() is None, daemon.log()
        calls = re.findall(r"^(\d+) +(\w+)\(", (daemon.folder / "trace").read_text(), re.M)
    names = [name for _, name in calls]
    loaders = collections.Counter(names[:names.index("fcntl")])
    most = collections.Counter()
    for (_, name), count in collections.Counter(calls).items():
        most[name] = max(most[name], count)
    return {name: range(loaders[name] + 1, count + 1) for name, count in most.items()
            if not CANNOT_FAIL.match(name)}


def ends_well(rig, name, number):
    daemon = Traced(rig, "--seccomp-bpf", f"--trace={name}",
                    f"--inject={name}:error={ERRORS.get(name, 'ENOMEM')}:when={number}")
    try:
        daemon.go_through_everything(rig)
        if daemon.process.poll() is None or (daemon.process.returncode > 0
                                             and CAUSES.search(daemon.log())):
            return True
    except (AssertionError, OSError):
        pass
    injected = re.findall(".*INJECTED", (daemon.folder / "trace").read_text())
    print(name, number, injected, daemon.log(), sep="\n", flush=True)
    # libbpf takes a failed probe for a kernel that lacks the feature, and hides the cause. The
    # daemon then stays up, and says that it cannot load its programs.
    return bool(LIBBPF_PROBE.search(str(injected))) and "not ready: cannot load" in daemon.log()


def test_it_recovers_or_exits_with_the_cause(sized):
    failures = []
    for name, numbers in sorted(calls_made().items()):
        for number in sized(numbers, numbers[:2]):
            with FaultsRig() as rig:
                if not ends_well(rig, name, number):
                    failures.append((name, number))
    assert failures == []
