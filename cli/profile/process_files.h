#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/duration.h"
#include "profile/records.h"
#include "profile/symbols/root.h"

// Opens the files that hold a process's code or name it.
namespace llc {

// What it takes to find the files of a process.
struct ProcessView {
  std::shared_ptr<const Root> root;
  int thread = 0;     // A living one. The first thread's files in procfs go when it ends.
  int inner_pid = 0;  // Its pid in its own namespace.
  uid_t user = 0;
  UnixSeconds started = 0;
};

// JIT runtimes put their code in anonymous memory, or in a memfd if they map it twice.
bool is_anonymous(const MapRecord& map);

// Opens the very file that was mapped, or nothing.
std::optional<OpenFile> open_mapped(const MapRecord& map, const ProcessView& process,
                                    const std::string& procfs);

// Tells a program or library that runs from a memfd from the generated code in one.
bool is_program_in_memory(const MapRecord& map, const ProcessView& process,
                          const std::string& procfs);

// Opens the process's perf-PID.map in `folder`, which is its /tmp.
std::optional<OpenFile> open_jit_map(const Root& folder, const ProcessView& process);

UnixSeconds modified_at(const OpenFile& file);

}  // namespace llc
