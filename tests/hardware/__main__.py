"""Tests the exporter on this machine's own cache counters, and prints a report to paste.

The exit status is 0 if all passed, 1 if anything failed, and 77 if there was nothing to test on.
It uses only Python's own library, so that it also runs in the modelled guest.
"""

import functools
import platform
import sys

from harness import EXPORTER, output

from . import accuracy, cost, library, sharing
from .bench import Bench, Unusable

NOT_RUN = 77
STEPS = {
    "calibration": accuracy.calibration,
    **{f"{mode} mode": functools.partial(accuracy.beside_perf, mode=mode)
       for mode in ("auto", "count", "sample")},
    "neighbour": accuracy.neighbour,
    "room": sharing.room,
    "displacement": sharing.displacement,
    "recording": sharing.recording,
    "libllc": library.inline_reads,
    "sample cost": cost.of_a_sample,
    "switch cost": cost.of_a_switch,
}


def outcome(step, bench):
    """A step returns whether it passed, or None if it only measures, and then its figures."""
    try:
        with bench:
            passed, figures = step(bench)
    except Unusable as reason:
        return "not run", str(reason)
    except Exception as error:  # The report is most needed when something has gone wrong.
        return "FAILED", f"{type(error).__name__}: {error}"
    return {True: "passed", False: "FAILED", None: "measured"}[passed], figures


def main():
    try:
        bench = Bench()
    except Unusable as reason:
        print(f"Nothing was tested: this machine has no usable cache counters.\n{reason}\n"
              "./dev test cache runs on a modelled cache instead.")
        return NOT_RUN

    rows = []
    for name, step in STEPS.items():
        print(f"== {name}", file=sys.stderr, flush=True)
        rows.append((name, *outcome(step, bench)))

    print(f"\n```\nHardware report of {output(EXPORTER, '--version').strip()}")
    if bench.modelled:
        print("The cache is MODELLED by an emulator. This report validates no real CPU.")
    print(f"{'kernel':12} {platform.release()} on {platform.machine()}")
    for name, detail in bench.description.items():
        print(f"{name:12} {detail}")
    for name, verdict, figures in rows:
        print(f"{name:12} {verdict}: {figures}")
    print("```")
    return int(any(verdict == "FAILED" for _, verdict, _ in rows))


sys.exit(main())
