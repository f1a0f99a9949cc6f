"""What a process has used."""

import ctypes
import re
import time
from pathlib import Path


def cpu_seconds(pid):
    """From the process's CPU clock, which also holds the time of threads that have ended."""
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) == 0
    return time.clock_gettime(clock.value)


def fd_total(pid, field):
    """A field of fdinfo, summed over the BPF programs and maps that the process holds."""
    total = 0
    for link in Path(f"/proc/{pid}/fd").iterdir():
        if link.is_symlink() and re.search("bpf-(prog|map)", str(link.readlink())):
            info = Path(f"/proc/{pid}/fdinfo/{link.name}").read_text()
            found = re.search(rf"{field}:\s+(\d+)", info)
            total += int(found[1]) if found else 0
    return total


def memory(pid, *fields):
    text = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return sum(int(re.search(rf"^{field}:\s+(\d+)", text, re.M)[1]) << 10 for field in fields)


def mapped_bpf_memory(pid):
    """The pages of BPF maps that are in the resident size, and so would be counted twice."""
    text = Path(f"/proc/{pid}/smaps").read_text()
    sizes = re.findall(r"bpf-map$.*?^Rss:\s+(\d+)", text, re.M | re.S)
    return sum(int(size) << 10 for size in sizes)
