# Recording rules and alerts for llc-exporter. They need Prometheus 2.42 or later.
# docs/runbook.md explains each alert. The order of the rules within a group matters.
groups:
  - name: llc-exporter-thresholds
    rules:
      # How far below its baseline a hit ratio must be, beyond its margin. 0.1 is ten points.
      - record: llc:threshold:drop
        expr: vector(0.1)
      # A workload with fewer references per second is not judged.
      - record: llc:threshold:references
        expr: vector(10000)
      # A suspect's references and misses have both grown by this factor,
      - record: llc:threshold:rise
        expr: vector(1.5)
      # and its new misses are at least this share of all the misses in the cache.
      - record: llc:threshold:suspect_share
        expr: vector(0.05)
      # A victim shares a cache if it makes this share of its references there.
      - record: llc:threshold:victim_share
        expr: vector(0.1)
      # A counter that runs for less than this share of the time is starved.
      - record: llc:threshold:running
        expr: vector(0.05)
      # The share of the references that may be charged to nobody.
      - record: llc:threshold:unattributed
        expr: vector(0.05)
      # To accept a lower ratio as normal, match those workloads here for two hours, as in
      # {workload=~"shop/cart-.*"}.
      - record: llc:relearn
        expr: llc:workload:info{workload="none"}

  - name: llc-exporter-figures
    rules:
      - record: host:llc_references:rate5m
        expr: rate(llc_host_references_total[5m])
      - record: host:llc_misses:rate5m
        expr: rate(llc_host_misses_total[5m])
      - record: host:llc_hit_ratio:rate5m
        expr: clamp_min(1 - host:llc_misses:rate5m / (host:llc_references:rate5m > 0), 0)
      - record: host:llc_misses_per_thousand_instructions:rate5m
        expr: 1000 * host:llc_misses:rate5m / (rate(llc_host_instructions_total[5m]) > 0)
      - record: host:llc_instructions_per_cycle:rate5m
        expr: rate(llc_host_instructions_total[5m]) / (rate(llc_host_cycles_total[5m]) > 0)

      - record: cgroup:llc_references:rate5m
        expr: >-
          rate(llc_cgroup_references_total[5m])
          * on (job, instance, cgroup) group_left (workload, unit, workload_namespace, workload_pod)
          llc:workload:info
      - record: cgroup:llc_misses:rate5m
        expr: >-
          rate(llc_cgroup_misses_total[5m])
          * on (job, instance, cgroup) group_left (workload, unit, workload_namespace, workload_pod)
          llc:workload:info
      - record: cgroup:llc_hit_ratio:rate5m
        expr: clamp_min(1 - cgroup:llc_misses:rate5m / (cgroup:llc_references:rate5m > 0), 0)
      - record: cgroup:llc_misses_per_thousand_instructions:rate5m
        expr: 1000 * rate(llc_cgroup_misses_total[5m]) / (rate(llc_cgroup_instructions_total[5m]) > 0)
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

      - record: cgroup_cache:llc_references:share
        expr: >-
          llc_cgroup_cache_references_per_second / ignoring (cgroup) group_left ()
          (sum without (cgroup) (llc_cgroup_cache_references_per_second) > 0)
      - record: cgroup_cache:llc_misses:share
        expr: >-
          llc_cgroup_cache_misses_per_second / ignoring (cgroup) group_left ()
          (sum without (cgroup) (llc_cgroup_cache_misses_per_second) > 0)

  # Here the host is one more workload, the one without a cgroup label. The rules read the window
  # gauges, which come with their margin and are right from a workload's first scrape.
  - name: llc-exporter-drops
    rules:
      # `workload` is the name that people know.
      - record: llc:workload:info
        expr: >-
          topk by (job, instance, cgroup) (1,
            label_join(llc_cgroup_info{workload_pod!=""},
              "workload", "/", "workload_namespace", "workload_pod", "workload_container")
            or on (job, instance, cgroup)
            label_join(llc_cgroup_info{workload_container!=""}, "workload", " ", "runtime", "workload_container")
            or on (job, instance, cgroup)
            label_replace(label_join(llc_cgroup_info{container_id!=""}, "workload", " ", "runtime", "container_id"),
              "workload", "$1", "workload", "(.* .{12}).*")
            or on (job, instance, cgroup)
            label_join(llc_cgroup_info{unit!=""}, "workload", "", "unit")
            or on (job, instance, cgroup)
            label_join(llc_cgroup_info, "workload", "", "cgroup"))
          or label_replace(group without (window) (llc_host_references_per_second), "workload", "the whole host", "", "")

      - record: llc:workload:judged_references
        expr: >-
          max without (window) (
            llc_cgroup_references_per_second{window="5m", cgroup!="other"}
            or llc_host_references_per_second{window="5m"}) >= scalar(llc:threshold:references)
          unless on (job, instance) (
            llc_event_running_ratio{event=~"references|misses"} < scalar(llc:threshold:running)
            or increase(llc_event_throttles_total{event=~"references|misses"}[1m]) > 0)

      # Its own last baseline; else the lowest of its namespace and container name, here or anywhere.
      - record: llc:workload:expected
        expr: >-
          (
            max by (job, instance, cgroup) (last_over_time(llc:workload:baseline[1h]))
            and on (job, instance, cgroup) llc:workload:info
            or max by (job, instance, cgroup) (
              llc:workload:info * on (job, instance, workload_namespace, workload_container) group_left ()
              min by (job, instance, workload_namespace, workload_container)
                (last_over_time(llc:workload:baseline{workload_namespace!="", workload_container!=""}[1h])))
            or max by (job, instance, cgroup) (
              llc:workload:info * on (job, workload_namespace, workload_container) group_left ()
              min by (job, workload_namespace, workload_container)
                (last_over_time(llc:workload:baseline{workload_namespace!="", workload_container!=""}[1h])))
          ) unless on (job, instance, cgroup) llc:relearn

      # The top of the ratio's margin, and how far even that is below the baseline.
      - record: llc:workload:at_most
        expr: >-
          max without (window) (
            llc_cgroup_hit_ratio{window="5m"} + llc_cgroup_hit_ratio_margin{window="5m"}
            or llc_host_hit_ratio{window="5m"} + llc_host_hit_ratio_margin{window="5m"})
          and on (job, instance, cgroup) llc:workload:judged_references
      - record: llc:workload:shortfall
        expr: -llc:workload:at_most + on (job, instance, cgroup) group_left () llc:workload:expected

      # From half the threshold on, nothing is learnt, and the baseline stands still.
      - record: llc:workload:sagging
        expr: llc:workload:shortfall > scalar(llc:threshold:drop) / 2
      - record: llc:workload:dropped
        expr: llc:workload:shortfall > scalar(llc:threshold:drop)
      - record: llc:workload:normal_references
        expr: llc:workload:judged_references unless on (job, instance, cgroup) llc:workload:sagging
      - record: llc:workload:normal_misses
        expr: >-
          max without (window) (llc_cgroup_misses_per_second{window="5m"} or llc_host_misses_per_second{window="5m"})
          and on (job, instance, cgroup) llc:workload:normal_references

      # The hit ratio of the last hour's normal moments, once some of them are half an hour old
      # and the workload has settled there.
      - record: llc:workload:baseline
        expr: >-
          (
            llc:workload:expected and on (job, instance, cgroup) llc:workload:sagging
            or clamp_min(1
              - sum by (job, instance, cgroup) (sum_over_time(llc:workload:normal_misses[1h]))
              / sum by (job, instance, cgroup) (sum_over_time(llc:workload:normal_references[1h])), 0)
            < on (job, instance, cgroup) llc:workload:at_most + scalar(llc:threshold:drop) / 2
            and on (job, instance, cgroup) last_over_time(llc:workload:normal_references[30m] offset 30m)
            or llc:workload:expected
          ) * on (job, instance, cgroup) group_left (workload_namespace, workload_container) llc:workload:info

      - alert: LLCHitRatioDrop
        expr: >-
          (
            max without (window) (
              label_replace(llc_cgroup_hit_ratio{window="5m"}, "scope", "cgroup", "", "")
              or label_replace(llc_host_hit_ratio{window="5m"}, "scope", "host", "", ""))
            and on (job, instance, cgroup) llc:workload:dropped
          ) * on (job, instance, cgroup) group_left (workload, workload_namespace) llc:workload:info
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            The cache hit ratio of {{ $labels.workload }} on {{ $labels.instance }} fell to
            {{ $value | humanizePercentage }}
            {{- with printf "llc:workload:baseline{job=%q,instance=%q,cgroup=%q}" $labels.job $labels.instance $labels.cgroup | query }},
            from {{ . | first | value | humanizePercentage }}{{ end }}.
          runbook: docs/runbook.md#llchitratiodrop

      # Each cgroup's references and misses on each cache, told apart by `event`.
      - record: llc:cache:use
        expr: >-
          (
            label_replace(llc_cgroup_cache_references_per_second{cgroup!="other"}, "event", "references", "", "")
            or label_replace(llc_cgroup_cache_misses_per_second{cgroup!="other"}, "event", "misses", "", "")
          ) * on (job, instance, cgroup) group_left (workload_namespace, workload_container) llc:workload:info

      # Its peak a while ago; else that of the container that it replaced; else nothing, if the cache
      # was being watched then.
      - record: llc:cache:earlier_use
        expr: >-
          max by (job, instance, cache_id, cgroup, event) (max_over_time(llc:cache:use[10m] offset 10m))
          or max by (job, instance, cache_id, cgroup, event) (
            llc:cache:use * 0 + on (job, instance, cache_id, event, workload_namespace, workload_container) group_left ()
            max by (job, instance, cache_id, event, workload_namespace, workload_container) (
              max_over_time(llc:cache:use{workload_container!=""}[10m] offset 10m)
              unless on (job, instance, cache_id, cgroup) llc:cache:use > 0))
          or max by (job, instance, cache_id, cgroup, event) (
            llc:cache:use * 0 and on (job, instance, cache_id) last_over_time(llc:cache:use[10m] offset 10m))

      - record: llc:cache:rise
        expr: >-
          llc:cache:use - on (job, instance, cache_id, cgroup, event) llc:cache:earlier_use
          > on (job, instance, cache_id, cgroup, event) llc:cache:earlier_use * (scalar(llc:threshold:rise) - 1)

      - record: llc:cache:riser
        expr: >-
          sum without (event) (llc:cache:rise{event="references"})
          and on (job, instance, cache_id, cgroup) (
            llc:cache:rise{event="misses"} > on (job, instance, cache_id) group_left ()
            sum by (job, instance, cache_id) (llc_cgroup_cache_misses_per_second) * scalar(llc:threshold:suspect_share))

      # The biggest riser on each cache, and rather one that does not suffer itself. The value is
      # halfway up its rise: below that it has calmed down.
      - record: llc:cache:loudest
        expr: >-
          (
            topk by (job, instance, cache_id) (1, llc:cache:riser unless on (job, instance, cgroup) llc:workload:sagging)
            or on (job, instance, cache_id) topk by (job, instance, cache_id) (1, llc:cache:riser)
          ) / 2 + on (job, instance, cache_id, cgroup) llc:cache:earlier_use{event="references"}

      # A suspect is named as the victim falls, and stays named while both last.
      - record: llc:workload:suspect
        expr: >-
          last_over_time(llc:workload:suspect[10m])
          < on (job, instance, cache_id, suspect) group_left ()
          label_join(llc_cgroup_cache_references_per_second, "suspect", "", "cgroup")
          and on (job, instance, cgroup) llc:workload:dropped
          or on (job, instance, cache_id, cgroup) (
            (
              llc_cgroup_cache_references_per_second
              > ignoring (cache_id) group_left ()
              sum without (cache_id) (llc_cgroup_cache_references_per_second) * scalar(llc:threshold:victim_share)
              and on (job, instance, cgroup) llc:workload:dropped
              unless on (job, instance, cgroup) last_over_time(llc:workload:dropped[10m] offset 2m)
              unless on (job, instance, cache_id, cgroup) llc:cache:loudest
            ) * 0 + on (job, instance, cache_id) group_left (suspect) label_join(llc:cache:loudest, "suspect", "", "cgroup"))

      - alert: LLCNoisyNeighbor
        expr: >-
          llc:workload:suspect
          * on (job, instance, cgroup) group_left (workload, workload_namespace) llc:workload:info
          * on (job, instance, suspect) group_left (suspect_workload)
          label_join(label_join(llc:workload:info, "suspect", "", "cgroup"), "suspect_workload", "", "workload")
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.suspect_workload }} is the likely cause of the cache misses of {{ $labels.workload }}
            on {{ $labels.instance }}, cache {{ $labels.cache_id }}.
          runbook: docs/runbook.md#llcnoisyneighbor

  - name: llc-exporter-health
    rules:
      - alert: LLCExporterDown
        expr: up == 0 and on (job) (up{job=~".*llc.*"} or last_over_time(llc_exporter_build_info[1h]))
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: llc-exporter on {{ $labels.instance }} cannot be scraped.
          runbook: docs/runbook.md#llcexporterdown

      - alert: LLCCollectionStalled
        expr: >-
          changes(llc_exporter_last_collection_timestamp_seconds[3m]) == 0
          and count_over_time(llc_exporter_last_collection_timestamp_seconds[3m]) > 1
          and on (job, instance) up == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: llc-exporter on {{ $labels.instance }} answers, but has stopped collecting.
          runbook: docs/runbook.md#llccollectionstalled

      - alert: LLCWindowMissing
        expr: >-
          group without (version, mode) (
            label_replace(llc_exporter_build_info, "window", "1m", "", "")
            or label_replace(llc_exporter_build_info, "window", "5m", "", ""))
          unless on (job, instance, window) llc_exporter_window_seconds
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: llc-exporter on {{ $labels.instance }} lacks the {{ $labels.window }} window.
          runbook: docs/runbook.md#llcwindowmissing

      - alert: LLCEventsUnavailable
        expr: min without (event) (llc_event_available{event=~"references|misses"}) == 0
        for: 10m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.instance }} cannot count cache references and misses."
          runbook: docs/runbook.md#llceventsunavailable

      - alert: LLCCountersStarved
        expr: >-
          min without (event) (avg_over_time(llc_event_running_ratio{event=~"references|misses"}[5m]))
          < scalar(llc:threshold:running)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Another program holds the hardware counters on {{ $labels.instance }}.
          runbook: docs/runbook.md#llccountersstarved

      - alert: LLCCountersThrottled
        expr: sum without (event) (rate(llc_event_throttles_total[5m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The kernel keeps throttling the samplers on {{ $labels.instance }}.
          runbook: docs/runbook.md#llccountersthrottled

      - alert: LLCCPUsUnattached
        expr: llc_cpus_online - (llc_cpus_attached > 0) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} CPUs of {{ $labels.instance }} are online and not measured."
          runbook: docs/runbook.md#llccpusunattached

      - alert: LLCTooMuchUnattributed
        expr: >-
          sum without (event, reason) (rate(llc_event_unattributed_total{event="references"}[5m]))
          / (rate(llc_host_references_total[5m])
             + sum without (event, reason) (rate(llc_event_unattributed_total{event="references", reason="unreliable"}[5m]))
             >= scalar(llc:threshold:references))
          > scalar(llc:threshold:unattributed)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the cache references on {{ $labels.instance }} are charged to nobody."
          runbook: docs/runbook.md#llctoomuchunattributed

      - alert: LLCWrongCacheLevel
        expr: group without (event, spec, pmu) (llc_event_info{event=~"references|misses", level!~"l3|system"})
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.instance }} counts level {{ $labels.level }}, not the last-level cache."
          runbook: docs/runbook.md#llcwrongcachelevel
