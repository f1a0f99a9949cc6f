#pragma once

#include <cerrno>
#include <string>
#include <system_error>
#include <tl/expected.hpp>

namespace llc {

// What failed and why, and what to do about it.
struct Error {
  std::string message;
  std::string remedy;
  int code = 0;  // errno, where a system call is the cause

  std::string text() const { return remedy.empty() ? message : message + ". " + remedy; }
  bool operator==(const Error&) const = default;
};

template <typename T = void>
using Result = tl::expected<T, Error>;

inline tl::unexpected<Error> fail(Error error) { return tl::unexpected(std::move(error)); }

inline tl::unexpected<Error> fail(std::string message, std::string remedy = {}) {
  return fail(Error{std::move(message), std::move(remedy)});
}

// "WHAT: the system's words for the code".
inline tl::unexpected<Error> fail_errno(const std::string& what, int code = errno) {
  return fail(Error{what + ": " + std::generic_category().message(code), {}, code});
}

}  // namespace llc
