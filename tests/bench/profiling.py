"""`profile` beside `perf record -g` and `perf report`, at the same sample rate."""

import os
import statistics
import subprocess
import tempfile
import time

from harness import CPUS, EXPORTER, output
from harness.profile import FUNCTIONS, PROFILE
from report import beside, row, spread

ROUNDS = 11
MEMORY_CAP_MIB = 200  # docs/profile.md states this cap.


def ours(period):
    return [EXPORTER, "profile", "--events.references=cpu-clock", "--events.misses=task-clock",
            f"--period={period}"]


def target(steps, depth):
    return ["taskset", "-c", CPUS[-1], FUNCTIONS, "stacks", steps, depth]


def timed(*commands):
    """The seconds that the target took by its own clock, and the seconds beyond those in all."""
    start = time.monotonic()
    printed = [output(*command) for command in commands]
    inside = float(printed[0].split()[0])
    return inside, time.monotonic() - start - inside


def peak_mib(*command):
    # GNU time measures from a small process. A child of this one would start at Python's size.
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *map(str, command)], text=True, check=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return int(done.stderr.split()[-1]) / 1024, done.stderr


def slowdown_and_wait(folder, steps_a_second):
    period = 1_000_003  # That is the default rate, 1,000 samples a second of each event.
    data = os.path.join(folder, "perf.data")
    work = target(steps_a_second, 6)
    record = ["perf", "record", "-g", "-N", "-e", "{cpu-clock,task-clock}", "-c", period,
              "-o", data]
    ways = {"alone": [work], "ours": [[*ours(period), "--", *work]],
            "perf": [[*record, *work], ["perf", "report", "-i", data, "--stdio", "--no-children"]]}
    inside, beyond = ({name: [] for name in ways} for _ in range(2))
    for _ in range(ROUNDS):
        for name, commands in ways.items():
            for figures, value in zip((inside, beyond), timed(*commands)):
                figures[name].append(value)
    slowdown = {name: [100 * (seconds / alone - 1)
                       for seconds, alone in zip(inside[name], inside["alone"])] for name in ways}
    # Both take the same interrupts, so a difference within the spread of perf's runs is a tie.
    row("Slowdown of a profiled command, beside `perf record -g`", spread(slowdown["ours"], "%"),
        spread(slowdown["perf"], "%"), "no more than perf's upper quartile",
        statistics.median(slowdown["ours"]) <= statistics.quantiles(
            slowdown["perf"], method="inclusive")[2])
    beside("Time beyond the command's own until the report, beside `perf record` and `perf report`",
           beyond["ours"], beyond["perf"], " s", most=1)


def memory():
    def peak_with(faults, depth):
        return peak_mib(*PROFILE, "--period=1", "--format=pprof", "--output=/dev/null", "--",
                        FUNCTIONS, "spread", faults, depth)
    (short, _), (long, _) = peak_with(30_000, 6), peak_with(300_000, 6)
    row("Peak memory of a profile of 64 stacks, and of one that is ten times as long",
        f"{short:.1f} and {long:.1f} MiB", "", "within 2 MiB", abs(long - short) < 2)
    full, messages = peak_with(300_000, 38)
    filled = "distinct stacks" in messages
    row("Peak memory of a profile with more distinct stacks than it keeps",
        f"{full:.1f} MiB" + ("" if filled else ", but it never filled"), "",
        f"under {MEMORY_CAP_MIB} MiB", full < MEMORY_CAP_MIB and filled)


def profile():
    steps_a_second = int(200_000 / float(output(*target(200_000, 6))))
    with tempfile.TemporaryDirectory() as folder:
        slowdown_and_wait(folder, steps_a_second)
    memory()
