#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/config.h"

// The values that a key and a flag have in common. An error says what was expected.
namespace llc {

Result<std::size_t> find_word(std::string_view text, const std::vector<std::string_view>& words);

// `words` are in the order of T's values.
template <typename T>
Result<T> parse_word(std::string_view text, const std::vector<std::string_view>& words) {
  return find_word(text, words).map([](std::size_t index) { return static_cast<T>(index); });
}

Result<ListenAddress> parse_listen_address(std::string_view text);
Result<std::string> parse_telemetry_path(std::string_view text);
Result<Mode> parse_mode(std::string_view text);
Result<LogLevel> parse_log_level(std::string_view text);
Result<bool> parse_switch(std::string_view text);
Result<std::optional<bool>> parse_switch_or_auto(std::string_view text);  // `auto` is empty.
Result<std::string> parse_main_event(std::string_view text);              // auto, generic or a spec
Result<std::string> parse_pattern(std::string_view text);
Result<std::uint64_t> parse_count(std::string_view text, std::uint64_t least, std::uint64_t most);
Result<Duration> parse_duration_within(std::string_view text, Duration least, Duration most);

}  // namespace llc
