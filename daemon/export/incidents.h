#pragma once

#include <string>

#include "export/json.h"
#include "incidents/incident.h"

namespace llc {

// Says in one plain sentence who is slower, by how much, for how long and why.
std::string incident_summary(const Incident& incident);

// docs/api.md describes the fields.
Json incident_json(const Incident& incident);
Json suspects_json(const Incident& incident);

}  // namespace llc
