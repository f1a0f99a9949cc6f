"""Runs a command in bursts that follow the load, since redis-benchmark cannot limit its rate."""

import signal
import subprocess
import sys
import time

from load import rising_and_falling

CYCLE_SECONDS, PEAK_BURST_SECONDS = 0.1, 0.04
# The command keeps the CPU for about this long after its time is up.
OVERRUN_SECONDS = 0.004

client = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
for share in rising_and_falling(wave_seconds=60):
    client.send_signal(signal.SIGCONT)
    time.sleep(PEAK_BURST_SECONDS * share - OVERRUN_SECONDS)
    client.send_signal(signal.SIGSTOP)
    time.sleep(CYCLE_SECONDS - PEAK_BURST_SECONDS * share)
    if client.poll() is not None:
        sys.exit(f"{sys.argv[1]} ended with status {client.returncode}")
