#include "profile/summary.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "profile/pprof_reader.h"
#include "profile/profile.h"
#include "profile/symbols/demangle.h"
#include "runtime/gzip.h"

namespace llc {
namespace {

constexpr std::size_t kMaxBaseMebibytes = 128;
constexpr std::size_t kMinStacksForQuartile = 10;

// The names in our own files were cut already, and then escaped.
std::string stored_name(std::string_view name) {
  return printable_again(name.substr(0, 4 * kMaxNameBytes + 3));
}

// Reverses short_number().
double long_number(double digits, const std::string& prefix) {
  const std::size_t thousands = prefix.empty() ? 0 : std::string_view(" kMGTP").find(prefix);
  return digits * std::pow(1000.0, static_cast<double>(thousands));
}

Result<> read_comments(const PprofFile& file, ProfileSummary& summary) {
  static const RE2 kEvents(R"(Events: (.+ and .+) \(level \S+\))");
  static const RE2 kLost(
      R"(samples were lost, so about ([\d.]{1,5})([kMGTP]?) references and ([\d.]{1,5})([kMGTP]?) )");
  for (const std::string_view stored : file.comments) {
    const std::string comment = stored_name(stored);
    std::string events;
    if (RE2::FullMatch(comment, kEvents, &events)) {
      if (!summary.events.empty() && events != summary.events)
        return fail("it mixes several events");
      summary.events = events;
      continue;
    }
    if (comment.starts_with("the kernel throttled")) {
      return fail("the kernel throttled its sampling, so its estimates are too low");
    }
    Counts digits;
    std::string of_references;
    std::string of_misses;
    if (RE2::PartialMatch(comment, kLost, &digits.references, &of_references, &digits.misses,
                          &of_misses)) {
      summary.lost_events +=
          {long_number(digits.references, of_references), long_number(digits.misses, of_misses)};
    }
    summary.warnings.push_back(comment.substr(0, comment.find(". ")));
  }
  if (summary.events.empty()) return fail("it does not name its events, as our own files do");
  return {};
}

FunctionKey key_of(const PprofFile::Sample& sample) {
  // Version 0.2 left complex names mangled. It may have cut them too, and it half demangled Rust's
  // older ones, so that these match none of today's.
  static const RE2 kBeyondRepair(R"(^_[RZ].*\.\.\.$|::h[0-9a-f]{16}\b)");
  FunctionKey key{.file = stored_name(sample.path.substr(sample.path.rfind('/') + 1)),
                  .container = stored_name(sample.container),
                  .inlined = stored_name(sample.inlined)};
  if (key.container.starts_with(key.file + "+0x") ||
      RE2::PartialMatch(key.container, kBeyondRepair)) {
    key.container = kNoSymbol;
  } else if (key.container.starts_with("_Z") || key.container.starts_with("_R")) {
    key.container = demangled(key.container);
  }
  // A compiler numbers the copies that it makes of a function, and anew in each build.
  static const RE2 kNumberedCopy(
      R"( \[clone \.[\w.]+\.\d+\]|\.(?:llvm|__uniq|lto_priv|constprop|isra|part|cold)\.\d+)");
  RE2::GlobalReplace(&key.container, kNumberedCopy, "");
  return key;
}

double lower_quartile(const PprofFile& file, double Counts::* event) {
  std::vector<double> values;
  for (const PprofFile::Sample& sample : file.samples) {
    if (sample.values.*event > 0) values.push_back(sample.values.*event);
  }
  std::ranges::sort(values);
  return values.size() < kMinStacksForQuartile ? 0 : values[values.size() / 4];
}

}  // namespace

Result<ProfileSummary> summarize_pprof(std::string_view message, std::size_t max_names_mebibytes) {
  const PprofFile file = TRY(decode_pprof(message));
  ProfileSummary summary{.seconds = file.seconds};
  TRY(read_comments(file, summary));
  if (file.seconds <= 0) return fail("it has no duration");
  std::size_t name_bytes = 0;
  for (const PprofFile::Sample& sample : file.samples) {
    const FunctionKey key = key_of(sample);
    if (!summary.functions.contains(key)) {
      name_bytes += key.file.size() + key.container.size() + key.inlined.size();
    }
    if (name_bytes > max_names_mebibytes << 20) {
      return fail(fmt::format("its functions' names take more than {} MiB", max_names_mebibytes));
    }
    const Counts variances = sample.variances.value_or(Counts{});
    summary.functions[key].add({.references = {sample.values.references, variances.references},
                                .misses = {sample.values.misses, variances.misses}});
    summary.has_variances &= sample.variances.has_value();
    if (sample.has_inlining) summary.files_with_inlining.insert(key.file);
  }
  summary.small_stack = {lower_quartile(file, &Counts::references),
                         lower_quartile(file, &Counts::misses)};
  return summary;
}

Result<ProfileSummary> read_base(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return fail_errno("cannot read " + printable(path));
  auto summary = read_gzip(file, kMaxBaseMebibytes).and_then([](std::string_view message) {
    return summarize_pprof(message);
  });
  if (summary && summary->functions.empty()) summary = fail("it has no samples");
  if (summary) return summary;
  return fail(fmt::format("cannot compare with {}: {}", printable(path), summary.error().message),
              "Give a file that `llc-exporter profile --format pprof` wrote");
}

}  // namespace llc
