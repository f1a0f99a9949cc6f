"""Judges the daemon's suspects, and those of the first release's rules, on simulated incidents."""

import json
import re
import tempfile
from collections import defaultdict
from pathlib import Path

import yaml
from harness import BUILD, output, run
from report import row

RELEASED_RULES = Path(__file__).with_name("rules-0.1.yml")


def scraped_series(minutes):
    series = defaultdict(lambda: ["stale"] * (len(minutes) + 1))
    for index, minute in enumerate(minutes, 1):
        for cgroup, values in minute["cgroups"].items():
            series[f'llc_cgroup_info{{cgroup="{cgroup}"}}'][index] = 1
            for name, value in zip(("references_per_second", "misses_per_second", "hit_ratio",
                                    "hit_ratio_margin"), values):
                series[f'llc_cgroup_{name}{{cgroup="{cgroup}",window="5m"}}'][index] = value
        for cgroup, cache, *rates in minute["caches"]:
            for event, rate in zip(("references", "misses"), rates):
                labels = f'cgroup="{cgroup}",cache_id="{cache}"'
                series[f"llc_cgroup_cache_{event}_per_second{{{labels}}}"][index] = rate
    return [{"series": name, "values": " ".join(map(str, values))}
            for name, values in series.items()]


def by_released_rules(incident, folder):
    """Returns the suspect at the end, and whether there ever was one. It reads the recorded series,
    which names a suspect five minutes before the alert does."""
    groups = yaml.safe_load(RELEASED_RULES.read_text())["groups"]
    groups = [group for group in groups if group["name"].endswith(("thresholds", "drops"))]
    (folder / "rules.json").write_text(json.dumps({"groups": groups}))
    named = f'llc:workload:suspect{{cgroup="{incident["victim"]}"}}'
    query = (f'label_replace({named}, "when", "end", "", "") '
             f'or label_replace(last_over_time({named}[1d]), "when", "ever", "", "")')
    test = {"interval": "1m", "input_series": scraped_series(incident["minutes"]),
            "promql_expr_test": [{"expr": query, "eval_time": f"{len(incident['minutes'])}m"}]}
    (folder / "test.json").write_text(json.dumps({
        "rule_files": ["rules.json"], "group_eval_order": [group["name"] for group in groups],
        "tests": [test]}))
    # The test expects nothing, so promtool prints whatever the query finds.
    done = run("promtool", "test", "rules", folder / "test.json")
    text = done.stdout + done.stderr
    assert done.returncode == 0 or "got:" in text, text
    last = re.search(r'suspect="([^"]+)", when="end"', text)
    return last[1] if last else "", 'when="ever"' in text


def by_daemon(incident):
    named = [minute["suspect"] for minute in incident["minutes"]]
    return named[-1], any(named)


def suspects():
    groups = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for line in output(BUILD / "llc-simulate", "incidents", timeout=600).splitlines():
            incident = json.loads(line)
            verdicts = by_daemon(incident), by_released_rules(incident, Path(folder))
            if culprit := incident["culprit"]:
                for name in ("all kinds", incident["kind"]):
                    groups[name].append([last == culprit for last, _ in verdicts])
            else:
                groups[None].append([ever for _, ever in verdicts])
    for name, results in groups.items():
        ours, theirs = (sum(column) for column in zip(*results))
        cells = f"{ours} of {len(results)}", f"{theirs} of {len(results)} by the rules of 0.1"
        if name == "all kinds":
            row("Right first suspect, simulated", *cells, "90% or more", ours >= 0.9 * len(results))
        elif name:
            print(f"| Of those: {name} | {' | '.join(cells)} | | |")
        else:
            row("A suspect is ever named, simulated: no culprit", *cells, "5% or less",
                ours <= 0.05 * len(results))
