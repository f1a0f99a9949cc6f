// PromQL that more than one panel uses.

export const HOST = 'instance="$instance"';
export const WORKLOAD = `${HOST}, cgroup="$cgroup"`;

export function rate(counter: string, labels: string, by = ""): string {
  return `sum by (${by}) (rate(${counter}{${labels}}[$__rate_interval]))`;
}

export function quotient(above: string, below: string): string {
  return `${above} / (${below} > 0)`;
}

/** From summed rates, so that a busy series weighs more than a quiet one. */
export function hitRatio(scope: string, labels: string, by = ""): string {
  const misses = rate(`llc_${scope}_misses_total`, labels, by);
  const references = rate(`llc_${scope}_references_total`, labels, by);
  return `clamp_min(1 - ${quotient(misses, references)}, 0)`;
}

/** Leaves out hosts that lack instructions or lost some of them, where the quotient would be too high. */
export function missesPerKilo(scope: string, labels: string, by = ""): string {
  const rateOf = (event: string): string => `rate(llc_${scope}_${event}_total{${labels}}[$__rate_interval])`;
  const hosts = labels.replace(WORKLOAD, HOST);
  const incomplete = `rate(llc_event_incomplete_seconds_total{${hosts}, event="instructions"}[$__rate_interval]) > 0`;
  const instructions = `(${rateOf("instructions")} unless on (instance) ${incomplete})`;
  return `1000 * ${quotient(`sum by (${by}) (${rateOf("misses")} and ${instructions})`, `sum by (${by}) ${instructions}`)}`;
}

/** A gauge over the last minute, which is right for young series too. */
export function minute(gauge: string, labels: string): string {
  return `${gauge}{${labels}, window="1m"}`;
}

/** Adds the label `workload`, which is the name that the alerts use. */
export function named(series: string, labels: string): string {
  const info = `topk by (instance, cgroup) (1, llc_cgroup_info{${labels}})`;
  return `((${series}) * on (instance, cgroup) group_left (workload) ${info})`;
}

/** Each cgroup's share of an event on each cache. */
export function cacheShare(event: string, labels: string): string {
  const gauge = `llc_cgroup_cache_${event}_per_second`;
  return `${gauge}{${labels}} / ignoring (cgroup) group_left () (sum without (cgroup) (${gauge}{${HOST}}) > 0)`;
}
