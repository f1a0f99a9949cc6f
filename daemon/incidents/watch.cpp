#include "incidents/watch.h"

#include <algorithm>
#include <cmath>

#include "incidents/knob.h"

namespace llc {
namespace {

const double kMaxPause = 120;
const double kBadMemory = knob("BADMEM", 60);
const double kEndSigmas = knob("ENDSIG", 1.5);
const double kMood = knob("MOOD", 1);

}  // namespace

std::optional<Incident> Watch::add(const Crowd& crowd, const Crowd::Member* own,
                                   const IncidentSettings& settings) {
  if (own != nullptr) {
    if (own->total.has_cycles != prices_.by_cycles()) {
      if (!own->total.has_cycles) return std::nullopt;
      auto ended = end_incident();
      *this = Watch(own->total.workload, true);
      last_seen_ = crowd.end();
      return ended;
    }
    if (workload_ != own->total.workload) workload_ = own->total.workload;
    last_seen_ = crowd.end();
  }
  static const Usage kIdle;
  prices_.add(own != nullptr ? own->total : kIdle, crowd.seconds(), settings, !open_);
  if (own != nullptr && prices_.is_busy()) note_step(crowd, *own);

  if (!open_) {
    if (const auto slow = prices_.slowdown(); slow && suffering_.weight > 0)
      open(*slow, crowd.end());
    return std::nullopt;
  }
  if (go_on(crowd)) {
    const double patience = std::clamp(prices_.calm_seconds(), 600.0, kCalmMemorySeconds);
    if (crowd.end() - open_->explained_at < patience) return std::nullopt;
    auto ended = end_incident();
    prices_ = Prices(prices_.by_cycles());
    return ended;
  }
  prices_.keep_last(open_->pause);
  const double cost = open_->until_pause.cost();
  auto ended = end_incident();
  if (ended->suspects.empty() && kMood > 0)
    prices_.learn_mood(cost, kMood * std::min(ended->seconds, 40.0));
  return ended;
}

void Watch::note_step(const Crowd& crowd, const Crowd::Member& own) {
  const bool by_cycles = prices_.by_cycles();
  const auto whole = [&](const Usage& row) {
    return by_cycles ? row.cycles.value : row.references.value;
  };
  const double seconds = crowd.seconds();
  const Excess& step = prices_.latest();
  const double beyond = step.cost() - prices_.threshold() / 2;
  const bool suffers = !prices_.is_well() && beyond > 0;
  if (whole(own.total) <= 0) return;

  std::vector<CacheShare> caches;
  double familiarity = 0;
  for (const Usage* row : own.rows) {
    const double share = whole(*row) / whole(own.total);
    familiarity += share * usual_caches_[static_cast<unsigned>(row->cache_id.value_or(0)) % 32];
    bool hurt_here = true;
    if (suffers && own.rows.size() > 1) {
      const Work& usual = prices_.latest_usual();
      const double lost =
          by_cycles
              ? row->cycles.value - row->instructions.value * usual.cycles / usual.instructions
              : row->misses.value - row->references.value * usual.misses / usual.references;
      hurt_here = lost > step.cost() / 2 * whole(*row);
    }
    if (hurt_here) caches.push_back({row->cache_id, share});
  }
  neighbours_.follow(crowd, own.id, caches);
  if (prices_.is_well()) {
    neighbours_.note_well(seconds);
    suffering_ = {};
    const auto share =
        static_cast<float>(std::min(seconds / std::max(prices_.calm_seconds(), seconds), 1.0));
    for (float& usual : usual_caches_) usual *= 1 - share;
    for (const auto& [id, part] : caches) {
      usual_caches_[static_cast<unsigned>(id.value_or(0)) % 32] += share * static_cast<float>(part);
    }
  } else if (suffers) {
    Suffering& bad = suffering_;
    const double weight = seconds * beyond;
    bad.weight = bad.weight * kBadMemory / (kBadMemory + seconds) + weight;
    const double share = weight / bad.weight;
    neighbours_.note_suffering(share);
    bad.familiarity += share * (familiarity - bad.familiarity);
    const double keep = kBadMemory / (kBadMemory + seconds);
    bad.actual.add(bad.actual, keep - 1);
    bad.actual.add({seconds,
                    {own.total.references.value, own.total.references.variance},
                    {own.total.misses.value, own.total.misses.variance}});
    bad.usual = {bad.usual.references * keep + prices_.latest_usual().references,
                 bad.usual.misses * keep + prices_.latest_usual().misses};
    bad.excess = {bad.excess.lost * keep + step.lost, bad.excess.whole * keep + step.whole};
  }
}

Neighbours::Harm Watch::harm() const {
  const Sums& actual = suffering_.actual;
  return {
      .cost = suffering_.excess.cost(),
      .misses = actual.misses.count / actual.seconds,
      .extra_misses = std::max(actual.misses.count - suffering_.usual.misses, 0.0) / actual.seconds,
      .lost_cycles = prices_.by_cycles() ? suffering_.excess.lost / actual.seconds : 0};
}

void Watch::open(const Prices::Stretch& slow, double now) {
  const double start = now - slow.seconds;
  const double since_last = start - last_end_;
  open_ = Open{
      .incident = {.start = start},
      .so_far = slow.excess,
      .patience = Prices::kBlipSeconds + (since_last < kMaxPause ? std::max(since_last, 0.0) : 0),
      .explained_at = now};
  neighbours_.note_opening(harm());
  explain(now);
}

bool Watch::go_on(const Crowd& crowd) {
  Open& open = *open_;
  Incident& incident = open.incident;
  open.so_far += prices_.latest();
  const double threshold = prices_.threshold();
  const auto now = prices_.now(std::max(threshold, harm().cost));
  const double quiet = crowd.end() - incident.start - incident.seconds;
  if (!now) return quiet < kMaxPause;
  if (now->cost > std::max(threshold / 2, kEndSigmas * now->noise)) {
    incident.recovered = false;
    if (prices_.latest().cost() <= threshold / 2) return true;
    open.patience = std::max(open.patience, Prices::kBlipSeconds + open.pause);
    open.pause = 0;
    explain(crowd.end());
    return true;
  }
  incident.recovered = true;
  open.pause += crowd.seconds();
  return open.pause < std::min(open.patience, kMaxPause);
}

void Watch::explain(double now) {
  Open& open = *open_;
  Incident& incident = open.incident;
  incident.seconds = now - incident.start;
  open.until_pause = open.so_far;
  if (prices_.by_cycles()) {
    incident.cost = std::max(open.so_far.cost(), 0.0);
    lost_cycles_ += std::max(open.so_far.lost - open.counted_cycles, 0.0);
    open.counted_cycles = std::max(open.counted_cycles, open.so_far.lost);
  }
  incident.usual_hit_ratio = hit_ratio(suffering_.usual.references, suffering_.usual.misses);
  incident.hit_ratio = hit_ratio(suffering_.actual, {});
  incident.top_missers = neighbours_.top_missers();

  double usual_familiarity = 0;
  for (const float share : usual_caches_) usual_familiarity += square(share);
  const Neighbours::Harm suffered = harm();
  incident.suspects.clear();
  if (suffering_.familiarity < usual_familiarity / 2) {
    incident.cause = Cause::moved;
  } else if (incident.suspects = neighbours_.suspects(suffered); !incident.suspects.empty()) {
    incident.cause = Cause::neighbor;
    open.explained_at = now;
    open.last_suspects = incident.suspects;
  } else {
    const bool own = suffered.extra_misses > std::max(neighbours_.rise(), suffered.misses / 10) &&
                     suffered.extra_misses * 1000 > suffered.lost_cycles;
    incident.cause = own ? Cause::own : Cause::unknown;
  }
  open.explained_balance += incident.suspects.empty() ? -1 : 1;
}

std::optional<Incident> Watch::end_incident() {
  if (!open_) return std::nullopt;
  Incident incident = std::move(open_->incident);
  incident.workload = workload_;
  incident.end = last_end_ = incident.start + incident.seconds;
  if (incident.suspects.empty() && open_->explained_balance > 0) {
    incident.cause = Cause::neighbor;
    incident.suspects = std::move(open_->last_suspects);
  }
  open_.reset();
  return incident;
}

bool Watch::revise(const std::function<WorkloadPtr(const WorkloadPtr&)>& revised) {
  neighbours_.revise(revised);
  return true;
}

void Watch::report(Findings& findings) const {
  if (prices_.is_busy()) ++(prices_.is_judged() ? findings.judged : findings.learning);
  std::optional<double> slowdown;
  if (prices_.by_cycles() && prices_.is_judged()) {
    const double size = std::max(prices_.threshold(), open_ ? harm().cost : 0);
    if (const auto now = prices_.now(size)) slowdown = std::max(now->cost, 0.0);
  }
  if (prices_.by_cycles() && (prices_.is_judged() || lost_cycles_ > 0)) {
    findings.losses.push_back({workload_, slowdown, lost_cycles_});
  }
  if (!open_) return;
  Incident& incident = findings.open.emplace_back(open_->incident);
  incident.workload = workload_;
  incident.slowdown = slowdown;
}

}  // namespace llc
