"""Servers on loopback: Debian's Prometheus and Alertmanager, and a test's own."""

import http.server
import json
import socket
import threading
import urllib.parse

from . import eventually
from .daemon import get


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def serve(rig, handler):
    """Runs a handler of http.server until the test ends, and returns its port."""
    server = rig.enter_context(http.server.HTTPServer(("127.0.0.1", 0), handler))
    threading.Thread(target=server.serve_forever).start()
    rig.callback(server.shutdown)
    return server.server_port


def _start(rig, program, config, *flags):
    folder = rig.folder()
    (folder / "config.yml").write_text(json.dumps(config))
    port = free_port()
    with (folder / "log").open("w") as log:
        process = rig.spawn(program, f"--config.file={folder}/config.yml", *flags,
                            f"--web.listen-address=127.0.0.1:{port}", stderr=log, cwd=folder)

    def ready():
        assert process.poll() is None, (folder / "log").read_text()
        return get(port, "/-/ready")[0] == 200
    eventually(ready, 120)  # In an emulated guest, Prometheus can take half a minute to start.
    return port


def job(port, **settings):
    return {"job_name": "llc-exporter", "static_configs": [{"targets": [f"127.0.0.1:{port}"]}],
            **settings}


class Prometheus:
    def __init__(self, rig, jobs, **config):
        config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
        self.port = _start(rig, "prometheus", {**config, "scrape_configs": jobs},
                           "--storage.tsdb.path=data", "--rules.alert.resend-delay=1s")

    def api(self, path, **parameters):
        status, body = get(self.port, f"/api/v1/{path}?{urllib.parse.urlencode(parameters)}")
        assert status == 200, f"{parameters}: {body}"
        return json.loads(body)["data"]

    def query(self, expression):
        """The labels and the value of each series."""
        return [(series["metric"], float(series["value"][1]))
                for series in self.api("query", query=expression)["result"]]

    def values(self, expression):
        return [value for _, value in self.query(expression)]


def alertmanager(rig, config):
    return _start(rig, "prometheus-alertmanager", config, "--storage.path=data",
                  "--cluster.listen-address=")
