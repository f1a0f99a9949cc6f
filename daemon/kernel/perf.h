#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/fd.h"
#include "base/paths.h"
#include "base/result.h"
#include "events/event.h"

namespace llc {

constexpr std::size_t kMaxGroupSize = 2;

struct GroupMember {
  Encoding encoding;
  std::uint64_t period = 0;  // 0 to count without sampling
};

// Opens a group, disabled, for all tasks on one CPU. An error carries only its code.
using OpenGroup = std::function<Result<std::vector<Fd>>(std::span<const GroupMember>, int cpu)>;
Result<std::vector<Fd>> open_on_cpu(std::span<const GroupMember> members, int cpu);

// The same for a process and its descendants on any CPU, from its next exec on.
Result<std::vector<Fd>> open_on_process(std::span<const GroupMember> members, int pid);

// "cannot open WHAT: the cause", and the remedy.
Error explain_open_failure(const std::string& what, int code, const Paths& paths);
std::string specs_of(const EventGroup& group);

// Makes room for that many descriptors beside those of the web server.
Result<> reserve_descriptors(std::size_t count);

}  // namespace llc
