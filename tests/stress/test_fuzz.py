"""libFuzzer on the parsers; see fuzz.cpp."""

import pytest
from harness import ROOT, output

SEEDS = {
    "spec": ["cpu/event=0x2e,umask=0x41,edge/u", "mem:0x10:x", "r412e:k", "LLC-load-misses",
             "skx::LONGEST_LAT_CACHE:MISS"],
    "format": ["config:0-7,32-35", "config1:63"],
    "cpus": ["0-1,4-5\n", "7"],
    "cgroup": ["/system.slice/a\\x2db.service/x", f"/kubepods/pod{'a' * 32}/crio-{'b' * 64}",
               "/machine.slice/machine-qemu\\x2d1\\x2dv.scope", "/lxc.payload.a",
               "/a.slice/slurmstepd.scope/job_1/step_0", "/lxc/101/ns/getty@1.service"],
    "rule": ["^/a/([^/]+)\njob-${1}$$\n/a/b/c", "\\.service/.\n\n/a.service/b/c"],
    "pod": ["cart-7d9f8b6c5d-x2k4p", "backup-29012345-b7kq2", "db-0"],
    "container": ['{"Name": "/web"}', '[{"id": "a", "names": ["db"]}]'],
    "duration": ["1m30s", "1.5ms", "365d"],
    "config": [(ROOT / "tests/fixtures/config-0.1.yaml").read_text(), "a: &a [1]\nb: *a",
               "cgroups: {rules: [{match: (a), name: $1}], keep: [{namespace: a, unit: b}]}"],
    "web": ["tls_server_config: {cert_file: a, key: b, client_auth_type: RequireClientCert}",
            "http_server_config: {headers: {X-Frame-Options: deny}}\nrate_limit: {burst: 1}",
            "basic_auth_users: {a: $2y$10$" + "a" * 53 + "}"],
    "headers": ["Basic YTpi\ngzip;q=0.5, br", "basic YTo=\ngzip"],
}


@pytest.mark.parametrize("parser", SEEDS)
def test_no_input_breaks_it(tmp_path, sized, parser):
    for number, seed in enumerate(SEEDS[parser]):
        (tmp_path / str(number)).write_text(seed)
    output("env", f"LLC_PARSER={parser}", "setarch", "-R", ROOT / "build-fuzz/llc-fuzz", "-seed=1",
           "-max_len=600", "-timeout=10", sized("-max_total_time=60", "-runs=3000"),
           f"-artifact_prefix={tmp_path}/", tmp_path)
