"""Looks up a dict in shuffled order, and rests after each batch: about 20 ms at the peak."""

import itertools
import random
import time

from load import rising_and_falling

ENTRIES, BATCH, PEAK_BATCHES_PER_SECOND = 20_000, 5_000, 30

prices = {f"article-{number}": float(number) for number in range(ENTRIES)}
articles = list(prices)
random.Random(1).shuffle(articles)
batches = [articles[first:first + BATCH] for first in range(0, ENTRIES, BATCH)]


def total(batch):
    amount = 0.0
    for article in batch:
        amount += prices[article]
    return amount


for batch, share in zip(itertools.cycle(batches), rising_and_falling(wave_seconds=75)):
    next_batch = time.monotonic() + 1 / (PEAK_BATCHES_PER_SECOND * share)
    total(batch)
    time.sleep(max(0, next_batch - time.monotonic()))
