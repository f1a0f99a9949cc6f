"""The package and its unit, on a stock Debian."""

import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from harness import LOAD, eventually, output, process_status, run
from harness.daemon import EXACT
from harness.page import Page
from harness.settings import assert_in_force, every_key
from machine import CONFIG, UNIT, apt, leftovers, set_online

CAP_NET_BIND_SERVICE, CAP_SYS_ADMIN, CAP_BPF = 1 << 10, 1 << 21, 1 << 39


def test_it_is_active_once_installed_and_names_a_unit(service):
    assert service.show("ActiveState") == "active" and service.show("UnitFileState") == "enabled"
    assert Path("/proc/sys/kernel/perf_event_paranoid").read_text() == "3\n"
    eventually(lambda: "no such counter" in service.show("StatusText"))
    eventually(lambda: "no such counter" in output("journalctl", "-u", UNIT, "-p", "err"))
    service.restart(EXACT["sample"])
    output("systemd-run", "--unit=my\\x2dapp", "-p", "Type=oneshot", "--remain-after-exit",
           "/bin/sh", "-c", f"{LOAD} 400 100; sleep 1")
    page = service.settled()
    (labels, _), = page.series("llc_cgroup_info", unit="my-app.service")
    assert page.value("llc_cgroup_hit_ratio", cgroup=labels["cgroup"], window="5m") == 0.75
    assert "level stand-in" in service.show("StatusText")
    security = output("systemd-analyze", "security", UNIT)
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", security)[1]) <= 2.5, security


@pytest.mark.parametrize("mode", EXACT)
def test_least_privilege(rig, service, mode):
    service.restart(EXACT[mode])
    old_kernel = os.uname().release.startswith("5.10")
    pid = service.pid
    for thread in os.listdir(f"/proc/{pid}/task"):
        status = process_status(thread)
        assert "0" not in status["Uid"].split()
        assert int(status["CapPrm"], 16) == (CAP_BPF if old_kernel and mode != "sample" else 0)
    assert int(process_status(service.helper())["CapPrm"], 16) & CAP_SYS_ADMIN
    set_online(1, False)
    set_online(1, True)
    service.settled()
    rig.load("-n", "after", 40, 4, cpu=1).finish()
    assert service.settled().counts("process", comm="after") == (40, 4)


def test_a_death_or_a_frozen_loop_ends_in_a_restart(service):
    service.restart()
    for victim, number in ((lambda: service.pid, signal.SIGKILL), (service.helper, signal.SIGKILL),
                           (lambda: service.pid, signal.SIGSTOP)):
        pid = service.pid
        os.kill(victim(), number)
        service.await_restart(pid)
    assert "Watchdog timeout" in service.log() and service.show("NRestarts") == "3"


def test_restarts_and_reloads_leak_nothing(service):
    def objects():
        return [item["name"] for kind in ("prog", "map")
                for item in json.loads(output("bpftool", "-j", kind))
                if item.get("name", "").startswith("llc")]
    service.restart(EXACT["count"])
    first, descriptors = objects(), service.descriptors()
    assert "llc_rows" in first
    for _ in range(20):
        os.kill(service.pid, signal.SIGKILL)
        output("systemctl", "restart", UNIT)
    pid = service.pid
    for _ in range(100):
        os.kill(pid, signal.SIGHUP)
        eventually(lambda: not int(process_status(pid)["ShdPnd"], 16))
    output("systemctl", "reload", UNIT)
    eventually(lambda: service.log().count("reloaded the configuration") == 101)
    eventually(lambda: (objects(), service.descriptors()) == (first, descriptors))
    CONFIG.write_text("mode: wrong\n")
    assert run("systemctl", "reload", UNIT).returncode != 0
    assert service.settled().value("llc_exporter_config_last_reload_successful") == 0


def test_the_state_outlives_a_restart_and_a_full_disk_stops_nothing(rig, service):
    service.restart()
    service.restart()
    assert "restored the baselines of 0 workloads from /var/lib/llc-exporter/" in service.log()
    output("systemctl", "stop", UNIT)
    folder = Path("/var/lib/llc-exporter").resolve()
    output("mount", "-t", "tmpfs", "-o", "size=4k", "full", folder)
    rig.callback(output, "umount", "--lazy", folder)
    (folder / "filler").write_bytes(bytes(4096))
    service.restart()
    eventually(lambda: "No space left on device. Make room" in service.log(), 120, pause=2)
    assert service.settled().series("llc_host_references_total")


