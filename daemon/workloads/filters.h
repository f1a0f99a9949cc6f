#pragma once

#include <re2/re2.h>

#include <deque>
#include <span>
#include <string>
#include <utility>

#include "measure/workload.h"
#include "workloads/settings.h"

namespace llc {

// Applies cgroups.include, cgroups.exclude, cgroups.keep and incidents.ignore.
class Filters {
 public:
  explicit Filters(const CgroupSettings& settings);

  // Sets the workload's `excluded`, `keep` and `ignored` from its labels.
  void apply(Workload& workload) const;

  // Tells whether cgroups.exclude selects the workload.
  bool excludes(const Workload& workload) const;

  // Tells whether it may do so once the container's name, and for a pod the pod's, have been read.
  bool may_exclude_later(const Workload& workload, bool is_pod) const;

 private:
  using Label = std::string Workload::*;

  class CompiledSelector {
   public:
    explicit CompiledSelector(const Selector& selector);
    // The labels in `unknown` match any pattern.
    bool selects(const Workload& workload, std::span<const Label> unknown = {}) const;

   private:
    RE2 path_;
    std::deque<std::pair<Label, RE2>> labels_;
  };

  std::deque<CompiledSelector> include_;
  std::deque<CompiledSelector> exclude_;
  std::deque<CompiledSelector> keep_;
  std::deque<CompiledSelector> ignore_;
};

}  // namespace llc
