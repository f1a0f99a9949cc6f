"""Clients that are slow, many or wrong."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.daemon import EXACT


def connect(daemon, seconds):
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    client.settimeout(seconds)
    client.connect(("127.0.0.1", daemon.port))
    return client


def exchange(daemon, request, seconds):
    with socket.create_connection(("127.0.0.1", daemon.port), seconds) as client:
        client.sendall(request)
        return client.recv(100)


@pytest.fixture
def daemon(rig):
    """Its page, of over 4 MiB, fits no socket's buffer."""
    daemon = rig.daemon(EXACT["count"] + "limits: {processes: 3000}", interval="1s")
    rig.load("-f", 3000, 2, 1, cgroup=rig.cgroup("x" * 40)).finish()
    assert len(daemon.settled().text) > 4 << 20
    return daemon


def test_scrapes_answer_within_a_second_beside_idle_and_stuck_clients(rig, daemon):
    idle = [rig.enter_context(connect(daemon, 20)) for _ in range(32)]
    for _ in range(16):
        rig.enter_context(connect(daemon, 20)).sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
    for _ in range(10):
        assert exchange(daemon, b"GET /metrics HTTP/1.0\r\n\r\n", 1).startswith(b"HTTP/1.0 200")
    while idle[0].recv(1000):  # until it is dropped
        pass
    daemon.process.terminate()
    assert daemon.process.wait(1) == 0


def test_50_scrapers_at_once_get_whole_pages(daemon):
    with ThreadPoolExecutor(50) as pool:
        answers = pool.map(daemon.get, ["/metrics"] * 150)
        assert {(status, text.count("\nllc_process_misses_total"))
                for status, text in answers} == {(200, 3001)}


def test_bad_requests_get_a_4xx(rig):
    daemon = rig.daemon()
    for request in (b"GET /" + b"a" * 9000 + b" HTTP/1.1", b"GET / HTTP/1.1\r\nX: " + b"a" * 9000,
                    b"\x00\xff\x01", b"GET", b"GET metrics HTTP/1.1", b"GET /\x1b HTTP/1.1",
                    b"BREW / HTTP/1.1", b"PUT /x HTTP/1.1",
                    b"GET / HTTP/1.1\r\nContent-Length: -5", b"GET /../../etc/passwd HTTP/1.1",
                    b"GET /%2e%2e/%2e%2e/etc/passwd HTTP/1.1", b"GET /x/../metrics HTTP/1.1",
                    b"GET //etc/passwd HTTP/1.1", b"GET /metrics%00 HTTP/1.1",
                    b"OPTIONS * HTTP/1.1", b"GET http://127.0.0.1:1/metrics HTTP/1.1",
                    b"CONNECT 127.0.0.1:1 HTTP/1.1",
                    b"GET / HTTP/1.1\r\nTransfer-Encoding: x"):
        answer = exchange(daemon, request + b"\r\n\r\n", 10)
        assert re.match(rb"HTTP/1\.[01] 4\d\d ", answer), request[:40]
    assert exchange(daemon, b"GET / HTTP/9.9\r\n\r\n", 10).split()[1] == b"505"
    whole_url = f"GET {daemon.url}/metrics HTTP/1.1\r\n\r\n".encode()
    assert exchange(daemon, whole_url, 10).startswith(b"HTTP/1.1 200")
    assert daemon.get("/-/ready")[0] == 200
