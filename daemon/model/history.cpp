#include "model/history.h"

#include <algorithm>

namespace llc {
namespace {

// The gap between two marks may be up to a thirtieth of their age.
constexpr int kAgePerGap = 30;

}  // namespace

void History::add(Time end, const Sums& sums, Duration reach) {
  total_.add(sums);
  if (marks_.size() == marks_.capacity()) {
    thin_out(reach);
    // The vector grows by a quarter. Doubling would leave much of a steady series' memory unused.
    marks_.reserve(marks_.size() * 5 / 4 + 12);
  }
  marks_.push_back({end, total_});
}

void History::thin_out(Duration reach) {
  const Time end = marks_.back().at;
  std::size_t kept = 0;
  for (std::size_t i = 0; i + 1 < marks_.size(); ++i) {
    const Time next = marks_[i + 1].at;
    const bool expired = end - next >= reach;
    const bool crowded = kept > 0 && (next - marks_[kept - 1].at) * kAgePerGap < end - next;
    if (!expired && !crowded) marks_[kept++] = marks_[i];
  }
  marks_[kept] = marks_.back();
  marks_.resize(kept + 1);
}

const History::Mark& History::nearest(Duration age) const {
  const Time wanted = marks_.back().at - age;
  const auto after = std::ranges::lower_bound(marks_, wanted, {}, &Mark::at);
  if (after == marks_.begin()) return *after;
  const auto before = after - 1;
  // A window holds at least the last tick, however long that took.
  const bool empty = after + 1 == marks_.end();
  return empty || wanted - before->at <= after->at - wanted ? *before : *after;
}

History::Window History::last(Duration length) const {
  const Mark& start = nearest(length);
  Window window{start.at, total_};
  window.sums.add(start.total, -1);
  return window;
}

}  // namespace llc
