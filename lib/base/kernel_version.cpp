#include "base/kernel_version.h"

#include <sys/utsname.h>

#include "base/files.h"
#include "base/text.h"

namespace llc {

KernelVersion parse_kernel_version(std::string_view release) {
  const auto parts = split(release, '.');
  KernelVersion version{};
  for (std::size_t i = 0; i < std::min(parts.size(), version.size()); ++i) {
    const std::string_view digits = parts[i].substr(0, parts[i].find_first_not_of("0123456789"));
    version[i] = parse_integer<int>(digits).value_or(0);
  }
  return version;
}

KernelVersion kernel_version(const Paths& paths) {
  return parse_kernel_version(read_value(paths.procfs + "/sys/kernel/osrelease").value_or(""));
}

bool kernel_is_at_least(int major, int minor) {
  utsname system{};
  uname(&system);
  return parse_kernel_version(system.release) >= KernelVersion{major, minor, 0};
}

}  // namespace llc
