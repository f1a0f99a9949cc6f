"""`record --by cgroup` and the real perf, and what `replay` makes of them."""

import csv
import json
import signal
import subprocess
import time

import pytest
from harness import EXPORTER, MISSES, REFERENCES, ROOT, STAND_IN, eventually, output, run
from harness.daemon import EXACT

RECORD = [EXPORTER, "record", "--by", "cgroup", *STAND_IN]


class Recorder:
    def __init__(self, rig, config=EXACT["count"], interval="100ms"):
        folder = rig.folder()
        self.file, self.config = folder / "recording.csv", folder / "config.yaml"
        self.config.write_text(config)
        with self.file.open("w") as out:
            self.process = rig.spawn(*RECORD, "--config.file", self.config, "--interval", interval,
                                     stdout=out)
        eventually(self.file.read_text)

    def rows(self):
        return list(csv.DictReader(self.file.read_text().splitlines()))

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        assert self.process.wait(10) == 0


def replay(file, *flags):
    return json.loads(output(EXPORTER, "replay", "--json", *flags, file))


def totals(result):
    return {one["cgroup"]: (one["references"], one["misses"])
            for one in result["workloads"] if one["references"]}


@pytest.mark.parametrize("mode, interval",
                         [("count", "100ms"), ("sample", "100ms"), ("auto", "1h")])
def test_each_workload_adds_up_to_the_truth(rig, mode, interval):
    recorder = Recorder(rig, EXACT[mode] + "cgroups: {exclude: [secret]}", interval)
    web, odd = rig.cgroup("web.service"), rig.cgroup('=a,"b".service')
    loads = [rig.load(3000, 700, cgroup=rig.cgroup("web.service/worker")),
             rig.load(1000, 300, cgroup=web), rig.load(400, 200, cgroup=odd),
             rig.load(50, 5, cgroup=rig.cgroup("secret.service"))]
    for load in loads:
        load.finish()
    if interval == "1h":
        time.sleep(2.5)  # Its one row is then made of several ticks.
    recorder.stop()
    result = replay(recorder.file)
    assert totals(result) == {web: (4000, 1000), odd: (400, 200), "other": (50, 5)}
    assert result["level"] == "stand-in" and result["end"] == pytest.approx(time.time(), abs=30)
    assert {row["unit"] for row in recorder.rows() if row["cgroup"] == odd} == {'\'=a,"b".service'}
    assert "secret" not in recorder.file.read_text()
    assert interval != "1h" or len({row["time"] for row in recorder.rows()}) == 1


def test_the_intervals_join_up_and_the_stored_columns_stay(rig):
    rows = list(csv.DictReader(output(*RECORD, "--duration=3s").splitlines()))
    lengths = {float(row["time"]): float(row["seconds"]) for row in rows}
    ends = list(lengths)
    assert 2 <= len(ends) <= 3 and sum(lengths.values()) >= 3
    assert [end - lengths[end] for end in ends[1:]] == pytest.approx(ends[:-1], abs=0.1)
    with (ROOT / "tests/fixtures/recording-by-cgroup-1.csv").open() as stored:
        assert set(next(csv.reader(stored))) <= set(rows[0])


@pytest.mark.parametrize("flags, seconds", [(["--duration=2200ms"], 2),
                                            (["--duration=1250ms", "--interval=500ms"], 1.25)])
def test_a_tiny_last_interval_is_left_out_after_long_ones(flags, seconds):
    rows = csv.DictReader(output(*RECORD, *flags).splitlines())
    lengths = {row["time"]: float(row["seconds"]) for row in rows}
    assert sum(lengths.values()) == pytest.approx(seconds, abs=0.15)


def test_replay_gives_the_incident_that_the_daemon_gave(rig):
    config = EXACT["count"] + "incidents: {min_cpu: 0.1%}\n"
    web, backup = rig.cgroup("web.service"), rig.cgroup("backup.service")
    calm = rig.steady("web", 200, 10, cgroup=web)
    daemon = rig.daemon(config, interval="1s")
    recorder = Recorder(rig, config, "1s")

    def incidents():
        return json.loads(daemon.get("/api/v1/incidents")[1])["incidents"]
    eventually(lambda: len({row["time"] for row in recorder.rows()}) > 45, 120, 1)
    calm.kill()
    crowded = [rig.steady("web", 200, 120, cgroup=web),
               rig.steady("backup", 400, 380, cgroup=backup)]
    eventually(lambda: any(one["suspects"] for one in incidents()), 90, 1)
    time.sleep(3)  # The recorder's seconds do not start when the daemon's do.
    recorder.stop()
    [live] = incidents()
    [replayed] = replay(recorder.file, "--config.file", recorder.config)["incidents"]
    for load in crowded:
        load.kill()
    for incident in (live, replayed):
        assert [incident[key] for key in ("cgroup", "name", "cause", "cost", "end")] == [
            web, "web.service", "neighbor", None, None]
        assert [suspect["cgroup"] for suspect in incident["suspects"]] == [backup]
    assert replayed["start"] == pytest.approx(live["start"], abs=2)
    assert replayed["usual_hit_ratio"] == pytest.approx(live["usual_hit_ratio"], abs=0.01)


