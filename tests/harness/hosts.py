"""Fixture trees that dress this machine up as one with more hardware."""

import os

from . import preloaded, write_tree

PMUS = "bus/event_source/devices"

# Beside the pair: instructions and cycles, loads and their misses, stores and theirs, and access.
SKYLAKE_EVENTS = ("0:2=references 0:3=misses 0:1=references 0:0=misses 3:2=faults 3:65538=faults "
                  "3:258=faults 3:65794=faults 4:32944=faults")


def resctrl_group(name, occupancy, total, local, tasks="", cpus=""):
    data = f"{name}/mon_data/mon_L3_00"
    return {f"{name}/tasks": tasks, f"{name}/cpus_list": cpus, f"{data}/llc_occupancy": occupancy,
            f"{data}/mbm_total_bytes": total, f"{data}/mbm_local_bytes": local}


def resctrl(rig, *groups):
    files = {"info/L3_MON/mon_features": "llc_occupancy\nmbm_total_bytes\nmbm_local_bytes"}
    for group in groups:
        files.update(group)
    return write_tree(rig.folder(), files)


def skylake(rig, stand_ins=SKYLAKE_EVENTS):
    """Options for Rig.daemon(). The memory controller is the clock: a transfer each nanosecond."""
    cpus = range(os.cpu_count())
    files = {f"devices/system/cpu/{name}": f"0-{cpus[-1]}" for name in ("online", "possible")}
    for cpu in cpus:
        files[f"devices/system/cpu/cpu{cpu}/topology/physical_package_id"] = 0
        for index, (level, size) in enumerate([(2, "1024K"), (3, "32768K")]):
            cache = f"devices/system/cpu/cpu{cpu}/cache/index{index}"
            files.update({f"{cache}/level": level, f"{cache}/size": size, f"{cache}/id": 0,
                          f"{cache}/type": "Unified", f"{cache}/coherency_line_size": 64})
    imc = f"{PMUS}/uncore_imc_0"
    files.update({f"{PMUS}/cpu/type": 4, f"{imc}/type": 1, f"{imc}/cpumask": 0,
                  f"{imc}/format/event": "config:0-7"})
    for event in (f"{imc}/events/cas_count_read", f"{imc}/events/cas_count_write"):
        files.update({event: "event=0", f"{event}.scale": "6.103515625e-5", f"{event}.unit": "MiB"})
    procfs = write_tree(rig.folder(),
                        {"cpuinfo": "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 85"})
    flags = ["--path.sysfs", write_tree(rig.folder(), files), "--path.procfs", procfs]
    return {"flags": flags, "env": preloaded(stand_ins)}
