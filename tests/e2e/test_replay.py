"""`replay`, on files that need no counters to make."""

import json
import os
import pty
import re
import subprocess

import pytest
from harness import EXPORTER, ROOT, output, run

REPLAY = [EXPORTER, "replay"]
EPOCH = 1_700_000_000
HEADER = "time,cgroup,cache_id,seconds,references,misses,instructions,cycles\n"


def story(seconds=600):
    """From second 300 to 420, a backup costs the web service a fifth of its CPU time."""
    for second in range(1, seconds + 1):
        if 300 < second <= 420:
            yield second, "/web.service", 16_000_000, 8_000_000, 1_600_000_000, 2_000_000_000
            yield second, "/backup.service", 90_000_000, 81_000_000, 1_000_000_000, 2_000_000_000
        else:
            yield second, "/web.service", 20_000_000, 1_000_000, 2_000_000_000, 2_000_000_000


def as_csv(rows):
    return HEADER + "".join(f"{EPOCH + second},{cgroup},0,1,{','.join(map(str, counts))}\n"
                            for second, cgroup, *counts in rows)


def as_perf(rows, layout, listed=("/", "/web.service", "/backup.service")):
    """perf also has a line for a cgroup that is idle, and here for the root, which has it all."""
    events = ["cache-references", "cache-misses", "instructions", "cycles"]
    seconds = {}
    for second, cgroup, *counts in rows:
        seconds.setdefault(second, {})[cgroup] = counts
    lines = ["# started on Tue Nov 14 22:13:20 2023\n"]
    for second, cgroups in seconds.items():
        cgroups["/"] = [sum(counts) for counts in zip(*cgroups.values())]
        for cgroup in listed:
            for event, count in zip(events, cgroups.get(cgroup, [None] * 4)):
                text = "<not counted>" if count is None else format(count, layout["count"])
                lines.append(layout["line"].format(second, text, event, cgroup[1:] or "/"))
    return "\n".join(lines) + "\n"


PERF_X = {"count": "d", "line": "{:16.9f},{},,{},{},1000000000,100.00,,"}


def replayed(text, *flags):
    return json.loads(output(*REPLAY, "--json", *flags, "-", input=text, env={"TZ": "UTC"}))


@pytest.mark.parametrize("text", [
    as_csv(story()),
    as_perf(story(), PERF_X),
    as_perf(story(), {"count": ",d", "line": "{:16.9f} {:>18}      {:32} {}"}),
], ids=["csv", "perf -x", "perf"])
def test_it_finds_the_incident_and_adds_up_the_workloads(text):
    result = replayed(text)
    [incident] = result["incidents"]
    assert (incident["name"], incident["cause"]) == ("web.service", "neighbor")
    assert [suspect["cgroup"] for suspect in incident["suspects"]] == ["/backup.service"]
    assert incident["cost"] == pytest.approx(0.2, abs=0.02)
    assert (incident["start"], incident["end"]) == pytest.approx((EPOCH + 300, EPOCH + 420), abs=15)
    heaviest = result["workloads"][:2]
    assert [(one["cgroup"], one["references"], one["misses"]) for one in heaviest] == [
        ("/backup.service", 10_800_000_000, 9_720_000_000),
        ("/web.service", 11_520_000_000, 1_440_000_000)]


def web_alone():
    return [row for row in story() if row[1] == "/web.service"]


def causes(text):
    return [(one["cgroup"], one["cause"], one["suspects"]) for one in replayed(text)["incidents"]]


def test_a_workload_is_blamed_itself_only_if_all_its_neighbours_were_counted():
    own, unknown = [("/web.service", "own", [])], [("/web.service", "unknown", [])]
    text = as_perf(web_alone(), PERF_X)
    assert causes(as_csv(web_alone())) == causes(text) == own
    assert causes(as_perf(story(), PERF_X, ["/web.service"])) == unknown
    starved = text.replace("backup.service,1000000000,100.00", "backup.service,0,0.00")
    idle_root = re.sub(r",\d+,,([\w-]+),/,1000000000", r",<not counted>,,\1,/,0", text)
    assert causes(starved) == causes(idle_root) == unknown


def test_the_whole_host_is_not_blamed_itself():
    host = [(second, "/", *counts) for second, _, *counts in web_alone()]
    for text in (as_perf(web_alone(), PERF_X, ["/"]), as_csv(host)):
        assert causes(text) == [("/", "unknown", [])]


