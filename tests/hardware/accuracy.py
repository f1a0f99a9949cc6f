"""Whether the events count the last-level cache, and whether the right process is charged."""

import time

from harness import eventually
from harness.perf import perf_counts

from .bench import Unusable, check

PAIR = ("references", "misses")
# Counting differs from perf only by the program's start. Sampling is off by a few periods.
TOLERANCES = {"auto": 0.02, "count": 0.02, "sample": 0.05}
# This is added when there are too few counters for the daemon and perf to count all the time.
MULTIPLEXED = 0.05
MAX_NEIGHBOURS = 8


def calibration(bench):
    status, report = check("--calibrate")
    verdict = (report["calibration"] or {}).get("verdict")
    failures = [finding["detail"] for finding in report["checks"] if finding["status"] == "fail"]
    return status == 0 and verdict == "last-level", "; ".join([f"verdict {verdict}", *failures])


def beside_perf(bench, mode):
    daemon = bench.exporter(f"mode: {mode}")
    page = daemon.page()
    specs = [page.series("llc_event_info", event=event)[0][0]["spec"] for event in PAIR]
    perf = bench.traffic("-n", "llc-chase", "-k", bench.cache_kib * 2, "-b", 2, "-r", 1, "chase",
                         before=["perf", "stat", "-x,", "-e", ",".join(specs)])
    printed = perf.communicate()[1]
    perfs = [perf_counts(printed)[spec] for spec in specs]
    assert all(perfs), f"perf counted nothing: {printed}"
    ours = daemon.settled().counts("process", comm="llc-chase")
    errors = [mine / theirs - 1 for mine, theirs in zip(ours, perfs)]
    multiplexed = printed.count(",100.00,") < len(specs)
    tolerance = TOLERANCES[mode] + MULTIPLEXED * multiplexed
    figures = ", ".join(f"{event} {error:+.2%}" for event, error in zip(PAIR, errors))
    return (max(map(abs, errors)) <= tolerance,
            f"{figures} beside perf stat{', multiplexed' * multiplexed} (limit {tolerance:.0%})")


def neighbour(bench):
    if not bench.neighbours:
        raise Unusable(f"no other core shares the cache of CPU {bench.cpu}")
    daemon = bench.exporter("")
    service = bench.traffic("-k", bench.cache_kib // 2, "chase")

    def counts():
        return daemon.page().counts("process", pid=service.pid)

    def hit_ratio():
        time.sleep(1.5)  # The cache's contents settle meanwhile.
        before = counts()
        time.sleep(1)
        references, misses = (new - old for new, old in zip(counts(), before))
        return 1 - misses / references
    eventually(lambda: counts()[0], pause=0.5)
    alone = hit_ratio()
    streams = [bench.traffic("-k", bench.cache_kib * 2, "stream", cpu=cpu)
               for cpu in bench.neighbours[:MAX_NEIGHBOURS]]
    crowded = hit_ratio()
    for stream in streams:
        stream.kill()
    after = hit_ratio()
    return (min(alone, after) - crowded > 0.1,
            f"hit ratio {alone:.1%} alone, {crowded:.1%} with {len(streams)} streaming beside it, "
            f"{after:.1%} afterwards (it must fall by 10 points)")
