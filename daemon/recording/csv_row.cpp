#include "recording/csv_row.h"

#include <fmt/core.h>

#include <cmath>

#include "recording/cells.h"
#include "recording/lines.h"

namespace llc {
namespace {

// Any recent time in milliseconds is above this, and no time in seconds is.
constexpr double kMaxRecordedTime = 1e11;
constexpr double kMaxRecordedSeconds = 1e9;
constexpr double kMaxRecordedCount = 0x1p64;
constexpr double kMaxCacheId = 1e9;

constexpr std::string_view kPlainNumbers =
    "Format the column as plain numbers, without thousands separators";

// 420,000 and 420.000 are each 420 in some countries and 420000 in others. Where commas separate
// the cells, a point is a decimal point.
bool may_have_thousands_separator(std::string_view text, char separator) {
  constexpr std::size_t kGroup = 3;
  if (text.size() < kGroup + 2 || text.size() > 2 * kGroup + 1 || text[0] == '0') return false;
  const std::size_t mark = text.size() - kGroup - 1;
  return (text[mark] == ',' || (text[mark] == '.' && separator != ',')) &&
         text.find_first_of("eE") == std::string_view::npos;
}

}  // namespace

void CsvRow::refuse(Column column, std::string_view expected, std::string_view remedy) {
  if (error_) return;
  const std::string found = text(column).empty() ? "an empty cell" : excerpt(text(column));
  error_ = Error{fmt::format("{}: expected {}, not {}", name_of(column), expected, found),
                 std::string(remedy)};
}

std::optional<double> CsvRow::number(Column column, double most) {
  const std::string_view cell = text(column);
  if (cell.empty()) return std::nullopt;
  const auto value = parse_amount(cell);
  if (value && *value <= most) return value;
  const bool is_formatted = !value && cell[0] >= '0' && cell[0] <= '9';
  refuse(column,
         column == Column::time ? "Unix seconds" : fmt::format("a number from 0 to {:.2g}", most),
         is_formatted ? kPlainNumbers : "");
  return std::nullopt;
}

std::optional<double> CsvRow::count(Column column) {
  if (may_have_thousands_separator(text(column), separator_)) {
    refuse(column, "a number that can be read in only one way", kPlainNumbers);
  }
  return number(column, kMaxRecordedCount);
}

Count CsvRow::with_variance(double value, Column variance) {
  return {value, number(variance, kMaxRecordedCount * kMaxRecordedCount).value_or(0)};
}

double CsvRow::required(Column column, std::optional<double> value) {
  if (!value) refuse(column, "a number");
  return value.value_or(0);
}

Result<CsvRow::Numbers> CsvRow::numbers() {
  Numbers row{.time = required(Column::time, number(Column::time, kMaxRecordedTime)),
              .seconds = number(Column::seconds, kMaxRecordedSeconds)};
  if (header_.position(Column::seconds) && row.seconds.value_or(0) == 0) {
    refuse(Column::seconds, "a number above 0");
  }
  Usage& usage = row.usage;
  if (const auto cache = number(Column::cache_id, kMaxCacheId)) {
    if (*cache != std::floor(*cache)) refuse(Column::cache_id, "a whole number");
    usage.cache_id = static_cast<int>(*cache);
  }
  usage.references = with_variance(required(Column::references, count(Column::references)),
                                   Column::references_variance);
  usage.misses =
      with_variance(required(Column::misses, count(Column::misses)), Column::misses_variance);
  const auto instructions = count(Column::instructions);
  const auto cycles = count(Column::cycles);
  usage.has_cycles = instructions && cycles;
  if (usage.has_cycles) {
    usage.instructions = with_variance(*instructions, Column::instructions_variance);
    usage.cycles = with_variance(*cycles, Column::cycles_variance);
  }
  usage.l2_prefetch_misses = count(Column::l2_prefetch_misses).value_or(0);
  usage.cpu_seconds = number(Column::cpu_seconds, kMaxRecordedSeconds);
  if (error_) return fail(*error_);
  return row;
}

}  // namespace llc
