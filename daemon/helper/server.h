#pragma once

#include <string>
#include <vector>

#include "base/paths.h"
#include "events/plan.h"
#include "helper/channel.h"
#include "helper/privileges.h"
#include "resctrl/groups.h"

namespace llc {

// The helper may only open these events, manage these resctrl groups, read the names of pods and
// containers in these folders, and read the web configuration file and the files that it names.
// This is fixed before it starts, so a compromised daemon cannot ask for more.
struct HelperDuties {
  std::vector<Encoding> encodings;
  Paths paths;
  std::size_t resctrl_slots = 0;
  bool container_names = false;
  std::string web_config_file;
};

std::vector<Encoding> encodings_of(const Plan& plan);

// Returns the least that the helper must keep for its duties on this host.
Privileges privileges_for(const HelperDuties& duties);

// Carries out one request and returns the reply. The request is untrusted.
Message answer(const Message& request, const HelperDuties& duties, ManagedGroups& groups);

// This is the helper's main function. It answers requests until the daemon's end of the socket
// closes.
[[noreturn]] void serve(int socket, const HelperDuties& duties);

}  // namespace llc
