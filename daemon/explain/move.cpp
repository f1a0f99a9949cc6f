#include "explain/move.h"

#include <fmt/core.h>

#include <algorithm>

#include "incidents/family.h"

namespace llc {
namespace {

// A workload that has lost a tenth of its CPU time to a neighbour counts twice.
constexpr double kWeightOfPastLoss = 10;
// A move is good if it puts no more than this share as much at stake.
constexpr double kMaxShareOfStake = 0.5;
// A workload has room on CPUs that can give it this share of the time that it uses now.
constexpr double kMinShareOfTime = 0.75;
// A victim that makes no more than this share of its references on a cache does not live there.
constexpr double kStrayShare = 0.1;

// Each is a test that a cache must pass, in this order. The last one that any cache reached is the
// reason that is given.
enum class Obstacle {
  numa_node,
  allowed_cpus,
  unmeasured,
  no_room,
  victim_is_there,
  much_at_stake
};

class Chooser {
 public:
  Chooser(const Snapshot& snapshot, const Scene& scene, int cache_id)
      : snapshot_(snapshot), scene_(scene), suspect_(*scene.suspect), cache_id_(cache_id) {}

  Result<Move> choose() const {
    std::optional<Move> best;
    Obstacle furthest = Obstacle::numa_node;
    for (const LastLevelCache& cache : snapshot_.topology.caches) {
      if (cache.id == cache_id_) continue;
      const tl::expected<Move, Obstacle> move = move_to(cache.id);
      if (!move) furthest = std::max(furthest, move.error());
      if (move && (!best || stake(cache.id) < stake(best->cache_id))) best = *move;
    }
    if (best) return *best;
    return fail(text_of(furthest));
  }

 private:
  tl::expected<Move, Obstacle> move_to(int id) const {
    using enum Obstacle;
    Move move{.cache_id = id, .cpus = in_both(cpus_of(id), own_numa_nodes())};
    if (move.cpus.empty()) return tl::unexpected(numa_node);
    move.cpus = in_both(move.cpus, suspect_.allowed.cpus);
    if (move.cpus.empty()) return tl::unexpected(allowed_cpus);
    const bool is_measured =
        std::ranges::count(snapshot_.figures.caches, id, &CacheFigures::cache_id) > 0;
    if (!is_measured || !in_both(cpus_of(id), snapshot_.excluded).empty()) {
      return tl::unexpected(unmeasured);
    }
    // What the victim uses there is free once it has gone.
    const Subject& victim = scene_.victim;
    const double victims_share = share_on(id, *victim.workload);
    const double room = idle_on(move.cpus) + share_on(id, *suspect_.workload) * suspect_.cpus() +
                        victims_share * victim.cpus();
    if (std::min<double>(room, static_cast<double>(move.cpus.size())) <
        kMinShareOfTime * suspect_.cpus()) {
      return tl::unexpected(no_room);
    }
    if (victims_share > kStrayShare) {
      move.victim_cpus = without(victim.allowed.cpus, cpus_of(id));
      if (why_not_movable(snapshot_, scene_, victim) || move.victim_cpus->empty() ||
          static_cast<double>(move.victim_cpus->size()) < victim.cpus()) {
        return tl::unexpected(victim_is_there);
      }
    }
    if (stake(id) > kMaxShareOfStake * stake(cache_id_)) return tl::unexpected(much_at_stake);
    return move;
  }

  std::string text_of(Obstacle obstacle) const {
    const std::string name = suspect_.workload->name();
    switch (obstacle) {
      case Obstacle::numa_node:
        return fmt::format("the NUMA node of {} has no other cache", name);
      case Obstacle::allowed_cpus:
        return fmt::format("{} may run only on CPUs {}, which have no other cache in its NUMA node",
                           name, format_cpu_list(suspect_.allowed.cpus));
      case Obstacle::unmeasured:
        return "it is not known who uses the other caches";
      case Obstacle::no_room:
        return fmt::format("no other cache has room for the {:.1f} CPUs that {} uses",
                           suspect_.cpus(), name);
      case Obstacle::victim_is_there:
        return fmt::format("{} runs on the other caches too, and cannot be kept off them",
                           scene_.victim.workload->name());
      default:
        return "the workloads on the other caches have about as much to lose";
    }
  }

  CpuList cpus_of(int id) const {
    CpuList cpus;
    for (const CpuPlace& place : snapshot_.topology.cpus) {
      if (place.cache_id == id) cpus.push_back(place.cpu);
    }
    return cpus;
  }

