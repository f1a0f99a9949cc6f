// llc-attributes SYSFS reads one event spec on each line. For each it prints the fields of
// perf_event_attr that the daemon would use, by perf's names, or why the spec is refused.

#include <fmt/core.h>
#include <linux/perf_event.h>

#include <iostream>

#include "events/resolve.h"
#include "perf/open.h"

int main(int /*argc*/, char** argv) try {
  const llc::Host host = llc::read_host({.sysfs = argv[1]});
  for (std::string spec; std::getline(std::cin, spec);) {
    const auto event = llc::resolve_event("", spec, host);
    if (!event) {
      fmt::print("refused {}\n", event.error().text());
      continue;
    }
    const perf_event_attr attr = llc::attributes_of({event->variants.front().encoding});
    fmt::print(
        "type={} config={} config1={} config2={} bp_type={} exclude_user={:d} "
        "exclude_kernel={:d} exclude_host={:d} exclude_guest={:d}\n",
        attr.type, attr.config, attr.config1, attr.config2, attr.bp_type, attr.exclude_user != 0,
        attr.exclude_kernel != 0, attr.exclude_host != 0, attr.exclude_guest != 0);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
