#include "events/topology.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/cpu_list.h"
#include "base/files.h"
#include "base/text.h"
#include "events/pmu.h"

namespace llc {
namespace {

struct CpuCache {
  std::string folder;
  int level = 0;
};

std::optional<int> read_id(const std::string& path) {
  const auto id = read_integer(path);
  return id && *id >= 0 ? std::optional(static_cast<int>(*id)) : std::nullopt;
}

std::optional<std::uint64_t> cache_size(const CpuCache& cache) {
  const std::string text = read_value(cache.folder + "/size").value_or("");
  if (!text.ends_with('K')) return std::nullopt;
  const auto kibibytes = parse_integer<std::uint64_t>(text.substr(0, text.size() - 1));
  return kibibytes ? std::optional(*kibibytes << 10) : std::nullopt;
}

// The caches that hold data, from the first level to the last.
std::vector<CpuCache> data_caches(const std::string& cpu_folder) {
  std::vector<CpuCache> caches;
  for (int index = 0;; ++index) {
    const std::string folder = fmt::format("{}/cache/index{}", cpu_folder, index);
    const auto level = read_id(folder + "/level");
    if (!level) return caches;
    if (read_value(folder + "/type") != "Instruction") caches.push_back({folder, *level});
  }
}

// Where firmware gives no id, the first CPU that shares the cache names it.
std::optional<int> cache_id(const CpuCache& cache) {
  if (const auto id = read_id(cache.folder + "/id")) return id;
  const auto sharers = read_cpu_list(cache.folder + "/shared_cpu_list");
  return sharers && !sharers->empty() ? std::optional(sharers->front()) : std::nullopt;
}

std::map<int, std::string> core_types(const Paths& paths) {
  std::map<int, std::string> types;
  const auto pmus = core_pmus(paths);
  if (pmus.size() < 2) return types;
  for (const Pmu& pmu : pmus) {
    for (const int cpu : read_cpu_list(pmu.folder + "/cpus").value_or(CpuList{})) {
      types[cpu] = pmu.name.starts_with("cpu_") ? pmu.name.substr(4) : pmu.name;
    }
  }
  return types;
}

}  // namespace

Topology read_topology(const Paths& paths) {
  Topology topology;
  auto types = core_types(paths);
  std::vector<CpuCache> last_caches;
  int last_level = 0;
  for (const int cpu : online_cpus(paths.sysfs).value_or(CpuList{})) {
    const std::string folder = fmt::format("{}/devices/system/cpu/cpu{}", paths.sysfs, cpu);
    const auto caches = data_caches(folder);
    topology.cpus.push_back({.cpu = cpu,
                             .socket = read_id(folder + "/topology/physical_package_id"),
                             .core_type = types[cpu]});
    last_caches.push_back(caches.empty() ? CpuCache{} : caches.back());
    last_level = std::max(last_level, last_caches.back().level);
    const auto l2 = std::ranges::find(caches, 2, &CpuCache::level);
    if (!topology.l2_bytes && l2 != caches.end()) topology.l2_bytes = cache_size(*l2);
  }

  // Ids are unique within a level only, so a core without the last level gets none.
  for (std::size_t i = 0; i < last_caches.size(); ++i) {
    const CpuCache& cache = last_caches[i];
    if (cache.level == 0 || cache.level != last_level) continue;
    const auto id = topology.cpus[i].cache_id = cache_id(cache);
    if (!id || std::ranges::count(topology.caches, *id, &LastLevelCache::id) > 0) continue;
    topology.caches.push_back({*id, cache.level, cache_size(cache)});
    if (const auto line = read_id(cache.folder + "/coherency_line_size")) {
      topology.line_bytes = line;
    }
  }
  return topology;
}

}  // namespace llc