def test_the_rest_of_the_root_is_neither_named_nor_judged():
    text = as_perf(story(), PERF_X, ["/", "/web.service"])
    assert causes(text) == [("/web.service", "unknown", [])]
    assert [(one["cgroup"], one["misses"]) for one in replayed(text)["workloads"]] == [
        ("other", 9_720_000_000), ("/web.service", 1_440_000_000)]
    assert causes(as_perf(story(), PERF_X, ["/", "/backup.service"])) == []


def test_the_table_has_the_incidents_and_then_the_workloads():
    lines = output(*REPLAY, "-", input=as_csv(story()), env={"TZ": "UTC"}).splitlines()
    assert lines[0] == "From 2023-11-14 22:13:20 to 2023-11-14 22:23:20 UTC, with 0:10:00 measured."
    assert lines[2] == "1 incident:" and lines[3].startswith("2023-11-14 22:18:")
    assert lines[4].startswith("  web.service was ") and "backup.service" in lines[4]
    assert lines[-3:] == ["REFERENCES   MISSES    HIT%   IPC  WORKLOAD",
                          "     10.8G    9.72G   10.0%  0.50  backup.service",
                          "     11.5G    1.44G   87.5%  0.96  web.service"]
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize("seconds, verdict", [
    (0, "The recording has no rows.\n"), (5, "\nNo incidents, but no workload was busy for long"),
    (300, "\nNo incidents.\n")])
def test_it_tells_a_quiet_recording_from_a_short_one(seconds, verdict):
    assert verdict in output(*REPLAY, "-", input=as_csv(story(seconds)))


def test_it_keeps_more_incidents_than_the_daemon_does():
    victims = [f"/web-{chr(103 + number // 20)}{chr(103 + number % 20)}" for number in range(110)]
    rows = [(second, name, *counts) for second, cgroup, *counts in story()
            for name in (victims if cgroup == "/web.service" else [cgroup])]
    assert [one["cgroup"] for one in replayed(as_csv(rows))["incidents"] if one["end"]] == victims


@pytest.mark.parametrize("settings", ["min_cost: 30%", "ignore: [{unit: web.service}]"])
def test_the_configuration_applies(tmp_path, settings):
    (tmp_path / "config.yaml").write_text(f"incidents: {{{settings}}}")
    result = replayed(as_csv(story()), "--config.file", tmp_path / "config.yaml")
    assert result["incidents"] == [] and len(result["workloads"]) == 2


def test_an_ignore_that_matches_nothing_gets_a_warning(tmp_path):
    (tmp_path / "config.yaml").write_text("incidents: {ignore: [{unit: web.service}, {unit: web}]}")
    done = run(*REPLAY, "--config.file", tmp_path / "config.yaml", "-", input=as_csv(story(5)))
    [warning] = done.stderr.splitlines()
    assert warning.startswith("warning: item 2 of incidents.ignore matches no workload")


def test_swapped_counts_give_a_warning_and_no_ratio():
    text = as_csv(story()).replace("references,misses", "misses,references")
    done = run(*REPLAY, "-", input=text)
    assert '"web.service" has more misses than references' in done.stderr
    assert [line.split()[2] for line in done.stdout.splitlines()[-2:]] == ["-", "-"]
    assert [one["hit_ratio"] for one in replayed(text)["workloads"]] == [None, None]


@pytest.mark.parametrize("counts, ratio", [("1000,1050,0", 0), ("1000,2000,2e6", None)])
def test_noise_is_not_taken_for_swapped_counts(counts, ratio):
    text = f"time,cgroup,references,misses,misses_variance\n1,/a,{counts}\n"
    done = run(*REPLAY, "--json", "-", input=text)
    assert (json.loads(done.stdout)["workloads"][0]["hit_ratio"], done.stderr) == (ratio, "")


def test_only_the_generic_events_get_a_note():
    text = as_perf(story(5), PERF_X)
    assert run(*REPLAY, "-", input=text).stderr.count("the L2 on AMD and the L1 on Arm") == 1
    text = text.replace("cache-references", "r4f2e").replace("cache-misses", "r412e")
    assert "AMD" not in run(*REPLAY, "-", input=text).stderr


def test_the_stored_recording_opens_without_privileges():
    with (ROOT / "tests/fixtures/recording-by-cgroup-1.csv").open() as file, \
            EXPORTER.open() as program:
        table = output(f"/proc/self/fd/{program.fileno()}", "replay", "-", stdin=file,
                       pass_fds=[program.fileno()], user="nobody")
    assert "These are stand-in events" in table
    assert table.splitlines()[-2:] == ["        4k       1k   75.0%     -  db.service",
                                       '       400      200   50.0%     -  =a,"b".service']


