import type { Dashboard } from "@grafana/grafana-foundation-sdk/dashboard";

import { board, hostVariable, variable } from "./board.js";
import { chart, LACKING, list } from "./panels.js";
import { cacheShare, HOST, minute, named, WORKLOAD } from "./queries.js";
import { headline, history, quality, RATIO_COLUMNS, resctrl } from "./scope.js";

export function workload(): Dashboard {
  // The picker shows each workload's name, and its value is the cgroup's path.
  const known = `group by (cgroup, workload) (last_over_time(llc_cgroup_info{${HOST}}[$__range]))`;
  const cgroup = variable("cgroup", "Workload", `query_result(${known})`).regex(
    '/cgroup="(?<value>[^"]+)|workload="(?<text>[^"]+)/g',
  );
  const scores = `label_join(llc_cgroup_suspect_score{${WORKLOAD}}, "cgroup", "", "suspect")`;
  const ofProcesses = (gauge: string): string => minute(`llc_process_${gauge}`, WORKLOAD);
  const neighbours = `llc_cgroup_cache_references_per_second{${HOST}, cgroup!="$cgroup"} and on (cache_id) llc_cgroup_cache_references_per_second{${WORKLOAD}} > 0`;
  return board("Workload", "One service or container: its figures, its neighbours and its processes.", [hostVariable(), cgroup], {
    Workload: [...headline("cgroup", WORKLOAD), ...history("cgroup", WORKLOAD)],
    Neighbours: [
      chart({
        title: "Suspects",
        description: "How well each neighbour explains its open incident, from 0 to 1.",
        unit: "none",
        lacking: LACKING.suspects,
        opens: "workload",
        width: 24,
        queries: { "cache {{cache_id}}: {{workload}}": named(scores, HOST) },
      })
        .max(1)
        .height(6),
      chart({
        title: "References of its neighbours",
        description: "Per second, on the caches that it uses. Look for one that rose as its hit ratio fell.",
        unit: "short",
        lacking: LACKING.cgroups,
        opens: "workload",
        queries: { "cache {{cache_id}}: {{workload}}": named(`topk(10, ${neighbours})`, HOST) },
      }),
      chart({
        title: "Its share of each cache",
        description: "Of all the references and misses there.",
        unit: "percentunit",
        lacking: LACKING.cgroups,
        queries: {
          "cache {{cache_id}} references": cacheShare("references", WORKLOAD),
          "cache {{cache_id}} misses": cacheShare("misses", WORKLOAD),
        },
      }),
      ...resctrl(WORKLOAD),
    ],
    Processes: [
      list(
        {
          title: "Processes",
          description: "Over the last minute. Only the host's busiest processes have series.",
          unit: "short",
          lacking: LACKING.processes,
          width: 12,
          queries: {
            "misses/s": ofProcesses("misses_per_second"),
            "hit ratio": ofProcesses("hit_ratio"),
            margin: ofProcesses("hit_ratio_margin"),
          },
        },
        ["comm", "pid"],
        RATIO_COLUMNS,
      ),
      chart({
        title: "Misses by process",
        description: "Per second.",
        unit: "short",
        lacking: LACKING.processes,
        queries: { "{{comm}} {{pid}}": ofProcesses("misses_per_second") },
      }).height(9),
    ],
    "Data quality": quality(),
  });
}
