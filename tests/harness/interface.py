"""Observes the program's public interface, so that it can be compared with a release's.

To pin a new release, run this as root from the project's root, with that release's build:

    PYTHONPATH=tests python3 -m harness.interface VERSION
"""

import json
import math
import re
import signal
import sys
import urllib.request

import yaml

from . import CPUS, EXPORTER, LOAD, ROOT, STAND_IN, hosts, output, run, write_tree
from .page import Page
from .rig import Rig, await_debug_registers

FIXTURES = ROOT / "tests/fixtures"
MODES = {"count": "mode: count\n",
         "sample": "mode: sample\nsampling: {period: 1}\n"}
EVERY_EVENT = ("events: {operations: true, bandwidth: true,"
               " extra: {faults: minor-faults, ticks: uncore_imc/event=0/}}\n")
POD_UID, CONTAINER_ID = "0b5e5a0c-1111-2222-3333-444455556666", "ab" * 32

# These values depend on time, or on page faults, which stand in for the less common events.
VARYING = re.compile(r"^process_|_per_second$|timestamp|_operation_|_access_|_events_total|_dram_")
EXACT_EVENTS = ("references", "misses", "instructions", "cycles")


def _start_fixture_host(rig, mode):
    """Returns a daemon that has seen a service and a pod, and a function that hides what differs
    from run to run in its label values."""
    host = hosts.skylake(rig)
    write_tree(host["flags"][1], {"devices/system/cpu/online": CPUS[0],
                                  f"{hosts.PMUS}/uncore_imc_0/cpumask": CPUS[0]})
    logs = write_tree(rig.folder(), {f"pods/shop_cart-7d9_{POD_UID}/api/0.log": "",
                                     f"containers/cart-7d9_shop_api-{CONTAINER_ID}.log": ""})
    service = rig.load("-s", "-n", "db", 1000, 250, cpu=CPUS[0],
                       cgroup=rig.cgroup("system.slice/db.service"))
    pod = rig.load("-s", "-n", 'a"pi', 400, 200, cpu=CPUS[0], cgroup=rig.cgroup(
        f"kubepods-pod{POD_UID.replace('-', '_')}.slice/cri-containerd-{CONTAINER_ID}.scope"))
    resctrl = hosts.resctrl(rig, hosts.resctrl_group(".", 5000, 900, 800),
                            hosts.resctrl_group("mon_groups/db", 2000, 500, 400, tasks=service.pid))
    flags = [*host["flags"], "--path.resctrl", resctrl, "--path.podlogs", logs / "pods",
             "--path.containerlogs", logs / "containers"]
    # The limits leave room for every process on a busy machine, since they all have page faults.
    config = "windows: [1m, 5m]\nlimits: {processes: 5000, cgroups: 5000}\n"
    daemon = rig.daemon(MODES[mode] + EVERY_EVENT + config, flags, ready=False, env=host["env"])
    service.step()
    pod.step()
    daemon.settled()

    def generalise(text):
        text = text.replace(rig.subtree, "/test").replace(f'cpu="{CPUS[0]}"', 'cpu="0"')
        for number, load in enumerate((service, pod), 1):
            text = text.replace(f'pid="{load.pid}"', f'pid="{number}"')
        return text
    return daemon, generalise


def metrics_page(rig, mode):
    daemon, generalise = _start_fixture_host(rig, mode)
    return Page(generalise(daemon.page().text))


def golden_text(page):
    """The page without other programs' series, and with NaN for each value that may vary."""
    lines = []
    for line in page.text.splitlines():
        if line.startswith("#"):
            lines.append(line)
            continue
        [(name, [(labels, _)])] = Page(line).families.items()
        ours = labels.get("cgroup", "") in ("", "other") or labels["cgroup"].startswith("/test/")
        if not ours or labels.get("comm", "other") not in ("db", 'a"pi', "other"):
            continue
        health = name.startswith("llc_event_") and name.endswith("_total")
        varies = VARYING.search(name) or (health and labels["event"] not in EXACT_EVENTS)
        line = re.sub(r'version="[^"]*"', 'version="*"', line)
        lines.append(f"{line.rpartition(' ')[0]} NaN" if varies else line)
    return "\n".join(lines) + "\n"


def differences(golden, page):
    """What `page` has lost or changed. It may have more families, series and labels."""
    def types(text):
        return set(re.findall(r"^# TYPE .*", text, re.M))
    found = sorted(types(golden.text) - types(page.text))
    for name, all_series in golden.families.items():
        for labels, expected in all_series:
            fixed = {key: text for key, text in labels.items() if text != "*"}
            values = [value for has, value in page.series(name, **fixed) if set(labels) <= set(has)]
            if len(values) != 1 or not (math.isnan(expected) or math.isclose(values[0], expected)):
                found.append(f"{name}{labels}: expected {expected}, found {values}")
    return found


def _fields(*documents):
    """Maps the path of each field to its JSON type, or to None if it was only seen as null."""
    kinds = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number",
             float: "number"}
    fields = {}

    def visit(value, path):
        if isinstance(value, list):
            for item in value:
                visit(item, f"{path}[]")
        elif isinstance(value, dict):
            for key, item in value.items():
                inner = f"{path}.{key}".lstrip(".")
                fields[inner] = fields.get(inner) or kinds.get(type(item))
                visit(item, inner)
    for document in documents:
        visit(document, "")
    return fields


