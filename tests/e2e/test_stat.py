"""`stat`, beside Debian's llcstat."""

import json
import os
import pty
import re
import signal
import subprocess
import time

import pytest
from harness import CPUS, EXPORTER, STAND_IN, eventually, preloaded, run


def start(rig, *words, **options):
    """Returns once it is measuring."""
    process = rig.spawn(*words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
    if "--json" in words:
        time.sleep(0.7)
        return process, None
    return process, process.stdout.readline()


def interrupt(process):
    process.send_signal(signal.SIGINT)
    out, errors = process.communicate(timeout=30)
    assert process.returncode == 0, errors
    return out, errors


def totals(text):
    found = re.fullmatch(r"Total References: (\d+) Total Misses: (\d+) Hit Rate: (\d+\.\d\d)%",
                         text.splitlines()[-1])
    return [float(number) for number in found.groups()]


@pytest.mark.parametrize("flags", [[], ["-t"]])
def test_layout_and_totals_are_llcstats(rig, flags):
    link = rig.folder() / "llcstat"
    link.symlink_to(EXPORTER)
    peer, peer_first = start(rig, "stdbuf", "-oL", "llcstat", "-c", 100, *flags, 60,
                             env=preloaded())
    ours, our_first = start(rig, link, 60, *STAND_IN, "-c", 100, *flags)
    rig.load("-n", "work", 100_000, 25_000, cpu=CPUS[0]).finish()
    expected, found = interrupt(peer)[0], interrupt(ours)[0]
    # The Python llcstat writes "hit", and the libbpf one "Hit".
    assert our_first == peer_first.replace("Hit", "hit")
    assert our_first == "Running for 60 seconds or hit Ctrl-C to end.\n"
    assert re.sub(r"\d", "0", found) == re.sub(r"\d", "0", expected)
    assert found.splitlines()[1].split()[:-3] == expected.splitlines()[1].split()[:-3]
    assert totals(found) == pytest.approx(totals(expected), rel=0.01)
    assert totals(found) == pytest.approx([100_000, 25_000, 75], rel=0.01)


def test_20000_short_processes_lose_no_counts(rig):
    process, _ = start(rig, EXPORTER, "stat", *STAND_IN, "--sample_period", 1, 300)
    for load in [rig.load("-f", 10_000, 2, 1) for _ in range(2)]:
        load.finish()
    out, errors = interrupt(process)
    assert totals(out) == [40_000, 20_000, 50] and "table" not in errors


def test_rows_are_sorted_and_odd_counts_are_zero_percent(rig):
    process, _ = start(rig, EXPORTER, "stat", *STAND_IN, "--mode", "count", "--by", "process")
    for name, references, misses in (("c", 1000, 250), ("b\x1b", 0, 50), ("a", 100, 300)):
        rig.load("-n", name, references, misses).finish()
    out, errors = interrupt(process)
    assert [line.split()[1:] for line in out.splitlines()[1:-1]] == [
        ["a", "100", "300", "0.00%"], ["c", "1000", "250", "75.00%"],
        ["b\\x1b", "0", "50", "0.00%"]]
    assert "stand-in" in errors


def test_filters_and_json(rig):
    wanted, near = rig.cgroup("web/one"), rig.cgroup("website")
    loads = [rig.load("-s", 100 * n, 10, cgroup=cgroup, cpu=CPUS[-1])
             for n, cgroup in ((1, wanted), (2, near))]
    common = [EXPORTER, "stat", *STAND_IN, "--mode=count", "--json"]
    by_cgroup, _ = start(rig, *common, "--by=cgroup", "--cgroup", rig.mount + rig.subtree + "/web/")
    by_cpu, _ = start(rig, *common, "--by=CPU", "--pid", f"1,{loads[1].pid}", 30)
    for load in loads:
        load.step()
    assert json.loads(interrupt(by_cgroup)[0])["rows"] == [
        {"cgroup": wanted, "name": wanted, "references": 100, "misses": 10, "hit_ratio": 0.9,
         "hit_ratio_margin": 0}]
    report = json.loads(interrupt(by_cpu)[0])
    assert report["rows"] == [{"cpu": CPUS[-1], "references": 200, "misses": 10, "hit_ratio": 0.95,
                               "hit_ratio_margin": 0}]
    assert report["level"] == "stand-in"


def test_intervals_add_up_and_follow_one_process(rig):
    load = rig.load("-s", 100, 10)
    rig.steady("bystander", 10, 10)
    process = rig.spawn(EXPORTER, "stat", *STAND_IN, "--mode=count", "--json", "-I", 50, "-p",
                        load.pid, stdout=subprocess.PIPE)
    tables = []
    for _ in range(3):
        tables += [json.loads(process.stdout.readline()) for _ in range(2)]
        load.step()
    process.send_signal(signal.SIGINT)
    tables += map(json.loads, process.stdout)
    assert sum(table["total"]["references"] for table in tables) == 300
    assert sum(table["seconds"] for table in tables) == pytest.approx(tables[-1]["time"])
    text = run(EXPORTER, "stat", *STAND_IN, "-I", "500ms", "-p", load.pid, 1).stdout
    assert text.endswith("Total References: 0 Total Misses: 0 Hit Rate: -\n")
    assert len(re.findall(r"At [\d.]+ seconds:\nPID ", text)) == 2


def test_a_flag_of_perfs_that_it_lacks_is_named():
    done = run(EXPORTER, "stat", "-e", "cycles", 1)
    assert done.returncode == 2 and "unknown flag -e. Choose events with" in done.stderr


def test_a_fraction_of_a_second_and_the_time_left_on_a_terminal(rig):
    assert "left" not in run(EXPORTER, "stat", *STAND_IN, "0.2").stderr
    terminal, inner = pty.openpty()
    process = rig.spawn(EXPORTER, "stat", *STAND_IN, "1.2", stdout=subprocess.PIPE, stderr=inner)
    assert process.communicate()[0].startswith("Running for 1.2 seconds")
    eventually(lambda: b"1 s left" in os.read(terminal, 1000), 0)


@pytest.mark.parametrize("words, status", [
    (["soon"], 2), (["0"], 2), (["-c", "0"], 2), (["--by", "x"], 2), (["-t", "--by=cpu"], 2),
    (["--pid", "x"], 2), (["--pid", "99999999", "1"], 1), (["-I", "0"], 2),
    (["--cgroup", "/no/such"], 1), (["--events.misses", "nopmu/x/"], 1)])
def test_failures_exit_non_zero(words, status):
    done = run(EXPORTER, "stat", *words)
    assert (done.returncode, done.stdout) == (status, "") and done.stderr.startswith("error: ")
