"""Hit ratios against the truth, for unlike workloads that share a CPU."""

import math
import random
import signal
import statistics
import time

from harness import CPUS, STAND_IN
from harness.rig import Rig
from peers import start_exporter, start_llcstat
from report import row

TRIO = (0.10, 0.75, 0.99)
DEFAULT_RUNS, SAMPLING_RUNS, SECONDS = 10, 20, 5
LLCSTAT_DEFAULT_PERIOD = 100


def measure(config, period):
    """The trio runs on each of two CPUs, and the daemon and llcstat watch the same seconds.

    Returns the period that would give llcstat our number of samples, and each trio's errors.
    """
    named = [{f"w{place}-{number}": truth for number, truth in enumerate(TRIO)}
             for place in range(len(CPUS[:2]))]
    with Rig() as rig:
        for cpu, trio in zip(CPUS, named):
            for name, truth in trio.items():
                rig.load("-n", name, "-r", 0, 1000, round(1000 * (1 - truth)), cpu=cpu)
        daemon = start_exporter(rig, f"{config}\nwindows: [{SECONDS}s]", STAND_IN)
        peer = start_llcstat(rig, period, "0:2=references 0:3=misses")
        before = daemon.page()
        time.sleep(SECONDS)
        page = daemon.page()
        peer.send_signal(signal.SIGINT)
        rows = {words[1]: words for words in map(str.split, peer.communicate()[0].splitlines())}
    events = sum(page.counts("host")) - sum(before.counts("host"))
    samples = sum(page.total("llc_event_samples_total", event=event)
                  - before.total("llc_event_samples_total", event=event)
                  for event in ("references", "misses"))
    return round(events / max(samples, 1)), [
        [{"ours": page.value("llc_process_hit_ratio", comm=name) - truth,
          "margin": page.value("llc_process_hit_ratio_margin", comm=name),
          "peer": float(rows[name][-1].rstrip("%")) / 100 - truth} for name, truth in trio.items()]
        for trio in named]


def compare(what, trials, most):
    """Root-mean-square errors. The spread of their ratio comes from resampling the trials."""
    def error(some, who):
        return 100 * math.sqrt(statistics.fmean(one[who] ** 2 for trial in some for one in trial))

    def ratio(some):
        return error(some, "ours") / error(some, "peer")
    chance = random.Random(1)
    noise = statistics.stdev(ratio(chance.choices(trials, k=len(trials))) for _ in range(500))
    row(what, *(f"{error(trials, who):.3g} points" for who in ("ours", "peer")),
        f"{ratio(trials):.3g}× ± {noise:.2g}, for {most:.3g}× or less", ratio(trials) <= most)


def accuracy():
    trials = [trial for _ in range(DEFAULT_RUNS)
              for trial in measure("", LLCSTAT_DEFAULT_PERIOD)[1]]
    compare("Hit-ratio error, both at their defaults", trials, 1 / 20)


def sampled_accuracy():
    period, trials = measure("mode: sample", 1000)[0], []
    for _ in range(SAMPLING_RUNS):
        period, more = measure("mode: sample", period)
        trials += more
    compare("Hit-ratio error when sampling, at equal samples", trials, 1)
    inside = [abs(one["ours"]) <= one["margin"] for trial in trials for one in trial]
    row("Truth inside the margin when sampling", f"{statistics.mean(inside):.0%} of {len(inside)}",
        "no margin", "93% or more", statistics.mean(inside) >= 0.93)
