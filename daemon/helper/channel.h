#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/fd.h"

namespace llc {

// What the daemon asks of its helper. Every word that follows is a number to be checked.
enum HelperRequest : std::int32_t {
  kOpenGroup,      // the CPU, then for each member an index into the allowed encodings and a period
  kAssignThreads,  // the slot, then the threads in ascending order
};

// A reply's one word is 0 or an errno.
struct Message {
  std::vector<std::int32_t> words;
  std::vector<Fd> fds;
};

bool send_message(int socket, const Message& message);

// Empty once the other side has gone, or if it sent more than that.
std::optional<Message> receive_message(int socket, std::size_t max_words, std::size_t max_fds);

}  // namespace llc
