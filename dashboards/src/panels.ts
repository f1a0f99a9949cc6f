// The kinds of panel, each with the settings that all of its kind share.

import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import * as heatmap from "@grafana/grafana-foundation-sdk/heatmap";
import * as prometheus from "@grafana/grafana-foundation-sdk/prometheus";
import * as stat from "@grafana/grafana-foundation-sdk/stat";
import * as table from "@grafana/grafana-foundation-sdk/table";
import * as timeseries from "@grafana/grafana-foundation-sdk/timeseries";

export const DATA_SOURCE = { type: "prometheus", uid: "${datasource}" };

// Grafana makes $__rate_interval at least four times a query's minimum step. Without one it assumes
// 15-second scrapes, and the rates of a host that is scraped once a minute are empty.
const LONGEST_SCRAPE = "1m";

export const LACKING = {
  counters: "No data: needs hardware cache counters. Run llc-exporter check.",
  cgroups: "No data: needs cache counters, cgroup v2 and limits.cgroups above 0.",
  processes: "No process of this workload has a series: see limits.processes.",
  efficiency: "No data: needs events.efficiency and an instructions counter.",
  operations: "No data: needs events.operations, and an Intel or Arm CPU.",
  bandwidth: "No data: needs last-level events; access bytes need events.bandwidth on Intel.",
  dram: "No data: needs events.bandwidth, on bare-metal Intel or Zen 4 and later.",
  resctrl: "No data: needs resctrl mounted; for a cgroup, resctrl.manage_groups.",
  exporter: "No data: llc-exporter is not being scraped.",
  suspects: "This workload has had no incident that a neighbour explains.",
  alerts: "None is firing, or the rules are not loaded.",
};

export interface Spec {
  title: string;
  description: string;
  unit: string;
  lacking: string;
  /** By legend, or by column. */
  queries: Record<string, string>;
  width?: number;
  opens?: "host" | "workload";
}

export type Panel = stat.PanelBuilder | timeseries.PanelBuilder | table.PanelBuilder | heatmap.PanelBuilder;

function refId(index: number): string {
  return String.fromCharCode(65 + index);
}

function targets(spec: Spec): prometheus.DataqueryBuilder[] {
  return Object.entries(spec.queries).map(([legend, expr], index) => {
    const target = new prometheus.DataqueryBuilder().refId(refId(index)).datasource(DATA_SOURCE).expr(expr).legendFormat(legend);
    return expr.includes("$__rate_interval") ? target.interval(LONGEST_SCRAPE) : target;
  });
}

/** `source` is where Grafana keeps the clicked series' labels. */
function links(spec: Spec, source: string): dashboard.DashboardLinkBuilder[] {
  if (spec.opens === undefined) return [];
  const labels = spec.opens === "host" ? ["instance"] : ["instance", "cgroup"];
  const variables = labels.map((label) => `&var-${label}=\${${source}.${label}:percentencode}`).join("");
  const url = `/d/llc-${spec.opens}?\${__url_time_range}&\${datasource:queryparam}${variables}`;
  return [new dashboard.DashboardLinkBuilder(`Open this ${spec.opens}`).url(url)];
}

function describe(panel: Panel, spec: Spec, width: number, height: number): void {
  panel.title(spec.title).description(spec.description).datasource(DATA_SOURCE).unit(spec.unit);
  panel.noValue(spec.lacking).span(spec.width ?? width).height(height);
  // Only an empty panel says what it lacks. Without this, so would every empty cell and every gap in a tooltip.
  panel.overrideByRegexp(".*", [{ id: "noValue", value: "–" }]);
}

export function figure(spec: Spec): Panel {
  const panel = new stat.PanelBuilder()
    .targets(targets(spec).map((target) => target.instant()))
    .colorMode(common.BigValueColorMode.None)
    .graphMode(common.BigValueGraphMode.None)
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["lastNotNull"]));
  describe(panel, spec, 6, 4);
  return panel;
}

export function chart(spec: Spec): timeseries.PanelBuilder {
  const panel = new timeseries.PanelBuilder()
    .targets(targets(spec).map((target) => target.range()))
    .dataLinks(links(spec, "__field.labels"))
    .min(0)
    .showPoints(common.VisibilityMode.Never)
    .legend(
      new common.VizLegendOptionsBuilder()
        .showLegend(true)
        .displayMode(common.LegendDisplayMode.List)
        .placement(common.LegendPlacement.Bottom),
    )
    .tooltip(new common.VizTooltipOptionsBuilder().mode(common.TooltipDisplayMode.Multi).sort(common.SortOrder.Descending));
  describe(panel, spec, 12, 8);
  return spec.unit === "percentunit" ? panel.max(1) : panel;
}

/** Shades the space between the queries named high and low. */
export function bandChart(spec: Spec): Panel {
  const edge = [
    { id: "custom.lineWidth", value: 0 },
    { id: "color", value: { mode: "fixed", fixedColor: "green" } },
  ];
  const fill = [
    { id: "custom.fillBelowTo", value: "low" },
    { id: "custom.fillOpacity", value: 20 },
  ];
  return chart(spec).overrideByName("low", edge).overrideByName("high", [...edge, ...fill]);
}

/** One row for each series, with `labels` as its first columns and each query as a further one. */
export function list(spec: Spec, labels: string[], units: Record<string, string> = {}): Panel {
  const columns = Object.keys(spec.queries);
  const values = columns.map((_, index) => (columns.length > 1 ? `Value #${refId(index)}` : "Value"));
  const order = [...labels, ...values];
  const panel = new table.PanelBuilder()
    .targets(
      targets(spec).map((target, index) =>
        target
          .expr(`max by (${labels.join(", ")}) (${Object.values(spec.queries)[index] ?? ""})`)
          .instant()
          .format(prometheus.PromQueryFormat.Table),
      ),
    )
    .dataLinks(links(spec, "__data.fields"))
    .withTransformation({ id: "merge", options: {} })
    .withTransformation({
      id: "organize",
      options: {
        excludeByName: { Time: true },
        indexByName: Object.fromEntries(order.map((name, index) => [name, index])),
        renameByName: Object.fromEntries(values.map((name, index) => [name, columns[index]])),
      },
    })
    .sortBy(columns.slice(0, 1).map((name) => new common.TableSortByFieldStateBuilder().displayName(name).desc(true)));
  // The links need the cgroup's path, but people read the workload's name.
  if (labels.includes("cgroup")) panel.overrideByName("cgroup", [{ id: "custom.hidden", value: true }]);
  // Labels are shown as text, because a pid is not a quantity.
  for (const [column, unit] of Object.entries({ ...Object.fromEntries(labels.map((label) => [label, "string"])), ...units })) {
    panel.overrideByName(column, [{ id: "unit", value: unit }]);
  }
  describe(panel, spec, 24, 9);
  return panel;
}

export function heatMap(spec: Spec): Panel {
  const panel = new heatmap.PanelBuilder()
    .targets(targets(spec).map((target) => target.range()))
    .calculate(false)
    .cellValues(new heatmap.CellValuesBuilder().unit(spec.unit))
    .rowsFrame(new heatmap.RowsHeatmapOptionsBuilder().layout(common.HeatmapCellLayout.Unknown));
  describe(panel, spec, 12, 8);
  return panel;
}
