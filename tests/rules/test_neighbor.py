"""LLCNoisyNeighbor."""

import pytest

NOISY = "LLCNoisyNeighbor"
FALLS = {0: (1e7, 0.95), 70: (1e7, 0.40)}
SURGES = {0: (1e6, 0.3), 70: (2e7, 0.3)}
STARTS = {70: (2e7, 0.3)}


def blames(suspect, victim="/web", cache=0):
    return {"cgroup": victim, "suspect": suspect, "cache_id": cache}


@pytest.mark.parametrize("suspect", [SURGES, STARTS, {0: (1e6, 0.9), 70: (2e7, 0.3)}],
                         ids=["surges", "has just started", "misses more itself"])
def test_the_right_suspect_among_three_for_as_long_as_it_lasts(story, suspect):
    story.minutes = 330
    story.workload("/web", {**FALLS, 300: (1e7, 0.95)}, names={"unit": "web.service"})
    story.workload("/batch", {**suspect, 300: None}, names={"unit": "batch.service"})
    story.workload("/big", (9e7, 0.2))
    story.workload("/growing", {0: (1e6, 0.99), 70: (3e7, 0.9999)})
    story.gaps = {200, 201}
    for minute in (77, 203, 299):
        story.says(NOISY, minute, "batch.service is the likely cause of the cache misses of "
                   "web.service on h1, cache 0.", **blames("/batch", cache="0"),
                   workload="web.service", suspect_workload="batch.service")
    story.ever(NOISY, blames("/batch"))
    story.firing(NOISY, 310)
    story.check()


@pytest.mark.parametrize("references", [1e8, 2e8], ids=["steady", "busier too"])
def test_two_victims_of_different_size_get_the_same_suspect(story, references):
    story.workload("/web", {0: (1e5, 0.95), 70: (1e5, 0.4)})
    story.workload("/db", {0: (1e8, 0.95), 70: (references, 0.4)})
    story.workload("/batch", STARTS)
    story.ever(NOISY, blames("/batch"), blames("/batch", "/db"))
    story.check()


def test_the_cache_is_the_one_that_they_share(story):
    story.workload("/web", FALLS, caches={0: 0.5, 1: 0.5})
    story.workload("/batch", STARTS, caches={1: 0.5, 2: 0.5})
    story.ever(NOISY, blames("/batch", cache=1))
    story.check()


@pytest.mark.parametrize("cgroup, steps, options", [
    pytest.param("/batch", SURGES, {"caches": {1: 1}}, id="another cache"),
    pytest.param("/batch", SURGES, {"instance": "h2"}, id="another host"),
    pytest.param("other", SURGES, {}, id="other"),
    pytest.param("/batch", (9e7, 0.1), {}, id="no neighbour changed"),
    pytest.param("/db", FALLS, {}, id="a fellow victim"),
    pytest.param("/cron", {70: (5e4, 0.5)}, {}, id="too small to matter"),
    pytest.param("/batch", {45: (2e7, 0.3)}, {}, id="long before"),
    pytest.param("/batch", {90: (2e7, 0.3)}, {}, id="long after")])
def test_nobody_is_blamed(story, cgroup, steps, options):
    story.workload("/web", FALLS, caches={0: 0.99, 1: 0.01})
    story.workload(cgroup, steps, **options)
    story.expect('count(ALERTS{alertname="LLCHitRatioDrop", cgroup="/web"})', 150, ({}, 1))
    story.ever(NOISY)
    story.check()


def test_a_victim_that_changed_by_itself_is_not_its_own_suspect(story):
    story.workload("/web", {0: (1e7, 0.95), 70: (5e7, 0.40)})
    story.workload("/calm", (1e7, 0.9))
    story.ever(NOISY)
    story.check()


def test_a_neighbour_that_was_only_replaced_is_no_suspect(story):
    names = {"workload_namespace": "etl", "workload_container": "job"}
    story.workload("/web", FALLS)
    story.workload("/old", {0: (2e7, 0.3), 69: None}, names={**names, "workload_pod": "job-1"})
    story.workload("/new", {69: (2e7, 0.3)}, names={**names, "workload_pod": "job-2"})
    story.ever(NOISY)
    story.check()


def test_after_a_long_gap_nobody_looks_new(story):
    story.workload("/web", FALLS)
    story.workload("/batch", (2e7, 0.3))
    story.gaps = set(range(45, 72))
    story.ever("LLCHitRatioDrop", {"cgroup": "/web", "scope": "cgroup"})
    story.ever(NOISY)
    story.check()
