"""What the default configuration costs a real server under load: Redis, on loopback."""

import math
import os
import statistics
import subprocess

from harness import CPUS, eventually, output, run
from harness.rig import Rig
from harness.servers import free_port
from peers import start_exporter
from report import row
from usage import cpu_seconds

ROUNDS, BATCHES, REQUESTS = 30, 7, 20_000


def server():
    with Rig() as rig:
        port = free_port()
        redis = rig.spawn("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "",
                          cpu=CPUS[-1], cwd=rig.folder(), stdout=subprocess.DEVNULL)
        eventually(lambda: "PONG" in run("redis-cli", "-p", port, "ping").stdout)

        def one_batch():
            before = cpu_seconds(redis.pid)
            output("redis-benchmark", "-p", port, "-t", "set", "-r", 100_000, "-n", REQUESTS, "-q",
                   preexec_fn=lambda: os.sched_setaffinity(0, {CPUS[0]}))
            return (cpu_seconds(redis.pid) - before) / REQUESTS

        def per_request():
            return statistics.median(one_batch() for _ in range(BATCHES))

        added, sampled = [], 0
        before = per_request()
        for _ in range(ROUNDS):
            daemon = start_exporter(rig)
            watched = per_request()
            sampled += daemon.page().value("llc_cpu_exact", cpu=CPUS[-1]) == 0
            daemon.stop()
            after = per_request()
            added.append(100 * (2 * watched / (before + after) - 1))
            before = after
    mean, error = statistics.mean(added), statistics.stdev(added) / math.sqrt(ROUNDS)
    row(f"Redis: more CPU time per request; its CPU sampled in {sampled} of {ROUNDS} rounds",
        f"{mean:+.2f}% ± {1.96 * error:.2f}", f"alone: {1e6 * before:.1f} µs",
        "0.5% or less, with the 95% interval", mean + 1.96 * error <= 0.5)
