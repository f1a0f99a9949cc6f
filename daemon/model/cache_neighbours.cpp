#include "model/cache_neighbours.h"

#include <algorithm>
#include <cctype>
#include <vector>

namespace llc {
namespace {

constexpr double kRecentMissesSeconds = 60;

// A cgroup is followed if it makes this share of the cache's misses, and this many times the misses
// of the neighbour that it replaces.
constexpr double kMinShareToFollow = 0.01;
constexpr double kMissRatioToReplace = 2;

// A job of another family continues a neighbour only if that had run without a pause for some time,
// and has only just stopped. Otherwise the neighbour may simply be between two bursts.
constexpr Duration kMinRunBeforeHandover = std::chrono::seconds(30);
constexpr Duration kMaxHandover = std::chrono::seconds(10);

Counts rates_of(const CacheTally& tally, double seconds) {
  return {(tally.references + tally.prefetched) / seconds,
          (tally.misses + tally.prefetched) / seconds};
}

double importance(const CacheNeighbours::Neighbour& neighbour) {
  return std::max<double>(neighbour.usual.misses, neighbour.recent_misses);
}

// An id is a run of hex digits that is too long for a word, or that has three decimal digits.
std::string without_ids(std::string_view path) {
  const auto is_digit = [](unsigned char letter) { return std::isdigit(letter) != 0; };
  std::string rest;
  while (!path.empty()) {
    const std::string_view run =
        path.substr(0, std::max<std::size_t>(path.find_first_not_of("0123456789abcdef"), 1));
    if (run.size() < 8 && std::ranges::count_if(run, is_digit) < 3) rest += run;
    path.remove_prefix(run.size());
  }
  return rest;
}

}  // namespace

std::optional<std::size_t> family_of(const Workload& workload) {
  const std::hash<std::string> hash;
  if (!workload.pod.empty()) {
    const std::string& owner = workload.owner.empty() ? workload.pod : workload.owner;
    return hash(workload.pod_namespace + "/" + owner + "/" + workload.container +
                workload.subgroup);
  }
  const bool unnamed = !workload.container_id.empty() && workload.container.empty();
  if (unnamed || workload.runtime == "slurm" || workload.runtime == "proxmox") return std::nullopt;
  return hash(without_ids(workload.path) + workload.container);
}

void UsualActivity::add(const Counts& rates, double share) {
  references += static_cast<float>(share * (rates.references - references));
  misses += static_cast<float>(share * (rates.misses - misses));
  squared_misses += static_cast<float>(share * (rates.misses * rates.misses - squared_misses));
}

void CacheNeighbours::add(const Tick& tick, std::span<const CacheUser> users,
                          std::span<const CacheTally> tallies) {
  const double seconds = to_seconds(tick.length);
  float total = 0;
  for (const CacheTally& tally : tallies) total += tally.misses + tally.prefetched;
  total_misses_ = total / seconds;

  std::vector<bool> followed(users.size());
  for (Neighbour& neighbour : neighbours_) {
    neighbour.rates = {};
    const auto user = std::ranges::lower_bound(users, neighbour.user.id, {}, &CacheUser::id);
    if (neighbour.user.id == 0 || user == users.end() || user->id != neighbour.user.id) continue;
    followed[user - users.begin()] = true;
    neighbour.user = *user;
    neighbour.rates = rates_of(tallies[user - users.begin()], seconds);
    if (neighbour.rates.references + neighbour.rates.misses == 0) continue;
    if (tick.end - neighbour.last_active > 2 * tick.length) neighbour.active_since = tick.end;
    neighbour.last_active = tick.end;
  }

  const double weakest = importance(*std::ranges::min_element(neighbours_, {}, importance));
  const double enough = seconds * std::max(kMinShareToFollow * total_misses_, weakest);
  for (std::size_t i = 0; i < users.size(); ++i) {
    if (tallies[i].misses + tallies[i].prefetched <= enough || followed[i]) continue;
    // A new cgroup waits for one tick, because the job before it may have ended during this one.
    if (users[i].id == 0 || users[i].first_seen == tick.end) continue;
    admit(users[i], rates_of(tallies[i], seconds), tick.end);
  }

  seconds_ = std::min(seconds_ + seconds, std::max(kUsualSeconds, seconds));
  const double recent_share = std::min(seconds / kRecentMissesSeconds, 1.0);
  for (Neighbour& neighbour : neighbours_) {
    neighbour.usual.add(neighbour.rates, seconds / seconds_);
    neighbour.recent_misses += recent_share * (neighbour.rates.misses - neighbour.recent_misses);
  }
}

CacheNeighbours::Neighbour* CacheNeighbours::predecessor_of(const CacheUser& user, Time now) {
  if (now - user.first_seen > kMaxHandover) return nullptr;
  const auto fit = [&](const Neighbour& neighbour) {
    return std::pair(neighbour.user.is_related_to(user), neighbour.last_active);
  };
  Neighbour* best = nullptr;
  for (Neighbour& neighbour : neighbours_) {
    if (neighbour.user.id == 0 || neighbour.last_active == now) continue;
    const bool handed_over =
        !neighbour.in_series && now - neighbour.last_active <= kMaxHandover &&
        neighbour.last_active - neighbour.active_since >= kMinRunBeforeHandover;
    if (!neighbour.user.is_related_to(user) && !handed_over) continue;
    if (best == nullptr || fit(neighbour) > fit(*best)) best = &neighbour;
  }
  return best;
}

void CacheNeighbours::admit(const CacheUser& user, const Counts& rates, Time now) {
  Neighbour* entry = predecessor_of(user, now);
  const bool in_series = entry != nullptr && entry->user.is_related_to(user);
  if (entry == nullptr) {
    entry = &*std::ranges::min_element(neighbours_, {}, importance);
    const double weakest = importance(*entry);
    if (rates.misses <= kMissRatioToReplace * weakest) return;
    // Its past is unknown. It was not busy enough to be followed, so it gets the level of the
    // neighbour that it replaces.
    entry->usual.add({rates.references * weakest / rates.misses, weakest}, 1);
    ++entry->serial;
  }
  entry->user = user;
  entry->in_series = in_series;
  entry->rates = rates;
  entry->recent_misses = rates.misses;
  entry->active_since = entry->last_active = now;
}

}  // namespace llc