def test_explain_reports_a_quota(service):
    service.restart()
    output("systemd-run", "--unit=capped", "-p", "CPUQuota=20%", "-p", "RuntimeMaxSec=20",
           "/bin/sh", "-c", "while :; do :; done")
    answer = json.loads(output("llc-exporter", "explain", "--json", "capped.service"))
    output("systemctl", "stop", "capped")
    assert (answer["cause"], answer["now"]["cpu_quota"]) == ("throttled", 0.2)
    assert answer["now"]["throttled"] == pytest.approx(0.8, abs=0.15)


def test_the_drop_in_leaves_root_to_the_helper_alone(rig, service):
    folder = Path(f"/etc/systemd/system/{UNIT}.d")
    folder.mkdir()
    rig.callback(output, "systemctl", "daemon-reload")
    rig.callback(shutil.rmtree, folder)
    shutil.copy("/usr/share/llc-exporter/systemd/resctrl.conf", folder)
    output("systemctl", "daemon-reload")
    service.restart("resctrl: {manage_groups: 2}")
    assert process_status(service.helper())["Uid"].split() == ["0"] * 4
    assert process_status(service.pid)["Uid"].split() == ["65534"] * 4
    output("systemctl", "reload", UNIT)
    output("systemctl", "restart", UNIT)
    log = output("journalctl", f"_PID={service.pid}", "-o", "cat")
    assert "restored the baselines" in log and "outlive" not in log
    assert Path("/var/lib/llc-exporter").stat().st_uid == 65534


def test_a_key_that_only_root_can_read_is_used_and_renewed(service, pki):
    folder = CONFIG.with_name("tls")
    pki.configure()
    shutil.copytree(pki.folder, folder)
    folder.chmod(0o700)
    CONFIG.write_text(f"web: {{config_file: {folder}/web.yml}}")
    output("systemctl", "restart", UNIT)
    assert pki.get(service.port) == (200, "healthy\n")
    assert int(process_status(service.pid)["CapPrm"], 16) == 0
    renewed = pki.issue("server")
    shutil.copytree(pki.folder, folder, dirs_exist_ok=True)
    eventually(lambda: pki.served_certificate(service.port) == renewed)
    shutil.rmtree(folder)


def test_every_setting_works_under_the_unit(rig, service, pki):
    folder = CONFIG.with_name("tls")
    pki.configure()
    shutil.copytree(pki.folder, folder)
    rig.callback(shutil.rmtree, folder)
    CONFIG.write_text(json.dumps(every_key("127.0.0.1:443", folder / "web.yml")))
    output("systemctl", "restart", UNIT)
    output("systemctl", "reload", UNIT)
    eventually(lambda: assert_in_force(Page(pki.get(443, "/cache")[1]),
                                       process_status(service.pid)), 60, pause=1)
    assert int(process_status(service.pid)["CapPrm"], 16) == CAP_NET_BIND_SERVICE
    assert service.show("NRestarts") == "0"


def test_a_reload_succeeds_only_if_the_file_is_in_force(rig, service):
    def reload_says(words):
        assert run("systemctl", "reload", UNIT).returncode != 0
        eventually(lambda: words in output("journalctl", "-u", UNIT, "-p", "warning"))
    service.restart("mode: count")
    CONFIG.write_text(CONFIG.read_text().replace("mode: count", "mode: sample"))
    reload_says("a restart is needed for the change to mode")
    assert service.settled().value("llc_exporter_config_restart_pending") == 1
    service.restart("mode: sample")
    output("systemctl", "reload", UNIT)
    assert service.settled().value("llc_exporter_config_restart_pending") == 0
    rig.callback(CONFIG.chmod, 0o644)
    CONFIG.chmod(0o600)
    reload_says("the old settings stay: a reload cannot read")


def test_a_purge_leaves_nothing(service):
    apt("purge", "llc-exporter")
    assert leftovers() == ""
    assert service.show("LoadState") == "not-found"
