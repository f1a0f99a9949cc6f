"""`run`, beside perf stat."""

import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys

import pytest
from harness import EXPORTER, LOAD, MISSES, REFERENCES, STAND_IN, eventually, hosts, run, write_tree

RUN = [EXPORTER, "run", *STAND_IN]


def counts(report):
    return [report["events"][name]["count"] for name in ("references", "misses")]


def test_it_agrees_exactly_with_perf_stat_children_included(rig):
    command = ["sh", "-c", f"{LOAD} -f 3 -t 2 1000 100; {LOAD} 500 400"]
    rig.steady("bystander", 10, 10)
    report = json.loads(run(*RUN, "--json", "--", *command).stderr)
    by_perf = run("perf", "stat", "-x,", "-e", REFERENCES, "-e", MISSES, *command).stderr
    assert counts(report) == [int(line.split(",")[0]) for line in by_perf.splitlines()]
    assert counts(report) == [6500, 1000]
    assert report["level"] == "stand-in" and report["fill_bytes_per_second"] is None


def test_the_report_has_every_figure_that_the_cpu_gives(rig):
    host = hosts.skylake(rig)
    done = run(EXPORTER, "run", *host["flags"], "--", LOAD, 4000, 1000, env=host["env"])
    assert done.stdout.split()[1:] == ["4000", "1000"]
    for line in ("4,000  references", "75.00%  hit ratio", "250.00  misses per thousand",
                 "4.00  instructions per cycle", "of stores miss", "GB/s  access bandwidth"):
        assert line in done.stderr


@pytest.mark.parametrize("last_level_event, l2_event, level", [
    ("references", "clock", "system"), ("clock", "clock", "l2"), ("references", "2", "unknown")])
def test_on_arm_the_level_is_measured(rig, last_level_event, l2_event, level):
    # The clock ticks several times for each load of the probe, and a breakpoint never does.
    host = hosts.skylake(rig, f"3:2={last_level_event} 3:65538=misses 4:22={l2_event}")
    write_tree(host["flags"][3], {"cpuinfo": "CPU implementer: 0x41\nCPU part: 0xd0c"})
    done = run(EXPORTER, "run", *host["flags"], "--json", "--", LOAD, 40, 10, env=host["env"])
    report = json.loads(done.stderr)
    assert report["level"] == level
    assert (report["fill_bytes_per_second"] is not None) == (level == "system")


def test_exit_status_and_arguments_pass_through(rig):
    done = run(*RUN, "--", "sh", "-c", 'echo "$@"; exit 7', "sh", "--json", "--", "stat")
    assert (done.returncode, done.stdout) == (7, "--json -- stat\n")
    assert run(*RUN, "--", "sh", "-c", "kill -USR1 $$").returncode == -signal.SIGUSR1
    assert run(*RUN, "--", "/no/such").returncode == 127
    assert run(*RUN, "--", "/etc/passwd").returncode == 126
    assert run(*RUN).returncode == 2


def test_the_command_needs_no_dashes_before_it(rig):
    done = run(*RUN, "--mode", "count", "echo", "top", "-o", "--json", "--", "x")
    assert (done.returncode, done.stdout) == (0, "top -o --json -- x\n")


def test_the_commands_words_are_not_split_and_no_daemon_starts_in_its_place(rig):
    assert run(*RUN, "printf", "<%s>", "[a,b]", "", "[]").stdout == "<[a,b]><><[]>"
    done = run(EXPORTER, "--web.listen-address=127.0.0.1:0", "--", "run", "true", timeout=20)
    assert done.returncode == 2


def test_repeats_give_the_means_and_their_spread(rig):
    folder = rig.folder()
    growing = ["sh", "-c", f"echo >>runs; {LOAD} $(($(wc -l <runs) * 100)) 50"]
    report = json.loads(run(*RUN, "--json", "-r", 3, *growing, cwd=folder).stderr)
    assert counts(report) == [200, 50] and report["runs"] == 3 and report["hit_ratio"] == 0.75
    assert [report["events"][name]["stddev"] for name in ("references", "misses")] == [100, 0]
    assert report["stddev"]["hit_ratio"] == pytest.approx(statistics.stdev([1 / 2, 3 / 4, 5 / 6]))
    text = run(*RUN, "-r3", *growing, cwd=folder).stderr
    assert re.search(r"Means of 3 runs.* 500  references \S+  \+- 100\n", text, re.S), text
    done = run(*RUN, "-r", 5, "sh", "-c", "grep SigBlk /proc/self/status; mkdir once", cwd=folder)
    assert done.stdout.split() == ["SigBlk:", "0" * 16] * 2
    assert done.returncode == 1 and "the figures are of 1 of 5 runs" in done.stderr


def test_signals_reach_the_command(rig):
    script = "trap 'exit 9' TERM; echo up; while :; do sleep 0.05; done"
    process = rig.spawn(*RUN, "--", "sh", "-c", script, stdout=subprocess.PIPE,
                        stderr=subprocess.PIPE)
    process.stdout.readline()
    process.terminate()
    assert "references" in process.communicate(timeout=10)[1] and process.returncode == 9


def test_without_counters_the_command_does_not_run(rig):
    done = run(EXPORTER, "run", "--events.misses=nopmu/x/", "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (1, "") and "no PMU named nopmu" in done.stderr


def test_it_needs_no_root_where_the_paranoid_level_allows(rig):
    folder = rig.folder()
    exporter, load = shutil.copy(EXPORTER, folder), shutil.copy(LOAD, folder)
    done = run(exporter, "run", *STAND_IN, "--json", "--", load, 100, 25, user=65534, cwd=folder)
    with open("/proc/sys/kernel/perf_event_paranoid") as level:
        if int(level.read()) > 2 and done.returncode != 0:
            assert "needs CAP_SYS_ADMIN" in done.stderr
        else:
            assert counts(json.loads(done.stderr)) == [100, 25]


@pytest.mark.parametrize("act, number", [(lambda fd: os.write(fd, b"\x03"), signal.SIGINT),
                                         (os.close, signal.SIGHUP)], ids=["ctrl-c", "hangup"])
def test_the_terminals_signals_reach_a_command_in_a_group_of_its_own(rig, tmp_path, act, number):
    terminal, theirs = os.openpty()
    rig.callback(os.close, theirs)
    own_group = (f"import os, signal, sys, time; signal.signal({number:d}, signal.SIG_DFL); "
                 "os.setpgrp(); open(sys.argv[1], 'w'); time.sleep(100)")
    # The session's leader gains the terminal by opening it.
    process = rig.spawn("sh", "-c", f'exec "$@" <{os.ttyname(theirs)}', "-", *RUN, "--",
                        sys.executable, "-c", own_group, tmp_path / "started")
    eventually((tmp_path / "started").exists)
    act(terminal)
    assert process.wait(20) == -number


@pytest.mark.parametrize("trap, status", [("", -signal.SIGPIPE), ("trap '' PIPE;", 0)])
def test_the_command_inherits_what_the_caller_does_with_sigpipe(rig, trap, status):
    done = run("sh", "-c", f'{trap} exec "$@"', "-", *RUN, "--", "sh", "-c", "kill -PIPE $$")
    assert done.returncode == status
