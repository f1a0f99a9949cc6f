#pragma once

#include <optional>
#include <string>

#include "symbols/elf_file.h"
#include "symbols/root.h"

// Finds debug information that is kept apart from its program. libdw's own search is never used,
// because it follows any path that a file names and can download from debuginfod servers.
namespace llc {

// Looks under /usr/lib/debug/.build-id, first in the process's root and then in this host's.
std::optional<ElfFile> find_by_build_id(const std::string& build_id, const Root& root);

// Looks by build id, and then by the name in .gnu_debuglink. `path` is that of the program.
std::optional<ElfFile> find_debug_file(const ElfFile& program, const std::string& path,
                                       const Root& root);

// Returns the ELF file at `path`, if it has that build id.
std::optional<ElfFile> open_matching(const Root& root, const std::string& path,
                                     const std::string& build_id);

}  // namespace llc