def test_an_error_names_the_file_and_the_line(tmp_path):
    file = tmp_path / "bad.csv"
    file.write_text(as_csv([(1, "/a", 2, 1, 0, 0), (2, "/a", "\x1b[2J", 1, 0, 0)]))
    done = run(*REPLAY, file)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith(f"error: {file}:3: references: ") and "\x1b" not in done.stderr


@pytest.mark.parametrize("words, status, message", [
    ([], 2, "file is required"), (["/nonexistent"], 1, "cannot open /nonexistent: No such file"),
    (["/"], 1, "cannot read /: Is a directory"), (["/dev/zero"], 1, "the line is longer than"),
    (["--mode=count", "-"], 2, "unknown flag --mode"),
    ([ROOT / "tests/fixtures/recording-0.1.csv"], 1, "record --by cgroup"),
    ([ROOT / "tests/fixtures/recording-0.1.jsonl"], 1, "record --by cgroup")])
def test_bad_input(words, status, message):
    done = run(*REPLAY, *words)
    assert (done.returncode, done.stdout) == (status, "") and message in done.stderr


def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not():
    def outcome(sink):
        done = subprocess.run([*REPLAY, "-"], input=as_csv(story(5)), text=True, stdout=sink,
                              stderr=subprocess.PIPE)
        return done.returncode, done.stderr
    source, sink = os.pipe()
    os.close(source)
    with open(sink, "w") as pipe, open("/dev/full", "w") as full:
        assert outcome(pipe) == (0, "")
        assert outcome(full) == (1, "error: cannot write the output: No space left on device\n")


def test_progress_shows_on_a_terminal_and_is_erased(tmp_path):
    file = tmp_path / "recording.csv"
    file.write_text(as_csv(story(5)))
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "w") as errors:
        done = subprocess.run([*REPLAY, "--json", file], stdout=subprocess.PIPE, stderr=errors)
        print("end", file=errors, flush=True)
        text = shown.readline()
    assert text.startswith(b"\rReplaying: 100%") and text.endswith(b"\r\x1b[Kend\r\n")
    assert json.loads(done.stdout)["seconds"] == 5


def replay_text(text, *flags):
    return run(EXPORTER, "replay", *flags, "-", input=text)


def test_a_workload_that_was_not_counted_has_no_totals():
    text = "time,cgroup,references,misses\n1,/a,not counted,not counted\n1,/b,8,2\n"
    done = replay_text(text, "--json")
    assert {one["cgroup"]: one["misses"] for one in json.loads(done.stdout)["workloads"]} == {
        "/a": None, "/b": 2}
    assert "was not counted in some intervals" in done.stderr
    assert re.search(r"- +- +- +- +/a", replay_text(text).stdout)


@pytest.mark.parametrize("cell, level", [("L2", "l2"), ("Stand-in", "stand-in"), ("l9", "unknown")])
def test_the_level_is_read_in_any_case_below_a_comment_that_lists_the_columns(cell, level):
    done = replay_text("# columns: time, cgroup, references, misses\n"
                       f"time,cgroup,references,misses,level\n1,/a,8,2,{cell}\n", "--json")
    assert json.loads(done.stdout)["level"] == level
    assert ("is no cache level" in done.stderr) == (level == "unknown")


def test_a_column_may_be_called_like_a_comment():
    done = replay_text("#,time,cgroup,references,misses\n0,1,/a,8,2\n", "--json")
    assert json.loads(done.stdout)["workloads"][0]["hit_ratio"] == 0.75


def test_the_victim_is_not_blamed_while_a_cgroup_inside_the_culprit_is_starved():
    lines = []
    for second in range(1, 421):
        is_bad = second > 300
        little = (1e3, 1e2, 1e6, 1e6)
        web = (2e7, 8e6, 1.5e9, 2e9) if is_bad else (2e7, 1e6, 2e9, 2e9)
        batch = (9e7, 8e7, 1e9, 2e9) if is_bad else little
        root = [sum(counts) for counts in zip(web, batch, little)]
        for cgroup, counts in ("/", root), ("web", web), ("batch", batch), ("batch/kid", little):
            for event, count in zip(("r4f2e", "r412e", "instructions", "cycles"), counts):
                starved = is_bad and cgroup == "batch/kid"
                lines.append(f"{second}.000000000,<not counted>,,{event},{cgroup},0,0.00,,\n"
                             if starved else
                             f"{second}.000000000,{count:.0f},,{event},{cgroup},1000,100.00,,\n")
    [incident] = json.loads(replay_text("".join(lines), "--json").stdout)["incidents"]
    assert (incident["cgroup"], incident["cause"]) == ("/web", "unknown")
