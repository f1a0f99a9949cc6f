"""Which alert an incident or a drop raises, by what it costs."""

import pytest

SLOW, DROP, NOISY = "LLCSlowdown", "LLCHitRatioDrop", "LLCNoisyNeighbor"
WELL = (0, None)
FALLS = {0: (1e7, 0.95), 70: (1e7, 0.40)}
CART = {"workload_namespace": "shop", "workload_owner": "cart", "workload_container": "app"}


def test_a_small_fall_that_costs_is_one_warning_which_says_it_all(story):
    story.workload("/web", {0: (2e7, 0.995), 70: (2e7, 0.92), 100: (2e7, 0.995)})
    story.workload("/batch", {70: (2e7, 0.68), 100: None})
    story.incident("/web", {0: WELL, 70: (0.4, "neighbor"), 100: WELL})
    story.suspect("/web", "/batch", {70: 0.9, 100: None})
    story.firing(SLOW, 74)
    story.says(SLOW, 76, "web on h1 is losing 40% of its CPU time. The cause is neighbor. "
               "The suspect is batch, on cache 0.", "batch makes 80% of the misses on cache 0.",
               cgroup="/web", workload="web")
    story.firing(SLOW, 104)
    story.raised((SLOW, "warning"), (NOISY, "info"))
    story.check()


def test_a_change_of_cause_and_a_restart_leave_it_one_unbroken_alert(story):
    story.workload("/web", (2e7, 0.9))
    story.incident("/web", {0: WELL, 70: (0.2, "unknown"), 73: (0.2, "own"), 90: (0.2, "moved")})
    story.gaps = {100, 101}
    story.expect('sum(count_over_time(ALERTS{alertstate="firing"}[74m30s]))', 150, ({}, 75))
    story.raised((SLOW, "warning"))
    story.check()


def test_an_incident_of_four_minutes_raises_nothing(story):
    story.workload("/web", (2e7, 0.9))
    story.incident("/web", {0: WELL, 70: (0.5, "own"), 74: WELL})
    story.raised()
    story.check()


def test_a_drop_that_the_warning_covers_is_information(story):
    story.workload("/web", {**FALLS, 110: (1e7, 0.95)})
    story.incident("/web", {0: WELL, 70: (0.3, "own"), 110: WELL})
    story.raised((SLOW, "warning"), (DROP, "info"))
    story.check()


def test_a_drop_that_costs_nothing_is_information(story):
    story.workload("/web", {0: (12_000, 0.8), 70: (12_000, 0.6)})
    story.incident("/web", WELL)
    story.raised((DROP, "info"))
    story.check()


def test_a_drop_of_a_workload_that_is_too_idle_to_be_judged_is_information(story):
    story.workload("/agent", {0: (12_000, 0.8), 70: (12_000, 0.6)})
    story.counter("llc_cgroup_cycles_total", 2e7, cgroup="/agent")
    story.raised((DROP, "info"))
    story.check()


def test_a_drop_of_a_workload_that_its_daemon_ignores_is_information(story):
    story.workload("/batch", FALLS)
    story.counter("llc_cgroup_cycles_total", 3e9, cgroup="/batch")
    story.knows_costs()
    story.raised((DROP, "info"))
    story.check()


def test_a_drop_whose_cost_is_lost_in_the_noise_is_a_warning(story):
    story.workload("/web", FALLS)
    story.incident("/web", WELL)
    story.gauge("llc_cgroup_slowdown_ratio", {0: 0, 60: None}, cgroup="/web")
    story.raised((DROP, "warning"))
    story.check()


@pytest.mark.parametrize("cause", ["throttled", "cpu_wait"])
@pytest.mark.parametrize("has_cycles", [True, False])
def test_a_lack_of_cpu_is_no_warning(story, cause, has_cycles):
    story.workload("/web", FALLS)
    if has_cycles:
        story.incident("/web", {0: WELL, 70: (0.3, cause)})
    else:
        story.gauge("llc_cgroup_incident", {70: 1}, cgroup="/web", cause=cause)
    story.raised((DROP, "info"))
    story.check()


def test_a_drop_whose_cost_is_not_known_is_a_warning(story):
    story.workload("/web", FALLS)
    story.gauge("llc_cgroup_incident", {70: 1}, cgroup="/web", cause="own")
    story.raised((DROP, "warning"))
    story.check()


