#include "incidents/neighbours.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "incidents/family.h"
#include "incidents/prices.h"

namespace llc {
namespace {

constexpr std::size_t kListed = 3;
constexpr double kMinScore = 0.5;

// A load wanders by less than this factor, so a neighbour that exceeds it has really changed.
constexpr double kClearlyMore = 1.5;

// One job can stand for another if their misses are within this factor.
constexpr double kLikeSize = 4;

// A suspect's new misses are at least these shares of all the misses in the cache, and of the
// victim's own new misses. A smaller neighbour cannot have evicted that much.
constexpr double kMinShareOfCache = 0.03;
constexpr double kMinShareOfHarm = 0.1;

// This is a few times the latency of memory.
constexpr double kMaxCyclesPerMiss = 1000;

// After this much calm, a suspect must rise by one standard deviation of its cache's misses. The
// bar falls as the calm goes on.
constexpr double kRestlessSeconds = 90;

// A victim may be out of a suspect's reach for a phase, so a former suspect gains an alibi only
// after it has run harmlessly for this long.
constexpr float kProbationSeconds = 600;

// A victim takes about this long to fetch its data again, so a neighbour's activity lingers.
constexpr double kRefillSeconds = 1;

// A victim that is well within this time of a neighbour's stop has recovered because of it.
constexpr double kRecoverySeconds = 3 * kRefillSeconds;

}  // namespace

bool Harm::may_come_from(double more_misses) const {
  return lost_cycles <= kMaxCyclesPerMiss * more_misses;
}

void Neighbours::measure(Neighbour& neighbour, const Crowd& crowd,
                         std::span<const CacheShare> caches) {
  const Crowd::Member* member = crowd.find(neighbour.id);
  if (member != nullptr) {
    if (neighbour.workload != member->total.workload) neighbour.workload = member->total.workload;
    const auto is_unseen_here = [&](const Usage* row) {
      return !row->measured && std::ranges::count(caches, row->cache_id, &CacheShare::cache_id) > 0;
    };
    if (std::ranges::any_of(member->rows, is_unseen_here))
      return;  // It probably goes on as it was.
  }
  const double seconds = crowd.seconds();
  const auto lingering = static_cast<float>(kRefillSeconds / (kRefillSeconds + seconds));
  Activity& latest = neighbour.latest;
  latest = {latest.references * lingering, latest.misses * lingering};
  if (member == nullptr) {
    neighbour.silent_seconds += static_cast<float>(seconds);
    neighbour.in_first_run = false;
    return;
  }
  if (std::exchange(neighbour.silent_seconds, 0) > 0) neighbour.run_seconds = 0;
  neighbour.run_seconds += static_cast<float>(seconds);

  Counts shared;
  double most = 0;
  auto cache = caches.begin();
  for (const Usage* row : member->rows) {
    while (cache != caches.end() && cache->cache_id < row->cache_id) ++cache;
    if (cache == caches.end() || cache->cache_id != row->cache_id) continue;
    const Counts here{cache->share * lines_used(*row), cache->share * lines_fetched(*row)};
    shared += here;
    if (here.misses > most) neighbour.cache_id = row->cache_id;
    most = std::max(most, here.misses);
  }
  latest.references = std::max(latest.references, static_cast<float>(shared.references / seconds));
  latest.misses = std::max(latest.misses, static_cast<float>(shared.misses / seconds));
}

void Neighbours::follow(const Crowd& crowd, const Crowd::Member& own,
                        std::span<const CacheShare> caches) {
  const Count& work = own.total.has_cycles ? own.total.instructions : own.total.references;
  load_.latest = static_cast<float>(work.value / crowd.seconds());
  for (Neighbour& one : neighbours_) {
    if (one.workload) measure(one, crowd, caches);
  }
  for (Neighbour& one : neighbours_) {
    const bool has_ended =
        one.silent_seconds >= kBlipSeconds && one.silent_seconds < kBlipSeconds + crowd.seconds();
    if (has_ended && one.run_seconds >= kMinCalmSeconds) hand_over(one);
  }
  all_latest_ = 0;
  double floor = importance(lightest());
  for (const auto& [cache_id, share] : caches) {
    const Crowd::Cache& cache = crowd.cache(cache_id);
    all_latest_ += static_cast<float>(share * cache.misses / crowd.seconds());
    for (const auto& [id, row] : cache.heaviest) {
      const double misses = share * lines_fetched(*row) / crowd.seconds();
      if (misses <= kClearlyMore * floor) break;
      if (id == own.id || std::ranges::count(neighbours_, id, &Neighbour::id) > 0) continue;
      Neighbour* place = place_for(*row->workload, misses);
      if (place == nullptr) continue;
      place->id = id;
      measure(*place, crowd, caches);
      floor = importance(lightest());
    }
  }
}

Neighbours::Neighbour& Neighbours::lightest() {
  return *std::ranges::min_element(neighbours_, {},
                                   [&](const Neighbour& one) { return importance(one); });
}

// The next run of a job continues the record of the last. While it is far smaller it gets no place,
// because it would take the last one's blame. Any other newcomer may, unseen, have been as busy as
// the neighbour that it replaces.
Neighbours::Neighbour* Neighbours::place_for(const Workload& newcomer, double misses) {
  for (Neighbour& old : neighbours_) {
    if (old.silent_seconds == 0 || !are_related(*old.workload, newcomer)) continue;
    return misses < importance(old) / kLikeSize ? nullptr : &old;
  }
  Neighbour& place = lightest();
  const auto unseen = static_cast<float>(importance(place));
  place = {.tolerated = {unseen, unseen}, .in_first_run = true};
  return &place;
}

// In a chain of unrelated jobs, each continues the record of the one that ended as it began.
void Neighbours::hand_over(Neighbour& old) {
  for (Neighbour& next : neighbours_) {
    const bool followed =
        next.in_first_run && next.run_seconds < old.silent_seconds + kBlipSeconds / 2;
    const double size = importance(next) / importance(old);
    if (!followed || size < 1 / kLikeSize || size > kLikeSize) continue;
    next.tolerated = old.tolerated;
    next.calm = old.calm;
    next.bad = {next.bad.references + old.bad.references, next.bad.misses + old.bad.misses};
    next.bad_squared_misses += old.bad_squared_misses;
    next.first_misses += old.first_misses;
    next.probation_seconds = old.probation_seconds;
    next.is_suspect = old.is_suspect;
    old = {};
    return;
  }
}

void Neighbours::note_unharmed(double seconds) {
  calm_seconds_ = std::min(calm_seconds_ + seconds, kCalmMemorySeconds);
  const double share = seconds / std::min(calm_seconds_, kBlipSeconds);
  // An alibi halves in about an hour and a half, so that an hourly job keeps its own.
  const auto keep = static_cast<float>(1 - seconds / (seconds + 4 * kCalmMemorySeconds));
  for (Neighbour& one : neighbours_) {
    if (one.probation_seconds > 0 && one.latest.misses > one.tolerated.misses) {
      one.probation_seconds -= static_cast<float>(seconds);
      continue;
    }
    move_towards(one.calm.references, one.latest.references, share);
    move_towards(one.calm.misses, one.latest.misses, share);
    one.tolerated = {std::max(one.tolerated.references * keep, one.calm.references),
                     std::max(one.tolerated.misses * keep, one.calm.misses)};
  }
  move_towards(load_.calm, load_.latest, share);
  load_.peak = std::max(load_.peak * keep, load_.calm);
  const double weight = std::min(seconds / calm_seconds_, 1.0);
  const double deviation = all_latest_ - all_calm_;
  all_calm_ += weight * deviation;
  all_calm_variance_ += weight * (deviation * (all_latest_ - all_calm_) - all_calm_variance_);
}

void Neighbours::note_loss(double lost, double keep) {
  lost_ = lost_ * keep + lost;
  all_bad_ = all_bad_ * keep + lost * all_latest_;
  decay_and_add(load_.bad, keep, lost * load_.latest);
  for (Neighbour& one : neighbours_) {
    decay_and_add(one.bad.references, keep, lost * one.latest.references);
    decay_and_add(one.bad.misses, keep, lost * one.latest.misses);
    decay_and_add(one.bad_squared_misses, keep, lost * square(one.latest.misses));
  }
}

void Neighbours::forget_losses() {
  if (lost_ != 0) note_loss(0, 0);
}

void Neighbours::note_opening(const Harm& harm) {
  first_cost_ = static_cast<float>(harm.cost);
  for (Neighbour& one : neighbours_) one.first_misses = static_cast<float>(bad_misses(one));
}

void Neighbours::note_worsening() {
  for (Neighbour& one : neighbours_) {
    if (one.latest.misses > kClearlyMore * bad_misses(one)) one.first_misses = one.latest.misses;
  }
}

void Neighbours::note_suspects(std::span<const Suspect> suspects) {
  for (Neighbour& one : neighbours_) {
    one.is_suspect = std::ranges::count(suspects, one.workload, &Suspect::workload) > 0;
    if (one.is_suspect) one.probation_seconds = kProbationSeconds;
  }
}

double Neighbours::importance(const Neighbour& neighbour) const {
  return std::max<double>(std::max(neighbour.tolerated.misses, neighbour.latest.misses),
                          bad_misses(neighbour));
}

// Returns its misses per second while the victim suffered.
double Neighbours::bad_misses(const Neighbour& neighbour) const {
  return lost_ > 0 ? neighbour.bad.misses / lost_ : 0;
}

double Neighbours::rise(const Neighbour& neighbour) const {
  return std::max(bad_misses(neighbour) - neighbour.tolerated.misses, 0.0);
}

double Neighbours::rise() const {
  double sum = 0;
  for (const Neighbour& one : neighbours_) sum += rise(one);
  return sum;
}

// A neighbour harms in two ways: it evicts the victim's data, and it makes each of the victim's
// misses wait longer, by about its share of the traffic to memory.
bool Neighbours::is_big_enough(const Neighbour& neighbour, const Harm& harm) const {
  const double more = rise(neighbour);
  const double share = more * lost_ / all_bad_;
  // After a short calm most neighbours have had no chance of an alibi. On a restless cache one of
  // them is then bound to start as the victim falls, so a suspect must also stand out from that.
  const double restlessness = std::sqrt(all_calm_variance_) * kRestlessSeconds / calm_seconds_;
  return share >= kMinShareOfCache && more >= kMinShareOfHarm * harm.weighted_extra_misses &&
         more >= restlessness && harm.may_come_from(harm.extra_misses + share * harm.misses);
}

// Either it had risen when the incident opened, or it has grown along with the cost since.
bool Neighbours::came_in_time(const Neighbour& neighbour, const Harm& harm) const {
  const double first = neighbour.first_misses;
  const double now = bad_misses(neighbour);
  const bool had_risen = first > neighbour.tolerated.misses && first > now / 10;
  return had_risen || now * first_cost_ < kClearlyMore * first * harm.cost;
}

double Neighbours::score(const Neighbour& neighbour) const {
  const Activity& bad = neighbour.bad;
  if (bad.references <= 0 || rise(neighbour) <= 0) return 0;
  // A neighbour that has risen only as the victim's own load has is probably serving the same
  // surge.
  const double surge = load_.peak > 0 ? std::max(load_.bad / lost_ / load_.peak, 1.0) : 1;
  // A fellow victim misses more too, but it makes no more references.
  const double alibi = surge * lost_ *
                       std::max(neighbour.tolerated.misses / bad.misses,
                                neighbour.tolerated.references / bad.references);
  // For a neighbour that is either on or off, this is the share of the loss for which it was on.
  const double presence = bad.misses * bad_misses(neighbour) / neighbour.bad_squared_misses;
  return square(std::clamp(presence, 0.0, 1.0)) * (1 - square(alibi));
}

std::vector<Suspect> Neighbours::suspects(const Harm& harm) const {
  std::vector<const Neighbour*> likely;
  double largest_rise = 0;
  for (const Neighbour& one : neighbours_) {
    if (score(one) < kMinScore || !is_big_enough(one, harm) || !came_in_time(one, harm)) continue;
    likely.push_back(&one);
    largest_rise = std::max(largest_rise, rise(one));
  }
  // Neighbours that rose together fit equally well, and the one that rose most did most.
  std::vector<Suspect> all;
  for (const Neighbour* one : likely) {
    const double weighed = score(*one) * std::sqrt(rise(*one) / largest_rise);
    if (weighed >= kMinScore) all.push_back({one->workload, one->cache_id, weighed});
  }
  std::ranges::stable_sort(all, std::greater{}, &Suspect::score);
  // If the likeliest has no name, the next must not take the blame.
  const auto nameless = std::ranges::find_if(
      all, [](const Suspect& suspect) { return suspect.workload->path == kOther; });
  return {all.begin(), all.begin() + std::min<std::size_t>(nameless - all.begin(), kListed)};
}

std::vector<TopMisser> Neighbours::top_missers() const {
  std::vector<TopMisser> all;
  for (const Neighbour& one : neighbours_) {
    const double share = all_bad_ > 0 ? std::min(one.bad.misses / all_bad_, 1.0) : 0;
    if (share >= kMinShareOfCache) all.push_back({one.workload, one.cache_id, share});
  }
  std::ranges::stable_sort(all, std::greater{}, &TopMisser::share);
  return {all.begin(), all.begin() + std::min(all.size(), kListed)};
}

std::vector<Sharer> Neighbours::sharers(bool suffers) const {
  std::vector<Sharer> all;
  for (const Neighbour& one : neighbours_) {
    const double misses = std::max<double>(one.latest.misses, suffers ? bad_misses(one) : 0);
    if (one.workload) all.push_back({one.workload, one.cache_id, misses, one.calm.misses});
  }
  return all;
}

bool Neighbours::has_active_suspect() const {
  return std::ranges::any_of(neighbours_, [&](const Neighbour& one) {
    return one.is_suspect && one.latest.misses > one.tolerated.misses + rise(one) / 10;
  });
}

bool Neighbours::has_unlisted_rival(std::span<const Suspect> suspects) const {
  if (suspects.empty()) return false;
  float first = 0;
  float rival = 0;
  for (const Neighbour& one : neighbours_) {
    const float more = one.latest.misses - one.tolerated.misses;
    if (one.workload == suspects.front().workload) first = more;
    // A fellow victim misses more too, but it makes no more references.
    const float more_references = one.latest.references - one.tolerated.references;
    if (!one.is_suspect) rival = std::max(rival, std::min(more, more_references));
  }
  return rival > first;
}

std::vector<Suspect> Neighbours::outlasting(std::span<const Suspect> suspects,
                                            double well_seconds) const {
  std::vector<Suspect> running;
  std::vector<WorkloadPtr> stopped;
  for (const Suspect& suspect : suspects) {
    const auto one = std::ranges::find(neighbours_, suspect.workload, &Neighbour::workload);
    if (one == neighbours_.end()) continue;
    const float more = one->latest.misses - one->tolerated.misses;
    const float at_first = one->first_misses - one->tolerated.misses;
    if (std::abs(one->silent_seconds - well_seconds) <= kRecoverySeconds) {
      stopped.push_back(suspect.workload);
    } else if (more > 0 && kClearlyMore * more > at_first && one->run_seconds > well_seconds) {
      running.push_back(suspect);
    }
  }
  if (stopped.empty()) return {};
  // A job that has only lost a replica is not harmless.
  for (const WorkloadPtr& gone : stopped) {
    std::erase_if(running, [&](const Suspect& one) { return is_same_job(*one.workload, *gone); });
  }
  return running;
}

void Neighbours::forget_if(const std::function<bool(const WorkloadPtr&)>& is_outdated) {
  for (Neighbour& one : neighbours_) {
    if (one.workload && is_outdated(one.workload)) one = {};
  }
}

// An id is a hash, which another build may work out differently.
void Neighbours::resume() {
  for (Neighbour& one : neighbours_) {
    if (one.workload->path.empty()) {
      one = {};
    } else {
      one.id = Crowd::id_of(*one.workload);
    }
  }
}

}  // namespace llc
