"""Whether the daemon leaves room on the PMU, and what it serves when others take the counters."""

import json

from harness import EXPORTER, output, run

from .bench import TRAFFIC, Unusable

# The daemon and its recorder start at different times, and may take turns on the counters.
RECORDING_TOLERANCE = 0.1
# No core has as many general counters.
PINNED_EVENTS = 16


def chase(bench, seconds):
    return ["-n", "llc-chase", "-k", bench.cache_kib * 2, "-b", seconds, "-r", 1, "chase"]


def room(bench):
    daemon = bench.exporter("")
    report = json.loads(run(EXPORTER, "run", "--json", "--", TRAFFIC, *chase(bench, 1)).stderr)
    share = report["events"]["references"]["running_ratio"]
    lost = daemon.settled().total("llc_event_incomplete_seconds_total")
    return (report["hit_ratio"] is not None and lost == 0,
            f"run counted for {share:.0%} of its time, and the daemon lost {lost:.1f} s")


def displacement(bench):
    daemon = bench.exporter("")
    neighbour = bench.traffic("-k", bench.cache_kib * 2, "chase")

    def is_served():
        # The same pid also has a finished series from before its exec.
        return bool(daemon.settled().series("llc_process_references_total", pid=neighbour.pid,
                                            comm=TRAFFIC.name))
    before = is_served()
    tenant = bench.traffic("-e", PINNED_EVENTS, "spin")
    during = is_served()
    if tenant.poll() is not None:
        raise Unusable(f"no task could pin counters: {tenant.stderr.read().strip()}")
    tenant.kill()
    daemon.settled()
    seen = [before, during, is_served()]
    return seen == [True, False, True], (
        "beside a task that pins every counter, its neighbour was {} before, {} meanwhile and {} "
        "afterwards".format(*("served" if served else "absent" for served in seen)))


def recording(bench):
    daemon = bench.exporter("")
    load = bench.traffic("-k", bench.cache_kib * 2, "chase")
    before = daemon.settled()
    rows = output(EXPORTER, "record", "--by", "cgroup", "--duration", "3s")
    after = daemon.settled()
    load.kill()
    workloads = json.loads(output(EXPORTER, "replay", "--json", "-", input=rows))["workloads"]
    references, misses = (sum(workload[event] for workload in workloads)
                          for event in ("references", "misses"))
    served = [new - old for new, old in zip(after.counts("host"), before.counts("host"))]
    ratio, served_ratio = 1 - misses / references, 1 - served[1] / served[0]
    return abs(ratio - served_ratio) <= RECORDING_TOLERANCE, (
        f"{references:.0f} references and {misses:.0f} misses in 3 s, of {len(workloads)} "
        f"workloads; hit ratio {ratio:.1%}, and {served_ratio:.1%} by the daemon")
