"""Whatever a release's manual showed is still offered. It may grow, but never shrink."""

import contextlib
import json
import re

import pytest
from harness import EXPORTER, eventually, interface, output
from harness.interface import FIXTURES
from harness.page import Page
from harness.tls import basic


def releases(pattern):
    files = sorted(FIXTURES.glob(pattern))
    assert files
    return files


@pytest.mark.parametrize("mode", interface.MODES)
def test_the_metrics_page_has_every_released_series(rig, mode):
    page = interface.metrics_page(rig, mode)
    for golden in releases(f"metrics-*-{mode}.txt"):
        text = golden.read_text()
        if mode == "sample":
            # A fixed period no longer applies to instructions and cycles, so their series must be
            # there, but a period of 1 does not make their values exact.
            text = re.sub(r'^(llc_(\w+_(instructions|cycles)_total|event_samples_total'
                          r'\{event="(instructions|cycles)").*) \S+$', r"\1 NaN", text, flags=re.M)
        assert interface.differences(Page(text), page) == []


@pytest.mark.parametrize("part", interface.PARTS)
def test_every_released_name_remains(rig, part):
    current = interface.PARTS[part](rig)
    pinned = [json.loads(file.read_text()) for file in releases("interface-*.json")]
    assert pinned[-1][part]
    for released in (release[part] for release in pinned if part in release):
        assert [name for name in released if name not in current] == []
        details = {name: detail for name, detail in released.items() if detail is not None}
        assert {name: current[name] for name in details} == details


def test_released_configurations_still_load():
    for file in releases("config-*.yaml") + releases("package-*/etc/llc-exporter/config.yaml"):
        output(EXPORTER, "--config.check", "--config.file", file)


@pytest.mark.parametrize("config", releases("package-*/etc/llc-exporter/config.yaml"),
                         ids=lambda config: config.parents[2].name)
def test_the_daemon_measures_with_a_released_packages_configuration(rig, config):
    daemon = rig.daemon(config.read_text().replace("\ninterval: 1s\n", "\n"), interval="1s")
    cgroup = rig.cgroup("web.service")
    rig.steady("web", 400, 100, cgroup=cgroup)
    eventually(lambda: daemon.page().value("llc_cgroup_hit_ratio", cgroup=cgroup, window="5m"))


@pytest.mark.parametrize("file", releases("web-*.yml"), ids=lambda file: file.name)
def test_a_released_web_configuration_still_guards_the_daemon(rig, pki, file):
    pki.web_config.write_text(file.read_text())
    port = rig.daemon(pki=pki).port
    assert pki.get(port, client="client")[0] == 401
    assert pki.get(port, headers=basic())[0] is None
    with contextlib.closing(pki.connect(port, "client")) as connection:
        connection.request("GET", "/metrics", headers=basic())
        assert connection.sock.cipher()[:2] == ("ECDHE-ECDSA-AES256-GCM-SHA384", "TLSv1.2")
        response = connection.getresponse()
        assert (response.status, response.headers["X-Frame-Options"]) == (200, "deny")
