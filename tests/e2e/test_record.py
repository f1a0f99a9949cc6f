"""`record`."""

import csv
import fcntl
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import CPUS, EXPORTER, ROOT, STAND_IN, eventually, hosts, output, run

RECORD = [EXPORTER, "record", *STAND_IN]


@pytest.mark.parametrize("layout", ["csv", "jsonl"])
def test_rows_add_up_to_the_truth(rig, layout):
    file = rig.folder() / "recording"
    with file.open("w") as out:
        process = rig.spawn(*RECORD, "--interval", "200us", "--format", layout, stdout=out)
    eventually(file.read_text)
    truth = rig.load("-t", 2, 10_000, 2_500).finish()
    process.send_signal(signal.SIGINT)
    assert process.wait(10) == 0
    lines = file.read_text().splitlines()
    rows = list(csv.DictReader(lines) if layout == "csv" else map(json.loads, lines))
    assert tuple(sum(int(row[name]) for row in rows) for name in ("references", "misses")) == truth
    assert {row["level"] for row in rows} == {"stand-in"}
    assert float(rows[-1]["time"]) == pytest.approx(time.time(), abs=30)


def test_late_intervals_are_reported(rig):
    process = rig.spawn(*RECORD, "--interval=10ms", "--duration=600ms", "--cpus", CPUS[-1],
                        stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    header = process.stdout.readline()
    process.send_signal(signal.SIGSTOP)
    time.sleep(0.2)
    process.send_signal(signal.SIGCONT)
    rows = list(csv.DictReader([header, *process.stdout]))
    latest = max(rows, key=lambda row: int(row["late"]))
    assert int(latest["late"]) >= 18 and float(latest["seconds"]) >= 0.19
    assert {row["cpu"] for row in rows} == {str(CPUS[-1])}
    assert "intervals were late" in process.stderr.read()


def test_a_header_that_blocks_makes_the_first_row_late_and_shifts_no_time(rig):
    source, sink = os.pipe()
    filling = os.write(sink, bytes(fcntl.fcntl(sink, fcntl.F_GETPIPE_SZ)))
    process = rig.spawn(*RECORD, "--interval=10ms", "--duration=100ms", stdout=sink)
    os.close(sink)
    eventually(lambda: "poll" in Path(f"/proc/{process.pid}/wchan").read_text())
    time.sleep(0.5)
    with open(source) as pipe:
        before = time.time()
        first = next(csv.DictReader(pipe.read()[filling:].splitlines()))
    assert int(first["late"]) >= 49
    assert before <= float(first["time"]) <= time.time()


def test_a_closed_pipe_ends_it_quietly(rig):
    process = rig.spawn(*RECORD, "--interval=1ms", "--log.level=error", stdout=subprocess.PIPE,
                        stderr=subprocess.PIPE)
    process.stdout.readline()
    process.stdout.close()
    assert process.wait(10) == 0 and process.stderr.read() == ""


def test_resctrl_columns_follow_the_cpus_group(rig):
    tree = hosts.resctrl(rig, hosts.resctrl_group(".", 5000, 900, 800, cpus="0-1"),
                         hosts.resctrl_group('mon_groups/a,"b', 2000, "Error", 4, cpus="1"))
    sysfs = hosts.skylake(rig)["flags"][:2]
    text = output(*RECORD, *sysfs, "--path.resctrl", tree, "--cpus=0-1", "--duration=1ms")
    assert [list(row.values())[-3:] for row in csv.DictReader(text.splitlines())] == [
        ["/", "5000", "0"], ['/mon_groups/a,"b', "2000", ""]]
    text = output(*RECORD, *sysfs, "--path.resctrl", tree, "--cpus=0", "--duration=1ms",
                  "--resctrl-group", tree / 'mon_groups/a,"b/')
    assert next(csv.DictReader(text.splitlines()))["occupancy_bytes"] == "2000"
    done = run(*RECORD, "--path.resctrl", tree, "--resctrl-group=gone")
    assert done.returncode == 1 and "there is no resctrl group gone" in done.stderr


@pytest.mark.parametrize("layout", ["csv", "jsonl"])
def test_the_columns_of_stored_recordings_stay(rig, layout):
    def columns(text):
        first = text.splitlines()[0]
        return first.split(",") if layout == "csv" else list(json.loads(first))
    stored = columns((ROOT / f"tests/fixtures/recording-0.1.{layout}").read_text())
    now = columns(output(*RECORD, "--duration=1ms", "--format", layout))
    assert now[:len(stored)] == stored


@pytest.mark.parametrize("words, status", [
    (["--interval", "50"], 2), (["--interval", "1us"], 2), (["--format", "xml"], 2),
    (["--cpus", "3-1"], 2), (["--cpus", "4000"], 1)])
def test_bad_input(words, status):
    done = run(*RECORD, *words)
    assert (done.returncode, done.stdout) == (status, "") and done.stderr.startswith("error: ")
