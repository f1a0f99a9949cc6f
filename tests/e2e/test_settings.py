"""A check or a reload that reports success means that the settings are in force and will work."""

import json
import os
import shutil
import signal
import socket

import pytest
import yaml
from harness import CPUS, EXPORTER, ROOT, eventually, run, write_tree
from harness.rig import FaultsRig
from harness.settings import every_key
from harness.tls import HASH, USER, Pki

PENDING = "llc_exporter_config_restart_pending"


def check(folder, text, *flags, program=EXPORTER):
    file = write_tree(folder, {"config.yaml": text}) / "config.yaml"
    return run(program, "--config.check", "--config.file", file, *flags)


def test_the_guests_configuration_changes_every_key():
    """tests/vm starts the packaged service and the pod with it."""
    def flat(config):
        return {(section, key): value for section, keys in config.items()
                for key, value in (keys if isinstance(keys, dict) else {"": keys}).items()}
    defaults = flat(yaml.safe_load((ROOT / "config/config.yaml").read_text()))
    changed = flat(every_key(":443", "/web.yml"))
    assert [key for key, value in defaults.items() if changed.get(key, value) == value] == []


def test_a_change_that_needs_a_restart_is_pending_until_it_is_undone(faults):
    daemon = faults.daemon("mode: count", FaultsRig.FLAGS)
    assert daemon.page().value(PENDING) == 0
    for text, pending in ("mode: sample", 1), ("mode: count\nlimits: {processes: 7}", 0):
        daemon.configure(text)
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: daemon.page().value(PENDING) == pending)
        assert ("change to mode" in str(daemon.json("snapshot")["problems"])) == pending
        assert daemon.page().value("llc_exporter_build_info", mode="count") == 1


class Reloaded:
    """A daemon that is reloaded as its unit does that."""

    def __init__(self, rig, config="", flags=(), **options):
        self.outcome = rig.folder() / "outcome"
        self.daemon = rig.daemon(config, [*flags, *FaultsRig.FLAGS], **options,
                                 env={**os.environ, "LLC_RELOAD_OUTCOME": str(self.outcome)})

    def applies(self):
        self.outcome.write_text("")
        self.daemon.process.send_signal(signal.SIGHUP)
        return {"applied\n": True, "failed\n": False}[eventually(self.outcome.read_text)]


@pytest.mark.parametrize("wanted, words", [
    ("mode: count\nlimits: {processes: 7}", None),
    ("mode: sample\ncpus: {exclude: 9}", "needed for the change to mode, cpus.excl"),
    ("mode: wrong", "the reload failed")])
def test_a_reload_succeeds_only_if_it_applies_everything(faults, wanted, words):
    service = Reloaded(faults, "mode: count")
    service.daemon.configure(wanted)
    assert service.applies() == (words is None)
    assert (words or "reloaded the configuration") in service.daemon.log()


def test_a_reload_fails_if_the_web_file_needs_a_restart(faults):
    pki = Pki(faults.folder())
    pki.web_config.write_text("")
    service = Reloaded(faults, flags=["--web.config.file", pki.web_config])
    assert service.applies()
    pki.configure()
    assert not service.applies()
    service.daemon.await_log("now turns TLS on")


def test_a_late_read_of_the_web_file_does_not_hide_a_later_change(faults):
    file = write_tree(faults.folder(), {"web.yml": ""}) / "web.yml"
    service = Reloaded(faults, flags=["--web.config.file", file])
    os.kill(service.daemon.helper(), signal.SIGSTOP)
    assert not service.applies() and "must wait for the helper" in service.daemon.log()
    os.kill(service.daemon.helper(), signal.SIGCONT)
    service.daemon.settled()
    eventually(lambda: "helper" not in str(service.daemon.json("snapshot")["problems"]))
    file.write_text("basic_auth_users: {" + f"{USER}: '{HASH}'" + "}")
    assert service.applies() and service.daemon.get("/metrics")[0] == 401


def test_a_configuration_from_a_pipe_is_not_read_again(faults):
    pipe = faults.folder() / "pipe"
    os.mkfifo(pipe)
    faults.spawn("sh", "-c", f"echo 'windows: [7s]' >{pipe}")
    service = Reloaded(faults, flags=["--config.file", pipe])
    assert not service.applies()
    assert "is a pipe" in service.daemon.log()
    assert service.daemon.json("snapshot")["windows"] == ["7s"]


def test_any_spelling_of_an_address_is_the_one_that_is_served(faults):
    daemon = faults.daemon(flags=[*FaultsRig.FLAGS, "--web.listen-address=127.2:0"])
    port = daemon.await_log(r"listening on http://127\.0\.0\.2:(\d+)")[1]
    socket.create_connection(("127.0.0.2", int(port)), 5).close()


