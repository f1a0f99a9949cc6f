#include "config/document.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "base/text.h"

namespace llc {
namespace {

constexpr std::size_t kDeepest = 8;
constexpr std::size_t kMaxValues = 2000;
constexpr std::size_t kMaxText = std::size_t{2} << 20;

// Builds the tree from the parser's events, and stops the parser where a limit is passed.
class TreeBuilder : public YAML::EventHandler {
 public:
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
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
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
      refuse(mark, fmt::format("duplicate key {}; it is already on line {}", twin->key, twin->line));
    }
    return key;
  }

  YamlNode root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlNode> anchors_;
  std::size_t values_ = 0;
  std::size_t text_ = 0;
};

// The parser's own words for these slips name no cause, and it may stumble only on the next line.
std::string likely_slip(std::string_view text, int line) {
  const auto lines = split(text, '\n');
  for (int number = line; number >= std::max(line - 1, 1); --number) {
    if (number > std::ssize(lines)) continue;
    const std::string_view code = lines[number - 1].substr(0, lines[number - 1].find('#'));
    if (trim(code).starts_with("```")) {
      return fmt::format("; line {} is a Markdown fence, which is not part of the file", number);
    }
    const std::string_view indent = code.substr(0, code.find_first_not_of(" \t"));
    const char* slip = indent.find('\t') != std::string_view::npos     ? "is indented with a tab"
                       : code.find("\u00a0") != std::string_view::npos ? "has a no-break space"
                                                                       : nullptr;
    if (slip != nullptr) return fmt::format("; line {} {}, where YAML needs spaces", number, slip);
  }
  return "";
}

}  // namespace

tl::unexpected<Error> fail_at(int line, const std::string& message) {
  return fail(fmt::format("{}: {}", line, message));
}

Result<YamlNode> parse_document(const std::string& text) {
  // The parser would take such a file for one line, and so for nothing if it starts with a comment.
  if (text.find('\r') != std::string::npos && text.find('\n') == std::string::npos) {
    return fail_at(1, "the lines end in carriage returns alone; save the file with LF or CRLF");
  }
  std::istringstream stream(text);
  TreeBuilder builder;
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const int line = std::max(error.mark.line, 0) + 1;
    return fail_at(line, printable(error.msg) + likely_slip(text, line));
  }
  return builder.take();
}

}  // namespace llc
