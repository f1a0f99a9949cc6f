"""The listener: addresses, compression, TLS and passwords."""

import contextlib
import gzip
import http.client
import itertools
import os
import re
import select
import socket
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import (EXPORTER, ROOT, STAND_IN, eventually, keep_calling, output, process_status,
                     run)
from harness.servers import Prometheus, free_port
from harness.tls import HASH, PASSWORD, USER, basic

RELOADED = "llc_exporter_config_last_reload_successful"
EXPIRY = "llc_exporter_tls_certificate_expiry_timestamp_seconds"


def is_healthy(host, port):
    connection = http.client.HTTPConnection(host, port, timeout=20)
    connection.request("GET", "/-/healthy", headers={"Connection": "close"})
    return connection.getresponse().read() == b"healthy\n"


def test_every_address_is_served(rig):
    daemon = rig.daemon(flags=[*STAND_IN, "--web.listen-address=[::1]:0",
                               "--web.listen-address", "127.0.0.2:0"])
    addresses = re.findall(r"listening on http://\[?([^]\n]+)]?:(\d+)", daemon.log())
    assert [host for host, _ in addresses] == ["::1", "127.0.0.2", "127.0.0.1"]
    assert all(is_healthy(host, int(port)) for host, port in addresses)


@pytest.mark.parametrize("host", ["", "[::]"])
def test_a_port_alone_serves_both_families(rig, host):
    """The network namespace has only its own loopback."""
    daemon = rig.daemon(flags=[*STAND_IN, f"--web.listen-address={host}:10047"], ready=False,
                        before=["unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "-"])
    for address in ("127.0.0.1", "[::1]"):
        eventually(lambda: "level stand-in" in run("nsenter", "-t", daemon.pid, "-n", EXPORTER,
                                                   "top", "--url", address).stdout)


def test_one_connection_gets_gzip_and_then_plain_text(rig):
    connection = http.client.HTTPConnection("127.0.0.1", rig.daemon().port, timeout=20)
    rig.callback(connection.close)
    connection.request("GET", "/metrics", headers={"Accept-Encoding": "gzip"})
    first_socket, response = connection.sock, connection.getresponse()
    assert response.headers["Content-Encoding"] == "gzip"
    assert b"\nllc_cpus_attached " in gzip.decompress(response.read())
    connection.request("GET", "/metrics")
    assert connection.sock is first_socket
    assert b"\nllc_cpus_attached " in connection.getresponse().read()


def test_prometheus_scrapes_us_and_the_node_exporter_with_one_file_across_a_renewal(rig, pki):
    pki.configure(users=True, mutual=True, min_version="TLS13",
                  more={"http_server_config": {"headers": {"X-Frame-Options": "deny"}}})
    daemon = rig.daemon(flags=[*STAND_IN, "--web.listen-address=[::1]:0"], pki=pki)
    ipv6 = daemon.await_log(r"https://(\[::1]:\d+)")[1]
    ipv4, node = f"127.0.0.1:{daemon.port}", f"127.0.0.1:{free_port()}"
    rig.spawn("prometheus-node-exporter", f"--web.listen-address={node}",
              f"--web.config.file={pki.web_config}", "--collector.disable-defaults",
              stderr=subprocess.DEVNULL)

    def job(name, client="client", password=PASSWORD):
        own = {"cert_file": f"{pki.folder}/{client}.crt", "key_file": f"{pki.folder}/{client}.key"}
        return {"job_name": name, "scheme": "https",
                "basic_auth": {"username": USER, "password": password},
                "tls_config": {"ca_file": f"{pki.folder}/ca.crt", **(own if client else {})},
                "static_configs": [{"targets": [ipv4, ipv6, node]}]}
    prometheus = Prometheus(rig, [job("right"), job("none", None), job("stranger", "stranger"),
                                  job("guess", password="guess")])

    def only_the_right_job_is_up():
        assert prometheus.values('up{job="right"}') == [1] * 3
        return prometheus.values('max_over_time(up{job!="right"}[1h])') == [0] * 9
    eventually(only_the_right_job_is_up)
    assert len(prometheus.values("llc_cpus_attached")) == 2

    assert process_status(daemon.pid)["Uid"].split()[0] == "65534"
    assert int(process_status(daemon.pid)["CapPrm"], 16) == 0
    renewed = pki.issue("server")
    eventually(lambda: pki.served_certificate(daemon.port) == renewed)
    later = Prometheus(rig, [job("right")])  # It has no connection from before the renewal.
    eventually(lambda: later.values("up") == [1] * 3)
    eventually(only_the_right_job_is_up)


def test_half_a_renewal_or_a_file_without_tls_changes_nothing(rig, pki):
    pki.configure(mutual=True)
    daemon = rig.daemon(pki=pki)
    first = pki.served_certificate(daemon.port)
    renewed = pki.issue("next")
    (pki.folder / "next.crt").replace(pki.folder / "server.crt")
    daemon.await_log("old web configuration stays in force: .*does not match")
    assert pki.served_certificate(daemon.port) == first
    assert daemon.settled().value(RELOADED) == 0
    (pki.folder / "next.key").replace(pki.folder / "server.key")
    eventually(lambda: daemon.page().value(RELOADED) == 1)
    assert pki.served_certificate(daemon.port) == renewed

    pki.configure()
    daemon.await_log("now checks less of the clients' certificates")
    assert pki.get(daemon.port)[0] is None
    assert daemon.settled().value("llc_exporter_config_restart_pending") == 1
    pki.configure(mutual=True, more={"rate_limit": {"interval": "1s"}})
    daemon.await_log("stays in force: rate_limit has no burst")
    assert daemon.settled().value("llc_exporter_config_restart_pending") == 0
    pki.web_config.write_text("")
    daemon.await_log("now turns TLS off")
    with pytest.raises((OSError, http.client.HTTPException)):
        is_healthy("127.0.0.1", daemon.port)


@pytest.mark.parametrize("name, dates, words", [
    ("server", ("20200101000000Z", "20210101000000Z"), "expired on 2021-01-01 00:00:00 UTC"),
    ("server", ("20900101000000Z", "20910101000000Z"), "is not valid before 2090-01-01"),
    ("ca", ("20200101000000Z", "20210101000000Z"), "expired on 2021-01-01")])
def test_a_certificate_that_is_out_of_date_never_replaces_a_good_one(rig, pki, name, dates, words):
    pki.redate("server", "20200101000000Z", "20800101000000Z")
    (pki.folder / "clients.crt").write_text((pki.folder / "ca.crt").read_text())
    pki.configure(mutual=True, client_ca_file="clients.crt")
    daemon, context = rig.daemon(pki=pki), pki.context("client")
    assert daemon.page().value(EXPIRY) == 3471292800
    good_ca = (pki.folder / "ca.crt").read_text()
    pki.redate(name, *dates)
    (pki.folder / "ca.crt").replace(pki.folder / "clients.crt")
    (pki.folder / "ca.crt").write_text(good_ca)
    daemon.await_log(f"old web configuration stays in force: the certificate in .* {words}")
    assert pki.get(daemon.port, context=context) == (200, "healthy\n")
    assert (daemon.settled().value(RELOADED), daemon.page().value(EXPIRY)) == (0, 3471292800)
    flags = ["--web.config.file", pki.web_config]
    done = run(EXPORTER, "--config.check", *flags)
    assert done.returncode == 2 and words in done.stderr
    daemon.stop()
    # As the node exporter does, it starts with what there is.
    rig.daemon(pki=pki, ready=False).await_log(f"warning: the certificate in .* {words}")


def test_an_expired_ca_is_no_fault_where_clients_need_no_certificate(pki):
    pki.configure(mutual=True, client_auth_type="VerifyClientCertIfGiven")
    pki.redate("ca", "20200101000000Z", "20210101000000Z")
    assert run(EXPORTER, "--config.check", "--web.config.file", pki.web_config).returncode == 0


def test_a_refused_handshake_is_logged_with_its_reason_at_a_bounded_rate(rig, pki):
    pki.configure(mutual=True, client_allowed_sans=["prometheus"])
    daemon = rig.daemon(pki=pki)
    for _ in range(20):
        socket.create_connection(("127.0.0.1", daemon.port)).close()
    for client, reason in [(None, "peer did not return a certificate"),
                           ("stranger", "its certificate was refused: self-signed"),
                           ("server", "its certificate has none of client_allowed_sans")]:
        assert pki.get(daemon.port, client=client)[0] is None
        daemon.await_log(f"warning: the TLS handshake with 127.0.0.1 failed: {reason}")
    assert daemon.log().count("handshake") == 3
    for _ in range(50):
        pki.get(daemon.port)
    assert daemon.log().count("handshake") == 10


def test_200_clients_that_come_at_once_wait_their_turn(rig, pki):
    pki.configure(mutual=True)
    port, context = rig.daemon(pki=pki).port, pki.context("client")
    together = threading.Barrier(200)

    def scrape(_):
        together.wait()
        return pki.get(port, "/metrics", context=context)[0]
    with ThreadPoolExecutor(200) as pool:
        assert list(pool.map(scrape, range(200))) == [200] * 200


def test_a_client_that_only_updates_its_key_gives_way_like_an_idle_one(rig, pki):
    pki.configure()
    port = rig.daemon(pki=pki, ready=False).port
    busy = rig.spawn("openssl", "s_client", "-connect", f"127.0.0.1:{port}", bufsize=0,
                     stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)

    def update_key():
        with contextlib.suppress(BrokenPipeError):
            os.write(busy.stdin.fileno(), b"k\n")
    keep_calling(rig, update_key, 0.05)
    next(line for line in busy.stderr if "KEYUPDATE" in line)
    time.sleep(0.2)
    # These take the other threads. The oldest client gives way, and no other needs to.
    later = [rig.enter_context(socket.create_connection(("127.0.0.1", port))) for _ in range(63)]
    busy.wait(20)
    assert select.select(later, [], [], 0)[0] == []


def test_an_unknown_user_is_checked_against_the_cheapest_hash(rig, pki):
    pki.configure(more={"basic_auth_users": {"Aaa": HASH.replace("$10$", "$31$"), USER: HASH}})
    port = rig.daemon(pki=pki, ready=False).port
    assert pki.get(port, headers=basic(user="nobody"))[0] == 401
    assert pki.get(port, headers=basic())[0] == 200


def test_each_fault_has_an_error_of_its_own(rig, pki):
    (pki.folder / "cut.crt").write_text((pki.folder / "ca.crt").read_text()[:300])
    for settings, message in [
            ({"key_file": "gone.key"}, "cannot read key_file .*/gone.key: No such file"),
            ({"key_file": "client.key"}, "client.key does not match the certificate in .*server"),
            ({"key_file": "server.crt"}, "server.crt has no private key"),
            ({"cert_file": "server.key"}, "server.key has no certificate"),
            ({"mutual": True, "client_ca_file": "cut.crt"}, "cut.crt has a damaged certificate"),
            ({"cipher_suites": ["AES128-SHA"]}, 'cipher_suites: this OpenSSL has no "AES128-SHA"'),
            ({"ocsp": True}, 'web.yml:5: tls_server_config: unknown key "ocsp"')]:
        flags = ["--web.listen-address=127.0.0.1:0", "--web.config.file", pki.configure(**settings)]
        for check, status in ([], 1), (["--config.check"], 2):
            done = run(EXPORTER, *flags, *check)
            assert done.returncode == status and re.search(message, done.stderr), done.stderr
            assert "listening" not in done.stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        done = run(EXPORTER, "--web.listen-address=[::1]:0", f"--web.listen-address={address}",
                   "--web.config.file", pki.configure())
    assert f"cannot listen on {address}: Address already in use" in done.stderr


@pytest.mark.parametrize("settings, admitted", [
    ({"client_auth_type": "RequestClientCert"}, {None, "stranger", "client", "server"}),
    ({"client_auth_type": "RequireAnyClientCert"}, {"stranger", "client", "server"}),
    ({"client_auth_type": "VerifyClientCertIfGiven"}, {None, "client", "server"}),
    ({}, {"client", "server"}),
    ({"client_allowed_sans": ["prometheus"]}, {"client"}),
    ({"client_allowed_sans": ["::1"]}, {"server"})])
def test_which_client_certificates_are_admitted(rig, pki, settings, admitted):
    pki.configure(mutual=True, **settings)
    port = rig.daemon(pki=pki, ready=False).port
    assert {client for client in (None, "stranger", "client", "server")
            if pki.get(port, client=client)[0]} == admitted


def test_versions_ciphers_curves_and_headers_are_as_configured(rig, pki):
    def negotiated(port, version):
        context = pki.context()
        context.minimum_version = context.maximum_version = version
        connection = pki.connect(port, context=context)
        rig.callback(connection.close)
        connection.request("GET", "/-/ready")
        return connection.sock.cipher()[0], connection.getresponse().headers

    pki.configure(max_version="TLS12", cipher_suites=["TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"],
                  more={"http_server_config": {"headers": {"Content-Security-Policy": "x"}}})
    daemon = rig.daemon(pki=pki)
    cipher, headers = negotiated(daemon.port, ssl.TLSVersion.TLSv1_2)
    assert cipher == "ECDHE-ECDSA-AES128-GCM-SHA256"
    assert headers.get_all("Content-Security-Policy") == ["x"]
    with pytest.raises(ssl.SSLError):
        negotiated(daemon.port, ssl.TLSVersion.TLSv1_3)

    pki.configure(min_version="TLS13", curve_preferences=["CurveP384"])
    daemon.await_log("applied the changed web configuration")
    with pytest.raises(ssl.SSLError):
        negotiated(daemon.port, ssl.TLSVersion.TLSv1_2)
    assert re.search("Temp Key: ECDH, secp384r1",
                     run("openssl", "s_client", "-connect", f"127.0.0.1:{daemon.port}",
                         input="").stdout)


@pytest.mark.parametrize("addresses", [1, 20])
def test_failed_logins_starve_neither_a_first_login_nor_later_scrapes(rig, pki, addresses):
    pki.configure(users=True)
    port = rig.daemon(pki=pki, ready=False).port
    guesses, statuses = itertools.count(), set()
    context = pki.context()

    def guess():
        if (number := next(guesses)) < 5000:
            statuses.add(pki.get(port, headers=basic(password=number), context=context,
                                 source_address=(f"127.0.1.{1 + number % addresses}", 0))[0])
    keep_calling(rig, guess, 0.1, threads=50)
    eventually(lambda: {401, 429} <= statuses)
    assert [pki.get(port, "/metrics", basic())[0] for _ in range(5)] == [200] * 5
    assert 200 not in statuses


def test_top_logs_in_over_tls(rig, pki):
    pki.configure(users=True, mutual=True)
    daemon = rig.daemon(pki=pki)
    (pki.folder / "password").write_text(f"\ufeff\r\n{PASSWORD}\r\n")
    url, ca = ["--url", daemon.url], ["--tls.ca-file=ca.crt"]
    own = ["--tls.cert-file=client.crt", "--tls.key-file=client.key"]
    login = [f"--user={USER}", "--password-file=password"]
    for trust in ca, ["--tls.insecure-skip-verify"], [*ca, "--tls.server-name=llc-exporter"]:
        assert "whole host" in output(EXPORTER, "top", *url, *trust, *own, *login, cwd=pki.folder)
    for flags, message in [([*url, *own, *login], "not trusted.*--tls.ca-file"),
                           ([*url, *ca, *own, *login, "--tls.server-name=x"], "hostname mismatch"),
                           ([*url, *ca, *login], "client certificate"),
                           ([*url, *ca, *own], "401.*--user"),
                           ([f"--url=127.0.0.1:{daemon.port}"], "use https://")]:
        done = run(EXPORTER, "top", *flags, cwd=pki.folder)
        assert done.returncode == 1 and re.search(message, done.stderr), done.stderr


@pytest.mark.parametrize("tasks", [1, 2, 10, 68])
def test_with_too_few_tasks_it_names_the_limit(tasks):
    """The user has no other process. With 68 tasks, only the last of the threads is missing."""
    done = run("setpriv", "--reuid=64047", "--regid=64047", "--clear-groups", "prlimit",
               f"--nproc={tasks}", "/proc/self/fd/0", "--web.listen-address=127.0.0.1:0",
               stdin=EXPORTER.open())
    assert done.returncode == 1 and f"RLIMIT_NPROC, which is {tasks}" in done.stderr
    assert "listening" not in done.stderr


def test_the_example_nginx_front_passes_a_client_with_a_certificate(rig, pki):
    daemon, port = rig.daemon(), free_port()
    site = (ROOT / "deploy/nginx/llc-exporter.conf").read_text()
    site = site.replace("/etc/llc-exporter/tls", str(pki.folder))
    site = site.replace("listen 10048", f"listen 127.0.0.1:{port}")
    site = site.replace("[::]:10048", f"[::1]:{port}").replace(":10047", f":{daemon.port}")
    (pki.folder / "nginx.conf").write_text(
        f"daemon off; pid {pki.folder}/pid; events {{}} http {{ access_log off; {site} }}")
    rig.spawn("nginx", "-e", "stderr", "-c", pki.folder / "nginx.conf")
    eventually(lambda: "llc_cpus_attached" in pki.get(port, "/metrics", client="client")[1])
    assert pki.get(port, "/metrics")[0] == 400
