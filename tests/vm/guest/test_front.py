"""TLS and IPv6: the shipped nginx front, unchanged, and the daemon's own listener."""

import platform
import socket
import subprocess
from pathlib import Path

from harness import EXPORTER, ROOT, eventually, output
from harness.servers import Prometheus

TLS = Path("/etc/llc-exporter/tls")


def make_certificate(name, *flags):
    output("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
           "-nodes", "-subj", f"/CN={name}", "-keyout", TLS / f"{name}.key",
           "-out", TLS / f"{name}.crt", *flags)


def test_prometheus_needs_a_client_certificate(rig):
    TLS.mkdir(parents=True)
    signed = ["-CA", TLS / "ca.crt", "-CAkey", TLS / "ca.key"]
    make_certificate("ca")
    make_certificate("server", *signed, "-addext", "subjectAltName=IP:127.0.0.1,IP:::1")
    make_certificate("client", *signed)
    make_certificate("stranger")
    rig.daemon(port=10047)
    Path("/etc/nginx/conf.d/llc.conf").symlink_to(ROOT / "deploy/nginx/llc-exporter.conf")
    rig.spawn("nginx", "-g", "daemon off;")

    def job(name, address, client=None):
        own = {"cert_file": f"{TLS}/{client}.crt", "key_file": f"{TLS}/{client}.key"}
        return {"job_name": name, "scheme": "https", "scrape_interval": "3s",
                "tls_config": {"ca_file": f"{TLS}/ca.crt", **(own if client else {})},
                "static_configs": [{"targets": [f"{address}:10048"]}]}
    prometheus = Prometheus(rig, [
        job("ipv4", "127.0.0.1", "client"), job("ipv6", "[::1]", "client"),
        job("none", "127.0.0.1"), job("stranger", "127.0.0.1", "stranger")])

    def settled():
        """Under emulation a scrape may time out, which is neither an answer nor a refusal."""
        assert {labels["job"]: up for labels, up in prometheus.query("up")} == {
            "ipv4": 1, "ipv6": 1, "none": 0, "stranger": 0}
        assert prometheus.values("llc_cpus_attached") == [2, 2]
        refusals = [target["lastError"] for target in prometheus.api("targets")["activeTargets"]]
        assert sum("400 Bad Request" in error for error in refusals) == 2, refusals
        return True
    eventually(settled, 90, pause=1)


def test_ipv6_is_served_where_civetweb_can_and_else_refused_by_name(rig):
    process = rig.spawn(EXPORTER, "--web.listen-address=[::1]:10050", stderr=subprocess.PIPE)
    line = process.stderr.readline()
    if platform.freedesktop_os_release()["VERSION_ID"] == "12":
        assert "cannot listen on [::1]:10050" in line and "without IPv6" in line
        assert process.wait(30) == 1
    else:
        with socket.create_connection(("::1", 10050)) as client:
            client.sendall(b"GET /-/healthy HTTP/1.0\r\n\r\n")
            assert b" 200 " in client.recv(100)