  // A kernel without NUMA shows no node. Memory is then taken to be near a socket.
  CpuList own_numa_nodes() const {
    const CpuList here = in_both(cpus_of(cache_id_), suspect_.allowed.cpus);
    std::map<std::optional<int>, CpuList> sockets;
    for (const CpuPlace& place : snapshot_.topology.cpus)
      sockets[place.socket].push_back(place.cpu);
    std::vector<CpuList> nodes = scene_.numa_nodes;
    if (nodes.empty()) {
      for (const auto& [socket, cpus] : sockets) nodes.push_back(cpus);
    }
    CpuList cpus;
    for (const CpuList& node : nodes) {
      if (!in_both(node, here).empty()) cpus = joined(cpus, node);
    }
    return cpus;
  }

  double idle_on(const CpuList& cpus) const {
    double idle = 0;
    for (const int cpu : cpus) idle += scene_.idle.contains(cpu) ? scene_.idle.at(cpu) : 0;
    return idle;
  }

  double share_on(int id, const Workload& workload) const {
    double there = 0;
    double all = 0;
    for (const CacheFigures& use : snapshot_.figures.caches) {
      if (use.workload->path != workload.path) continue;
      all += use.rates.references;
      if (use.cache_id == id) there = use.rates.references;
    }
    return all > 0 ? there / all : 0;
  }

  // A neighbour can take only what a workload finds in the cache, so a job that streams through
  // memory has little at stake. On any cache but its own, the victim is left out.
  double stake(int id) const {
    double sum = 0;
    for (const CacheFigures& use : snapshot_.figures.caches) {
      const std::string& path = use.workload->path;
      const bool leaves = id != cache_id_ && path == scene_.victim.workload->path;
      if (use.cache_id == id && path != suspect_.workload->path && !leaves) sum += stake(use);
    }
    return sum;
  }

  double stake(const CacheFigures& use) const {
    double hits = std::max(use.rates.references - use.rates.misses, 0.0);
    double worst_cost = 0;
    for (const auto* incidents : {&snapshot_.findings.open, &snapshot_.findings.ended}) {
      for (const Incident& incident : *incidents) {
        if (incident.cause != Cause::neighbor || !is_like(*incident.workload, *use.workload))
          continue;
        const double usual = incident.usual_hit_ratio.value_or(0);
        const double fall = usual - incident.hit_ratio.value_or(HitRatio{}).value;
        worst_cost = std::max(worst_cost, incident.cost.value_or(fall));
        // A victim has lost its hits already.
        if (!incident.end) hits = std::max(hits, use.rates.references * usual);
      }
    }
    return hits * (1 + kWeightOfPastLoss * worst_cost);
  }

  static bool is_like(const Workload& one, const Workload& another) {
    return one.path == another.path || have_one_owner(one, another);
  }

  const Snapshot& snapshot_;
  const Scene& scene_;
  const Subject& suspect_;
  int cache_id_;
};

}  // namespace

bool holds_others(const Snapshot& snapshot, const Scene& scene, const Workload& workload) {
  const std::string folder = workload.path + "/";
  const auto is_below = [&](const WorkloadPtr& other) { return other->path.starts_with(folder); };
  return workload.path == "/" || is_below(scene.victim.workload) ||
         is_below(scene.suspect->workload) ||
         std::ranges::any_of(snapshot.figures.workloads, is_below);
}

std::optional<std::string> why_not_movable(const Snapshot& snapshot, const Scene& scene,
                                           const Subject& subject) {
  const Workload& workload = *subject.workload;
  const auto because = [&](const char* reason) { return workload.name() + reason; };
  if (!workload.pod.empty()) return because(" is in a pod, whose CPUs the kubelet chooses");
  if (!workload.path.starts_with('/')) return because(" is made of several cgroups");
  if (holds_others(snapshot, scene, workload)) {
    return because(" is a cgroup that holds other workloads too");
  }
  if (!subject.folder || subject.allowed.cpus.empty()) return because(" has no process to move");
  if (subject.allowed.pins_threads) return because(" gives its threads CPUs of their own");
  return std::nullopt;
}

Result<Move> choose_move(const Snapshot& snapshot, const Scene& scene, int cache_id) {
  if (snapshot.topology.caches.size() < 2) return fail("this host has only one last-level cache");
  if (const auto why = why_not_movable(snapshot, scene, *scene.suspect)) return fail(*why);
  return Chooser(snapshot, scene, cache_id).choose();
}

}  // namespace llc