def flags(rig):
    llcstat = rig.folder() / "llcstat"
    llcstat.symlink_to(EXPORTER)
    commands = {"daemon": [EXPORTER], "llcstat": [llcstat]}
    for name in re.findall(r"^  (\w+)", output(EXPORTER, "--help").split("Subcommands:")[1], re.M):
        commands[name] = [EXPORTER, name]
    found = {}
    for command, words in commands.items():
        for names, value in re.findall(r"^  (-\S+)( \S)?", output(*words, "--help"), re.M):
            takes_value = value and names != "--version"
            found.update({f"{command} {name}": "value" if takes_value else "switch"
                          for name in names.split(",")})
    return found


def configuration_keys(rig):
    """The shipped file lists every key, and the program refuses a key that it does not know."""
    shipped = ROOT / "config/config.yaml"
    output(EXPORTER, "--config.check", "--config.file", shipped)
    return dict.fromkeys(_fields(yaml.safe_load(shipped.read_text())))


def routes(rig):
    daemon = rig.daemon()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    found = {}
    for path in ("/", "/metrics", "/api/v1/snapshot", "/api/v1/incidents", "/-/healthy",
                 "/-/ready"):
        for method in ("GET", "HEAD"):
            with opener.open(urllib.request.Request(daemon.url + path, method=method)) as response:
                found[f"{method} {path}"] = response.headers["Content-Type"]
    return found


def snapshot_fields(rig):
    daemon, _ = _start_fixture_host(rig, "count")
    daemon.configure("not a configuration")  # The failed reload adds an item to `problems`.
    daemon.process.send_signal(signal.SIGHUP)
    daemon.settled()
    return _fields(json.loads(daemon.get("/api/v1/snapshot")[1]))


def check_fields(rig):
    ready = output(EXPORTER, "check", "--json", *STAND_IN)
    await_debug_registers()
    calibrated = run(EXPORTER, "check", "--json", "--calibrate", *STAND_IN,
                     *hosts.skylake(rig)["flags"]).stdout
    return _fields(json.loads(ready), json.loads(calibrated))


def stat_fields(rig):
    rig.steady("steady", 100, 25)
    found = {}
    for rows in ("", "--tid", "--by=process", "--by=cgroup", "--by=cpu", "-I 300"):
        await_debug_registers()
        report = output(EXPORTER, "stat", *STAND_IN, "--mode=count", "--json", *rows.split(), 0.5)
        tables = report.splitlines() if rows.startswith("-I") else [report]
        found.update({f"{rows} {path}".strip(): kind
                      for path, kind in _fields(*map(json.loads, tables)).items()})
    return found


def run_fields(rig):
    host = hosts.skylake(rig)
    found = {}
    for repeats in ("", "-r 2"):
        done = run(EXPORTER, "run", "--json", *repeats.split(), *host["flags"], "--",
                   LOAD, 4000, 1000, env=host["env"])
        found.update({f"{repeats} {path}".strip(): kind
                      for path, kind in _fields(json.loads(done.stderr)).items()})
    return found


def record_fields(rig):
    resctrl = hosts.resctrl(rig, hosts.resctrl_group(".", 5000, 900, 800, cpus=CPUS[0]))
    rows = output(EXPORTER, "record", *STAND_IN, *hosts.skylake(rig)["flags"], "--format=jsonl",
                  "--path.resctrl", resctrl, "--cpus", CPUS[0], "--duration=1ms")
    return _fields(*map(json.loads, rows.splitlines()))


def replay_fields(rig):
    """Its incidents are those of the daemon's API too."""
    rows = ["time,cgroup,cache_id,references,misses,instructions,cycles"]
    for second in range(1, 400):
        is_crowded = 300 < second < 360
        rows.append(f"{second},/web,0,1e7," + ("4e6,2e9,3e9" if is_crowded else "1e6,2e9,2e9"))
        rows += [f"{second},/batch,0,5e7,4e7,1e9,2e9"] * is_crowded
    return _fields(json.loads(output(EXPORTER, "replay", "--json", "-",
                                     input="\n".join(rows) + "\n")))


def rules(rig):
    """Only those that the manual names. The others are steps of the alerts, and may change."""
    manual = "".join((ROOT / "docs" / page).read_text() for page in ("monitoring.md", "runbook.md"))
    shown = set(re.findall(r"[\w:]+", manual))

    def is_shown(name):
        return name in shown or "LEVEL:" + name.partition(":")[2] in shown
    groups = yaml.safe_load((ROOT / "deploy/prometheus/llc-exporter.rules.yml").read_text())
    return {rule[kind]: kind for group in groups["groups"] for rule in group["rules"]
            for kind in ("record", "alert") if kind in rule and is_shown(rule[kind])}


def dashboard_uids(rig):
    return {json.loads(file.read_text())["uid"]: None
            for file in sorted((ROOT / "dashboards/json").glob("*.json"))}


# Each function maps the names in one part of the interface to a detail that must not change,
# such as a field's type, or to None.
PARTS = {part.__name__: part for part in (
    flags, configuration_keys, routes, snapshot_fields, check_fields, stat_fields, run_fields,
    record_fields, replay_fields, rules, dashboard_uids)}


def pin(version):
    names = {}
    for name, observe in PARTS.items():
        with Rig() as rig:
            names[name] = observe(rig)
    (FIXTURES / f"interface-{version}.json").write_text(json.dumps(names, indent=1) + "\n")
    for mode in MODES:
        with Rig() as rig:
            text = golden_text(metrics_page(rig, mode))
        (FIXTURES / f"metrics-{version}-{mode}.txt").write_text(text)


if __name__ == "__main__":
    pin(sys.argv[1])
