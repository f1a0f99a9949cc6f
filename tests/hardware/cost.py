"""What a sample and a context switch cost the task that they interrupt. These have no limit."""

from harness.perf import perf_counts

SECONDS_PER_RUN = 0.25
# This is far more than the daemon takes by itself, so that the cost stands out from the noise.
SAMPLES_PER_SECOND = 8000


def of_a_sample(bench):
    steps = bench.steps_for(SECONDS_PER_RUN, "spin")
    alone = bench.seconds_of(steps, "spin")
    perf = bench.traffic("-s", steps, "spin", before="perf stat -x, -e instructions:u".split())
    instructions = sum(perf_counts(perf.communicate()[1]).values())
    # Both events count the loop's own instructions, so the number of samples in a run is known.
    period = int(2 * instructions / (SAMPLES_PER_SECOND * alone))
    daemon = bench.exporter(f"mode: sample\nsampling: {{period: {period}}}\nevents: "
                            "{references: 'instructions:u', misses: 'instructions:u', "
                            "efficiency: false}")
    added = bench.seconds_of(steps, "spin") - alone
    page = daemon.settled()
    assert page.total("llc_event_samples_total") > 0, "no sample was taken"
    assert page.total("llc_event_throttles_total") == 0, "the kernel throttled the samples"
    return None, f"{added / (2 * instructions / period) * 1e9:.0f} ns a sample"


def of_a_switch(bench):
    steps = bench.steps_for(SECONDS_PER_RUN, "pingpong")

    def nanoseconds(load):
        return bench.seconds_of(steps, load) / (2 * steps) * 1e9

    def added_by(mode, load="pingpong"):
        daemon = bench.exporter(f"mode: {mode}")
        watched = nanoseconds(load)
        daemon.stop()
        return watched - alone[load]
    alone = {load: nanoseconds(load) for load in ("pingpong", "threads")}
    return None, (f"{alone['pingpong']:.0f} ns a switch alone, {added_by('count'):+.0f} ns in "
                  f"count mode, {added_by('auto'):+.0f} ns in auto mode past its budget, "
                  f"{added_by('count', 'threads'):+.0f} ns inside one process")
