#include "recording/perf_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "recording/lengths.h"
#include "recording/names.h"
#include "recording/perf_counts.h"

namespace llc {
namespace {

constexpr std::size_t kMaxPerfEvents = 1000;

// perf prints a cgroup as it was typed, which is relative to the mount.
std::string path_of_perf_cgroup(std::string_view cgroup) {
  std::vector<std::string_view> folders = split(cgroup, '/');
  std::erase_if(folders, [](std::string_view folder) { return folder.empty() || folder == "."; });
  return printable(fmt::format("/{}", fmt::join(folders, "/")));
}

bool has_counted(std::span<const PerfCount> counts) {
  return std::ranges::count(counts, PerfLine::State::counted, &PerfCount::state) > 0;
}

class PerfReader {
 public:
  PerfReader(Lines& lines, const ReadOptions& options, const TakeInterval& take)
      : lines_(lines), options_(options), lengths_(take), names_(options.cgroups) {}

  Result<RecordingTraits> read() {
    Result<> outcome = read_line();
    while (outcome && lines_.next()) outcome = read_line();
    if (lines_.error()) return fail(*lines_.error());
    if (outcome) outcome = close_interval();
    if (!outcome) return fail(outcome.error());
    if (!choice_) return refuse(no_perf_intervals());
    if (workloads_.empty()) {
      return refuse({"no interval has counts of both the references and the misses",
                     "Count fewer events, or put these two in a group with braces"});
    }
    lengths_.finish();
    return RecordingTraits{.level = choice_->level,
                           .has_generic_events = choice_->is_generic,
                           .covers_host = covers_host_};
  }

 private:
  enum class Warning { foreign_line, multiplexed, nested, unknown_counts };

  tl::unexpected<Error> refuse(const Error& error) const { return fail(lines_.at_line(error)); }

  void warn_once(Warning kind, std::size_t line, const std::string& message) {
    if (warned_.insert(kind).second) options_.warn(lines_.at_line({message}, line));
  }

  Result<> read_line() {
    const std::string_view text = trim(lines_.text());
    if (const auto start = parse_perf_start(text)) {
      // With --append, a file holds several runs.
      auto closed = close_interval();
      start_ = *start;
      in_summary_ = false;
      return closed;
    }
    if (text.empty() || text.starts_with('#')) return {};
    if (const auto layout = unreadable_perf_layout(text)) return refuse(*layout);
    const auto parsed = parse_perf_line(lines_.text());
    // The totals last until the next count of an interval.
    if (parsed && *parsed) in_summary_ = false;
    if (is_perf_summary(text) || text.starts_with("summary")) in_summary_ = true;
    if (in_summary_) return {};
    if (lines_.lacks_newline() && (!parsed || (*parsed && !(*parsed)->is_whole))) {
      options_.warn(lines_.at_line({kSkippedLastLine}));
      return {};
    }
    if (parsed) return *parsed ? add(**parsed) : Result<>{};
    if (!counts_.empty() && is_perf_count_without_time(lines_.text())) {
      return refuse({"this count has no time, like the totals that --no-csv-summary prints",
                     "Delete the totals, or run perf stat without that flag"});
    }
    if (starts_perf_output(text) || is_damaged_count(text)) return refuse(parsed.error());
    // perf shares its standard error with the command that it runs.
    warn_once(Warning::foreign_line, lines_.number(),
              "skipped " + excerpt(text) + ", and any other line that is not a count");
    return {};
  }

  bool is_damaged_count(std::string_view text) const {
    if (!choice_) return has_perf_time(text);
    if (text.front() < '0' || text.front() > '9') return false;
    return std::ranges::any_of(events_, [&](const auto& event) {
      return text.find(event.first) != std::string_view::npos;
    });
  }

  Result<> add(const PerfLine& line) {
    const double end = start_ + line.time;
    if (end < end_ || (end == end_ && counts_.empty() && choice_)) {
      return refuse({fmt::format("time runs backwards, from {} to {}", end_ - start_, line.time),
                     "Replay each run of perf on its own"});
    }
    if (end > end_) {
      TRY(close_interval());
    }
    if (counts_.empty()) first_line_ = lines_.number();
    end_ = end;
    const auto [event, is_new] = events_.try_emplace(line.event);
    if (is_new) event->second = parse_perf_name(line.event);
    if (events_.size() > kMaxPerfEvents) {
      return refuse({fmt::format("there are more than {} events", kMaxPerfEvents)});
    }
    if (++lines_in_interval_ > kMaxIntervalRows) {
      return refuse({fmt::format("more than {} lines have the same time", kMaxIntervalRows)});
    }
    if (line.running_percent < 100) {
      warn_once(Warning::multiplexed, lines_.number(),
                "the events took turns on the counters, so the counts are perf's estimates");
    }
    const double value = line.unit == "msec" ? line.count * 1e6 : line.count;
    counts_[path_of_perf_cgroup(line.cgroup)].push_back(
        {&event->second, line.state, value, line.running_percent});
    return {};
  }

