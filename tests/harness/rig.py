"""Owns the processes, folders and cgroups of one test, and removes them after it."""

import contextlib
import fcntl
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from . import EXPORTER, LOAD, REFERENCES, STAND_IN, eventually, output, run
from .daemon import Daemon


def await_debug_registers():
    """The kernel lets go of a count engine's counters some milliseconds after its process ends."""
    record = [EXPORTER, "record", *STAND_IN, "--duration=10us", "--config.file=/proc/self/fd/0"]
    two_more = f"events: {{extra: {{a: '{REFERENCES}', b: '{REFERENCES}'}}}}"
    eventually(lambda: "extra_b" in run(*record, input=two_more).stdout)


class Load:
    """A running llc-load."""

    def __init__(self, process):
        self.process = process
        self.pid = process.pid

    def _truth(self):
        _, references, misses = map(int, self.process.stdout.readline().split())
        return references, misses

    def step(self):
        self.process.stdin.write("\n")
        self.process.stdin.flush()
        return self._truth()

    def finish(self):
        truth = self._truth()
        assert self.process.wait(60) == 0
        return truth

    def kill(self):
        self.process.kill()
        self.process.wait()


class Rig(contextlib.ExitStack):
    def __enter__(self):
        self.mount = output("findmnt", "-nft", "cgroup2", "-o", "TARGET").strip()
        self._take_turn()
        self.subtree = f"/llc-test-{os.getpid()}"
        self.callback(self._remove_cgroups)
        return self

    def _take_turn(self):
        # A CPU has four debug registers, and every stand-in workload hits the same two addresses.
        with contextlib.ExitStack() as held:
            fcntl.flock(held.enter_context(open("/run/lock/llc-exporter-stand-in", "w")),
                        fcntl.LOCK_EX)
            await_debug_registers()
            self.enter_context(held.pop_all())

    def _remove_cgroups(self):
        for folder, _, _ in os.walk(self.mount + self.subtree, topdown=False):
            eventually(lambda: os.rmdir(folder) or True)

    def folder(self):
        """One that the daemon can still read once it is nobody."""
        folder = Path(tempfile.mkdtemp(prefix="llc-test-"))
        folder.chmod(0o755)
        self.callback(shutil.rmtree, folder, ignore_errors=True)
        return folder

    def cgroup(self, name):
        path = f"{self.subtree}/{name}"
        os.makedirs(self.mount + path, exist_ok=True)
        return path

    def move(self, pid, cgroup, file="cgroup.procs"):
        Path(self.mount + cgroup, file).write_text(str(pid))

    def spawn(self, *words, cgroup=None, cpu=None, **options):
        def place():
            if cpu is not None:  # This comes first, so that the cgroup never runs on another CPU.
                os.sched_setaffinity(0, {cpu})
            if cgroup:
                self.move(0, cgroup)
        process = subprocess.Popen([str(word) for word in words], text=True, start_new_session=True,
                                   preexec_fn=place if cgroup or cpu is not None else None,
                                   **options)
        self.enter_context(process)
        self.callback(_end, process)
        return process

    def load(self, *arguments, **options):
        return Load(self.spawn(LOAD, *arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                               **options))

    def steady(self, name, references, misses, **options):
        """That many events every 10 ms, until the test ends."""
        return self.load("-n", name, "-r", 0, "-p", 10_000, references, misses, **options)

    def switch_storm(self, cpu):
        """Two processes that hand the CPU to each other without pause, and make no event."""
        return self.load("-n", "storm", "-w", "-r", 0, 0, 0, cpu=cpu)

    def daemon(self, *arguments, **options):
        return Daemon(self, *arguments, **options)


class FaultsRig(Rig):
    """A rig for tests whose stand-in events are page faults, which need no lock."""

    FLAGS = ["--events.references=page-faults", "--events.misses=minor-faults"]

    def _take_turn(self):
        pass


class PlainRig(Rig):
    """A rig for tests that use neither stand-in events nor cgroups, and so take no lock."""

    def __enter__(self):
        return self


def _end(process):
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
