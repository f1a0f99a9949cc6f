#include "incidents/watch.h"

#include <algorithm>
#include <utility>

#include "incidents/family.h"

namespace llc {
namespace {

// A slowdown without a suspect becomes the usual price once it has lasted as long as the calm
// before it, but no sooner than this, so that an alert has had time to fire.
constexpr double kMinSecondsToAccept = 600;

// An open incident goes on while the cost is this many standard deviations above 0. It is half of
// what opens one, so that an incident neither flaps nor lives on noise.
constexpr double kEndSigmas = kSigmas / 2;

// This bounds the memory on a host where workloads come and go.
constexpr double kForgetAfterIdleSeconds = 600;

// Jobs of a few seconds come by the thousand, so they are forgotten soonest. This spares one that
// runs every minute.
constexpr double kForgetShortJobSeconds = 65;

}  // namespace

std::optional<Incident> Watch::add(const Crowd& crowd, const Crowd::Member* own,
                                   const IncidentSettings& settings) {
  const double now = crowd.end();
  if (own != nullptr) {
    if (workload_ != own->total.workload) workload_ = own->total.workload;
    last_active_ = now;
    is_hidden_ = !own->total.measured;
    if (is_hidden_) return skip_to(now);
    if (own->total.has_cycles != prices_.by_cycles()) {
      // Cycles are the better measure, so they are waited for when they go missing.
      const bool waits = prices_.by_cycles() && now - last_step_ <= kMaxPauseSeconds;
      return waits ? skip_to(now) : start_anew(own->total.has_cycles);
    }
  }
  std::optional<Incident> ended = skip_to(now - crowd.seconds());
  is_hidden_ = false;
  const bool stays_idle = last_step_ - last_active_ > kWindowSeconds;
  is_current_ = true;
  last_step_ = now;
  if (stays_idle && !open_ && !prices_.is_busy()) return ended;
  prices_.add(own != nullptr ? &own->total : nullptr, crowd.seconds(), settings, !open_);
  if (prices_.is_well()) evidence_.forget_harm();
  if (own != nullptr && prices_.is_busy()) {
    evidence_.add(crowd, *own, prices_, open_ && open_->incident.recovered);
  }
  if (open_) return go_on(crowd);
  if (const auto slow = prices_.slowdown()) open(*slow, now);
  return ended;
}

std::optional<Incident> Watch::skip_to(double now) {
  is_current_ = false;
  if (now - last_step_ > kWindowSeconds) prices_.keep_last(0);
  return now - last_step_ > kMaxPauseSeconds ? end_incident() : std::nullopt;
}

std::optional<Incident> Watch::start_anew(bool by_cycles) {
  std::optional<Incident> ended = end_incident();
  prices_ = Prices(by_cycles);
  evidence_ = {};
  return ended;
}

// A victim that has relapsed will probably do so again, so it takes longer to be called well. A
// periodic neighbour then makes one incident of all its later runs.
void Watch::open(const Prices::Stretch& slow, double now) {
  const double start = std::max(now - slow.seconds, last_end_);
  const double pause = start - last_end_;
  open_ =
      Open{.incident = {.workload = workload_, .start = start},
           .excess = slow.excess,
           .patience = static_cast<float>(kBlipSeconds + (pause < kMaxPauseSeconds ? pause : 0)),
           .last_suspected = now,
           .plot = prices_.plot(now)};
  evidence_.note_opening();
  note_suffering(now, 0);
}

std::optional<Prices::Now> Watch::cost_now() const {
  return prices_.now(open_ ? evidence_.cost() : 0);
}

std::optional<Incident> Watch::go_on(const Crowd& crowd) {
  Open& open = *open_;
  Incident& incident = open.incident;
  open.excess += prices_.latest();
  open.plot.add_victim(crowd.end(), crowd.seconds(), prices_.latest());
  const double tolerated = prices_.threshold() / 2;
  const std::optional<Prices::Now> now = cost_now();
  const bool is_slow = now && now->cost > std::max(tolerated, kEndSigmas * now->noise);
  const bool suffers = is_slow && prices_.latest().cost() > tolerated;
  // What the victim suffers while its suspects are quiet belongs to another incident.
  const bool is_apart = !incident.suspects.empty() && !evidence_.has_active_suspect();

  if (suffers && now->exceeds(evidence_.cost(), prices_.threshold())) evidence_.note_worsening();
  if (suffers && !is_apart) note_suffering(crowd.end(), crowd.seconds());
  if (suffers && is_apart) open.apart += static_cast<float>(crowd.seconds());
  if (!is_slow || !is_apart) open.apart = 0;
  if (now && !is_slow) {
    incident.recovered = true;
    open.pause += static_cast<float>(crowd.seconds());
  }

  const double since_suffering = crowd.end() - incident.start - incident.seconds;
  const bool is_well = open.pause >= open.patience;
  // Just after a restart, one idle second is all that the window holds.
  const bool has_stopped = !prices_.is_busy() && prices_.window_seconds() >= kBlipSeconds;
  if (is_well || open.apart >= kBlipSeconds || since_suffering > kMaxPauseSeconds || has_stopped) {
    prices_.keep_last(since_suffering);
    const bool is_mood = is_well && incident.suspects.empty() && !is_lack_of_cpu(incident.cause);
    if (is_well) {
      open.blames.acquit(incident, evidence_.outlasting(incident.suspects, since_suffering));
    }
    if (is_mood) prices_.learn_mood(open.excess.cost());
    return end_incident();
  }
  const double unexplained = crowd.end() - open.last_suspected;
  if (unexplained < std::max(prices_.calm_seconds(), kMinSecondsToAccept)) return std::nullopt;
  has_accepted_ = true;
  return start_anew(prices_.by_cycles());
}

void Watch::note_suffering(double now, double seconds) {
  Open& open = *open_;
  Incident& incident = open.incident;
  open.patience = std::max(open.patience, float{kBlipSeconds} + std::exchange(open.pause, 0));
  incident.recovered = false;
  incident.seconds = now - incident.start;
  if (prices_.by_cycles()) {
    incident.cost = std::max(open.excess.cost(), 0.0);
    incident.recent_cost = std::max(evidence_.cost(), 0.0);
    const double uncounted = std::max(open.excess.lost - open.counted_cycles, 0.0);
    open.counted_cycles += uncounted;
    lost_cycles_ += uncounted;
  }
  judge_cause(prices_.latest(), seconds);
  if (!incident.suspects.empty()) open.last_suspected = now;
}

bool Watch::awaits_cpu_times() const {
  return open_->waits.is_pending() && evidence_.gets_less_cpu();
}

void Watch::judge_cause(const Excess& step, double seconds) {
  evidence_.explain(open_->incident, open_->waits);
  // What was judged before the readings tell whether it waits must not count in the end.
  if (awaits_cpu_times()) {
    open_->blames = {};
    return;
  }
  const bool is_clear = !evidence_.has_unlisted_rival(open_->incident.suspects);
  open_->blames.add(open_->incident, step, is_clear ? seconds : 0, evidence_.recent_loss());
}

void Watch::inherit(const Watch& earlier) {
  prices_ = earlier.prices_;
  prices_.keep_last(0);
  evidence_ = earlier.evidence_;
  evidence_.hand_to(*workload_);
}

void Watch::plot_suspect(const RecentMisses& recent) {
  const std::vector<Suspect>& suspects = open_->incident.suspects;
  if (suspects.empty()) return;
  const WorkloadPtr& suspect = suspects.front().workload;
  const WorkloadPtr earlier = std::exchange(open_->plotted_suspect, suspect);
  double since = std::exchange(open_->suspect_plotted_until, last_step_);
  if (earlier && !is_same_job(*earlier, *suspect)) {
    open_->plot.forget_suspect();
    since = 0;
  }
  recent.draw(*suspect, since, open_->plot);
}

void Watch::note_cpu_times(const std::optional<CpuTimes>& totals) {
  Waits& waits = open_->waits;
  const bool was_pending = waits.is_pending();
  if (was_pending || !open_->incident.recovered) waits.add(totals, last_step_);
  if (waits.is_pending() != was_pending) judge_cause({}, 0);
}

std::optional<Incident> Watch::take_news() {
  if (awaits_cpu_times() || !std::exchange(open_->is_news, false)) return std::nullopt;
  return open_incident();
}

Incident Watch::open_incident() const {
  Incident incident = open_->incident;
  incident.workload = workload_;
  incident.plot = std::make_shared<const Plot>(open_->plot);
  return incident;
}

std::optional<Incident> Watch::end_incident() {
  if (!open_) return std::nullopt;
  Incident incident = open_incident();
  open_->blames.settle(incident);
  open_.reset();
  evidence_.forget_harm();
  incident.end = last_end_ = incident.start + incident.seconds;
  return incident;
}

bool Watch::is_worth_keeping(double now) const {
  const double idle = now - last_active_;
  if (prices_.has_learned()) return idle <= kForgetAfterIdleSeconds;
  const bool is_short = prices_.calm_seconds() < kBlipSeconds / 2;  // a blip even at half the speed
  return idle <= (is_short ? kForgetShortJobSeconds : kMaxPauseSeconds);
}

// Nobody knows whether the workload was idle meanwhile.
void Watch::resume(double seconds_away) {
  last_active_ += seconds_away;
  evidence_.resume();
}

void Watch::forget_neighbours_if(const std::function<bool(const WorkloadPtr&)>& is_outdated) {
  evidence_.forget_neighbours_if(is_outdated);
  if (!open_) return;
  open_->incident.forget_neighbours_if(is_outdated);
  open_->blames.forget_neighbours_if(is_outdated);
}

Usual Watch::usual() const {
  const Work work = prices_.usual_lately();
  Usual usual{.workload = workload_,
              .hit_ratio = hit_ratio(work.references, work.misses),
              .sharers = evidence_.sharers(open_ && !open_->incident.recovered)};
  if (work.cycles > 0) usual.instructions_per_cycle = work.instructions / work.cycles;
  return usual;
}

void Watch::report(Findings& findings) const {
  const bool is_judged = is_current_ && prices_.is_judged();
  if (is_current_ && prices_.is_busy()) ++(is_judged ? findings.judged : findings.learning);
  if (is_hidden_ && prices_.is_busy()) ++findings.unmeasured;
  std::optional<double> slowdown;
  if (const auto now = cost_now(); now && now->is_telling() && is_judged && prices_.by_cycles()) {
    slowdown = std::max(now->cost, 0.0);
  }
  if (prices_.by_cycles() && (prices_.has_learned() || lost_cycles_ > 0)) {
    Loss loss{.workload = workload_, .slowdown = slowdown, .lost_cycles = lost_cycles_};
    const std::optional<double> cpus = open_ ? open_->waits.cpus_used() : std::nullopt;
    if (slowdown && cpus) loss.lost_cpus = *slowdown * *cpus;
    findings.losses.push_back(loss);
  }
  if (is_judged) findings.usual.push_back(usual());
  if (open_) findings.open.emplace_back(open_incident()).slowdown = slowdown;
}

}  // namespace llc