@pytest.mark.parametrize("command", [["stat", 0.1], ["profile", "--duration=100ms"]], ids=str)
def test_a_command_says_which_cpus_it_leaves_out(faults, command):
    file = write_tree(faults.folder(), {"a.yaml": f"cpus: {{exclude: {CPUS[-1]}}}"}) / "a.yaml"
    done = run(EXPORTER, *command, *FaultsRig.FLAGS, "--config.file", file)
    assert f"CPU {CPUS[-1]} is left out, by cpus.exclude in {file}" in done.stderr


def test_a_name_that_is_slow_to_read_arrives(faults):
    container = "ab" * 32
    docker = write_tree(faults.folder(), {f"containers/{container}/other": ""})
    file = docker / "containers" / container / "config.v2.json"
    os.mkfifo(file)
    faults.spawn("sh", "-c", f"""while :; do {{ sleep 0.8; echo '{{"Name": "/slow"}}'; }} >{file}
                                 sleep 0.1; done""")
    daemon = faults.daemon("cgroups: {container_names: true}",
                           [*FaultsRig.FLAGS, "--path.docker", docker])
    faults.spawn("sh", "-c", "while :; do sleep 0.1; done",
                 cgroup=faults.cgroup(f"docker-{container}.scope"))
    eventually(lambda: daemon.page().series("llc_cgroup_info", workload="docker slow"))


@pytest.mark.parametrize("text, words", [
    ("windows: [10s]", "no 5m, so the shipped alerts"),
    ("limits: {cgroups: 0}", "no incident can be found"),
    ("web: {listen_address: '192.0.2.1:10047'}", "192.0.2.1:10047: this host has no such"),
    ("web: {listen_address: ['127.0.0.1:10047', '127.1:10047']}", "overlaps"),
    ("web: {listen_address: ['127.0.0.1:10047', ':10047']}", "overlaps"),
    ("cpus: {exclude: 0-8000}", "lists every CPU"),
    ("events: {extra: {a: no_such_pmu/event=1/}}", "no PMU named no_such_pmu"),
    ("events: {misses: l3d_cache_typo}", "cannot use l3d_cache_typo")])
def test_the_check_names_what_would_not_work_here(faults, text, words):
    done = check(faults.folder(), text)
    assert done.returncode == 0 and done.stderr.startswith("warning: ") and words in done.stderr


@pytest.mark.parametrize("closed", ["config.yaml", "."])
def test_a_file_that_only_root_can_read_is_pointed_out_everywhere(faults, closed):
    folder = write_tree(faults.folder(), {"config.yaml": "interval: 100ms"})
    flags = ["--config.file", folder / "config.yaml"]
    assert run(EXPORTER, "--config.check", *flags).stderr == ""
    (folder / closed).chmod(0o700)
    assert "a reload cannot read" in run(EXPORTER, "--config.check", *flags).stderr
    assert "a reload cannot read" in run(EXPORTER, "check", *flags, *FaultsRig.FLAGS).stdout
    service = Reloaded(faults, flags=flags)
    assert "a reload cannot read" in service.daemon.log()
    assert not service.applies()
    assert "the old settings stay: a reload cannot read" in service.daemon.log()


def test_the_services_own_file_is_checked_against_what_its_unit_hides(faults):
    prefix, pki = faults.folder(), Pki(faults.folder())
    os.mkdir(prefix / "bin")
    text = f"web: {{config_file: {pki.configure()}}}"
    assert check(prefix, text).stderr == ""
    done = check(prefix / "etc/llc-exporter", text, program=shutil.copy(EXPORTER, prefix / "bin"))
    assert f"the packaged service cannot see {pki.folder}/server.key" in done.stderr


def test_addresses_that_share_only_a_port_or_a_host_pass(faults):
    text = "web: {listen_address: ['0.0.0.0:10047', '[::]:10047', '127.0.0.1:10048']}"
    assert check(faults.folder(), text).stderr == ""


@pytest.mark.parametrize("key", ["config_file: /no/web.yml", "listen_address: '192.0.2.1:10047'"])
def test_check_fails_if_the_web_settings_would_stop_the_daemon(faults, key):
    file = write_tree(faults.folder(), {"c.yaml": f"web: {{{key}}}"}) / "c.yaml"
    done = run(EXPORTER, "check", "--json", "--config.file", file, *FaultsRig.FLAGS)
    report = json.loads(done.stdout)
    assert done.returncode == 1 and not report["ready"]
    assert [one["name"] for one in report["checks"] if one["status"] == "fail"] == ["web", "ready"]


def test_containers_of_version_1_alone_are_named_by_check_and_the_log(faults):
    tree = write_tree(faults.folder(), {"unified/cgroup.controllers": "",
                                        f"cpu/docker/{'e' * 64}/cgroup.procs": 7})
    flags = [*FaultsRig.FLAGS, "--path.cgroupfs", tree]
    words = "some containers or jobs in /docker have only cgroups of version 1"
    checks = json.loads(run(EXPORTER, "check", "--json", *flags).stdout)["checks"]
    assert [(one["name"], one["status"]) for one in checks if words in one["detail"]] == [
        ("cgroups", "warn")]
    faults.daemon(flags=flags).await_log(words)
