#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "config/config.h"

// The values that a key and a flag have in common. An error says what was expected.
namespace llc {

Result<ListenAddress> parse_listen_address(std::string_view text);
Result<std::string> parse_telemetry_path(std::string_view text);
Result<Mode> parse_mode(std::string_view text);
Result<LogLevel> parse_log_level(std::string_view text);
Result<bool> parse_switch(std::string_view text);
Result<std::string> parse_main_event(std::string_view text);  // auto, generic or a spec
Result<std::string> parse_pattern(std::string_view text);
Result<std::uint64_t> parse_count(std::string_view text, std::uint64_t least, std::uint64_t most);
Result<Duration> parse_duration_within(std::string_view text, Duration least, Duration most);

}  // namespace llc
