#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "export/json.h"
#include "model/figures.h"

namespace llc {

// The rows of `stat`. Unlike the daemon's series, they have no limit.
class StatTable {
 public:
  StatTable(StatBy by, bool threads) : by_(by), threads_(threads) {}

  void add(const Task& task, int cpu, const std::string& cgroup, Counts counts);

  // In llcstat's layout, from the header to the totals.
  std::string text() const;
  void add_to(Json& json) const;

 private:
  // What `by_` leaves out is the same in every key.
  struct Key {
    std::uint32_t pid = 0;
    std::uint32_t tid = 0;
    Comm comm{};
    int cpu = 0;
    std::string cgroup;

    auto operator<=>(const Key&) const = default;
  };
  using Row = std::pair<Key, Counts>;

  bool has_tasks() const { return by_ == StatBy::process || by_ == StatBy::process_and_cpu; }
  bool has_cpus() const { return by_ == StatBy::cpu || by_ == StatBy::process_and_cpu; }
  std::vector<Row> most_misses_first() const;
  static Counts total(const std::vector<Row>& rows);

  StatBy by_;
  bool threads_;
  std::map<Key, Counts> rows_;
};

}  // namespace llc
