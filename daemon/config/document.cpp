#include "config/document.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <sstream>

#include "base/text.h"

namespace llc {
namespace {

constexpr std::size_t kDeepest = 8;
constexpr std::size_t kMaxValues = 2000;
constexpr std::size_t kMaxText = std::size_t{2} << 20;

constexpr const char* kUnclosedQuote = "a quote is opened on this line, and is not closed";

bool opens_a_quote(std::string_view line) {
  // This takes a line up to its comment, or up to a quote that it does not close.
  static const RE2 kClosed(R"((?:\w["'#]|[^"'#]|"(?:[^"\\]|\\.)*"|'[^']*')*)");
  re2::StringPiece rest(line.data(), line.size());
  RE2::Consume(&rest, kClosed);
  return !rest.empty() && (rest[0] == '"' || rest[0] == '\'');
}

// Builds the tree from the parser's events, and stops the parser where a limit is passed.
class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(std::string_view text) : lines_(split(text, '\n')) {}

  YamlNode take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override { count(mark, {}); }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(mark, {.line = mark.line + 1}, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!anchors_.contains(anchor)) refuse(mark, "an alias cannot stand inside its own anchor");
    for (const YamlNode& item : anchors_[anchor].items) count_all(mark, item);
    add(mark, anchors_[anchor], YAML::NullAnchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    // Curly quotes would silently become a part of a pattern, which then matches nothing.
    static const RE2 kCurlyQuote(R"(^[\x{2018}-\x{201f}])");
    if (RE2::PartialMatch(value, kCurlyQuote)) refuse(mark, "cannot read this value");
    if (tag == "!" && swallows_next_line(mark.line)) refuse(mark, kUnclosedQuote);
    add(mark, {.kind = YamlNode::Kind::text, .line = mark.line + 1, .text = value}, anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    begin(mark, YamlNode::Kind::list, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    begin(mark, YamlNode::Kind::map, anchor);
  }
  void OnSequenceEnd() override { end(); }
  void OnMapEnd() override { end(); }

 private:
  struct Open {
    YamlNode node;
    YAML::Mark mark;
    YAML::anchor_t anchor;
    std::optional<YamlNode> key;  // of the value that comes next
  };

  [[noreturn]] static void refuse(const YAML::Mark& mark, const std::string& why) {
    throw YAML::ParserException(mark, why);
  }

  // A quoted value may go on in the next line only if that is indented further. The parser does not
  // check this, and would take everything up to some later quote for the value.
  bool swallows_next_line(std::size_t line) const {
    if (line >= lines_.size() || !opens_a_quote(lines_[line])) return false;
    const auto next = std::find_if(lines_.begin() + line + 1, lines_.end(),
                                   [](std::string_view text) { return !trim(text).empty(); });
    return next != lines_.end() &&
           next->find_first_not_of(' ') <= lines_[line].find_first_not_of(' ');
  }

  void count(const YAML::Mark& mark, const YamlNode& node) {
    text_ += node.text.size() + node.key.size();
    if (++values_ > kMaxValues || text_ > kMaxText) {
      refuse(mark, fmt::format("expected well-formed YAML of at most {} values and 2 MiB, with "
                               "aliases expanded",
                               kMaxValues));
    }
  }

  void count_all(const YAML::Mark& mark, const YamlNode& node) {
    count(mark, node);
    for (const YamlNode& item : node.items) count_all(mark, item);
  }

  void begin(const YAML::Mark& mark, YamlNode::Kind kind, YAML::anchor_t anchor) {
    if (open_.size() == kDeepest) refuse(mark, fmt::format("nested more than {} deep", kDeepest));
    open_.push_back({{.kind = kind, .line = mark.line + 1}, mark, anchor});
  }

  void end() {
    Open done = std::move(open_.back());
    open_.pop_back();
    add(done.mark, std::move(done.node), done.anchor);
  }

  void add(const YAML::Mark& mark, YamlNode node, YAML::anchor_t anchor) {
    count(mark, node);
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (open_.empty()) {
      if (node.kind == YamlNode::Kind::empty) return;
      if (root_.kind != YamlNode::Kind::empty) refuse(mark, "expected one YAML document, not two");
      root_ = std::move(node);
      return;
    }
    Open& parent = open_.back();
    if (parent.node.kind == YamlNode::Kind::map && !parent.key) {
      parent.key = checked_key(mark, std::move(node), parent.node);
      return;
    }
    if (parent.key) {
      node.key = lower_case(parent.key->text);
      node.key_as_typed = std::move(parent.key->text);
      node.line = parent.key->line;
      parent.key.reset();
    }
    parent.node.items.push_back(std::move(node));
  }

  static YamlNode checked_key(const YAML::Mark& mark, YamlNode key, const YamlNode& map) {
    if (key.kind != YamlNode::Kind::text) refuse(mark, "expected a key");
    const auto twin = std::ranges::find(map.items, lower_case(key.text), &YamlNode::key);
    if (twin != map.items.end()) {
      refuse(mark,
             fmt::format("duplicate key {}; it is already on line {}", twin->key, twin->line));
    }
    return key;
  }

  std::vector<std::string_view> lines_;
  YamlNode root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlNode> anchors_;
  std::size_t values_ = 0;
  std::size_t text_ = 0;
};

struct Slip {
  RE2 pattern;
  const char* words;
};

// Returns what is wrong with the line, if it is one of the usual slips.
const char* slip_in(std::string_view line) {
  static const std::array<Slip, 6> kSlips{{
      {R"(^\s*```)", "is a Markdown fence, which is not part of the file"},
      {R"(^ *\t)", "is indented with a tab, where YAML needs spaces"},
      {R"(^[^#]*\x{a0})", "has a no-break space, where YAML needs spaces"},
      {R"(^[^#"']*[\x{2018}-\x{201f}])", "has curly quotes, where YAML needs straight ones"},
      {R"(^[^#"']*\[[0-9a-fA-F:.]*\]:\d)",
       "has an IPv6 address, which needs quotes, as in '[::]:10047'"},
      {R"(^[^#"']*[ \[,]\*)",
       "has a value that starts with *. A pattern is a regular expression in quotes, as in "
       "'.*\\.scope'"},
  }};
  for (const Slip& slip : kSlips) {
    if (RE2::PartialMatch(std::string(line), slip.pattern)) return slip.words;
  }
  return nullptr;
}

// The parser's own words name no cause for these slips, and it may stumble only on a later line.
Error explain_syntax_error(std::string_view text, const YAML::Exception& error) {
  const auto lines = split(text, '\n');
  const int line = std::min(std::max(error.mark.line, 0) + 1, static_cast<int>(lines.size()));
  for (int number = 1; number <= line; ++number) {
    if (opens_a_quote(lines[number - 1])) return fail_at(number, kUnclosedQuote).value();
  }
  std::string message = printable(error.msg);
  for (int number = line; number >= std::max(line - 1, 1); --number) {
    if (const char* slip = slip_in(lines[number - 1])) {
      return fail_at(line, fmt::format("{}; line {} {}", message, number, slip)).value();
    }
  }
  return fail_at(line, message).value();
}

// The parser takes the end of the file for a closing quote if it comes after a line break. A
// character of UTF-16 is not cut in half.
std::string without_last_line_breaks(const std::string& text) {
  std::size_t end = text.find_last_not_of(std::string_view(" \t\r\n\0", 5)) + 1;
  if (end % 2 == 1 && end < text.size() && text[end] == '\0') ++end;
  return text.substr(0, end);
}

}  // namespace

tl::unexpected<Error> fail_at(int line, const std::string& message) {
  return fail(fmt::format("{}: {}", line, message));
}

Result<YamlNode> parse_document(const std::string& text) {
  // The parser would take such lines for one, and so for nothing if they start with a comment.
  static const RE2 kLoneReturn(R"(\r\x00?[^\r\n\x00])", RE2::Latin1);
  if (RE2::PartialMatch(text, kLoneReturn)) {
    return fail_at(1, "the lines end in carriage returns alone; save the file with LF or CRLF");
  }
  std::istringstream stream(without_last_line_breaks(text));
  TreeBuilder builder(text);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    return fail(explain_syntax_error(text, error));
  }
  return builder.take();
}

}  // namespace llc
