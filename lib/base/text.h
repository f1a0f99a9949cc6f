#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace llc {

// Turns untrusted bytes into UTF-8 that is safe in a label, a log line or a terminal. Invalid
// bytes, control characters and bidirectional overrides become \xNN.
//
// Different inputs always give different results. To ensure that, a backslash that could be
// mistaken for one of these escapes becomes \x5c. systemd's \x2d cannot be mistaken for one, and is
// unchanged.
std::string printable(std::string_view bytes);

// Reverses printable().
std::string original_bytes(std::string_view text);

// Makes text safe that has supposedly been through printable(), such as a server's reply. It does
// not escape the escapes a second time.
std::string printable_again(std::string_view text);

// Formats a number to three digits, such as "950", "12.3k" or "4.56G".
std::string short_number(double value);

// Breaks a sentence between its words into lines of 80 columns, which each begin with `indent`.
std::string wrap_words(std::string_view sentence, std::string_view indent = "");

// Editors on Windows put this at the start of a file.
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

// Returns the parts between the separators, including empty ones.
std::vector<std::string_view> split(std::string_view text, char separator);

// Returns nothing unless the whole of `text` is a number that fits in T.
template <typename T>
std::optional<T> parse_integer(std::string_view text, int base = 10) {
  T value{};
  const char* last = text.data() + text.size();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): `last` bounds it
  const auto [end, error] = std::from_chars(text.data(), last, value, base);
  if (error != std::errc{} || end != last) return std::nullopt;
  return value;
}

// Reads a decimal number, or a hexadecimal one that starts with 0x.
inline std::optional<std::uint64_t> parse_number(std::string_view text) {
  return text.starts_with("0x") ? parse_integer<std::uint64_t>(text.substr(2), 16)
                                : parse_integer<std::uint64_t>(text);
}

}  // namespace llc
