#pragma once

#include <string>
#include <vector>

#include "events/plan.h"
#include "helper/channel.h"
#include "resctrl/groups.h"

namespace llc {

// All that the helper may do, fixed before it starts.
struct HelperDuties {
  std::vector<Encoding> encodings;
  std::string resctrl_root;
  std::size_t resctrl_slots = 0;
};

std::vector<Encoding> encodings_of(const Plan& plan);

// The reply to one request. It trusts nothing in it.
Message answer(const Message& request, const HelperDuties& duties, ManagedGroups& groups);

// The helper's whole life: it answers until the daemon's end of the socket closes.
[[noreturn]] void serve(int socket, const HelperDuties& duties);

}  // namespace llc
