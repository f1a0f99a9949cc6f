"""The incidents on a host with ordinary programs, held against the ledger's cycles.

The host is quiet, a backup job starts, is frozen, thawed and stopped, and then search gets a bad
release. It all takes long, so one test plays it through, and the checks read what was seen.
"""

import json
from collections import namedtuple

import pytest
from harness import EXPORTER, output
from harness.rules import run_rule_test, selector
from modelled.realistic import RealisticHost

# Each act and its length in the guest's seconds.
FULL = {"quiet": 600, "backup": 120, "frozen": 28, "thawed": 60, "stopped": 60, "release": 120}
# The services first refill the cache that the daemon's start has emptied. After only a minute, that
# scatter still holds a threshold above SERIOUS_COST.
SHORT = {"quiet": 180, "backup": 50, "frozen": 10, "stopped": 14, "release": 36}
SECONDS_BETWEEN_LOOKS = 2
BACKUP, SEARCH = "/backup.service", "/search.service"

# A loss of this much must be reported, so soon, and so nearly right.
SERIOUS_COST, SECONDS_TO_NAME, COST_ERROR = 0.08, 60, 0.04
SECONDS_TO_RECOVER = 10
SECONDS_OF_PAUSE = 10  # A victim that is well for this long ends its incident.
# After a relapse, a victim must be well for up to this long. The act "stopped" waits for that.
SECONDS_TO_END = 125
MIN_COST = 0.05  # the default of incidents.min_cost
# The recorder has counters of its own, and its intervals do not begin with the daemon's.
REPLAY_SECONDS_ERROR, REPLAY_COST_ERROR = 5, 0.015

Look = namedtuple("Look", "time truth incidents")
# The page is from the end of the act.
Act = namedtuple("Act", "looks page")


def play(host, daemon, lengths):
    guest = host.guest
    beginnings = {"quiet": lambda: None, "backup": host.start_backup, "frozen": host.freeze_backup,
                  "thawed": host.thaw_backup, "stopped": host.stop_backup,
                  "release": host.release_bad_search}

    def look():
        return Look(guest.now(), host.truth(), daemon.incidents())

    acts = {}
    for name, seconds in lengths.items():
        beginnings[name]()
        looks = [look()]
        while (left := looks[0].time + seconds - guest.now()) > 0.1:
            guest.sleep(round(min(SECONDS_BETWEEN_LOOKS, left), 2))
            looks.append(look())
        while name == "stopped" and open_incidents(looks[-1]) and (
                looks[-1].time < looks[0].time + SECONDS_TO_END):
            guest.sleep(SECONDS_BETWEEN_LOOKS)
            looks.append(look())
        acts[name] = Act(looks, daemon.page())
    return acts


def spent(cgroup, looks):
    return looks[-1].truth[cgroup] - looks[0].truth[cgroup]


def spans(looks, seconds=10):
    """Every run of looks that covers about so many seconds."""
    ends = [look for look in looks if round(look.time - looks[0].time) >= seconds]
    return [[look for look in looks if 0 <= end.time - look.time <= seconds + 1] for end in ends]


def true_cost(acts, cgroup, looks):
    """The share of its cycles that the service would not have needed on the quiet host."""
    usual, actual = spent(cgroup, acts["quiet"].looks), spent(cgroup, looks)
    return 1 - actual.instructions * usual.cycles / usual.instructions / actual.cycles


def last_suffered(looks, incident):
    """An open incident's cost covers the time up to its latest change, and not a recovery since."""
    def essence(one):
        return one["cgroup"], one["start"], one["cost"]

    return next(look.time for look in looks if essence(incident) in map(essence, look.incidents))


def looks_during(acts, incident):
    looks = [look for act in acts.values() for look in act.looks]
    end = incident["end"] or last_suffered(looks, incident)
    first, last = (min(range(len(looks)), key=lambda index: abs(looks[index].time - time))
                   for time in (incident["start"], end))
    return looks[first:last + 1]


def services(acts):
    return sorted(acts["quiet"].looks[0].truth)


def steady_victims(acts, act):
    """Some services suffer only while their load is low. These suffer all the time."""
    victims = [cgroup for cgroup in services(acts)
               if all(true_cost(acts, cgroup, span) >= SERIOUS_COST
                      for span in spans(acts[act].looks))]
    assert victims
    return victims


def open_incidents(look):
    return {incident["cgroup"]: incident for incident in look.incidents if incident["end"] is None}


def first_suspect(incident):
    return incident["suspects"][0]["cgroup"] if incident["suspects"] else None


def blames_backup(look, cgroup):
    incident = open_incidents(look).get(cgroup)
    return bool(incident) and (incident["cause"], first_suspect(incident)) == ("neighbor", BACKUP)


