"""Reads what `perf stat -x,` prints."""

import collections
import re


def perf_counts(text):
    """The count of each event. On a hybrid CPU, that is the sum over both kinds of core."""
    counts = collections.Counter()
    for count, name in re.findall(r"^(\d+),[^,]*,([^,]+),", text, re.M):
        counts[re.sub(r"^cpu_\w+/(.*)/$", r"\1", name)] += int(count)
    return counts
