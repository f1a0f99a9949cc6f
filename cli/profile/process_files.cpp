#include "profile/process_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "profile/symbols/elf_file.h"

namespace llc {
namespace {

double seconds_of(const timespec& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

bool is_mapped_file(const OpenFile& file, const MapRecord& map) {
  if (file.status.st_dev == map.device) return file.status.st_ino == map.inode;
  // On these file systems, stat() gives another device than a mapping does. An overlay may also
  // put the number of a layer in the upper bits of the inode.
  struct statfs system{};
  return fstatfs(file.fd.get(), &system) == 0 &&
         (system.f_type == OVERLAYFS_SUPER_MAGIC || system.f_type == BTRFS_SUPER_MAGIC) &&
         static_cast<std::uint32_t>(file.status.st_ino) == static_cast<std::uint32_t>(map.inode);
}

}  // namespace

UnixSeconds modified_at(const OpenFile& file) { return seconds_of(file.status.st_mtim); }

bool is_anonymous(const MapRecord& map) {
  const std::string& path = map.path;
  return path.empty() || path == "//anon" || path == "[heap]" || path == "[stack]" ||
         path.starts_with("[anon") || path.starts_with("/memfd:") ||
         path.starts_with("/anon_hugepage") || path.starts_with("/dev/zero");
}

std::optional<OpenFile> open_mapped(const MapRecord& map, const ProcessView& process,
                                    const std::string& procfs) {
  // While the process lives, this link leads to the very file, even if that has been deleted.
  const std::string link =
      fmt::format("{}/{}/map_files/{:x}-{:x}", procfs, process.thread, map.start, map.end);
  auto file = open_regular(Fd(open(link.c_str(), O_PATH | O_CLOEXEC)));
  if (file && is_mapped_file(*file, map) && modified_at(*file) <= map.unix_time) {
    return file;
  }
  // A new file can get the inode of a deleted one, so the file must also be older than the mapping.
  if (!file || !is_mapped_file(*file, map)) {
    file = process.root ? process.root->open(map.path) : std::nullopt;
  }
  if (file && is_mapped_file(*file, map) && seconds_of(file->status.st_ctim) <= map.unix_time) {
    return file;
  }
  return std::nullopt;
}

bool is_program_in_memory(const MapRecord& map, const ProcessView& process,
                          const std::string& procfs) {
  const auto file =
      map.path.starts_with("/memfd:") ? open_mapped(map, process, procfs) : std::nullopt;
  return file && ElfFile::read(*file);
}

// Anyone can write to /tmp, and a map may be left over from an earlier process with the same pid.
std::optional<OpenFile> open_jit_map(const Root& folder, const ProcessView& process) {
  auto file = folder.open(fmt::format("perf-{}.map", process.inner_pid));
  if (!file || (file->status.st_uid != process.user && file->status.st_uid != 0) ||
      modified_at(*file) < process.started - 1) {
    return std::nullopt;
  }
  return file;
}

}  // namespace llc