def check_that_the_load_rises_and_falls(acts):
    """Each service's instructions follow its requests, whether or not a neighbour runs."""
    looks = [look for name, act in acts.items() if name != "release" for look in act.looks]
    for cgroup in services(acts):
        rates = [spent(cgroup, span).instructions / (span[-1].time - span[0].time)
                 for span in spans(looks)]
        print(f"{cgroup}: the highest load is {max(rates) / min(rates):.1f} times the lowest")
        assert max(rates) > 2 * min(rates)


def check_that_a_quiet_host_has_no_incident(acts):
    looks, page = acts["quiet"]
    assert [incident for look in looks for incident in look.incidents] == []
    assert page.series("llc_cgroup_incident") == []
    assert page.total("llc_cgroup_lost_cycles_total") == 0
    # A daemon that judges nobody would have no incident either.
    judged = {labels["cgroup"] for labels, _ in page.series("llc_cgroup_slowdown_ratio")}
    assert judged >= set(services(acts))


def check_that_each_serious_loss_names_the_neighbour_in_time(acts):
    looks = acts["backup"].looks
    delays = {}
    for cgroup in services(acts):
        cost = true_cost(acts, cgroup, looks)
        delay = next((round(look.time - looks[0].time) for look in looks
                      if blames_backup(look, cgroup)), None)
        print(f"{cgroup} truly loses {cost:.1%} beside backup; seconds to name it: {delay}")
        if cost >= SERIOUS_COST:
            delays[cgroup] = delay
    assert len(delays) >= 2
    assert all(delay is not None and delay <= SECONDS_TO_NAME for delay in delays.values()), delays


def check_that_only_busy_services_are_victims_and_only_backup_is_a_suspect(acts):
    incidents = [incident for act in acts.values() for look in act.looks
                 for incident in look.incidents]
    assert {incident["cgroup"] for incident in incidents} <= set(services(acts))
    assert {suspect["cgroup"] for incident in incidents
            for suspect in incident["suspects"]} == {BACKUP}


def check_the_costs(acts):
    errors = []
    for name in ("backup", "release"):
        for incident in acts[name].looks[-1].incidents:
            cgroup, cost = incident["cgroup"], incident["cost"]
            truth = true_cost(acts, cgroup, looks_during(acts, incident))
            print(f"after {name}: {cgroup} has lost {cost:.1%}, and truly {truth:.1%}")
            errors.append(abs(cost - truth))
    assert max(errors) <= COST_ERROR
    ranks = [(not incident["recovered"], incident["recent_cost"])
             for incident in open_incidents(acts["backup"].looks[-1]).values()]
    assert ranks == sorted(ranks, reverse=True)


def check_the_metrics(acts):
    looks, page = acts["backup"]
    for cgroup in steady_victims(acts, "backup"):
        assert page.value("llc_cgroup_incident", cgroup=cgroup, cause="neighbor") == 1
        assert page.value("llc_cgroup_slowdown_ratio", cgroup=cgroup) > MIN_COST
        during = looks_during(acts, open_incidents(looks[-1])[cgroup])
        lost = page.value("llc_cgroup_lost_cycles_total", cgroup=cgroup)
        assert lost / spent(cgroup, during).cycles == pytest.approx(
            true_cost(acts, cgroup, during), abs=COST_ERROR)


def check_that_a_service_stays_a_victim_while_it_pays(acts):
    looks = acts["backup"].looks
    for cgroup in steady_victims(acts, "backup"):
        named = [blames_backup(look, cgroup) for look in looks]
        assert all(named[named.index(True):]), cgroup
        assert [incident["cgroup"] for incident in looks[-1].incidents].count(cgroup) == 1
    if "thawed" in acts:
        last = acts["thawed"].looks[-1]
        for cgroup in steady_victims(acts, "thawed"):
            assert blames_backup(last, cgroup) and not open_incidents(last)[cgroup]["recovered"]


def check_that_the_recovery_shows_within_seconds(acts):
    """A service with little load goes on paying while it refills the cache, as the ledger shows."""
    looks, page = acts["frozen"]

    def still_slow(look):
        return {cgroup for cgroup, incident in open_incidents(look).items()
                if not incident["recovered"] or (incident["slowdown"] or 0) >= MIN_COST}

    def well_during(span):
        """The daemon judges by the last seconds, in which a periodic job can hurt a service."""
        return {cgroup for cgroup in services(acts)
                if all(true_cost(acts, cgroup, part) < MIN_COST / 2
                       for part in (span, span[-3:-1], span[-2:]))}

    for cgroup in sorted(still_slow(looks[0])):
        delay = next((round(look.time - looks[0].time) for look in looks
                      if cgroup not in still_slow(look)), None)
        print(f"{cgroup}: seconds until it has recovered: {delay}")
    due = spans(looks, SECONDS_TO_RECOVER)
    assert still_slow(looks[0]) & well_during(due[0])
    for span in due:
        assert not still_slow(span[-1]) & well_during(span)
    for cgroup in well_during(due[-1]):
        assert page.value("llc_cgroup_slowdown_ratio", cgroup=cgroup) < MIN_COST, cgroup
    assert open_incidents(acts["stopped"].looks[-1]) == {}
    assert acts["stopped"].page.series("llc_cgroup_incident") == []