@pytest.mark.parametrize("layout", [[], ["-x", ","], ["-x", ";"]],
                         ids=["plain", "comma", "semicolon"])
def test_replay_reads_the_real_perf(rig, layout):
    parent, child = rig.cgroup("a"), rig.cgroup("a/b c.service")
    loads = {child: rig.load("-s", 3000, 700, cgroup=child),
             parent: rig.load("-s", 1000, 300, cgroup=parent)}
    file = rig.folder() / "perf.txt"
    perf = rig.spawn("perf", "stat", "-a", "-I", 100, *layout, "-o", file, "-e", REFERENCES,
                     "-e", MISSES, "-e", "task-clock,context-switches",
                     "--for-each-cgroup", f"{parent[1:]},{child[1:]}", "cat", stdin=subprocess.PIPE)
    eventually(lambda: "<not counted>" in file.read_text())
    truth = {cgroup: load.step() for cgroup, load in loads.items()}
    perf.stdin.close()
    assert perf.wait(10) == 0
    result = replay(file, *STAND_IN)
    assert totals(result) == truth
    assert result["level"] == "stand-in" and result["end"] == pytest.approx(time.time(), abs=30)


@pytest.mark.parametrize("layout", [[], ["-x", ","], ["-x", ",", "-r", 2]],
                         ids=["plain", "comma", "repeat"])
def test_the_real_perfs_root_gives_the_rest_of_the_host(rig, layout):
    web = rig.cgroup("web.service")
    loads = {web: rig.load("-s", 3000, 700, cgroup=web),
             "other": rig.load("-s", 1000, 300, cgroup=rig.cgroup("unlisted"))}
    file = rig.folder() / "perf.txt"
    perf = rig.spawn("perf", "stat", "-a", "-I", 500, *layout, "-o", file, "-e", REFERENCES,
                     "-e", MISSES, "--for-each-cgroup", rf"^$,{rig.subtree[1:]}/.*\.service$",
                     "cat", stdin=subprocess.PIPE)
    eventually(lambda: "<not counted>" in file.read_text())
    truth = {cgroup: load.step() for cgroup, load in loads.items()}
    perf.stdin.close()
    assert perf.wait(10) == 0
    assert totals(replay(file, *STAND_IN)) == truth


def test_replay_reads_the_real_perf_for_the_whole_host(rig):
    load = rig.load("-s", 30_000, 7_000)
    file = rig.folder() / "perf.txt"
    with file.open("w") as errors:
        perf = rig.spawn("perf", "stat", "-a", "-I", 100, "--summary", "-e", REFERENCES,
                         "-e", MISSES, "cat", stdin=subprocess.PIPE, stderr=errors)
    eventually(lambda: "mem:" in file.read_text())
    truth = load.step()
    perf.stdin.close()
    assert perf.wait(10) == 0
    assert totals(replay(file, *STAND_IN)) == {"/": truth}


def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not(rig):
    process = rig.spawn(*RECORD, "--interval=100ms", "--log.level=error", stdout=subprocess.PIPE,
                        stderr=subprocess.PIPE)
    process.stdout.readline()
    process.stdout.close()
    assert process.wait(10) == 0 and process.stderr.read() == ""
    with open("/dev/full", "w") as full:
        process = rig.spawn(*RECORD, stdout=full, stderr=subprocess.PIPE)
    assert process.wait(10) == 1 and "No space left on device" in process.stderr.read()


def test_without_privileges_it_says_why_and_writes_nothing():
    done = run("setpriv", "--bounding-set=-all", *RECORD, "--duration=1s")
    assert (done.returncode, done.stdout) == (1, "") and "CAP_" in done.stderr


@pytest.mark.parametrize("flag", ["--cpus=0", "--format=jsonl", "--resctrl-group=a",
                                  "--interval=10ms", "--duration=1ms", "--by=process"])
def test_flags_that_do_not_apply(flag):
    done = run(*RECORD, flag)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"error: {flag.partition('=')[0]}: ")
