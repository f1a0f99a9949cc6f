"""A monitoring agent, which reads a few of the kernel's files every five seconds."""

import json
import time
from pathlib import Path

while True:
    report = {name: [line.split() for line in Path("/proc", name).read_text().splitlines()]
              for name in ("stat", "meminfo", "loadavg", "net/dev")}
    Path("/tmp/agent.json").write_text(json.dumps(report))
    time.sleep(5)
