#include "workloads/filters.h"

#include <algorithm>
#include <vector>

namespace llc {

Filters::CompiledSelector::CompiledSelector(const Selector& selector) : path_(selector.path) {
  for (const SelectorLabel& label : kSelectorLabels) {
    if (const auto& pattern = selector.*label.pattern) labels_.emplace_back(label.label, *pattern);
  }
}

bool Filters::CompiledSelector::selects(const Workload& workload,
                                        std::span<const Label> unknown) const {
  const auto matches = [&](const auto& label) {
    return std::ranges::count(unknown, label.first) > 0 ||
           RE2::FullMatch(workload.*label.first, label.second);
  };
  return RE2::PartialMatch(workload.path, path_) && std::ranges::all_of(labels_, matches);
}

Filters::Filters(const CgroupSettings& settings)
    : include_(settings.include.begin(), settings.include.end()),
      exclude_(settings.exclude.begin(), settings.exclude.end()),
      keep_(settings.keep.begin(), settings.keep.end()),
      ignore_(settings.ignore.begin(), settings.ignore.end()) {}

bool Filters::excludes(const Workload& workload) const {
  return std::ranges::any_of(exclude_,
                             [&](const auto& selector) { return selector.selects(workload); });
}

bool Filters::may_exclude_later(const Workload& workload, bool is_pod) const {
  std::vector<Label> unknown;
  if (workload.container.empty()) unknown.push_back(&Workload::container);
  if (is_pod && workload.pod.empty()) {
    unknown.insert(unknown.end(), {&Workload::pod_namespace, &Workload::pod, &Workload::owner});
  }
  return std::ranges::any_of(
      exclude_, [&](const auto& selector) { return selector.selects(workload, unknown); });
}

void Filters::apply(Workload& workload) const {
  const auto selects = [&](const CompiledSelector& selector) { return selector.selects(workload); };
  const bool included = include_.empty() || std::ranges::any_of(include_, selects);
  workload.excluded = !included || excludes(workload);
  workload.keep = std::ranges::any_of(keep_, selects);
  workload.ignored = std::ranges::any_of(ignore_, selects);
}

}  // namespace llc
