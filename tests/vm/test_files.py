"""The package and the manifests, as files."""

import re
import shutil

import builds
import pytest
import yaml
from harness import ROOT, output
from harness.roots import CACHE, HOST_SUITE

pytestmark = pytest.mark.xdist_group("a")


def files_in(folder):
    return {str(path.relative_to(folder)).removeprefix("usr/").removesuffix(".gz")
            for path in folder.rglob("*") if path.is_file()}


def test_lintian_finds_no_error():
    output("lintian", "--allow-root", "--fail-on=error", builds.package(HOST_SUITE))


def test_cmake_installs_the_packages_files_and_keeps_an_edited_configuration(tmp_path):
    output("dpkg-deb", "-x", builds.package(HOST_SUITE), tmp_path / "deb")
    prefix = tmp_path / "prefix"
    output("./dev", "build", cwd=ROOT, timeout=1200)
    install = ["cmake", "--install", ROOT / "build", "--prefix", prefix]
    output(*install)
    assert files_in(tmp_path / "deb") - files_in(prefix) == {
        "share/doc/llc-exporter/changelog", "share/doc/llc-exporter/copyright"}
    assert files_in(prefix) < files_in(tmp_path / "deb")
    unit = (prefix / "lib/systemd/system/llc-exporter.service").read_text()
    config = prefix / "etc/llc-exporter/config.yaml"
    assert f"ExecStart={prefix}/bin/llc-exporter --config.file={config}\n" in unit
    config.write_text("mode: count\n")
    output(*install)
    assert config.read_text() == "mode: count\n"


def test_the_man_page_and_the_completion_know_every_flag(tmp_path):
    output("dpkg-deb", "-x", builds.package(HOST_SUITE), tmp_path)
    program = tmp_path / "usr/bin/llc-exporter"
    manual = (ROOT / "packaging/llc-exporter.1").read_text().replace("\\-", "-")
    for command in ("", "check", "stat", "top", "run", "profile", "record"):
        flags = set(re.findall(r"--[a-z][\w.-]*", output(program, *command.split(), "--help")))
        assert [flag for flag in flags if flag not in manual] == []
        script = (f". {ROOT}/packaging/llc-exporter.bash; COMP_WORDS=(x {command} --); "
                  f"COMP_CWORD={2 if command else 1}; _llc_exporter {program}; "
                  "echo ${COMPREPLY[@]}")
        assert set(output("bash", "-c", script).split()) == flags


def test_kustomize_builds_the_manifests():
    kustomize = shutil.which("kustomize") or CACHE / "kustomize/bin/kustomize"
    if not shutil.which(kustomize):
        assert shutil.which("micromamba"), "this needs kustomize, or micromamba to fetch it"
        output("micromamba", "create", "-qy", "-p", CACHE / "kustomize", "-c", "conda-forge",
               "kustomize", timeout=600)
    text = output(kustomize, "build", ROOT / "deploy/kubernetes")
    built = {item["kind"]: item for item in yaml.safe_load_all(text)}
    assert set(built) == {"Namespace", "ConfigMap", "DaemonSet", "PodMonitor", "PrometheusRule"}
    template = built["DaemonSet"]["spec"]["template"]
    container = template["spec"]["containers"][0]
    assert built["PodMonitor"]["spec"]["selector"]["matchLabels"] == template["metadata"]["labels"]
    assert "privileged" not in container["securityContext"] and "/-/ready" not in text
    assert container["image"].endswith(output("dpkg-deb", "-f", builds.package(HOST_SUITE),
                                              "Version").strip())
