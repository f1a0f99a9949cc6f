# Recording rules and alerts for llc-exporter. They need Prometheus 2.42 or later.
# docs/runbook.md explains each alert. The order of the rules within a group matters, and Mimir allows 20 in each.
#
# When a target's labels change, its old and new series overlap for a while, and one duplicate in a join would stop a
# rule for all hosts. So a side of a join that must be unique is reduced to one series for each workload first,
# and a label is removed before it is set.
groups:
  - name: llc-exporter-thresholds
    rules:
      # Every alert links to the runbook and to a dashboard. Set their addresses here.
      - record: llc:links
        expr: vector(1)
        labels:
          runbook: file:///usr/share/doc/llc-exporter/docs/runbook.md
          grafana: http://localhost:3000
      # How far below its baseline a hit ratio must be, beyond its margin. 0.1 is ten points.
      - record: llc:threshold:drop
        expr: vector(0.1)
      # A workload with fewer references per second is not judged.
      - record: llc:threshold:references
        expr: vector(10000)
      # A neighbour is named if its llc_cgroup_suspect_score is this high. The daemon serves none below 0.5.
      - record: llc:threshold:suspect_score
        expr: vector(0.5)
      # A counter that runs for less than this share of the time is starved.
      - record: llc:threshold:running
        expr: vector(0.05)
      # The share of the references that may be charged to nobody.
      - record: llc:threshold:unattributed
        expr: vector(0.05)
      # The share of an event that may be lost to throttling.
      - record: llc:threshold:lost
        expr: vector(0.01)
      # An event that was not counting on every CPU for this share of the time has no recorded rate.
      - record: llc:threshold:incomplete
        expr: vector(0.01)
      # To accept a lower ratio as normal, match those workloads here for two hours, as in
      # {workload=~"shop/cart-.*"}.
      - record: llc:relearn
        expr: llc:workload:info{workload="none"}

  - name: llc-exporter-hosts
    rules:
      # Here and below, the host is one more workload, the one without a cgroup label.
      # `workload` is the name that people know.
      - record: llc:workload:info
        expr: >-
          topk by (job, instance, cgroup) (1, llc_cgroup_info)
          or label_replace(group without (window, workload) (llc_host_references_per_second), "workload", "the whole host", "", "")

      # The events whose counters fell short, so that a rate taken from them would be too low.
      - record: llc:event:incomplete
        expr: rate(llc_event_incomplete_seconds_total[5m]) > scalar(llc:threshold:incomplete)

      - record: host:llc_references:rate5m
        expr: rate(llc_host_references_total[5m]) unless on (job, instance) llc:event:incomplete{event="references"}
      - record: host:llc_misses:rate5m
        expr: rate(llc_host_misses_total[5m]) unless on (job, instance) llc:event:incomplete{event="misses"}
      - record: host:llc_hit_ratio:rate5m
        expr: clamp_min(1 - host:llc_misses:rate5m / (host:llc_references:rate5m > 0), 0)
      - record: host:llc_misses_per_thousand_instructions:rate5m
        expr: >-
          1000 * host:llc_misses:rate5m / (rate(llc_host_instructions_total[5m]) > 0)
          unless on (job, instance) rate(llc_event_incomplete_seconds_total{event="instructions"}[5m]) > 0
      - record: host:llc_instructions_per_cycle:rate5m
        expr: rate(llc_host_instructions_total[5m]) / (rate(llc_host_cycles_total[5m]) > 0)

      - record: cgroup_cache:llc_references:share
        expr: >-
          llc_cgroup_cache_references_per_second / ignoring (cgroup) group_left ()
          (sum without (cgroup) (llc_cgroup_cache_references_per_second) > 0)
      - record: cgroup_cache:llc_misses:share
        expr: >-
          llc_cgroup_cache_misses_per_second / ignoring (cgroup) group_left ()
          (sum without (cgroup) (llc_cgroup_cache_misses_per_second) > 0)

  - name: llc-exporter-workloads
    rules:
      - record: cgroup:llc_references:rate5m
        expr: >-
          sum by (job, instance, cgroup) (rate(llc_cgroup_references_total[5m])) * on (job, instance, cgroup) group_right ()
          group without (runtime, container_id, workload_container) (llc:workload:info)
          unless on (job, instance) llc:event:incomplete{event="references"}
      - record: cgroup:llc_misses:rate5m
        expr: >-
          sum by (job, instance, cgroup) (rate(llc_cgroup_misses_total[5m])) * on (job, instance, cgroup) group_right ()
          group without (runtime, container_id, workload_container) (llc:workload:info)
          unless on (job, instance) llc:event:incomplete{event="misses"}
      - record: cgroup:llc_hit_ratio:rate5m
        expr: clamp_min(1 - cgroup:llc_misses:rate5m / (cgroup:llc_references:rate5m > 0), 0)
      - record: cgroup:llc_misses_per_thousand_instructions:rate5m
        expr: >-
          1000 * rate(llc_cgroup_misses_total[5m]) / (rate(llc_cgroup_instructions_total[5m]) > 0)
          unless on (job, instance) rate(llc_event_incomplete_seconds_total{event="instructions"}[5m]) > 0
      - record: cgroup:llc_instructions_per_cycle:rate5m
        expr: rate(llc_cgroup_instructions_total[5m]) / (rate(llc_cgroup_cycles_total[5m]) > 0)

      - record: pod:llc_references:rate5m
        expr: sum by (workload_namespace, workload_pod) (cgroup:llc_references:rate5m{workload_pod!=""})
      - record: pod:llc_misses:rate5m
        expr: sum by (workload_namespace, workload_pod) (cgroup:llc_misses:rate5m{workload_pod!=""})
      - record: pod:llc_hit_ratio:rate5m
        expr: clamp_min(1 - pod:llc_misses:rate5m / (pod:llc_references:rate5m > 0), 0)
      - record: namespace:llc_references:rate5m
        expr: sum by (workload_namespace) (pod:llc_references:rate5m)
      - record: namespace:llc_misses:rate5m
        expr: sum by (workload_namespace) (pod:llc_misses:rate5m)
      - record: namespace:llc_hit_ratio:rate5m
        expr: clamp_min(1 - namespace:llc_misses:rate5m / (namespace:llc_references:rate5m > 0), 0)
      - record: unit:llc_references:rate5m
        expr: sum by (unit) (cgroup:llc_references:rate5m{unit!="", workload_pod=""})
      - record: unit:llc_misses:rate5m
        expr: sum by (unit) (cgroup:llc_misses:rate5m{unit!="", workload_pod=""})
      - record: unit:llc_hit_ratio:rate5m
        expr: clamp_min(1 - unit:llc_misses:rate5m / (unit:llc_references:rate5m > 0), 0)
      - record: owner:llc_references:rate5m
        expr: sum by (workload_namespace, workload_owner) (cgroup:llc_references:rate5m{workload_owner!=""})
      - record: owner:llc_misses:rate5m
        expr: sum by (workload_namespace, workload_owner) (cgroup:llc_misses:rate5m{workload_owner!=""})
      - record: owner:llc_hit_ratio:rate5m
        expr: clamp_min(1 - owner:llc_misses:rate5m / (owner:llc_references:rate5m > 0), 0)
      - record: slice:llc_references:rate5m
        expr: sum by (slice) (cgroup:llc_references:rate5m{slice!=""})
      - record: slice:llc_misses:rate5m
        expr: sum by (slice) (cgroup:llc_misses:rate5m{slice!=""})
      - record: slice:llc_hit_ratio:rate5m
        expr: clamp_min(1 - slice:llc_misses:rate5m / (slice:llc_references:rate5m > 0), 0)

  # These read the window gauges, which come with their margin and are right from a workload's first scrape.
  - name: llc-exporter-slowdowns
    rules:
      # This is the hit ratio of a workload that is busy enough to be judged, while nothing is throttled.
      # Three minutes hold two scrapes even when those are a minute apart.
      - record: llc:workload:judged
        expr: >-
          max by (job, instance, cgroup) (
            llc_cgroup_hit_ratio{window="5m", cgroup!="other"}
            and llc_cgroup_references_per_second{window="5m"} >= scalar(llc:threshold:references)
            or llc_host_hit_ratio{window="5m"} and llc_host_references_per_second{window="5m"} >= scalar(llc:threshold:references))
          unless on (job, instance) increase(llc_event_throttles_total{event=~"references|misses"}[3m]) > 0

      # The baseline is the hit ratio of the last hour's normal moments, once some of them are half an hour old and the
      # current ratio agrees. Otherwise it stays as it was. A new workload takes the lowest of the same owner and
      # container on any host, which is marked as inherited until the workload has been normal. An HTCondor slot has none,
      # because its history is that of other jobs.
      - record: llc:workload:baseline
        expr: >-
          max by (job, instance, cgroup, inherited) (
            1 - sum by (job, instance, cgroup) (sum_over_time(llc:workload:normal_misses[1h]))
              / sum by (job, instance, cgroup) (sum_over_time(llc:workload:normal_references[1h]))
            < llc:workload:judged + scalar(llc:threshold:drop) / 2
            and on (job, instance, cgroup) last_over_time(llc:workload:normal_references[30m] offset 30m)
            unless on (job, instance, cgroup) llc:workload:sagging
            or on (job, instance, cgroup) (
              last_over_time(llc:workload:baseline{inherited=""}[1h])
              or on (job, instance, cgroup) max without (inherited) (llc:workload:baseline{inherited="yes"})
              and on (job, instance, cgroup) llc:workload:normal_references
              or on (job, instance, cgroup) last_over_time(llc:workload:baseline{inherited="yes"}[1h])
              or on (job, instance, cgroup) label_replace(
                group by (instance, cgroup, job, workload_namespace, workload_owner, workload_container) (llc_cgroup_info{workload_owner!=""})
                * on (job, workload_namespace, workload_owner, workload_container) group_left () last_over_time(llc:owner:baseline[1h]),
                "inherited", "yes", "", "")
            ) unless on (job, instance, cgroup) llc:relearn
          ) * on (job, instance, cgroup) group_left (workload_namespace, workload_owner, workload_container)
          topk by (job, instance, cgroup) (1, llc:workload:info{runtime!="htcondor"})
      - record: llc:owner:baseline
        expr: min by (job, workload_namespace, workload_owner, workload_container) (llc:workload:baseline{workload_owner!=""})

      # A ratio that is half the threshold below the baseline, beyond its margin, is not normal. So the
      # baseline stays, and a lasting drop keeps alerting.
      - record: llc:workload:fall
        expr: >-
          max by (job, instance, cgroup) (
            llc:workload:baseline - on (job, instance, cgroup) group_left () llc:workload:judged > scalar(llc:threshold:drop) / 2)
      - record: llc:workload:sagging
        expr: >-
          min by (job, instance, cgroup) (
            llc:workload:fall - on (job, instance, cgroup) group_right ()
            (llc_cgroup_hit_ratio_margin{window="5m"} or llc_host_hit_ratio_margin{window="5m"})) > scalar(llc:threshold:drop) / 2
      - record: llc:workload:dropped
        expr: llc:workload:sagging > scalar(llc:threshold:drop)
      - record: llc:workload:normal_references
        expr: >-
          max by (job, instance, cgroup) (llc_cgroup_references_per_second{window="5m"} or llc_host_references_per_second{window="5m"})
          and llc:workload:judged unless llc:workload:sagging
      - record: llc:workload:normal_misses
        expr: (1 - llc:workload:judged) * llc:workload:normal_references

      # These are the labels of a workload's alerts: the target's, and its names. `namespace` is the workload's, for routing.
      - record: llc:workload:troubled
        expr: >-
          label_replace(
            group without (unit, slice, runtime, container_id, workload_pod, workload_container,
                           severity, scope, cause, suspect, suspect_workload, cache_id) (
              topk by (job, instance, cgroup) (1, llc:workload:info
                and on (job, instance, cgroup) (llc:workload:sagging or llc_cgroup_incident or llc_cgroup_suspect_score))),
            "namespace", "$1", "workload_namespace", "(.+)")

      # This is the best suspect of each incident, with its name, and its owner as NAMESPACE/OWNER.
      - record: llc:workload:suspect
        expr: >-
          topk by (job, instance, cgroup) (1, llc_cgroup_suspect_score >= scalar(llc:threshold:suspect_score))
          * on (job, instance, suspect) group_left (suspect_workload, suspect_owner) label_join(label_join(label_join(
            topk by (job, instance, cgroup) (1, llc_cgroup_info
              and on (job, instance, cgroup) label_join(group by (job, instance, suspect) (llc_cgroup_suspect_score), "cgroup", "", "suspect")),
            "suspect", "", "cgroup"), "suspect_workload", "", "workload"), "suspect_owner", "/", "workload_namespace", "workload_owner")

      # This is the share of its CPU time that a victim has lost in five minutes.
      - record: llc:incident:cost
        expr: >-
          max by (job, instance, cgroup) (
            (rate(llc_cgroup_lost_cycles_total[5m]) > 0) / rate(llc_cgroup_cycles_total[5m]) and on (job, instance, cgroup) llc_cgroup_incident)

      # This is an incident's one warning. The cause is no label, because it can change.
      - alert: LLCSlowdown
        expr: >-
          llc:incident:cost * on (job, instance, cgroup) group_right () llc:workload:troubled
          and on (job, instance, cgroup) llc_cgroup_incident{cause!~"throttled|cpu_wait"}
        for: 5m
        keep_firing_for: 3m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{- $own := printf "{job=%q,instance=%q,cgroup=%q}" $labels.job $labels.instance $labels.cgroup -}}
            {{ $labels.workload }} on {{ $labels.instance }} is losing {{ $value | humanizePercentage }} of its CPU time.
            {{- with print "llc_cgroup_incident" $own | query }} The cause is {{ . | first | label "cause" }}.{{ end }}
            {{- with print "llc:workload:suspect" $own | query }}
            The suspect is {{ . | first | label "suspect_workload" }}, on cache {{ . | first | label "cache_id" }}.{{ end }}
          description: &what_to_do >-
            {{- $host := printf "job=%q,instance=%q" $labels.job $labels.instance -}}
            {{- $cache := ".*" -}}
            {{- with printf "topk(1, llc_cgroup_cache_misses_per_second{%s,cgroup=%q})" $host $labels.cgroup | query -}}
            {{- $cache = . | first | label "cache_id" -}}{{- end -}}
            {{- $others := printf "cgroup_cache:llc_misses:share{%s,cache_id=~%q,cgroup!=%q} > 0" $host $cache $labels.cgroup -}}
            {{- $names := printf "on (cgroup) group_left (workload) topk by (cgroup) (1, llc:workload:info{%s})" $host -}}
            {{- range printf "sort_desc(topk(3, max by (cgroup, cache_id) (%s)) * %s)" $others $names | query -}}
            {{ .Labels.workload }} makes {{ .Value | humanizePercentage }} of the misses on cache {{ .Labels.cache_id }}.
            {{ end -}}
            Run this on the host: llc-exporter explain
            {{- if match `^[\w/][\w@./:-]*$` $labels.workload }} {{ $labels.workload }}
            {{- else if $labels.cgroup }} -- '{{ reReplaceAll `'` `'"'"'` $labels.workload }}'{{ end }}
          runbook: docs/runbook.md#llcslowdown
          runbook_url: '{{ with query "llc:links" }}{{ . | first | label "runbook" }}{{ end }}#llcslowdown'
          # The link shows the hour before the notification, so that it still works when the workload has gone.
          dashboard_url: &dashboard >-
            {{ with query "llc:links" }}{{ . | first | label "grafana" }}{{ end }}/d/llc-
            {{- if $labels.cgroup }}workload?var-cgroup={{ urlquery $labels.cgroup }}&{{ else }}host?{{ end -}}
            var-instance={{ urlquery $labels.instance -}}
            &from={{ query "vector(time() - 3600)" | first | value | printf "%.0f000" -}}
            &to={{ query "vector(time())" | first | value | printf "%.0f000" }}

      # A daemon knows only its own host's pods. So one that still has an inherited baseline is held to the
      # speed that its owner's pods had when they were last normal.
      - record: llc:owner:usual_ipc
        expr: >-
          avg by (job, workload_namespace, workload_owner, workload_container) (
            llc:workload:baseline{workload_owner!=""} ^ 0 * on (job, instance, cgroup) group_left ()
            max by (job, instance, cgroup) (cgroup:llc_instructions_per_cycle:rate5m) and on (job, instance, cgroup) llc:workload:normal_references)
          or on (job, workload_namespace, workload_owner, workload_container) last_over_time(llc:owner:usual_ipc[1h])
          and on (job, workload_namespace, workload_owner, workload_container) llc:workload:baseline{inherited="yes"}

      # The daemon has put a cost on this drop, even if it has since accepted the new speed.
      - record: llc:workload:reported
        expr: llc:workload:sagging and (last_over_time(llc:incident:cost[1h]) or last_over_time(llc:workload:reported[1h]))

      # A drop is a warning only if its cost is unknown, or if a new pod is 5% slower than the earlier ones. On a host
      # that knows costs, it never is for a workload that the daemon has reported or ignores, or that uses less than about 3% of a CPU.
      - record: llc:workload:unexplained
        expr: >-
          llc:workload:dropped{cgroup!=""} and on (job, instance, cgroup) (
            (llc:workload:dropped unless on (job, instance) (
                last_over_time(llc_cgroups_judged[5m]) and on (job, instance) last_over_time(llc_host_cycles_total[5m]))
              or llc_cgroup_lost_cycles_total) unless on (job, instance, cgroup) last_over_time(llc_cgroup_slowdown_ratio[5m])
            or cgroup:llc_instructions_per_cycle:rate5m < on (job, instance, cgroup) group_left () 0.95 * max by (job, instance, cgroup) (
              llc:workload:baseline{inherited="yes"} ^ 0 * on (job, workload_namespace, workload_owner, workload_container) group_left () llc:owner:usual_ipc))
          unless on (job, instance, cgroup) (llc:workload:reported or rate(llc_cgroup_cycles_total[5m]) < 1e8)
          unless on (job, instance, cgroup) last_over_time(llc_cgroup_incident{cause=~"throttled|cpu_wait"}[10m])
      - alert: LLCHitRatioDrop
        expr: >-
          (llc:workload:judged and llc:workload:dropped) * on (job, instance, cgroup) group_right () (
            label_replace(llc:workload:troubled and on (job, instance, cgroup) llc:workload:unexplained, "severity", "warning", "", "")
            or on (job, instance, cgroup) label_replace(llc:workload:troubled, "severity", "info", "", ""))
        for: 5m
        keep_firing_for: 5m
        labels:
          scope: "{{ if $labels.cgroup }}cgroup{{ else }}host{{ end }}"
        annotations:
          summary: >-
            {{- $own := printf "{job=%q,instance=%q,cgroup=%q}" $labels.job $labels.instance $labels.cgroup -}}
            The cache hit ratio of {{ $labels.workload }} on {{ $labels.instance }} fell to
            {{ $value | humanizePercentage }}
            {{- with print "llc:workload:baseline" $own | query }},
            from {{ . | first | value | humanizePercentage }}{{ end }}.
            {{- with print "llc:workload:suspect" $own | query }}
            The likely cause is {{ . | first | label "suspect_workload" }}.{{ end }}
          description: *what_to_do
          runbook: docs/runbook.md#llchitratiodrop
          runbook_url: '{{ with query "llc:links" }}{{ . | first | label "runbook" }}{{ end }}#llchitratiodrop'
          dashboard_url: *dashboard

      # This repeats an alert's suspect as labels, for dashboards and automation. It has no delay of its
      # own, so that each of a chain of short jobs is named.
      - alert: LLCNoisyNeighbor
        expr: >-
          topk by (job, instance, cgroup) (1, llc:workload:suspect)
          * on (job, instance, cgroup) group_right (suspect, suspect_workload, cache_id) llc:workload:troubled
          and on (job, instance, cgroup) ALERTS{alertname=~"LLCSlowdown|LLCHitRatioDrop", alertstate="firing"}
        keep_firing_for: 3m
        labels:
          severity: info
        annotations:
          summary: >-
            {{ $labels.suspect_workload }} is the likely cause of the cache misses of {{ $labels.workload }}
            on {{ $labels.instance }}, cache {{ $labels.cache_id }}.
          runbook: docs/runbook.md#llcnoisyneighbor
          runbook_url: '{{ with query "llc:links" }}{{ . | first | label "runbook" }}{{ end }}#llcnoisyneighbor'
          dashboard_url: *dashboard

  # The dashboards read these. They exist only during incidents, so they are quick to add up over any time.
  - name: llc-exporter-incidents
    rules:
      - record: llc:incident:info
        expr: >-
          topk by (job, instance, cgroup) (1, group by (job, instance, cgroup, cause) (llc_cgroup_incident))
          * on (job, instance, cgroup) group_left (workload, workload_namespace, workload_owner) topk by (job, instance, cgroup) (1, llc:workload:troubled)
          * on (job, instance, cgroup) group_left (suspect, suspect_workload, suspect_owner)
          topk by (job, instance, cgroup) (1, llc:workload:suspect ^ 0 or on (job, instance, cgroup) llc:workload:troubled)
      - record: llc:incident:last_seen
        expr: time() * llc:incident:info
      - record: llc:incident:loss
        expr: llc:incident:info * on (job, instance, cgroup) group_left () llc:incident:cost
      # Each value is the CPU time that was lost since the evaluation before.
      - record: llc:incident:clock
        expr: vector(time())
      - record: llc:incident:lost_seconds
        expr: >-
          topk by (job, instance, cgroup) (1, llc:incident:info) * on (job, instance, cgroup) group_left () max by (job, instance, cgroup) (llc_cgroup_lost_cpus)
          * on () group_left () max(idelta(llc:incident:clock[5m]))

  # These read the last value of a gauge, so that a failed scrape does not interrupt an alert.
  - name: llc-exporter-health
    rules:
      # A target is an exporter if it has served its metrics, or if its job is named after it.
      - record: llc:exporter:up
        expr: >-
          group by (job, instance) (llc_exporter_build_info)
          or max by (job, instance) (up == 0)
          and on (job, instance) (last_over_time(llc:exporter:up[1h]) or up{job=~"llc|.*llc[-_]?exporter"})
      - alert: LLCExporterDown
        expr: max without (severity) (up == 0 and on (job, instance) llc:exporter:up == 0)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: llc-exporter on {{ $labels.instance }} cannot be scraped.
          runbook: docs/runbook.md#llcexporterdown
          runbook_url: '{{ with query "llc:links" }}{{ . | first | label "runbook" }}{{ end }}#llcexporterdown'
          dashboard_url: *dashboard

      - alert: LLCCollectionStalled
        expr: >-
          max without (severity) (
            changes(llc_exporter_last_collection_timestamp_seconds[3m]) == 0
            and count_over_time(llc_exporter_last_collection_timestamp_seconds[3m]) > 1)
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: llc-exporter on {{ $labels.instance }} answers, but has stopped collecting.
          runbook: docs/runbook.md#llccollectionstalled
          runbook_url: '{{ with query "llc:links" }}{{ . | first | label "runbook" }}{{ end }}#llccollectionstalled'
          dashboard_url: *dashboard

      - alert: LLCWindowMissing
        expr: >-
          (
            label_replace(group without (version, mode, window, severity) (last_over_time(llc_exporter_build_info[5m])), "window", "1m", "", "")
            or label_replace(group without (version, mode, window, severity) (last_over_time(llc_exporter_build_info[5m])), "window", "5m", "", "")
          ) unless on (job, instance, window) last_over_time(llc_exporter_window_seconds[5m])
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: llc-exporter on {{ $labels.instance }} lacks the {{ $labels.window }} window.
          runbook: docs/runbook.md#llcwindowmissing
          runbook_url: '{{ with query "llc:links" }}{{ . | first | label "runbook" }}{{ end }}#llcwindowmissing'
          dashboard_url: *dashboard

      # A machine without counters is no fault, unless it has measured in the last six hours.
      - alert: LLCEventsUnavailable
        expr: >-
          min without (event, severity) (last_over_time(llc_event_available{event=~"references|misses"}[5m])) == 0
          unless on (job, instance) (
            last_over_time(llc_cache_events_unavailable{reason="hardware"}[5m])
            unless on (job, instance) max_over_time(llc_host_hit_ratio{window="5m"}[6h]))
        for: 10m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.instance }} cannot count cache references and misses."
          runbook: docs/runbook.md#llceventsunavailable
          runbook_url: '{{ with query "llc:links" }}{{ . | first | label "runbook" }}{{ end }}#llceventsunavailable'
          dashboard_url: *dashboard

      - alert: LLCCountersStarved
        expr: >-
          min without (event, severity) (avg_over_time(llc_event_running_ratio{event=~"references|misses"}[5m]))
          < scalar(llc:threshold:running)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Another program holds the hardware counters on {{ $labels.instance }}.
          runbook: docs/runbook.md#llccountersstarved
          runbook_url: '{{ with query "llc:links" }}{{ . | first | label "runbook" }}{{ end }}#llccountersstarved'
          dashboard_url: *dashboard

      # The events of throttled intervals, which are left out of every total.
      - record: llc:event:left_out
        expr: >-
          sum without (reason) (
            rate(llc_event_unattributed_total{event=~"references|instructions", reason="unreliable"}[5m]))
      # While throttling never lets up, the host's totals are absent, and then the share is 1.
      - record: llc:event:lost_share
        expr: >-
          (llc:event:left_out > 0) / (llc:event:left_out + (
            label_replace(sum without (event) (rate(llc_host_references_total[5m])), "event", "references", "", "")
            or label_replace(sum without (event) (rate(llc_host_instructions_total[5m])), "event", "instructions", "", "")
            or llc:event:left_out * 0))

      - alert: LLCCountersThrottled
        expr: >-
          max without (event, severity) (llc:event:lost_share) > scalar(llc:threshold:lost)
          and on (job, instance) rate(llc_event_throttles_total[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Throttling loses at least {{ $value | humanizePercentage }} of an event on {{ $labels.instance }}."
          runbook: docs/runbook.md#llccountersthrottled
          runbook_url: '{{ with query "llc:links" }}{{ . | first | label "runbook" }}{{ end }}#llccountersthrottled'
          dashboard_url: *dashboard

      - alert: LLCCPUsUnattached
        expr: >-
          max without (severity) (
            last_over_time(llc_cpus_online[5m]) - last_over_time(llc_cpus_excluded[5m]) - (last_over_time(llc_cpus_attached[5m]) > 0)) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} CPUs of {{ $labels.instance }} are online and not measured."
          runbook: docs/runbook.md#llccpusunattached
          runbook_url: '{{ with query "llc:links" }}{{ . | first | label "runbook" }}{{ end }}#llccpusunattached'
          dashboard_url: *dashboard

      - alert: LLCTooMuchUnattributed
        expr: >-
          max without (severity) (
            sum without (event, reason) (rate(llc_event_unattributed_total{event="references"}[5m]))
            / (rate(llc_host_references_total[5m])
               + sum without (event, reason) (rate(llc_event_unattributed_total{event="references", reason="unreliable"}[5m]))
               >= scalar(llc:threshold:references))
          ) > scalar(llc:threshold:unattributed)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the cache references on {{ $labels.instance }} are charged to nobody."
          runbook: docs/runbook.md#llctoomuchunattributed
          runbook_url: '{{ with query "llc:links" }}{{ . | first | label "runbook" }}{{ end }}#llctoomuchunattributed'
          dashboard_url: *dashboard

      - alert: LLCWrongCacheLevel
        expr: >-
          group without (event, spec, pmu, severity) (last_over_time(llc_event_info{event=~"references|misses", level!~"l3|system"}[5m]))
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.instance }} counts level {{ $labels.level }}, not the last-level cache."
          runbook: docs/runbook.md#llcwrongcachelevel
          runbook_url: '{{ with query "llc:links" }}{{ . | first | label "runbook" }}{{ end }}#llcwrongcachelevel'
          dashboard_url: *dashboard
