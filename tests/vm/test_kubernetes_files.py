"""The Helm chart and the kustomize files, without a cluster."""

import json
import os

import builds
import pytest
import yaml
from harness import ROOT, output, run

pytestmark = pytest.mark.xdist_group("b")

CHART = ROOT / "deploy/helm/llc-exporter"
EVERYTHING = {"tls": {"secretName": "tls", "requireClientCertificate": True},
              "podMonitor": {"enabled": True, "tlsConfig": {"serverName": "llc"}},
              "rules": {"enabled": True, "grafanaUrl": "https://grafana.example.org"},
              "dashboards": {"enabled": True}, "networkPolicy": {"enabled": True}}


@pytest.fixture(autouse=True)
def tools(monkeypatch):
    monkeypatch.setenv("PATH", f"{builds.kubernetes_tools()}:{os.environ['PATH']}")


def test_the_chart_has_the_shipped_rules_and_dashboards():
    output("helm", "lint", "--strict", CHART)
    text = output("helm", "template", "llc", CHART, "--values=-", input=json.dumps(EVERYTHING))
    built = {(item["kind"], item["metadata"]["name"].removeprefix("llc-llc-exporter")): item
             for item in yaml.safe_load_all(text)}
    rules = yaml.safe_load((ROOT / "deploy/prometheus/llc-exporter.rules.yml").read_text())
    rules["groups"][0]["rules"][0]["labels"]["grafana"] = "https://grafana.example.org"
    assert built["PrometheusRule", ""]["spec"] == rules
    for file in (ROOT / "dashboards/json").iterdir():
        dashboard, = built["ConfigMap", f"-{file.stem}"]["data"].values()
        assert json.loads(dashboard) == json.loads(file.read_text())
    assert "RequireAndVerifyClientCert" in built["ConfigMap", ""]["data"]["web.yml"]
    assert built["PodMonitor", ""]["spec"]["podMetricsEndpoints"][0]["scheme"] == "https"
    labels = built["DaemonSet", ""]["spec"]["template"]["metadata"]["labels"]
    assert built["PodMonitor", ""]["spec"]["selector"]["matchLabels"] == labels
    assert built["NetworkPolicy", ""]["spec"]["podSelector"]["matchLabels"] == labels


def test_the_chart_refuses_client_certificates_without_tls():
    done = run("helm", "template", CHART, "--set=tls.requireClientCertificate=true")
    assert done.returncode != 0 and "needs tls.secretName" in done.stderr


def test_the_kustomize_files_are_made_from_the_chart(tmp_path):
    output(ROOT / "deploy/kubernetes/render", tmp_path)
    for name in ("base/daemonset.yaml", "monitoring/podmonitor.yaml"):
        assert (tmp_path / name).read_text() == (ROOT / "deploy/kubernetes" / name).read_text()


def test_kustomize_builds_the_manifests():
    text = output("kubectl", "kustomize", ROOT / "deploy/kubernetes")
    built = {item["kind"]: item for item in yaml.safe_load_all(text)}
    assert set(built) == {"Namespace", "ConfigMap", "DaemonSet", "PodMonitor", "PrometheusRule"}
    template = built["DaemonSet"]["spec"]["template"]
    container = template["spec"]["containers"][0]
    assert template["metadata"]["labels"] == {"app.kubernetes.io/name": "llc-exporter"}
    assert built["PodMonitor"]["spec"]["selector"]["matchLabels"] == template["metadata"]["labels"]
    assert "privileged" not in container["securityContext"] and "/-/ready" not in text
    assert container["image"].endswith(builds.version())
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == builds.version()
