// What the three dashboards have in common: variables, links and layout.

import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";

import { DATA_SOURCE, type Panel } from "./panels.js";

// Grafana 10.0's. Later versions migrate it as they import.
const SCHEMA_VERSION = 38;
const TAG = "llc-exporter";

export function variable(name: string, label: string, query: string): dashboard.QueryVariableBuilder {
  return new dashboard.QueryVariableBuilder(name)
    .label(label)
    .datasource(DATA_SOURCE)
    .query(query)
    .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
    .sort(dashboard.VariableSort.AlphabeticalAsc);
}

export function hostVariable(): dashboard.QueryVariableBuilder {
  return variable("instance", "Host", "label_values(llc_exporter_build_info, instance)");
}

export function board(
  name: string,
  description: string,
  variables: dashboard.QueryVariableBuilder[],
  rows: Record<string, Panel[]>,
): dashboard.Dashboard {
  const others = new dashboard.DashboardLinkBuilder("Last-level cache")
    .type(dashboard.DashboardLinkType.Dashboards)
    .tags([TAG])
    .includeVars(true)
    .keepTime(true);
  const builder = new dashboard.DashboardBuilder(`Last-level cache / ${name}`)
    .uid(`llc-${name.toLowerCase()}`)
    .description(description)
    .tags([TAG])
    .time({ from: "now-3h", to: "now" })
    .refresh("1m")
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .link(others)
    .variables([new dashboard.DatasourceVariableBuilder("datasource").label("Data source").type("prometheus"), ...variables]);
  let id = 0;
  for (const [title, panels] of Object.entries(rows)) {
    builder.withRow(new dashboard.RowBuilder(title).id(++id));
    for (const panel of panels) builder.withPanel(panel.id(++id));
  }
  return { ...builder.build(), schemaVersion: SCHEMA_VERSION };
}
