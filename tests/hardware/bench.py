"""What the steps know of the machine, and how they start the daemon and the loads on it."""

import json
import os
import subprocess
import sys
from pathlib import Path

from harness import BUILD, CPUS, EXPORTER, run
from harness.rig import PlainRig

TRAFFIC = BUILD / "llc-traffic"


class Unusable(Exception):
    """The machine lacks something that a step needs."""


def check(*flags):
    done = run(EXPORTER, "check", "--json", *flags, timeout=1800)
    return done.returncode, json.loads(done.stdout)


def caches_of(cpu):
    """Maps the level of each unified cache to its size in KiB and to the CPUs that share it."""
    caches = {}
    for folder in Path(f"/sys/devices/system/cpu/cpu{cpu}/cache").glob("index*"):
        if (folder / "type").read_text().strip() == "Unified" and (folder / "size").exists():
            mask = int((folder / "shared_cpu_map").read_text().replace(",", ""), 16)
            caches[int((folder / "level").read_text())] = (
                int((folder / "size").read_text().rstrip("K\n")),
                {other for other in CPUS if mask >> other & 1})
    return caches


class Bench(PlainRig):
    """Each step enters it anew, and its processes end when the step does."""

    def __init__(self):
        super().__init__()
        _, report = check()
        found = {finding["name"]: finding for finding in report["checks"]}
        if not report["ready"]:
            failures = "\n".join(f"{name}: {finding['detail']}" for name, finding
                                 in found.items() if finding["status"] == "fail")
            if found["pmu"]["status"] != "ok":
                raise Unusable(failures)
            sys.exit(f"FAILED: this machine has a PMU ({found['pmu']['detail']}), but the daemon "
                     f"would not measure. Paste this into a bug report:\n{failures}")
        self.modelled = Path("/sys/module/modelled_pmu").exists()
        self.cpu = CPUS[0]
        caches = caches_of(self.cpu)
        _, siblings = caches.get(2, (0, {self.cpu}))
        # Where sysfs shows no last-level cache, 32 MiB that all CPUs share is a usual one.
        self.cache_kib, sharers = caches.get(3, (32 << 10, set(CPUS)))
        self.neighbours = sorted(sharers - siblings)
        self.description = {
            **{name: found[name]["detail"] for name in
               ("pmu", "references", "misses", "instructions", "cycles", "counters")
               if name in found},
            "caches": ", ".join(f"L{level} of {size} KiB" for level, (size, _)
                                in sorted(caches.items())) + f", and {os.cpu_count()} CPUs"}

    def exporter(self, config):
        return self.daemon(config, flags=[], interval="500ms")

    def traffic(self, *arguments, cpu=None, before=()):
        return self.spawn(*before, TRAFFIC, *arguments, cpu=self.cpu if cpu is None else cpu,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def seconds_of(self, steps, load):
        """The shortest of a few runs, since whatever else the machine does only adds time."""
        return min(float(self.traffic("-s", steps, load).communicate()[0]) for _ in range(3))

    def steps_for(self, seconds, load):
        steps = 100
        while (took := self.seconds_of(steps, load)) < seconds / 50:
            steps *= 10
        return int(steps * seconds / took)
