"""`top`, in tmux and piped."""

import http.server
import json
import re
import shlex
import shutil

import pytest
from harness import EXPORTER, eventually, output, run
from harness.daemon import EXACT
from harness.servers import serve
from harness.terminal import Terminal


@pytest.fixture
def daemon(rig):
    daemon = rig.daemon(EXACT["count"])
    rig.steady("nginx", 100, 5, cgroup=rig.cgroup("web.service"))
    rig.steady("\x1b[31mjob", 20, 16, cgroup=rig.cgroup("batch.service"))
    eventually(lambda: len(daemon.page().series("llc_cgroup_hit_ratio", window="10s")) == 2)
    return daemon


def test_drill_down_sort_filter_resize_and_restart(rig, daemon):
    program = shutil.copy(EXPORTER, rig.folder())
    top = Terminal(rig, f"setpriv --reuid=65534 {program} top --url {daemon.url}")
    top.shows(r"level stand-in.*whole host"
              r".*20\.\d +0\.0 .*▂  batch.service.*95\.0 .*█  web.service")
    assert "\x1b[31m" in top.text("-e")
    top.keys("s")
    top.shows("by references.*web.service.*batch.service")
    top.keys("Down", "Enter")
    top.shows(r"Processes of batch.service.*\d+ +\\x1b\[31mjob", without="nginx")
    top.keys("Left", "w", "/", "WEB", "Enter")
    top.shows("Cgroups by references, over 1m, matching WEB.*web.service", without="batch")
    output(*top.tmux, "resize-window", "-x", 50, "-y", 12)
    top.shows("MISSES/S  NAME.*web.service.*q quit", without="TREND")
    output(*top.tmux, "resize-window", "-x", 110, "-y", 24)
    daemon.stop()
    top.shows("retrying.*no daemon at", without="web.service")
    rig.daemon(EXACT["count"], port=daemon.port)
    top.shows("TREND.*web.service")
    top.keys("q")
    eventually(lambda: run(*top.tmux, "has-session").returncode != 0)


def test_the_view_by_cache_and_the_help(rig, daemon):
    top = Terminal(rig, f"{EXPORTER} top --url {daemon.url}")
    top.shows("batch.service")
    top.keys("c")
    top.shows(r"Users of each cache.*CACHE SHARE%.*batch.service.*web.service",
              without="whole host")
    top.keys("?")
    top.shows("show who uses each cache.*open incidents.*Press any key", without="MISSES/S")
    top.keys("x", "/", "web", "Enter", "Enter")
    top.shows("Processes of web.service.*nginx")


def test_the_profile_command_is_safe_to_paste(rig):
    daemon = rig.daemon(EXACT["count"])
    rig.steady("job", 20, 16, cgroup=rig.cgroup("it's $(x).service"))
    top = Terminal(rig, f"{EXPORTER} top --url {daemon.url}")
    top.shows(re.escape("sudo llc-exporter profile --cgroup " + shlex.quote("it's $(x).service")))


def test_no_color(rig, daemon):
    top = Terminal(rig, f"NO_COLOR=1 {EXPORTER} top --url {daemon.url}")
    top.shows("batch.service")
    assert not re.search(r"\x1b\[3[0-7]m", top.text("-e"))


def test_piped_it_prints_a_plain_table(daemon):
    text = output(EXPORTER, "top", "--url", daemon.url + "/metrics", "--window", "60s")
    assert re.search(r"over 1m.*web.service.*Processes.*nginx", text, re.S) and "\x1b" not in text
    assert re.match(r".*\n(Still learning|Nothing is judged)", text)
    assert "10s, 1m, 5m" in run(EXPORTER, "top", "--url", daemon.url, "--window", "2s").stderr
    daemon.stop()
    done = run(EXPORTER, "top", "--once", "--url", daemon.url)
    assert done.returncode == 1 and f"no daemon at {daemon.url}" in done.stderr


def test_at_80_by_24_the_sentences_wrap_and_the_table_keeps_room(rig, daemon):
    snapshot = daemon.json("snapshot")
    sentence = ("shop/checkout-7d9f8b6c5d-x2k4p/app is {}% slower, for 4 minutes, because of "
                "tools/backup-29012345-abcde/tar.")
    snapshot["incidents"] = [{"summary": sentence.format(cost), "recovered": False}
                             for cost in range(30, 20, -1)]

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(snapshot).encode())
    command = f"{EXPORTER} top --url 127.0.0.1:{serve(rig, Handler)}"
    top = Terminal(rig, command, columns=80)
    top.shows(r"30% slower, for 4 minutes, because of\n  tools/backup-29012345-abcde/tar\.\n"
              r".*27% slower.*And 6 more.*whole host.*batch.service.*web.service.*q quit")
    assert output(*command.split(), "--once").count("% slower") == 10
    snapshot["incidents"] = [{"summary": "web.service has recovered.", "recovered": True}]
    top.shows("web.service has recovered", without="slower")
    del snapshot["incidents"], snapshot["verdict"]
    top.shows("too old to report incidents.*web.service", without="All is well")


def test_another_servers_answer_stays_text(rig, daemon):
    snapshot = json.loads(daemon.get("/api/v1/snapshot")[1])
    snapshot["cgroups"][0]["name"] = "\x1b]0;title\x07"
    answers = [json.dumps(snapshot), "<html>", '{"events": []}']

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(answers.pop(0).encode())
    top = [EXPORTER, "top", "--url", f"127.0.0.1:{serve(rig, Handler)}"]
    assert "\\x1b]0;title\\x07" in output(*top)
    for _ in range(2):
        assert "not an llc-exporter snapshot" in run(*top).stderr


def test_the_cursor_passes_a_process_that_has_had_two_names(rig, daemon):
    snapshot = daemon.json("snapshot")
    process = snapshot["processes"][0]
    snapshot["processes"] = [{**process, "pid": pid, "comm": comm, "cgroup": cgroup}
                             for pid, comm, cgroup in [("1", "a", "/one"), ("1", "b", "/one"),
                                                       ("2", "c", "/two")]]
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(snapshot).encode())
    top = Terminal(rig, f"{EXPORTER} top --url 127.0.0.1:{serve(rig, Handler)}")
    top.shows("whole host")
    top.keys("p", "j", "j", "e")
    assert eventually(lambda: [path for path in asked if "explain" in path])[0].endswith("two")
