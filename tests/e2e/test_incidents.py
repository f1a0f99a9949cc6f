"""An incident on the real daemon, from the calm before it to its end. The stand-in events have no
instructions and cycles, so it is judged in points of hit ratio."""

import re
import signal
import time

import pytest
from harness import CPUS, EXPORTER, ROOT, eventually, output
from harness.browser import chromium
from harness.daemon import EXACT


def test_an_incident_opens_under_reloaded_settings_names_its_suspect_and_ends(rig):
    web, ignored, mild, batch = (rig.cgroup(f"{name}.service")
                                 for name in ("web", "ignored", "mild", "<i>batch"))

    def start(misses_of):
        return [rig.steady("work", 40, misses, cgroup=cgroup, cpu=CPUS[0])
                for cgroup, misses in misses_of.items()]

    def replace(loads, misses_of):
        for load in loads:
            load.kill()
        return start(misses_of)

    def served(wanted, seconds):
        def probe():
            answer = daemon.json("incidents")
            return wanted(answer) and answer
        return eventually(probe, seconds, pause=0.25)

    calm = {web: 2, ignored: 2, mild: 2}
    loads = start(calm)
    daemon = rig.daemon(EXACT["count"] + "incidents: {min_cpu: 0%, min_cost: 90%}")
    served(lambda answer: answer["verdict"]["state"] == "learning", 10)
    quiet = served(lambda answer: answer["verdict"]["judged"] == 3, 45)
    assert quiet["incidents"] == [] and quiet["verdict"]["summary"].startswith("All is well")

    # Two workloads then lose 55 points, and the third 15.
    daemon.configure(EXACT["count"] + "incidents: {min_cpu: 0%, min_cost: 20%, ignore: [ignored]}")
    daemon.process.send_signal(signal.SIGHUP)
    served(lambda answer: answer["verdict"]["judged"] == 2, 10)
    began = time.time()
    loads = replace(loads, {web: 24, ignored: 24, mild: 8})
    loads.append(rig.steady("batch", 150, 120, cgroup=batch, cpu=CPUS[0]))
    [incident] = served(lambda answer: answer["incidents"], 40)["incidents"]
    assert (incident["cgroup"], incident["cause"]) == (web, "neighbor")
    assert (incident["end"], incident["cost"]) == (None, None)
    assert incident["start"] == pytest.approx(began, abs=3)
    assert incident["usual_hit_ratio"] == pytest.approx(0.95, abs=0.02)
    assert incident["hit_ratio"] == pytest.approx(0.4, abs=0.05)
    assert incident["suspects"][0]["cgroup"] == batch

    page = daemon.page()
    assert page.series("llc_cgroup_incident") == [({"cgroup": web, "cause": "neighbor"}, 1)]
    assert page.value("llc_cgroup_suspect_score", cgroup=web, suspect=batch) >= 0.5
    assert page.series("llc_cgroup_slowdown_ratio") == []
    assert page.value("llc_cgroup_misses_total", cgroup=ignored) > 0
    [victim] = daemon.json("snapshot")["victims"]
    fields = {*incident, *victim, *incident["suspects"][0], *incident["top_missers"][0]}
    assert fields <= set(re.findall(r"`(\w+)`", (ROOT / "docs/api.md").read_text()))
    sentence = (r"web.service has a hit ratio of \d+\.\d% instead of 9\d\.\d%, for \d+ seconds, "
                r"because of {}batch.service; the cost is unknown\.")
    top = output(EXPORTER, "top", "--once", "--url", daemon.url)
    assert re.fullmatch(sentence.format("<i>"), top.splitlines()[1])
    dom = chromium(rig, daemon.url, "--dump-dom")
    assert re.search(sentence.format("&lt;i&gt;"), dom) and "<i>" not in dom

    replace(loads, calm)
    fixed = time.time()
    recovered = served(lambda answer: answer["incidents"][0]["recovered"], 8)
    assert recovered["incidents"][0]["summary"].startswith("web.service has recovered")
    [ended] = served(lambda answer: answer["incidents"][0]["end"], 30)["incidents"]
    assert ended["end"] == pytest.approx(fixed, abs=3) and ended["suspects"][0]["cgroup"] == batch
    assert daemon.page().series("llc_cgroup_incident") == []
    assert daemon.json("snapshot")["verdict"]["state"] == "well"
