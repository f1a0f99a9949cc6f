import type { Dashboard } from "@grafana/grafana-foundation-sdk/dashboard";

import { board, hostVariable } from "./board.js";
import { chart, heatMap, LACKING, list } from "./panels.js";
import { cacheShare, HOST, minute, named, rate } from "./queries.js";
import { headline, history, quality, RATIO_COLUMNS, resctrl, workloadColumns } from "./scope.js";

export function host(): Dashboard {
  const top = (count: string): string => named(`topk(${count}, ${minute("llc_cgroup_misses_per_second", HOST)})`, HOST);
  const cgroups = { lacking: LACKING.cgroups, opens: "workload" } as const;
  return board("Host", "One host's last-level caches, and who uses them. Click a workload to open it.", [hostVariable()], {
    Host: [...headline("host", HOST), ...history("host", HOST)],
    Workloads: [
      list(
        {
          ...cgroups,
          title: "Top missers",
          description: "The twenty workloads with the most misses in the last minute.",
          unit: "short",
          queries: workloadColumns(top("20"), HOST),
        },
        ["workload", "instance", "cgroup"],
        RATIO_COLUMNS,
      ),
      chart({
        ...cgroups,
        title: "Misses by workload",
        description: "The ten highest at each moment, per second.",
        unit: "short",
        queries: { "{{workload}}": top("10") },
      }),
      chart({
        ...cgroups,
        title: "Hit ratio by workload",
        description: "Of the same workloads.",
        unit: "percentunit",
        queries: { "{{workload}}": `${top("10")} * 0 + on (instance, cgroup) group_left () ${minute("llc_cgroup_hit_ratio", HOST)}` },
      }),
    ],
    "Caches and memory": [
      chart({
        ...cgroups,
        title: "Share of each cache's references",
        description: "The five biggest users of each cache.",
        unit: "percentunit",
        width: 8,
        queries: { "cache {{cache_id}}: {{workload}}": named(`topk by (cache_id) (5, ${cacheShare("references", HOST)})`, HOST) },
      }),
      heatMap({
        title: "Misses by CPU",
        description: "Per second, read from each CPU's own counter.",
        unit: "short",
        lacking: LACKING.counters,
        width: 8,
        queries: { "{{cpu}}": rate("llc_cpu_misses_total", HOST, "cpu") },
      }),
      chart({
        title: "DRAM bandwidth",
        description: "At the memory controllers, with prefetches and devices.",
        unit: "Bps",
        lacking: LACKING.dram,
        width: 8,
        queries: { "socket {{socket}} {{direction}}": rate("llc_dram_bytes_total", HOST, "socket, direction") },
      }),
      ...resctrl(HOST),
    ],
    "Data quality": quality(),
  });
}
