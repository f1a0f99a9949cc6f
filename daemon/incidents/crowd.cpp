#include "incidents/crowd.h"

#include <algorithm>

namespace llc {

Crowd::Crowd(const Interval& interval) : end_(interval.end), seconds_(interval.seconds) {
  std::vector<Row> by_id;
  by_id.reserve(interval.rows.size());
  for (const Usage& row : interval.rows) {
    by_id.push_back({id_of(*row.workload), &row});
    Cache& cache = caches_[row.cache_id];
    cache.misses += lines_fetched(row);
    cache.has_unmeasured |= !row.measured;
    cache.heaviest.push_back(by_id.back());
  }
  std::ranges::sort(by_id, {},
                    [](const Row& row) { return std::pair(row.id, row.usage->cache_id); });
  rows_.reserve(by_id.size());
  members_.reserve(by_id.size());
  positions_.reserve(by_id.size());
  for (const auto& [id, row] : by_id) {
    rows_.push_back(row);
    if (members_.empty() || members_.back().id != id) {
      positions_[id] = members_.size();
      members_.push_back({.id = id, .rows = {&rows_.back(), 1}, .total = *row});
    } else {
      Member& member = members_.back();
      member.rows = {member.rows.data(), member.rows.size() + 1};
      member.total += *row;
    }
  }
  for (auto& [id, cache] : caches_) {
    auto& rows = cache.heaviest;
    const std::size_t kept = std::min(rows.size(), kHeaviest);
    std::ranges::partial_sort(rows, rows.begin() + kept, std::greater{}, [](const Row& row) {
      return std::pair(lines_fetched(*row.usage), row.id);
    });
    rows.resize(kept);
  }
}

std::uint64_t Crowd::id_of(const Workload& workload) {
  return std::hash<std::string>()(workload.path);
}

const Crowd::Member* Crowd::find(std::uint64_t id) const {
  const auto found = positions_.find(id);
  return found == positions_.end() ? nullptr : &members_[found->second];
}

}  // namespace llc
