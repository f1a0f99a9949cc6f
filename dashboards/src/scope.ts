// The panels that a host and a workload have alike.

import { bandChart, chart, figure, heatMap, LACKING, list, type Panel } from "./panels.js";
import { hitRatio, HOST, minute, missesPerKilo, named, quotient, rate } from "./queries.js";

export function headline(scope: string, labels: string): Panel[] {
  const lacking = LACKING.counters;
  const misses = rate(`llc_${scope}_misses_total`, labels);
  const references = rate(`llc_${scope}_references_total`, labels);
  return [
    figure({
      title: "Hit ratio",
      description: "One minus misses over references.",
      unit: "percentunit",
      lacking,
      queries: { "hit ratio": hitRatio(scope, labels) },
    }),
    figure({ title: "References", description: "Per second.", unit: "short", lacking, queries: { references } }),
    figure({ title: "Misses", description: "Per second.", unit: "short", lacking, queries: { misses } }),
    figure({
      title: "Misses per thousand instructions",
      description: "What the misses cost. A low hit ratio hardly matters while this is below 1.",
      unit: "short",
      lacking: LACKING.efficiency,
      queries: { misses: missesPerKilo(scope, labels) },
    }),
  ];
}

export function history(scope: string, labels: string): Panel[] {
  const metric = (name: string): string => `llc_${scope}_${name}`;
  const ratio = minute(metric("hit_ratio"), labels);
  const margin = minute(metric("hit_ratio_margin"), labels);
  const byOperation = (event: string): string => rate(metric(`operation_${event}_total`), labels, "operation");
  return [
    bandChart({
      title: "Hit ratio and its margin",
      description: "Over the last minute, with its 95% interval. The baseline comes from the shipped rules.",
      unit: "percentunit",
      lacking: LACKING.counters,
      queries: {
        "hit ratio": ratio,
        high: `clamp_max(${ratio} + ${margin}, 1)`,
        low: `clamp_min(${ratio} - ${margin}, 0)`,
        baseline: `llc:workload:baseline{${labels}${scope === "host" ? ', cgroup=""' : ""}}`,
      },
    }),
    chart({
      title: "References and misses",
      description: "Per second. More misses at steady references point to a neighbour, or to a larger working set.",
      unit: "short",
      lacking: LACKING.counters,
      queries: {
        references: minute(metric("references_per_second"), labels),
        misses: minute(metric("misses_per_second"), labels),
      },
    }),
    chart({
      title: "Cost of the misses",
      description: "If instructions per cycle hold while the misses rise, the work is not slowed.",
      unit: "short",
      lacking: LACKING.efficiency,
      width: 8,
      queries: {
        "misses per thousand instructions": missesPerKilo(scope, labels),
        "instructions per cycle": quotient(rate(metric("instructions_total"), labels), rate(metric("cycles_total"), labels)),
      },
    }),
    chart({
      title: "Loads and stores",
      description: "Demand accesses per second. They leave out prefetches, so they do not add up to the references.",
      unit: "short",
      lacking: LACKING.operations,
      width: 8,
      queries: { "{{operation}} references": byOperation("references"), "{{operation}} misses": byOperation("misses") },
    }),
    chart({
      title: "Cache bandwidth",
      description: "Access is what the cores ask of the last level; fill is what it fetches from memory.",
      unit: "Bps",
      lacking: LACKING.bandwidth,
      width: 8,
      queries: { access: rate(metric("access_bytes_total"), labels), fill: rate(metric("fill_bytes_total"), labels) },
    }),
  ];
}

export function resctrl(labels: string): Panel[] {
  // A group whose tasks belong to several workloads has no cgroup, and so no name.
  const withNames = (series: string): string => `${named(series, labels)} or ignoring (workload) ${series}`;
  return [
    chart({
      title: "Cache occupancy",
      description: "Bytes that each resctrl group holds. A new group starts at nothing and fills as it loads.",
      unit: "bytes",
      lacking: LACKING.resctrl,
      queries: { "{{resctrl_group}} {{workload}}, cache {{cache_id}}": withNames(`llc_occupancy_bytes{${labels}}`) },
    }),
    chart({
      title: "Memory traffic",
      description: "Between the cache and memory, by resctrl group.",
      unit: "Bps",
      lacking: LACKING.resctrl,
      queries: {
        "{{resctrl_group}} {{workload}}, {{locality}}": withNames(
          rate("llc_memory_traffic_bytes_total", labels, "instance, resctrl_group, cgroup, locality"),
        ),
      },
    }),
  ];
}

export function quality(): Panel[] {
  const lacking = LACKING.counters;
  return [
    list(
      {
        title: "Events",
        description: "Only the levels l3 and system are the last level. Stand-in events describe no cache.",
        unit: "percentunit",
        lacking,
        width: 8,
        queries: {
          running: `llc_event_info{${HOST}} * on (instance, event) group_left () llc_event_running_ratio{${HOST}}`,
        },
      },
      ["event", "spec", "level"],
    ),
    chart({
      title: "Coverage",
      description: "The shares of the CPUs that are measured and that are exact, and the share of the time that the counters run on the worst CPU.",
      unit: "percentunit",
      lacking: LACKING.exporter,
      width: 8,
      queries: {
        "CPUs attached": `llc_cpus_attached{${HOST}} / llc_cpus_online{${HOST}}`,
        "CPUs exact": `llc_cpus_exact{${HOST}} / llc_cpus_online{${HOST}}`,
        "counters running": `min(llc_event_running_ratio{${HOST}, event=~"references|misses"})`,
      },
    }).height(9),
    chart({
      title: "Losses",
      description: "References per second that are charged to nobody, and times per second that the kernel throttles.",
      unit: "short",
      lacking,
      width: 8,
      queries: {
        "{{reason}}": rate("llc_event_unattributed_total", `${HOST}, event="references"`, "reason"),
        throttles: rate("llc_event_throttles_total", HOST),
      },
    }).height(9),
    heatMap({
      title: "Exact CPUs",
      description: "1 where a CPU was counted exactly. 0 where it was sampled, or its counters were shared with other events.",
      unit: "short",
      lacking,
      width: 24,
      queries: { "{{cpu}}": `llc_cpu_exact{${HOST}}` },
    }),
  ];
}

/** The cgroups with the most misses, with the columns that tell what to make of them. */
export function workloadColumns(top: string, labels: string): Record<string, string> {
  const of = (series: string): string => `${top} * 0 + on (instance, cgroup) group_left () ${series}`;
  return {
    "misses/s": top,
    "hit ratio": of(minute("llc_cgroup_hit_ratio", labels)),
    margin: of(minute("llc_cgroup_hit_ratio_margin", labels)),
    "misses per 1000 instructions": of(`(${missesPerKilo("cgroup", labels, "instance, cgroup")})`),
  };
}

export const RATIO_COLUMNS = { "hit ratio": "percentunit", margin: "percentunit" };
