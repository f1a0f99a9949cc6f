#include "recording/lines.h"

#include <fmt/core.h>

#include <cstring>

#include "base/text.h"

namespace llc {
namespace {

constexpr std::size_t kExcerptBytes = 60;

}  // namespace

Lines::Lines(std::string name, ReadBytes read)
    : name_(std::move(name)), read_(std::move(read)), buffer_(2 * kMaxLineBytes, '\0') {}

Error Lines::at_line(const Error& error, std::size_t number) const {
  return {fmt::format("{}:{}: {}", name_, number, error.message), error.remedy};
}

bool Lines::refill() {
  const std::size_t kept = unread_.size();
  if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
  const auto size = read_(std::span(buffer_).subspan(kept));
  if (!size) error_ = size.error();
  unread_ = {buffer_.data(), kept + size.value_or(0)};
  ended_ = unread_.size() == kept;
  return !error_;
}

bool Lines::next() {
  std::size_t end = unread_.find('\n');
  while (end == std::string_view::npos && !ended_ && unread_.size() <= kMaxLineBytes) {
    if (!refill()) return false;
    end = unread_.find('\n');
  }
  if (unread_.empty() || error_) return false;
  ++number_;
  lacks_newline_ = end == std::string_view::npos;
  text_ = unread_.substr(0, end);
  unread_.remove_prefix(lacks_newline_ ? unread_.size() : end + 1);
  if (number_ == 1 && lacks_newline_ && trim(text_).find('\r') != std::string_view::npos &&
      text_.find('\0') == std::string_view::npos) {
    error_ = at_line({"the lines end in CR alone", "Save the file with LF or CRLF"});
    return false;
  }
  if (text_.size() > kMaxLineBytes) {
    error_ = at_line({fmt::format("the line is longer than {} bytes", kMaxLineBytes),
                      "Give a text file whose lines end in LF or CRLF"});
    return false;
  }
  if (text_.starts_with(kByteOrderMark)) text_.remove_prefix(kByteOrderMark.size());
  while (text_.ends_with('\r')) text_.remove_suffix(1);
  return true;
}

std::string excerpt(std::string_view text) {
  return fmt::format("\"{}{}\"", printable(text.substr(0, kExcerptBytes)),
                     text.size() > kExcerptBytes ? "..." : "");
}

}  // namespace llc
