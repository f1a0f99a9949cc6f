"""The load on a service of the realistic host. This folder runs inside the modelled guest."""

import time


def rising_and_falling(wave_seconds):
    """Yields the share of the peak load that is due now. It moves between a third and all of it."""
    start = time.monotonic()
    while True:
        phase = (time.monotonic() - start) / wave_seconds % 1
        height = 2 * min(phase, 1 - phase)
        yield (1 + 2 * height) / 3
