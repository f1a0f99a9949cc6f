// Writes the process_* metrics that Prometheus's client libraries give every exporter.

#include <sys/resource.h>
#include <unistd.h>

#include <ctime>
#include <fstream>

#include "base/files.h"
#include "export/metrics.h"

namespace llc {
namespace {

const double kStartTime = unix_time();

}  // namespace

void add_self_metrics(Page& page) {
  page.single("process_cpu_seconds_total", static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  double mapped = 0;
  double resident = 0;
  if (std::ifstream("/proc/self/statm") >> mapped >> resident) {
    page.single("process_resident_memory_bytes", resident * getpagesize());
    page.single("process_virtual_memory_bytes", mapped * getpagesize());
  }
  if (const auto fds = list_folder("/proc/self/fd")) {
    // One of the descriptors is only open to list the folder.
    page.single("process_open_fds", fds->size() - 1);
  }
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  page.single("process_max_fds", limit.rlim_cur);
  page.single("process_start_time_seconds", kStartTime);
}

}  // namespace llc
