#include "cli/stat/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace llc {
namespace {

double hit_percent(const Counts& counts) {
  return hit_ratio(counts.references, counts.misses).value_or(0) * 100;
}

std::string task_id_text(std::uint32_t id) { return id == kNoPid ? "-" : std::to_string(id); }
Json task_id_json(std::uint32_t id) { return id == kNoPid ? Json() : Json(id); }

Json with_counts(Json object, const Counts& counts) {
  object["references"] = std::llround(counts.references);
  object["misses"] = std::llround(counts.misses);
  object["hit_ratio"] = or_null(hit_ratio(counts.references, counts.misses));
  return object;
}

}  // namespace

void StatTable::add(const Task& task, int cpu, const std::string& cgroup, Counts counts) {
  Key key;
  if (has_tasks()) key = {task.pid, threads_ ? task.tid : 0, task.comm};
  if (has_cpus()) key.cpu = cpu;
  if (by_ == StatBy::cgroup) key.cgroup = cgroup;
  rows_[key] += counts;
}

std::vector<StatTable::Row> StatTable::most_misses_first() const {
  std::vector<Row> rows(rows_.begin(), rows_.end());
  for (auto& [key, counts] : rows) {
    counts = {std::round(counts.references), std::round(counts.misses)};
  }
  std::ranges::stable_sort(rows, std::greater{}, [](const Row& row) {
    return std::pair(row.second.misses, row.second.references);
  });
  return rows;
}

Counts StatTable::total(const std::vector<Row>& rows) {
  Counts sum;
  for (const Row& row : rows) sum += row.second;
  return sum;
}

std::string StatTable::text() const {
  std::string text;
  const auto add_line = [&](const std::string& pid, const std::string& tid, const std::string& name,
                            const std::string& cpu, const std::string& counts,
                            const std::string& cgroup) {
    if (has_tasks()) text += fmt::format("{:<8} ", pid);
    if (has_tasks() && threads_) text += fmt::format("{:<8} ", tid);
    // Padded by bytes, as printf does, for scripts that cut by position.
    if (has_tasks()) text += name + std::string(17 - std::min<std::size_t>(name.size(), 16), ' ');
    if (has_cpus()) text += fmt::format("{:<4} ", cpu);
    text += counts + (by_ == StatBy::cgroup ? " " + cgroup : "") + "\n";
  };
  add_line("PID", "TID", "NAME", "CPU",
           fmt::format("{:>12} {:>12} {:>7}", "REFERENCE", "MISS", "HIT%"), "CGROUP");
  const auto rows = most_misses_first();
  for (const auto& [key, counts] : rows) {
    add_line(task_id_text(key.pid), task_id_text(key.tid), printable(comm_text(key.comm)),
             std::to_string(key.cpu),
             fmt::format("{:12.0f} {:12.0f} {:6.2f}%", counts.references, counts.misses,
                         hit_percent(counts)),
             key.cgroup);
  }
  const Counts sum = total(rows);
  return text + fmt::format("Total References: {:.0f} Total Misses: {:.0f} Hit Rate: {:.2f}%\n",
                            sum.references, sum.misses, hit_percent(sum));
}

void StatTable::add_to(Json& json) const {
  const auto rows = most_misses_first();
  json["total"] = with_counts({}, total(rows));
  json["rows"] = Json::array();
  for (const auto& [key, counts] : rows) {
    Json row;
    if (has_tasks()) row["pid"] = task_id_json(key.pid);
    if (has_tasks() && threads_) row["tid"] = task_id_json(key.tid);
    if (has_tasks()) row["comm"] = printable(comm_text(key.comm));
    if (has_cpus()) row["cpu"] = key.cpu;
    if (by_ == StatBy::cgroup) row["cgroup"] = key.cgroup;
    json["rows"].push_back(with_counts(std::move(row), counts));
  }
}

}  // namespace llc
