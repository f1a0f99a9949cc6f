#include "recording/csv_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/text.h"
#include "recording/cells.h"
#include "recording/csv_row.h"
#include "recording/lengths.h"
#include "recording/names.h"

namespace llc {
namespace {

// Rounding a time and a length to whole seconds cannot make intervals overlap by more than this.
constexpr double kMaxRoundingSeconds = 1.5;

std::optional<Level> level_named(std::string_view cell) {
  const std::string name = lower_case(cell);
  for (const Level level :
       {Level::l3, Level::system, Level::l2, Level::l1d, Level::unknown, Level::stand_in}) {
    if (name == level_name(level)) return level;
  }
  return std::nullopt;
}

class CsvReader {
 public:
  CsvReader(Lines& lines, char separator, const ReadOptions& options, const TakeInterval& take)
      : lines_(lines),
        separator_(separator),
        options_(options),
        take_(take),
        lengths_(take),
        names_(options.cgroups) {}

  Result<RecordingTraits> read() {
    if (options_.references || options_.misses) {
      options_.warn({"--events.references and --events.misses apply only to perf's output"});
    }
    line_ = lines_.number();
    cells_.split(lines_.text(), separator_);
    Result<> outcome = read_header();
    while (outcome && lines_.next()) outcome = read_record();
    if (lines_.error()) return fail(*lines_.error());
    if (!outcome) return fail(lines_.at_line(outcome.error(), line_));
    close_interval();
    lengths_.finish();
    return RecordingTraits{.level = level_.value_or(Level::unknown)};
  }

 private:
  // What is known of one value of the `cgroup` column.
  struct Known {
    WorkloadPtr workload;
    std::array<std::string, kLabelColumns.size()> label_cells;
    double time = -1;                     // of its latest row
    std::set<std::optional<int>> caches;  // that have a row at that time
  };

  Result<> read_header() {
    const auto header = TRY(CsvHeader::parse(cells_.all()));
    header_ = header;
    if (header_.position(Column::instructions).has_value() !=
        header_.position(Column::cycles).has_value()) {
      warn(kHalfOfWork);
    }
    return {};
  }

  void warn(const std::string& message) const { options_.warn(lines_.at_line({message}, line_)); }

  // A quoted cell may hold line breaks. Returns false if its quote is never closed.
  bool split_record() {
    if (cells_.split(lines_.text(), separator_)) return true;
    joined_ = lines_.text();
    while (joined_.size() <= kMaxLineBytes && lines_.next()) {
      (joined_ += '\n') += lines_.text();
      const bool may_close = std::ranges::count(lines_.text(), '"') % 2 == 1;
      if (may_close && cells_.split(joined_, separator_)) return true;
    }
    return false;
  }

  // A row may start with # too, in a name or in a spreadsheet's error such as #REF!.
  bool is_comment(std::string_view line) const {
    return line.starts_with('#') &&
           (line.starts_with("# ") || line.find(separator_) == std::string_view::npos);
  }

  Result<> read_record() {
    line_ = lines_.number();
    if (is_comment(lines_.text())) return {};
    const bool is_last_line = lines_.lacks_newline();
    const bool is_closed = split_record();
    if (!is_closed && !is_last_line) return fail("a quote is never closed");
    if (is_closed && std::ranges::all_of(cells_.all(), &std::string_view::empty)) return {};
    if (!is_closed || (lines_.lacks_newline() && may_be_cut_off())) {
      warn(kSkippedLastLine);
      return {};
    }
    Result<> added = add_row();
    // Recordings may have been joined, each with its header.
    if (!added && separator_of_header(lines_.text()) == separator_) return read_header();
    return added;
  }

  // The start of a number or a name looks like a whole one. The start of a level does not.
  bool may_be_cut_off() const {
    const auto& cells = cells_.all();
    if (cells.size() != header_.size()) return cells.size() < header_.size();
    if (header_.last() != Column::level) return header_.last().has_value();
    return !level_named(cells.back());
  }

  Result<> check_cell_count() const {
    const std::span cells = cells_.all();
    if (cells.size() >= header_.size() &&
        std::ranges::all_of(cells.subspan(header_.size()), &std::string_view::empty)) {
      return {};
    }
    return fail(
        fmt::format("expected {} cells, as in the header, not {}", header_.size(), cells.size()),
        cells.size() > header_.size() ? "A cell that holds the separator needs quotes" : "");
  }

