"""Writes a host's story, a minute at a time, as input for `promtool test rules`."""

import shlex
from urllib.parse import quote_plus

from harness.rules import run_rule_test, selector


class Scenario:
    def __init__(self, folder, minutes=150):
        self.folder = folder
        self.minutes = minutes
        self.target = {"job": "llc-exporter", "instance": "h1"}
        self.inputs = {}
        self.gaps = set()
        self.queries = []
        self.alerts = []

    def steps(self, story):
        """`story` is a value, or the values from given minutes on; None is absence."""
        story = story if isinstance(story, dict) else {0: story}
        values = [None]
        for minute in range(self.minutes + 1):
            values.append(story.get(minute, values[-1]))
        return values[1:]

    def put(self, name, values, **labels):
        self.inputs[selector(name, {**self.target, **labels})] = values

    def gauge(self, name, story, **labels):
        self.put(name, self.steps(story), **labels)

    def counter(self, name, story, **labels):
        """`story` gives its rate."""
        totals = [0]
        for rate in self.steps(story):
            totals.append(totals[-1] + 60 * rate)
        self.put(name, totals[1:], **labels)

    def workload(self, cgroup, story, margin=0.01, caches=None, names=None, **labels):
        """`story` gives (references per second, hit ratio). No cgroup means the host."""
        steps = [step and (step[0], step[0] * (1 - step[1])) for step in self.steps(story)]
        scope = "cgroup" if cgroup else "host"
        labels = {"cgroup": cgroup, **labels} if cgroup else labels

        def mean(minute, event):
            window = [step[event] for step in steps[max(minute - 4, 0):minute + 1] if step]
            return sum(window) / len(window) if steps[minute] else None
        rates = [[mean(minute, event) for minute in range(len(steps))] for event in (0, 1)]
        ratios = [1 - misses / references if references else None
                  for references, misses in zip(*rates)]
        self.put(f"llc_{scope}_hit_ratio", ratios, window="5m", **labels)
        self.put(f"llc_{scope}_hit_ratio_margin",
                 [None if ratio is None else margin for ratio in ratios], window="5m", **labels)
        for index, event in enumerate(("references", "misses")):
            self.put(f"llc_{scope}_{event}_per_second", rates[index], window="5m", **labels)
            for cache, share in (caches or {0: 1}).items() if cgroup else ():
                self.put(f"llc_cgroup_cache_{event}_per_second",
                         [step and step[index] * share for step in steps], cache_id=cache, **labels)
        if cgroup:
            self.put("llc_cgroup_info", [step and 1 for step in steps], **labels,
                     **{"workload": cgroup.lstrip("/"), **(names or {})})

    def suspect(self, victim, suspect, story, cache=0):
        """`story` gives the daemon's score."""
        self.gauge("llc_cgroup_suspect_score", story,
                   cgroup=victim, suspect=suspect, cache_id=cache)

    def knows_costs(self):
        self.gauge("llc_cgroups_judged", 0)
        self.counter("llc_host_cycles_total", 4e9)

    def incident(self, cgroup, story):
        """`story` gives (cost, cause), where no cause means that no incident is open."""
        steps = self.steps(story)
        self.put("llc_cgroup_slowdown_ratio", [cost for cost, _ in steps], cgroup=cgroup)
        self.counter("llc_cgroup_cycles_total", 1e9, cgroup=cgroup)
        self.knows_costs()
        self.counter("llc_cgroup_lost_cycles_total", {
            minute: 1e9 * cost if cause else 0 for minute, (cost, cause) in enumerate(steps)},
            cgroup=cgroup)
        for name in {cause for _, cause in steps} - {None}:
            self.put("llc_cgroup_incident", [1 if cause == name else None for _, cause in steps],
                     cgroup=cgroup, cause=name)

    def raised(self, *wanted):
        """These pairs of an alert's name and severity, and no others, fire at any time."""
        self.expect('count by (alertname, severity) '
                    '(last_over_time(ALERTS{alertstate="firing"}[1d]))', self.minutes,
                    *(({"alertname": name, "severity": severity}, 1) for name, severity in wanted))

    def expect(self, expression, minute, *samples):
        self.queries.append({"expr": expression, "eval_time": f"{minute}m", "exp_samples": [
            {"labels": selector("", labels), "value": value} for labels, value in samples]})

    def _expect_alerts(self, series, minute, wanted):
        self.expect(f"group by (cgroup, suspect, cache_id, scope, window) ({series})", minute,
                    *((labels, 1) for labels in wanted))

    def firing(self, alert, minute, *wanted):
        self._expect_alerts(f'ALERTS{{alertname="{alert}", alertstate="firing"}}', minute, wanted)

    def ever(self, alert, *wanted):
        """These, and no others, fire at any time."""
        series = f'last_over_time(ALERTS{{alertname=~"{alert}", alertstate="firing"}}[1d])'
        self._expect_alerts(series, self.minutes, wanted)

    def says(self, alert, minute, summary, top_missers=None, **labels):
        labels = {**self.target, "severity": "warning", **labels}
        runbook = f"docs/runbook.md#{alert.lower()}"
        board = (f"workload?var-cgroup={quote_plus(labels['cgroup'])}&" if "cgroup" in labels
                 else "host?")
        annotations = {"summary": summary, "runbook": runbook,
                       "runbook_url": f"file:///usr/share/doc/llc-exporter/{runbook}",
                       "dashboard_url": f"http://localhost:3000/d/llc-{board}var-instance=h1"
                                        f"&from={60 * minute - 3600}000&to={60 * minute}000"}
        if top_missers is not None:
            name = labels["workload"] if "cgroup" in labels else ""
            word = name and shlex.quote(name)
            annotations["description"] = (
                f"{top_missers} Run this on the host: llc-exporter explain "
                f"{'' if word == name and name[:1] != '-' else '-- '}"
                f"{repr(name) if name[:1] == '-' else word}").strip()
        self.alerts.append({"alertname": alert, "eval_time": f"{minute}m", "exp_alerts": [
            {"exp_labels": labels, "exp_annotations": annotations}]})

    def check(self, more_rules=()):
        assert self.queries or self.alerts
        inputs = [{"series": series, "values": " ".join(
            "stale" if value is None or (minute in self.gaps and not series.startswith("up{"))
            else str(value) for minute, value in enumerate(values))}
            for series, values in self.inputs.items()]
        run_rule_test(self.folder, {"interval": "1m", "input_series": inputs,
                                    "promql_expr_test": self.queries,
                                    "alert_rule_test": self.alerts}, more_rules)
