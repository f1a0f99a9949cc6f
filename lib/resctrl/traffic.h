#pragma once

#include <optional>
#include <string>

#include "base/duration.h"
#include "resctrl/files.h"

namespace llc {

// Turns one of resctrl's running totals of bytes into a counter that starts at 0, and neither falls
// nor jumps.
class TrafficCounter {
 public:
  // `whole` is the kernel's figure. `own` is the part that is counted, such as a group's figure
  // without its child groups. Returns nothing for a reading that cannot be trusted.
  std::optional<double> advance(double own, double whole, Time now);

  // Goes on from this reading, without counting the step to it.
  void rebase(double own) { own_ = own; }

  // Lets the next reading be lower than the highest so far, and go on from there.
  void allow_fall() { may_fall_ = true; }

  // The last fall was a reset, so the figure will not jump back.
  void forget_fall() { fall_ = 0; }

 private:
  double total_ = 0;
  double own_ = 0;  // The highest reading since the last fall.
  double whole_ = 0;
  double fall_ = 0;  // The size of the last fall, until the figure has come back.
  bool may_fall_ = false;
  std::optional<Time> read_at_;
};

// The bytes that one file of resctrl has gained since it was first read.
class TrafficFile {
 public:
  TrafficFile(const std::string& group_folder, int cache, const char* name);

  std::optional<std::int64_t> read(Time now);

  int open_error() const { return file_.open_error(); }

 private:
  MonitorFile file_;
  bool may_have_children_;
  TrafficCounter counter_;
};

}  // namespace llc
