"""All four default events on arm64's own PMU driver. Each instruction takes four cycles here."""

import pytest

CYCLES_PER_INSTRUCTION = 4


@pytest.mark.parametrize("mode", ["auto", "count", "sample"])
def test_instructions_and_cycles_are_charged_and_nothing_is_throttled(rig, mode):
    flags = ["--events.references=instructions", "--events.misses=instructions"]
    daemon = rig.daemon(f"mode: {mode}", flags, interval="1s")
    loop = rig.spawn("sh", "-c", "i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done")
    assert loop.wait() == 0
    page = daemon.settled()
    references, misses, instructions, cycles = (
        page.total(f"llc_process_{event}_total", pid=loop.pid)
        for event in ("references", "misses", "instructions", "cycles"))
    assert instructions > 200_000 * 500
    assert [references, misses, cycles / CYCLES_PER_INSTRUCTION] == pytest.approx(
        [instructions] * 3, rel=0.05 if mode == "sample" else 0.005)
    assert page.total("llc_event_throttles_total") == 0
