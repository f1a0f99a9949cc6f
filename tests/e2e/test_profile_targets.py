"""`profile` on targets that restart, lose their first thread, or have a name from a rule."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import EXPORTER, eventually, output, preloaded, process_status, run, write_tree
from harness.profile import FUNCTIONS, HEAVY, PROFILE, STEADY, await_sampling, table_rows
from harness.rig import FaultsRig


@pytest.fixture
def rig():
    with FaultsRig() as opened:
        yield opened


def start_profile(rig, *arguments, **options):
    process = rig.spawn(*PROFILE, "--period=1", "--duration=1h", *arguments,
                        stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
    await_sampling(process)
    return process


def finish(profile):
    """Returns the faults in heavy(), and the warnings."""
    profile.send_signal(signal.SIGINT)
    report, warnings = profile.communicate(timeout=30)
    assert profile.returncode == 0, warnings
    return sum(row.misses for row in table_rows(report) if row.name == HEAVY), warnings


def fault(rig, cgroup, rounds):
    assert rig.spawn(FUNCTIONS, "faults", rounds, 0, cgroup=cgroup).wait() == 0


def remove(rig, cgroup):
    eventually(lambda: os.rmdir(rig.mount + cgroup) or True)


def waits_in(process):
    return Path(f"/proc/{process.pid}/wchan").read_text()


def await_events_on(rig, profile, cgroup, events):
    """Waits until the profile has opened the cgroup, has that many events, and is idle again."""
    def is_sampled():
        folder = f"/proc/{profile.pid}/fd"
        return (any(os.path.samefile(f"{folder}/{fd}", rig.mount + cgroup)
                    for fd in os.listdir(folder))
                and count_events(profile) == events and "poll" in waits_in(profile))
    eventually(is_sampled, pause=0.01)


def count_events(profile):
    folder = f"/proc/{profile.pid}/fd"
    return sum("perf_event" in os.path.realpath(f"{folder}/{fd}") for fd in os.listdir(folder))


def test_a_service_is_followed_through_its_restarts(rig):
    cgroup = rig.cgroup("cart.service")
    profile = start_profile(rig, "--cgroup", cgroup)
    events = count_events(profile)
    fault(rig, cgroup, 1)
    for _ in range(2):
        remove(rig, cgroup)
        rig.cgroup("cart.service")
        await_events_on(rig, profile, cgroup, events)
        fault(rig, cgroup, 2)
        fault(rig, rig.cgroup("other.service"), 1)
    assert finish(profile)[0] == 300 + 600 + 600


def test_a_workload_is_followed_to_another_path(rig, tmp_path):
    rules = f"cgroups: {{rules: [{{match: '^{rig.subtree}/job-[0-9]+', name: llc-test-jobs}}]}}"
    write_tree(tmp_path, {"config": rules})
    first = rig.cgroup("job-1")
    profile = start_profile(rig, "--cgroup=llc-test-jobs", "--config.file", tmp_path / "config")
    events = count_events(profile)
    fault(rig, first, 1)
    remove(rig, first)
    second = rig.cgroup("job-2")
    await_events_on(rig, profile, second, events)
    fault(rig, second, 2)
    assert finish(profile)[0] == 900


def test_a_restart_is_followed_where_the_kernel_cannot_filter_by_cgroup(rig):
    cgroup = rig.cgroup("cart.service")
    profile = start_profile(rig, "--cgroup", cgroup,
                            env={**preloaded(""), "LLC_CANNOT_FILTER": "1"})
    remove(rig, cgroup)
    profile.send_signal(signal.SIGSTOP)
    fault(rig, rig.cgroup("other.service"), 1)
    target = rig.spawn(FUNCTIONS, "faults", 1, 10**9, cgroup=rig.cgroup("cart.service"))
    eventually(lambda: "nanosleep" in waits_in(target))
    profile.send_signal(signal.SIGCONT)
    assert finish(profile)[0] == 300


def test_what_a_restart_hid_is_reported(rig):
    cgroup = rig.cgroup("cart.service")
    profile = start_profile(rig, "--cgroup", cgroup)
    events = count_events(profile)
    fault(rig, cgroup, 1)
    profile.send_signal(signal.SIGSTOP)
    eventually(lambda: process_status(profile.pid)["State"].startswith("T"))
    remove(rig, cgroup)
    fault(rig, rig.cgroup("cart.service"), 500)
    profile.send_signal(signal.SIGCONT)
    await_events_on(rig, profile, cgroup, events)
    remove(rig, cgroup)
    faults, warnings = finish(profile)
    assert faults == 300
    assert "s of CPU time are missing" in warnings and "cgroup was removed after" in warnings


def test_a_process_whose_first_thread_has_ended(rig):
    program = shutil.copy(FUNCTIONS, rig.folder())
    target = rig.spawn(program, "thread", *STEADY)
    eventually(lambda: process_status(target.pid)["State"].startswith("Z"))
    os.unlink(program)
    report = output(*PROFILE, "--period=7", "--duration=300ms", "--pid", target.pid)
    assert table_rows(report)[0].name == HEAVY
    profile = start_profile(rig, "--pid", target.pid)
    target.kill()
    assert profile.wait(30) == 0


@pytest.mark.parametrize("seconds", [-5, 10**8])
def test_a_time_namespace(seconds):
    shifted = ["unshare", "--time", "--fork", f"--monotonic={seconds}", f"--boottime={seconds}"]
    profile, work = [*PROFILE, "--period=1", "--"], [FUNCTIONS, "faults", 2, 0]
    for command in ([*shifted, *profile, *work], [*profile, *shifted, *work]):
        top = table_rows(output(*command))[0]
        assert (top.name, top.misses) == (HEAVY, 600)


def test_profile_and_stat_read_the_installed_services_file(rig):
    config = (f"cgroups: {{rules: [{{match: '^{rig.subtree}/job-.', name: llc-test-jobs}}]}}\n"
              "events: {references: page-faults, misses: minor-faults}\n"
              "mode: count\nlog: {level: error}")
    prefix = write_tree(rig.folder(), {"etc/llc-exporter/config.yaml": config, "bin/x": ""})
    program = shutil.copy(EXPORTER, prefix / "bin")
    rig.spawn(FUNCTIONS, "faults", *STEADY, cgroup=rig.cgroup("job-1"))
    profile = [program, "profile", "--cgroup=llc-test-jobs", "--duration=300ms"]
    assert table_rows(output(*profile))[0].name == HEAVY
    assert "no workload has that name" in run(*profile, "--config.file=/dev/null").stderr
    done = run(program, "stat", "--cgroup=llc-test-jobs", "--json", "-c", 10, 0.3)
    assert "llc-functions" in done.stdout and '"mode":"sample"' in done.stdout
    assert "stand-in" in done.stderr


def test_a_process_outside_the_pid_namespace_is_not_called_idle(rig):
    rig.spawn(FUNCTIONS, "faults", *STEADY)
    report = output("unshare", "-pf", "--mount-proc", *PROFILE, "--period=7", "--duration=500ms",
                    "--format=folded")
    assert "[idle or outside];" in report and "[idle];" not in report
