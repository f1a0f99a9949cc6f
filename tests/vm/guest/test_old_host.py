"""Linux 5.10, booted without IPv6."""

from harness import EXPORTER, STAND_IN, run
from harness.daemon import AS_IN_A_POD, get

LITTLE_LOCKED_MEMORY = ["prlimit", "--memlock=65536:65536"]


def test_a_port_alone_serves_ipv4_and_an_ipv6_address_is_refused(rig):
    rig.daemon(flags=[*STAND_IN, "--web.listen-address=:10050"])
    assert get(10050, "/-/ready")[0] == 200
    done = run(EXPORTER, "--web.listen-address=[::1]:10051")
    assert done.returncode == 1 and "[::1]:10051: IPv6 is turned off" in done.stderr


def test_the_daemonsets_capabilities_lift_the_limit_on_locked_memory(rig):
    assert rig.daemon(before=[*LITTLE_LOCKED_MEMORY, *AS_IN_A_POD]).stop() == 0
    without = [word.replace(",+sys_resource", "") for word in AS_IN_A_POD]
    daemon = rig.daemon(before=[*LITTLE_LOCKED_MEMORY, *without], ready=False)
    daemon.await_log("cannot load the BPF programs.*locked memory.*CAP_SYS_RESOURCE")
