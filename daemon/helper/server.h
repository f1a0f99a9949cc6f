#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/paths.h"
#include "events/plan.h"
#include "helper/channel.h"
#include "resctrl/groups.h"

namespace llc {

// The helper may only open these events, manage these resctrl groups and read container names in
// these folders. This is fixed before it starts, so a compromised daemon cannot ask for more.
struct HelperDuties {
  std::vector<Encoding> encodings;
  std::string resctrl_root;
  std::size_t resctrl_slots = 0;
  std::optional<Paths> container_state;  // It is empty unless cgroups.container_names is on.
};

std::vector<Encoding> encodings_of(const Plan& plan);

// Carries out one request and returns the reply. The request is untrusted.
Message answer(const Message& request, const HelperDuties& duties, ManagedGroups& groups);

// This is the helper's main function. It answers requests until the daemon's end of the socket
// closes.
[[noreturn]] void serve(int socket, const HelperDuties& duties);

}  // namespace llc
