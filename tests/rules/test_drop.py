"""LLCHitRatioDrop."""

import pytest

DROP = "LLCHitRatioDrop"
WEB = {"cgroup": "/web", "scope": "cgroup"}
FALLS = {0: (1e7, 0.95), 70: (1e7, 0.40)}
CART = {"workload_namespace": "shop", "workload_container": "cart"}


def test_it_fires_for_a_cgroup_and_for_the_host_and_resolves(story):
    for cgroup in ("/web", None):
        story.workload(cgroup, {**FALLS, 110: (1e7, 0.95)})
    story.workload("/calm", (1e7, 0.9))
    story.firing(DROP, 73)
    story.firing(DROP, 77, WEB, {"scope": "host"})
    story.firing(DROP, 122)
    story.check()


@pytest.mark.parametrize("names, workload", [
    ({"unit": "web.service"}, "web.service"), ({}, "/web"),
    ({**CART, "workload_pod": "cart-1", "container_id": "ab" * 32}, "shop/cart-1/cart"),
    ({"runtime": "docker", "container_id": "ab" * 32, "unit": "d.scope"}, "docker abababababab"),
    ({"runtime": "lxc", "workload_container": "db"}, "lxc db")])
def test_the_summary_has_the_name_that_people_know(story, names, workload):
    story.workload("/web", FALLS, names=names, team="blue")
    namespace = {key: text for key, text in names.items() if key == "workload_namespace"}
    story.says(DROP, 90, f"The cache hit ratio of {workload} on h1 fell to 40%, from 95%.",
               **WEB, **namespace, workload=workload, team="blue")
    story.check()


def test_it_fires_once_for_as_long_as_the_drop_lasts(story):
    story.minutes = 900
    story.workload("/web", {**FALLS, 300: (1e7, 0.95), 303: (1e7, 0.40)})
    story.gaps = {200, 201, 202}
    story.expect('count_over_time(ALERTS{alertstate="firing"}[819m30s]) == bool 820', 900, ({
        "alertname": DROP, "alertstate": "firing", "job": "llc-exporter", "instance": "h1",
        "severity": "warning", "workload": "/web", **WEB}, 1))
    story.check()


def test_a_slide_over_half_an_hour_is_not_absorbed(story):
    story.workload("/web", {0: (1e7, 0.95), **{70 + n: (1e7, 0.95 - n / 100) for n in range(30)}})
    story.firing(DROP, 150, WEB)
    story.check()


@pytest.mark.parametrize("instance", ["h1", "h2"])
def test_a_new_container_inherits_the_baseline(story, instance):
    story.workload("/old", {0: (1e7, 0.95), 70: None}, names={**CART, "workload_pod": "cart-1"})
    story.workload("/new", {75: (1e7, 0.40)}, names={**CART, "workload_pod": "cart-2"},
                   instance=instance)
    story.workload("/unrelated", {75: (1e7, 0.40)},
                   names={**CART, "workload_pod": "cart-3", "workload_namespace": "test"})
    story.firing(DROP, 82, {"cgroup": "/new", "scope": "cgroup"})
    story.firing(DROP, 150, {"cgroup": "/new", "scope": "cgroup"})
    story.check()


def test_relearning_accepts_a_lower_ratio(story):
    story.minutes = 300
    story.workload("/web", FALLS)
    story.gauge("llc:relearn", {100: 1, 220: None}, cgroup="/web", by="hand")
    story.firing(DROP, 99, WEB)
    story.firing(DROP, 110)
    story.firing(DROP, 300)
    story.expect("round(max(llc:workload:baseline) * 100)", 300, ({}, 40))
    story.check()


@pytest.mark.parametrize("steps, margin", [
    pytest.param({0: (1e7, 0.95), 70: (0, 0)}, 0.01, id="idle"),
    pytest.param({0: (1e7, 0.95), 70: (500, 0.2)}, 0.01, id="nearly idle"),
    pytest.param({0: (900, 0.95), 70: (900, 0.2)}, 0.01, id="tiny"),
    pytest.param((1e7, 0.2), 0.01, id="steadily low"),
    pytest.param({0: (1e5, 0.9), 70: (1e5, 0.7)}, 0.21, id="inside the margin"),
    pytest.param({0: (1e7, 0.9), 70: (1e7, 0.83)}, 0.01, id="small"),
    pytest.param({**FALLS, 71: (1e7, 0.95)}, 0.01, id="a blip"),
    pytest.param({100: (1e7, 0.95), 110: (1e7, 0.4)}, 0.01, id="no baseline"),
    pytest.param({0: (1e7, 0.95), 70: None, 71: (1e7, 0.7), 72: (1e7, 0.95)}, 0.01, id="restart"),
    pytest.param({0: (1e7, 0.95), 70: None, 95: (1e7, 0.95)}, 0.01, id="scrape gap")])
def test_it_is_silent(story, steps, margin):
    for cgroup in ("/web", None):
        story.workload(cgroup, steps, margin)
    story.workload("other", FALLS)
    story.ever(DROP)
    story.check()


def test_it_is_silent_while_counters_are_starved_or_throttled(story):
    for instance in ("starved", "throttled"):
        story.workload("/web", FALLS, instance=instance)
    story.gauge("llc_event_running_ratio", {0: 1, 70: 0}, event="misses", instance="starved")
    story.counter("llc_event_throttles_total", {0: 0, 70: 5}, event="misses", instance="throttled")
    story.ever(DROP)
    story.check()
