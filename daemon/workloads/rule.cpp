#include "workloads/rule.h"

#include <fmt/core.h>

#include "base/text.h"

namespace llc {
namespace {

constexpr std::size_t kMaxRuleNameBytes = 255;

// Returns the path up to the end of the last folder that starts before `end`.
std::string_view whole_folders(std::string_view path, std::size_t end) {
  if (end <= 1) return path.substr(0, 1);
  return path.substr(0, path.find('/', end - 1));
}

}  // namespace

std::optional<CompiledRule::Match> CompiledRule::match(std::string_view path) const {
  const re2::StringPiece text(path.data(), path.size());
  // Asking without the groups is much faster, and most rules do not match.
  if (!pattern_.ok() || !RE2::PartialMatch(text, pattern_)) return std::nullopt;
  std::vector<re2::StringPiece> groups(pattern_.NumberOfCapturingGroups() + 1);
  pattern_.Match(text, 0, text.size(), RE2::UNANCHORED, groups.data(),
                 static_cast<int>(groups.size()));
  Match match{&rule_, whole_folders(path, groups[0].data() + groups[0].size() - path.data())};
  for (const auto& group : groups) match.groups.emplace_back(group.data(), group.size());
  return match;
}

std::optional<std::string> CompiledRule::Match::expand(std::string_view text) const {
  static const RE2 kPiece(R"(([^$]+)|\$(\$)|\$(\d+)|\$\{(\d+)\})");
  std::string expanded;
  for (re2::StringPiece rest(text.data(), text.size()); !rest.empty();) {
    std::string plain;
    std::string dollar;
    std::string number;
    std::string braced_number;
    if (!RE2::Consume(&rest, kPiece, &plain, &dollar, &number, &braced_number)) return std::nullopt;
    expanded += plain + dollar;
    number += braced_number;
    if (number.empty()) continue;
    const auto group = parse_integer<std::size_t>(number);
    if (!group || *group >= groups.size()) return std::nullopt;
    expanded += groups[*group];
  }
  return expanded;
}

bool is_usable_name(std::string_view name) {
  return !name.empty() && name.size() <= kMaxRuleNameBytes && !name.starts_with('/') &&
         name != kOther && trim(name) == name && printable_again(name) == name;
}

Result<> check_rule_name(std::string_view name, const std::string& match) {
  const std::string shown = printable(name.substr(0, 80));
  if (!is_usable_name(name)) {
    return fail(
        fmt::format("expected a name of 1 to {} bytes of printable text that does not start with "
                    "/, has no space at either end and is not \"{}\", not \"{}\"",
                    kMaxRuleNameBytes, kOther, shown));
  }
  const std::size_t groups = RE2(match, RE2::Quiet).NumberOfCapturingGroups();
  const CompiledRule::Match example{.groups = std::vector<std::string_view>(groups + 1)};
  if (example.expand(name)) return {};
  return fail(
      fmt::format("\"{}\" refers to a group that the pattern does not have (it has {}). Write $1 "
                  "for the first group in parentheses, and $$ for a dollar sign",
                  shown, groups));
}

}  // namespace llc
