#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.h"
#include "base/result.h"

namespace llc {

// The first word of a request is one of these. The helper checks every word that follows.
enum HelperRequest : std::int32_t {
  // The CPU follows, and then two words for each member: an index into the allowed encodings, and
  // a period.
  kOpenGroup,
  // The slot of a managed resctrl group follows, and then the thread ids in ascending order.
  kAssignThreads,
  // A ContainerRuntime follows, and then the container's id with one character in each word.
  kNameContainer,
  // A LogFolder follows. The reply's text has the names in that folder, each ended by a slash.
  kListLogs,
  // A PemRole follows, or kPemRoles for the web configuration file itself. The reply's text is that
  // file's.
  kReadWebFile,
};

// A request or a reply. The first word of a reply is 0 or an errno. In a reply to kNameContainer,
// the name follows with one character in each word.
struct Message {
  std::vector<std::int32_t> words;
  std::vector<Fd> fds;
};

// A text may be too long for a message, so it travels in an anonymous file in memory.
Message reply_with_text(std::string_view text);
Result<std::string> text_of(const Message& reply);

bool send_message(int socket, const Message& message);

// Returns nothing if the other side has closed the socket, or has sent more than the limits allow.
std::optional<Message> receive_message(int socket, std::size_t max_words, std::size_t max_fds);

}  // namespace llc
