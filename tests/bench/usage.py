"""What a process has used, from procfs."""

import re
from pathlib import Path


def cpu_seconds(pid):
    return sum(int(file.read_text().split()[0])
               for file in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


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
