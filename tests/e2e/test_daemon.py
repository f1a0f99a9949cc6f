"""Starting, stopping, reloading, and what an unfit host gets."""

import contextlib
import fcntl
import json
import os
import signal
import socket
import time
from pathlib import Path

import pytest
from harness import CPUS, EXPORTER, ROOT, STAND_IN, eventually, output, process_status, run
from harness import hosts, write_tree
from harness.daemon import EXACT

RELOADED = "llc_exporter_config_last_reload_successful"


def is_alive(pid):
    try:
        return not process_status(pid)["State"].startswith("Z")
    except OSError:
        return False


def notify_socket(rig):
    """Stands in for systemd's. The daemon writes to it as nobody."""
    path = rig.folder() / "notify"
    listener = rig.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    listener.bind(str(path))
    listener.setblocking(False)
    path.chmod(0o666)
    return listener


def queued_messages(listener):
    messages = []
    with contextlib.suppress(BlockingIOError):
        while True:
            messages.append(listener.recv(4096))
    return messages


def test_routes(rig):
    daemon = rig.daemon("web: {telemetry_path: /cache}")
    assert "llc_cpus_attached" in daemon.get("/cache?x=1")[1]
    assert daemon.get("/-/healthy") == (200, "healthy\n")
    assert "<title>llc-exporter</title>" in daemon.get("/")[1]
    assert daemon.get("/metrics")[0] == 404
    assert daemon.get("/cache", "POST")[0] == 405


def test_the_reply_to_head_has_no_body(rig):
    # http.client would discard a body unseen.
    with socket.create_connection(("127.0.0.1", rig.daemon().port), timeout=20) as client:
        client.sendall(b"HEAD /metrics HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n")
        headers, body = client.makefile("rb").read().split(b"\r\n\r\n", 1)
    assert headers.startswith(b"HTTP/1.1 200") and body == b""


def test_within_a_long_interval_all_pages_show_the_same_moment(rig):
    daemon = rig.daemon(EXACT["count"], interval="3s")
    rig.steady("steady", 10, 2)
    page = daemon.settled()
    time.sleep(1.3)
    snapshot = json.loads(daemon.get("/api/v1/snapshot")[1])
    # prometheus-cpp writes 16 digits, which is a microsecond here.
    assert snapshot["timestamp"] == pytest.approx(
        page.value("llc_exporter_last_collection_timestamp_seconds"), abs=1e-6)
    assert snapshot["host"]["references"] == page.counts("host")[0] > 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_cleanly_within_a_second_despite_idle_clients(rig, number):
    systemd = notify_socket(rig)
    daemon = rig.daemon(env={**os.environ, "NOTIFY_SOCKET": systemd.getsockname()})
    helper = daemon.helper()
    with socket.create_connection(("127.0.0.1", daemon.port)):
        daemon.process.send_signal(number)
        assert daemon.process.wait(1) == 0
    # A daemon whose loop is stuck also ends with status 0, but without this message.
    assert b"STOPPING=1" in queued_messages(systemd)
    assert not is_alive(helper)


@pytest.mark.parametrize("code, cause, remedy, kind", [
    (2, "no such counter", "virtual PMU", "hardware"),
    (13, "permission denied", "CAP_PERFMON", "other")])
def test_without_counters_it_stays_up_and_says_why_once(rig, code, cause, remedy, kind):
    daemon = rig.daemon(ready=False, **hosts.skylake(rig, f"0:2={code}"))
    page = daemon.settled()
    status, reason = daemon.get("/-/ready")
    assert status == 503 and cause in reason and remedy in reason
    assert daemon.get("/-/healthy")[0] == 200
    assert page.value("llc_event_available", event="references") == 0
    assert page.series("llc_cache_events_unavailable") == [({"reason": kind}, 1)]
    assert not [name for name in page.families if "references" in name or "hit_ratio" in name]
    assert daemon.log().count(cause) == 1


def test_a_configured_event_that_the_pmu_lacks_can_be_mended(rig):
    daemon = rig.daemon("events: {references: r1234}", ready=False,
                        **hosts.skylake(rig, f"4:{0x1234}=2"))
    assert "no such counter" in daemon.get("/-/ready")[1]
    assert daemon.page().value("llc_cache_events_unavailable", reason="other") == 1


def test_counters_that_open_and_never_count_give_no_figures(rig):
    daemon = rig.daemon(ready=False, **hosts.skylake(rig))
    assert "llc_host_misses_total" not in daemon.settled().families
    assert "has counted nothing" in daemon.get("/-/ready")[1]
    assert daemon.page().value("llc_cache_events_unavailable", reason="hardware") == 1


def test_an_address_that_cannot_be_served_is_named(rig):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        done = run(EXPORTER, "--web.listen-address", address)
    assert done.returncode == 1 and address in done.stderr and "in use" in done.stderr
    done = run(EXPORTER, "--web.listen-address", "192.0.2.1:10047")
    assert done.returncode == 1 and "cannot listen on 192.0.2.1:10047" in done.stderr


def test_bad_usage_and_bad_files_exit_with_2(rig):
    file = write_tree(rig.folder(), {"bad.yaml": "mode: count\nintervall: 1s"}) / "bad.yaml"
    for words, text in [(["--config.file", file], f"{file}:2: unknown key \"intervall\""),
                        (["--config.check", "--config.file", file], f"{file}:2:"),
                        (["--config.file", "/no/such.yaml"], "/no/such.yaml"),
                        (["--mode", "fast"], "--mode: expected auto, sample or count"),
                        (["--events.misses", "cache-mises"], "is not an event"),
                        (["--frobnicate"], "--frobnicate"), (["frobnicate"], "frobnicate")]:
        done = run(EXPORTER, *words)
        assert done.returncode == 2 and text in done.stderr, done.stderr
    assert "valid" in output(EXPORTER, "--config.check", "--config.file",
                             ROOT / "config/config.yaml")


