#include "export/page.h"

#include <prometheus/text_serializer.h>

#include "base/text.h"

namespace llc {

void Page::begin(families::Name name, std::string_view scope) {
  flush();
  prometheus::MetricFamily& family = open_.front();
  family.name = name.family->name;
  constexpr std::string_view kScope = "SCOPE";
  if (!scope.empty()) family.name.replace(family.name.find(kScope), kScope.size(), scope);
  family.help = name.family->help;
  family.type = family.name.ends_with("_total") ? prometheus::MetricType::Counter
                                                : prometheus::MetricType::Gauge;
  label_names_ = split(name.family->labels, ',');
}

void Page::add(std::optional<double> value, std::initializer_list<std::string_view> labels,
               std::span<const Label> scope_labels) {
  if (!value) return;
  prometheus::ClientMetric& metric = open_.front().metric.emplace_back();
  metric.counter.value = metric.gauge.value = *value;
  metric.label.reserve(scope_labels.size() + labels.size());
  metric.label.assign(scope_labels.begin(), scope_labels.end());
  auto name = label_names_.begin();
  for (const std::string_view label : labels) {
    metric.label.push_back({std::string(*name++), std::string(label)});
  }
}

void Page::flush() {
  if (!open_.front().metric.empty()) prometheus::TextSerializer().Serialize(text_, open_);
  open_.front().metric.clear();
}

std::string Page::finish() {
  flush();
  return std::move(text_).str();
}

}  // namespace llc
