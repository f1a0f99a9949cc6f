#include "recording/reader.h"

#include "base/text.h"
#include "recording/csv_header.h"
#include "recording/csv_reader.h"
#include "recording/perf_line.h"
#include "recording/perf_reader.h"

namespace llc {
namespace {

// A title, or the messages of the command that perf ran, may come before the data.
constexpr std::size_t kMaxLinesBeforeData = 1000;

constexpr const char* kAccepted =
    "Give a recording of llc-exporter record --by cgroup, or the output of perf stat -I";

// Recognises the files that are easily mistaken for a recording.
std::optional<Error> wrong_kind_of_file(std::string_view line) {
  if (line.find('\0') != std::string_view::npos) {
    return Error{"this is not UTF-8 text, but perhaps UTF-16, a workbook or a compressed file",
                 "Save it as \"CSV UTF-8\", or unpack it"};
  }
  if (line.starts_with("{\"time\"")) return per_cpu_recording();
  if (is_perf_summary(line)) return no_perf_intervals();
  return unreadable_perf_layout(line);
}

}  // namespace

Result<RecordingTraits> read_recording(Lines& lines, const ReadOptions& options,
                                       const TakeInterval& take) {
  std::optional<Error> unknown;  // the first line that is neither blank nor a comment
  std::optional<Error> unknown_skipped;
  while (lines.number() < kMaxLinesBeforeData && lines.next()) {
    const std::string_view line = trim(lines.text());
    if (const auto wrong = wrong_kind_of_file(line)) return fail(lines.at_line(*wrong));
    if (starts_perf_output(line)) return read_perf(lines, options, take);
    // A spreadsheet's column of row numbers may be called #.
    if (line.starts_with('#') && line.find_first_of(",;\t") != 1) continue;
    if (const auto separator = separator_of_header(line)) {
      if (unknown_skipped) options.warn(*unknown_skipped);
      return read_csv(lines, *separator, options, take);
    }
    if (unknown || line.empty() || line.starts_with('#') || line.starts_with("sep=")) continue;
    unknown = lines.at_line(
        {"expected a header with the columns time, cgroup, references and misses, not " +
             excerpt(line),
         kAccepted});
    unknown_skipped = lines.at_line({"skipped what comes before the header"});
  }
  if (lines.error()) return fail(*lines.error());
  return fail(unknown.value_or(lines.at_line({"the recording is empty", kAccepted}, 1)));
}

}  // namespace llc