def test_root_is_given_up_and_only_the_helper_keeps_a_capability(rig):
    daemon = rig.daemon()
    for thread in os.listdir(f"/proc/{daemon.pid}/task"):
        status = process_status(thread)
        assert status["Uid"].split() == ["65534"] * 4 and int(status["CapPrm"], 16) == 0
        assert status["Gid"].split() == ["65534"] * 4 and status["Groups"] == ""
    helper = process_status(daemon.helper())
    assert helper["Uid"].split() == ["65534"] * 4 and helper["Threads"] == "1"
    sys_admin, perfmon = 1 << 21, 1 << 38
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    assert int(helper["CapPrm"], 16) == perfmon | (sys_admin if paranoid > 2 else 0)


def test_either_process_takes_the_other_along(rig):
    daemon = rig.daemon()
    os.kill(daemon.helper(), signal.SIGKILL)
    assert daemon.process.wait(5) == 1 and "the helper has died" in daemon.log()
    daemon = rig.daemon()
    helper = daemon.helper()
    daemon.process.kill()
    eventually(lambda: not is_alive(helper))


def test_a_reload_changes_settings_and_loses_no_count(rig):
    daemon = rig.daemon(EXACT["count"])
    cgroup = rig.cgroup("web")
    load = rig.load("-r", 50, "-p", 10_000, 100, 25, cgroup=cgroup)
    daemon.configure("windows: [2s, 300s]\nlimits: {processes: 0}")
    daemon.process.send_signal(signal.SIGHUP)
    daemon.await_log("a restart is needed for the change to mode")
    truth = load.finish()
    page = daemon.settled()
    assert page.counts("cgroup", cgroup=cgroup) == truth
    assert [labels["window"] for labels, _ in page.series("llc_host_hit_ratio")] == ["2s", "5m"]
    assert "llc_process_misses_total" not in page.families

    daemon.configure("windows: [5]")
    daemon.process.send_signal(signal.SIGHUP)
    daemon.await_log("the old settings stay: .*config.yaml:2")
    page = daemon.settled()
    assert page.value(RELOADED) == 0 and page.value("llc_exporter_window_seconds", window="2s") == 2

    daemon.configure("cgroups: {exclude: [web]}")
    daemon.process.send_signal(signal.SIGHUP)
    eventually(lambda: daemon.page().value(RELOADED) == 1)
    rig.load(10, 1, cgroup=cgroup).finish()
    assert daemon.settled().counts("cgroup", cgroup="other") == (10, 1)


def test_a_stalled_loop_serves_no_stale_figures(rig):
    daemon = rig.daemon()
    rig.load(100, 25).finish()
    assert daemon.settled().counts("host") == (100, 25)
    with daemon.config.open("r+") as file:
        # A lease makes the reload's open() wait. The notice of that must not end this process.
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: daemon.get("/-/healthy")[0] == 503)
        assert "llc_host_misses_total" not in daemon.page().families
    eventually(lambda: daemon.page().counts("host") == (100, 25))


def test_pinned_to_one_cpu_it_attaches_to_all(rig):
    page = rig.daemon(cpu=CPUS[0]).page()
    assert page.value("llc_cpus_attached") == os.sysconf("SC_NPROCESSORS_ONLN")


def test_the_descriptor_limit_is_raised_or_named(rig):
    daemon = rig.daemon(before=["prlimit", "--nofile=12:4096"])
    assert daemon.page().value("process_max_fds") > 256
    hard = ["setpriv", "--bounding-set=-sys_resource", "prlimit", "--nofile=100:100"]
    daemon = rig.daemon(before=hard, ready=False)
    assert "open files are needed, and the hard limit is 100" in daemon.get("/-/ready")[1]


def test_without_a_cgroup2_tree_processes_are_still_served(rig):
    daemon = rig.daemon(EXACT["count"], [*STAND_IN, "--path.cgroupfs", rig.folder()])
    rig.load("-n", "plain", 10, 5).finish()
    page = daemon.settled()
    assert page.counts("process", comm="plain") == (10, 5)
    assert "llc_cgroup_misses_total" not in page.families
    assert "cgroup metrics are off" in daemon.log()


def test_in_a_cgroup_namespace_it_says_what_it_needs(rig):
    mount = rig.folder()
    script = f'mount -t cgroup2 none {mount} && exec "$@"'
    daemon = rig.daemon(EXACT["count"], [*STAND_IN, "--path.cgroupfs", mount],
                        before=["unshare", "-Cm", "sh", "-c", script, "sh"],
                        cgroup=rig.cgroup("container"))
    rig.load(10, 5, cgroup=rig.cgroup("outside")).finish()
    assert daemon.settled().counts("cgroup", cgroup="other") == (10, 5)
    assert "Mount the host's /sys/fs/cgroup" in daemon.log()


def test_series_go_after_the_retention(rig):
    daemon = rig.daemon(EXACT["count"] + "limits: {retention: 1s}")
    rig.load("-n", "gone", 10, 5).finish()
    eventually(lambda: daemon.page().series("llc_process_misses_total", comm="gone"))
    eventually(lambda: not daemon.page().series("llc_process_misses_total", comm="gone"))
    assert daemon.page().counts("host") == (10, 5)