def pod(story, cgroup, ratios, speed, **labels):
    """Its daemon has learnt it as it is, and so sees no cost."""
    story.workload(cgroup, ratios, names=CART, **labels)
    story.gauge("llc_cgroup_slowdown_ratio",
                {minute: step and 0 for minute, step in ratios.items()}, cgroup=cgroup, **labels)
    story.counter("llc_cgroup_cycles_total", 1e9, cgroup=cgroup, **labels)
    rates = dict(enumerate(1e9 * step for step in story.steps(speed)))
    story.counter("llc_cgroup_instructions_total", rates, cgroup=cgroup, **labels)


@pytest.mark.parametrize("ratio, speed, raised", [
    pytest.param(0.7, 1.5, [(DROP, "warning")], id="misses more and is slower"),
    pytest.param(0.7, 1.98, [(DROP, "info")], id="only misses more"),
    pytest.param(0.95, 1.5, [], id="is only slower")])
def test_a_new_pod_on_another_host_is_held_to_the_earlier_ones(story, ratio, speed, raised):
    story.minutes = 250
    pod(story, "/old", {0: (1e7, 0.95), 70: None}, 2)
    pod(story, "/new", {75: (1e7, ratio)}, speed, instance="h2")
    story.raised(*raised)
    story.expect('count(ALERTS{alertstate="firing"}) or vector(0)', 250, ({}, len(raised)))
    story.check()


def test_a_bad_release_that_its_daemon_has_reported_does_not_page_again(story):
    story.minutes = 250
    pod(story, "/old", {0: (1e7, 0.95), 70: None}, 2)
    pod(story, "/new", {75: (1e7, 0.7)}, 1.5)
    story.incident("/new", {0: WELL, 75: (0.25, "own"), 105: WELL})
    story.raised((SLOW, "warning"), (DROP, "info"))
    story.check()


def test_a_bad_release_is_held_only_to_pods_that_were_judged_normal(story):
    pod(story, "/old", {0: (1e7, 0.95), 45: None}, 2)
    pod(story, "/idle", {0: (100, 0.95)}, 0.5)
    pod(story, "/new", {45: (1e7, 0.6)}, 1.6, instance="h2")
    story.counter("llc_event_throttles_total", {0: 0, 60: 5, 61: 0}, event="misses", instance="h2")
    story.raised((DROP, "warning"))
    story.check()


@pytest.mark.parametrize("fall, speed", [(100, {0: 2, 100: 1.5}), (55, 1.6)],
                         ids=["for an hour", "briefly, on a slower CPU"])
def test_a_pod_that_has_been_well_is_left_to_its_daemon(story, fall, speed):
    story.minutes = 250
    pod(story, "/other", {0: (1e7, 0.95)}, 2)
    pod(story, "/new", {40: (1e7, 0.95), fall: (1e7, 0.7)}, speed, instance="h2")
    story.raised((DROP, "info"))
    story.check()


def test_each_open_incident_is_recorded_with_its_names_and_its_cost(story):
    story.minutes = 20
    story.workload("/web", (2e7, 0.9), names=CART)
    story.workload("/db", (2e7, 0.9))
    story.workload("/batch", (2e7, 0.3),
                   names={"workload_namespace": "data", "workload_owner": "etl"})
    story.incident("/web", {0: WELL, 5: (0.25, "neighbor"), 15: WELL})
    story.suspect("/web", "/batch", {5: 0.9, 15: None})
    story.gauge("llc_cgroup_lost_cpus", {5: 2, 15: None}, cgroup="/web")
    story.gauge("llc_cgroup_incident", {5: 1, 15: None}, cgroup="/db", cause="unknown")
    web = {**story.target, "cgroup": "/web"}
    story.expect("llc:incident:info + 0", 12,
                 ({**story.target, "cgroup": "/db", "workload": "db", "cause": "unknown"}, 1),
                 ({**web, "workload": "web", "workload_namespace": "shop", "workload_owner": "cart",
                   "cause": "neighbor", "suspect": "/batch", "suspect_workload": "batch",
                   "suspect_owner": "data/etl"}, 1))
    story.expect("round(100 * llc:incident:cost)", 12, (web, 25))
    story.expect("round(sum(sum_over_time(llc:incident:lost_seconds[1h])))", 20, ({}, 1200))
    story.expect("llc:incident:info or llc:incident:cost", 15)
    story.check()
