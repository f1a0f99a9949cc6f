"""Hit ratios against the truth, for unlike workloads that share a CPU."""

import math
import signal
import statistics
import time

from harness import CPUS
from harness.rig import Rig
from kernel_cost import start_llcstat
from report import row

TRUTHS = {"low": 0.10, "middle": 0.75, "high": 0.99}
RUNS, SECONDS = 60, 5


def measure(period):
    """Both watch the same seconds. Also returns the period that would give llcstat our samples."""
    with Rig() as rig:
        for name, ratio in TRUTHS.items():
            rig.load("-n", name, "-r", 0, 1000, round(1000 * (1 - ratio)), cpu=CPUS[-1])
        daemon = rig.daemon(f"windows: [{SECONDS}s]")
        time.sleep(1.2)  # the period settles
        peer = start_llcstat(rig, period, "0:2=references 0:3=misses")
        before = daemon.page()
        time.sleep(SECONDS)
        page = daemon.page()
        peer.send_signal(signal.SIGINT)
        rows = {words[1]: words for words in map(str.split, peer.communicate()[0].splitlines())}
    events = sum(page.counts("host")) - sum(before.counts("host"))
    samples = page.total("llc_event_samples_total") - before.total("llc_event_samples_total")
    return round(events / samples), [
        {"name": name, "ours": page.value("llc_process_hit_ratio", comm=name) - truth,
         "margin": page.value("llc_process_hit_ratio_margin", comm=name),
         "peer": float(rows[name][-1].rstrip("%")) / 100 - truth} for name, truth in TRUTHS.items()]


def root_mean_square(errors, who):
    """In points, and its standard error."""
    squares = [(100 * error[who]) ** 2 for error in errors]
    mean = statistics.mean(squares)
    return math.sqrt(mean), statistics.stdev(squares) / math.sqrt(len(squares) * 4 * mean)


def compare(what, errors):
    ours, peer = (root_mean_square(errors, who) for who in ("ours", "peer"))
    row(f"Hit-ratio error at equal samples, {what}",
        *("{:.2f} ± {:.2f} points".format(*figure) for figure in (ours, peer)),
        "no worse", ours[0] <= peer[0])


def accuracy():
    period, errors = measure(1000)[0], []
    for _ in range(RUNS):
        period, more = measure(period)
        errors += more
    compare("all three", errors)
    for name, truth in TRUTHS.items():
        compare(f"at {truth:.0%}", [error for error in errors if error["name"] == name])
    covered = statistics.mean(abs(error["ours"]) <= error["margin"] for error in errors)
    row("Truth inside the margin", f"{covered:.0%} of {len(errors)}", "no margin", "90% or more",
        covered >= 0.9)
    for name, truth in TRUTHS.items():
        own = [error for error in errors if error["name"] == name]
        bias, peer_bias = (100 * statistics.mean(error[who] for error in own)
                           for who in ("ours", "peer"))
        noise = 100 * statistics.stdev(error["ours"] for error in own) / math.sqrt(RUNS)
        row(f"Bias at {truth:.0%}", f"{bias:+.2f} ± {noise:.2f} points",
            f"{peer_bias:+.2f} points", "within three standard errors", abs(bias) <= 3 * noise)
