"""Whatever a release offered is still offered. The interface may grow, but never shrink."""

import json
import re

import pytest
from harness import EXPORTER, ROOT, eventually, interface, output
from harness.interface import FIXTURES
from harness.page import Page
from harness.servers import Prometheus, job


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
    for file in releases("interface-*.json"):
        released = json.loads(file.read_text())[part]
        assert released
        assert [name for name in released if name not in current] == []
        details = {name: detail for name, detail in released.items() if detail is not None}
        assert {name: current[name] for name in details} == details


def test_released_configurations_still_load():
    for file in releases("config-*.yaml") + releases("package-*/etc/llc-exporter/config.yaml"):
        output(EXPORTER, "--config.check", "--config.file", file)


def test_the_released_configuration_and_rules_work_with_this_daemon(rig):
    config = FIXTURES / "package-0.1/etc/llc-exporter/config.yaml"
    daemon = rig.daemon(config.read_text().replace("\ninterval: 1s\n", "\n"), interval="1s")
    cgroup = rig.cgroup("web.service")
    rig.steady("web", 400, 100, cgroup=cgroup)
    prometheus = Prometheus(rig, [job(daemon.port)],
                            rule_files=[str(ROOT / "tests/fixtures/rules-0.1.yml")])
    eventually(lambda: prometheus.values(f'cgroup:llc_hit_ratio:rate5m{{cgroup="{cgroup}"}}'), 90)
    rules = [rule for group in prometheus.api("rules")["groups"] for rule in group["rules"]]
    assert [rule["name"] for rule in rules if rule["health"] == "err"] == []
