#include "export/page.h"

#include <prometheus/text_serializer.h>

#include <utility>

#include "base/text.h"

namespace llc {

void Page::begin(families::Name name, std::string_view scope) {
  constexpr std::string_view kScope = "SCOPE";
  serialise_family();
  family_.name = name.family->name;
  if (!scope.empty()) family_.name.replace(family_.name.find(kScope), kScope.size(), scope);
  family_.help = name.family->help;
  family_.type = family_.name.ends_with("_total") ? prometheus::MetricType::Counter
                                                  : prometheus::MetricType::Gauge;
  label_names_ = split(name.family->labels, ',');
}

void Page::add(std::optional<double> value, std::initializer_list<std::string_view> labels,
               std::span<const Label> scope_labels) {
  if (!value) return;
  prometheus::ClientMetric& series = family_.metric.emplace_back();
  // The serialiser reads whichever of the two matches the family's type.
  series.counter.value = *value;
  series.gauge.value = *value;
  series.label.reserve(scope_labels.size() + labels.size());
  series.label.assign(scope_labels.begin(), scope_labels.end());
  auto name = label_names_.begin();
  for (const std::string_view label : labels) {
    series.label.push_back({std::string(*name++), std::string(label)});
  }
}

void Page::serialise_family() {
  if (family_.metric.empty()) return;
  std::vector<prometheus::MetricFamily> families;
  families.push_back(std::exchange(family_, {}));
  prometheus::TextSerializer().Serialize(text_, families);
}

std::string Page::finish() {
  serialise_family();
  return std::move(text_).str();
}

}  // namespace llc
