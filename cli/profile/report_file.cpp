#include "profile/report_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "base/text.h"
#include "runtime/output.h"

namespace llc {
namespace {

std::string folder_of_report(const std::string& path) {
  return std::filesystem::path(path).has_parent_path() ? path.substr(0, path.rfind('/') + 1) : "./";
}

// Whether another file can take this one's name, without any other name for it going stale.
bool is_replaceable(const std::string& path) {
  if (path.empty() || access(folder_of_report(path).c_str(), W_OK) != 0) return false;
  struct statx status{};
  if (statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &status) != 0) {
    return errno == ENOENT;
  }
  return S_ISREG(status.stx_mode) && status.stx_nlink == 1 && status.stx_uid == geteuid() &&
         (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) == 0 && access(path.c_str(), W_OK) == 0;
}

// With --output /dev/stdout, opening the file again would erase what others write there.
std::optional<int> standard_stream_at(const std::string& path) {
  std::error_code ignored;
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
    if (std::filesystem::equivalent(path, fmt::format("/proc/self/fd/{}", fd), ignored)) return fd;
  }
  return std::nullopt;
}

}  // namespace

Result<ReportFile> ReportFile::prepare(const std::string& path) {
  ReportFile file;
  file.path_ = path;
  if (is_replaceable(path)) return file;
  file.in_place_ = Fd(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!file.in_place_) return fail_errno("cannot write to " + printable(path));
  return file;
}

Result<> ReportFile::write(const Writer& writer) const {
  if (const auto stream = standard_stream_at(path_)) {
    std::ostringstream report;
    writer(report);
    return write_text(report.view(), *stream);
  }
  return in_place_ ? write_to(in_place_, writer) : replace(writer);
}

Result<> ReportFile::write_to(const Fd& file, const Writer& writer) const {
  std::ofstream out(fmt::format("/proc/self/fd/{}", file.get()), std::ios::binary);
  writer(out);
  out.close();
  if (!out) return fail_errno("cannot write to " + printable(path_));
  return {};
}

Result<> ReportFile::replace(const Writer& writer) const {
  const std::string name =
      fmt::format("{}.llc-exporter-{:08x}", folder_of_report(path_), std::random_device()());
  const Fd draft(open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!draft) return fail_errno("cannot write to " + printable(path_));
  if (struct stat earlier{}; stat(path_.c_str(), &earlier) == 0) {
    std::ignore = fchown(draft.get(), earlier.st_uid, earlier.st_gid);
    fchmod(draft.get(), earlier.st_mode & ACCESSPERMS);
  }
  Result<> written = write_to(draft, writer);
  if (written && rename(name.c_str(), path_.c_str()) != 0) {
    written = fail_errno("cannot write to " + printable(path_));
  }
  if (!written) unlink(name.c_str());
  return written;
}

}  // namespace llc
