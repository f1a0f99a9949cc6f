#include "state/keeper.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/log.h"
#include "runtime/threads.h"

namespace llc {
namespace {

constexpr Duration kBetweenCalmSaves = std::chrono::minutes(10);
// An incident outlasts only two minutes without figures, so after a crash its save must be younger.
constexpr Duration kBetweenSavesInIncident = std::chrono::minutes(1);
constexpr Duration kBetweenSavesOfNews = std::chrono::seconds(20);
// The first save has the first baselines, and shows soon whether the folder can be written.
constexpr Duration kUntilFirstSave = std::chrono::minutes(1);

// After that long, the workloads have probably had new releases.
constexpr double kMaxStateAgeSeconds = 24 * 3600;
constexpr double kMaxClockSlipSeconds = 60;

// After the clock has been set back, the detector's times stay ahead of it for a while.
UnixSeconds time_of_saving(const DetectorState& state) {
  UnixSeconds time = unix_time();
  for (const Watch& watch : state.watches) time = std::max(time, watch.last_active());
  return time;
}

}  // namespace

StateKeeper::StateKeeper(Result<StateFolder> folder, std::string cpu, std::string events, Time now)
    : folder_(std::move(folder)),
      cpu_(std::move(cpu)),
      events_(std::move(events)),
      started_at_(now) {
  if (!folder_) note_outcome(fail(folder_.error()));
}

Result<> StateKeeper::check(const SavedState& state, UnixSeconds now) const {
  if (state.cpu != cpu_) return fail("it is from another CPU (" + state.cpu + ")");
  if (state.events != events_) return fail("it is of other events (" + state.events + ")");
  if (now - state.time > kMaxStateAgeSeconds) return fail("it is more than a day old");
  if (state.time - now > kMaxClockSlipSeconds) return fail("its time is ahead of the clock");
  return {};
}

std::optional<SavedState> StateKeeper::load(UnixSeconds now) {
  if (!folder_) return std::nullopt;
  auto state = folder_->read();
  if (state && !*state) return std::nullopt;
  const Result<> usable = state.and_then([&](const auto& saved) { return check(*saved, now); });
  if (usable) {
    log(LogLevel::info, fmt::format("restored the baselines of {} workloads from {}",
                                    (*state)->detector.watches.size(), folder_->file_name()));
    return std::move(*state);
  }
  const auto renamed = folder_->set_aside();
  log(LogLevel::warn,
      fmt::format("starting without {}, because {}; {}", folder_->file_name(),
                  usable.error().message,
                  renamed ? "it is set aside as " + *renamed : renamed.error().message));
  return std::nullopt;
}

void StateKeeper::note_outcome(const Result<>& outcome) {
  problem_.reset();
  if (outcome) return;
  const int code = outcome.error().code;
  problem_ = {"baselines and incidents will not outlive a restart: " + outcome.error().message,
              code == ENOSPC || code == EDQUOT
                  ? "Make room on that disk"
                  : "Give --path.state an empty folder, or one that the daemon's user may write"};
}

bool StateKeeper::is_due(Time now, bool has_open_incident) {
  if (outcome_.valid()) {
    if (outcome_.wait_for(Duration{}) != std::future_status::ready) return false;
    note_outcome(outcome_.get());
    writer_.join();
  }
  if (!folder_) return false;
  if (!saved_at_) return has_news_ || now - started_at_ >= kUntilFirstSave;
  Duration between = has_open_incident || problem_ ? kBetweenSavesInIncident : kBetweenCalmSaves;
  if (has_news_) between = kBetweenSavesOfNews;
  return now - *saved_at_ >= between;
}

void StateKeeper::start_saving(DetectorState state, Time now) {
  saved_at_ = now;
  has_news_ = false;
  const auto write = std::make_shared<std::packaged_task<Result<>()>>(
      [this, saved = SavedState{time_of_saving(state), cpu_, events_, std::move(state)}]() mutable {
        return folder_->write(std::exchange(saved, {}));
      });
  auto outcome = write->get_future();
  auto writer = start_thread([write] { (*write)(); });
  if (!writer) return note_outcome(fail(writer.error()));
  writer_ = std::move(*writer);
  outcome_ = std::move(outcome);
}

void StateKeeper::finish(DetectorState state) {
  if (!folder_) return;
  if (writer_.joinable()) writer_.join();
  note_outcome(folder_->write({time_of_saving(state), cpu_, events_, std::move(state)}));
  if (problem_) log(LogLevel::warn, problem_->text());
}

}  // namespace llc
