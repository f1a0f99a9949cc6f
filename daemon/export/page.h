#pragma once

#include <prometheus/metric_family.h>

#include <initializer_list>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "export/families.h"

namespace llc {

// Writes Prometheus's text format one family at a time, so that only one is ever held.
class Page {
 public:
  using Label = prometheus::ClientMetric::Label;

  // A family to which nothing is added does not appear.
  void begin(families::Name name, std::string_view scope = {});

  // `labels` are the values of the family's own. An empty value adds nothing.
  void add(std::optional<double> value, std::initializer_list<std::string_view> labels = {},
           std::span<const Label> scope_labels = {});

  void single(families::Name name, std::optional<double> value) {
    begin(name);
    add(value);
  }

  std::string finish();

 private:
  void flush();

  std::ostringstream text_;
  std::vector<prometheus::MetricFamily> open_{1};
  std::vector<std::string_view> label_names_;
};

}  // namespace llc
