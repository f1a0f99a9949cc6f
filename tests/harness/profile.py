"""Runs `llc-exporter profile` on page faults, and reads its reports."""

import lzma
import os
import re
import struct
from collections import namedtuple

from . import BUILD, EXPORTER, ROOT, eventually, output

FUNCTIONS = BUILD / "llc-functions"
WORKLOADS = ROOT / "tests/workloads"
SOURCE = WORKLOADS / "functions.cpp"
PROFILE = [EXPORTER, "profile", "--events.references=page-faults", "--events.misses=page-faults"]
# These two clocks find where a program spends its time.
PROFILE_TIME = [EXPORTER, "profile", "--events.references=cpu-clock", "--events.misses=task-clock"]
HEAVY, LIGHT = "work::heavy(char volatile*)", "work::light(char volatile*)"
CALLER = "work::caller(unsigned long, unsigned long, void (*)(char volatile*))"
GENERATED = "Lshop/Cart;::add item"
# These arguments make llc-functions fault steadily for ten minutes.
STEADY = (60_000, 10_000)

Row = namedtuple("Row", "share misses references hit_ratio margin file name")
Change = namedtuple("Change", "misses_per_second base_hit_ratio hit_ratio name")


def line_of(comment):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if comment in text)


def compile_functions(path, *options, compiler="g++"):
    output(compiler, "-O1", "-g", "-fno-omit-frame-pointer", *options, "-o", path, SOURCE)
    return path


def build_go(go, folder, *flags, link=""):
    env = {**os.environ, "HOME": str(folder.parent), "GOTOOLCHAIN": "local", "GOPROXY": "off"}
    output(go, "build", f"-ldflags=-s -w {link}", *flags, "-o", folder / "program",
           WORKLOADS / "languages/walk.go", env=env, timeout=600)
    return folder / "program"


def strip_to_mini_debug_info(program):
    """Does what Fedora's and RHEL's builds do."""
    table = program.with_suffix(".symbols")
    output("objcopy", "--only-keep-debug", program, table)
    output("objcopy", "--strip-debug", table)
    embed_debug_data(program, lzma.compress(table.read_bytes()))


def embed_debug_data(program, content):
    section = program.with_suffix(".xz")
    section.write_bytes(content)
    output("objcopy", "--strip-all", "--remove-section=.gnu_debugdata", program)
    output("objcopy", f"--add-section=.gnu_debugdata={section}", program)


def add_huge_zdebug_section(file):
    section = file.parent / "section"
    section.write_bytes(b"ZLIB" + struct.pack(">Q", 3 << 30))
    output("objcopy", f"--add-section=.zdebug_huge={section}", file)


def await_sampling(process):
    """The command blocks SIGINT once it is sampling."""
    def blocks_sigint():
        with open(f"/proc/{process.pid}/status") as status:
            return int(re.search(r"SigBlk:\t(\w+)", status.read())[1], 16) & 2
    eventually(blocks_sigint, pause=0.01)


def await_moved_code(process):
    """Waits until there is anonymous code right after a mapping of the program."""
    def is_moved():
        program = re.escape(os.readlink(f"/proc/{process.pid}/exe"))
        with open(f"/proc/{process.pid}/maps") as maps:
            return re.search(rf"{program}\n\S+ r-xp 0+ 00:00 0 *\n", maps.read())
    eventually(is_moved)


def _number(cell, unit=1):
    if cell == "-":
        return None
    digits, suffix = re.fullmatch(r"±?([\d.]+)([kMG]?)%?", cell).groups()
    return float(digits) * {"": 1, "k": 1e3, "M": 1e6, "G": 1e9}[suffix] * unit


def table_rows(report):
    """The rows of a table in their order, without the total."""
    lines = report.splitlines()
    heading = next(i for i, line in enumerate(lines) if line.split()[:1] == ["SHARE"])
    rows = []
    for line in lines[heading + 1:-1]:
        share, misses, references, ratio, margin, file, *name = line.split(None, 6)
        rows.append(Row(_number(share, 0.01), _number(misses), _number(references),
                        _number(ratio, 0.01), _number(margin, 0.01), file, "".join(name)))
    return rows


def changed_rows(report):
    """The rows of a comparison in their order, without the total."""
    rows = re.findall(r"^ *([+-])(\S+) +±\S+ +\S+ +\S+ +(-|\S+%)(?: ±\S+)? +(-|\S+%)(?: ±\S+)? +"
                      r"\S+ +(.+)", report, re.M)
    assert rows.pop()[-1] == "(total)"
    return [Change(_number(size, int(f"{sign}1")), _number(base, 0.01), _number(now, 0.01), name)
            for sign, size, base, now, name in rows]


def folded_stacks(report):
    """Maps each stack, as a tuple from the process to the sampled function, to its misses."""
    lines = (line.rsplit(" ", 1) for line in report.splitlines())
    return {tuple(stack.split(";")): int(misses) for stack, misses in lines}


def misses_in(stacks, *last_frames):
    return sum(misses for stack, misses in stacks.items()
               if stack[-len(last_frames):] == last_frames)


def top_of(*command, by="function"):
    report = output(*PROFILE, "--period=1", f"--by={by}", "--", *command, timeout=30)
    return table_rows(report)[0]


def top_of_program(program, **options):
    return top_of(program, "faults", 2, 0, **options)


def is_unnamed(row):
    return row[-2:] == ("program", "[no symbol]")