def check_that_the_bad_release_names_nobody(acts):
    looks = acts["release"].looks
    cost = true_cost(acts, SEARCH, looks)
    print(f"the bad release truly costs {cost:.1%}")
    assert cost >= SERIOUS_COST
    assert SEARCH in open_incidents(looks[-1])
    for look in looks:
        for incident in open_incidents(look).values():
            assert incident["suspects"] == [] and incident["cause"] != "neighbor", incident


def blame(incident):
    return incident["cgroup"], incident["cause"], first_suspect(incident)


def joined_as_in(others, incidents):
    """A pause that is about long enough to end an incident may end it for one observer only."""
    def is_borderline(before, after):
        pause = after["start"] - before["end"]
        return abs(pause - SECONDS_OF_PAUSE) <= REPLAY_SECONDS_ERROR and any(
            blame(one) == blame(after) and one["start"] < before["end"]
            and after["start"] < (one["end"] or 0) for one in others)

    joined = []
    for one in sorted(incidents, key=lambda one: (one["cgroup"], one["start"])):
        follows = joined and one["end"] and blame(joined[-1]) == blame(one)
        if follows and is_borderline(joined[-1], one):
            parts = joined.pop(), one
            lost = sum(part["cost"] * (part["end"] - part["start"]) for part in parts)
            start = parts[0]["start"]
            one = {**one, "start": start, "cost": lost / (one["end"] - start)}
        joined.append(one)
    return joined


def check_the_replay(live, replayed):
    live, replayed = joined_as_in(replayed, live), joined_as_in(live, replayed)
    assert list(map(blame, replayed)) == list(map(blame, live))
    for ours, theirs in zip(live, replayed):
        for field, error in (("start", REPLAY_SECONDS_ERROR), ("end", REPLAY_SECONDS_ERROR),
                             ("cost", REPLAY_COST_ERROR)):
            assert theirs[field] == pytest.approx(ours[field], abs=error), (field, ours, theirs)


@pytest.mark.on("intel-6.1")
def test_incidents_follow_the_ledger_and_a_replay_finds_the_same(guest, request, tmp_path):
    host = RealisticHost(guest)
    daemon = guest.daemon("mode: count")
    recorder = guest.spawn("sh -c 'exec llc-exporter record --by cgroup --mode count >/tmp/rows'",
                           "record.service")
    acts = play(host, daemon, SHORT if request.config.getoption("--short") else FULL)
    recorder.signal("TERM")
    recorder.wait()
    assert host.stopped_services() == {}
    recording = tmp_path / "recording.csv"
    recording.write_text(guest.output("cat /tmp/rows"))
    print(f"the recording is {recording}")

    check_that_the_load_rises_and_falls(acts)
    check_that_a_quiet_host_has_no_incident(acts)
    check_that_each_serious_loss_names_the_neighbour_in_time(acts)
    check_that_only_busy_services_are_victims_and_only_backup_is_a_suspect(acts)
    check_the_costs(acts)
    check_the_metrics(acts)
    check_that_a_service_stays_a_victim_while_it_pays(acts)
    check_that_the_recovery_shows_within_seconds(acts)
    check_that_the_bad_release_names_nobody(acts)
    replayed = json.loads(output(EXPORTER, "replay", "--json", recording))["incidents"]
    check_the_replay(acts["release"].looks[-1].incidents, replayed)


@pytest.mark.long
@pytest.mark.on("intel-6.1")
def test_a_quiet_host_raises_no_alert(guest, tmp_path):
    """For the rules, each of the guest's seconds is a minute. The counters are scaled to match."""
    host = RealisticHost(guest)
    daemon = guest.daemon("mode: count")
    seconds_between, pages = 4, []
    for _ in range(30):
        guest.sleep(seconds_between)
        pages.append(daemon.page())
    inputs = {}
    for number, page in enumerate(pages):
        for name, family in page.families.items():
            for labels, value in family:
                series = selector(name, {"job": "llc-exporter", "instance": "h", **labels})
                values = inputs.setdefault(series, ["stale"] * len(pages))
                values[number] = repr(value * 60 if name.endswith("_total") else value)

    def expect(expression, values):
        return {"expr": expression, "eval_time": f"{(len(pages) - 1) * seconds_between}m",
                "exp_samples": [{"labels": "{}", "value": value} for value in values]}
    watched = "|".join(host.truth())
    run_rule_test(tmp_path, {
        "interval": f"{seconds_between}m",
        "input_series": [{"series": series, "values": " ".join(values)}
                         for series, values in inputs.items()],
        "promql_expr_test": [
            expect(f'count(llc:workload:baseline{{cgroup=~"{watched}"}})', [len(host.truth())]),
            expect('last_over_time(ALERTS{alertstate="firing"}[1d])', [])]})
