#include "kernel/turns.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>
#include <vector>

namespace llc {
namespace {

// Fair turns cost each group at least one in a dozen. A smaller loss that all CPUs have alike comes
// from tasks that roam, such as a guest's virtual CPUs.
constexpr double kMostOfFairTurns = 0.92;

// Fair turns differ between CPUs by this share, and by one of the kernel's longest turns.
constexpr double kFairSpread = 0.03;
constexpr Duration kLongestTurn = std::chrono::milliseconds(10);

// `peers` are one event on all the CPUs of one kind.
void mark_unfair_turns(const std::vector<EventTick*>& peers) {
  double best = 0;
  for (const EventTick* peer : peers) best = std::max(best, peer->running_ratio());
  const auto is_like_best = [&](const EventTick* peer) {
    return peer->took_turns() &&
           best - peer->running_ratio() <=
               kFairSpread + to_seconds(kLongestTurn) / to_seconds(peer->enabled);
  };
  const bool all_take_turns =
      best < kMostOfFairTurns && 2 * std::ranges::count_if(peers, is_like_best) > std::ssize(peers);
  for (EventTick* peer : peers) {
    peer->displaced |= peer->took_turns() && !(all_take_turns && is_like_best(peer));
  }
}

}  // namespace

void mark_displaced(std::span<CpuTick> cpus, const Topology& topology, const CpuList& tickless) {
  const auto any_took_turns = [](const CpuTick& cpu) {
    return std::ranges::any_of(cpu.events, &EventTick::took_turns);
  };
  if (std::ranges::none_of(cpus, any_took_turns)) return;
  // A tickless CPU has no NMI watchdog, and so one counter more.
  std::map<std::tuple<std::string_view, bool, std::size_t>, std::vector<EventTick*>>
      by_kind_and_event;
  for (CpuTick& cpu : cpus) {
    const auto place = std::ranges::lower_bound(topology.cpus, cpu.cpu, {}, &CpuPlace::cpu);
    const std::string_view kind =
        place == topology.cpus.end() ? std::string_view() : place->core_type;
    for (std::size_t event = 0; event < cpu.events.size(); ++event) {
      by_kind_and_event[{kind, std::ranges::binary_search(tickless, cpu.cpu), event}].push_back(
          &cpu.events[event]);
    }
  }
  for (const auto& [key, peers] : by_kind_and_event) mark_unfair_turns(peers);
}

}  // namespace llc
