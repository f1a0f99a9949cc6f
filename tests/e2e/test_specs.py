"""Generated event specs mean to us what they mean to `perf stat`, or are refused by name."""

import itertools
import os
import random
import re

from harness import BUILD, output, run, write_tree

CACHES = ("L1-dcache l1-d l1d L1-data L1-icache l1-i l1i L1-instruction LLC L2 dTLB d-tlb Data-TLB "
          "iTLB i-tlb Instruction-TLB branch bpu btb bpc node").split()
OPERATIONS = ("load loads read store stores write prefetch prefetches speculative-read "
              "speculative-load").split()
RESULTS = "refs Reference ops access misses miss".split()
NAMES = ("cycles cpu-cycles instructions cache-references cache-misses branches branch-misses "
         "branch-instructions bus-cycles ref-cycles stalled-cycles-frontend idle-cycles-backend "
         "faults minor-faults cs migrations r412e r0x4f2e mem:0x1000:x").split()
TERMS = ("event=0x2e event=46 umask=0x41 umask=0x4f edge inv=0 cmask=3 offcore_rsp=0x10001 "
         "config=0x200 config2=5 name=x r412e mine period=1000").split()
PMU = {"type": 4, "format/event": "config:0-7", "format/umask": "config:8-15",
       "format/edge": "config:18", "format/inv": "config:23", "format/cmask": "config:24-31",
       "format/offcore_rsp": "config1:0-63", "events/mine": "event=0xd1,umask=0x20"}
NOT_OURS = re.compile(r"period=|[:/][a-zA-Z]*[hpPSDWeI][a-zA-Z]*$|^cpu/name=x/")


def generate(rng):
    names = list(NAMES)
    for cache, _ in itertools.product(CACHES, range(10)):
        words = rng.sample([rng.choice(OPERATIONS), rng.choice(RESULTS)], rng.randint(0, 2))
        names.append("-".join([cache, *words]))

    def modifiers():
        ours = "".join(rng.sample("ukGH", rng.randint(1, 3)))
        return ours + rng.choice([*"hpPSDWeI", *[""] * 30])
    terms = [f"cpu/{','.join(rng.sample(TERMS, rng.randint(1, 3)))}/" for _ in range(80)]
    return sorted({*names, *terms, *(spec + modifiers() for spec in terms[:30]),
                   *(f"{name}:{modifiers()}" for name in rng.choices(names, k=100)
                     if not name.startswith("mem"))})


def perfs_attributes(spec, sysfs):
    """perf prints the fields that are not 0, before its first attempt to open the event."""
    text = run("perf", "stat", "-vv", "-e", spec, "true",
               env={**os.environ, "SYSFS_PATH": str(sysfs)}).stderr
    if "perf_event_attr:" not in text:
        return None
    block = text.split("perf_event_attr:")[1].split("-----")[0]
    return {name: int(value, 0)
            for name, value in re.findall(r"(\w+)(?: })? +(0x\w+|\d+)\b", block)}


def test_each_spec_is_equal_to_perfs_or_refused_by_name(tmp_path):
    sysfs = write_tree(tmp_path, {f"bus/event_source/devices/cpu/{name}": text
                                  for name, text in PMU.items()})
    (sysfs / "devices").symlink_to("/sys/devices")
    specs = generate(random.Random(1))
    lines = output(BUILD / "llc-attributes", sysfs, input="\n".join(specs)).splitlines()
    equal, different = 0, {}
    for spec, line in zip(specs, lines, strict=True):
        if line.startswith("refused"):
            assert spec in line and NOT_OURS.search(spec), line
        elif (theirs := perfs_attributes(spec, sysfs)) is not None:
            ours = {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", line)}
            # Older versions of perf leave virtual machines out unless they are asked for.
            if not re.search("[:/][a-zA-Z]*[GH][a-zA-Z]*$", spec):
                del ours["exclude_guest"]
            if ours == {name: theirs.get(name, 0) for name in ours}:
                equal += 1
            else:
                different[spec] = ours, theirs
    assert different == {} and equal >= 250
