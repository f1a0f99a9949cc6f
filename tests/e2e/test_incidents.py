"""An incident on the real daemon, from the calm before it to its end. The stand-in events have no
instructions and cycles, so it is judged in points of hit ratio."""

import re
import signal
import time

import pytest
from harness import CPUS, EXPORTER, ROOT, STAND_IN, eventually, output
from harness.browser import chromium
from harness.daemon import EXACT
from harness.rig import await_debug_registers
from harness.terminal import Terminal


def test_an_incident_opens_under_reloaded_settings_outlives_restarts_and_ends(rig):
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
    flags = [*STAND_IN, "--path.state", rig.folder()]
    daemon = rig.daemon(EXACT["count"] + "incidents: {min_cpu: 0%, min_cost: 90%}", flags)
    served(lambda answer: answer["verdict"]["state"] == "learning", 10)
    quiet = served(lambda answer: answer["verdict"]["judged"] == 3, 45)
    assert quiet["incidents"] == [] and quiet["verdict"]["summary"].startswith("All is well")

    # Two workloads then lose 55 points, and the third 15.
    config = EXACT["count"] + "incidents: {min_cpu: 0%, min_cost: 20%, ignore: [ignored]}"
    daemon.configure(config)
    daemon.process.send_signal(signal.SIGHUP)
    served(lambda answer: answer["verdict"]["judged"] == 2, 10)
    began = time.time()
    loads = replace(loads, {web: 24, ignored: 24, mild: 8})
    loads.append(rig.steady("batch", 150, 120, cgroup=batch, cpu=CPUS[0]))
    daemon.await_log("incident opened: web.service has a hit ratio of .* because of <i>batch")
    [incident] = daemon.json("incidents")["incidents"]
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

    top = Terminal(rig, f"{EXPORTER} top --url {daemon.url}")
    top.shows("because of <i>batch")
    top.keys("Up", "Enter")
    top.shows(r"describe no cache.*Usually +9\d\.\d%.*<i>batch.service \(suspect\).*esc back")
    top.keys("Left")
    top.shows("whole host", without="Usually")

    for end in (signal.SIGKILL, signal.SIGTERM):
        daemon.process.send_signal(end)
        daemon.process.wait()
        await_debug_registers()
        daemon = rig.daemon(config, flags)
        goes_on = time.time() + 1 - incident["start"]
        eventually(lambda: [one for one in daemon.json("snapshot")["victims"]
                            if one["seconds"] > goes_on], 10)
        # On a busy host, the cause is withheld until the victim's waiting has been read again.
        # That takes less time than new evidence would.
        [kept] = served(lambda answer: answer["incidents"][0]["suspects"], 2.5)["incidents"]
        assert (kept["start"], kept["end"]) == (incident["start"], None)
        assert kept["suspects"][0]["cgroup"] == batch

    replace(loads, calm)
    fixed = time.time()
    recovered = served(lambda answer: answer["incidents"][0]["recovered"], 8)
    assert recovered["incidents"][0]["summary"].startswith("web.service has recovered")
    [ended] = served(lambda answer: answer["incidents"][0]["end"], 30)["incidents"]
    assert ended["end"] == pytest.approx(fixed, abs=3) and ended["suspects"][0]["cgroup"] == batch
    assert daemon.page().series("llc_cgroup_incident") == []
    assert daemon.json("snapshot")["verdict"]["state"] == "well"
    assert re.findall(r"incident (\w+): web", daemon.log()) == ["ended"]
    assert "web.service had a hit ratio of" in output(EXPORTER, "explain", "--url", daemon.url)
    assert re.search(r'Recent incidents.*because of &lt;i&gt;batch.*class="suspect" d="M0 100',
                     chromium(rig, daemon.url, "--dump-dom"), re.S)
