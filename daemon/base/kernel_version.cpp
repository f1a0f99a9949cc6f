#include "base/kernel_version.h"

#include <sys/utsname.h>

#include <utility>

#include "base/text.h"

namespace llc {

bool kernel_is_at_least(int major, int minor) {
  utsname system{};
  uname(&system);
  const auto parts = split(system.release, '.');
  const auto number = [&](std::size_t i) {
    const std::string_view part = i < parts.size() ? parts[i] : "";
    return parse_integer<int>(part.substr(0, part.find_first_not_of("0123456789"))).value_or(0);
  };
  return std::pair(number(0), number(1)) >= std::pair(major, minor);
}

}  // namespace llc
