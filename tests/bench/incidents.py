"""How often the first suspect is right in simulated incidents, and what the detector takes."""

import json
from collections import defaultdict

from harness import BUILD, output
from report import row


def _is_right(incident: dict) -> bool:
    return incident["last_suspect"] == incident["culprit"]


def _rows_for(method: str, incidents: list[dict]) -> None:
    kinds = defaultdict(list)
    for incident in incidents:
        if incident["culprit"]:
            kinds[incident["kind"]].append(_is_right(incident))
    caused = [right for results in kinds.values() for right in results]
    row(f"Right first suspect, simulated and {method}", f"{sum(caused)} of {len(caused)}", "",
        "90% or more", sum(caused) >= 0.9 * len(caused))
    for kind, results in kinds.items():
        print(f"| Of those: {kind} | {sum(results)} of {len(results)} | | | |")
    named = [incident["ever_named"] for incident in incidents if not incident["culprit"]]
    row(f"A suspect is ever named without a culprit, simulated and {method}",
        f"{sum(named)} of {len(named)}", "", "5% or less", sum(named) <= 0.05 * len(named))


def suspects() -> None:
    lines = output(BUILD / "llc-simulate", "incidents", timeout=600).splitlines()
    incidents = [json.loads(line) for line in lines]
    _rows_for("counted", [incident for incident in incidents if not incident["sampled"]])
    _rows_for("sampled", [incident for incident in incidents if incident["sampled"]])


def detector() -> None:
    size = int(output(BUILD / "llc-simulate", "detector"))
    row("The detector's memory for each of 1,000 workloads with an incident and three suspects",
        f"{size:,} bytes", "", "4 KiB", size <= 4096)