  // The events are chosen from those of the first interval.
  Result<> choose_events() {
    std::set<PerfName> supported;
    for (const auto& [path, counts] : counts_) {
      for (const PerfCount& count : counts) {
        if (count.state != PerfLine::State::unsupported) supported.insert(count.name->name);
      }
    }
    const std::vector<PerfName> names(supported.begin(), supported.end());
    auto choice = choose_perf_events(names, options_.references, options_.misses);
    if (!choice) return fail(lines_.at_line(choice.error(), first_line_));
    choice_ = std::move(*choice);
    if (choice_->has_half_of_work) {
      options_.warn(
          lines_.at_line({kHalfOfWork, "Count both, with the same modifiers"}, first_line_));
    }
    if (std::ranges::any_of(counts_, [&](const auto& one) { return has_pair(one.second); })) {
      return {};
    }
    return fail(
        lines_.at_line({"no cgroup has both references and misses",
                        "With -G, name the cgroup for each event. Or use --for-each-cgroup"},
                       first_line_));
  }

  bool has_pair(std::span<const PerfCount> counts) const {
    const auto has = [&](const PerfName& name) {
      return std::ranges::any_of(counts, [&](const auto& one) { return one.name->name == name; });
    };
    return has(choice_->cache.first) && has(choice_->cache.second);
  }

  bool has_counted_anything() const {
    return std::ranges::any_of(counts_, [](const auto& one) { return has_counted(one.second); });
  }

  // A cgroup that has had counts is unknown without them, as it is after a line that was cut off.
  PerfUsages usages() {
    PerfUsages all;
    for (const std::string& path : measured_) all[path];
    for (const auto& [path, counts] : counts_) {
      if (has_pair(counts)) all[path] = usage_of(counts, *choice_);
    }
    measured_.clear();
    for (const auto& [path, counts] : counts_) {
      if (all.contains(path)) measured_.push_back(path);
    }
    // The host's clock also runs while a CPU is idle.
    if (all.contains("/") && all["/"]) all["/"]->cpu_seconds.reset();
    // The root is never idle beside a busy cgroup, but perf may report it so.
    if (all.contains("/") && !has_counted(counts_["/"]) && has_counted_anything()) all["/"].reset();
    if (const auto parent = subtract_nested(all)) {
      warn_once(Warning::nested, first_line_,
                "some cgroups contain others, as " + excerpt(*parent) +
                    " does, so each is left only the events that those below it do not have");
    }
    return all;
  }

  Result<> close_interval() {
    if (counts_.empty()) return {};
    if (!choice_) {
      TRY(choose_events());
      if (end_ > start_) lengths_.add({.end = start_}, false);
    }
    if (counts_.size() == 1 && counts_.contains("/") &&
        is_shared_among_core_kinds(counts_["/"], choice_->cache.first)) {
      return fail(lines_.at_line(
          {"each kind of core counted for only a part of the time, as when perf follows a command "
           "on a hybrid CPU, so their counts cannot be added up",
           "Run perf stat with -a, and with no more events than there are counters"},
          first_line_));
    }
    Interval interval{.end = end_, .seconds = 1};
    PerfUsages all = usages();
    const bool splits_root = all.contains("/") && all.size() > 1;
    const auto is_known = [](const auto& one) { return one.second.has_value(); };
    covers_host_ = covers_host_ && splits_root && std::ranges::all_of(all, is_known);
    for (auto& [path, usage] : all) {
      if (!usage) {
        warn_once(Warning::unknown_counts, first_line_,
                  "the references and misses of " + excerpt(path) +
                      " are not known in this interval. All such counts are left out");
        continue;
      }
      // What is left of the root is any number of workloads that perf was not asked about.
      const std::string name = path == "/" && splits_root ? kOther : path;
      WorkloadPtr& workload = workloads_[name];
      if (workloads_.size() > kMaxRecordedWorkloads) return refuse(too_many_workloads());
      if (!workload) workload = names_.selected(path, names_.from_path(name));
      usage->workload = workload;
      interval.rows.push_back(std::move(*usage));
    }
    names_.merge_rows(interval);
    const bool measured = !interval.rows.empty();
    lengths_.add(std::move(interval), measured);
    counts_.clear();
    lines_in_interval_ = 0;
    return {};
  }

  Lines& lines_;
  const ReadOptions& options_;
  IntervalLengths lengths_;
  RecordedNames names_;
  std::map<std::string, QualifiedPerfName> events_;
  std::optional<PerfChoice> choice_;
  std::map<std::string, WorkloadPtr> workloads_;
  std::set<Warning> warned_;
  double start_ = 0;
  bool in_summary_ = false;
  bool covers_host_ = true;
  std::vector<std::string> measured_;  // the cgroups of the interval before

  // The interval that is being read.
  double end_ = 0;
  std::size_t first_line_ = 0;
  std::size_t lines_in_interval_ = 0;
  std::map<std::string, std::vector<PerfCount>> counts_;
};

}  // namespace

Result<RecordingTraits> read_perf(Lines& lines, const ReadOptions& options,
                                  const TakeInterval& take) {
  return PerfReader(lines, options, take).read();
}

}  // namespace llc
