// Writes each dashboard's JSON into the folder given.

import { writeFileSync } from "node:fs";

import { fleet } from "./fleet.js";
import { host } from "./host.js";
import { workload } from "./workload.js";

const folder = process.argv[2] ?? ".";
for (const [name, build] of Object.entries({ fleet, host, workload })) {
  writeFileSync(`${folder}/${name}.json`, JSON.stringify(build(), null, 2) + "\n");
}
