"""What the daemon itself costs, beside Debian's node exporter."""

import statistics
import subprocess
import time

from harness import BUILD, output
from harness.daemon import get
from harness.page import Page
from harness.rig import Rig
from peers import start_exporter, start_node_exporter
from report import beside, row, spread
from usage import cpu_seconds, fd_total, mapped_bpf_memory, memory

MIB = 1 << 20


def start_busy_processes(rig, count, cgroups):
    """They share a session, and so one share of the CPUs, and spin only once all are forked."""
    script = """exec 3<&0
        for cgroup; do (echo 0 >"$cgroup/cgroup.procs"; read _ <&3; while :; do :; done) & done
        echo; wait"""
    places = [rig.mount + rig.cgroup(f"busy-{number % cgroups}.service") for number in range(count)]
    parent = rig.spawn("chrt", "--idle", 0, "sh", "-c", script, "sh", *places,
                       stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    parent.stdout.readline()
    parent.stdin.close()


def footprint():
    with Rig() as rig:
        start_busy_processes(rig, 1000, cgroups=250)
        daemon = start_exporter(rig)
        helper = daemon.helper()
        peer, port = start_node_exporter(rig)

        def used():
            return cpu_seconds(daemon.pid) + cpu_seconds(helper), cpu_seconds(peer)
        cpu, resident = [], []
        for _ in range(10):  # five minutes, so that the longest window fills
            start, before = time.monotonic(), used()
            for _ in range(2):
                time.sleep(15)
                page = daemon.page()
                get(port, "/metrics")
            cpu.append([100 * (new - old) / (time.monotonic() - start)
                        for new, old in zip(used(), before)])
            ours = (memory(daemon.pid, "Rss") + memory(helper, "Private_Clean", "Private_Dirty")
                    + fd_total(daemon.pid, "memlock") - mapped_bpf_memory(daemon.pid))
            resident.append((ours / MIB, memory(peer, "Rss") / MIB))
        assert len(page.series("llc_cgroup_misses_total")) == 201
    for what, pairs, unit, goal in (("Daemon CPU, 1,000 busy processes", cpu, "% of a core", 0.12),
                                    ("Memory there", resident[5:], " MiB", 20)):
        ours, peers = zip(*pairs)
        row(what, spread(ours, unit), spread(peers, unit), f"{goal}{unit} or less",
            statistics.median(ours) <= goal)


def scrape():
    def timed(port):
        start = time.perf_counter()
        text = get(port, "/metrics")[1]
        seconds = time.perf_counter() - start
        size = Page(text).size()
        return 1e6 * seconds / size, size
    with Rig() as rig:
        host = rig.spawn(BUILD / "llc-simulate", "serve", stdin=subprocess.PIPE,
                         stdout=subprocess.PIPE)
        peer_port = start_node_exporter(rig)[1]
        runs = []
        for _ in range(100):
            print(file=host.stdin, flush=True)  # a new snapshot, so that nothing is cached
            runs.append((*timed(int(host.stdout.readline())), *timed(peer_port)))
        host.communicate()
    ours, sizes, peer, _ = zip(*runs[60:])
    beside("Scrape time per series", ours, peer, " µs", most=1 / 5)
    row("Series at the default limits, 64 CPUs and 8 caches", f"{max(sizes):,}", "",
        "7,000 or fewer", max(sizes) <= 7000)


def tick():
    last = None
    for entries in (1000, 10_000, 100_000):
        times = [float(word) for word in output(BUILD / "llc-simulate", "tick", entries).split()]
        most = min(50, 15 * last) if last else 50
        last = statistics.median(times)
        row(f"One tick of {entries:,} entries, 512 CPUs", spread(times, " ms"), "",
            "linear, and 50 ms or less", last <= most)
