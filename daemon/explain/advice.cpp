#include "explain/advice.h"

#include <fmt/core.h>

#include <algorithm>

#include "explain/move.h"

namespace llc {
namespace {

Advice move_advice(const Scene& scene, const Move& move) {
  Advice advice{"move",
                fmt::format("Move {} to cache {}, where it would do least harm",
                            scene.suspect->workload->name(), move.cache_id),
                pin_commands(*scene.suspect, move.cpus, scene.has_cpusets)};
  if (move.victim_cpus) {
    const Commands more = pin_commands(scene.victim, *move.victim_cpus, scene.has_cpusets);
    advice.text += fmt::format(", and keep {} off that cache", scene.victim.workload->name());
    advice.commands.run += "\n" + more.run;
    advice.commands.undo += "\n" + more.undo;
  }
  advice.text += ".";
  return advice;
}

Advice anti_affinity_advice(const Workload& victim, const Workload& suspect) {
  return {"anti_affinity",
          fmt::format("Keep {}/{} off the victim's nodes, by adding this to its pod template. "
                      "Remove it again to undo that.",
                      suspect.pod_namespace, suspect.owner.empty() ? suspect.pod : suspect.owner),
          {.run = anti_affinity(victim)}};
}

bool has_left(const Snapshot& snapshot, const Subject& suspect, int cache_id) {
  const auto may_run_there = [&](const CpuPlace& place) {
    return place.cache_id == cache_id &&
           std::ranges::binary_search(suspect.allowed.cpus, place.cpu);
  };
  return !suspect.allowed.cpus.empty() &&
         std::ranges::none_of(snapshot.topology.cpus, may_run_there);
}

std::vector<Advice> against_suspect(const Snapshot& snapshot, const Scene& scene,
                                    std::optional<int> cache_id) {
  const Workload& victim = *scene.victim.workload;
  const Workload& suspect = *scene.suspect->workload;
  const bool is_same_pod =
      victim.pod == suspect.pod && victim.pod_namespace == suspect.pod_namespace;
  if (!victim.pod.empty() && !suspect.pod.empty() && !is_same_pod) {
    return {anti_affinity_advice(victim, suspect)};
  }
  if (cache_id && has_left(snapshot, *scene.suspect, *cache_id)) {
    return {{"wait", fmt::format("{} has just left cache {}. Ask again in a few seconds.",
                                 suspect.name(), *cache_id)}};
  }
  const Result<Move> move = cache_id ? choose_move(snapshot, scene, *cache_id)
                                     : fail("it is not known which CPUs share a cache");
  if (move) return {move_advice(scene, *move)};

  std::vector<Advice> advice{
      {"no_move", fmt::format("There is no good move on this host, because {}. Run {} at another "
                              "hour or on another host.",
                              move.error().message, suspect.name())}};
  if (scene.can_fence && cache_id && scene.suspect->folder &&
      !holds_others(snapshot, scene, suspect)) {
    advice.push_back({"fence", fmt::format("Or fence it into a small part of cache {}.", *cache_id),
                      fence_commands(*scene.suspect, *cache_id, scene.has_resctrl)});
  }
  return advice;
}

Advice profile_advice(const Workload& workload, const std::string& why) {
  return {"profile",
          why + " This shows which of its functions miss the cache.",
          {.run = profile_command_for(workload.name())}};
}

}  // namespace

std::vector<Advice> advise(const Snapshot& snapshot, const Scene& scene, const Incident* incident,
                           std::optional<Cause> cause) {
  if (!cause) return {};
  const Workload& workload = *scene.victim.workload;
  switch (*cause) {
    case Cause::neighbor:
      return against_suspect(snapshot, scene, incident->suspects.front().cache_id);
    case Cause::throttled: {
      const std::optional<double> quota = scene.victim.quota;
      return {{"quota", fmt::format("Raise its CPU quota{}, or give it less work. The cache is not "
                                    "the cause.",
                                    quota ? fmt::format(" of {:.2f} CPUs", *quota) : "")}};
    }
    case Cause::cpu_wait:
      return {{"cpu",
               "Other tasks take its CPUs, or a cgroup above it has run out of quota. Give it "
               "more CPUs or a higher CPU weight, or move the others. The cache is not the "
               "cause."}};
    case Cause::moved:
      return {{"move_back",
               "It has moved to a cache where it is slower. Move it back, or move the "
               "neighbour that misses most."}};
    case Cause::own:
      return {profile_advice(workload, "Look for a release, more traffic or more data.")};
    default:
      return {profile_advice(workload, "No neighbour is suspected.")};
  }
}

}  // namespace llc
