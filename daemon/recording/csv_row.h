#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "base/result.h"
#include "model/usage.h"
#include "recording/csv_header.h"

namespace llc {

// One row's cells, by column.
class CsvRow {
 public:
  // There must be a cell for each of the header's columns.
  CsvRow(const CsvHeader& header, std::span<const std::string_view> cells, char separator)
      : header_(header), cells_(cells), separator_(separator) {}

  // It is empty if the recording lacks the column.
  std::string_view text(Column column) const {
    const auto position = header_.position(column);
    return position ? cells_[*position] : std::string_view();
  }

  struct Numbers {
    double time = 0;
    std::optional<double> seconds;
    Usage usage;  // without its workload
  };
  Result<Numbers> numbers();

 private:
  std::optional<double> number(Column column, double most);
  std::optional<double> count(Column column);
  Count with_variance(double value, Column variance);
  double required(Column column, std::optional<double> value);
  void refuse(Column column, std::string_view expected, std::string_view remedy = {});

  const CsvHeader& header_;
  std::span<const std::string_view> cells_;
  char separator_;
  std::optional<Error> error_;  // the first
};

}  // namespace llc
