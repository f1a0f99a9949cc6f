"""The page at /, as a browser builds it, and the same snapshot as JSON."""

import json
import re

from harness import ROOT
from harness.browser import chromium
from harness.daemon import EXACT


def test_the_page_shows_a_ratio_and_markup_as_text(rig):
    daemon = rig.daemon(EXACT["count"])
    rig.load("-n", "<b>x</b>", 1000, 250, cgroup=rig.cgroup("<img src=x>.service")).finish()
    daemon.settled()
    dom = chromium(rig, daemon.url, "--dump-dom")
    assert re.search(r"<td>&lt;b&gt;x&lt;/b&gt;<small>.*?>75\.0%<small>±0\.0.*?<svg", dom)
    assert "<b>x" not in dom and "<img" not in dom and "level stand-in" in dom
    assert re.search("Still learning|Nothing is judged", dom) and "All is well" not in dom
    assert not re.search(r"<script|<link|url\(", dom)


def test_the_snapshot_has_the_figures_and_every_field_is_documented(rig):
    daemon = rig.daemon(EXACT["count"])
    rig.load("-n", "web", 1000, 250, cgroup=rig.cgroup("web.service")).finish()
    daemon.settled()
    snapshot = json.loads(daemon.get("/api/v1/snapshot")[1])
    cgroup, process = snapshot["cgroups"][0], snapshot["processes"][0]
    assert (cgroup["name"], process["comm"], process["misses"]) == ("web.service", "web", 250)
    assert cgroup["windows"]["1m"]["hit_ratio"] == 0.75
    assert cgroup["windows"]["1m"]["instructions_per_cycle"] is None
    fields = {*snapshot, *cgroup, *process, *cgroup["windows"]["1m"], *snapshot["events"]["misses"],
              *snapshot["problems"][0], *snapshot["verdict"]}
    assert fields <= set(re.findall(r"`(\w+)`", (ROOT / "docs/api.md").read_text()))