  Result<> add_row() {
    TRY(check_cell_count());
    CsvRow row(header_, cells_.all(), separator_);
    auto numbers = TRY(row.numbers());
    TRY(move_to(numbers.time));
    TRY(check_overlap(numbers.seconds));
    interval_->seconds = std::max(interval_->seconds, numbers.seconds);
    if (const std::string_view level = row.text(Column::level); !level.empty()) {
      const std::optional<Level> named = level_named(level);
      if (!named && level_ != Level::unknown) {
        options_.warn(
            lines_.at_line({excerpt(level) + " is no cache level, so the level is unknown"}));
      }
      level_ = std::max(level_.value_or(Level::l3), named.value_or(Level::unknown));
    }
    if (!row.text(Column::cgroup).empty()) return add_usage(row, std::move(numbers.usage));
    const Usage& usage = numbers.usage;
    if (usage.references.value + usage.misses.value + usage.cycles.value == 0) return {};
    return fail("cgroup: expected a name, not an empty cell");
  }

  Result<> move_to(double time) {
    if (interval_ && time == interval_->end) return {};
    if (interval_ && time < interval_->end) {
      return fail(fmt::format("time runs backwards, from {} to {}", interval_->end, time),
                  "Sort the rows by time");
    }
    const std::size_t rows = interval_ ? interval_->rows.size() : 0;
    if (interval_) previous_end_ = interval_->end;
    close_interval();
    interval_ = Interval{.end = time};
    interval_->rows.reserve(rows);
    return {};
  }

  // Times that are rounded but still differ overlap by less than half an interval. Those that
  // `record` writes, with its column `level`, overlap by half after the clock has been set back.
  Result<> check_overlap(double seconds) const {
    if (!previous_end_ || seconds == 0) return {};
    const double allowed = header_.position(Column::level)
                               ? 0.51 * seconds
                               : std::min(0.49 * seconds, kMaxRoundingSeconds);
    if (*previous_end_ - (interval_->end - seconds) <= allowed) return {};
    return fail(
        fmt::format("the interval of {} seconds that ends at {} overlaps the one that ends at {}",
                    seconds, interval_->end, *previous_end_),
        "Give all rows of an interval the same time, and its length in seconds");
  }

  void close_interval() {
    if (!interval_) return;
    names_.merge_rows(*interval_);
    if (interval_->seconds > 0) {
      lengths_.finish();
      take_(*interval_);
    } else {
      interval_->seconds = 1;  // This is what `record` takes by default.
      lengths_.add(std::move(*interval_));
    }
  }

  Result<> add_usage(const CsvRow& row, Usage usage) {
    cgroup_ = row.text(Column::cgroup);
    Known& known = known_[cgroup_];
    if (known_.size() > kMaxRecordedWorkloads) return fail(too_many_workloads());
    if (interval_->rows.size() == kMaxIntervalRows) {
      return fail(fmt::format("more than {} rows have the same time", kMaxIntervalRows));
    }
    if (std::exchange(known.time, interval_->end) != interval_->end) known.caches.clear();
    if (!known.caches.insert(usage.cache_id).second) {
      return fail(fmt::format("{} has a second row for the same cache and the time {}",
                              excerpt(cgroup_), excerpt(row.text(Column::time))),
                  "If a spreadsheet has rounded the times, save them with all their digits");
    }
    update_workload(known, row);
    usage.workload = known.workload;
    interval_->rows.push_back(std::move(usage));
    return {};
  }

  // A pod or container may get its name some time after its first row.
  void update_workload(Known& known, const CsvRow& row) {
    const auto cell_of = [&](const LabelColumn& label) { return row.text(label.column); };
    if (known.workload && std::ranges::equal(known.label_cells, kLabelColumns, {}, {}, cell_of)) {
      return;
    }
    std::ranges::transform(kLabelColumns, known.label_cells.begin(), cell_of);
    const auto is_recorded = [&](const LabelColumn& label) {
      return header_.position(label.column).has_value();
    };
    const std::string path = name_in_cell(cgroup_);
    if (printable_again(cgroup_) != cgroup_ && !std::exchange(has_escaped_, true)) {
      warn(excerpt(cgroup_) + " is not printable UTF-8, so it and any like it are escaped");
    }
    Workload workload = std::ranges::all_of(kLabelColumns, is_recorded) ? Workload{.path = path}
                                                                        : names_.from_path(path);
    for (const LabelColumn& label : kLabelColumns) {
      if (!cell_of(label).empty()) workload.*label.label = name_in_cell(cell_of(label));
    }
    known.workload = names_.selected(cgroup_, std::move(workload));
  }

  Lines& lines_;
  char separator_;
  const ReadOptions& options_;
  const TakeInterval& take_;
  IntervalLengths lengths_;
  RecordedNames names_;
  CsvHeader header_;
  Cells cells_;
  std::string joined_;    // a record of several lines
  std::size_t line_ = 0;  // on which the record starts
  std::string cgroup_;
  std::unordered_map<std::string, Known> known_;
  bool has_escaped_ = false;
  std::optional<Interval> interval_;
  std::optional<double> previous_end_;
  std::optional<Level> level_;
};

}  // namespace

Result<RecordingTraits> read_csv(Lines& lines, char separator, const ReadOptions& options,
                                 const TakeInterval& take) {
  return CsvReader(lines, separator, options, take).read();
}

}  // namespace llc
